//! The blocks and indexes of runs.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = tallymill::engine_probe::runs(bytes);
});

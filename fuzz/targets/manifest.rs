//! The manifest of a checkpoint.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tallymill::engine_probe::manifest(&[b"tallymill checkpoint\n", bytes].concat());
});

//! Parquet. The crate asserts things that damage makes untrue, so only a panic that escapes is a find.

#![no_main]

libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |bytes: &[u8]| {
    let _ = tallymill_fuzz::read(".parquet", bytes);
});

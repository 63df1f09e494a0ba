//! Tar and zip.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tallymill_fuzz::read_alike(if bytes.starts_with(b"PK") { ".zip" } else { ".tar" }, bytes, |input| input);
});

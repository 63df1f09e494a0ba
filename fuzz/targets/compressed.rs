//! Magic bytes, rows of members, and Hadoop's framings.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for suffix in [".txt.lz4", ".txt.snappy", ".txt.deflate"] {
        let _ = tallymill_fuzz::read(suffix, bytes);
    }
});

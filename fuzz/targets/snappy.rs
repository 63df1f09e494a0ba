//! Blocks of Snappy, against the snap crate.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; 1 << 16]);
    let got = tallymill::probe::unsnap(bytes, &mut ours).ok().map(|length| &ours[..length]);
    // The crate refuses some blocks that spell a length in more bytes than it needs.
    if let Ok(length) = snap::raw::Decoder::new().decompress(bytes, &mut theirs) {
        assert_eq!(got, Some(&theirs[..length]));
    }
});

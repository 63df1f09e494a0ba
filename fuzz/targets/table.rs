//! The table, its sort and the merge, against a map.

#![no_main]

use std::collections::BTreeMap;

use tallymill::{Settings, Sorter, Sum};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sorter = Sorter::new(Settings { memory: Some(1 << 20), ..Settings::default() }, Sum).unwrap();
    let (mut writer, mut naive) = (sorter.writer(), BTreeMap::new());
    // Pairs of words make enough keys to grow and spill, with prefixes in common.
    let words: Vec<_> = bytes.split(|&byte| byte == b' ').take(160).collect();
    for key in words.iter().flat_map(|&first| words.iter().map(move |&second| [first, second].concat())) {
        writer.emit(&key, 1u64).unwrap();
        *naive.entry(key).or_insert(0) += 1;
    }
    drop(writer);
    let mut sorted = sorter.finish().unwrap();
    for (key, count) in naive {
        assert_eq!(sorted.next().unwrap().map(|(key, count)| (key.to_vec(), count)), Some((key, count)));
    }
    assert!(sorted.next().unwrap().is_none());
});

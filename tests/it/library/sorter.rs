//! Pushing a program's own data.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tallymill::{Combiner, ErrorKind, Settings, Sorter, Sum, Uncombined, Value, key};

use super::{cramped, scatter};
use crate::support::Sandbox;

/// Pushes `pairs` from `threads` threads, and reads them back.
fn sorted<V: Value, C: Combiner<V>>(combiner: C, threads: usize, pairs: &[(u64, V)]) -> Vec<(u64, V)> {
    let sandbox = Sandbox::new();
    let sorter = Sorter::new(cramped(&sandbox), combiner).unwrap();
    std::thread::scope(|scope| {
        for share in pairs.chunks(pairs.len() / threads + 1) {
            let mut writer = sorter.writer();
            scope.spawn(move || {
                share
                    .iter()
                    .for_each(|(number, value)| writer.emit(key::encode(number), value.clone()).unwrap())
            });
        }
    });
    let (mut sorted, mut pairs) = (sorter.finish().unwrap(), Vec::new());
    while let Some((number, value)) = sorted.next().unwrap() {
        pairs.push((key::decode(&number).unwrap(), value));
    }
    pairs
}

#[test]
fn far_more_threads_than_the_cap_has_tables_for_add_up_exactly() {
    let pairs: Vec<_> = (0..150_000).map(|index| (scatter(index % 60_000), index)).collect();
    let mut sums = BTreeMap::new();
    pairs.iter().for_each(|&(number, value)| *sums.entry(number).or_insert(0) += value);
    assert!(sorted(Sum, 48, &pairs) == Vec::from_iter(sums));
}

#[test]
fn without_a_combiner_every_pair_comes_back() {
    let mut pairs: Vec<_> = (0..100_000).map(|index| (scatter(index % 999), index)).collect();
    let mut found = sorted(Uncombined, 3, &pairs);
    assert!(found.is_sorted_by_key(|pair| pair.0));
    found.sort_unstable();
    pairs.sort_unstable();
    assert!(found == pairs);
    assert_eq!(sorted::<(), _>(Uncombined, 1, &[]), []);
}

#[test]
fn values_that_own_memory_are_combined_too() {
    let name = |index| format!("{:0100x}", scatter(index));
    let pairs: Vec<_> = (0..40_000).map(|index| (index % 100, name(index))).collect();
    let keep_greatest = |kept: &mut String, other: String| *kept = other.max(std::mem::take(kept));
    let greatest = |number| (number, (number..40_000).step_by(100).map(name).max().unwrap());
    assert!(sorted(keep_greatest, 4, &pairs) == Vec::from_iter((0..100).map(greatest)));
}

#[test]
fn a_failure_in_a_dropped_writer_is_not_lost() {
    let sorter = Sorter::new(Settings::default(), Sum).unwrap();
    let mut writer = sorter.writer();
    writer.emit("a", u64::MAX).unwrap();
    writer.emit("a", 1).unwrap();
    drop(writer);
    let error = sorter.finish().and_then(|mut sorted| sorted.next().map(drop)).unwrap_err();
    assert!(error.to_string().contains("overflow"), "{error}");
}

#[test]
fn finishing_before_a_writer_has_is_an_error_and_not_a_short_result() {
    let sorter = Sorter::new(Settings::default(), Sum).unwrap();
    let mut writer = sorter.writer();
    writer.emit("a", 1u64).unwrap();
    assert_eq!(sorter.finish().err().map(|error| error.kind()), Some(ErrorKind::Usage));
}

#[test]
fn a_key_past_the_limit_is_refused() {
    let sandbox = Sandbox::new();
    let sorter = Sorter::new(cramped(&sandbox), Uncombined).unwrap();
    let error = sorter.writer().emit(vec![0; 1 << 20], ()).unwrap_err();
    assert!(error.to_string().contains("memory"), "{error}");
}

/// Keys that share long prefixes, end in NULs, and sit on both sides of each length that the engine treats apart.
fn awkward_key() -> impl Strategy<Value = Vec<u8>> {
    let shared = select(&[0, 0, 7, 14, 15, 29, 63, 300, 20_000][..]);
    (select(&b"\0a\xff"[..]), shared, vec(select(&b"\0\x01a\xff"[..]), 0..4))
        .prop_map(|(byte, shared, tail)| [vec![byte; shared], tail].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sums_what_a_map_sums(pairs in vec((awkward_key(), 0..1u64 << 40), 0..400), writers in 1..4usize, fan_in in 2..9usize) {
        let sandbox = Sandbox::new();
        let sorter = Sorter::new(Settings { fan_in: Some(fan_in), ..cramped(&sandbox) }, Sum)?;
        let (mut writers, mut sums) = (Vec::from_iter((0..writers).map(|_| sorter.writer())), BTreeMap::new());
        for (index, (key, value)) in (0..writers.len()).cycle().zip(pairs) {
            writers[index].emit(&key, value)?;
            *sums.entry(key).or_insert(0) += value;
        }
        drop(writers);
        let mut sorted = sorter.finish()?;
        while let Some((key, sum)) = sorted.next()? {
            prop_assert!(sums.pop_first() == Some((key.to_vec(), sum)));
        }
        prop_assert!(sums.is_empty());
    }
}

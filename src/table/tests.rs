//! A table against a map, on keys that collide and tie.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::base::context::Context;
use crate::base::settings::Settings;
use crate::base::text::{Span, Text};
use crate::contract::combiner::Sum;
use crate::run::take_lengths;

/// The entries that a table gives for `keys`, each of which has its index as its value.
fn drained(keys: &[Vec<u8>], hashes: Hashes, hashed: bool) -> Result<Vec<(Vec<u8>, u64)>> {
    let context = Context::new(Settings { memory: Some(16 * MIB), ..Settings::default() })?;
    let bounds = Bounds { share: 16 * MIB, longest: 8 * KIB };
    let mut table = Table { hashes, hashed, ..Table::new::<Sum>(Pool::new(context.budget(), 1.0), bounds)? };
    let (mut text, mut spans) = (Vec::new(), Vec::new());
    for key in keys {
        spans.push(Span::new(text.len()..text.len() + key.len()));
        text.extend(key);
    }
    let values: Vec<_> = (0..keys.len() as u64).collect();
    let batch = Batch { text: Text::pad(&mut text), keys: &spans, values: &values };
    assert_eq!(table.insert(&batch, 0, &Sum)?, keys.len());

    let (mut entries, mut key) = (Vec::new(), Vec::new());
    table.drain(&context, &Sum, false, &mut |mut block, _| {
        while let Some((shared, added)) = take_lengths(&mut block) {
            key.truncate(shared);
            key.extend(block.split_off(..added).unwrap());
            entries.push((key.clone(), u64::decode(&mut block).unwrap()));
        }
        Ok(())
    })?;
    Ok(entries)
}

/// Keys made of a few runs of one byte, so that many share long prefixes, end in NULs or are equal.
fn awkward_keys() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let run = (
        prop::sample::select(&[0u8, 1, b'a', 0xff][..]),
        prop::sample::select(&[1, 1, 2, 4, 7, 15, 62, 64][..]),
    );
    let key = prop::collection::vec(run.prop_map(|(byte, length)| vec![byte; length]), 0..5);
    prop::collection::vec(key.prop_map(|runs| runs.concat()), 2..3000)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn equal_hashes_and_long_ties_change_nothing(keys in awkward_keys()) {
        let mut naive = BTreeMap::new();
        for (key, index) in keys.iter().zip(0u64..) {
            *naive.entry(key.clone()).or_insert(0) += index;
        }
        let naive = Vec::from_iter(naive);
        for (hashes, hashed) in [(Hashes::new(), true), (Hashes::weak(), true), (Hashes::new(), false)] {
            prop_assert!(drained(&keys, hashes, hashed).unwrap() == naive);
        }
    }
}

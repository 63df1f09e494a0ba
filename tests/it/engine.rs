//! The engine against a map in memory, across settings and shapes of key.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tallymill::{Codec, Input, Job, Output, Settings, Sorter, Sum, Uncombined};

use crate::faults::disk::{Fault, FaultyDisk};
use crate::support::Sandbox;

/// Keys made of a stem and a tail from a few bytes, so that they share long prefixes, repeat and end anywhere.
#[derive(Clone, Debug)]
struct Keys {
    count: usize,
    stems: Vec<usize>,
    longest_tail: usize,
    alphabet: Vec<u8>,
    seed: u64,
}

impl Keys {
    fn make(&self) -> Vec<Vec<u8>> {
        let mut state = self.seed;
        let mut below = move |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let key = |_| {
            let mut key = vec![self.alphabet[0]; self.stems[below(self.stems.len())]];
            key.extend((0..below(self.longest_tail + 1)).map(|_| self.alphabet[below(self.alphabet.len())]));
            key
        };
        (0..self.count).map(key).collect()
    }
}

fn keys() -> impl Strategy<Value = Keys> {
    let byte = prop_oneof![Just(0), Just(255), 14..=255u8];
    let stems = prop::collection::vec(prop_oneof![3 => Just(0), 3 => 0..32usize, 1 => 0..400usize], 1..4);
    (
        prop_oneof![0..300usize, 30_000..70_000usize],
        stems,
        0..30usize,
        prop::collection::vec(byte, 1..20),
        any::<u64>(),
    )
        .prop_map(|(count, stems, longest_tail, alphabet, seed)| Keys {
            count,
            stems,
            longest_tail,
            alphabet,
            seed,
        })
}

fn settings() -> impl Strategy<Value = Settings> {
    let codec = prop::sample::select(vec![
        Codec::default(),
        Codec::Zstd(1),
        Codec::Lz4,
        Codec::Deflate(1),
        Codec::None,
    ]);
    let block_size = prop::option::of(1024..20_000usize);
    (1..5usize, 1..5usize, codec, prop::option::of(2..5usize), block_size).prop_map(
        |(memory, threads, codec, fan_in, block_size)| {
            let (memory, threads) = (Some((memory << 20) + (1 << 19)), Some(threads));
            Settings { memory, threads, codec, fan_in, block_size, ..Settings::default() }
        },
    )
}

fn count(keys: &[Vec<u8>], settings: Settings) -> tallymill::Stats {
    let (sandbox, mut naive) = (Sandbox::new(), BTreeMap::<&[u8], u64>::new());
    keys.iter().for_each(|key| *naive.entry(key).or_default() += 1);
    let lines: Vec<u8> = keys.iter().flat_map(|key| [key, &b"\n"[..]].concat()).collect();
    let job = Job::new(Input::raw([sandbox.write("keys", lines)], b'\n'), settings)
        .map(|line, out| out.emit(&*line, 1u64))
        .combiner(Sum)
        .reduce(|key, counts, out| {
            out.write_all(&key)?;
            Ok(writeln!(out, "\t{}", counts.sum::<u64>())?)
        });
    let stats = job.output(Output::file(sandbox.path("counts"))).submit().unwrap().wait().unwrap();
    let rows = naive.iter().flat_map(|(key, count)| [*key, format!("\t{count}\n").as_bytes()].concat());
    assert!(sandbox.read("counts") == rows.collect::<Vec<_>>());
    assert_eq!((stats.tokens, stats.distinct), (keys.len() as u64, naive.len() as u64));
    stats
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 30,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn counts_equal_a_naive_count(keys in keys(), settings in settings()) {
        let fan_in = settings.fan_in;
        let stats = count(&keys.make(), settings);
        prop_assert!(fan_in.is_none_or(|fan_in| stats.runs <= fan_in as u64 || stats.merge_passes > 1));
    }

    #[test]
    fn without_a_combiner_every_value_comes_out(keys in keys(), settings in settings()) {
        let mut entries: Vec<_> = keys.make().into_iter().zip(0u32..).collect();
        let sorter = Sorter::new(settings, Uncombined).unwrap();
        let mut writers = [sorter.writer(), sorter.writer()];
        entries.iter().for_each(|(key, number)| writers[*number as usize % 2].emit(key, *number).unwrap());
        drop(writers);
        let (mut sorted, mut found) = (sorter.finish().unwrap(), Vec::new());
        while let Some((key, number)) = sorted.next().unwrap() {
            found.push((key.to_vec(), number));
        }
        prop_assert!(found.is_sorted_by_key(|(key, _)| key));
        found.sort();
        entries.sort();
        prop_assert!(found == entries);
    }
}

#[test]
fn every_codec_spills_and_merges_in_several_passes() {
    let keys =
        Keys { count: 200_000, stems: vec![0, 14, 60], longest_tail: 9, alphabet: b"\0abc".into(), seed: 7 };
    for (codec, threads) in [(Codec::default(), 1), (Codec::Lz4, 2), (Codec::Deflate(1), 3), (Codec::None, 2)]
    {
        let (memory, threads) = (Some(3 << 20), Some(threads));
        let stats =
            count(&keys.make(), Settings { memory, threads, codec, fan_in: Some(2), ..Settings::default() });
        assert!(stats.runs > 2 && stats.merge_passes > 1, "{stats:?}");
    }
}

#[test]
fn keys_longer_than_a_table_takes_are_merged_with_the_rest() {
    let keys =
        Keys { count: 600, stems: vec![0, 9000, 100_000], longest_tail: 3, alphabet: b"ab".into(), seed: 7 };
    let stats = count(&keys.make(), Settings { memory: Some(2 << 20), ..Settings::default() });
    assert!(stats.merge_passes > 1, "{stats:?}");
}

#[test]
fn input_that_fits_touches_no_disk() {
    let keys =
        Keys { count: 50_000, stems: vec![0, 20], longest_tail: 12, alphabet: b"abcd".into(), seed: 7 };
    assert_eq!(count(&keys.make(), Settings { max_temp: Some(0), ..Settings::default() }).runs, 0);
}

#[test]
fn a_stretch_without_marks_is_not_read_again_for_each_range() {
    let (sandbox, disk) = (Sandbox::new(), FaultyDisk::new(Fault::Short, 0..0));
    let prefixed = (0..40_000).map(|line| format!("{}{:0>40x}\n", "-".repeat(260), (line as u128).pow(5)));
    let others = (0..40_000u128).map(|line| format!("{:0<100}\n", line.wrapping_mul(u128::MAX / 40_009)));
    let lines = sandbox.write("lines", prefixed.chain(others).collect::<String>());
    let file_system = Arc::new(disk.clone());
    let settings = Settings {
        memory: Some(8 << 20),
        threads: Some(2),
        block_size: Some(1024),
        file_system,
        ..Settings::default()
    };
    let job = Job::new(Input::new([lines]), settings).output(Output::file(sandbox.path("sorted")));
    let blocks = job.submit().unwrap().wait().unwrap().spilled_raw_bytes / 1024;
    // A block takes two reads, and each thread may pass over it once.
    assert!(disk.operations() < 6 * blocks, "{} reads of {blocks} blocks", disk.operations());
}

//! `tallymill count`: which rows it writes, in what order, and where.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tallymill::jobs::{Count, Order, Report};
use tallymill::{Input, Output, Settings};

use crate::support::{Outcome, Sandbox, naive_count};

/// The table of the words of `text` by descending count, worked out the plain way.
fn naive_ranking(text: &[u8], top: Option<u64>, min_count: u64) -> Vec<u8> {
    let table = naive_count(text);
    let count = |row: &[u8]| -> u64 {
        str::from_utf8(row.rsplit(|&byte| byte == b'\t').next().unwrap()).unwrap().trim().parse().unwrap()
    };
    let mut rows: Vec<_> =
        table.split_inclusive(|&byte| byte == b'\n').filter(|row| count(row) >= min_count).collect();
    rows.sort_by_cached_key(|row| std::cmp::Reverse(count(row)));
    rows.truncate(top.map_or(usize::MAX, |top| top as usize));
    rows.concat()
}

/// Many different words, of which some repeat.
fn many_words(count: u64) -> Vec<u8> {
    let word = |number: u64| format!("{:x}\n", number.wrapping_mul(0x9E37_79B9_7F4A_7C15)).into_bytes();
    (0..count).chain(0..count / 5).chain((0..count / 10).map(|number| number % 90)).flat_map(word).collect()
}

#[test]
fn writes_keys_in_byte_order() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.pipe("count", b"x ./x \xd0 X a\0 x\ta").bytes(),
        b"./x\t1\nX\t1\na\t1\na\0\t1\nx\t2\n\xd0\t1\n"
    );
    assert_eq!(sandbox.pipe("count", "").text(), "");
}

#[test]
fn orders_cuts_and_filters() {
    let sandbox = Sandbox::new();
    for (flags, table) in [
        ("--order count", "z\t3\na\t2\nb\t2\nc\t1\n"),
        ("--top 2", "z\t3\na\t2\n"),
        ("--top 0", ""),
        ("--top 18446744073709551615", "z\t3\na\t2\nb\t2\nc\t1\n"),
        ("--min-count 2", "a\t2\nb\t2\nz\t3\n"),
        ("--min-count 3 --top 2", "z\t3\n"),
        ("--min-count 4 --order count", ""),
    ] {
        assert_eq!(sandbox.pipe(&format!("count {flags}"), "z b a z b a z c").text(), table, "{flags}");
    }
}

#[test]
fn refuses_flags_that_contradict() {
    let sandbox = Sandbox::new();
    sandbox.write("t", "a");
    sandbox.run("count t --top 1 --order key").fails(2, &["--top", "--order key"]);
    sandbox.run("count t --shard 1/2 --top 1").fails(2, &["--top", "merge"]);
    sandbox.run("count t --shard 1/2 --min-count 2").fails(2, &["--min-count", "merge"]);
    sandbox.run("count t --doc-freq --format uniq").fails(2, &["uniq", "docs"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// Lengths and counts lie on both sides of what a group of ranked keys can hold.
    #[test]
    fn ranking_agrees_with_a_stable_sort(
        words in prop::collection::vec(
            (prop_oneof![4 => 0..3usize, 1 => 60..70usize, 1 => 250..260usize, 1 => Just(9000usize)], "[ab\0é]{1,5}", prop_oneof![9 => 1..4usize, 1 => 60..70usize]),
            0..200,
        ),
        top in prop::option::of(0..60u64),
        min_count in 0..3u64,
        threads in 1..4usize,
    ) {
        let line = |(prefix, end, count): &(usize, String, usize)| format!("{}{end}\n", "p".repeat(*prefix)).repeat(*count);
        let (sandbox, text) = (Sandbox::new(), words.iter().map(line).collect::<String>());
        let output = Output::file(sandbox.path("out"));
        let report = Report { output, order: Order::Count, top, min_count, ..Report::default() };
        let count = Count { report, ..Count::new(Input::new([sandbox.write("in", &text)])) };
        count.submit(Settings { memory: Some(8 << 20), threads: Some(threads), ..Settings::default() })?.wait()?;
        prop_assert_eq!(sandbox.read("out"), naive_ranking(text.as_bytes(), top, min_count));
    }
}

#[test]
fn ranks_a_table_larger_than_memory() {
    let (sandbox, text) = (Sandbox::new(), many_words(200_000));
    let (input, ranking) = (Input::new([sandbox.write("in", &text)]), naive_ranking(&text, None, 0));
    for top in [None, Some(100), Some(150_000)] {
        let report = Report {
            output: Output::file(sandbox.path("out")),
            order: Order::Count,
            top,
            ..Report::default()
        };
        let settings = Settings { memory: Some(4 << 20), threads: Some(2), ..Settings::default() };
        let stats = Count { report, ..Count::new(input.clone()) }.submit(settings).unwrap().wait().unwrap();
        assert!(stats.runs > 1);
        let rows = ranking.split_inclusive(|&byte| byte == b'\n').take(top.unwrap_or(u64::MAX) as usize);
        assert!(sandbox.read("out") == rows.collect::<Vec<_>>().concat(), "{top:?}");
    }
}

#[test]
fn the_longest_key_fits_every_format_and_order() {
    let (sandbox, key) = (Sandbox::new(), "k\"".repeat(1 << 19));
    sandbox.write("in.txt", format!("a {key} z {key}"));
    let table = BTreeMap::from([("a", 1), (&key, 2), ("z", 1)]);
    let table: String = table.iter().map(|(key, count)| format!("{key}\t{count}\n")).collect();
    for flags in ["-o o.tsv", "-o o.csv.gz", "-o o.jsonl --top 3", "-o o.tsv --order count"] {
        sandbox.run(&format!("count in.txt --memory 16M {flags}")).bytes();
        assert!(
            sandbox.run(&format!("merge {}", flags.split(' ').nth(1).unwrap())).text() == table,
            "{flags}"
        );
    }
}

#[test]
fn a_failed_job_leaves_the_older_output() {
    let sandbox = Sandbox::new();
    sandbox.write("out/counts.tsv", "old");
    sandbox.write("bad.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03cut");
    sandbox.run("count bad.gz -o out/counts.tsv").fails(1, &["bad.gz"]);
    assert_eq!(
        (sandbox.list("out"), sandbox.read("out/counts.tsv")),
        (vec!["counts.tsv".into()], b"old".into())
    );
    sandbox.run("count - -o nowhere/counts.tsv").fails(1, &["nowhere/counts.tsv"]);
    sandbox.run("count - -o out").fails(1, &["out", "directory"]);
}

#[test]
fn replaces_the_target_of_a_symlink_and_keeps_its_permissions() {
    let sandbox = Sandbox::new();
    let target = sandbox.write("target", "old");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("target", sandbox.path("link")).unwrap();
    sandbox.pipe("count -o link", "a").bytes();
    assert!(sandbox.path("link").is_symlink());
    assert_eq!(fs::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(sandbox.read("target"), b"a\t1\n");
    assert_eq!(sandbox.pipe("count -o /dev/stdout", "a").text(), "a\t1\n");
}

#[test]
fn the_output_is_not_input_by_way_of_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("d/text", "a");
    for _ in 0..2 {
        sandbox.run("count d -o d/out").bytes();
        assert_eq!(sandbox.read("d/out"), b"a\t1\n");
    }
    assert_eq!(sandbox.run("count d -o d/out --list-inputs").text(), "text\t1\td/text\n");
}

#[test]
fn a_closed_pipe_ends_the_job_silently() {
    let sandbox = Sandbox::new();
    for order in ["key", "count"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome =
            Outcome::of(sandbox.command(["count", "--order", order]).stdout(writer), &many_words(20_000));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (141, ""));
    }
}

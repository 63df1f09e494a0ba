//! `tallymill merge`: the count files that it reads, and those that it refuses.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tallymill::jobs::{Merge, Report};
use tallymill::{Input, Output, Settings};

use crate::support::{Sandbox, naive_count};

#[test]
fn adds_files_of_any_format_and_order() {
    let sandbox = Sandbox::new();
    sandbox.write("d/1.tsv", "the\t3000000000\na\t7\t1\n\t2\nthe\t1");
    sandbox.write("d/2.csv", "token,count\n'=1,1\n'tis,1\n\"a\t7\",1\nthe,3000000000\n");
    sandbox.write(
        "d/3.jsonl",
        "{\"token\":\"=1\",\"count\":2}\n{\"count\": 1, \"x\": [], \"token\": \"\\u00e9\"}\n",
    );
    sandbox.write("d/4.tsv", "");
    assert_eq!(sandbox.run("merge d").text(), "\t2\n'tis\t1\n=1\t3\na\t7\t2\nthe\t6000000001\né\t1\n");
    assert_eq!(sandbox.run("merge d --min-count 3 --order count").text(), "the\t6000000001\n=1\t3\n");
}

#[test]
fn reads_a_hadoop_output_folder() {
    let sandbox = Sandbox::new();
    for (name, content) in
        [("part-r-00000", "b\t1\n"), ("part-r-00001", "a\t2\n"), ("_SUCCESS", "{}"), (".x.crc", "?")]
    {
        sandbox.write(&format!("out/{name}"), content);
    }
    assert_eq!(sandbox.run("merge out out").text(), "a\t4\nb\t2\n");
}

#[test]
fn keeps_a_running_total_in_place() {
    let sandbox = Sandbox::new();
    sandbox.write("total.tsv", "a\t1\n");
    sandbox.pipe("merge total.tsv - -o total.tsv", "a\t2\n").bytes();
    assert_eq!(sandbox.read("total.tsv"), b"a\t3\n");
}

#[test]
fn shards_add_up_to_the_whole() {
    let sandbox = Sandbox::new();
    let texts: Vec<String> =
        (1..8).map(|file| (0..9000).map(|word| format!("w{} ", word * file % 7919)).collect()).collect();
    for (file, text) in texts.iter().enumerate() {
        sandbox.write(&format!("in/{file}"), text);
    }
    for (shard, name) in [(1, "1.tsv.gz"), (2, "2.csv"), (3, "3.jsonl")] {
        sandbox.run(&format!("count in --shard {shard}/3 -o {name}")).bytes();
    }
    assert!(
        sandbox.run("merge 1.tsv.gz 2.csv 3.jsonl --memory 16M").bytes()
            == naive_count(texts.concat().as_bytes())
    );
}

#[test]
fn reads_files_as_people_save_them() {
    let utf16: Vec<u8> = "\u{feff}a\t1\r\nb\t20\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "\u{feff}a\t1\r\n\r\n\t\r\nb\t20",
        "a\t1.0\nb\t20.00\n",
        "{\"token\":\"a\",\"count\":1.0}\n{\"token\":\"b\",\"count\":2e1}\n",
        "a\t 1 \nb\t20\t\n",
        "Token\tCount\na\t1\nb\t20\n",
        "count\ttoken\n1\ta\n20\tb\n",
        "Word counts;\r\n;\r\n TOKEN ;Count\r\na;1\r\n;\r\nb;20\r\n",
        "\"token\",\"count\"\n\"a\",\"1\"\n\"\",\"\"\n\"b\",\"20\"\n",
        ",token,count,note,\n0,a,1,\"x,y\",\n1,b,20,,\n",
        "token,count\na,1\n\u{feff}token,count\nb,20\n",
        "{\"token\": \"a\", \"count\": 1}\r\n\r\n { \"Count\" : 20 , \"Token\" : \"\\u0062\" }",
    ];
    for text in texts.iter().map(|text| text.as_bytes()).chain([&utf16[..]]) {
        assert_eq!(Sandbox::new().pipe("merge", text).text(), "a\t1\nb\t20\n", "{}", text.escape_ascii());
    }
}

#[test]
fn a_row_that_looks_like_a_header_or_json_is_a_row() {
    for row in ["token\tcount\t1\n", "token,count\t1\n", "{\"token\":\"a\",\"count\":1}\t1\n"] {
        assert_eq!(Sandbox::new().pipe("merge", row).text(), row);
    }
}

#[test]
fn names_the_line_and_the_cause() {
    let far = "a\t1\n".repeat(200_000) + "b\n";
    for (text, line, cause) in [
        (far.as_str(), 200_001, "no count"),
        ("a\t1\n\nb\t1,024\n", 3, "\"1,024\""),
        ("a\t1.000\n", 1, "the count \"1.000\""),
        ("[\n{\"token\":\"a\",\"count\":1}\n]\n", 1, "no array"),
        ("{\"token\":\"a\",\"count\":9007199254740993.0}\n", 1, "float"),
        ("{\"token\":\"a\",\"count\":18446744073709551616}\n", 1, "overflow"),
        ("a\t1\nb\t-1\n", 2, "whole number"),
        ("a\t18446744073709551616\n", 1, "overflow"),
        ("a\t1\rb\t2\r", 1, "CR"),
        ("      3 a\n", 1, "uniq"),
        ("a\t1\nb\t\n", 2, "no count"),
        ("word\tfreq\na\t1\n", 1, "header"),
        ("a,1\ntoken,count\nb,1\n", 1, "header"),
        ("token,count\na,1,2\n", 2, "more cells"),
        ("token,count,docs\na,1\n", 2, "fewer cells"),
        ("token,count\n\"a\nb\",1\n", 2, "not closed"),
        ("token,count\n\"a\"b,1\n", 2, "closing quote"),
        ("{\"token\":\"a\\nb\",\"count\":1}\n", 1, "line break"),
        ("{\"token\":\"a\",\"count\":1}\n{\"token\":\"a\",\"cou", 2, "JSON"),
        ("{\"token\":\"a\",\"count\":1.5}\n", 1, "whole number"),
        ("{\"text\":\"a\"}\n", 1, "\"token\""),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("counts", text);
        sandbox.run("merge counts").fails(1, &[&format!("counts, line {line}:"), cause]);
    }
}

#[test]
fn a_sum_past_64_bits_is_an_error() {
    Sandbox::new().pipe("merge", "a\t18446744073709551615\na\t1\n").fails(1, &["overflow"]);
}

#[test]
fn adds_docs_but_never_mixes_files_with_and_without() {
    let sandbox = Sandbox::new();
    sandbox.write("with.tsv", "token\tcount\tdocs\na\t4\t2\n");
    sandbox.write("with.jsonl", "{\"token\":\"a\",\"count\":1,\"docs\":1}\n");
    sandbox.write("without.tsv", "a\t4\t2\n");
    assert_eq!(sandbox.run("merge with.tsv with.jsonl --top 1").text(), "token\tcount\tdocs\na\t5\t3\n");
    sandbox.run("merge with.tsv without.tsv").fails(1, &["with.tsv", "without.tsv", "docs"]);
    sandbox.run("merge without.tsv with.jsonl").fails(1, &["with.jsonl", "without.tsv", "docs"]);
    sandbox.run("merge with.tsv --format uniq").fails(2, &["uniq", "docs"]);
}

#[test]
fn keys_are_repaired_before_they_are_added() {
    let sandbox = Sandbox::new();
    let table = sandbox.pipe("merge --format jsonl", b"a\xff\t1\na\xfe\t2\n").text();
    assert_eq!(table, "{\"token\":\"a\u{fffd}\",\"count\":3}\n");
    sandbox.pipe("merge --format jsonl", b"\x80\x80\x80\x80\t1\nb\nc\t1\nd\t1\n").fails(1, &["line 2:"]);
    sandbox
        .pipe("merge", b"{\"token\":\"a\xff\",\"count\":3,\"note\":1}\n")
        .fails(1, &["line 1:", "not UTF-8"]);
}

#[cfg(feature = "parquet")]
#[test]
fn reads_parquet_by_its_content_and_adds_it_to_text() {
    let sandbox = Sandbox::new();
    let table = "token\tcount\tdocs\n\t1\t1\n7\t18446744073709551614\t2\na\r\t3\t3\n";
    sandbox.pipe("merge -o part-0 --format parquet", table).bytes();
    let sum = sandbox.pipe("merge part-0 -", "token,count,docs\n7,1,1\n").text();
    assert_eq!(sum, table.replace("14\t2", "15\t3"));
    sandbox.pipe("merge - part-0", "a\t1\n").fails(1, &["docs"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// Each row stands for many, so that files span chunks and tables spill.
    #[test]
    fn sums_agree_with_a_map(
        files in prop::collection::vec(
            (0..3usize, prop::collection::vec(("[ab1\t,\"é]{0,20}", 0..1u64 << 40, 0..40u32), 5..10)),
            1..4,
        ),
        threads in 1..3usize,
    ) {
        let (sandbox, mut sums) = (Sandbox::new(), BTreeMap::<String, u64>::new());
        for (number, (format, rows)) in files.iter().enumerate() {
            let mut text = String::from(["", "token,count\r\n", ""][*format]);
            for ((end, count, shift), copy) in rows.iter().flat_map(|row| (0..3000).map(move |copy| (row, copy))) {
                let (key, count) = (format!("{copy}{end}"), count >> shift);
                text += &match format {
                    0 => format!("{key}\t{count}\n"),
                    1 if key.contains([',', '"']) => format!("\"{}\",{count}\r\n", key.replace('"', "\"\"")),
                    1 => format!("{key},{count}\r\n"),
                    _ => format!("{}\n", serde_json::json!({"token": key, "count": count})),
                };
                *sums.entry(key).or_default() += count;
            }
            sandbox.write(&format!("in/{number}"), text);
        }
        let report = Report { output: Output::file(sandbox.path("out")), ..Report::default() };
        let merge = Merge { report, ..Merge::new(Input::counts([sandbox.path("in")])) };
        let settings = Settings { memory: Some(threads << 20), threads: Some(threads), ..Settings::default() };
        prop_assert!(merge.submit(settings)?.wait()?.runs > 0);
        let table: String = sums.iter().map(|(key, count)| format!("{key}\t{count}\n")).collect();
        prop_assert!(sandbox.read("out") == table.as_bytes());
    }
}

#[test]
fn uniq_rows_that_end_in_a_number_are_not_taken_for_tsv() {
    let (sandbox, rows) = (Sandbox::new(), "      3 a\t7\n12345678 b\t1\n");
    sandbox.pipe("merge", rows).fails(1, &["line 1", "uniq", ".tsv"]);
    sandbox.write("keys.tsv", rows);
    assert_eq!(sandbox.run("merge keys.tsv").text(), rows);
    let mixed = format!("{rows}c\t1\n");
    assert_eq!(sandbox.pipe("merge", &mixed).text(), mixed);
}

//! What `count` reads, and what it refuses.

use std::io::Write;
use std::os::unix::fs::symlink;

use crate::support::{Sandbox, naive_count};

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>, window_log: u32) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(window_log).unwrap();
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The cap that a refusal recommends.
fn advice(stderr: &str) -> &str {
    stderr.split("--memory ").nth(1).and_then(|rest| rest.split_whitespace().next()).expect(stderr)
}

#[test]
fn folders_follow_links_and_pass_over_what_is_hidden() {
    let sandbox = Sandbox::new();
    for name in ["d/1", "d/_config", "d/e/2.log", "d/.git/3", "d/_SUCCESS", "d/_temporary/4", "blob"] {
        sandbox.write(name, "a");
    }
    symlink("../blob", sandbox.path("d/link")).unwrap();
    assert_eq!(sandbox.run("count d").text(), "a\t4\n");
    assert_eq!(sandbox.run("count d --exclude e").text(), "a\t3\n");
    assert_eq!(sandbox.run("count d d/_SUCCESS --include *.log").text(), "a\t2\n");
    assert_eq!(sandbox.run("count d/**/*.log").text(), "a\t1\n");
    symlink("..", sandbox.path("d/e/loop")).unwrap();
    sandbox.run("count d").fails(1, &["d/e/loop"]);
    symlink("nowhere", sandbox.path("d/dangling")).unwrap();
    sandbox.run("count d --exclude loop").fails(1, &["d/dangling"]);
}

#[test]
fn a_name_that_exists_is_not_a_glob() {
    let sandbox = Sandbox::new();
    sandbox.write("[a]", "itself");
    sandbox.write("a", "match");
    assert_eq!(sandbox.run("count [a]").text(), "itself\t1\n");
    sandbox.run("count *.txt").fails(1, &["*.txt"]);
}

#[test]
fn a_mixed_folder_is_listed_but_not_counted() {
    let sandbox = Sandbox::new();
    let shard = gzip(r#"{"text":"a"}"#);
    sandbox.write("d/1.JSON.GZ", &shard);
    sandbox.write("d/README.md", "about");
    let listing = format!("gzip jsonl\t{}\td/1.JSON.GZ\ntext\t5\td/README.md\n", shard.len());
    assert_eq!(sandbox.run("count d --list-inputs").text(), listing);
    sandbox.run("count d").fails(1, &["README.md", "--include", "--input-format"]);
    assert_eq!(sandbox.run("count d --exclude *.md").text(), "a\t1\n");
}

#[test]
fn markup_without_an_extension_needs_a_flag() {
    let (sandbox, json) = (Sandbox::new(), gzip(r#"{"text":"a b"}"#));
    sandbox.pipe("count", &json).fails(1, &["standard input", "--input-format jsonl"]);
    assert_eq!(sandbox.pipe("count --input-format jsonl", &json).text(), "a\t1\nb\t1\n");
    assert_eq!(sandbox.pipe("count --tokens lines", &json).text(), "{\"text\":\"a b\"}\t1\n");
}

#[test]
fn padding_and_skippable_frames_are_passed_over() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.pipe("count", [gzip("a "), vec![0; 700], gzip("a")].concat()).text(), "a\t2\n");
    let skippable = b"\x50\x2a\x4d\x18\x04\0\0\0size".to_vec();
    assert_eq!(sandbox.pipe("count", [skippable, zstd("a", 10)].concat()).text(), "a\t1\n");
    sandbox.pipe("count", [gzip("a"), b"stray".into()].concat()).fails(1, &["stray bytes"]);
}

#[test]
fn other_encodings_are_decoded_or_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write("old.txt", b"caf\xe9");
    assert_eq!(sandbox.run("count old.txt --encoding latin-1").text(), "café\t1\n");
    let outcome = sandbox.run("count old.txt");
    assert!(outcome.stderr.contains("old.txt") && outcome.stderr.contains("--encoding"));
    assert_eq!(outcome.bytes(), b"caf\xe9\t1\n");
    sandbox.run("count old.txt --encoding klingon").fails(2, &["klingon"]);
    assert_eq!(sandbox.pipe("count", b"\xfe\xff\0h\0i").text(), "hi\t1\n");
}

#[test]
fn skip_bad_says_what_was_lost() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", "{\"text\":\"a\"}\n{\"text\":\"b\n{\"text\":\"c\"}\n");
    sandbox.write("failed-download.jsonl.gz", "");
    sandbox.run("count a.jsonl").fails(1, &["a.jsonl, line 2", "--skip-bad"]);
    sandbox.run("count failed-download.jsonl.gz").fails(1, &["cut off"]);
    let outcome = sandbox.run("count . --skip-bad --stats .stats");
    assert!(outcome.stderr.contains("a.jsonl, line 2") && outcome.stderr.contains("failed-download"));
    assert_eq!(outcome.text(), "a\t1\nc\t1\n");
    assert_eq!(sandbox.json(".stats")["skipped_records"], 2);
    // No flag makes up for a wrong field.
    sandbox.run("count a.jsonl --skip-bad --field body").fails(1, &["'body'", "text"]);
}

#[test]
fn the_record_decides_document_frequency() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a a\r\na\r\n \r\na\r\n");
    for (record, docs) in [("line", 3), ("paragraph", 2), ("file", 1)] {
        let counts = sandbox.run(&format!("count a.txt --doc-freq --record {record}")).text();
        assert_eq!(counts, format!("token\tcount\tdocs\na\t4\t{docs}\n"));
    }
}

#[test]
fn shards_divide_the_files() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c", "d"] {
        sandbox.write(&format!("in/{name}"), name);
    }
    assert_eq!(sandbox.run("count in --shard 1/2").bytes(), naive_count(b"a b"));
    assert_eq!(sandbox.run("count in --shard 2/2").bytes(), naive_count(b"c d"));
    sandbox.run("count in --shard 0/2").fails(2, &["1 to N"]);
    sandbox.pipe("count --shard 1/2", "a").fails(2, &["standard input"]);
}

#[test]
fn only_the_part_of_a_window_in_use_takes_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("short.zst", zstd("a b a", 31));
    assert_eq!(sandbox.run("count short.zst --memory 24M").text(), "a\t2\nb\t1\n");
    let line = format!("a{}\n", " ".repeat(998));
    sandbox.write("long.zst", zstd(line.repeat(40_000), 25));
    let refusal = sandbox.run("count long.zst --memory 24M");
    refusal.fails(1, &["long.zst", "zstd"]);
    // Two such windows do not fit, so the files take turns.
    let cap = advice(&refusal.stderr);
    let (counts, peak) = sandbox.run_measured(&format!("count long.zst long.zst --threads 2 --memory {cap}"));
    assert_eq!(counts, b"a\t80000\n");
    assert!(peak <= cap.parse::<tallymill::Size>().unwrap().0);
}

#[test]
fn a_record_past_the_limit_names_a_cap_that_does() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", format!("{{}}\n{{\"text\":\"a{}a\"}}\n", " ".repeat(7 << 20)));
    let refusal = sandbox.run("count a.jsonl --memory 24M --skip-bad");
    refusal.fails(1, &["a.jsonl, line 2"]);
    assert_eq!(sandbox.run(&format!("count a.jsonl --memory {}", advice(&refusal.stderr))).text(), "a\t2\n");
}

#[test]
fn doubtful_quotes_have_a_way_out_for_each_meaning() {
    let sandbox = Sandbox::new();
    sandbox.write("v.tsv", "id\tword\tpos\n1\t\"\tPUNCT\n2\tHi\tINTJ\n3\t\"\tPUNCT\n");
    sandbox.run("count v.tsv --field pos").fails(1, &["v.tsv, line 2", "unquoted-tsv", "--input-format csv"]);
    assert_eq!(
        sandbox.run("count v.tsv --field pos --input-format unquoted-tsv").text(),
        "INTJ\t1\nPUNCT\t2\n"
    );
    assert_eq!(sandbox.run("count v.tsv --field pos --input-format csv").text(), "PUNCT\t1\n");
}

#[test]
fn only_the_extensions_of_text_vouch_for_it() {
    let sandbox = Sandbox::new();
    for name in ["d.jl", "d.jsonl.bak", "d.TXT"] {
        sandbox.write(name, "{\"text\":\"a\"}\n");
    }
    sandbox.run("count d.jl").fails(1, &["--input-format jsonl"]);
    sandbox.run("count d.jsonl.bak").fails(1, &["--input-format jsonl"]);
    assert_eq!(sandbox.run("count . --include *.txt").text(), "{\"text\":\"a\"}\t1\n");
    sandbox.run("count d.TXT --field text").fails(1, &["--field", "--input-format"]);
}

#[test]
fn stats_replace_no_file_of_the_job() {
    let sandbox = Sandbox::new();
    sandbox.write("d/a", "a\t1\n");
    symlink("new", sandbox.path("link")).unwrap();
    for command in [
        "count d/a --stats ./d/a",
        "count d --stats d/a",
        "count d/* --stats d/a",
        "count --stop-words d/a --stats d/a",
        "count d -o new --stats ./new",
        "count d -o new --stats link",
        "merge d --stats d/a",
        "sort d/a --stats d/a",
        "wordcount d out --stats d/a",
    ] {
        sandbox.run(command).fails(2, &["--stats would replace"]);
    }
    assert_eq!(sandbox.read("d/a"), b"a\t1\n");
}

#[test]
fn no_shard_writes_where_the_others_read() {
    let sandbox = Sandbox::new();
    sandbox.write("d/e/a.txt", "a");
    for flags in ["d -o d/1.tsv", "d -o d/e/1.tsv", "d/e/* -o d/e/1.tsv", ". -o 1.tsv", "d --stats d/1"] {
        sandbox.run(&format!("count --shard 1/2 {flags}")).fails(2, &["among the input"]);
    }
    for flags in ["d -o 1.tsv", "d -o d/.1.tsv", "d --include *.txt -o d/1.tsv", "d/e/*.txt -o d/e/1.tsv"] {
        sandbox.run(&format!("count --shard 1/2 {flags}")).bytes();
    }
}

#[cfg(feature = "parquet")]
#[test]
fn corrupt_parquet_gives_only_an_error() {
    let (sandbox, mut bytes) =
        (Sandbox::new(), include_bytes!("../../fixtures/parquet/plain.parquet").to_vec());
    // In the header of the first page, where the decoder answers damage with a panic.
    bytes[7] ^= 0xff;
    sandbox.write("a.parquet", bytes);
    let outcome = sandbox.run("count a.parquet");
    outcome.fails(1, &["a.parquet", "corrupt"]);
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
}

#[test]
fn a_bom_and_a_line_longer_than_a_range_are_counted_once() {
    let sandbox = Sandbox::new();
    let line = "a".repeat(9 << 20);
    sandbox.write("long.txt", format!("\u{feff}b\n{line}\nb\n"));
    for flags in ["--tokens lines", "--record paragraph --ngrams 1", "--tokens whitespace"] {
        assert!(
            sandbox.run(&format!("count long.txt {flags}")).text() == format!("{line}\t1\nb\t2\n"),
            "{flags}"
        );
    }
}

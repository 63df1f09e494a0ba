//! The bytes of each output format, and that `merge` reads them back.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::Sandbox;

fn lines_as(format: &str, text: impl AsRef<[u8]>) -> String {
    Sandbox::new().pipe(&format!("count --tokens lines --format {format}"), text).text()
}

#[test]
fn csv_is_quoted_and_keeps_formulas_as_text() {
    let text = "\n\tt\n'q\n+1\n-\n=1,2\n@a\na\"b\na\rb\na;=b\na;b\nplain\n";
    let rows = ",1\n'\tt,1\n''q,1\n'+1,1\n'-,1\n\"'=1,2\",1\n'@a,1\n\"a\rb\",1\n\"a\"\"b\",1\n\"a;=b\",1\na;b,1\nplain,1\n";
    assert_eq!(lines_as("csv", text), format!("token,count\n{rows}"));
    assert_eq!(lines_as("csv", ""), "token,count\n");
}

#[test]
fn jsonl_is_escaped_and_lists_no_key_twice() {
    assert_eq!(
        lines_as("jsonl", b"\x01\t\"\\/\xc3\xa9\na\xff\na\xfe\n"),
        "{\"token\":\"\\u0001\\t\\\"\\\\/é\",\"count\":1}\n{\"token\":\"a\u{fffd}\",\"count\":2}\n"
    );
}

#[test]
fn uniq_pads_as_uniq_does() {
    let table = Sandbox::new().pipe("merge --format uniq", "\t1\na\t1234567\nb c\t123456789\n").text();
    assert_eq!(table, "      1 \n1234567 a\n123456789 b c\n");
}

#[test]
fn docs_get_a_column() {
    for (format, table) in [
        ("tsv", "token\tcount\tdocs\nb\t3\t2\na\t1\t1\n"),
        ("csv", "token,count,docs\nb,3,2\na,1,1\n"),
        ("jsonl", "{\"token\":\"b\",\"count\":3,\"docs\":2}\n{\"token\":\"a\",\"count\":1,\"docs\":1}\n"),
    ] {
        let flags = format!("count --doc-freq --order count --format {format}");
        assert_eq!(Sandbox::new().pipe(&flags, "b b a\nb\n").text(), table);
    }
}

#[test]
fn the_extension_picks_format_and_compression() {
    let sandbox = Sandbox::new();
    sandbox.pipe("count -o O.CSV.ZST", "a").bytes();
    assert_eq!(zstd::decode_all(&sandbox.read("O.CSV.ZST")[..]).unwrap(), b"token,count\na,1\n");
    sandbox.pipe("count -o o.csv --format tsv", "a").bytes();
    assert_eq!(sandbox.read("o.csv"), b"a\t1\n");
    sandbox.run("count -o o.parquet.gz").fails(2, &[".parquet"]);
}

#[test]
fn every_compression_reads_back_whether_empty_or_of_many_members() {
    let sandbox = Sandbox::new();
    let rows: String = (10_000..30_000).map(|number| format!("key{number}\t{}\n", number % 13)).collect();
    for extension in ["gz", "zst", "xz", "bz2", "lz4", "deflate", "snappy"] {
        for table in ["", &rows] {
            sandbox.pipe(&format!("merge --memory 32M -o o.tsv.{extension}"), table).bytes();
            assert_ne!(sandbox.read(&format!("o.tsv.{extension}")), rows.as_bytes());
            assert!(sandbox.run(&format!("merge o.tsv.{extension}")).text() == table, "{extension}");
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_has_the_rows_and_types_for_another_reader() {
    use parquet::file::reader::SerializedFileReader;

    let sandbox = Sandbox::new();
    let read = |table: &str| {
        sandbox.pipe("merge -o o.parquet --memory 32M", table).bytes();
        let file = SerializedFileReader::try_from(sandbox.path("o.parquet").as_path()).unwrap();
        file.into_iter().map(|row| format!("{:?}", row.unwrap().into_columns())).collect::<Vec<_>>()
    };
    assert_eq!(read(""), [""; 0]);
    assert_eq!(
        read("token\tcount\tdocs\né\t5\t2\n"),
        [r#"[("token", Str("é")), ("count", Long(5)), ("docs", Long(2))]"#]
    );
    assert_eq!(
        read("\t18446744073709551615\n"),
        [r#"[("token", Str("")), ("count", ULong(18446744073709551615))]"#]
    );
    let numbers = || 100_000..130_000;
    let rows: Vec<_> =
        numbers().map(|n| format!(r#"[("token", Str("{n}")), ("count", Long({n}))]"#)).collect();
    assert!(read(&numbers().map(|n| format!("{n}\t{n}\n")).collect::<String>()) == rows);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 25, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_merges_back(
        rows in prop::collection::btree_map(
            r#"([\x00\t\r "',;=@\\{}:01aé]|token|count){0,12}"#,
            (any::<u64>(), 0..64u32, 0..200u64),
            1..40,
        ),
        has_docs: bool,
    ) {
        let mut table = String::from(if has_docs { "token\tcount\tdocs\n" } else { "" });
        for (key, (count, shift, docs)) in rows {
            let docs = if has_docs { format!("\t{docs}") } else { String::new() };
            table += &format!("{key}\t{}{docs}\n", count >> shift);
        }
        let sandbox = Sandbox::new();
        let formats = ["tsv", "csv", "jsonl", #[cfg(feature = "parquet")] "parquet"];
        for format in formats {
            sandbox.pipe(&format!("merge --order count -o o.{format}"), &table).bytes();
            prop_assert_eq!(&sandbox.run(&format!("merge o.{format}")).text(), &table, "{}", format);
        }
    }
}

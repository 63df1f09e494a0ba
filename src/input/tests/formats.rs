//! The corners of each format.

use serde_json::{Value, json};

use super::*;

#[track_caller]
fn gives(name: &str, content: impl AsRef<[u8]>, fields: &[&str], records: &[&str]) {
    let folder = Folder::new();
    assert_eq!(texts(&folder.input(name, content).fields(fields.iter().copied())), records);
}

#[track_caller]
fn refuses(name: &str, content: impl AsRef<[u8]>, phrase: &str) {
    let message = read(&Folder::new().input(name, content), SMALL).unwrap_err().to_string();
    assert!(message.contains(name) && message.contains(phrase), "{message}");
}

#[test]
fn json_fields() {
    gives("a.jsonl", r#"{"a":{"b":["x",null,"y"]},"c":12}"#, &["a.b", "c"], &["x\ny\n12"]);
    gives("a.jsonl", r#"{"turns":[{"say":"x"},{"say":"y"}]}"#, &["turns.say"], &["x\ny"]);
    gives("a.jsonl", r#"{"a.b":"x"}"#, &["a.b"], &["x"]);
    gives("a.jsonl", r#"{"text":"first","te\u0078t":"last"}"#, &[], &["last"]);
    gives("a.NDJSON", "\u{feff}{}\r\n\r\n{\"text\":null}\r\n{\"text\":\"x\"}", &[], &["", "", "x"]);
    refuses("a.jsonl", r#"{"body":"x","id":1}"#, "body, id");
    refuses("a.jsonl", "{\"text\":\"x\"}\n{\"text\":\"x\",}\n", "line 2");
    refuses("a.jsonl", format!("{{\"a\":{}", "[".repeat(100_000)), "nested too deeply");
}

#[test]
fn csv_dialects() {
    gives("a.csv", "Title;\r\n\r\nid; TEXT \r\n1;\"a;\"\"b\"\"\"\r\n;\r\n", &[], &["a;\"b\"", ""]);
    gives("a.csv", "text|id\ra, b|1\rc|2", &[], &["a, b", "c"]);
    gives("a.csv", "sep=;\nb;a\n1;2;;\n", &["a", "b"], &["2\n1"]);
    gives("a.tsv", "id\ttext\n1\t\"a\n2\tb\" c\n", &[], &["\"a", "b\" c"]);
    refuses("a.csv", "id,text\n1,a\n2,\"b\n3,c\n", "line 3");
    refuses("a.csv", "id,text\n1,a, b\n", "beyond the header");
    gives("a.csv", "Saved,2026\r\n,\r\nid,text\r\n1,a\r\n", &[], &["a"]);
    refuses("a.csv", "id,kind,body\r\n1,image,\r\n2,text,a\r\n3,text,b\r\n", "id, kind, body (line 3");
    refuses("a.csv", "id,body\n1,a\n", "id, body");
}

#[test]
fn a_title_is_not_the_header() {
    for title in ["Text;\r\n", "Text\n", "Text\nMarch\n\n", "Text;2026\n\n"] {
        gives("a.csv", format!("{title}id;text\r\n1;good day\r\n"), &[], &["good day"]);
    }
    gives("a.csv", ",text\n0,a\nb,text\n2,c\n", &[], &["a", "text", "c"]);
    gives("a.csv", "text,kind\na,text\nb,c\n", &[], &["a", "b"]);
    gives("a.csv", "text\ntext; a\nb\n", &[], &["text; a", "b"]);
    refuses("a.csv", "Exported;2024-03-01\nid;text\n1;a\n", "title, delete it");
    refuses("a.csv", "Text;2024-03-01\nid;text\n1;a\n", "title, delete it");
}

#[test]
fn stray_quotes_that_chain_every_line_do_not_hide_the_header() {
    let chain = "a\",\"b\n".repeat(50_000);
    gives("a.csv", format!("{chain}\nid,text\n1,found\n"), &[], &["found"]);
    gives("a.csv", "Title\n\"wrapped\nname\",text\n1,a\n", &[], &["a"]);
    refuses("a.csv", "Note\n".repeat(50) + "id,\"wrapped\nx, y, z\",text\n1,2,a\n", "line 52 holds");
}

#[test]
fn quotes_in_tsv_never_swallow_cells() {
    gives("a.tsv", "id\ttext\n1\t\"a\nb\"\n2\t\"c\td\"\n", &[], &["a\nb", "c\td"]);
    for rows in ["id\ttext\n1\t\"\n2\t\"\n", "a\tb\ttext\n\"\t\"\tx\n", "text\n\"\nHi\n\"\n"] {
        refuses("a.tsv", rows, "line 2: two quotes");
    }
}

#[test]
fn warc_records() {
    let record = |kind: &str, length: usize| {
        format!("WARC/1.0\r\nwarc-type: {kind}\r\nContent-Length: {length}\r\n\r\nab c\r\n\r\n")
    };
    gives("a.warc", record("response", 4) + &record("conversion", 4), &[], &["ab c"]);
    refuses("a.warc", record("response", 4), "no conversion record");
    refuses("a.warc", record("conversion", 2), "Content-Length");
    refuses("a.warc", record("conversion", 40), "cut off");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_codecs_encodings_and_columns() {
    let column = |spell: &dyn Fn(usize) -> String| (0..60).map(spell).collect::<Vec<_>>();
    for name in ["plain", "snappy", "zstd", "gzip", "brotli", "lz4", "delta"] {
        let field = |field: &str| texts(&Input::new([files::parquet(name)]).fields([field]));
        let text = |row| if row % 7 == 0 { String::new() } else { format!("row {} é", row % 9) };
        assert_eq!(field("text"), column(&text), "{name}");
        assert_eq!(field("tags"), column(&|row| ["", "a", "a\nb"][row % 3].into()), "{name}");
        assert_eq!(field("meta.id"), column(&|row| row.to_string()), "{name}");
    }
    let (folder, input) = (Folder::new(), Input::new([files::parquet("zstd")]));
    let shards: Vec<_> = (1..=3).map(|index| texts(&input.clone().shard(index, 3))).collect();
    assert!(shards.iter().all(|shard| shard.len() == 20) && shards.concat() == texts(&input));
    let packed = files::compress("gz", &std::fs::read(files::parquet("zstd")).unwrap());
    assert_eq!(texts(&folder.input("a.parquet.gz", packed)), texts(&input));
    let message = read(&input.fields(["body"]), SMALL).unwrap_err().to_string();
    assert!(message.contains("text, tags, meta.id"), "{message}");
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i32>().prop_map(|number| json!(f64::from(number) / 8.0)),
        r#"[a-z"\\{}\[\],:\n\té😀]{0,90}"#.prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("text|[a-c\"]{0,2}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn json_is_accepted_just_when_serde_json_accepts_it(
        other in any_json(),
        change in prop::option::weighted(0.7, (any::<prop::sample::Index>(), prop::sample::select(&br#""\,:{}[]0e- x"#[..]))),
    ) {
        let mut value = other.to_string().into_bytes();
        if let Some((at, byte)) = change.map(|(at, byte)| (at.index(value.len()), byte)) && value[at].is_ascii() {
            value[at] = byte;
        }
        let line = [br#"{"other":"#, &value[..], br#","text":"x"}"#].concat();
        let outcome = read(&Folder::new().input("a.jsonl", &line), SMALL);
        match serde_json::from_slice::<Value>(&line) {
            Ok(_) => prop_assert_eq!(outcome.unwrap().records, [b"x"]),
            Err(cause) => prop_assert!(outcome.is_err() || cause.to_string().contains("out of range")),
        }
    }
}

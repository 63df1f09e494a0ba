//! Kinds of token, rewriting, dropping, n-grams and document frequency.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::support::Sandbox;

#[track_caller]
fn counts(flags: &str, input: impl AsRef<[u8]>, expected: &str) {
    let output = Sandbox::new().pipe(&format!("count {flags}"), input).text();
    assert_eq!(output.trim_end().replace('\t', "=").replace('\n', "|"), expected, "{flags}");
}

#[test]
fn words_follow_unicode() {
    counts("--tokens words --fold-case", "It's 2.5 -- (IT'S), __ a_b!", "2.5=1|a_b=1|it's=2");
    counts("--tokens words", "भारत। «भारत» x\u{a0}x ½ 👍", "x=2|भारत=2");
    counts("--tokens words", "我们学习，学习。", "学习=2|我们=1");
    counts("--tokens words", "ภาษาไทย", "ภาษา=1|ไทย=1");
    counts("--tokens words", "naïve nai\u{308}ve ながら なか\u{3099}ら", "naïve=2|ながら=2");
    counts("--tokens words", b"ab\xffab \xe4\xb8", "ab=2");
}

#[test]
fn chars_are_clusters() {
    counts("--tokens chars", "e\u{301}é\u{b}\u{3000}🇫🇮🇫🇮\r\n", "é=2|🇫🇮=2");
    counts("--tokens chars --fold-case --ngrams 2", "Aß a", "a ss=1|ss a=1");
    counts("--tokens chars --format jsonl", b"\xff", "{\"token\":\"\u{FFFD}\",\"count\":1}");
}

#[test]
fn patterns_keep_to_a_line_and_see_the_case() {
    counts(r"--regex ^\w+$", "a\r\nb c\na", "a=2");
    counts(r"--regex a\s*b", "a\nb ab", "ab=1");
    counts("--regex x*", "éxxéx", "x=1|xx=1");
    counts("--regex a(b)?|c", "ab a c ab", "b=2");
    counts("--regex [A-Z]+ --fold-case", "AB ab", "ab=1");
}

#[test]
fn rewriting_is_full_folding_in_a_normal_form() {
    counts("--fold-case", "Maße MASSE ΣΟΦΟΣ σοφος", "masse=2|σοφοσ=2");
    counts("--fold-case --locale tr --normalize nfc", "IRMAK İl I\u{307}l", "il=2|ırmak=1");
    counts("--fold-case --normalize nfc", "ǰ J\u{30c}", "ǰ=2");
    counts("--fold-case --normalize nfkc", "ﬁ Ｆi ℃", "fi=2|°c=1");
    assert_eq!(
        Sandbox::new().pipe("count --fold-case", b"A\xff\xc3\x89\xc3").bytes(),
        b"a\xff\xc3\xa9\xc3\t1\n"
    );
}

#[test]
fn repaired_bytes_do_not_move_the_ends_of_records() {
    let expected = "{\"token\":\"a\",\"count\":3,\"docs\":2}";
    let input = [&[0xff; 40][..], b" a a\n\na\n"].concat();
    counts("--doc-freq --record paragraph --max-length 1 --format jsonl", input, expected);
}

#[test]
fn stop_words_are_read_as_people_save_them() {
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}THE\r\nÜber\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let run = || sandbox.pipe("count --tokens words --fold-case --stop-words list", "The cat über");
    for list in [utf16, Vec::from("\u{feff}the \r\n\r\n\tu\u{308}ber"), Vec::from("the\rüber\r")] {
        sandbox.write("list", list);
        assert_eq!(run().text(), "cat\t1\n");
    }
    sandbox.write("list", "the, cat\n");
    assert!(run().stderr.contains("'the, cat'"));
    sandbox.write("list", b"the\n\xfcber\n");
    run().fails(1, &["list", "line 2", "UTF-8"]);
    sandbox.pipe("count --stop-words absent", "a").fails(1, &["absent"]);
}

#[test]
fn flags_that_make_no_sense_say_why() {
    for (flags, phrase) in [
        ("--ngrams 0", "from 1"),
        ("--ngrams 3-2", "smaller first"),
        ("--min-length 3 --max-length 2", "no token fits"),
        ("--locale tr", "--fold-case"),
        ("--regex (", "unclosed group"),
        ("--regex (?-u:.) --format jsonl", "UTF-8"),
        ("--regex a --tokens words", "--tokens"),
        ("--tokens lines --ngrams 2", "--record"),
    ] {
        Sandbox::new().pipe(&format!("count {flags}"), "a\nb\n").fails(2, &[phrase]);
    }
}

#[test]
fn long_keys_are_counted_refused_or_dropped() {
    let sandbox = Sandbox::new();
    let long = "X".repeat(700_000);
    sandbox.write("text", format!("a b {long} {long} a b\n"));
    let run = |flags: &str| sandbox.run(&format!("count text --memory 16M {flags}"));
    assert_eq!(run("--fold-case").text(), format!("a\t2\nb\t2\n{}\t2\n", long.to_lowercase()));
    assert_eq!(run("--doc-freq").text(), format!("token\tcount\tdocs\n{long}\t2\t1\na\t2\t1\nb\t2\t1\n"));
    run("--ngrams 2").fails(1, &["text", "XXXX", "--memory 22M"]);
    assert_eq!(run("--ngrams 2 --max-length 9").text(), "a b\t2\n");
    sandbox.write("text", format!("a b {} a b\n", long.repeat(4)));
    assert_eq!(run("--ngrams 2 --max-length 9").text(), "a b\t2\n");
}

#[test]
fn a_record_that_outgrows_its_set_counts_as_one_document() {
    let sandbox = Sandbox::new();
    let key = |number: usize| format!("{number:0width$}", width = 6 + number % 2 * 20);
    let record: String = (0..3).flat_map(|_| 0..30_000).map(|number| key(number) + " ").collect();
    sandbox.write("text", format!("{record}\n{}\n{record}", key(0)));
    let mut rows: Vec<_> = (1..30_000).map(|number| format!("{}\t6\t2\n", key(number))).collect();
    rows.push(format!("{}\t7\t3\n", key(0)));
    rows.sort();
    let output = sandbox.run("count text --doc-freq --memory 16M --stats stats").text();
    assert!(output == format!("token\tcount\tdocs\n{}", rows.concat()));
    assert_eq!(sandbox.json("stats")["tokens"], 180_001);
}

/// Records, each a list of fields, each a list of lines.
type Corpus = Vec<Vec<Vec<String>>>;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn line(&mut self, words: usize) -> String {
        let vocabulary = ["a", "B", "the", "The,", "Ёж", "ёж!", "cd", "(e)", "incomprehensibilities"];
        (0..words).map(|_| [vocabulary[self.below(9)], [" ", " ", " \t"][self.below(3)]].concat()).collect()
    }

    /// Most records are short, and one is longer than a chunk.
    fn corpus(&mut self, fields: usize, lines: usize, records: usize) -> Corpus {
        let mut field = |long: bool| -> Vec<String> {
            let mut words = || if long { 9000 / lines / fields } else { 1 + self.below(20) };
            let lengths: Vec<_> = (0..lines).map(|_| words()).collect();
            lengths.into_iter().map(|words| self.line(words)).collect()
        };
        (0..records).map(|record| (0..fields).map(|_| field(record == 1)).collect()).collect()
    }
}

/// Writes a corpus in one of four forms, and returns it with the flags that read it.
fn write_corpus(sandbox: &Sandbox, dice: &mut Dice, form: usize) -> (Corpus, &'static str) {
    let (fields, lines, records) = [(1, 1, 300), (1, 3, 100), (1, 60, 4), (2, 2, 80)][form];
    let corpus = dice.corpus(fields, lines, records);
    let texts = corpus.iter().map(|record| record[0].join(if form == 1 { "\r\n" } else { "\n" }));
    match form {
        0 => _ = sandbox.write("in/text", texts.collect::<Vec<_>>().join("\n")),
        1 => _ = sandbox.write("in/text", texts.collect::<Vec<_>>().join("\r\n\r\n")),
        2 => texts.enumerate().for_each(|(name, text)| _ = sandbox.write(&format!("in/{name}"), text)),
        _ => {
            let row = |record: &[Vec<String>]| serde_json::json!({ "a": record[0].join("\n"), "b": record[1].join("\n") });
            sandbox.write(
                "in/rows.jsonl",
                corpus.iter().map(|record| format!("{}\n", row(record))).collect::<String>(),
            );
        }
    }
    (corpus, ["", "--record paragraph", "--record file", "--field a --field b"][form])
}

fn split(kind: &str, line: &str) -> Vec<String> {
    let parts =
        |at: fn(char) -> bool| line.split(at).filter(|part| !part.is_empty()).map(String::from).collect();
    match kind {
        "--tokens whitespace" => parts(char::is_whitespace),
        "--tokens lines" => vec![line.into()],
        "--tokens chars" => line.chars().filter(|c| !c.is_whitespace()).map(String::from).collect(),
        _ => parts(|c| !c.is_alphabetic()),
    }
}

#[test]
fn every_combination_agrees_with_a_naive_count() {
    let kinds =
        ["--tokens whitespace", "--tokens words", "--tokens chars", "--tokens lines", r"--regex \pL+"];
    let mut dice = Dice(4);
    for round in 0..40 {
        let (sandbox, kind, form) = (Sandbox::new(), kinds[round % 5], round / 5 % 4);
        let (corpus, reading) = write_corpus(&sandbox, &mut dice, form);
        let [fold, stop, short, docs] = [(); 4].map(|()| dice.below(2) == 1);
        let lines = kind == "--tokens lines";
        let (least, most) =
            [(1, 1), (1, 3), (2, 2), (12, 13)][dice.below(if lines && form == 0 { 2 } else { 4 })];
        let min_length = if short && kind != "--tokens chars" { 2 } else { 1 };
        sandbox.write("stop", "the\nB\n");

        let mut expected = BTreeMap::<String, (u64, u64)>::new();
        for record in &corpus {
            let mut seen = BTreeSet::new();
            for field in record {
                let rewrite = |token: &str| if fold { token.to_lowercase() } else { token.into() };
                let tokens = field.iter().flat_map(|line| split(kind, line)).map(|token| rewrite(&token));
                let dropped = |token: &String| {
                    token.chars().count() < min_length || stop && (token == "the" || *token == rewrite("B"))
                };
                for phrase in tokens.collect::<Vec<_>>().split(dropped) {
                    for key in (least..=most).flat_map(|size| phrase.windows(size)).map(|run| run.join(" ")) {
                        let total = expected.entry(key.clone()).or_default();
                        *total = (total.0 + 1, total.1 + u64::from(seen.insert(key)));
                    }
                }
            }
        }
        let mut rows = String::from(if docs { "token\tcount\tdocs\n" } else { "" });
        for (key, (count, records)) in expected {
            if docs { writeln!(rows, "{key}\t{count}\t{records}") } else { writeln!(rows, "{key}\t{count}") }
                .unwrap();
        }

        let mut flags = format!("count in {reading} {kind} --ngrams {least}-{most} --memory 16M --threads 3");
        let optional = [(fold, " --fold-case"), (stop, " --stop-words stop"), (docs, " --doc-freq")];
        flags.extend(optional.iter().filter(|(on, _)| *on).map(|(_, flag)| *flag));
        if min_length > 1 || lines {
            write!(flags, " --min-length {min_length}").unwrap();
        }
        assert!(sandbox.run(&flags).text() == rows, "round {round}: {flags}");
    }
}

#[test]
fn blank_lines_join_no_paragraph() {
    counts("--tokens lines --record paragraph --ngrams 2", "a\nb\n\n\nc\nd\n", "a b=1|c d=1");
    counts("--tokens lines --record paragraph --ngrams 1-2", "a\r\n\r\nb\r\n ", "=1| =1|a=1|b=1");
}

#[test]
fn documents_larger_than_memory_are_counted_within_it() {
    let sandbox = Sandbox::new();
    let keys = |file: usize| (0..400_000).map(move |at| (at % 300_000 + 100_000 * file) * 7919 % 1_000_003);
    let mut expected = BTreeMap::<String, (u64, BTreeSet<usize>)>::new();
    for file in 0..3 {
        let mut text = String::new();
        for key in keys(file).map(|key| format!("{key:0width$x}", width = key % 24)) {
            writeln!(text, "{key}").unwrap();
            let (count, files) = expected.entry(key).or_default();
            *count += 1;
            files.insert(file);
        }
        sandbox.write(&format!("in/{file}"), text);
    }
    let rows = expected.iter().map(|(key, (count, files))| format!("{key}\t{count}\t{}\n", files.len()));
    let (output, peak) = sandbox.run_measured("count in --doc-freq --record file --memory 24M --threads 3");
    assert!(output == format!("token\tcount\tdocs\n{}", rows.collect::<String>()).as_bytes());
    assert!(sandbox.json(".measured.json")["runs"].as_u64() > Some(3));
    // The cap allows for the code of an optimized build. Any other holds more before it has read a byte.
    let code = if cfg!(debug_assertions) { sandbox.run_measured("count -").1 } else { 0 };
    assert!(peak <= (24 << 20) + code, "{peak} bytes");
}

#[test]
fn large_patterns_and_lists_are_refused_with_a_cap_that_holds() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "hi");
    sandbox.write("list", (0..200_000).map(|number| format!("{number}\n")).collect::<String>());
    for flags in [r"--regex \w{1,100}", r"--regex \w{1,200}", "--stop-words list"] {
        let refusal = sandbox.run(&format!("count text {flags} --memory 16M"));
        refusal.fails(1, &["M would do"]);
        let cap = refusal.stderr.split("--memory ").nth(1).unwrap().split('M').next().unwrap();
        let (table, peak) = sandbox.run_measured(&format!("count text {flags} --memory {cap}M"));
        assert_eq!(table, b"hi\t1\n");
        assert!(peak <= cap.parse::<u64>().unwrap() << 20, "{flags}: {peak} under {cap}M");
    }
}

#[test]
fn a_run_of_one_class_matches_as_the_same_pattern_in_a_group_does() {
    let sandbox = Sandbox::new();
    let lines = ["", "Kelvin_9 \u{212a}b, x\r", "é", "a-b\tc\rd 42\r", &"ab 1 ".repeat(2500), "~\x7f\0z"];
    sandbox
        .write("text", (0..60).map(|at| lines[at * at % 7 % 6]).chain(lines).collect::<Vec<_>>().join("\n"));
    for pattern in [r"\w+", r"\S+", r"(?i)[k-z]+", r"(?-u)[^\s,]+", "[^a]+", r"\p{Greek}+", r"\d+?"] {
        let count = |pattern: &str| {
            sandbox.run(&format!("count text --ngrams 1-2 --doc-freq --regex {pattern}")).bytes()
        };
        assert!(count(pattern) == count(&format!("({pattern})")), "{pattern}");
    }
}

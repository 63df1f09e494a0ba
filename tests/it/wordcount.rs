//! `tallymill wordcount`.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::support::{Outcome, Sandbox, naive_count};

fn counter(outcome: &Outcome, name: &str) -> u64 {
    let value = outcome.stderr.lines().find_map(|line| line.strip_prefix(&format!("\t\t{name}=")));
    value.unwrap_or_else(|| panic!("no {name} in: {}", outcome.stderr)).parse().unwrap()
}

fn part(sandbox: &Sandbox, folder: &str, number: usize) -> String {
    String::from_utf8(sandbox.read(&format!("{folder}/part-r-{number:05}"))).unwrap()
}

fn numbers(count: u64) -> String {
    (0..count).map(|at| format!("{:x}\n", at.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect()
}

#[test]
fn deals_words_to_the_parts_that_hadoop_picks() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "the é 日本語 a \u{1F600} hello Hadoop the\n");
    let outcome = sandbox.run("wordcount -D mapreduce.job.reduces=7 in deep/er/out");
    let parts: Vec<_> = (0..7).map(|number| part(&sandbox, "deep/er/out", number)).collect();
    let filled = ["the\t2\né\t1\n日本語\t1\n", "a\t1\n\u{1F600}\t1\n", "Hadoop\t1\nhello\t1\n"];
    assert_eq!(parts, [filled[0], "", filled[1], "", "", filled[2], ""]);
    assert_eq!((sandbox.list("deep/er"), sandbox.list("deep/er/out").len()), (vec!["out".into()], 8));
    assert_eq!(sandbox.read("deep/er/out/_SUCCESS"), b"");

    for line in [" map 100% reduce 100%\n", " completed successfully\nCounters: 7\n\tMap-Reduce Framework\n"]
    {
        assert!(outcome.stderr.contains(line), "{}", outcome.stderr);
    }
    let names = ["Map output records", "Reduce input groups", "Reduce output records", "Bytes Written"];
    assert_eq!(names.map(|name| counter(&outcome, name)), [8, 7, 7, filled.concat().len() as u64]);
}

#[test]
fn reads_text_as_java_does() {
    let sandbox = Sandbox::new();
    sandbox.write("t.json", b"\xef\xbb\xbf{x\x0by n\0l bad\xff bad\xfe s\xed\xa0\xbde\x0c\xef\xbb\xbf{");
    sandbox.run("wordcount t.json out").bytes();
    let expected = "bad\u{FFFD}\t2\nn\0l\t1\ns\u{FFFD}e\t1\n{x\x0by\t1\n\u{FEFF}{\t1\n";
    assert_eq!(part(&sandbox, "out", 0), expected);
}

#[test]
fn counts_lines_as_hadoop_does_across_chunks_and_files() {
    let sandbox = Sandbox::new();
    let (long, mixed) = ("word ".repeat(300_000), "a\r\nb\rc \n\n".repeat(150_000));
    let files = [("", 0), ("\u{FEFF}", 0), (" ", 1), ("a\r", 1), ("\nb ", 2), (&long, 1), (&mixed, 600_000)];
    for (index, (text, _)) in files.iter().enumerate() {
        sandbox.write(&format!("in/{index}"), text);
    }
    let outcome = sandbox.run("wordcount in out --memory 16M --threads 3");
    assert_eq!(counter(&outcome, "Map input records"), files.iter().map(|(_, lines)| lines).sum::<u64>());
}

#[test]
fn finds_inputs_by_hadoops_rules() {
    let sandbox = Sandbox::new();
    for name in ["in/a", "in/b,c", "in/_d", "in/.e", "in/_f/g", "tree/h", "tree/x/1/i", "tree/y/2/j"] {
        sandbox.write(name, name.rsplit('/').next().unwrap());
    }
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    let key = "-Dmapreduce.input.fileinputformat.input.dir";
    for (index, (inputs, expected)) in [
        ("in in/a", "a\t2\nb,c\t1\n"),
        ("in/*", "a\t1\nb,c\t1\n"),
        ("in/b,c empty", "b,c\t1\n"),
        ("empty", ""),
        ("tree/[^x]/? {in/a,tree/{x,z}/1}", "a\t1\ni\t1\nj\t1\n"),
        (&format!("file://{}", sandbox.path("in/a").display()), "a\t1\n"),
        (&format!("{key}.recursive=true tree"), "h\t1\ni\t1\nj\t1\n"),
        (&format!("{key}.nonrecursive.ignore.subdirs=TRUE tree"), "h\t1\n"),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.pipe(&format!("wordcount {inputs} out{index}"), "stdin").bytes();
        assert_eq!(part(&sandbox, &format!("out{index}"), 0), expected, "{inputs}");
    }
    sandbox.run("wordcount tree out").fails(1, &["tree/x is a directory", "recursive=true"]);
    sandbox.run("wordcount in none out").fails(1, &["Input path does not exist: none"]);
    sandbox.run("wordcount in/_d out").fails(1, &["Input path does not exist: in/_d", "passed over"]);
    sandbox.run("wordcount in/z* out").fails(1, &["Input Pattern in/z* matches 0 files"]);
}

#[test]
fn definitions_win_over_files_and_the_last_wins() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "a a");
    let property =
        |name, value| format!("<property><name> {name} </name><value>{value}</value></property>\r\n");
    let properties = [
        property("mapred.reduce.tasks", "5"),
        property("mapred.textoutputformat.separator", " &lt;${mark}<![CDATA[>]]> "),
        property("mapreduce.output.basename", "words"),
        property("hadoop.tmp.dir", "made/here"),
    ];
    sandbox.write(
        "job.xml",
        format!("\u{FEFF}<?xml version='1.0'?><configuration>{}</configuration>", properties.concat()),
    );
    let definitions =
        "-Dmapreduce.job.reduces=3 -D mapred.reduce.tasks=1 -D mark== -D io.sort.mb=40 -D queue=x";
    let outcome =
        sandbox.run(&format!("wordcount {definitions} -conf job.xml -jt local in out -q --stats s.json"));
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    assert_eq!(sandbox.list("out"), ["_SUCCESS", "words-r-00000"]);
    assert_eq!(sandbox.read("out/words-r-00000"), b"a <=> 2\n");
    let settings = &sandbox.json("s.json")["settings"];
    assert_eq!(
        (settings["memory"].as_u64(), settings["temp_dirs"][0].as_str()),
        (Some(40 << 20), Some("made/here"))
    );
}

#[test]
fn a_refused_or_failed_job_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "a");
    sandbox.write("bad.gz", b"\x1f\x8b\x08 cut short");
    std::fs::create_dir(sandbox.path("taken")).unwrap();
    sandbox.run("wordcount in").fails(2, &["\nUsage: wordcount <in> [<in>...] <out>\n"]);
    sandbox.run("wordcount in taken").fails(1, &["Output directory taken already exists"]);
    sandbox.run("wordcount -Dmapreduce.job.reduces=40 in bad.gz out").fails(1, &["bad.gz"]);
    sandbox.run("wordcount -conf in in out").fails(1, &["in: "]);
    sandbox.run("wordcount hdfs://name/in out").fails(2, &["hdfs://name/in"]);
    for definition in [
        "mapreduce.job.reduces=0",
        "mapreduce.job.reduces=few",
        "textinputformat.record.delimiter=;",
        "mapreduce.input.linerecordreader.line.maxlength=80",
        "fs.defaultFS=hdfs://name",
    ] {
        sandbox.run(&format!("wordcount -D {definition} in out")).fails(2, &[definition]);
    }
    assert_eq!(sandbox.list("."), ["bad.gz", "in", "taken"]);
}

#[test]
fn a_thousand_parts_fit_a_small_cap_and_few_descriptors() {
    let (sandbox, text) = (Sandbox::new(), numbers(200_000) + &"long".repeat(5000));
    sandbox.write("in", &text);
    let script = "ulimit -n 64; exec \"$0\" wordcount -Dmapreduce.job.reduces=1000 in out --memory 16M";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tallymill")]).current_dir(sandbox.path("."));
    Outcome::of(command.stderr(Stdio::piped()), b"").bytes();

    let parts: Vec<_> = (0..1000).map(|number| part(&sandbox, "out", number)).collect();
    assert!(parts.iter().all(|part| part.lines().is_sorted()));
    let mut rows: Vec<_> = parts.iter().flat_map(|part| part.split_inclusive('\n')).collect();
    rows.sort_unstable();
    assert!(rows.concat().as_bytes() == naive_count(text.as_bytes()));
}

#[test]
fn compressed_parts_read_back_even_when_empty() {
    let sandbox = Sandbox::new();
    let codecs = [
        ("Default", "deflate"),
        ("Gzip", "gz"),
        ("BZip2", "bz2"),
        ("ZStandard", "zst"),
        ("Lz4", "lz4"),
        ("Snappy", "snappy"),
    ];
    for (reducers, words) in [(1, 20_000), (2, 20_000), (3, 1)] {
        sandbox.write("in", numbers(words));
        let counts = naive_count(numbers(words).as_bytes());
        for (class, suffix) in codecs {
            let codec =
                format!("-Dmapred.output.compression.codec=org.apache.hadoop.io.compress.{class}Codec");
            let out = format!("{suffix}{reducers}");
            sandbox.run(&format!("wordcount -Dmapred.output.compress=true {codec} -Dmapred.reduce.tasks={reducers} in {out}")).bytes();
            assert_eq!(sandbox.list(&out)[1], format!("part-r-00000.{suffix}"));
            sandbox.run(&format!("wordcount {out} {out}.again")).bytes();
            assert!(sandbox.read(&format!("{out}.again/part-r-00000")) == naive_count(&counts), "{out}");
        }
    }
    // This decoder stops after one stream.
    let mut rows = Vec::new();
    flate2::read::ZlibDecoder::new(&sandbox.read("deflate1/part-r-00000.deflate")[..])
        .read_to_end(&mut rows)
        .unwrap();
    assert!(rows == naive_count(numbers(20_000).as_bytes()));
}

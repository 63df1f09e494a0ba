//! `tallymill bench`.

use serde_json::Value;
use tallymill::generate::{Corpus, Kind};

use crate::support::{Outcome, Sandbox, naive_count};

fn results(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn every_combination_is_a_row_in_every_report() {
    let (sandbox, text) = (Sandbox::new(), Corpus::new(Kind::Unique, 4 << 20).to_vec().unwrap());
    sandbox.write("text", &text);
    let lists = "--memory 1M,16M,1G --codec zstd,none --repeat 2";
    let table = sandbox.run(&format!("bench text {lists} --json r.json --csv r.csv --report r.html")).text();
    let report = sandbox.json("r.json");
    let [failed, _, packed, raw, roomy, _] = results(&report) else { panic!("{report}") };
    assert_eq!(failed["error"], "--memory must be at least 16M");
    assert_eq!(raw["flags"], "--memory 16M --codec none");
    assert!(number(&packed["spilled_bytes"]) < number(&raw["spilled_bytes"]));
    assert!(number(&packed["compression_ratio"]) > 1.2 && packed["not_exercised"][0].is_null());
    assert_eq!(roomy["not_exercised"], serde_json::json!(["memory", "codec"]));
    assert_eq!(raw["trial_seconds"].as_array().unwrap().len(), 2);
    let counts = naive_count(&text);
    assert_eq!(raw["digest"], format!("{}-{:08x}", counts.len(), crc32fast::hash(&counts)));
    assert_eq!((&report["input"]["distinct"], &report["complete"]), (&(1 << 18).into(), &true.into()));

    assert!(table.contains("#1, #2: failed: --memory must") && table.contains("nothing spilled"), "{table}");
    assert!(table.trim_end().ends_with(report["recommended"]["least_disk"].as_str().unwrap()));
    let csv = String::from_utf8(sandbox.read("r.csv")).unwrap();
    assert!(
        csv.lines().count() == 7 && csv.lines().nth(4).unwrap().starts_with("16M,,none,,,,warm,"),
        "{csv}"
    );
    assert_eq!(String::from_utf8(sandbox.read("r.html")).unwrap().matches("<svg").count(), 3);
}

#[test]
fn with_no_input_and_no_lists_one_setting_varies_at_a_time() {
    let json = Sandbox::new().run("bench --size 50K --repeat 1 --json").bytes();
    let report: Value = serde_json::from_slice(&json).unwrap();
    let flags: Vec<_> = results(&report).iter().map(|result| result["flags"].as_str().unwrap()).collect();
    assert!(flags[0].is_empty() && flags.contains(&"--memory 16M --codec lz4"), "{flags:?}");
    let counts = naive_count(&Corpus::new(Kind::Zipf, 50 << 10).to_vec().unwrap());
    assert_eq!(report["input"]["distinct"], counts.iter().filter(|&&byte| byte == b'\n').count());
}

#[test]
fn trials_take_the_input_and_token_flags_and_warn_once() {
    let sandbox = Sandbox::new();
    sandbox.write("text", b"A a \xff");
    let outcome = sandbox.run("bench --threads 1,2 --fold-case --json r.json -- text");
    assert_eq!(outcome.stderr.matches("warning").count(), 1, "{}", outcome.stderr);
    assert_eq!(sandbox.json("r.json")["input"]["distinct"], 2);
}

#[test]
fn names_stay_text() {
    let (sandbox, name, folder) = (Sandbox::new(), "<script>&.txt", "=1\"<b>");
    sandbox.write(name, "a");
    sandbox.write(&format!("{folder}/keep"), "");
    let arguments = ["bench", name, "--temp-dir", folder, "--csv", "r.csv", "--report", "r.html"];
    Outcome::of(&mut sandbox.command(arguments), b"").bytes();
    let page = String::from_utf8(sandbox.read("r.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;&amp;.txt") && !page.contains("<script") && !page.contains("&quot;<b>")
    );
    assert!(String::from_utf8(sandbox.read("r.csv")).unwrap().contains(",\"'=1\"\"<b>\",warm,"));
}

#[test]
fn a_report_never_replaces_or_joins_the_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in/text", "a");
    sandbox.write("second", "a b");
    for command in ["bench --csv in/text", "bench --json in/text second", "bench --report in/text second"] {
        sandbox.run(command).fails(2, &["would replace in/text"]);
    }
    sandbox.run("bench in --report ./in/text").fails(2, &["would replace"]);
    sandbox.run("bench in --json in/r.txt").fails(2, &["part of the input"]);
    sandbox.run("bench in --json --csv").fails(2, &["a file each"]);
    assert_eq!(sandbox.read("in/text"), b"a");
}

#[test]
fn input_that_cannot_be_benchmarked_fails() {
    let sandbox = Sandbox::new();
    sandbox.pipe("bench -", "a").fails(2, &["many times"]);
    sandbox.run("bench nope.txt").fails(1, &["nope.txt"]);
    sandbox.write("bad.jsonl", "{\"text\": \"a\"}\n{oops\n");
    let outcome = sandbox.run("bench bad.jsonl --threads 1,2");
    assert!(outcome.code == 1 && outcome.stderr.contains("every setting failed"), "{}", outcome.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn counts_that_differ_fail_the_run() {
    Sandbox::new().run("bench /proc/sys/kernel/random/uuid --threads 1,2").fails(1, &["the counts differ"]);
}

#[test]
fn a_cold_run_reads_the_disk_or_says_that_it_did_not() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run("bench --size 1M --temp-dir . --cold --repeat 1 --json r.json");
    let report = sandbox.json("r.json");
    let from_disk =
        number(&report["results"][0]["disk_read_bytes"]) >= number(&report["input"]["bytes"]) / 2.0;
    assert_eq!(report["cache"], "cold");
    assert_ne!(from_disk, outcome.stderr.contains("despite --cold"), "{}", outcome.stderr);
}

#[test]
fn a_sample_projects_the_full_job() {
    let sandbox = Sandbox::new();
    sandbox.run("generate --kind unique --size 32M -o text").bytes();
    sandbox.run("count text --memory 24M --threads 1 -o /dev/null --stats real.json").bytes();
    sandbox.run("bench text --sample 8M --memory 24M --threads 1 --repeat 1 --json r.json").bytes();
    let (report, real) = (sandbox.json("r.json"), sandbox.json("real.json"));
    for (projected, real) in [
        (&report["input"]["projected_distinct"], &real["distinct"]),
        (&report["results"][0]["projected_runs"], &real["runs"]),
        (&report["results"][0]["projected_peak_temp_bytes"], &real["peak_temp_bytes"]),
    ] {
        assert!((number(projected) / number(real) - 1.0).abs() < 0.3, "{projected} for {real}");
    }
}

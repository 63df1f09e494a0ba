//! The settings flags, and what a job tells of itself.

use std::io::{BufRead, BufReader, Write};

use tallymill::generate::{Corpus, Kind};

use crate::support::{Outcome, Sandbox, naive_count};

fn keys(bytes: u64) -> Vec<u8> {
    Corpus::new(Kind::Unique, bytes).to_vec().unwrap()
}

#[test]
fn senseless_settings_name_their_flag() {
    let sandbox = Sandbox::new();
    for (flags, phrase) in [
        ("--memory 15M", "at least 16M"),
        ("--memory 256", "at least 16M"),
        ("--memory lots", "not a size"),
        ("--memory 101%", "percentage"),
        ("--threads 0", "--threads"),
        ("--fan-in 1", "--fan-in"),
        ("--codec rar", "not a codec"),
        ("--block-size 1", "--block-size"),
        ("--block-size 16M --memory 16M", "needs --memory"),
    ] {
        sandbox.pipe(&format!("count {flags}"), "a").fails(2, &[phrase]);
    }
}

#[test]
fn stats_give_the_figures_and_the_settings_in_force() {
    let (sandbox, text) = (Sandbox::new(), keys(6 << 20));
    sandbox.write("text", &text);
    let flags = "--memory 16MiB --threads 2 --codec lz4 --fan-in 2 --block-size 8K --temp-dir .";
    let outcome = sandbox.run(&format!("count text {flags} --stats s.json"));
    assert!(outcome.stderr.starts_with("counted 393,216 tokens, 393,216 distinct, from 6 MiB in "));
    assert!(outcome.bytes() == naive_count(&text));
    let stats = sandbox.json("s.json");
    let figure = |name: &str| stats[name].as_u64().unwrap();
    assert_eq!(["input_bytes", "tokens", "distinct"].map(figure), [6 << 20, 393_216, 393_216]);
    assert!(figure("runs") > 2 && figure("merge_passes") > 1);
    assert!((1..=figure("spilled_bytes")).contains(&figure("peak_temp_bytes")));
    assert!(stats["seconds"]["map"].as_f64().unwrap() < stats["seconds"]["total"].as_f64().unwrap());
    let settings =
        ["memory", "threads", "codec", "block_size"].map(|name| stats["settings"][name].to_string());
    assert_eq!(settings, ["16777216", "2", "\"lz4\"", "8192"]);
}

#[test]
fn stats_that_cannot_be_written_fail_before_the_work() {
    let sandbox = Sandbox::new();
    sandbox.pipe("count -o out --stats missing/s.json", "a").fails(1, &["missing/s.json"]);
    assert!(sandbox.list(".").is_empty());
}

#[test]
fn the_whole_process_stays_under_the_cap() {
    let sandbox = Sandbox::new();
    sandbox.write("text", keys(16 << 20));
    // Unoptimized code is larger than the part of the cap that is set aside for it.
    let code = if cfg!(debug_assertions) { sandbox.run_measured("count -").1 / 2 } else { 0 };
    for (mebibytes, threads) in [(16, 1), (16, 64), (40, 64)] {
        let (_, peak) = sandbox
            .run_measured(&format!("count text -o /dev/null --memory {mebibytes}M --threads {threads}"));
        assert!(peak <= (mebibytes << 20) + code, "{peak} bytes under {mebibytes}M with {threads} threads");
    }
}

#[test]
fn quiet_leaves_only_warnings() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.pipe("count -q --progress always", "a").stderr, "");
    let warned = sandbox.pipe("count -q", b"\xff").stderr;
    assert!(warned.starts_with("tallymill: warning: ") && warned.lines().count() == 1, "{warned}");
}

/// Feeds `input` to a command, and holds the pipe open until the command has said a line.
fn first_line(arguments: &str, input: &[u8]) -> String {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(arguments.split(' ')).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(input).unwrap();
    let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    line
}

#[test]
fn progress_without_a_terminal_is_plain_lines() {
    let line = first_line("count --progress always", b"a b c\n");
    assert!(line.starts_with("reading: ") && !line.contains('\x1b'), "{line}");
}

#[test]
fn runs_that_will_not_fit_are_foretold_and_then_refused() {
    let (sandbox, text) = (Sandbox::new(), keys(12 << 20));
    let flags = "count -q -o /dev/null --memory 16M --threads 1";
    sandbox.pipe(&format!("{flags} --stats s.json"), &text).bytes();
    let needed = sandbox.json("s.json")["peak_temp_bytes"].as_u64().unwrap();
    let line = first_line(&format!("{flags} --max-temp {}", needed * 5 / 4), &text);
    assert!(line.contains("warning: the runs take") && line.contains("--max-temp"), "{line}");
    let mut command = sandbox.command(format!("{flags} --max-temp {}", needed / 2).split(' '));
    Outcome::of(&mut command, &text).fails(1, &["would pass --max-temp"]);
}

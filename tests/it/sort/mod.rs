//! `tallymill sort`.

mod oracle;
mod orders;

use crate::support::Sandbox;

#[test]
fn keeps_every_byte_and_says_nothing() {
    let outcome = Sandbox::new().pipe("sort", b"\xef\xbb\xbfz\nb\na\r\na\n\n\xff\0\nB\na");
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.bytes(), b"\nB\na\na\na\r\nb\n\xef\xbb\xbfz\n\xff\0\n");
}

#[test]
fn sorts_in_place_and_reads_what_it_compressed() {
    let sandbox = Sandbox::new();
    sandbox.write("t", "a\nb\na\n");
    sandbox.run("sort -ru t -o t").bytes();
    assert_eq!(sandbox.read("t"), b"b\na\n");
    sandbox.run("sort t -o t.gz").bytes();
    assert_eq!(sandbox.pipe("sort t.gz -", "c").text(), "a\nb\nc\n");
}

#[test]
fn takes_flags_as_gnu_spells_them() {
    let sandbox = Sandbox::new();
    for (flags, separator) in [
        ("-t= -k2n", "="),
        ("-nt= -k 2", "="),
        ("-t = -n -n --key=2", "="),
        ("-t - -k2,2n", "-"),
        ("-td -k2n", "d"),
        ("-t \\0 -k2n", "\0"),
        ("--field-separator=, --numeric --key 2 --stable --parallel=2 -T . -S 20480", ","),
    ] {
        let [low, high] = ["b 9\n", "a 10\n"].map(|line| line.replace(' ', separator));
        assert_eq!(
            sandbox.pipe(&format!("sort {flags}"), [&*high, &low].concat()).text(),
            low + &high,
            "{flags}"
        );
    }
    sandbox.run("sort -S 20480 --parallel 1 --stats s.json").bytes();
    let settings = &sandbox.json("s.json")["settings"];
    assert_eq!((settings["memory"].as_u64(), settings["threads"].as_u64()), (Some(20 << 20), Some(1)));
}

#[test]
fn refuses_what_it_cannot_do_by_name() {
    let sandbox = Sandbox::new();
    for flag in ["-g", "-h", "-V", "-R", "-C", "--version-sort", "--batch-size=4", "--check=quiet"] {
        sandbox.run(&format!("sort {flag}")).fails(2, &["does not support", flag]);
    }
    sandbox.run("sort -rM").fails(2, &["-M"]);
    sandbox.run("sort -k2,2g").fails(2, &["'g' is not supported"]);
    sandbox.run("sort -k0").fails(2, &["numbered from 1"]);
    sandbox.run("sort -t \\t").fails(2, &["one byte", "$'\\t'"]);
    sandbox.run("sort -t, -t:").fails(2, &["twice"]);
    sandbox.run("sort -c a b").fails(2, &["one file"]);
}

#[test]
fn checks_and_merges() {
    let sandbox = Sandbox::new();
    sandbox.write("t", "a\nc\nc\nb\n");
    sandbox.run("sort -c t").fails(1, &["t:4: disorder: b"]);
    sandbox.run("sort -cu t").fails(1, &["t:3: disorder: c"]);
    assert_eq!(sandbox.pipe("sort -c", "a\nb\n").text(), "");
    assert_eq!(sandbox.run("sort -m t t").text(), "a\na\nc\nc\nb\nc\nc\nb\n");
}

#[test]
fn a_line_that_repeats_past_the_cap_streams_out() {
    let (sandbox, text) = (Sandbox::new(), ("x".repeat(999) + "\n").repeat(40_000));
    sandbox.write("t", &text);
    let (sorted, peak) = sandbox.run_measured("sort t --memory 32M");
    assert!(sorted == text.as_bytes() && peak <= 32 << 20, "{peak}");
}

#[test]
fn a_long_line_sorts_within_the_cap_or_the_one_that_the_error_names() {
    let (sandbox, line) = (Sandbox::new(), "x".repeat((1 << 20) - 1));
    let sorted = format!("a\n{line}\nz\n");
    sandbox.write("t", format!("z\n{line}\na\n"));
    sandbox.write("sorted", &sorted);
    for flags in ["t", "-k1.1,1.9 t", "-m sorted"] {
        assert!(sandbox.run(&format!("sort {flags} --memory 16M")).text() == sorted, "{flags}");
    }
    for flags in ["-f t", "-fu t", "-k1 -k1 -k1 t"] {
        let mut outcome = sandbox.run(&format!("sort {flags} --memory 16M"));
        if let Some(cap) = outcome.stderr.strip_suffix(" would do\n").and_then(|rest| rest.rsplit(' ').next())
        {
            outcome = sandbox.run(&format!("sort {flags} --memory {cap}"));
        }
        assert!(outcome.text() == sorted, "{flags}");
    }
}

#[test]
fn checking_and_merging_follow_a_file_from_chunk_to_chunk() {
    let lines = |step: usize| String::from_iter((0..60_000).step_by(step).map(|at| format!("{at:07}\0")));
    let sandbox = Sandbox::new();
    sandbox.write("t", lines(1) + "0\0");
    sandbox.write("u", lines(2));
    sandbox.run("sort -cz t --memory 16M").fails(1, &["t:60001: disorder: 0"]);
    assert!(sandbox.run("sort -muz t u --memory 16M").text() == lines(1) + "0\0");
    // Each line is a chunk of its own.
    sandbox.write("long", ["b", "a"].map(|letter| letter.repeat(200_000) + "\n").concat());
    sandbox.run("sort -c long --memory 16M").fails(1, &["long:2: disorder: aaa"]);
}

#[test]
fn merging_short_lines_that_stray_behind_a_long_one_takes_little_scratch() {
    let (sandbox, text) = (Sandbox::new(), "z".repeat(50_000) + &"\na\n\nb".repeat(30_000) + "\n");
    sandbox.write("t", &text);
    assert!(sandbox.run("sort -m t --memory 16M --codec none --stats s.json").text() == text);
    assert!(sandbox.json("s.json")["spilled_bytes"].as_u64().unwrap() < 10 * text.len() as u64);
}

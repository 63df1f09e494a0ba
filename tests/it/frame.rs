//! What all commands share: help, manuals and exit codes.

use crate::support::Sandbox;

/// The commands that `--help` lists.
fn commands() -> Vec<String> {
    let help = Sandbox::new().run("--help").text();
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split(' ').nth(2)).filter(|name| !["", "help"].contains(name));
    names.map(String::from).collect()
}

#[test]
fn every_help_opens_with_examples() {
    assert!(commands().contains(&"bench".into()));
    for command in commands().iter().map(String::as_str).chain([""]) {
        let help = Sandbox::new().run(&format!("{command} --help")).text();
        assert!(help.find("Examples:").is_some_and(|at| at < help.find("Usage:").unwrap()), "{help}");
    }
}

#[test]
fn the_manual_covers_every_command() {
    let sandbox = Sandbox::new();
    let whole = sandbox.run("man").text();
    assert!(
        whole.contains(".SH \"TALLYMILL RANGES CUT\"")
            && sandbox.run("man ranges").text().contains(r"\-\-bounds")
    );
    assert_eq!(whole.matches("\n.TH ").count(), 1);
    for command in commands() {
        assert!(whole.contains(&format!(".SH \"TALLYMILL {}\"", command.to_uppercase())), "{command}");
        assert!(
            sandbox.run(&format!("man {command}")).text().contains(&format!(".TH tallymill-{command} 1"))
        );
    }
    assert!(whole.contains(r"\-\-fan\-in") && whole.contains("EXIT STATUS"));
}

#[test]
fn completions_know_the_flags() {
    assert!(Sandbox::new().run("completions bash").text().contains("zstd lz4 deflate none"));
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).text();
        assert!(script.contains("min-count") && script.contains("fan-in"), "{shell}");
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.run("").fails(2, &["Usage:"]);
    sandbox.run("man nothing").fails(2, &["no command 'nothing'"]);
}

#[test]
fn generate_writes_the_same_bytes_to_a_pipe_and_a_file() {
    let sandbox = Sandbox::new();
    let piped = sandbox.run("generate --kind urls --size 300K --seed 4").bytes();
    sandbox.run("generate --kind urls --size 300K --seed 4 -o urls.txt").bytes();
    assert!(piped.len() > 299 << 10 && piped == sandbox.read("urls.txt"));
    sandbox.run("generate --kind unique --skew 1").fails(2, &["--skew"]);
}

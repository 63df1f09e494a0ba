//! What all commands share: help, exit codes, settings, progress and signals.

use crate::support::Sandbox;

#[test]
fn help_opens_with_examples() {
    let help = Sandbox::new().run("--help").text();
    assert!(help.find("Examples:").unwrap() < help.find("Usage:").unwrap(), "{help}");
}

#[test]
fn bad_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.run("").fails(2, &["Usage:"]);
    sandbox.run("man nothing").fails(2, &["no command 'nothing'"]);
}

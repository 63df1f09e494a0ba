//! The `tallymill` command.

mod args;
mod bench;
mod commands;
mod process;
mod side_file;
mod terminal;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use tallymill::ErrorKind;

const INTRODUCTION: &str = "\
Counts words exactly in data far larger than memory, and sorts it.

Examples:
  tallymill count books/ --top 20                    The commonest words in a folder
  tallymill count *.jsonl.zst -o c.tsv --memory 1G   Every word, under a memory cap
  tallymill merge 2024.tsv 2025.tsv -o both.tsv      Add up counts
  tallymill sort -u huge.txt -o sorted.txt           Sort as LC_ALL=C sort does
  tallymill bench corpus.txt                         Find the best settings for this machine";

#[derive(Parser)]
#[command(name = "tallymill", version, about = INTRODUCTION, max_term_width = 110)]
#[command(after_help = "`tallymill COMMAND --help` lists the flags of a command.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    process::tune_allocator();
    process::hush_expected_panics();
    let result = commands::arguments().and_then(|arguments| {
        let command = Cli::parse_from(arguments).command;
        process::signals::listen().and_then(|()| process::lifeline::hold()).and_then(|()| command.run())
    });
    process::signals::die_if_caught();
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.kind() == ErrorKind::Closed {
        // What a shell reports for a process that SIGPIPE ended.
        return ExitCode::from(141);
    }
    terminal::say(format_args!("tallymill: {error}"));
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

#[test]
fn the_flags_of_every_command_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}

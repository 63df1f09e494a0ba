//! The commands, a file each.

mod bench;
mod count;
mod generate;
mod manual;
mod merge;
mod ranges;
mod sort;
mod wordcount;

use std::ffi::OsString;

use clap::Subcommand;
use tallymill::Result;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Count the tokens of files, folders or standard input
    Count(count::CountArgs),

    /// Add up count files
    Merge(merge::MergeArgs),

    /// Sort lines as LC_ALL=C sort does
    Sort(sort::SortArgs),

    /// Stand in for Hadoop's WordCount example
    Wordcount(wordcount::WordCountArgs),

    /// Time settings on your data and disk, and recommend some
    Bench(bench::BenchArgs),

    /// Write a seeded synthetic corpus
    Generate(generate::GenerateArgs),

    /// Divide counts by key range, so that several machines can merge them
    Ranges(ranges::RangesArgs),

    /// Print a script that completes flags in a shell
    Completions(manual::CompletionsArgs),

    /// Print the manual page
    Man(manual::ManArgs),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Count(args) => args.run(),
            Self::Sort(args) => args.run(),
            Self::Wordcount(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Bench(args) => args.run(),
            Self::Generate(args) => args.run(),
            Self::Ranges(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
        }
    }
}

/// The command line, with the spellings of the programs that a command stands in for made fit for the parser.
pub fn arguments() -> Result<Vec<OsString>> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    match &mut arguments[..] {
        [_, command, rest @ ..] if command == "sort" => sort::respell(rest)?,
        [_, command, rest @ ..] if command == "wordcount" => wordcount::respell(rest),
        _ => {}
    }
    Ok(arguments)
}

//! The commands, a file each.

mod count;
mod generate;
mod manual;

use clap::Subcommand;
use tallymill::Result;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Count the tokens of files, folders or standard input
    Count(count::CountArgs),

    /// Write a seeded synthetic corpus
    Generate(generate::GenerateArgs),

    /// Print a script that completes flags in a shell
    Completions(manual::CompletionsArgs),

    /// Print the manual page
    Man(manual::ManArgs),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Count(args) => args.run(),
            Self::Generate(args) => args.run(),
            Self::Completions(args) => args.run(),

            Self::Man(args) => args.run(),
        }
    }
}

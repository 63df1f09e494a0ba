//! `completions` and `man`, both drawn from the definitions of the flags.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use tallymill::{Error, Result};

use crate::Cli;
use crate::terminal::print;

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill completions bash > ~/.local/share/bash-completion/completions/tallymill
  tallymill completions fish > ~/.config/fish/completions/tallymill.fish")]
pub struct CompletionsArgs {
    shell: Shell,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tallymill", &mut script);
        print(script)
    }
}

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill man | man -l -
  tallymill man count > ~/.local/share/man/man1/tallymill-count.1")]
pub struct ManArgs {
    /// Only the page of this command
    command: Option<String>,
}

impl ManArgs {
    pub fn run(self) -> Result<()> {
        let mut root = Cli::command().disable_help_subcommand(true);
        root.build();
        let mut page = Vec::new();
        if let Some(name) = &self.command {
            let unknown = || Error::usage(format_args!("there is no command '{name}'"));
            Man::new(root.find_subcommand(name).ok_or_else(unknown)?.clone()).render(&mut page)?;
        } else {
            Man::new(root).render(&mut page)?;
        }
        print(page)
    }
}

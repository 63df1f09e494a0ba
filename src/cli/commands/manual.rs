//! `completions` and `man`, both drawn from the definitions of the flags.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command, CommandFactory};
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
        let (mut script, mut command) =
            (Vec::new(), Cli::command().mut_subcommands(|command| command.mut_args(with_choices)));
        clap_complete::generate(self.shell, &mut command, "tallymill", &mut script);
        print(script)
    }
}

/// Tells the shell the choices of a flag that the library parses.
fn with_choices(flag: Arg) -> Arg {
    let choices: &[&str] = match flag.get_long() {
        Some("format") => &["tsv", "jsonl", "csv", "parquet", "uniq"],
        Some("codec") => &["zstd", "lz4", "deflate", "none"],
        Some("kind") => &["zipf", "unique", "urls"],
        _ => return flag,
    };
    flag.value_parser(PossibleValuesParser::new(choices.iter().copied()))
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

const EXIT_STATUS: &str = "\
.SH \"EXIT STATUS\"
.TP\n0\nThe output is complete and exact.
.TP\n1\nThe job failed.
.TP\n2\nThe command line makes no sense.
.TP\n141\nThe reader of the output has gone.
";

impl ManArgs {
    pub fn run(self) -> Result<()> {
        let mut root = Cli::command().disable_help_subcommand(true);
        root.build();
        let mut text = String::new();
        if let Some(name) = &self.command {
            let unknown = || Error::usage(format_args!("there is no command '{name}'"));
            text += &whole_page(root.find_subcommand(name).ok_or_else(unknown)?)?;
        } else {
            text += &whole_page(&root)?;
        }
        print(text + EXIT_STATUS)
    }
}

/// The page of a command and all those under it. One page holds them, as `cargo install` can install none.
fn whole_page(command: &Command) -> Result<String> {
    let mut text = without(&page(command)?, &["SUBCOMMANDS", "EXTRA", "VERSION"]).concat();
    for command in command.get_subcommands() {
        text += &format!(".SH \"{}\"\n", command.get_bin_name().unwrap_or_default().to_uppercase());
        let page = whole_page(command)?;
        let nested = |part: &&str| {
            if part.starts_with(".SH \"TALLY") { part.to_string() } else { part.replacen(".SH", ".SS", 1) }
        };
        text.extend(without(&page, &["NAME"])[1..].iter().map(nested));
    }
    Ok(text)
}

/// The page of one command, with its examples in a section of their own.
fn page(command: &Command) -> Result<String> {
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let help =
        [about.clone(), command.get_before_help().map(ToString::to_string).unwrap_or_default()].concat();
    let summary = about.lines().next().unwrap_or_default().to_owned();
    let mut page = Vec::new();
    Man::new(command.clone().about(summary).before_help(None::<&str>)).render(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned();
    if let Some((_, examples)) = help.split_once("Examples:\n") {
        let examples = examples.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
        page += &format!(".SH EXAMPLES\n.nf\n{examples}\n.fi\n");
    }
    Ok(page)
}

/// The head of a page and its sections, but for those with these `titles`.
fn without<'a>(page: &'a str, titles: &[&str]) -> Vec<&'a str> {
    let starts = page.match_indices("\n.SH ").map(|(at, _)| at + 1);
    let edges: Vec<_> = [0].into_iter().chain(starts).chain([page.len()]).collect();
    let parts = edges.windows(2).map(|edges| &page[edges[0]..edges[1]]);
    parts.filter(|part| !titles.iter().any(|title| part.starts_with(&format!(".SH {title}\n")))).collect()
}

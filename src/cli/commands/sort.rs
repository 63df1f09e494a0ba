//! `tallymill sort`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use clap::{ArgAction, Args};
use tallymill::jobs::{Sort, SortKey, SortOrder};
use tallymill::{Checkpoint, Error, Input, Output, Result, Size};

use crate::args::settings::{SettingsArgs, WatchArgs, parse_memory};
use crate::watch::{Work, watch};

/// The flags of GNU sort that are refused, short and long.
const REFUSED_LETTERS: &[u8] = b"CMRVdghiy";
const REFUSED_NAMES: [&str; 13] = [
    "--batch-size",
    "--compress-program",
    "--debug",
    "--dictionary-order",
    "--files0-from",
    "--general-numeric-sort",
    "--human-numeric-sort",
    "--ignore-nonprinting",
    "--month-sort",
    "--random-sort",
    "--random-source",
    "--sort",
    "--version-sort",
];
const LETTERS_WITH_VALUE: &[u8] = b"STkot";

#[derive(Args)]
#[command(args_override_self = true, infer_long_args = true, disable_help_flag = true)]
#[command(mut_arg("memory", |arg| arg.overrides_with("buffer_size")))]
#[command(mut_arg("threads", |arg| arg.visible_alias("parallel")))]
#[command(mut_arg("temp_dir", |arg| arg.short('T').visible_alias("temporary-directory")))]
#[command(before_help = "\
Examples:
  tallymill sort huge.txt.zst -o sorted.txt --memory 1G
  tallymill sort -u a.txt b.txt
  tallymill sort -t, -k2,2nr -k1,1 sales.csv")]
pub struct SortArgs {
    /// Files, folders or globs, compressed or not; none, or -, is standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write to FILE, which may be an input, compressed as its extension says
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Sort by a part of the line: FIELD[.CHARACTER][bfnr][,FIELD[.CHARACTER][bfnr]]; repeat it to break ties
    #[arg(short, long, value_name = "KEY")]
    key: Vec<SortKey>,

    /// The byte between fields, or \0 for NUL [default: a field starts where blanks start]
    #[arg(short = 't', long, value_name = "BYTE", allow_hyphen_values = true)]
    field_separator: Vec<OsString>,

    /// Compare as decimal numbers
    #[arg(short, long)]
    numeric_sort: bool,

    /// Compare ASCII lower case as upper case
    #[arg(short = 'f', long)]
    ignore_case: bool,

    /// Skip the blanks at the start of a key
    #[arg(short = 'b', long)]
    ignore_leading_blanks: bool,

    /// Sort in descending order
    #[arg(short, long)]
    reverse: bool,

    /// Keep lines with equal keys in input order
    #[arg(short, long)]
    stable: bool,

    /// Of lines with equal keys, keep only the first
    #[arg(short, long)]
    unique: bool,

    /// Lines end with NUL, not LF
    #[arg(short, long)]
    zero_terminated: bool,

    /// Merge inputs that are each sorted already
    #[arg(short, long)]
    merge: bool,

    /// Write nothing; fail at the first line that is out of order
    #[arg(short, long, conflicts_with = "output")]
    check: bool,

    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,

    #[command(flatten)]
    settings: SettingsArgs,

    /// As --memory, but a bare number is KiB
    #[arg(short = 'S', long, value_name = "SIZE", value_parser = parse_buffer_size)]
    buffer_size: Option<Size>,

    /// Keep finished work in DIR, so that the same command carries on after a crash
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,

    #[command(flatten)]
    watch: WatchArgs,
}

fn parse_buffer_size(text: &str) -> Result<Size> {
    let unit = if text.ends_with(|last: char| last.is_ascii_digit()) { "K" } else { "" };
    parse_memory(&[text, unit].concat())
}

/// Refuses the other flags of GNU sort by name, and guards the `=` of `-t=`, which the parser would drop.
pub fn respell(arguments: &mut [OsString]) -> Result<()> {
    let refuse = |flag: &str| {
        let known = "-b -c -f -k -m -n -o -r -s -t -u -z -S -T and --parallel";
        Err(Error::usage(format_args!("sort does not support {flag}; of GNU's flags it takes {known}")))
    };
    let mut arguments = arguments.iter_mut().take_while(|argument| *argument != "--");
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let name = text.split('=').next().unwrap_or_default();
        if REFUSED_NAMES.contains(&name) || name == "--check" && name != text {
            return refuse(&text);
        }
        if !text.starts_with('-') || text.starts_with("--") {
            continue;
        }
        let mut bytes = argument.as_bytes().to_vec();
        let flags = bytes.iter().position(|byte| LETTERS_WITH_VALUE.contains(byte)).unwrap_or(bytes.len());
        if let Some(&letter) = bytes[..flags].iter().find(|letter| REFUSED_LETTERS.contains(letter)) {
            return refuse(&format!("-{}", char::from(letter)));
        }
        if bytes.get(flags + 1) == Some(&b'=') {
            bytes.insert(flags + 1, b'=');
            *argument = OsString::from_vec(bytes);
        } else if flags + 1 == bytes.len() {
            arguments.next();
        }
    }
    Ok(())
}

impl SortArgs {
    pub fn run(mut self) -> Result<()> {
        if self.check && self.paths.len() > 1 {
            return Err(Error::usage("-c checks one file at a time"));
        }
        let order = SortOrder {
            separator: self.separator()?,
            keys: self.key,
            skip_blanks: self.ignore_leading_blanks,
            fold_case: self.ignore_case,
            numeric: self.numeric_sort,
            reverse: self.reverse,
            stable: self.stable,
            unique: self.unique,
            zero_terminated: self.zero_terminated,
        };
        if self.paths.is_empty() {
            self.paths.push("-".into());
        }
        self.settings.memory = self.settings.memory.or(self.buffer_size);
        self.watch.display.quiet |= self.check;
        let settings = self.settings.resolve()?;
        self.watch.check_apart_from(&Input::raw(&self.paths, b'\n'), &self.output, &settings)?;
        let (inputs, checkpoint) = (self.paths, self.checkpoint.map(Checkpoint::new));
        let output = self.output.map_or_else(Output::stdout, Output::file);
        let start = match (self.check, self.merge) {
            (true, _) => Sort::check,
            (false, true) => Sort::merge,
            (false, false) => Sort::submit,
        };
        let submit = |settings| start(Sort { inputs, order, output, settings, checkpoint });
        watch(Work::Sort, &self.watch, settings, submit).map(drop)
    }

    fn separator(&self) -> Result<Option<u8>> {
        let Some(first) = self.field_separator.first() else { return Ok(None) };
        if self.field_separator.iter().any(|other| other != first) {
            return Err(Error::usage("-t is given twice, with different separators"));
        }
        let advice = match first.as_bytes() {
            [byte] => return Ok(Some(*byte)),
            b"\\0" => return Ok(Some(0)),
            b"\\t" => "; for a tab, write -t $'\\t'",
            _ => "",
        };
        Err(Error::usage(format_args!("-t takes one byte, not '{}'{advice}", first.display())))
    }
}

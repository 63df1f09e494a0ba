//! The flags that say which counts are written, where and how.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallymill::jobs::{Format, Order, Report};
use tallymill::{Error, Input, Output, Result};

use super::input;
use super::settings::{SettingsArgs, WatchArgs};

/// What `count` and `merge` have in common.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct TableArgs {
    /// Write to FILE, whole or not at all; its extension picks the format and compression
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// tsv, jsonl, csv, parquet or uniq [default: by the extension of FILE, else tsv]
    #[arg(long, value_parser = |name: &str| name.to_ascii_lowercase().parse::<Format>())]
    format: Option<Format>,
    /// The order of the rows [default: key]
    #[arg(long, ignore_case = true)]
    order: Option<By>,
    /// Write only the K commonest keys, by descending count
    #[arg(long, value_name = "K")]
    top: Option<u64>,
    /// Leave out keys whose final count is below N
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// Leave out the header of CSV or TSV, for a part that is to follow another
    #[arg(long)]
    no_header: bool,
    #[command(flatten)]
    pub settings: SettingsArgs,
    /// Keep finished work in DIR, so that the same command carries on after a crash
    #[arg(long, value_name = "DIR")]
    pub checkpoint: Option<PathBuf>,
    #[command(flatten)]
    pub watch: WatchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum By {
    /// Ascending bytes
    Key,
    /// Descending count, ties by key
    Count,
}

impl TableArgs {
    pub fn report(&self) -> Result<Report> {
        if self.top.is_some() && self.order == Some(By::Key) {
            return Err(Error::usage("--top lists keys by count, so it cannot go with --order key"));
        }
        Ok(Report {
            output: self.output.as_ref().map_or_else(Output::stdout, Output::file),
            format: self.format,
            order: if self.order == Some(By::Count) { Order::Count } else { Order::Key },
            top: self.top,
            min_count: self.min_count.unwrap_or(0),
            no_header: self.no_header,
        })
    }

    /// Prints the files that the job would read.
    pub fn list(&self, input: &Input) -> Result<()> {
        let not_input: Vec<_> = self.output.iter().chain(&self.checkpoint).cloned().collect();
        input::list(input, self.settings.resolve()?, &not_input)
    }

    /// Fails if rows would be left out, since what one shard drops is missing from the sum of all, or if
    /// other shards would find what this one writes among their `input`.
    pub fn check_for_shard(&self, input: &Input) -> Result<()> {
        for (flag, path) in
            [("-o", &self.output), ("--stats", &self.watch.stats), ("--checkpoint", &self.checkpoint)]
        {
            if let Some(path) = path
                && input.covers(path, self.settings.resolve()?)?
            {
                return Err(Error::usage(format_args!(
                    "{flag} {} is among the input, so each --shard would read what the others wrote; write it elsewhere",
                    path.display()
                )));
            }
        }
        match self.top.map(|_| "--top").or(self.min_count.map(|_| "--min-count")) {
            Some(flag) => Err(Error::usage(format_args!(
                "--shard cannot go with {flag}, or the merged counts would be wrong: give {flag} to `tallymill merge`"
            ))),
            None => Ok(()),
        }
    }
}

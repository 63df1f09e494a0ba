//! The findings of a benchmark, for people and for programs.

mod chart;
mod columns;
mod data;
mod html;
mod text;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use tallymill::sys::machine;
use tallymill::{Error, Result, Size};

use super::Bench;
use super::projection::Sample;
use super::results::Row;
use super::trial::Trial;
use crate::args::settings::cores;
use crate::side_file;
use crate::terminal::{self, counted, grouped};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Reports")]
pub struct Reports {
    /// Write the results to FILE as JSON, again after each trial; alone, to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    json: Option<PathBuf>,

    /// Write the results to FILE as CSV; alone, to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,

    /// Write one HTML page with charts to FILE
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

/// A report's flag, file, first bytes and maker.
type Wanted<'a> = (&'static str, &'a Path, &'static str, fn(&Findings<'_>) -> String);

impl Reports {
    fn wanted(&self) -> Vec<Wanted<'_>> {
        let json = self.json.as_deref().map(|path| ("--json", path, data::JSON_START, data::json as _));
        let csv = self.csv.as_deref().map(|path| ("--csv", path, data::CSV_START, data::csv as _));
        let html = self.report.as_deref().map(|path| ("--report", path, html::START, html::page as _));
        [json, csv, html].into_iter().flatten().collect()
    }

    /// Fails if a report cannot be written, or would replace what is no report: `--csv *.txt` takes the first input.
    pub fn check(&self) -> Result<()> {
        let wanted = self.wanted();
        for (at, &(flag, path, start, _)) in wanted.iter().enumerate() {
            side_file::check(path)?;
            if let Some((other, ..)) = wanted[..at].iter().find(|other| other.1 == path) {
                return Err(Error::usage(format_args!("{other} and {flag} need a file each")));
            }
            let mut head = Vec::new();
            if !side_file::is_stream(path) {
                let _ = fs::File::open(path)
                    .and_then(|file| file.take(start.len() as u64).read_to_end(&mut head));
            }
            if !start.as_bytes().starts_with(&head) {
                let (path, advice) =
                    (path.display(), "to count it, name it before the flag; to replace it, remove it");
                return Err(Error::usage(format_args!(
                    "{flag} would replace {path}, which is no report; {advice}"
                )));
            }
        }
        Ok(())
    }

    /// Fails if a report would be written to the input file at `path`.
    pub fn check_apart_from(&self, path: &Path) -> Result<()> {
        match self.wanted().into_iter().find(|wanted| side_file::is_same(wanted.1, path)) {
            Some((flag, ..)) => {
                let (path, advice) = (path.display(), "write it elsewhere, or --exclude it");
                Err(Error::usage(format_args!("{flag} names {path}, which is part of the input; {advice}")))
            }
            None => Ok(()),
        }
    }

    /// Writes the JSON if it goes to a file, and says whether it does.
    pub(super) fn save_so_far(&self, findings: &Findings<'_>) -> Result<bool> {
        let path = self.json.as_deref().filter(|path| !side_file::is_stream(path));
        path.map_or(Ok(false), |path| side_file::write(path, &data::json(findings)).map(|()| true))
    }

    /// Writes every report, then the tables: to standard error if a report has taken standard output.
    pub(super) fn write(&self, findings: &Findings<'_>) -> Result<()> {
        let wanted = self.wanted();
        wanted.iter().try_for_each(|(_, path, _, make)| side_file::write(path, &make(findings)))?;
        let tables = text::tables(findings);
        if !wanted.iter().any(|wanted| side_file::is_stdout(wanted.1)) {
            return terminal::print(terminal::printable(&tables));
        }
        if !findings.bench.display.quiet {
            terminal::say(tables.trim_end());
        }
        Ok(())
    }
}

pub struct Findings<'a> {
    pub bench: &'a Bench,
    pub sample: Option<Sample>,
    pub rows: Vec<Row>,
    /// Whether every trial has run.
    pub complete: bool,
}

impl Findings<'_> {
    fn any_trial(&self) -> Option<&Trial> {
        self.rows.iter().find_map(Row::typical)
    }

    /// Why a cold benchmark may not have been.
    pub fn doubt_about_cold(&self) -> Option<&'static str> {
        let cached = |trial: &Trial| {
            let input = if self.sample.is_some() && !self.bench.subject.plain {
                0.0
            } else {
                trial.get("/input_bytes")
            };
            trial.get("/disk_read_bytes") < (input + trial.get("/spilled_bytes")) / 2.0
        };
        (self.bench.cold && self.rows.iter().filter_map(Row::typical).any(cached)).then_some(
            "despite --cold, little was read from a local disk: a folder may be in memory or on a network",
        )
    }

    /// What was measured, where and how: a title and a sentence each.
    fn facts(&self) -> Vec<(&'static str, String)> {
        let Bench { subject, repeat, cold, .. } = self.bench;
        let mut input =
            format!("{}: {} in {}", subject.name, Size(subject.bytes), counted(subject.files, "file"));
        let keys = |tokens: f64, distinct: f64| {
            format!("{}, {} distinct", counted(tokens as u64, "token"), grouped(distinct as u64))
        };
        let mut facts = Vec::new();
        match (self.any_trial(), &self.sample) {
            (None, _) => {}
            (Some(trial), None) => {
                input += &format!("; {}", keys(trial.get("/tokens"), trial.get("/distinct")))
            }
            (Some(trial), Some(sample)) => {
                let (tokens, size, percent) =
                    (trial.get("/tokens"), Size(sample.bytes), sample.share * 100.0);
                input +=
                    &format!("; about {}", keys(rounded(tokens / sample.share), rounded(sample.distinct())));
                let (percent, keys) = (rounded(percent), keys(tokens, trial.get("/distinct")));
                facts.push((
                    "Sample",
                    format!("{size}, {percent}% of it; {keys}; hash tables are shrunk by the scale below"),
                ));
            }
        }
        facts.insert(0, ("Input", input));
        let (cores, memory) = (counted(cores() as u64, "core"), Size(machine::memory()));
        facts.push(("Machine", format!("{}, {cores}, {memory}, {}", processor(), machine::simd())));
        let cache = match self.doubt_about_cold() {
            Some(doubt) => doubt,
            None if *cold => "cold: input, runs and output went through the disk",
            None => "warm: the page cache may hide the disk (see --cold)",
        };
        facts.push(("Method", format!("median of {}; {cache}", counted(*repeat as u64, "trial"))));
        facts
    }
}

/// To three figures, as befits an estimate.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

fn processor() -> String {
    let about = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = about.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}

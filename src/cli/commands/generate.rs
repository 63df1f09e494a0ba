//! `tallymill generate`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use tallymill::generate::{Corpus, Kind};
use tallymill::{Output, Result, Size};

use crate::args::settings::DisplayArgs;
use crate::process::signals;
use crate::terminal;
use crate::watch::progress::{Progress, TICK, transfer};

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill generate --kind zipf --size 1G --seed 1 -o corpus.txt
  tallymill generate --size 100M --vocabulary 50000 --skew 1 -o small.txt.zst
  tallymill generate --kind unique --size 10G | tallymill count --memory 64M -o counts.tsv")]
pub struct GenerateArgs {
    /// zipf (words, as in prose), unique (keys that repeat only past --vocabulary) or urls (long lines)
    #[arg(long, default_value_t)]
    kind: Kind,

    /// Write as many whole lines as fit in SIZE, before any compression
    #[arg(long, default_value = "100M")]
    size: Size,

    /// The same seed gives the same bytes on every machine
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Draw from N different keys, such as 50000 or 1e6 [default: 1e9; no limit for unique]
    #[arg(long, value_name = "N", value_parser = parse_number)]
    vocabulary: Option<u64>,

    /// The exponent of Zipf's law, from 0 (flat) to 10 [default: 1.2; 1.05 for urls]
    #[arg(long, value_name = "S")]
    skew: Option<f64>,

    /// Write plain text to FILE, compressed if it ends in .gz, .zst or the like, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    display: DisplayArgs,
}

fn parse_number(text: &str) -> Result<u64, &'static str> {
    let number =
        text.replace('_', "").parse::<f64>().ok().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or("give a whole number such as 50000 or 1e6")
}

impl GenerateArgs {
    pub fn run(self) -> Result<()> {
        let Self { kind, size: Size(size), seed, vocabulary, skew, output, display } = self;
        let output = output.map_or_else(Output::stdout, Output::file);
        if output.path().is_none() && terminal::stdout_may_show() {
            terminal::give_up_screen();
        }
        let (mut progress, start) = (Progress::new(display), Instant::now());
        let mut due = TICK;
        Corpus { kind, size, seed, vocabulary, skew }.write(output, |written| {
            if start.elapsed() >= due {
                due = start.elapsed() + TICK;
                let (fraction, detail) = transfer(written, Some(size), 0, start.elapsed());
                progress.show("writing", fraction, &detail);
            }
            signals::check()
        })
    }
}

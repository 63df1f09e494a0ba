//! `tallymill bench`.

use std::path::PathBuf;

use clap::Args;
use tallymill::generate::Kind;
use tallymill::{Result, Size};

use crate::args::input::InputArgs;
use crate::args::settings::DisplayArgs;
use crate::args::tokens::TokenArgs;
use crate::bench::{self, Bench, Lists, Reports, Subject};

#[derive(Args)]
#[command(mut_arg("paths", |arg| arg.help("Files, folders or globs; with none, a corpus is generated")))]
#[command(before_help = "\
Examples:
  tallymill bench
  tallymill bench corpus.txt --memory 32M,128M,1G --codec zstd,lz4,none --fan-in 4,64
  tallymill bench corpus.txt --memory 256M --temp-dir /ssd,/hdd --cold
  tallymill bench c4/ --sample 2G --memory 1G,8G --json r.json --report r.html")]
pub struct BenchArgs {
    #[command(flatten)]
    lists: Lists,

    /// Time each setting N times
    #[arg(long, value_name = "N", default_value_t = 3, help_heading = "Trials")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    repeat: u16,

    /// Make input and runs go to and come from the disk, not the page cache
    #[arg(long, help_heading = "Trials")]
    cold: bool,

    /// Count an even sample of this size, after decompression, and project the full job from it
    #[arg(long, value_name = "SIZE", conflicts_with = "shard", help_heading = "Trials")]
    sample: Option<Size>,

    /// The corpus to generate: zipf, unique or urls [default: zipf]
    #[arg(long, conflicts_with = "paths", help_heading = "Trials")]
    kind: Option<Kind>,

    /// The size of the corpus to generate [default: 192M for each core, up to 2G]
    #[arg(long, conflicts_with = "paths", help_heading = "Trials")]
    size: Option<Size>,

    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    display: DisplayArgs,

    /// Be one trial of a benchmark that has these same arguments
    #[arg(long, hide = true)]
    trial: Option<String>,
}

impl BenchArgs {
    pub fn run(mut self) -> Result<()> {
        let generated = self.input.paths.paths.is_empty();
        if generated {
            self.input.paths.paths.push(PathBuf::from(bench::GENERATED));
        }
        let (input, tokens) = (self.input.resolve()?, self.tokens.resolve(&tallymill::Settings::default())?);
        if let Some(order) = &self.trial {
            return bench::obey(order, &self.lists, input, tokens, self.cold);
        }
        if self.input.paths.list_inputs && !generated {
            return crate::args::input::list(&input, Default::default(), &[]);
        }
        let Self { lists, repeat, cold, sample, reports, display, .. } = self;
        reports.check()?;
        let scratch = lists.scratch_folder();
        let subject = if generated {
            Subject::generate(self.kind.unwrap_or_default(), self.size, &scratch, display)?
        } else {
            Subject::find(&self.input.paths.paths, input, &reports)?
        };
        Bench { subject, tokens, lists, scratch, repeat: repeat.into(), cold, sample, reports, display }.run()
    }
}

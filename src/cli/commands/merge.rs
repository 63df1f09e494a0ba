//! `tallymill merge`.

use clap::Args;
use tallymill::jobs::Merge;
use tallymill::{Input, Result};

use crate::args::input::PathArgs;
use crate::args::output::TableArgs;
use crate::watch::{Work, watch};

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill merge 2024.tsv 2025.tsv.zst -o both.tsv
  tallymill merge shards/ --min-count 5 --order count -o vocabulary.csv
  tallymill merge counts.parquet --top 20")]
pub struct MergeArgs {
    #[command(flatten)]
    paths: PathArgs,
    /// The encoding of files without a BOM, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL", help_heading = "Input")]
    encoding: Option<String>,
    #[command(flatten)]
    table: TableArgs,
}

impl MergeArgs {
    pub fn run(self) -> Result<()> {
        let Self { paths, encoding, table } = self;
        let report = table.report()?;
        let input = encoding.into_iter().fold(paths.resolve(Input::counts)?, Input::encoding);
        if paths.list_inputs {
            return table.list(&input);
        }
        let settings = table.settings.resolve()?;
        table.watch.check_apart_from(&input, &table.output, &settings)?;
        let merge = Merge { input, report, checkpoint: table.checkpoint };
        watch(Work::Merge, &table.watch, settings, |settings| merge.submit(settings)).map(drop)
    }
}

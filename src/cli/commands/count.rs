//! `tallymill count`.

use clap::Args;
use tallymill::jobs::Count;
use tallymill::{Result, Size};

use crate::args::input::InputArgs;
use crate::args::output::TableArgs;
use crate::args::tokens::TokenArgs;
use crate::watch::{Work, watch};

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill count books/ --tokens words --fold-case --top 20
  tallymill count c4/*.json.gz --memory 1G -o counts.tsv.zst
  tallymill count corpus.txt --ngrams 1-3 --min-count 5 -o ngrams.parquet
  tallymill count access.log --regex '^\\S+' --order count")]
pub struct CountArgs {
    #[command(flatten)]
    input: InputArgs,
    /// Read only about SIZE of the text, spread evenly over the input
    #[arg(long, value_name = "SIZE", help_heading = "Input")]
    sample: Option<Size>,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    table: TableArgs,
}

impl CountArgs {
    pub fn run(self) -> Result<()> {
        let Self { input: input_args, sample, tokens, table } = self;
        let (report, input, settings) = (table.report()?, input_args.resolve()?, table.settings.resolve()?);
        if input_args.shard.is_some() {
            table.check_for_shard(&input)?;
        }
        table.watch.check_apart_from(&input, table.output.iter().chain(&tokens.stop_words), &settings)?;
        let tokens = tokens.resolve(&settings)?;
        let input = sample.map(|size| size.0).into_iter().fold(input, tallymill::Input::sample);
        if input_args.paths.list_inputs {
            return table.list(&input);
        }
        let count = Count { input, tokens, report, checkpoint: table.checkpoint };
        watch(Work::Count, &table.watch, settings, |settings| count.submit(settings)).map(drop)
    }
}

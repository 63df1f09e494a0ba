//! `tallymill ranges`: the steps between `count --shard` and `merge` when several machines merge.
//!
//! Each row of a table has a position, a string of bytes that sorts as the rows do. `sample` takes positions
//! from tables, `choose` makes bounds of them, and `cut` divides a table at those bounds. Any bounds give
//! the right result; good ones give parts of one size.

mod bounds;
mod cut;
mod table;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use table::{By, Table};
use tallymill::{Error, Result};

#[derive(Args)]
#[command(before_help = "\
Each step reads standard input and writes standard output. A table is TSV or JSONL as count and merge write it.

Examples:
  tallymill count corpus/ --sample 8M | tallymill ranges sample |
    tallymill ranges choose 64 > bounds
  tallymill count corpus/ --shard 1/500 | tallymill ranges cut --bounds bounds > blocks")]
pub struct RangesArgs {
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Take evenly spaced positions from a table
    Sample {
        /// Take N to twice N of them, or all of a shorter table
        #[arg(long, value_name = "N", default_value = "1000")]
        rows: NonZero<u32>,
        /// The order that the table is in
        #[arg(long, default_value = "key")]
        order: By,
    },
    /// Turn samples, joined end to end, into the bounds between equal parts
    Choose {
        /// How many parts
        parts: NonZero<u32>,
    },
    /// Cut a table into compressed blocks, each with the number of its part, that merge can read
    Cut {
        /// What `choose` wrote [default: one part]
        #[arg(long, value_name = "FILE")]
        bounds: Option<PathBuf>,
        /// The order that the table is in
        #[arg(long, default_value = "key")]
        order: By,
    },
}

impl RangesArgs {
    pub fn run(self) -> Result<()> {
        let input = io::BufReader::with_capacity(256 << 10, io::stdin().lock());
        let output = crate::terminal::stdout_file().map_err(write_failed)?;
        let mut output = io::BufWriter::new(output);
        match self.step {
            Step::Sample { rows, order } => bounds::sample(Table::new(input, order), rows, &mut output)?,
            Step::Choose { parts } => bounds::choose(input, parts, &mut output)?,
            Step::Cut { bounds, order } => {
                let bounds = bounds.as_deref().map(bounds::read).transpose()?.unwrap_or_default();
                cut::cut(Table::new(input, order), &bounds, &mut output)?;
            }
        }
        output.flush().map_err(write_failed)
    }
}

fn read_failed(cause: io::Error) -> Error {
    Error::io("read", "standard input", cause)
}

fn write_failed(cause: io::Error) -> Error {
    Error::io("write", "standard output", cause)
}

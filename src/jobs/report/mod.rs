//! Turning counts in key order into the table that was asked for.

mod format;
mod header;
#[cfg(feature = "parquet")]
mod parquet;
mod printer;
mod rank;
mod tally;

use std::path::PathBuf;

pub use format::Format;
use header::Headed;
use printer::Printer;
pub(super) use printer::{find, is_guarded};
pub(super) use tally::{Docs, Tally};

use crate::{Checkpoint, Combiner, Error, Input, Job, Mapper, Output, Result, Running, Settings, Sink, Sum};

/// The order of the rows of a [`Report`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Ascending unsigned bytes.
    #[default]
    Key,
    /// Descending count, with ties in key order.
    Count,
}

/// Which counts are written, where and how. The default is all of them, as TSV on standard output.
///
/// ```
/// use tallymill::Output;
/// use tallymill::jobs::{Format, Report};
///
/// let report = Report { output: Output::file("top.csv.gz"), top: Some(100), ..Report::default() };
/// assert_eq!(report.format(), Format::Csv);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Where the table goes.
    pub output: Output,
    /// Its format. By default, the one that the output's extension stands for, or else TSV.
    pub format: Option<Format>,
    /// The order of its rows.
    pub order: Order,
    /// Keeps only this many rows: the first in [`Order::Count`], whatever `order` says.
    pub top: Option<u64>,
    /// Leaves out keys whose final count is lower.
    pub min_count: u64,
    /// Leaves out the header of CSV or TSV, for a part that is to follow another.
    pub no_header: bool,
}

impl Report {
    /// The format in force.
    pub fn format(&self) -> Format {
        self.format.or_else(|| Format::of(self.output.path()?)).unwrap_or_default()
    }

    /// Starts the job that adds up what `mapper` emits, and reports it.
    pub(super) fn submit<T: Tally>(
        self,
        input: Input,
        mapper: impl Mapper<T>,
        docs: Docs,
        checkpoint: Option<Checkpoint>,
        settings: Settings,
    ) -> Result<Running>
    where
        Sum: Combiner<T>,
    {
        let printer = Printer::new(&self, docs);
        let sink = self.sink(docs)?;
        let job = Job::new(input, settings).mapper(mapper).combiner(Sum).checkpoint(checkpoint);
        if self.order == Order::Key && self.top.is_none() {
            return job.reducer(printer).output(sink).submit();
        }
        let (gatherer, ranking) = rank::by_count(printer, sink, self.min_count, self.top);
        job.reducer(gatherer).output(ranking).submit()
    }

    /// The checkpoint in `folder` of a job with these `options`. It holds counts that are not yet filtered,
    /// ordered or formatted, so the report may change but for how it needs its keys.
    pub(super) fn checkpoint(&self, folder: Option<PathBuf>, options: &str) -> Option<Checkpoint> {
        let keys = if self.format().needs_valid_text() { "jsonl or parquet" } else { "tsv, csv or uniq" };
        Some(Checkpoint::new(folder?).options(format!("{options}--format: {keys}\n")))
    }

    fn sink(&self, docs: Docs) -> Result<Box<dyn Sink>> {
        let (output, format) = (self.output.clone(), self.format());
        if docs == Docs::Present {
            format.check_docs()?;
        }
        let refuse = |why| Err(Error::usage(why));
        match format {
            Format::Parquet if output.is_terminal() => {
                refuse("Parquet is binary: name a file for it with -o")
            }
            Format::Parquet if output.compression().is_some() => {
                refuse("Parquet is compressed within: end the name after -o with .parquet")
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => Ok(Box::new(parquet::Parquet::new(output, docs))),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => refuse("this build lacks the parquet feature"),
            _ if self.no_header => Ok(Box::new(output)),
            _ => Ok(Box::new(Headed { output, format, docs })),
        }
    }
}

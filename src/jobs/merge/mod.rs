//! Adding up count files.
//!
//! A file's first line says how the rest is laid out, so each file goes to one mapper as a single record.

mod agreement;
mod delimited;
mod fields;
mod file;
mod jsonl;
mod layout;
mod number;

use std::path::PathBuf;

use agreement::{Agreement, WITH_DOCS};
use file::FileReader;

use super::report::{Docs, Report};
use crate::tokenize::{Buffer, Repair, Scanner};
use crate::{Chunk, Context, Cut, Emitter, Error, Framing, Input, Mapper, Result, Running, Settings};

/// The count of a row, and its docs if it has them.
type Numbers = (u64, Option<u64>);

/// Adds up count files in any [`Format`](super::Format) but `Uniq`, as `tallymill merge` does.
///
/// ```
/// use tallymill::jobs::{Merge, Report};
/// use tallymill::{Input, Output, Settings};
///
/// let folder = tempfile::tempdir()?;
/// let [a, b, sum] = ["a.tsv", "b.csv", "sum.tsv"].map(|name| folder.path().join(name));
/// std::fs::write(&a, "the\t5\nend\t1\n")?;
/// std::fs::write(&b, "token,count\nthe,2\n")?;
///
/// let report = Report { output: Output::file(&sum), ..Report::default() };
/// Merge { report, ..Merge::new(Input::counts([a, b])) }.submit(Settings::default())?.wait()?;
/// assert_eq!(std::fs::read_to_string(sum)?, "end\t1\nthe\t7\n");
/// # Ok::<(), tallymill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Merge {
    /// The count files, from [`Input::counts`].
    pub input: Input,
    /// Which sums are written, where and how.
    pub report: Report,
    /// The folder that keeps finished work, from which the same job carries on after a crash.
    pub checkpoint: Option<PathBuf>,
}

impl Merge {
    /// Adds up `input`, as TSV on standard output.
    pub fn new(input: Input) -> Self {
        Self { input, report: Report::default(), checkpoint: None }
    }

    /// Starts the job.
    ///
    /// # Errors
    /// If the options make no sense, an input cannot be read or the output cannot be written.
    pub fn submit(self, settings: Settings) -> Result<Running> {
        let Self { input, report, checkpoint } = self;
        let format = report.format();
        let mapper = Rows {
            valid_text: format.needs_valid_text(),
            agreement: Agreement::new(format),
            scanner: Scanner::default(),
            work: None,
        };
        let checkpoint = report.checkpoint(checkpoint, "job: merge\n");
        report.submit(input, mapper, Docs::IfCounted(WITH_DOCS), checkpoint, settings)
    }
}

/// Emits each row with its count and docs: a pipe does not tell beforehand whether it has docs.
#[derive(Clone)]
struct Rows {
    valid_text: bool,
    agreement: Agreement,
    scanner: Scanner,
    work: Option<(FileReader, Buffer)>,
}

impl Mapper<(u64, u64)> for Rows {
    fn framing(&self) -> Framing {
        Framing { cut: Cut::Line, keep_records_together: true, ..Framing::default() }
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.work = Some((FileReader::new(context, self.agreement.clone()), Buffer::new(context.budget())));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<(u64, u64)>) -> Result<()> {
        let (file, repaired) = self.work.as_mut().ok_or_else(|| Error::task("the mapper is not set up"))?;
        if let Some(ends) = fields::of(chunk) {
            let repaired = self.valid_text.then_some(repaired);
            return fields::read(chunk, ends, repaired, &mut self.agreement, file.context(), out);
        }
        let text = if self.valid_text { Repair::Unicode.apply(chunk.text, repaired)? } else { chunk.text };
        self.scanner.lines(text, |lines| file.read(chunk, text, lines, out))?;
        if chunk.continues { Ok(()) } else { file.end() }
    }
}

//! The counting job: an input, what to count in it, and a report.

use std::path::PathBuf;

use super::Tokens;
use crate::jobs::report::{Docs, Report};
use crate::{Input, Result, Running, Settings};

/// Counts tokens, as `tallymill count` does.
///
/// ```
/// use tallymill::jobs::{Count, Report};
/// use tallymill::{Input, Output, Settings};
///
/// let folder = tempfile::tempdir()?;
/// let (text, table) = (folder.path().join("text.txt"), folder.path().join("top.tsv"));
/// std::fs::write(&text, "to be or not to be")?;
///
/// let report = Report { output: Output::file(&table), top: Some(2), ..Report::default() };
/// Count { report, ..Count::new(Input::new([text])) }.submit(Settings::default())?.wait()?;
/// assert_eq!(std::fs::read_to_string(table)?, "be\t2\nto\t2\n");
/// # Ok::<(), tallymill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Count {
    /// The text.
    pub input: Input,
    /// What is counted.
    pub tokens: Tokens,
    /// Which counts are written, where and how.
    pub report: Report,
    /// The folder that keeps finished work, from which the same job carries on after a crash.
    pub checkpoint: Option<PathBuf>,
}

impl Count {
    /// Counts the tokens between the blanks of `input`, as TSV on standard output.
    pub fn new(input: Input) -> Self {
        Self { input, tokens: Tokens::default(), report: Report::default(), checkpoint: None }
    }

    /// Starts the job.
    ///
    /// # Errors
    /// If the options make no sense, an input cannot be read or the output cannot be written.
    pub fn submit(self, settings: Settings) -> Result<Running> {
        let Self { input, tokens, report, checkpoint } = self;
        let valid_text = report.format().needs_valid_text();
        let checkpoint = report.checkpoint(checkpoint, &tokens.describe());
        if tokens.doc_freq {
            report.submit(input, tokens.document_counter(valid_text)?, Docs::Present, checkpoint, settings)
        } else {
            report.submit(input, tokens.counter(valid_text)?, Docs::Absent, checkpoint, settings)
        }
    }
}

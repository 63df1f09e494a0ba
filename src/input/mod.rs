//! From paths to chunks of text.
//!
//! `list` finds the files and `plan` divides them into splits. `open` stacks a split's decoders (`decode`)
//! under a cutter (`records`), which yields pieces that end where a record or token ends. The `feed` lends
//! each cutter to one reader at a time; the reader gives it back before it parses the piece into a chunk.

mod archive;
mod buffer;
mod charset;
mod decode;
mod feed;
mod format;
mod layers;
mod list;
mod open;
mod origin;
mod plan;
mod position;
#[cfg(any(test, fuzzing))]
pub mod probe;
mod reader;
mod records;
mod rules;
mod stream;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use feed::Feed;
pub use format::InputFormat;
pub use plan::Listed;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::contract::chunk::Framing;
use plan::Plan;
use rules::Rules;

/// What a record of plain text is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Record {
    /// A line.
    #[default]
    Line,
    /// The lines up to one that is empty or all white space.
    Paragraph,
    /// A file, or a member of an archive.
    File,
}

/// How much is made of names and contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Style {
    #[default]
    Detect,
    Raw(u8),
    Hadoop,
    Counts,
}

/// The files that a job reads, and how. Nothing is checked or opened until the job is submitted.
///
/// ```
/// let input = tallymill::Input::new(["c4/en"]).include(["*train*"]).fields(["text"]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Input {
    paths: Vec<PathBuf>,
    style: Style,
    format: Option<InputFormat>,
    fields: Vec<String>,
    encoding: Option<String>,
    include: Vec<String>,
    exclude: Vec<String>,
    record: Record,
    skip_bad: bool,
    shard: Option<(u64, u64)>,
    sample: Option<u64>,
}

fn collect<T>(items: impl IntoIterator<Item = impl Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}

impl Input {
    /// Files, pipes, folders and globs; `-` is standard input. Compression, archives, encodings and record
    /// formats are told from their contents and names.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: collect(paths), ..Self::default() }
    }

    /// Records that end with `terminator`. Input is decompressed, and otherwise keeps every byte.
    pub fn raw(paths: impl IntoIterator<Item = impl Into<PathBuf>>, terminator: u8) -> Self {
        Self { style: Style::Raw(terminator), ..Self::new(paths) }
    }

    /// Lines as Hadoop reads them: just these files, decompressed by suffix, without a leading UTF-8 BOM.
    pub fn plain_text(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { style: Style::Hadoop, ..Self::new(files) }
    }

    /// Count files. Text is decompressed and decoded but never parsed, and each file is one record. Each row
    /// of Parquet is a record with the fields `token`, `count` and perhaps `docs`, numbers in decimal.
    pub fn counts(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { style: Style::Counts, ..Self::new(paths) }
    }

    /// Reads every file as `format`, whatever its extension.
    pub fn format(self, format: InputFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The fields or columns that hold the text of a structured record: `text` by default. `a.b` nests.
    pub fn fields(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { fields: collect(names), ..self }
    }

    /// The encoding of files without a BOM, by its WHATWG label, such as `windows-1252`.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Inside folders and archives, reads only the files that match one of `globs`.
    pub fn include(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { include: collect(globs), ..self }
    }

    /// Inside folders and archives, passes over whatever matches one of `globs`.
    pub fn exclude(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { exclude: collect(globs), ..self }
    }

    /// What a record of plain text is.
    pub fn record(self, record: Record) -> Self {
        Self { record, ..self }
    }

    /// Whether to go on, with a warning, past malformed records and damaged files.
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// Reads share `index`, from 1 to `count`, of the input. Together the shares hold each record once.
    pub fn shard(self, index: u64, count: u64) -> Self {
        Self { shard: Some((index, count)), ..self }
    }

    /// Reads about `bytes` of decoded input, spread evenly over it and the same under any settings.
    /// [`Stats::input_bytes`](crate::Stats::input_bytes) then says how many stored bytes the sample stands for.
    pub fn sample(self, bytes: u64) -> Self {
        Self { sample: Some(bytes), ..self }
    }

    /// Calls `each` with every file that a job would read. Folders do not yield the paths in `not_input`.
    pub fn list(
        &self,
        settings: Settings,
        not_input: &[PathBuf],
        each: impl FnMut(Listed<'_>) -> Result<()>,
    ) -> Result<()> {
        let rules = Rules::new(self, &Context::new(settings)?, Framing::default())?;
        Plan::new(&self.paths, &rules, not_input)?.list(&rules, each)
    }

    /// Whether the file at `path` is among those that a job would read, or would be once it was written.
    pub fn covers(&self, path: &Path, settings: Settings) -> Result<bool> {
        let rules = Rules::new(self, &Context::new(settings)?, Framing::default())?;
        Ok(list::Walk::reaches(&rules, &self.paths, path))
    }

    pub(crate) fn plan(&self, context: &Context, framing: Framing, not_input: &[PathBuf]) -> Result<Feed> {
        let rules = Rules::new(self, context, framing)?;
        Feed::new(Plan::new(&self.paths, &rules, not_input)?, rules)
    }
}

//! The formats of a count file, by name and by extension.

use std::path::Path;
use std::str::FromStr;

use crate::{Compression, Error, Result};

/// The format of a table of counts. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The key as it is, a tab and the count. It has a header only if it has a `docs` column.
    #[default]
    Tsv,
    /// A JSON object a line.
    Jsonl,
    /// For spreadsheets: a header, quotes, and an apostrophe before what could pass for a formula.
    Csv,
    /// Apache Parquet.
    Parquet,
    /// As `uniq -c` prints.
    Uniq,
}

impl Format {
    /// The format that the extension of `path` stands for, in any letter case and under any compression.
    pub fn of(path: &Path) -> Option<Self> {
        let name = if Compression::of(path).is_some() { Path::new(path.file_stem()?) } else { path };
        match name.extension()?.to_ascii_lowercase().to_str()? {
            "json" | "ndjson" => Some(Self::Jsonl),
            extension => extension.parse().ok(),
        }
    }

    /// Whether it can hold only UTF-8.
    pub(in crate::jobs) fn needs_valid_text(self) -> bool {
        matches!(self, Self::Jsonl | Self::Parquet)
    }

    /// Fails if it has no place for a `docs` column.
    pub(in crate::jobs) fn check_docs(self) -> Result<()> {
        match self {
            Self::Uniq => Err(Error::usage("--format uniq has no column for docs: use another format")),
            _ => Ok(()),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "tsv" => Self::Tsv,
            "jsonl" => Self::Jsonl,
            "csv" => Self::Csv,
            "parquet" => Self::Parquet,
            "uniq" => Self::Uniq,
            _ => {
                let choices = "tsv, jsonl, csv, parquet or uniq";
                return Err(Error::usage(format_args!("'{name}' is not a format: use {choices}")));
            }
        })
    }
}

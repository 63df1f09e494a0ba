//! What a file's name and first bytes say about it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Style;
use super::rules::Rules;

/// How a file divides into records, or into other files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// Plain text.
    Text,
    /// JSON objects: one a line, pretty-printed, or in an array.
    Jsonl,
    /// Rows under a header, separated by `,` `;` tab or `|`.
    Csv,
    /// As CSV, but a quote that does not enclose a whole field is text.
    Tsv,
    /// Rows under a header, separated by tabs, in which every quote is text. No extension stands for it.
    UnquotedTsv,
    /// Parquet.
    Parquet,
    /// The `conversion` records of a web archive.
    Warc,
    /// A tar archive, whose members go by their own names.
    Tar,
    /// A zip archive, whose members go by their own names.
    Zip,
    /// Batches of strings with their offsets, as a program writes them. No extension stands for it.
    Strings,
}

const COMPRESSION_SUFFIXES: [&str; 16] = [
    "gz", "gzip", "bgz", "zst", "zstd", "xz", "bz2", "bzip2", "lz4", "snappy", "sz", "deflate", "br", "lzma",
    "lzo", "7z",
];
const COMPRESSED_TAR: [&str; 6] = ["tgz", "tzst", "txz", "tbz", "tbz2", "tlz4"];

impl InputFormat {
    /// Its name, such as `jsonl`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Jsonl => "jsonl",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::UnquotedTsv => "unquoted-tsv",
            Self::Parquet => "parquet",
            Self::Warc => "warc",
            Self::Tar => "tar",
            Self::Zip => "zip",
            Self::Strings => "strings",
        }
    }

    pub(super) fn is_archive(self) -> bool {
        matches!(self, Self::Tar | Self::Zip)
    }

    /// Whether `--field` may mean something in it.
    pub(super) fn may_have_fields(self) -> bool {
        !matches!(self, Self::Text | Self::Warc | Self::Strings)
    }

    pub(super) fn is_binary(self) -> bool {
        self.is_archive() || matches!(self, Self::Parquet | Self::Strings)
    }

    fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "jsonl" | "ndjson" | "json" | "jsonlines" | "ldjson" => Self::Jsonl,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "parquet" | "parq" | "pq" => Self::Parquet,
            "warc" | "wet" => Self::Warc,
            "zip" => Self::Zip,
            _ if extension == "tar" || COMPRESSED_TAR.contains(&extension) => Self::Tar,
            "txt" | "text" | "log" | "md" | "markdown" | "rst" => Self::Text,
            _ => return None,
        })
    }

    /// The format that a file with these first bytes seems to have, if it is not plain text.
    pub(super) fn of_content(head: &[u8]) -> Option<Self> {
        let json = head.trim_ascii_start();
        let json = json.strip_prefix(b"[").unwrap_or(json).trim_ascii_start();
        let key = json.strip_prefix(b"{").and_then(|members| members.trim_ascii_start().strip_prefix(b"\""));
        let after_key = key.and_then(|key| Some(&key[memchr::memchr(b'"', key)? + 1..]));
        match head {
            _ if after_key.is_some_and(|rest| rest.trim_ascii_start().starts_with(b":")) => Some(Self::Jsonl),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Self::Parquet),
            [b'W', b'A', b'R', b'C', b'/', b'0'..=b'9', b'.', ..] => Some(Self::Warc),
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => {
                Some(Self::Tar)
            }
            _ => None,
        }
    }
}

/// What a file is taken for before it is opened.
pub struct Name {
    /// `None` if there is nothing to go by.
    pub format: Option<InputFormat>,
    /// The last extension, in lower case, if it names a compression.
    pub compression: Option<&'static str>,
}

impl Name {
    /// Reads the name of a file, or of a member of an archive.
    pub fn new(path: &Path, rules: &Rules, is_member: bool) -> Self {
        let name = path.file_name().unwrap_or_default().as_bytes();
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        let mut extensions = name.split_once('.').map_or("", |(_, extensions)| extensions).rsplit('.');
        let last = extensions.clone().next().unwrap_or_default();
        let compression = COMPRESSION_SUFFIXES.into_iter().chain(COMPRESSED_TAR).find(|&known| known == last);
        let extension = extensions.find(|extension| !COMPRESSION_SUFFIXES.contains(extension));
        let named = extension.and_then(InputFormat::of_extension);
        let format = match rules.format {
            _ if matches!(rules.style, Style::Raw(_) | Style::Hadoop) => Some(InputFormat::Text),
            None if rules.style == Style::Counts => {
                named.map(|format| if format.is_binary() { format } else { InputFormat::Text })
            }
            Some(given) if given.is_archive() && is_member => named,
            Some(given) if given.is_archive() || !named.is_some_and(InputFormat::is_archive) => Some(given),
            _ => named,
        };
        Self { format, compression }
    }
}

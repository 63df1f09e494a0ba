//! How the lines of a count file are laid out, which its first line tells.

use super::delimited::Columns;
use super::number::{self, quoted};
use super::{Numbers, jsonl};
use crate::jobs::report::find;
use crate::{Budget, Error, Result, Span, Text};

#[derive(Clone, Copy)]
pub enum Layout {
    /// A key, which may hold tabs, and a tab before each number.
    Tsv {
        docs: bool,
    },
    Delimited(Columns),
    Jsonl {
        docs: bool,
    },
}

impl Layout {
    /// The layout that `line` is the header of.
    pub fn under(line: &[u8], named_csv: bool) -> Option<Self> {
        let columns = Columns::of(line, named_csv)?;
        let plain = !columns.csv && columns.are_usual();
        Some(if plain { Self::Tsv { docs: columns.has_docs() } } else { Self::Delimited(columns) })
    }

    /// The layout without a header that `line` is a row of.
    pub fn of_row(line: &[u8]) -> Option<Self> {
        if last_cell(line.trim_ascii_end()).is_some_and(|(_, cell)| number::is_number(cell)) {
            return Some(Self::Tsv { docs: false });
        }
        let object = line.trim_ascii();
        (object.starts_with(b"{") && object.ends_with(b"}")).then_some(Self::Jsonl { docs: false })
    }

    pub fn has_docs(self) -> bool {
        match self {
            Self::Tsv { docs } | Self::Jsonl { docs } => docs,
            Self::Delimited(columns) => columns.has_docs(),
        }
    }

    /// The same, once a row has shown whether it has `docs`: JSON has no header to say so.
    pub fn with_docs(self, docs: bool) -> Self {
        if let Self::Jsonl { .. } = self { Self::Jsonl { docs } } else { self }
    }

    /// Appends the rows of `lines` as far as they are [`Self::quick`], and returns how many.
    pub fn quick_rows(
        self,
        text: Text<'_>,
        lines: &[Span],
        keys: &mut Vec<Span>,
        values: &mut Vec<(u64, u64)>,
    ) -> usize {
        for (done, &line) in lines.iter().enumerate() {
            let Some((key, value)) = self.quick(text, line) else { return done };
            keys.push(key);
            values.push(value);
        }
        lines.len()
    }

    /// Reads the row at `line` if its key stands in `text` as it is, and its numbers are short.
    #[inline(always)]
    fn quick(self, text: Text<'_>, line: Span) -> Option<(Span, (u64, u64))> {
        let start = line.start as usize;
        // Not just the line: a number is read together with the bytes before it.
        let cells = |separator: u8, docs: bool| {
            let cell = |end: usize| {
                let (before, number) = number::trailing(&text[..end])?;
                Some((before.strip_suffix(&[separator])?.len(), number))
            };
            let (end, docs) = if docs { cell(line.end as usize)? } else { (line.end as usize, 0) };
            cell(end).map(|(end, count)| (Span::new(start..end), (count, docs)))
        };
        let lacks = |key: Span, bytes: [u8; 2]| {
            let key = text.slice(key.range());
            find(key, 0, |byte| (byte == bytes[0]) | (byte == bytes[1])) == key.len()
        };
        match self {
            Self::Tsv { docs } => cells(b'\t', docs),
            Self::Delimited(columns) => cells(columns.separator, columns.has_docs()).filter(|&(key, _)| {
                columns.are_usual() && text[start] != b'\'' && lacks(key, [columns.separator, b'"'])
            }),
            Self::Jsonl { docs } => {
                let (offset, token, numbers) = jsonl::usual(&text[line.range()], docs)?;
                let key = Span::new(start + offset..start + offset + token.len());
                lacks(key, *b"\\\"").then_some((key, numbers))
            }
        }
    }

    /// Reads any row, and leaves its key in `key`.
    pub fn parse(self, line: &[u8], key: &mut Vec<u8>, budget: &Budget) -> Result<Numbers> {
        match self {
            Self::Tsv { docs } => {
                let cell = |rest, name| match last_cell(rest) {
                    Some((rest, cell)) => Ok((rest, number::parse(cell, name)?)),
                    None => Err(Error::data(format_args!("{} has no tab before a {name}", quoted(line)))),
                };
                let line = line.trim_ascii_end();
                let docs = docs.then(|| cell(line, "docs")).transpose()?;
                let (token, count) = cell(docs.map_or(line, |(rest, _)| rest), "count")?;
                key.extend_from_slice(token);
                Ok((count, docs.map(|(_, docs)| docs)))
            }
            Self::Delimited(columns) => columns.parse(line, key),
            Self::Jsonl { .. } => jsonl::parse(line, key, budget),
        }
    }
}

/// What comes before and after the last tab.
fn last_cell(line: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'\t', line).map(|tab| (&line[..tab], &line[tab + 1..]))
}

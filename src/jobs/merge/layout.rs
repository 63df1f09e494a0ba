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

    /// Appends the rows of `lines` as far as their keys stand in `text` as they are and their numbers are short,
    /// and returns how many.
    pub fn quick_rows(self, text: Text<'_>, lines: &[Span], rows: &mut Batch) -> usize {
        match self {
            Self::Tsv { docs: false } => rows.fill(lines, |line| cells(text, line, b'\t', false)),
            Self::Tsv { docs: true } => rows.fill(lines, |line| cells(text, line, b'\t', true)),
            Self::Delimited(columns) if columns.are_usual() => rows.fill(lines, |line| {
                let (key, numbers) = cells(text, line, columns.separator, columns.has_docs())?;
                let plain = text[key.start as usize] != b'\'' && lacks(text, key, [columns.separator, b'"']);
                plain.then_some((key, numbers))
            }),
            Self::Delimited(_) => 0,
            Self::Jsonl { docs } => rows.fill(lines, |line| {
                let (offset, token, numbers) = jsonl::usual(&text[line.range()], docs)?;
                let start = line.start as usize + offset;
                let key = Span::new(start..start + token.len());
                lacks(text, key, *b"\\\"").then_some((key, numbers))
            }),
        }
    }

    /// Reads any row, and leaves its key in `key`.
    pub fn parse(self, line: &[u8], key: &mut Vec<u8>, budget: &Budget) -> Result<Numbers> {
        match self {
            Self::Tsv { docs } => {
                let lack = if docs {
                    "count or no docs: a row is KEY<TAB>COUNT<TAB>DOCS"
                } else {
                    "count: a row is KEY<TAB>COUNT"
                };
                let cell = |rest, name| match last_cell(rest) {
                    Some((rest, cell)) => Ok((rest, number::parse(cell, name)?)),
                    None => Err(Error::data(format_args!("{} has no {lack}", quoted(line)))),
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

/// Rows that go to the engine together.
#[derive(Clone, Default)]
pub struct Batch {
    pub keys: Vec<Span>,
    pub values: Vec<(u64, u64)>,
}

impl Batch {
    /// Adds rows until there is a line that `read` cannot read, and returns how many.
    #[inline(always)]
    fn fill(&mut self, lines: &[Span], read: impl Fn(Span) -> Option<(Span, (u64, u64))>) -> usize {
        // Locals keep their lengths in registers.
        let Self { mut keys, mut values } = std::mem::take(self);
        let before = keys.len();
        for &line in lines {
            let Some((key, value)) = read(line) else { break };
            keys.push(key);
            values.push(value);
        }
        *self = Self { keys, values };
        self.keys.len() - before
    }
}

/// The key and the numbers of a `line` that has a `separator` before each number.
#[inline(always)]
fn cells(text: Text<'_>, line: Span, separator: u8, docs: bool) -> Option<(Span, (u64, u64))> {
    let end = line.end as usize;
    let (end, docs) = if docs { last_number(&text[..end], separator)? } else { (end, 0) };
    let (end, count) = last_number(&text[..end], separator)?;
    Some((Span::new(line.start as usize..end), (count, docs)))
}

/// The offset of the `separator` before the number that ends `bytes`, and that number.
#[inline(always)]
fn last_number(bytes: &[u8], separator: u8) -> Option<(usize, u64)> {
    let ([before @ .., mark], number) = number::trailing(bytes)? else { return None };
    (*mark == separator).then_some((before.len(), number))
}

#[inline(always)]
fn lacks(text: Text<'_>, key: Span, bytes: [u8; 2]) -> bool {
    let key = text.slice(key.range());
    find(key, 0, |byte| (byte == bytes[0]) | (byte == bytes[1])) == key.len()
}

/// What comes before and after the last tab.
pub fn last_cell(line: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'\t', line).map(|tab| (&line[..tab], &line[tab + 1..]))
}

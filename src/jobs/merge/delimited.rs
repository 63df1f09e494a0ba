//! Rows under a header that names their columns.

use memchr::memchr;

use super::Numbers;
use super::number::{self, quoted};
use crate::jobs::report::is_guarded;
use crate::{Error, Result};

pub const SEPARATORS: [u8; 4] = *b"\t,;|";

/// What a header says.
#[derive(Clone, Copy)]
pub struct Columns {
    pub separator: u8,
    /// Whether cells may be quoted, and keys guarded by an apostrophe.
    pub csv: bool,
    token: usize,
    count: usize,
    docs: Option<usize>,
    /// The columns up to the last that has a name.
    width: usize,
}

impl Columns {
    /// Reads `line` as a header. One with tabs and no quotes is taken for CSV only if the file is `named_csv`.
    pub fn of(line: &[u8], named_csv: bool) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let (mut places, mut width) = ([None; 3], 0);
            for (place, cell) in (Cells { rest: Some(line), separator, quotes: true }).enumerate() {
                let name = cell.ok()?.bytes.trim_ascii();
                let known =
                    ["token", "count", "docs"].map(|known| name.eq_ignore_ascii_case(known.as_bytes()));
                if let Some(column) = known.iter().position(|&is| is)
                    && places[column].replace(place).is_some()
                {
                    return None;
                }
                width = if name.is_empty() { width } else { place + 1 };
            }
            let csv = named_csv || separator != b'\t' || line.contains(&b'"');
            Some(Self { separator, csv, token: places[0]?, count: places[1]?, docs: places[2], width })
        })
    }

    pub fn has_docs(self) -> bool {
        self.docs.is_some()
    }

    /// Whether they are just those that a report has, in its order.
    pub fn are_usual(self) -> bool {
        matches!((self.token, self.count, self.docs, self.width), (0, 1, None, 2) | (0, 1, Some(2), 3))
    }

    /// Reads a row, and leaves its key in `key`.
    pub fn parse(self, line: &[u8], key: &mut Vec<u8>) -> Result<Numbers> {
        let (mut token, mut count, mut docs) = (None, None, None);
        for (place, cell) in
            (Cells { rest: Some(line), separator: self.separator, quotes: self.csv }).enumerate()
        {
            let cell = cell?;
            if place == self.token {
                token = Some(cell);
            } else if place == self.count {
                count = Some(number::parse(cell.bytes, "count")?);
            } else if Some(place) == self.docs {
                docs = Some(number::parse(cell.bytes, "docs")?);
            } else if place >= self.width && !cell.bytes.trim_ascii().is_empty() {
                return Err(Error::data(format_args!("{} has more cells than the header", quoted(line))));
            }
        }
        let (Some(token), Some(count), true) = (token, count, docs.is_some() == self.has_docs()) else {
            return Err(Error::data(format_args!("{} has fewer cells than the header", quoted(line))));
        };
        let mut rest =
            token.bytes.strip_prefix(b"'").filter(|key| self.csv && is_guarded(key)).unwrap_or(token.bytes);
        while let Some(quote) = memchr(b'"', rest).filter(|_| token.quoted) {
            key.extend_from_slice(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        key.extend_from_slice(rest);
        Ok((count, docs))
    }
}

/// Whether `line` has a number in a cell behind its first, and so may be a row rather than a title.
pub fn has_count(line: &[u8]) -> bool {
    line.split(|byte| SEPARATORS.contains(byte) || *byte == b'"').skip(1).any(number::is_number)
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    /// Without the quotes around it. Those within are still doubled.
    bytes: &'a [u8],
    quoted: bool,
}

/// The cells of one line. No key holds a LF, so a quote that is open at its end is an error.
struct Cells<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
    quotes: bool,
}

impl<'a> Iterator for Cells<'a> {
    type Item = Result<Cell<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.rest.take()?;
        let Some(inner) = line.strip_prefix(b"\"").filter(|_| self.quotes) else {
            let end = memchr(self.separator, line).unwrap_or(line.len());
            self.rest = line.get(end + 1..);
            return Some(Ok(Cell { bytes: &line[..end], quoted: false }));
        };
        let mut end = 0;
        while let Some(quote) = memchr(b'"', &inner[end..]) {
            end += quote;
            match inner.get(end + 1) {
                Some(b'"') => end += 2,
                Some(&next) if next != self.separator => {
                    return Some(Err(Error::data(format_args!(
                        "{} has text after a closing quote",
                        quoted(line)
                    ))));
                }
                _ => {
                    self.rest = inner.get(end + 2..);
                    return Some(Ok(Cell { bytes: &inner[..end], quoted: true }));
                }
            }
        }
        Some(Err(Error::data(format_args!("the quote before {} is not closed on its line", quoted(inner)))))
    }
}

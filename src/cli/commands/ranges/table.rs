//! Reading the rows of a table, and their positions.

use std::io::BufRead;

use clap::ValueEnum;
use memchr::{memchr, memmem, memrchr};
use tallymill::{Error, Result};

use super::read_failed;

const HEADER: &[u8] = b"token\tcount\n";
const HEADER_WITH_DOCS: &[u8] = b"token\tcount\tdocs\n";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum By {
    /// Ascending bytes
    Key,
    /// Descending count, ties by key
    Count,
}

pub struct Table<R> {
    input: R,
    order: By,
    /// The last row, with its LF.
    pub row: Vec<u8>,
    /// The header that tells `merge` how to read the last row, whatever its key looks like.
    pub header: &'static [u8],
    lines: u64,
}

impl<R: BufRead> Table<R> {
    pub fn new(input: R, order: By) -> Self {
        Self { input, order, row: Vec::new(), header: HEADER, lines: 0 }
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.row.clear();
            self.lines += 1;
            self.input.read_until(b'\n', &mut self.row).map_err(read_failed)?;
            match &self.row[..] {
                [] => return Ok(false),
                [.., b'0'..=b'9', b'\n'] => return Ok(true),
                [.., b'}', b'\n'] => {
                    self.header = b"";
                    return Ok(true);
                }
                HEADER => self.header = HEADER,
                HEADER_WITH_DOCS => self.header = HEADER_WITH_DOCS,
                _ => return Err(self.not_a_row()),
            }
        }
    }

    /// Replaces `position` with that of the last row. It holds no LF.
    pub fn position(&self, position: &mut Vec<u8>) -> Result<()> {
        position.clear();
        self.write_position(position).ok_or_else(|| self.not_a_row())
    }

    fn write_position(&self, position: &mut Vec<u8>) -> Option<()> {
        let is_json = self.header.is_empty();
        let (key, count) = if is_json { json_cells(&self.row)? } else { self.tsv_cells()? };
        if self.order == By::Count {
            let count: u64 = str::from_utf8(count).ok()?.parse().ok()?;
            let digit = |place: u32| b"0123456789abcdef"[(!count >> (4 * place) & 15) as usize];
            position.extend((0..16).rev().map(digit));
        }
        match key {
            _ if !is_json => position.extend_from_slice(key),
            [b'"', plain @ .., b'"'] if memchr(b'\\', plain).is_none() => position.extend_from_slice(plain),
            _ => {
                let key: String = serde_json::from_slice(key).ok()?;
                position.extend_from_slice(Some(key).filter(|key| !key.contains('\n'))?.as_bytes());
            }
        }
        Some(())
    }

    fn tsv_cells(&self) -> Option<(&[u8], &[u8])> {
        let mut end = self.row.len() - 1;
        if self.header.len() > HEADER.len() {
            end = memrchr(b'\t', &self.row)?;
        }
        let tab = memrchr(b'\t', &self.row[..end])?;
        Some((&self.row[..tab], &self.row[tab + 1..end]))
    }

    fn not_a_row(&self) -> Error {
        self.fault("this is not a whole row of TSV or JSONL as count writes it")
    }

    pub fn fault(&self, cause: &str) -> Error {
        Error::data(cause).at(format_args!("standard input, line {}", self.lines))
    }
}

/// The key, still in quotes, and the count.
fn json_cells(row: &[u8]) -> Option<(&[u8], &[u8])> {
    const BETWEEN: &[u8] = b",\"count\":";
    let row = row.strip_prefix(b"{\"token\":")?;
    let (key, rest) = row.split_at(memmem::rfind(row, BETWEEN)?);
    Some((key, rest[BETWEEN.len()..].split(|byte| !byte.is_ascii_digit()).next()?))
}

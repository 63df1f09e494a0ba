//! Writing one row of a table.

use std::io::Write;

use super::{Docs, Format, Report, Tally};
use crate::{Context, Reducer, Result, Rows, Text, Values};

/// A longer key is written in slices of this size, so that no piece grows with it.
const SLICE: usize = 4 << 10;
/// What a spreadsheet reads as the start of a formula.
const FORMULA: &[u8] = b"=+-@\t\r";
/// The columns that `uniq -c` gives to a count.
const UNIQ_WIDTH: usize = 7;

/// The reducer that writes a row for each key.
#[derive(Clone, Copy)]
pub struct Printer {
    format: Format,
    terminal: bool,
    min_count: u64,
    docs: Docs,
    /// Keys shorter than this take the shortest path; none do but in TSV for a file.
    quick_below: usize,
}

impl<T: Tally> Reducer<T> for Printer {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.docs = if self.docs.present(context) { Docs::Present } else { Docs::Absent };
        Ok(())
    }

    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, mut values: Values<'_, T>, out: &mut Rows<'_>) -> Result<()> {
        match values.next() {
            Some(tally) if tally.count() >= self.min_count => self.row(key, tally, out),
            _ => Ok(()),
        }
    }
}

impl Printer {
    pub fn new(report: &Report, docs: Docs) -> Self {
        let (format, terminal) = (report.format(), report.output.is_terminal());
        let quick_below = if format == Format::Tsv && !terminal { SLICE } else { 0 };
        Self { format, terminal, min_count: report.min_count, docs, quick_below }
    }

    /// Whether a piece of output may end within a row.
    pub fn splits_rows(&self) -> bool {
        self.format != Format::Parquet
    }

    #[inline(always)]
    pub fn row<T: Tally>(&self, key: Text<'_>, tally: T, out: &mut Rows<'_>) -> Result<()> {
        if T::DOCS && matches!(self.docs, Docs::Present) {
            self.columns(key, tally, out)
        } else {
            self.columns(key, tally.count(), out)
        }
    }

    #[inline(always)]
    fn columns(&self, key: Text<'_>, tally: impl Tally, out: &mut Rows<'_>) -> Result<()> {
        if key.len() >= self.quick_below {
            return self.any_row(key, tally, out);
        }
        key.append_to(out.bytes());
        numbers(tally, b'\t', out);
        Ok(())
    }

    #[inline(never)]
    fn any_row(&self, key: Text<'_>, tally: impl Tally, out: &mut Rows<'_>) -> Result<()> {
        match self.format {
            Format::Tsv => {
                self.plain_key(key, out)?;
                numbers(tally, b'\t', out);
            }
            Format::Csv => {
                self.csv_key(key, out)?;
                numbers(tally, b',', out);
            }
            Format::Jsonl => {
                out.bytes().extend_from_slice(b"{\"token\":\"");
                self.escaped(key, out, |byte| (byte < 0x20) | (byte == b'"') | (byte == b'\\'), json_escape)?;
                out.bytes().extend_from_slice(b"\",\"count\":");
                out.push_number(tally.count());
                if let Some(docs) = tally.docs() {
                    out.bytes().extend_from_slice(b",\"docs\":");
                    out.push_number(docs);
                }
                out.bytes().extend_from_slice(b"}\n");
            }
            Format::Uniq => {
                let digits = tally.count().max(1).ilog10() as usize + 1;
                let indent = out.bytes().len() + UNIQ_WIDTH.saturating_sub(digits);
                out.bytes().extend_from_slice(&[b' '; UNIQ_WIDTH]);
                out.bytes().truncate(indent);
                out.push_number(tally.count());
                out.bytes().push(b' ');
                self.plain_key(key, out)?;
                out.bytes().push(b'\n');
            }
            Format::Parquet => {
                #[cfg(feature = "parquet")]
                super::parquet::push_row(key, tally, out.bytes());
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn plain_key(&self, key: Text<'_>, out: &mut Rows<'_>) -> Result<()> {
        if self.terminal { self.shown(key, out, |_| false, |_, _| ()) } else { sliced(key, out) }
    }

    #[inline(always)]
    fn csv_key(&self, key: Text<'_>, out: &mut Rows<'_>) -> Result<()> {
        let notable = |byte: u8| (byte == b',') | (byte == b'"') | (byte == b';') | (byte <= b'\r');
        let quoted = find(key, 0, notable) < key.len() && needs_quotes(&key);
        if quoted {
            out.bytes().push(b'"');
        }
        if is_guarded(&key) {
            out.bytes().push(b'\'');
        }
        if !quoted {
            return self.plain_key(key, out);
        }
        self.escaped(key, out, |byte| byte == b'"', |_, bytes| bytes.extend_from_slice(b"\"\""))?;
        out.bytes().push(b'"');
        Ok(())
    }

    /// Writes `key`, with `escape` standing in for each of its ASCII bytes that is `special`.
    #[inline(always)]
    fn escaped(
        &self,
        key: Text<'_>,
        out: &mut Rows<'_>,
        special: impl Fn(u8) -> bool + Copy,
        escape: impl Fn(u8, &mut Vec<u8>),
    ) -> Result<()> {
        if self.terminal {
            return self.shown(key, out, special, escape);
        }
        let mut start = 0;
        loop {
            let end = find(key, start, special);
            sliced(key.slice(start..end), out)?;
            let Some(&byte) = key.get(end) else { return Ok(()) };
            escape(byte, out.bytes());
            out.end_row()?;
            start = end + 1;
        }
    }

    /// As [`Self::escaped`], and spells out whatever a terminal might obey.
    #[cold]
    fn shown(
        &self,
        key: Text<'_>,
        out: &mut Rows<'_>,
        special: impl Fn(u8) -> bool,
        escape: impl Fn(u8, &mut Vec<u8>),
    ) -> Result<()> {
        for chunk in key.utf8_chunks() {
            for character in chunk.valid().chars() {
                let mut buffer = [0; 4];
                match *character.encode_utf8(&mut buffer).as_bytes() {
                    [byte] if special(byte) => escape(byte, out.bytes()),
                    ref bytes if !character.is_control() => out.bytes().extend_from_slice(bytes),
                    _ if self.format == Format::Jsonl => json_escape(character as u8, out.bytes()),
                    ref bytes => out.bytes().extend(bytes.escape_ascii()),
                }
                out.end_row()?;
            }
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

/// Ends a row of TSV or CSV.
#[inline(always)]
fn numbers(tally: impl Tally, separator: u8, out: &mut Rows<'_>) {
    if let (count @ ..10, None) = (tally.count(), tally.docs()) {
        return out.bytes().extend_from_slice(&[separator, b'0' + count as u8, b'\n']);
    }
    out.bytes().push(separator);
    out.push_number(tally.count());
    if let Some(docs) = tally.docs() {
        out.bytes().push(separator);
        out.push_number(docs);
    }
    out.bytes().push(b'\n');
}

#[inline(always)]
fn sliced(mut text: Text<'_>, out: &mut Rows<'_>) -> Result<()> {
    while text.len() > SLICE {
        out.write_all(&text[..SLICE])?;
        text = text.slice(SLICE..text.len());
    }
    text.append_to(out.bytes());
    Ok(())
}

/// The offset of the first `wanted` byte from `start` on, or else the length. Shaped so that it vectorizes.
#[inline(always)]
pub fn find(text: Text<'_>, mut start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    while start < text.len() {
        let block = text.load::<16>(start);
        let found = u128::from_le_bytes(std::array::from_fn(|at| if wanted(block[at]) { 0xff } else { 0 }));
        start += found.trailing_zeros() as usize / 8;
        if found != 0 {
            break;
        }
    }
    start.min(text.len())
}

/// Whether CSV has an apostrophe before `key`.
#[inline(always)]
pub fn is_guarded(key: &[u8]) -> bool {
    key.first().is_some_and(|first| *first == b'\'' || FORMULA.contains(first))
}

/// Beyond RFC 4180: many spreadsheets also split at `;` or a tab, which must not lay a formula bare.
fn needs_quotes(key: &[u8]) -> bool {
    key.iter().any(|byte| b",\"\r\n".contains(byte))
        || key.windows(2).any(|pair| b";\t".contains(&pair[0]) && FORMULA.contains(&pair[1]))
}

fn json_escape(byte: u8, out: &mut Vec<u8>) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        0x08 => b'b',
        b'\t' => b't',
        b'\n' => b'n',
        0x0c => b'f',
        b'\r' => b'r',
        _ => {
            let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
            return out.extend_from_slice(&[b'\\', b'u', b'0', b'0', digit(byte >> 4), digit(byte & 15)]);
        }
    };
    out.extend_from_slice(&[b'\\', letter]);
}

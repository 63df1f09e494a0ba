//! Reading the lines of a count file in turn.

use super::agreement::Agreement;
use super::delimited::{SEPARATORS, has_count};
use super::layout::{Batch, Layout, last_cell};
use super::number::{self, is_number, quoted};
use crate::jobs::Format;
use crate::tokenize::Buffer;
use crate::{Chunk, Context, Emitter, Error, Result, Span, Text};

const BOM: &[u8] = "\u{feff}".as_bytes();
/// A header may have this many lines of titles above it.
const MOST_TITLES: usize = 20;
const ALL_UNIQ: &str = "every row is in the uniq format, which cannot be merged; if the keys do start with padded \
                        numbers, name the file .tsv";

/// What the lines so far say about a file.
#[derive(Clone, Default)]
struct Known {
    layout: Option<Layout>,
    titles: usize,
    /// What is wrong with the first title, unless a header follows.
    headless: Option<Error>,
    /// A header, a row or the file's name has shown that it is not in the uniq format.
    not_uniq: bool,
    /// The refusal of the file, unless that is shown.
    as_uniq: Option<Error>,
}

#[derive(Clone)]
pub struct FileReader {
    context: Context,
    agreement: Agreement,
    known: Known,
    rows: Batch,
    /// A key that does not stand in the text as it is.
    key: Buffer,
}

impl FileReader {
    pub fn new(context: &Context, agreement: Agreement) -> Self {
        let (known, rows) = Default::default();
        Self { context: context.clone(), agreement, known, rows, key: Buffer::new(context.budget()) }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Emits the rows among the next `lines` of `text`, which is that of `chunk` or a repaired copy.
    pub fn read(
        &mut self,
        chunk: &Chunk<'_>,
        text: Text<'_>,
        mut lines: &[Span],
        out: &mut Emitter<(u64, u64)>,
    ) -> Result<()> {
        self.rows.keys.clear();
        self.rows.values.clear();
        loop {
            if let Some(layout) = self.known.layout.filter(|_| self.known.not_uniq) {
                lines = &lines[layout.quick_rows(text, lines, &mut self.rows)..];
            }
            let Some(line) = lines.split_off_first() else {
                return out.emit_each(text, &self.rows.keys, &self.rows.values);
            };
            let place = || {
                // A repair moves offsets, but keeps the lines.
                let before = memchr::memchr_iter(b'\n', &text[..line.start as usize]).count();
                chunk.place(
                    memchr::memchr_iter(b'\n', &chunk.text).take(before).last().map_or(0, |end| end + 1),
                )
            };
            let line = &text[line.range()];
            match self.unusual(line, chunk) {
                Ok(Line::Row(numbers)) => {
                    let known = &mut self.known;
                    known.not_uniq = known.not_uniq
                        || !starts_as_uniq(line)
                        || Format::of(chunk.path) == Some(Format::Tsv);
                    if !known.not_uniq && line.starts_with(b" ") {
                        known.as_uniq.get_or_insert_with(|| Error::data(ALL_UNIQ).at(place()));
                    }
                    out.emit(&self.key[..], numbers)?;
                }
                Ok(Line::Title) => {
                    self.known.headless.get_or_insert_with(|| not_a_table(line).at(place()));
                }
                Ok(Line::Other) => {}
                Err(error) => return Err(self.known.headless.take().unwrap_or_else(|| error.at(place()))),
            }
        }
    }

    /// Ends the file.
    pub fn end(&mut self) -> Result<()> {
        self.key.reset();
        let Known { headless, not_uniq, as_uniq, .. } = std::mem::take(&mut self.known);
        headless.or(as_uniq.filter(|_| !not_uniq)).map_or(Ok(()), Err)
    }

    #[inline(never)]
    fn unusual(&mut self, line: &[u8], chunk: &Chunk<'_>) -> Result<Line> {
        if line.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'"' || SEPARATORS.contains(byte)) {
            return Ok(Line::Other);
        }
        if self.known.layout.is_none()
            && line.trim_ascii_end().contains(&b'\r')
            && !chunk.text.contains(&b'\n')
        {
            return Err(Error::data("lines end with CR alone: save the file with LF or CRLF"));
        }
        let layout = match self.known.layout.or_else(|| Layout::of_row(line)) {
            Some(layout) if self.known.headless.is_none() => layout,
            None if self.header(line, chunk)? => return Ok(Line::Other),
            None if self.known.titles < MOST_TITLES && !has_count(line) => {
                self.known.titles += 1;
                return Ok(Line::Title);
            }
            _ => return Err(not_a_table(line)),
        };
        self.key.reset();
        self.key.make_room(line.len())?;
        let (count, docs) = match layout.parse(line, &mut self.key, self.context.budget()) {
            Ok(numbers) => numbers,
            // Files may have been joined end to end.
            Err(_) if self.header(line.strip_prefix(BOM).unwrap_or(line), chunk)? => return Ok(Line::Other),
            Err(error) => return Err(error),
        };
        if self.key.contains(&b'\n') {
            return Err(Error::data(format_args!("the key {} holds a line break", quoted(&self.key))));
        }
        self.agreement.check(chunk.path, docs.is_some(), &self.context)?;
        self.known.layout = Some(layout.with_docs(docs.is_some()));
        Ok(Line::Row((count, docs.unwrap_or(0))))
    }

    /// Says whether `line` is a header, and if so reads what follows by it.
    fn header(&mut self, line: &[u8], chunk: &Chunk<'_>) -> Result<bool> {
        let named_csv = Format::of(chunk.path) == Some(Format::Csv);
        let Some(layout) = Layout::under(line, named_csv) else { return Ok(false) };
        self.known = Known { layout: Some(layout), not_uniq: true, ..Known::default() };
        self.agreement.check(chunk.path, layout.has_docs(), &self.context).map(|()| true)
    }
}

enum Line {
    /// Its key is in [`FileReader::key`].
    Row((u64, u64)),
    Title,
    /// A header, or a line with no content.
    Other,
}

/// Whether `line` starts with a number, padded to seven columns, and a space.
fn starts_as_uniq(line: &[u8]) -> bool {
    let padding = line.iter().take_while(|&&byte| byte == b' ').count();
    let end = padding + line[padding..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (end == 7 || end > 7 && padding == 0) && line.get(end) == Some(&b' ')
}

fn not_a_table(line: &[u8]) -> Error {
    let first_word = line.trim_ascii_start().split(|&byte| byte == b' ').next();
    let hint = match last_cell(line.trim_ascii_end()).map(|(_, cell)| number::parse(cell, "count")) {
        _ if line.starts_with(b" ") && first_word.is_some_and(is_number) => {
            "the uniq format cannot be merged".into()
        }
        Some(Err(cause)) => cause.to_string(),
        _ if line.starts_with(b"[") => "JSON must have one object a line, with no array around them".into(),
        _ => "in a folder, --exclude passes over other files".into(),
    };
    Error::data(format_args!(
        "{} is not KEY<TAB>COUNT, a whole JSON object or a header with token and count; {hint}",
        quoted(line)
    ))
}

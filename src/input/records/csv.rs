//! Rows under a header, as spreadsheets and databases save them.

use std::io::BufRead;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memrchr2};

use super::structured::{Complain, Syntax, lacks_field};
use super::window::Cuts;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::KIB;
use crate::base::text::Text;
use crate::input::InputFormat;
use crate::input::buffer::Fields;
use crate::input::decode::Lookahead;
use crate::input::origin::count_lines;
use crate::input::rules::Rules;

/// The header is sought in this much of a file, and then in this much.
const HEADS: [usize; 2] = [4 * KIB, 512 * KIB];
/// A title that holds the field's name is told from the header if they are within this many lines.
const MOST_TITLES: usize = 20;
/// A header that starts further down must fit one line: stray quotes can make each line the start of a row that
/// runs through all the rest.
const WRAPPED_WITHIN: usize = 2 * MOST_TITLES;

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    quotes: Quotes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quotes {
    Strict,
    /// Many tab-separated files quote nothing, so there a quote that is not closed is text.
    Lenient,
    Text,
}

#[derive(Clone, Default)]
struct Cell {
    range: Range<usize>,
    quoted: bool,
}

/// Why a row has no end.
enum Unended {
    /// More bytes will tell.
    Incomplete,
    /// The quote at this offset is not closed.
    Unclosed(usize),
}

fn after_spaces(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| byte == b' ').count()
}

fn next_line(bytes: &[u8], at: usize) -> Option<usize> {
    memchr2(b'\n', b'\r', &bytes[at..]).map(|end| at + end + 1)
}

impl Dialect {
    /// Visits the cells of the row at `at`, and returns where the next row starts. Unless the bytes are `whole`,
    /// more may follow them. A CRLF ends a row and then an empty one.
    #[inline]
    fn row(
        self,
        bytes: &[u8],
        mut at: usize,
        whole: bool,
        mut visit: impl FnMut(Cell),
    ) -> Result<usize, Unended> {
        loop {
            let (cell, end) = self.quoted_cell(bytes, at, whole)?.unwrap_or_else(|| {
                let end =
                    memchr3(self.separator, b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end);
                (Cell { range: at..end, quoted: false }, end)
            });
            visit(cell);
            match bytes.get(end) {
                Some(&byte) if byte == self.separator => at = end + 1,
                Some(_) => return Ok(end + 1),
                None if whole => return Ok(end),
                None => return Err(Unended::Incomplete),
            }
        }
    }

    /// The cell at `at` and its end, if quotes enclose all of it.
    #[inline]
    fn quoted_cell(self, bytes: &[u8], at: usize, whole: bool) -> Result<Option<(Cell, usize)>, Unended> {
        let open = after_spaces(bytes, at);
        if bytes.get(open) != Some(&b'"') || self.quotes == Quotes::Text {
            return Ok(None);
        }
        let lenient = self.quotes == Quotes::Lenient;
        let mut from = open + 1;
        while let Some(close) = memchr(b'"', &bytes[from..]).map(|close| from + close) {
            if bytes.get(close + 1) == Some(&b'"') {
                from = close + 2;
                continue;
            }
            let end = after_spaces(bytes, close + 1);
            if bytes.get(end).is_none_or(|byte| [self.separator, b'\n', b'\r'].contains(byte)) {
                return Ok(Some((Cell { range: open + 1..close, quoted: true }, end)));
            }
            // As in `"Hello" she said`, unless the quote belongs to a later row.
            let is_text = lenient || next_line(&bytes[..close], open).is_none();
            return if is_text { Ok(None) } else { Err(Unended::Unclosed(open)) };
        }
        match (whole, lenient) {
            (false, _) => Err(Unended::Incomplete),
            (true, false) => Err(Unended::Unclosed(open)),
            (true, true) => Ok(None),
        }
    }

    /// The names in the row at `at`, and its end.
    fn names(self, head: &[u8], at: usize, whole: bool) -> Option<(Vec<Range<usize>>, usize)> {
        let mut names = Vec::new();
        let end = self.row(head, at, whole, |cell| names.push(cell.range)).ok()?;
        Some((names, end))
    }

    /// The cells in the row at `at` that are not blank, and its end.
    fn filled(self, head: &[u8], at: usize) -> (Vec<String>, usize) {
        let (names, end) = self.names(head, at, true).unwrap_or((Vec::new(), head.len()));
        let names = names.into_iter().map(|name| String::from_utf8_lossy(&head[name]).trim().to_owned());
        (names.filter(|name| !name.is_empty()).collect(), end)
    }
}

fn comparable(name: &[u8]) -> String {
    String::from_utf8_lossy(name).replace("\"\"", "\"").trim().to_lowercase()
}

/// The error for a header of `names`, which lacks a field.
fn lacks_any(names: &[String], rules: &Rules) -> Error {
    let is_absent = |field: &&String| {
        names.iter().all(|name| comparable(name.as_bytes()) != comparable(field.as_bytes()))
    };
    lacks_field(rules.fields.iter().find(is_absent).unwrap_or(&rules.fields[0]), names)
}

pub struct Csv {
    dialect: Dialect,
    /// The column of each wanted field.
    columns: Vec<usize>,
    width: usize,
}

impl Csv {
    /// Consumes the header and whatever is above it, and says how many lines that was.
    pub fn read_header(source: &mut Lookahead, format: InputFormat, rules: &Rules) -> Result<(Self, u64)> {
        // Of separators that give as many columns, the last is taken.
        let (separators, quotes): (&[u8], _) = match format {
            InputFormat::Tsv => (b"|;,\t", Quotes::Lenient),
            InputFormat::UnquotedTsv => (b"\t", Quotes::Text),
            _ => (b"|\t;,", Quotes::Strict),
        };
        let dialects: Vec<_> = separators.iter().map(|&separator| Dialect { separator, quotes }).collect();
        for size in HEADS {
            let head = source.peek(size)?;
            let whole = head.len() < size;
            let deep = line_starts(head).nth(WRAPPED_WITHIN).unwrap_or(head.len());
            let header_at = |at| {
                let line = next_line(head, at).filter(|_| at >= deep);
                let (head, whole) = line.map_or((head, whole), |end| (&head[..end], false));
                let headers =
                    dialects.iter().filter_map(|&dialect| Self::under(dialect, head, at, whole, rules));
                headers.max_by_key(|(csv, _)| csv.width).map(|(csv, end)| (csv, at, end))
            };
            let header = line_starts(head).find_map(header_at).map(|first| {
                let below = line_starts(head).skip_while(|&at| at < first.2).take(MOST_TITLES);
                let next = below.filter_map(header_at).next();
                next.filter(|(csv, at, end)| csv.has_title(head, first.1, *at..*end)).unwrap_or(first)
            });
            let header = header
                .map(|(csv, at, end)| csv.check_is_header(head, at, rules).map(|()| (csv, end)))
                .transpose()?;
            let empty = || (Self { dialect: dialects[0], columns: Vec::new(), width: 0 }, 0);
            if let Some((csv, end)) = header.or_else(|| (whole && head.trim_ascii().is_empty()).then(empty)) {
                let lines = count_lines(&head[..end], b'\n');
                source.consume(end);
                return Ok((csv, lines));
            }
        }
        source.soundness()?;
        // The header is likely the first of the top rows that is as wide as any.
        let head = source.peek(HEADS[1])?;
        let rows = line_starts(head)
            .take(4)
            .flat_map(|at| dialects.iter().map(move |dialect| dialect.filled(head, at).0));
        let names = rows.min_by_key(|names| std::cmp::Reverse(names.len())).unwrap_or_default();
        Err(lacks_any(&names, rules))
    }

    /// Whether the line at `title`, though it holds the fields too, only stands above this `header`: it starts in
    /// the first column, no line from there on has as many names, and the table goes on below.
    fn has_title(&self, head: &[u8], title: usize, header: Range<usize>) -> bool {
        let cells = |at| self.dialect.names(head, at, true).map_or(Vec::new(), |(cells, _)| cells);
        let is_name = |cell: &&String| cell.contains(char::is_alphabetic);
        let names = |at| self.dialect.filled(head, at).0.iter().filter(is_name).count();
        let mut above = line_starts(head).skip_while(|&at| at < title).take_while(|&at| at < header.start);
        cells(title).first().is_some_and(|cell| !cell.is_empty())
            && names(header.start) > 1
            && above.by_ref().take(WRAPPED_WITHIN).all(|at| names(at) < names(header.start))
            && above.next().is_none()
            && line_starts(head).find(|&at| at >= header.end).is_none_or(|at| cells(at).len() > 1)
    }

    /// Whether a quoted `cell`, in a row of `width` cells, may as well be two bare quotes and what lies between.
    fn is_doubtful(&self, cell: &[u8], width: usize) -> bool {
        let (spans_cells, spans_rows) =
            (cell.contains(&self.dialect.separator), next_line(cell, 0).is_some());
        if spans_rows { spans_cells || self.width == 1 } else { spans_cells && width < self.width }
    }

    /// Refuses a row of data in which a value happens to be the name of the field. Such a row lies inside a
    /// table, while titles and notes are narrower than the header or have an empty row under them.
    fn check_is_header(&self, head: &[u8], start: usize, rules: &Rules) -> Result<()> {
        let least = self.dialect.filled(head, start).0.len().max(2);
        let (mut at, mut top) = (0, None);
        while at < start {
            let (names, end) = self.dialect.filled(head, at);
            if end > start && self.dialect.names(head, at, true).is_some() {
                let line = count_lines(&head[..start], b'\n') + 1;
                return Err(Error::new(
                    ErrorKind::Unsuited,
                    format_args!(
                        "line {line} holds the field's name, but is inside a quoted cell; delete the rows above the header"
                    ),
                ));
            }
            if names.is_empty() {
                top = None;
            } else if names.len() >= least {
                top.get_or_insert(names);
            }
            at = end + usize::from(head[end - 1..].starts_with(b"\r\n"));
        }
        let Some(names) = top else { return Ok(()) };
        let (line, error) = (count_lines(&head[..start], b'\n') + 1, lacks_any(&names, rules));
        let message = format_args!(
            "{error} (line {line} holds that name, but is under a row as wide, so is not the header; if that row is a \
             title, delete it or put an empty row under it)"
        );
        Err(Error::new(error.kind(), message))
    }

    /// The format whose header is the row at `at`, if that holds every field, and the end of the row.
    fn under(dialect: Dialect, head: &[u8], at: usize, whole: bool, rules: &Rules) -> Option<(Self, usize)> {
        let (names, end) = dialect.names(head, at, whole)?;
        let column = |field: &String| {
            let exact = names.iter().position(|name| head[name.clone()] == *field.as_bytes());
            let wanted = comparable(field.as_bytes());
            exact.or_else(|| names.iter().position(|name| comparable(&head[name.clone()]) == wanted))
        };
        let columns = rules.fields.iter().map(column).collect::<Option<_>>()?;
        Some((Self { dialect, columns, width: names.len() }, end))
    }
}

/// Where the lines that are not empty start.
fn line_starts(head: &[u8]) -> impl Iterator<Item = usize> {
    let starts = std::iter::successors(Some(0), |&at| next_line(head, at));
    starts.filter(|&at| !matches!(head.get(at), None | Some(b'\n' | b'\r')))
}

impl Cuts for Csv {
    fn last(&self, bytes: &[u8], _: usize) -> Option<usize> {
        if memchr(b'"', bytes).is_none() {
            return memrchr2(b'\n', b'\r', bytes).map(|at| at + 1);
        }
        let next_row = |&at: &usize| match self.dialect.row(bytes, at, false, |_| {}) {
            Ok(end) => Some(end),
            Err(Unended::Incomplete) => None,
            Err(Unended::Unclosed(quote)) => next_line(bytes, quote),
        };
        std::iter::successors(next_row(&0), next_row).last()
    }
}

impl Syntax for Csv {
    fn record_name(&self) -> &'static str {
        "a row (or a quote that is never closed)"
    }

    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()> {
        let (mut at, mut cells) = (0, vec![Cell::default(); self.columns.len()]);
        let mut quoted = Vec::new();
        while let Some(&first) = piece.get(at) {
            if matches!(first, b'\n' | b'\r') {
                at += 1;
                continue;
            }
            let (mut column, mut too_wide) = (0, false);
            cells.fill(Cell::default());
            let end = self.dialect.row(&piece, at, true, |cell| {
                too_wide |= column >= self.width && !piece[cell.range.clone()].trim_ascii().is_empty();
                for (wanted, _) in
                    cells.iter_mut().zip(&self.columns).filter(|&(_, &wanted)| wanted == column)
                {
                    *wanted = cell.clone();
                }
                if cell.quoted && self.dialect.quotes == Quotes::Lenient && column < self.width {
                    quoted.push(cell.range);
                }
                column += 1;
            });
            let doubtful = quoted.drain(..).any(|cell| self.is_doubtful(&piece[cell], column));
            match end {
                Ok(_) if doubtful => complain(
                    at,
                    &"two quotes may be text, or enclose one cell that spans others; give --input-format \
                      unquoted-tsv if quotes are text, or --input-format csv if they enclose cells",
                )?,
                Ok(_) if too_wide => complain(
                    at,
                    &format_args!(
                        "the row has text beyond the header's last column; a cell that holds {:?} needs quotes",
                        char::from(self.dialect.separator)
                    ),
                )?,
                Ok(_) => append(&piece, &cells, out)?,
                Err(Unended::Unclosed(quote)) => {
                    complain(quote, &"a quote is not closed")?;
                    at = quote;
                }
                Err(Unended::Incomplete) => {}
            }
            at = end.ok().or_else(|| next_line(&piece, at)).unwrap_or(piece.len());
        }
        Ok(())
    }
}

fn append(piece: &[u8], cells: &[Cell], out: &mut Fields) -> Result<()> {
    for cell in cells {
        let mut text = &piece[cell.range.clone()];
        while let Some(quote) = memchr(b'"', text).filter(|_| cell.quoted) {
            out.text.extend(&text[..=quote])?;
            text = &text[quote + 2..];
        }
        out.text.extend(text)?;
        out.end_field()?;
    }
    out.end_record()
}

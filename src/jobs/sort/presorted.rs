//! Input that is meant to be sorted already: checking it, and merging it. Both take a file as one record.
//!
//! A merge takes the least of the files' next lines, from the earliest file on a tie. Where a file is out of
//! order, its smaller lines thus follow right behind the greatest line before them. That is a stable sort by
//! each file's running maximum, which needs no file to be open beside another, however many there are.

use std::mem::{replace, swap};

use super::batch::{Keying, Position, whole_lines};
use super::layout::{Layout, SLACK, split_text};
use super::ties::{after_position, put_line};
use crate::key::Encode;
use crate::tokenize::{Buffer, Scanner};
use crate::{Chunk, Context, Emitter, Error, Framing, Mapper, Reducer, Result, Rows, Span, Text, Values};

/// A disordered line is quoted up to this many bytes.
const LONGEST_QUOTE: usize = 1000;

/// The rank of the latest line, and of an earlier one to compare it with. No rank is empty.
#[derive(Clone)]
struct Ranks {
    earlier: Buffer,
    latest: Buffer,
}

impl Ranks {
    fn new(context: &Context) -> Self {
        Self { earlier: Buffer::new(context.budget()), latest: Buffer::new(context.budget()) }
    }

    /// Compares `line` with the earlier one, whose place it takes unless it is less.
    #[inline(always)]
    fn climb(&mut self, layout: &Layout, line: Text<'_>) -> Result<std::cmp::Ordering> {
        self.latest.reset();
        layout.put_rank(line, &mut self.latest)?;
        let ordering = self.latest.cmp(&self.earlier);
        if ordering.is_gt() {
            swap(&mut self.earlier, &mut self.latest);
        }
        Ok(ordering)
    }
}

/// Fails at the first line that is out of order.
#[derive(Clone)]
pub(super) struct Check {
    layout: Layout,
    strict: bool,
    scanner: Scanner,
    ranks: Option<Ranks>,
    /// The lines of this file so far.
    lines: u64,
    within_file: bool,
}

impl Check {
    pub fn new(layout: Layout, strict: bool) -> Self {
        Self { layout, strict, scanner: Scanner::default(), ranks: None, lines: 0, within_file: false }
    }
}

impl Mapper<()> for Check {
    fn framing(&self) -> Framing {
        whole_lines()
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.ranks = Some(Ranks::new(context));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, _: &mut Emitter<()>) -> Result<()> {
        let ranks = self.ranks.as_mut().expect("setup runs before map");
        if !replace(&mut self.within_file, chunk.continues) {
            self.lines = 0;
        }
        self.scanner.terminated(chunk.text, self.layout.terminator, |lines| {
            for line in lines.iter().map(|line| chunk.text.slice(line.range())) {
                self.lines += 1;
                let ordering = ranks.climb(&self.layout, line)?;
                if ordering.is_lt() || self.strict && ordering.is_eq() {
                    let (path, number) = (chunk.path.display(), self.lines);
                    return Err(Error::data(format_args!("{path}:{number}: disorder: {}", quote(&line))));
                }
            }
            Ok(())
        })
    }
}

fn quote(line: &[u8]) -> String {
    String::from_utf8_lossy(&line[..line.len().min(LONGEST_QUOTE)]).into_owned()
        + if line.len() > LONGEST_QUOTE { "..." } else { "" }
}

/// The key is the rank of the file's greatest line so far, then the position. Unless the rank holds this very
/// line, a mark and the line follow.
#[derive(Clone, Default)]
pub(super) struct ByMaximum {
    ranks: Option<Ranks>,
    within_file: bool,
}

impl Keying for ByMaximum {
    type Value = ();

    fn begin_chunk(&mut self, chunk: &Chunk<'_>, context: &Context) {
        if !replace(&mut self.within_file, chunk.continues) {
            self.ranks = Some(Ranks::new(context));
        }
    }

    #[inline(always)]
    fn put(&mut self, layout: &Layout, line: Text<'_>, at: Position, key: &mut Buffer) -> Result<()> {
        let ranks = self.ranks.as_mut().expect("a chunk has begun");
        let in_order = ranks.climb(layout, line)?.is_ge();
        key.make_room(ranks.earlier.len() + SLACK)?;
        key.extend_from_slice(&ranks.earlier);
        at.encode(key);
        if in_order && layout.last_resort {
            return Ok(());
        }
        key.push(0);
        put_line(line, key)
    }

    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<()>) -> Result<()> {
        out.emit_all(text, keys, ())
    }
}

/// Writes the line of a [`ByMaximum`] key; if `unique`, only when it differs from the line before.
#[derive(Clone)]
pub(super) struct Merged {
    layout: Layout,
    unique: bool,
    ranks: Option<Ranks>,
}

impl Merged {
    pub fn new(layout: Layout, unique: bool) -> Self {
        Self { layout, unique, ranks: None }
    }
}

impl Reducer<()> for Merged {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.ranks = self.unique.then(|| Ranks::new(context));
        Ok(())
    }

    fn reduce(&mut self, key: Text<'_>, _: Values<'_, ()>, out: &mut Rows<'_>) -> Result<()> {
        let (layout, out) = (&self.layout, out.bytes());
        let (start, rest) = (out.len(), layout.after_keys(key)?);
        let (ranked, rest) =
            if layout.last_resort { split_text(rest, layout.reverse)? } else { (rest, rest) };
        match after_position(rest)? {
            marked if marked.is_empty() => layout.restore(ranked, out),
            marked => marked.slice(1..marked.len()).append_to(out),
        }
        if let Some(ranks) = &mut self.ranks {
            let end = out.len();
            let ordering = ranks.climb(layout, Text::pad(out).slice(start..end))?;
            if ordering.is_lt() {
                swap(&mut ranks.earlier, &mut ranks.latest);
            }
            out.truncate(if ordering.is_eq() { start } else { end });
            if ordering.is_eq() {
                return Ok(());
            }
        }
        out.push(layout.terminator);
        Ok(())
    }
}

//! Input that is meant to be sorted already: checking it, and merging it. Both take a file as one record.
//!
//! A merge takes the least of the files' next lines, from the earliest file on a tie. Where a file is out of
//! order, its smaller lines thus follow right behind the greatest line before them. That is a stable sort by
//! each file's running maximum, which needs no file to be open beside another, however many there are.

use std::mem::{replace, swap};
use std::ops::Range;

use super::batch::{Batch, Position, position, whole_lines};
use super::field::find;
use super::layout::{Layout, SLACK, split_text};
use super::ties::{after_position, put_line};
use crate::key::Encode;
use crate::tokenize::{Buffer, Scanner};
use crate::{Chunk, Context, Emitter, Error, Framing, Mapper, Reducer, Result, Rows, Text, Values};

/// A disordered line is quoted up to this many bytes.
const LONGEST_QUOTE: usize = 1000;
/// Lines out of order share a key until they take this many bytes, or half as many as its rank.
const STRAY_BYTES: usize = 1024;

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

    /// Compares `line`, which becomes the latest, with the earlier one.
    #[inline(always)]
    fn compare(&mut self, layout: &Layout, line: Text<'_>) -> Result<std::cmp::Ordering> {
        self.latest.reset();
        layout.put_rank(line, &mut self.latest)?;
        Ok(self.latest.cmp(&self.earlier))
    }

    /// Makes the latest line the one that the next is compared with.
    #[inline(always)]
    fn advance(&mut self) {
        swap(&mut self.earlier, &mut self.latest);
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
            ranks.earlier.reset();
        }
        self.scanner.terminated(chunk.text, self.layout.terminator, |lines| {
            for line in lines.iter().map(|line| chunk.text.slice(line.range())) {
                self.lines += 1;
                let ordering = ranks.compare(&self.layout, line)?;
                ranks.advance();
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

/// The key is the rank of the file's greatest line so far, then a position. Unless the rank holds the very line, a
/// mark and one or more lines follow.
#[derive(Clone)]
pub(super) struct ByMaximum {
    layout: Layout,
    scanner: Scanner,
    working: Option<(Ranks, Batch)>,
    within_file: bool,
    /// Where the present stretch of lines in order began. Equal lines within it get equal keys, and are counted.
    stretch: Option<Position>,
}

impl ByMaximum {
    pub fn new(layout: Layout) -> Self {
        Self { layout, scanner: Scanner::default(), working: None, within_file: false, stretch: None }
    }
}

impl Mapper<u64> for ByMaximum {
    fn framing(&self) -> Framing {
        whole_lines()
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.working = Some((Ranks::new(context), Batch::new(context)));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        let Self { layout, scanner, working, within_file, stretch } = self;
        let (ranks, batch) = working.as_mut().expect("setup runs before map");
        if !replace(within_file, chunk.continues) {
            ranks.earlier.reset();
            *stretch = None;
        }
        let mut put = |rank: &[u8], at: Position, lines: Range<usize>, spelled_out: bool| {
            batch.bytes.make_room(rank.len() + SLACK)?;
            batch.bytes.extend_from_slice(rank);
            at.encode(&mut batch.bytes);
            if spelled_out {
                batch.bytes.push(0);
                put_line(chunk.text.slice(lines.clone()), &mut batch.bytes)?;
            }
            match batch.end_key(chunk, lines.start)? {
                true => batch.drain(|text, keys| out.emit_all(text, keys, 1)),
                false => Ok(()),
            }
        };
        // Lines out of order wait here, so that a long rank is not repeated for each of many short lines.
        let mut strays: Option<Range<usize>> = None;
        scanner.terminated(chunk.text, layout.terminator, |lines| {
            lines.iter().map(|line| line.range()).try_for_each(|line| {
                let ordering = ranks.compare(layout, chunk.text.slice(line.clone()))?;
                let room = STRAY_BYTES.max(ranks.earlier.len() / 2);
                if let Some(strays) =
                    strays.take_if(|strays| ordering.is_ge() || line.end - strays.start > room)
                {
                    put(&ranks.earlier, position(chunk, strays.start), strays, true)?;
                }
                if ordering.is_lt() {
                    *stretch = None;
                    strays.get_or_insert(line.clone()).end = line.end;
                    return Ok(());
                }
                ranks.advance();
                let at = position(chunk, line.start);
                let at = if layout.last_resort { *stretch.get_or_insert(at) } else { at };
                put(&ranks.earlier, at, line, !layout.last_resort)
            })
        })?;
        strays.map_or(Ok(()), |strays| put(&ranks.earlier, position(chunk, strays.start), strays, true))?;
        batch.drain(|text, keys| out.emit_all(text, keys, 1))
    }
}

/// Writes the lines of a [`ByMaximum`] key; if `unique`, only those that differ from the line before.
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

    /// Ends the line that `put` appends, or takes it back if it is an unwanted repeat.
    #[inline(always)]
    fn write(&mut self, out: &mut Rows<'_>, put: impl FnOnce(&Layout, &mut Vec<u8>)) -> Result<()> {
        let bytes = out.bytes();
        let start = bytes.len();
        put(&self.layout, bytes);
        if let Some(ranks) = &mut self.ranks {
            let end = bytes.len();
            let repeats = ranks.compare(&self.layout, Text::pad(bytes).slice(start..end))?.is_eq();
            ranks.advance();
            bytes.truncate(if repeats { start } else { end });
            if repeats {
                return Ok(());
            }
        }
        bytes.push(self.layout.terminator);
        out.end_row()
    }
}

impl Reducer<u64> for Merged {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.ranks = self.unique.then(|| Ranks::new(context));
        Ok(())
    }

    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, counts: Values<'_, u64>, out: &mut Rows<'_>) -> Result<()> {
        let (layout, rest) = (&self.layout, self.layout.after_keys(key)?);
        let (ranked, rest) =
            if layout.last_resort { split_text(rest, layout.reverse)? } else { (rest, rest) };
        let marked = after_position(rest)?;
        if marked.is_empty() {
            let count = if self.unique { 1 } else { counts.sum() };
            return (0..count)
                .try_for_each(|_| self.write(out, |layout, bytes| layout.restore(ranked, bytes)));
        }
        let mut start = 1;
        while start <= marked.len() {
            let end = find(marked, start, [self.layout.terminator]);
            self.write(out, |_, bytes| marked.slice(start..end).append_to(bytes))?;
            start = end + 1;
        }
        Ok(())
    }
}

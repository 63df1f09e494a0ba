//! The keys and reducers for each way of treating lines whose sort keys are equal.

use super::batch::{Keying, Position, whole_lines};
use super::layout::{Layout, SLACK, damaged};
use crate::key::{Decode, Encode};
use crate::tokenize::{Buffer, Scanner};
use crate::{Chunk, Emitter, Framing, Mapper, Reducer, Result, Rows, Span, Text, Values};

/// Appends `line` as it is.
#[inline(always)]
pub(super) fn put_line(line: Text<'_>, key: &mut Buffer) -> Result<()> {
    key.make_room(line.len() + SLACK)?;
    line.append_to(key);
    Ok(())
}

/// What follows the position at the front of `text`.
#[inline(always)]
pub(super) fn after_position(text: Text<'_>) -> Result<Text<'_>> {
    let mut rest = text.bytes();
    Position::decode(&mut rest).ok_or_else(damaged)?;
    Ok(text.slice(text.len() - rest.len()..text.len()))
}

/// Counts lines that sort as they are, with no copy.
#[derive(Clone)]
pub(super) struct Plain {
    pub terminator: u8,
    pub scanner: Scanner,
}

impl Mapper<u64> for Plain {
    fn framing(&self) -> Framing {
        whole_lines()
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        self.scanner.terminated(chunk.text, self.terminator, |lines| out.emit_all(chunk.text, lines, 1))
    }
}

/// Ties are broken by the whole line, so equal keys are equal lines, and are counted.
#[derive(Clone)]
pub(super) struct ByLine;

impl Keying for ByLine {
    type Value = u64;

    #[inline(always)]
    fn put(&mut self, layout: &Layout, line: Text<'_>, _: Position, key: &mut Buffer) -> Result<()> {
        if layout.reverse {
            return layout.put_rank(line, key);
        }
        // Nothing follows the line, so in ascending order it needs no encoding.
        layout.put_keys(line, key)?;
        put_line(line, key)
    }

    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<u64>) -> Result<()> {
        out.emit_all(text, keys, 1)
    }
}

/// Writes the line of a [`Plain`] or [`ByLine`] key as often as it was counted, or once.
#[derive(Clone)]
pub(super) struct Repeat {
    pub layout: Layout,
    pub unique: bool,
}

impl Reducer<u64> for Repeat {
    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, mut counts: Values<'_, u64>, out: &mut Rows<'_>) -> Result<()> {
        let line = self.layout.after_keys(key)?;
        let mut left = if self.unique { 1 } else { counts.next().unwrap_or(1) };
        loop {
            if self.layout.reverse {
                self.layout.restore(line.slice(0..line.len() - 1), out.bytes());
            } else {
                line.append_to(out.bytes());
            }
            out.bytes().push(self.layout.terminator);
            if left <= 1 {
                return Ok(());
            }
            left -= 1;
            out.end_row()?;
        }
    }
}

/// Ties keep their input order: the position comes between the sort keys and the line.
#[derive(Clone)]
pub(super) struct ByPosition;

impl Keying for ByPosition {
    type Value = ();

    #[inline(always)]
    fn put(&mut self, layout: &Layout, line: Text<'_>, at: Position, key: &mut Buffer) -> Result<()> {
        layout.put_keys(line, key)?;
        at.encode(key);
        put_line(line, key)
    }

    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<()>) -> Result<()> {
        out.emit_all(text, keys, ())
    }
}

/// Writes the line of a [`ByPosition`] key.
#[derive(Clone)]
pub(super) struct Positioned(pub Layout);

impl Reducer<()> for Positioned {
    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, _: Values<'_, ()>, out: &mut Rows<'_>) -> Result<()> {
        after_position(self.0.after_keys(key)?)?.append_to(out.bytes());
        out.bytes().push(self.0.terminator);
        Ok(())
    }
}

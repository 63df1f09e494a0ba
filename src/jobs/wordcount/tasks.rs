//! The mapper and the reducer.

use std::num::NonZeroU32;

use memchr::memchr_iter;

use super::WordCount;
use super::parts::{self, HEADER};
use crate::tokenize::{Buffer, Repair, Scanner};
use crate::{Chunk, Context, Counter, Cut, Emitter, Framing, Mapper, Reducer, Result, Rows, Text, Values};

/// Emits the words of text as Java decodes it, and counts its lines.
#[derive(Clone, Default)]
pub(super) struct Words {
    scanner: Scanner,
    lines: Counter,
    repaired: Option<Buffer>,
    /// Whether the chunks so far stop within a line.
    within_line: bool,
}

impl Mapper<u64> for Words {
    fn framing(&self) -> Framing {
        Framing { cut: Cut::Blank, keep_records_together: true, ..Framing::default() }
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.lines = context.counter(WordCount::LINES);
        self.repaired = Some(Buffer::new(context.budget()));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        let open = chunk.text.last().map_or(self.within_line, |last| !b"\r\n".contains(last));
        self.within_line = open && chunk.continues;
        self.lines.add(line_ends(&chunk.text) + u64::from(open && !chunk.continues));

        let text = Repair::Java.apply(chunk.text, self.repaired.as_mut().expect("setup runs before map"))?;
        self.scanner.whitespace(text, |words| out.emit_all(text, words, 1))
    }
}

fn line_ends(text: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

/// Writes a row for each word. With several parts, a header in front says whose it is.
#[derive(Clone)]
pub(super) struct Rower {
    pub reducers: NonZeroU32,
    pub separator: String,
}

impl Reducer<u64> for Rower {
    #[inline(always)]
    fn reduce(&mut self, word: Text<'_>, counts: Values<'_, u64>, out: &mut Rows<'_>) -> Result<()> {
        let (start, dealt) = (out.bytes().len(), self.reducers.get() > 1);
        if dealt {
            out.bytes().extend_from_slice(&[0; HEADER]);
        }
        word.append_to(out.bytes());
        match *self.separator.as_bytes() {
            [byte] => out.bytes().push(byte),
            ref bytes => out.bytes().extend_from_slice(bytes),
        }
        out.push_number(counts.sum());
        out.bytes().push(b'\n');
        if dealt {
            parts::address(&mut out.bytes()[start..], partition(&word, self.reducers));
        }
        Ok(())
    }
}

/// The part that Hadoop's `HashPartitioner` picks. Java's bytes are signed.
#[inline(always)]
fn partition(word: &[u8], reducers: NonZeroU32) -> u32 {
    let hash =
        word.iter().fold(1i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.cast_signed().into()));
    (hash & i32::MAX).cast_unsigned() % reducers
}

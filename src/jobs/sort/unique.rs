//! Keeping only the first of the lines whose sort keys are equal. The key is the sort keys alone, and the line is
//! the value.

use super::batch::{Keying, Position, position};
use super::layout::Layout;
use crate::tokenize::Buffer;
use crate::{Chunk, Context, Emitter, Reducer, Result, Rows, Span, Text, Values};

/// A line with its position.
pub(super) type Candidate = (Position, Box<[u8]>);

/// A key padded with zeros, and its length in the last byte.
type Slot = [u128; 2];

/// Each mapper's [`First::recent`] takes at most this part of its share of memory, and stays in the cache.
const SHARE: usize = 32;
const MOST_SLOTS: usize = 1 << 15;
/// After a chunk in which it dropped fewer than one line in four, it is left alone for this many.
const REST: usize = 15;

/// Emits each line that may be the first with its keys.
#[derive(Clone, Default)]
pub(super) struct First {
    lines: Vec<Candidate>,
    /// Some short keys of earlier lines, by hash. They spare most repeats the cost of a value that owns memory.
    recent: Option<Buffer<Slot>>,
    /// Where the latest chunk starts.
    latest: Position,
    /// The lines of that chunk that were looked for, and those that were found.
    tried: usize,
    found: usize,
    /// The chunks until `recent` is used again.
    resting: usize,
}

impl First {
    /// Notes `key`, and says whether it is known to have come before.
    #[inline(always)]
    fn repeats(&mut self, key: Text<'_>) -> bool {
        let Some(recent) = self.recent.as_mut().filter(|_| key.len() < size_of::<Slot>()) else {
            return false;
        };
        let half = |at: usize| {
            let bytes = key.len().saturating_sub(at).min(16) as u32;
            let beyond = u128::MAX.unbounded_shl(8 * bytes);
            u128::from_le_bytes(*key.load(at.min(key.len()))) & !beyond
        };
        let slot = [half(0), half(16) | (key.len() as u128) << 120];
        let index = HASHER.hash_one(slot) as usize & (recent.len() - 1);
        let found = std::mem::replace(&mut recent[index], slot) == slot;
        (self.tried, self.found) = (self.tried + 1, self.found + usize::from(found));
        found
    }
}

/// A collision costs only the saving, so the seeds need not be secret.
const HASHER: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);

impl Keying for First {
    type Value = Candidate;

    fn begin_chunk(&mut self, chunk: &Chunk<'_>, context: &Context) -> Result<()> {
        self.resting = if 4 * self.found < self.tried { REST } else { self.resting.saturating_sub(1) };
        (self.tried, self.found) = (0, 0);
        let recent = self.recent.get_or_insert_with(|| Buffer::new(context.budget()));
        // A line may be dropped only for one that stands before it in the input.
        if std::mem::replace(&mut self.latest, position(chunk, 0)) > position(chunk, 0) {
            recent.clear();
        }
        let slots = context.budget().limit() / context.sizing().threads / SHARE / size_of::<Slot>();
        recent.fill_to(1 << slots.clamp(1, MOST_SLOTS).ilog2(), Slot::default())
    }

    #[inline(always)]
    fn put(&mut self, layout: &Layout, line: Text<'_>, at: Position, key: &mut Buffer) -> Result<()> {
        let start = key.len();
        layout.put_keys(line, key)?;
        let end = key.len();
        let repeats = self.resting == 0 && self.repeats(Text::pad(key).slice(start..end));
        key.truncate(if repeats { start } else { end });
        if !repeats {
            self.lines.push((at, line.bytes().into()));
        }
        Ok(())
    }

    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<Candidate>) -> Result<()> {
        out.emit_each(text, keys, &self.lines)?;
        self.lines.clear();
        Ok(())
    }
}

pub(super) fn keep_first(kept: &mut Candidate, other: Candidate) {
    if other.0 < kept.0 {
        *kept = other;
    }
}

/// Writes the line that [`keep_first`] kept, and the terminator.
#[derive(Clone)]
pub(super) struct Kept(pub u8);

impl Reducer<Candidate> for Kept {
    fn reduce(&mut self, _: Text<'_>, kept: Values<'_, Candidate>, out: &mut Rows<'_>) -> Result<()> {
        for (_, line) in kept {
            out.bytes().extend_from_slice(&line);
            out.bytes().push(self.0);
        }
        Ok(())
    }
}

//! Reading the entries of one source.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::code::{COLUMN, Code, LEADING};
use crate::base::error::{Error, Result};
use crate::base::simd::prefetch;
use crate::base::text::{OwnedText, Span, Text};
use crate::contract::value::Value;
use crate::run::{self, Source, Unpacker};

/// Stands at one entry, with the code of the next ready, so that the tree never waits for decoding.
#[repr(C, align(64))]
pub struct Cursor<V> {
    /// The next entry: its code, the bytes it shares with `key`, and where the rest of its key lies in `block`.
    code: Code,
    shared: u32,
    rest: Span,
    number: u32,
    key: OwnedText,
    block: OwnedText,
    pub value: Option<V>,
    source: Option<Arc<dyn Source>>,
    position: u64,
    /// Where the last two blocks were loaded from. The entry that it stands at is in one of them.
    loaded: [u64; 2],
}

#[cold]
fn malformed() -> Error {
    Error::data("a run holds a malformed entry")
}

impl<V: Value> Cursor<V> {
    /// A cursor with no source holds the bound of a range.
    pub fn new(number: usize, source: Option<Arc<dyn Source>>) -> Self {
        let shape = source.as_ref().map(|source| source.shape()).unwrap_or_default();
        Self {
            code: Code::end(number),
            shared: 0,
            rest: Span::default(),
            number: number as u32,
            key: OwnedText::with_room(shape.longest_key),
            block: OwnedText::with_room(shape.largest_block),
            value: None,
            source,
            position: 0,
            loaded: [0; 2],
        }
    }

    #[inline(always)]
    pub fn key(&self) -> Text<'_> {
        self.key.text()
    }

    #[inline(always)]
    fn number(&self) -> usize {
        self.number as usize
    }

    /// Stands at `bound`, and returns its code relative to nothing.
    pub fn hold(&mut self, bound: &[u8]) -> Code {
        self.key.refill(|key| key.extend(bound));
        Code::of(self.key(), 0, self.number())
    }

    /// Moves to the first key from `position` on that is not below `lower`, and returns its code relative to nothing.
    #[inline(always)]
    pub fn seek(&mut self, position: u64, lower: Text<'_>, unpacker: &mut Unpacker) -> Result<Code> {
        // Ranges ascend, so a long stretch without marks need not be read from its start for each.
        let position = position.max(self.loaded[0]);
        (self.position, self.loaded) = (position, [position; 2]);
        self.key.splice(0, lower.slice(0..0));
        self.load(unpacker)?;
        // A key that shares more with the one before than that did with `lower` is below it too.
        let mut matched = 0;
        loop {
            let below = self.shared as usize > matched;
            if self.advance(unpacker)?.is_end() {
                return Ok(Code::end(self.number()));
            }
            if !below {
                matched = run::shared_prefix(self.key(), lower);
                if self.key().get(matched) >= lower.get(matched) {
                    return Ok(Code::of(self.key(), 0, self.number()));
                }
            }
        }
    }

    /// Moves to the next entry, and returns its code relative to the one before.
    #[inline(always)]
    pub fn advance(&mut self, unpacker: &mut Unpacker) -> Result<Code> {
        let code = self.code;
        if code.is_end() {
            return Ok(code);
        }
        let block = self.block.text();
        // The blocks of many runs do not fit the cache together.
        prefetch(block.as_ptr().wrapping_add(self.rest.end as usize + 256));
        self.key.splice(self.shared, block.slice(self.rest.range())).ok_or_else(malformed)?;
        let mut rest = &block.bytes()[self.rest.end as usize..];
        self.value = Some(V::decode(&mut rest).ok_or_else(malformed)?);
        match *rest {
            [shared @ ..0x80, added @ ..0x80, ..] => {
                self.ready(shared.into(), block.len() - rest.len() + 2, added.into())?
            }
            _ => self.ready_slowly(block.len() - rest.len(), unpacker)?,
        }
        Ok(code)
    }

    /// Makes the next entry the one that has `added` bytes of its own from `start`.
    #[inline(always)]
    fn ready(&mut self, shared: usize, start: usize, added: usize) -> Result<()> {
        let (key, block) = (self.key.text(), self.block.text());
        // The column that the keys part in starts in the old key and ends in the block. The block has the `kept`
        // bytes before `start`, because its first key is whole.
        let (column, kept) = (shared / COLUMN, shared % COLUMN);
        if shared > key.len() || start + added > block.len() || kept > start {
            return Err(malformed());
        }
        let old = u128::from_be_bytes(*key.load(shared - kept));
        let new = u128::from_be_bytes(*block.load(start - kept));
        let next = Code::new(column, (old ^ new) & LEADING[kept] ^ new, kept + added, self.number());
        self.code = select_unpredictable(added == 0, Code::repeat(self.number()), next);
        (self.shared, self.rest) = (shared as u32, Span::new(start..start + added));
        Ok(())
    }

    /// Readies the entry at `at`, whose lengths take more than a byte, or else the first of the next block.
    #[inline(never)]
    fn ready_slowly(&mut self, at: usize, unpacker: &mut Unpacker) -> Result<()> {
        let block = self.block.text();
        let mut rest = &block[at..];
        if rest.is_empty() {
            return self.load(unpacker);
        }
        let (shared, added) = run::take_lengths(&mut rest).ok_or_else(malformed)?;
        self.ready(shared, block.len() - rest.len(), added)
    }

    /// Makes the first entry of the next block the next entry.
    fn load(&mut self, unpacker: &mut Unpacker) -> Result<()> {
        self.code = Code::end(self.number());
        let Some(source) = &self.source else { return Ok(()) };
        self.loaded = [self.loaded[1], self.position];
        let Some(position) = self.block.refill(|block| source.load(self.position, block, unpacker))? else {
            return Ok(());
        };
        self.position = position;
        let block = self.block.text();
        let mut rest = block.bytes();
        let lengths =
            run::take_lengths(&mut rest).filter(|&(shared, length)| shared == 0 && length <= rest.len());
        let (start, length) = (block.len() - rest.len(), lengths.ok_or_else(malformed)?.1);
        let shared = run::shared_prefix(self.key(), block.slice(start..start + length));
        self.ready(shared, start + shared, length - shared)
    }
}

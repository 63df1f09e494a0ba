//! Reading the entries of one source.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::code::{COLUMN, Code, LEADING};
use crate::base::error::{Error, Result};
use crate::base::simd::prefetch;
use crate::base::text::{PADDING, Text};
use crate::contract::value::Value;
use crate::run::{self, Source, Unpacker};

/// Stands at one entry, with the code of the next ready, so that the tree never waits for decoding.
pub struct Cursor<V> {
    key: Vec<u8>,
    length: usize,
    pub value: Option<V>,
    /// The entries of a block, then padding.
    block: Vec<u8>,
    /// The next entry: its code, the bytes it shares with `key`, and where the rest of its key lies in `block`.
    code: Code,
    shared: usize,
    start: usize,
    end: usize,
    number: usize,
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
        let (key, block) =
            (vec![0; shape.longest_key + PADDING], Vec::with_capacity(shape.largest_block + PADDING));
        let code = Code::end(number);
        Self {
            key,
            length: 0,
            value: None,
            block,
            code,
            shared: 0,
            start: 0,
            end: 0,
            number,
            source,
            position: 0,
            loaded: [0; 2],
        }
    }

    #[inline(always)]
    pub fn key(&self) -> Text<'_> {
        Text::new(&self.key, self.length)
    }

    /// Stands at `bound`, and returns its code relative to nothing.
    pub fn hold(&mut self, bound: &[u8]) -> Code {
        (self.key, self.length) = ([bound, &[0; PADDING]].concat(), bound.len());
        Code::of(self.key(), 0, self.number)
    }

    /// Moves to the first key from `position` on that is not below `lower`, and returns its code relative to nothing.
    #[inline(always)]
    pub fn seek(&mut self, position: u64, lower: Text<'_>, unpacker: &mut Unpacker) -> Result<Code> {
        // Ranges ascend, so a long stretch without marks need not be read from its start for each.
        let position = position.max(self.loaded[0]);
        (self.position, self.loaded, self.length) = (position, [position; 2], 0);
        self.load(unpacker)?;
        // A key that shares more with the one before than that did with `lower` is below it too.
        let mut matched = 0;
        loop {
            let below = self.shared > matched;
            if self.advance(unpacker)?.is_end() {
                return Ok(Code::end(self.number));
            }
            if !below {
                matched = run::shared_prefix(self.key(), lower);
                if self.key().get(matched) >= lower.get(matched) {
                    return Ok(Code::of(self.key(), 0, self.number));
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
        let entries = Text::new(&self.block, self.block.len().wrapping_sub(PADDING));
        // The blocks of many runs do not fit the cache together.
        prefetch(entries.as_ptr().wrapping_add(self.end + 256));
        let suffix = entries.slice(self.start..self.end);
        self.length = self.shared + suffix.len();
        let room = self.key.get_mut(self.shared..self.length + PADDING).ok_or_else(malformed)?;
        suffix.copy_to(room);
        let mut rest = &entries.bytes()[self.end..];
        self.value = Some(V::decode(&mut rest).ok_or_else(malformed)?);
        if rest.is_empty() {
            self.load(unpacker)?;
            return Ok(code);
        }

        let (shared, added) = run::take_lengths(&mut rest).ok_or_else(malformed)?;
        if shared > self.length || added > rest.len() {
            return Err(malformed());
        }
        let start = entries.len() - rest.len();
        (self.shared, self.start, self.end) = (shared, start, start + added);
        // The column that the keys part in starts in the old key and ends in the block. The block has the `kept`
        // bytes before `start`, because its first key is whole.
        let (column, kept) = (shared / COLUMN, shared % COLUMN);
        let old = u128::from_be_bytes(*self.key().load(shared - kept));
        let new = u128::from_be_bytes(*entries.load(start - kept));
        let next = Code::new(column, (old ^ new) & LEADING[kept] ^ new, kept + added, self.number);
        self.code = select_unpredictable(added == 0, Code::repeat(self.number), next);
        Ok(code)
    }

    /// Makes the first entry of the next block the next entry.
    #[inline(never)]
    fn load(&mut self, unpacker: &mut Unpacker) -> Result<()> {
        self.code = Code::end(self.number);
        let Some(source) = &self.source else { return Ok(()) };
        self.loaded = [self.loaded[1], self.position];
        let Some(position) = source.load(self.position, &mut self.block, unpacker)? else { return Ok(()) };
        self.position = position;
        let entries = Text::pad(&mut self.block);
        let mut rest = entries.bytes();
        let lengths =
            run::take_lengths(&mut rest).filter(|&(shared, length)| shared == 0 && length <= rest.len());
        let start = entries.len() - rest.len();
        self.end = start + lengths.ok_or_else(malformed)?.1;
        let key = entries.slice(start..self.end);
        self.shared = run::shared_prefix(Text::new(&self.key, self.length), key);
        self.start = start + self.shared;
        let repeats = self.shared == key.len();
        self.code = if repeats { Code::repeat(self.number) } else { Code::of(key, self.shared, self.number) };
        Ok(())
    }
}

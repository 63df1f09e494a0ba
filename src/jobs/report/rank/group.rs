//! A stretch of keys with one count, as one entry of a sorter.
//!
//! The entry's key, its label, is the complement of the count in big-endian bytes and then the first key. Its
//! value has the first key's docs, if any. For each further key it then has a byte for the length shared with
//! the key before, a byte for the length of the rest, that rest, and the docs.

use super::super::Tally;
use crate::{Emitter, Error, PADDING, Result, Text, Value};

pub type Packed = Box<[u8]>;

/// A longer key makes a group by itself.
pub const LONGEST_MEMBER: usize = u8::MAX as usize;
/// The most that one key adds to a group, and the slack for copying it.
pub const MEMBER_ROOM: usize = 2 + LONGEST_MEMBER + 10 + PADDING;
const COUNT_BYTES: usize = size_of::<u64>();

/// The key before, with room to copy whole vectors onto any part of it.
#[derive(Clone)]
struct Previous {
    bytes: [u8; LONGEST_MEMBER + PADDING],
    length: usize,
}

impl Default for Previous {
    fn default() -> Self {
        Self { bytes: [0; _], length: 0 }
    }
}

impl Previous {
    #[inline(always)]
    fn text(&self) -> Text<'_> {
        Text::new(&self.bytes, self.length)
    }

    #[inline(always)]
    fn replace_from(&mut self, start: usize, rest: Text<'_>) {
        self.bytes[start..][..PADDING].copy_from_slice(rest.load::<PADDING>(0));
        if rest.len() > PADDING {
            self.bytes[start..][..rest.len()].copy_from_slice(&rest);
        }
        self.length = start + rest.len();
    }

    #[inline(always)]
    fn shared_with(&self, key: Text<'_>) -> usize {
        let (previous, limit) = (self.text(), self.length.min(key.len()));
        let mut shared = 0;
        loop {
            let word = |text: Text<'_>| u128::from_le_bytes(*text.load(shared));
            let difference = word(previous) ^ word(key);
            shared += difference.trailing_zeros() as usize / 8;
            if (difference != 0) | (shared >= limit) {
                return shared.min(limit);
            }
        }
    }
}

/// A group in the making.
#[derive(Default)]
pub struct Group {
    /// Empty while the group is.
    label: Vec<u8>,
    packed: Vec<u8>,
    previous: Previous,
}

impl Group {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { packed: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// Adds a key of up to [`LONGEST_MEMBER`] bytes, and says whether there is room for another.
    #[inline(always)]
    pub fn push(&mut self, key: Text<'_>, tally: impl Tally) -> bool {
        if self.label.is_empty() {
            self.start(key, tally);
        } else {
            let shared = self.previous.shared_with(key);
            self.packed.extend_from_slice(&[shared as u8, (key.len() - shared) as u8]);
            key.slice(shared..key.len()).append_to(&mut self.packed);
            self.push_docs(tally);
        }
        self.previous.replace_from(0, key);
        self.packed.capacity() - self.packed.len() >= MEMBER_ROOM
    }

    /// Gives an empty group its first key, of any length.
    #[inline(never)]
    pub fn start(&mut self, key: Text<'_>, tally: impl Tally) {
        self.label.reserve_exact(COUNT_BYTES + key.len().max(LONGEST_MEMBER));
        self.label.extend_from_slice(&(!tally.count()).to_be_bytes());
        self.label.extend_from_slice(&key);
        self.push_docs(tally);
    }

    #[inline(always)]
    fn push_docs(&mut self, tally: impl Tally) {
        if let Some(docs) = tally.docs() {
            docs.encode(&mut self.packed);
        }
    }

    /// Hands the group to the sorter, unless it is empty, as it is afterwards.
    #[inline(never)]
    pub fn close(&mut self, sorter: &mut Emitter<Packed>) -> Result<()> {
        if !self.label.is_empty() {
            sorter.emit(&self.label, self.packed[..].into())?;
            self.label.clear();
            self.label.shrink_to(COUNT_BYTES + LONGEST_MEMBER);
            self.packed.clear();
        }
        Ok(())
    }
}

/// Reads groups back.
#[derive(Clone, Default)]
pub struct Unpacker {
    padded: Vec<u8>,
    previous: Previous,
}

impl Unpacker {
    /// Calls `each` with every key of a group, until it returns false.
    #[inline(always)]
    pub fn unpack<T: Tally>(
        &mut self,
        label: Text<'_>,
        packed: &[u8],
        mut each: impl FnMut(Text<'_>, T) -> Result<bool>,
    ) -> Result<()> {
        let damaged = || Error::data("a group of ranked keys is damaged");
        let count = !u64::from_be_bytes(*label.first_chunk().ok_or_else(damaged)?);
        let mut key = label.slice(COUNT_BYTES..label.len());
        if key.len() <= LONGEST_MEMBER {
            self.previous.replace_from(0, key);
        }
        self.padded.clear();
        self.padded.extend_from_slice(packed);
        let packed = Text::pad(&mut self.padded);
        let mut left = packed.bytes();
        loop {
            let docs = if T::DOCS { u64::decode(&mut left).ok_or_else(damaged)? } else { 0 };
            let (true, &[shared, length, ..]) = (each(key, T::new(count, docs))?, left) else {
                return Ok(());
            };
            let start = packed.len() - left.len() + 2;
            let end = start + usize::from(length);
            self.previous.replace_from(shared.into(), packed.slice(start..end));
            (key, left) = (self.previous.text(), &packed.bytes()[end..]);
        }
    }
}

//! A stretch of the final order, as one entry of a sorter.
//!
//! The entry's key, its label, is the complement of the count, the range of the merge that it arose in and its
//! number there, all big-endian, and then its [`Kind`].

use std::hint::select_unpredictable;

use super::super::Tally;
use crate::{Error, PADDING, Result, Text, Value, Writer};

pub type Packed = Box<[u8]>;

/// A longer key is never in a [`Group`].
pub const LONGEST_MEMBER: usize = u8::MAX as usize;
/// The most that one key adds to a group, and the slack for copying it.
pub const MEMBER_ROOM: usize = 2 + LONGEST_MEMBER + 10 + PADDING;

/// What the value of an entry holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// For each key: a byte for the length shared with the key before, a byte for the length of the rest, that
    /// rest, and its docs if any.
    Keys,
    /// Part of a formatted row, which the next entry goes on with.
    RowPart,
    /// The rest of a formatted row.
    RowEnd,
}

fn damaged() -> Error {
    Error::data("a group of ranked keys is damaged")
}

/// The count and the kind of an entry.
pub fn read_label(label: &[u8]) -> Result<(u64, Kind)> {
    let kind = |&byte: &u8| [Kind::Keys, Kind::RowPart, Kind::RowEnd].get(usize::from(byte)).copied();
    let count = label.first_chunk().map(|&bytes| !u64::from_be_bytes(bytes));
    count.zip(label.last().and_then(kind)).ok_or_else(damaged)
}

/// Labels one thread's entries, and hands them to the sorter.
pub struct Outlet {
    writer: Writer<Packed>,
    sent: u64,
}

impl Outlet {
    pub fn new(writer: Writer<Packed>) -> Self {
        Self { writer, sent: 0 }
    }

    pub fn send(&mut self, count: u64, range: usize, kind: Kind, packed: Packed) -> Result<()> {
        let mut label = [kind as u8; 25];
        label[..24].copy_from_slice([!count, range as u64, self.sent].map(u64::to_be_bytes).as_flattened());
        self.sent += 1;
        self.writer.emit(label, packed)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }
}

/// The key before, with room to copy whole vectors onto any part of it.
#[derive(Clone)]
#[repr(C, align(64))]
struct Previous {
    bytes: [u8; LONGEST_MEMBER + PADDING],
    length: u8,
}

impl Default for Previous {
    fn default() -> Self {
        Self { bytes: [0; _], length: 0 }
    }
}

impl Previous {
    #[inline(always)]
    fn text(&self) -> Text<'_> {
        Text::new(&self.bytes, self.length.into())
    }

    #[inline(always)]
    fn replace_from(&mut self, start: usize, rest: Text<'_>) {
        self.bytes[start..][..PADDING].copy_from_slice(rest.load::<PADDING>(0));
        if rest.len() > PADDING {
            self.bytes[start..][..rest.len()].copy_from_slice(&rest);
        }
        self.length = (start + rest.len()) as u8;
    }

    /// Looks at the first 32 bytes without a branch: how far neighbours agree is anyone's guess.
    #[inline(always)]
    fn shared_with(&self, key: Text<'_>) -> usize {
        let (previous, limit) = (self.text(), key.len().min(self.length.into()));
        let mut shared = 0;
        loop {
            let (old, new) =
                (previous.load::<32>(shared).as_chunks().0, key.load::<32>(shared).as_chunks().0);
            let agreed = |half: usize| {
                (u128::from_le_bytes(old[half]) ^ u128::from_le_bytes(new[half])).trailing_zeros() as usize
                    / 8
            };
            let agreed = agreed(0) + select_unpredictable(agreed(0) == 16, agreed(1), 0);
            shared += agreed;
            if (agreed < 32) | (shared >= limit) {
                return shared.min(limit);
            }
        }
    }
}

/// Keys with one count, packed as they come.
pub struct Group {
    previous: Previous,
    packed: Vec<u8>,
}

impl Group {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { previous: Previous::default(), packed: Vec::with_capacity(bytes) }
    }

    /// Adds a key of up to [`LONGEST_MEMBER`] bytes, and says whether there is room for another.
    #[inline(always)]
    pub fn push(&mut self, key: Text<'_>, tally: impl Tally) -> bool {
        let shared = self.previous.shared_with(key);
        self.packed.extend_from_slice(&[shared as u8, (key.len() - shared) as u8]);
        key.slice(shared..key.len()).append_to(&mut self.packed);
        if let Some(docs) = tally.docs() {
            docs.encode(&mut self.packed);
        }
        self.previous.replace_from(0, key);
        self.packed.capacity() - self.packed.len() >= MEMBER_ROOM
    }

    /// Hands the group on, unless it is empty, as it is afterwards.
    #[inline(never)]
    pub fn close(&mut self, count: u64, range: usize, outlet: &mut Outlet) -> Result<()> {
        if !self.packed.is_empty() {
            outlet.send(count, range, Kind::Keys, self.packed[..].into())?;
            self.packed.clear();
            self.previous.length = 0;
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
        count: u64,
        packed: &[u8],
        mut each: impl FnMut(Text<'_>, T) -> Result<bool>,
    ) -> Result<()> {
        self.padded.clear();
        self.padded.extend_from_slice(packed);
        let packed = Text::pad(&mut self.padded);
        let mut left = packed.bytes();
        while let &[shared, length, ..] = left {
            let start = packed.len() - left.len() + 2;
            let end = start + usize::from(length);
            self.previous.replace_from(shared.into(), packed.slice(start..end));
            left = &packed.bytes()[end..];
            let docs = if T::DOCS { u64::decode(&mut left).ok_or_else(damaged)? } else { 0 };
            if !each(self.previous.text(), T::new(count, docs))? {
                break;
            }
        }
        Ok(())
    }
}

//! Offset-value codes, which settle most comparisons in a merge with one comparison of numbers.
//!
//! A key is read as columns of 12 bytes, the last one short or empty. Its code, relative to a smaller key, is the
//! first column in which they differ and what it has there. Among keys coded relative to the same key, the
//! smaller code belongs to the smaller key, and the loser's code holds relative to the winner too.

use crate::base::text::Text;

pub const COLUMN: usize = 12;
const SOURCE_BITS: u32 = 12;
/// The most sources in one merge.
pub const MOST_SOURCES: usize = (1 << SOURCE_BITS) - 1;
/// Columns from this one on have one code, so they always tie and are compared in full.
const LAST_COLUMN: usize = 0xfffd;

/// The first `n` bytes of a big-endian number.
pub const LEADING: [u128; COLUMN + 1] = {
    let mut masks = [0; COLUMN + 1];
    let mut count = 1;
    while count <= COLUMN {
        masks[count] = !(u128::MAX >> (8 * count));
        count += 1;
    }
    masks
};

/// From the top: the column counted down (16 bits), its bytes (96), their number (4) and the source (12).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code(u128);

impl Code {
    /// A key that equals the one it is relative to.
    #[inline(always)]
    pub fn repeat(source: usize) -> Self {
        Self(source as u128)
    }

    /// A source with no more keys.
    #[inline(always)]
    pub fn end(source: usize) -> Self {
        Self(u128::MAX << SOURCE_BITS | source as u128)
    }

    /// A key that has `left` bytes from the start of `column`, the first of them in `bytes`.
    #[inline(always)]
    pub fn new(column: usize, bytes: u128, left: usize, source: usize) -> Self {
        let (column, bytes, length) =
            if column < LAST_COLUMN { (column, bytes, left.min(COLUMN)) } else { (LAST_COLUMN, 0, COLUMN) };
        let tail = (length << SOURCE_BITS | source) as u128;
        Self(((LAST_COLUMN + 1 - column) as u128) << 112 | (bytes & LEADING[length]) >> 16 | tail)
    }

    /// A key relative to one that it shares `shared` bytes with.
    #[inline(always)]
    pub fn of(key: Text<'_>, shared: usize, source: usize) -> Self {
        let start = shared / COLUMN * COLUMN;
        Self::new(shared / COLUMN, u128::from_be_bytes(*key.load(start)), key.len() - start, source)
    }

    #[inline(always)]
    pub fn source(self) -> usize {
        self.0 as usize & MOST_SOURCES
    }

    #[inline(always)]
    pub fn is_repeat(self) -> bool {
        self.0 >> 112 == 0
    }

    #[inline(always)]
    pub fn is_end(self) -> bool {
        self.0 >> 112 == 0xffff
    }

    /// The smaller code and the larger.
    #[inline(always)]
    pub fn order(self, other: Self) -> (Self, Self) {
        let smaller = self.min(other);
        (smaller, Self(self.0 ^ other.0 ^ smaller.0))
    }

    #[inline(always)]
    pub fn ties(self, other: Self) -> bool {
        let differing = self.0 ^ other.0;
        differing as u64 >> SOURCE_BITS | (differing >> 64) as u64 == 0
    }

    /// How many bytes keys that tie are known to share, unless the code shows that they are equal.
    #[inline(always)]
    pub fn undecided_from(self) -> Option<usize> {
        let column = (LAST_COLUMN + 1).wrapping_sub((self.0 >> 112) as usize);
        let full = (self.0 >> SOURCE_BITS) as usize % 16 == COLUMN;
        full.then(|| (column + 1).min(LAST_COLUMN) * COLUMN)
    }
}

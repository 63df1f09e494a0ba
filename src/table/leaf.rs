//! Ordering a few keys without a branch for each comparison.
//!
//! Each key becomes a number: its seven bytes behind what all of them share, and its index. The rank of a number
//! is how many are smaller, which vectors count quickly. The first round reads heads alone; keys that tie go round
//! again, and are read in full.

use std::ops::Range;

use super::entry::{HEAD_BYTES, View, differing};
use crate::base::simd::Simd;
use crate::base::text::{PADDING, Text};
use crate::contract::value::Value;

/// The most keys in a leaf.
pub const LEAF: usize = 64;

const LANES: usize = 16;
/// Set unless the key ends where the seven bytes start, which tells it from one that goes on with NULs.
const HAS_BYTES: u64 = LEAF as u64;

#[repr(align(64))]
pub struct Leaf {
    codes: [u64; LEAF],
    ranks: [u64; LEAF],
    sorted: [u64; LEAF + 1],
    order: [u8; LEAF],
    /// The start, end and depth of each stretch of `order` that still ties.
    ties: [(u8, u8, u32); LEAF],
    open: usize,
}

impl Default for Leaf {
    fn default() -> Self {
        Self {
            codes: [0; LEAF],
            ranks: [0; LEAF],
            sorted: [0; LEAF + 1],
            order: [0; LEAF],
            ties: [(0, 0, 0); LEAF],
            open: 0,
        }
    }
}

impl Leaf {
    /// The offsets from the start of `entries`, whose keys share `depth` bytes, in ascending order of key.
    #[inline(always)]
    pub fn order<S: Simd, V: Value>(
        &mut self,
        simd: S,
        view: &View<'_, V>,
        entries: Range<usize>,
        depth: usize,
    ) -> &[u8] {
        let (count, heads) = (entries.len(), &view.entries()[entries.clone()]);
        let agreed = differing(heads).trailing_zeros() as usize / 8;
        self.open = 0;
        if agreed < HEAD_BYTES {
            for (index, (slot, entry)) in self.codes.iter_mut().zip(heads).enumerate() {
                *slot = entry.head_word(agreed) & !0xff | HAS_BYTES | index as u64;
            }
            self.arrange(0, count, depth);
        } else {
            self.order = std::array::from_fn(|index| index as u8);
            (self.ties[0], self.open) = ((0, count as u8, depth as u32), usize::from(count > 1));
        }
        let key = |index: u8| view.key(entries.start + usize::from(index));
        while self.open > 0 {
            self.open -= 1;
            let (start, end, depth) = self.ties[self.open % LEAF];
            let (group, depth) = (&mut self.order[start.into()..end.into()], depth as usize);
            let rest = |key: Text<'_>| depth..key.len();
            let first = key(group[0]);
            let mut shared = usize::MAX;
            for &index in &group[1..] {
                let other = key(index);
                shared = shared.min(simd.shared_prefix(first.slice(rest(first)), other.slice(rest(other))));
            }
            let depth = depth + shared;
            if let [left, right] = group {
                let (one, two) = (code(first, depth, *left), code(key(*right), depth, *right));
                (*left, *right) = (index_of(one.min(two)), index_of(one.max(two)));
                // They differ in their first byte, or one ends: no tie is left.
                continue;
            }
            for (slot, &index) in self.codes.iter_mut().zip(&*group) {
                *slot = code(key(index), depth, index);
            }
            self.arrange(start.into(), (end - start).into(), depth);
        }
        &self.order[..count]
    }

    /// Puts the indexes of the first `size` codes in order from `start`, and notes those that tie.
    #[inline(always)]
    fn arrange(&mut self, start: usize, size: usize, depth: usize) {
        rank(&self.codes, size, &mut self.ranks);
        for (&code, &rank) in self.codes[..size].iter().zip(&self.ranks) {
            self.sorted[rank as usize % LEAF] = code;
        }
        let mut tied = 0u64;
        for (at, (index, pair)) in
            self.order[start..][..size].iter_mut().zip(self.sorted.windows(2)).enumerate()
        {
            *index = index_of(pair[0]);
            tied |= u64::from((pair[0] ^ pair[1] < HAS_BYTES) & (pair[0] & HAS_BYTES != 0)) << at;
        }
        tied &= (1 << (size - 1)) - 1;
        while tied != 0 {
            let from = tied.trailing_zeros() as usize;
            let to = from + (tied >> from).trailing_ones() as usize;
            self.ties[self.open % LEAF] = ((start + from) as u8, (start + to + 1) as u8, depth as u32);
            self.open += 1;
            tied &= u64::MAX << to;
        }
    }
}

#[inline(always)]
fn code(key: Text<'_>, depth: usize, index: u8) -> u64 {
    const { assert!(PADDING >= 8) };
    let left = (key.len() - depth).min(7);
    let bytes = u64::from_be_bytes(*key.load(depth)) & !(u64::MAX >> (8 * left));
    bytes | (u64::from(left > 0) * HAS_BYTES) | u64::from(index)
}

#[inline(always)]
fn index_of(code: u64) -> u8 {
    (code % HAS_BYTES) as u8
}

#[inline(always)]
fn rank(codes: &[u64; LEAF], count: usize, ranks: &mut [u64; LEAF]) {
    let blocks = codes.as_chunks::<LANES>().0.iter().zip(ranks.as_chunks_mut::<LANES>().0);
    for (block, ranks) in blocks.take(count.div_ceil(LANES)) {
        let mut smaller = [0; LANES];
        for other in &codes[..count] {
            // Keeps the compiler from vectorizing this loop instead of the one inside.
            let other = *std::hint::black_box(other);
            for lane in 0..LANES {
                smaller[lane] += u64::from(other < block[lane]);
            }
        }
        *ranks = smaller;
    }
}

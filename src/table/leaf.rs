//! Ordering a few keys without a branch for each comparison.
//!
//! Each key becomes a number: its seven bytes behind what all of them share, and its index. The rank of a number
//! is how many are smaller, which vectors count quickly. Keys that tie go round again.

use std::ops::Range;

use super::entry::View;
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
    codes: [i64; LEAF],
    ranks: [i64; LEAF],
    sorted: [u64; LEAF + 1],
    order: [u8; LEAF],
    /// The start, end and depth of each stretch of `order` that still ties.
    ties: [(u8, u8, u32); LEAF],
}

impl Default for Leaf {
    fn default() -> Self {
        Self {
            codes: [0; LEAF],
            ranks: [0; LEAF],
            sorted: [0; LEAF + 1],
            order: [0; LEAF],
            ties: [(0, 0, 0); LEAF],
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
        let count = entries.len();
        self.order = std::array::from_fn(|index| index as u8);
        self.ties[0] = (0, count as u8, depth as u32);
        let mut open = usize::from(count > 1);
        let key = |index: u8| view.key(entries.start + usize::from(index));
        while open > 0 {
            open -= 1;
            let (start, end, depth) = self.ties[open % LEAF];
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
                *slot = (code(key(index), depth, index) ^ 1 << 63) as i64;
            }
            let size = group.len();
            rank(&self.codes, size, &mut self.ranks);
            for (&code, &rank) in self.codes[..size].iter().zip(&self.ranks) {
                self.sorted[rank as usize % LEAF] = code as u64;
            }
            let mut tied = 0u64;
            for (at, (index, pair)) in group.iter_mut().zip(self.sorted.windows(2)).enumerate() {
                *index = index_of(pair[0]);
                tied |= u64::from((pair[0] ^ pair[1] < HAS_BYTES) & (pair[0] & HAS_BYTES != 0)) << at;
            }
            tied &= (1 << (size - 1)) - 1;
            while tied != 0 {
                let from = tied.trailing_zeros();
                let to = from + (tied >> from).trailing_ones();
                self.ties[open % LEAF] = (start + from as u8, start + to as u8 + 1, depth as u32);
                open += 1;
                tied &= u64::MAX << to;
            }
        }
        &self.order[..count]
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

/// Signed, because AVX2 compares no other way.
#[inline(always)]
fn rank(codes: &[i64; LEAF], count: usize, ranks: &mut [i64; LEAF]) {
    let blocks = codes.as_chunks::<LANES>().0.iter().zip(ranks.as_chunks_mut::<LANES>().0);
    for (block, ranks) in blocks.take(count.div_ceil(LANES)) {
        let mut smaller = [0; LANES];
        for other in &codes[..count] {
            // Keeps the compiler from vectorizing this loop instead of the one inside.
            let other = *std::hint::black_box(other);
            for lane in 0..LANES {
                smaller[lane] += i64::from(other < block[lane]);
            }
        }
        *ranks = smaller;
    }
}

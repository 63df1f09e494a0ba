//! Ordering up to a thousand keys without a branch for each comparison.
//!
//! Each key becomes a number that ends with its index, and a network sorts the numbers. In the first round a number
//! holds six bytes of the head. Keys that tie go round again, all at once. Each is then compared with one key of its
//! tie, the pivot, and its number says where the two part and what it has there. So a round passes over what keys
//! share, and follows the pivot through any number of branches.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::entry::{View, differing};
use super::network::{self, FEWEST_ROWS};
use crate::base::simd::{Row, Simd, first_bits, least, prefetch};
use crate::base::text::Text;
use crate::contract::value::Value;

/// The most keys in a leaf.
pub const LEAF: usize = 1024;

const INDEX: u64 = LEAF as u64 - 1;
/// Set unless the key ends where the bytes start, which tells it from one that goes on with NULs.
const HAS_BYTES: u64 = LEAF as u64;
const BYTES: u64 = !(HAS_BYTES | INDEX);
const SIGN: u64 = 1 << 63;
/// The most bytes that a key follows its pivot for in one round.
const REACH: usize = 63;
/// The keys that go through each loop of a round together. Short loops overlap their waits for memory.
const STAGE: usize = 192;

#[repr(C, align(64))]
pub struct Leaf {
    rows: [Row; LEAF / 8],
    /// The numbers of the last round, ascending.
    sorted: [u64; LEAF + 64],
    /// Which of them tie.
    tied: [u32; LEAF + 64],
    /// Where each of them stands in `order`.
    places: [u16; LEAF],
    /// By index, the bytes that a key is known to share with those it ties with.
    depths: [u32; LEAF],
    order: [u16; LEAF],
}

impl Default for Leaf {
    fn default() -> Self {
        Self {
            rows: [[0; 8]; _],
            sorted: [0; _],
            tied: [0; _],
            places: [0; _],
            depths: [0; _],
            order: [0; _],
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
    ) -> &[u16] {
        let (count, heads) = (entries.len(), &view.entries()[entries.clone()]);
        let agreed = differing(heads).trailing_zeros() as usize / 8;
        for (index, (number, entry)) in self.rows.as_flattened_mut().iter_mut().zip(heads).enumerate() {
            *number = ((entry.head_word(agreed) ^ SIGN) & BYTES | HAS_BYTES | index as u64) as i64;
        }
        let mut tied = self.sort(simd, count);
        for (place, (index, number)) in self.order[..count].iter_mut().zip(&self.sorted).enumerate() {
            (*index, self.places[place]) = ((number & INDEX) as u16, place as u16);
        }
        self.depths[..count].fill(depth as u32);
        while tied > 0 {
            self.number_ties(simd, view, entries.start, tied);
            let sorted = tied;
            tied = self.sort(simd, sorted);
            for (&place, number) in self.places[..sorted].iter().zip(&self.sorted) {
                self.order[usize::from(place) % LEAF] = (number & INDEX) as u16;
            }
        }
        &self.order[..count]
    }

    /// Sorts the first `count` numbers, lists those that tie, and returns how many do.
    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, count: usize) -> usize {
        let rows = &mut self.rows[..count.div_ceil(8).next_power_of_two().max(FEWEST_ROWS)];
        rows.as_flattened_mut()[count..].fill(i64::MAX);
        network::sort(simd, rows);
        for (column, sorted) in
            self.sorted.chunks_exact_mut(rows.len()).take(count.div_ceil(rows.len())).enumerate()
        {
            for (sorted, rows) in sorted.as_chunks_mut::<8>().0.iter_mut().zip(rows.as_chunks::<8>().0) {
                *sorted = std::array::from_fn(|row| rows[row][column % 8] as u64);
            }
        }
        let (mut tied, mut carry) = (0, 0);
        for first in (0..count).step_by(64) {
            let numbers: &[u64; 65] = self.sorted[first..].first_chunk().expect("64 are spare");
            let mut ties = [0; 64];
            for (at, ties) in ties.iter_mut().enumerate() {
                *ties =
                    u8::from((numbers[at] ^ numbers[at + 1] < HAS_BYTES) & (numbers[at] & HAS_BYTES != 0));
            }
            let with_next = simd.any_of(&ties, [1]) & first_bits(count - 1 - first);
            let mask = with_next | with_next << 1 | std::mem::replace(&mut carry, with_next >> 63);
            let room = self.tied[tied..].first_chunk_mut().expect("64 are spare");
            tied += simd.positions(mask, first as u32, room);
        }
        tied
    }

    /// Makes the next numbers of the first `tied` keys of the list.
    #[inline(always)]
    fn number_ties<S: Simd, V: Value>(&mut self, simd: S, view: &View<'_, V>, first: usize, tied: usize) {
        // What is left of each key, and last that of a pivot from the stage before.
        let mut keys = [view.key(first); STAGE + 1];
        let (mut indexes, mut ranks, mut pivots, mut shared) =
            ([0u16; STAGE], [0u16; STAGE], [0u8; STAGE], [0; STAGE]);
        let (mut last, mut pivot, mut rank) = (0, 0, 0);
        for start in (0..tied).step_by(STAGE) {
            let count = STAGE.min(tied - start);
            (keys[STAGE], pivot) = (keys[pivot], STAGE);
            for at in 0..count {
                let from = self.tied[(start + at) % LEAF] as usize % LEAF;
                let number = self.sorted[from];
                let (index, same) = ((number & INDEX) as usize, number ^ last < HAS_BYTES);
                (last, pivot, rank) =
                    (number, select_unpredictable(same, pivot, at), rank + u16::from(!same));
                let key = view.key(first + index);
                keys[at] = key.slice(self.depths[index] as usize..key.len());
                prefetch(keys[at].as_ptr());
                prefetch(keys[at].as_ptr().wrapping_add(REACH));
                (indexes[at], ranks[at], pivots[at]) = (index as u16, rank, pivot as u8);
                self.places[(start + at) % LEAF] = self.places[from];
            }
            for at in 0..count {
                let (key, pivot) = (keys[at], keys[usize::from(pivots[at])]);
                let differing = simd.differing(key.load(0), pivot.load(0)) | 1 << REACH;
                shared[at] = least(differing.trailing_zeros() as usize, least(key.len(), pivot.len()));
            }
            for at in 0..count {
                self.depths[usize::from(indexes[at]) % LEAF] += shared[at] as u32;
                let number =
                    parting(keys[at], keys[usize::from(pivots[at])], shared[at], ranks[at], tied.ilog2());
                self.rows.as_flattened_mut()[(start + at) % LEAF] =
                    (number ^ SIGN | u64::from(indexes[at])) as i64;
            }
        }
    }
}

/// The number, less its index, of a key that has `shared` bytes of its pivot. From the top: the rank of its tie,
/// seven bits for where it parts from the pivot, and its bytes from there.
#[inline(always)]
fn parting(key: Text<'_>, pivot: Text<'_>, shared: usize, rank: u16, rank_bits: u32) -> u64 {
    let left = least(key.len() - shared, 5);
    let (bytes, has_bytes) =
        (u64::from_be_bytes(*key.load(shared)) & !(u64::MAX >> (8 * left)), u64::from(left > 0));
    let below = (shared < pivot.len()) & ((bytes >> 56) + has_bytes <= u64::from(pivot.load::<1>(shared)[0]));
    // The sooner a key parts from the pivot, the further from it it lies.
    let place = select_unpredictable(below, shared, 2 * REACH - shared) as u64;
    (bytes | u64::from(rank) << 7 | place).rotate_right(rank_bits + 7) & BYTES | (has_bytes * HAS_BYTES)
}

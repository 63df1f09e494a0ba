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
            tied += simd.positions(
                mask,
                first as u32,
                self.tied[tied..].first_chunk_mut().expect("64 are spare"),
            );
        }
        tied
    }

    /// Makes the next numbers of the keys that tie. From the top: the rank of the tie, seven bits for where the key
    /// parts from its pivot, and its bytes from there.
    #[inline(always)]
    fn number_ties<S: Simd, V: Value>(&mut self, simd: S, view: &View<'_, V>, first: usize, tied: usize) {
        let key_of = |number: u64| view.key(first + (number & INDEX) as usize);
        let mut last = 0;
        let (mut keys, mut fronts, mut partings) = ([key_of(0); STAGE + 1], [0; STAGE], [0; STAGE]);
        let (mut pivots, mut pivot, mut rank, front_bits) = ([0u8; STAGE], 0, 0, tied.ilog2() + 7);
        for start in (0..tied).step_by(STAGE) {
            let count = STAGE.min(tied - start);
            (keys[STAGE], pivot) = (keys[pivot], STAGE);
            for at in 0..count {
                let from = self.tied[(start + at) % LEAF] as usize % LEAF;
                let number = self.sorted[from];
                let (key, same) = (key_of(number), number ^ last < HAS_BYTES);
                (last, pivot, rank) =
                    (number, select_unpredictable(same, pivot, at), rank + u64::from(!same));
                keys[at] = key.slice(self.depths[(number & INDEX) as usize] as usize..key.len());
                prefetch(keys[at].as_ptr());
                prefetch(keys[at].as_ptr().wrapping_add(63));
                (pivots[at], fronts[at]) = (pivot as u8, rank << 17 | number & INDEX);
                self.places[(start + at) % LEAF] = self.places[from];
            }
            for at in 0..count {
                let (key, pivot) = (keys[at], keys[usize::from(pivots[at])]);
                let differing = simd.differing(key.load(0), pivot.load(0)) | 1 << REACH;
                partings[at] = least(differing.trailing_zeros() as usize, least(key.len(), pivot.len()));
            }
            for at in 0..count {
                let (key, pivot, shared) = (keys[at], keys[usize::from(pivots[at])], partings[at]);
                let (index, left) = (fronts[at] & INDEX, least(key.len() - shared, 7));
                self.depths[index as usize] += shared as u32;
                let bytes = u64::from_be_bytes(*key.load(shared)) & !(u64::MAX >> (8 * left));
                let has_bytes = u64::from(left > 0);
                let below = (shared < pivot.len())
                    & ((bytes >> 56) + has_bytes <= u64::from(pivot.load::<1>(shared)[0]));
                // The sooner a key parts from the pivot, the further from it it lies.
                let parting = select_unpredictable(below, shared, 2 * REACH - shared) as u64;
                let front = (bytes >> 24 << 24 | fronts[at] >> 10 | parting).rotate_right(front_bits) ^ SIGN;
                self.rows.as_flattened_mut()[(start + at) % LEAF] =
                    (front & BYTES | (has_bytes * HAS_BYTES) | index) as i64;
            }
        }
    }
}

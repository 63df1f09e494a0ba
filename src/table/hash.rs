//! The hashes of a table, keyed afresh for each.

use std::hash::{BuildHasher, Hasher};

use ahash::RandomState;

use super::entry::Head;
use crate::base::text::Text;

#[derive(Clone)]
pub struct Hashes {
    state: RandomState,
    keys: [u32; 4],
}

impl Hashes {
    pub fn new() -> Self {
        let state = RandomState::new();
        Self { keys: std::array::from_fn(|index| state.hash_one(index) as u32), state }
    }

    /// The hash of a key that its head holds, in the top half. It is the universal hash NH and a mix, because
    /// products of 32 bits are what every instruction set can do many of at once.
    #[inline(always)]
    pub fn short(&self, head: &Head) -> u64 {
        let product = |word: u64, first: u32, second: u32| {
            u64::from((word as u32).wrapping_add(first))
                * u64::from(((word >> 32) as u32).wrapping_add(second))
        };
        let fold = |word: u64| (word ^ word >> 32) & 0xffff_ffff;
        let ([low, high], [a, b, c, d]) = (head.words(), self.keys);
        fold(fold(product(low, a, b).wrapping_add(product(high, c, d))) * 0x9e37_79b1) << 32
    }

    /// Reads four overlapping pieces at a time, so that keys from 16 to 64 bytes take one path.
    #[inline(always)]
    pub fn long(&self, key: Text<'_>) -> u64 {
        let mut hasher = self.state.build_hasher();
        hasher.write_usize(key.len());
        let (mut offset, last) = (0, key.len() - 16);
        while offset < key.len() {
            for piece in [0, 16, 32, 48] {
                hasher.write_u128(u128::from_le_bytes(*key.load(last.min(offset + piece))));
            }
            offset += 64;
        }
        hasher.finish()
    }
}

/// The slot where the search for `hash` starts. It is less than `slots`.
#[inline(always)]
pub fn home(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * u64::from(slots as u32)) >> 32) as usize
}

#[inline(always)]
pub fn after(slot: usize, slots: usize) -> usize {
    if slot + 1 == slots { 0 } else { slot + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_count_up_are_spread_like_random_ones() {
        for width in [1, 7, 8, 12, 15] {
            let (hashes, mut taken, mut steps) = (Hashes::new(), vec![false; 100_000], 0);
            for number in 0..50_000 {
                let mut key = format!("{number:0width$}").into_bytes();
                let key = Text::pad(&mut key);
                let mut slot = home(hashes.short(&Head::of(key, 0, key.len())), taken.len());
                while std::mem::replace(&mut taken[slot], true) {
                    (slot, steps) = (after(slot, taken.len()), steps + 1);
                }
            }
            // Half a step for each key is the ideal at this load.
            assert!(steps < 35_000, "{steps} steps for width {width}");
        }
    }
}

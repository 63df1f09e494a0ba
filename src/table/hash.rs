//! The hashes of a table, keyed afresh for each.
//!
//! Both build on the universal hash NH, because products of 32 bits are what every instruction set can do many of
//! at once.

use std::hash::{BuildHasher, Hasher};

use ahash::RandomState;

use super::entry::Head;
use crate::base::simd::Block;
use crate::base::text::Text;

pub struct Hashes {
    state: RandomState,
    keys: [[u64; 8]; 2],
}

#[inline(always)]
fn product(word: u64, key: u64) -> u64 {
    let keyed = word.wrapping_add(key);
    (keyed & 0xffff_ffff) * (keyed >> 32)
}

impl Hashes {
    pub fn new() -> Self {
        let state = RandomState::new();
        Self { keys: [0, 8].map(|first| std::array::from_fn(|index| state.hash_one(first + index))), state }
    }

    /// Hashes under which keys collide if they differ only next to NULs.
    #[cfg(test)]
    pub fn weak() -> Self {
        Self { keys: [[0; 8]; 2], ..Self::new() }
    }

    /// The hash of a head, in the low 32 bits.
    #[inline(always)]
    pub fn head(&self, head: &Head) -> u64 {
        let fold = |word: u64| (word ^ word >> 32) & 0xffff_ffff;
        let ([low, high], keys) = (head.words(), &self.keys[0]);
        fold(fold(product(low, keys[0]).wrapping_add(product(high, keys[1]))) * 0x9e37_79b1)
    }

    /// The head that stands for a key too long for one.
    #[inline(always)]
    pub fn long(&self, key: Text<'_>) -> Head {
        static MASKS: [Block; 2] = [[0xff; 64], [0; 64]];
        let words = |block: &Block| -> [u64; 8] {
            std::array::from_fn(|at| u64::from_le_bytes(block.as_chunks().0[at]))
        };
        let mask = words(MASKS.as_flattened()[64 - key.len().min(64)..].first_chunk().expect("64 are left"));
        let mut hasher = self.state.build_hasher();
        key.for_each_pair(
            #[inline(always)]
            |first, second| {
                let (first, second) = (words(key.load(first)), words(key.load(second)));
                let mut sum = 0u64;
                for at in 0..8 {
                    sum = sum
                        .wrapping_add(product(first[at] & mask[at], self.keys[0][at]))
                        .wrapping_add(product(second[at] & mask[at], self.keys[1][at]));
                }
                hasher.write_u64(sum);
            },
        );
        Head::link(hasher.finish(), key.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_count_up_are_spread_like_random_ones() {
        for width in [1, 7, 8, 12, 15, 16, 40, 64, 65, 129, 300] {
            let (hashes, mut taken, mut steps) = (Hashes::new(), vec![false; 100_000], 0);
            for number in 0..50_000 {
                let mut key = format!("{number:0width$}").into_bytes();
                let key = Text::pad(&mut key);
                let head = if width < 16 { Head::of(key, 0, key.len()) } else { hashes.long(key) };
                let mut slot = ((hashes.head(&head) * 100_000) >> 32) as usize;
                while std::mem::replace(&mut taken[slot], true) {
                    (slot, steps) = ((slot + 1) % taken.len(), steps + 1);
                }
            }
            // Half a step for each key is the ideal at this load.
            assert!(steps < 35_000, "{steps} steps for width {width}");
        }
    }
}

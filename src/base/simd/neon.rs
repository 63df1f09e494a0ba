//! NEON, which every AArch64 CPU has.

use std::arch::aarch64::*;

use super::{Block, Simd};

#[derive(Clone, Copy)]
pub struct Neon;

#[inline(always)]
fn load(block: &Block) -> [uint8x16_t; 4] {
    // SAFETY: the four loads cover exactly the block.
    [0, 16, 32, 48].map(|at| unsafe { vld1q_u8(block.as_ptr().add(at)) })
}

/// Gathers one bit from each byte of four comparisons, by pairwise sums of bit weights.
#[inline(always)]
fn mask(hits: [uint8x16_t; 4]) -> u64 {
    // SAFETY: register operations of the baseline instruction set.
    unsafe {
        let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let [a, b, c, d] = hits.map(|vector| vandq_u8(vector, weights));
        let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
    }
}

impl Simd for Neon {
    #[inline(always)]
    fn shuffle(self, bytes: [u8; 8], places: [u8; 8]) -> [u8; 8] {
        // SAFETY: register operations of the baseline instruction set.
        unsafe {
            let picked =
                vtbl1_u8(vcreate_u8(u64::from_le_bytes(bytes)), vcreate_u8(u64::from_le_bytes(places)));
            vget_lane_u64::<0>(vreinterpret_u64_u8(picked)).to_le_bytes()
        }
    }

    #[inline(always)]
    fn any_of<const N: usize>(self, block: &Block, bytes: [u8; N]) -> u64 {
        // SAFETY: register operations of the baseline instruction set.
        mask(load(block).map(|vector| unsafe {
            bytes.iter().fold(vdupq_n_u8(0), |hits, &byte| vorrq_u8(hits, vceqq_u8(vector, vdupq_n_u8(byte))))
        }))
    }

    #[inline(always)]
    fn in_range(self, block: &Block, low: u8, high: u8) -> u64 {
        // SAFETY: register operations of the baseline instruction set.
        mask(
            load(block)
                .map(|vector| unsafe { vcleq_u8(vsubq_u8(vector, vdupq_n_u8(low)), vdupq_n_u8(high - low)) }),
        )
    }

    #[inline(always)]
    fn differing(self, left: &Block, right: &Block) -> u64 {
        let (left, right) = (load(left), load(right));
        // SAFETY: register operations of the baseline instruction set.
        !mask([0, 1, 2, 3].map(|at| unsafe { vceqq_u8(left[at], right[at]) }))
    }
}

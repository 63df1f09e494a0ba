//! AVX-512, AVX2 and SSE2.
//!
//! Every `unsafe` block here is sound for the same two reasons: a token exists only inside the `run_`
//! function that enables its features, and each load or store stays within the array that it is given.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Block, Kernel, Row, Simd};

pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("movbe")
        && is_x86_feature_detected!("popcnt")
}

/// VBMI2 leaves out the first AVX-512 chips, which slow their clock for it.
pub fn has_avx512() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi2")
}

#[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2,lzcnt,movbe,popcnt")]
pub fn run_avx512<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Avx512)
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,movbe,popcnt")]
pub fn run_avx2<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Avx2)
}

#[inline(never)]
pub fn run_sse2<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Sse2)
}

#[derive(Clone, Copy)]
struct Avx512;

impl Simd for Avx512 {
    #[inline(always)]
    fn any_of<const N: usize>(self, block: &Block, bytes: [u8; N]) -> u64 {
        let mut mask = 0;
        for byte in bytes {
            // SAFETY: see the module's comment.
            mask |= unsafe {
                _mm512_cmpeq_epi8_mask(
                    _mm512_loadu_si512(block.as_ptr().cast()),
                    _mm512_set1_epi8(byte as i8),
                )
            };
        }
        mask
    }

    #[inline(always)]
    fn in_range(self, block: &Block, low: u8, high: u8) -> u64 {
        // SAFETY: see the module's comment.
        unsafe {
            let above =
                _mm512_sub_epi8(_mm512_loadu_si512(block.as_ptr().cast()), _mm512_set1_epi8(low as i8));
            _mm512_cmple_epu8_mask(above, _mm512_set1_epi8((high - low) as i8))
        }
    }

    #[inline(always)]
    fn differing(self, left: &Block, right: &Block) -> u64 {
        // SAFETY: see the module's comment.
        unsafe {
            _mm512_cmpneq_epi8_mask(
                _mm512_loadu_si512(left.as_ptr().cast()),
                _mm512_loadu_si512(right.as_ptr().cast()),
            )
        }
    }

    #[inline(always)]
    fn replace(self, block: &Block, mask: u64, byte: u8) -> Block {
        // SAFETY: see the module's comment; any 64 bytes are a block.
        unsafe {
            transmute::<__m512i, Block>(_mm512_mask_set1_epi8(
                _mm512_loadu_si512(block.as_ptr().cast()),
                mask,
                byte as i8,
            ))
        }
    }

    #[inline(always)]
    fn order(self, one: Row, two: Row) -> (Row, Row) {
        // SAFETY: see the module's comment; a row has the size of a vector.
        unsafe {
            let [one, two] = transmute::<[Row; 2], [__m512i; 2]>([one, two]);
            transmute::<[__m512i; 2], [Row; 2]>([_mm512_min_epi64(one, two), _mm512_max_epi64(one, two)])
                .into()
        }
    }

    #[inline(always)]
    fn meet<const FLIP: usize>(self, own: Row, other: Row) -> Row {
        let columns: Row = std::array::from_fn(|at| (at ^ FLIP) as i64);
        let higher = [0xaa, 0xcc, 0xf0][FLIP.ilog2() as usize];
        // SAFETY: as in `order`.
        unsafe {
            let [own, other, columns] = transmute::<[Row; 3], [__m512i; 3]>([own, other, columns]);
            let other = _mm512_permutexvar_epi64(columns, other);
            transmute::<__m512i, Row>(_mm512_mask_max_epi64(_mm512_min_epi64(own, other), higher, own, other))
        }
    }

    #[inline(always)]
    fn compress(self, block: &Block, keep: u64, out: &mut Block) -> usize {
        // SAFETY: see the module's comment.
        unsafe {
            let packed = _mm512_maskz_compress_epi8(keep, _mm512_loadu_si512(block.as_ptr().cast()));
            _mm512_storeu_si512(out.as_mut_ptr().cast(), packed);
        }
        keep.count_ones() as usize
    }

    #[inline(always)]
    fn positions(self, mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
        const OFFSETS: Block = {
            let mut offsets = [0; 64];
            let mut at = 0;
            while at < 64 {
                offsets[at] = at as u8;
                at += 1;
            }
            offsets
        };
        let count = mask.count_ones() as usize;
        // SAFETY: see the module's comment.
        unsafe {
            let packed = _mm512_maskz_compress_epi8(mask, _mm512_loadu_si512(OFFSETS.as_ptr().cast()));
            let base = _mm512_set1_epi32(base as i32);
            let out = out.as_mut_ptr().cast::<__m512i>();
            macro_rules! widen {
                ($($quarter:literal)*) => {$(
                    let offsets = _mm512_cvtepu8_epi32(_mm512_extracti32x4_epi32::<$quarter>(packed));
                    _mm512_storeu_si512(out.add($quarter), _mm512_add_epi32(offsets, base));
                )*};
            }
            widen!(0 1);
            if count > 32 {
                widen!(2 3);
            }
        }
        count
    }
}

/// The instruction sets that take a block in several vectors and gather a mask from each.
macro_rules! narrow {
    ($name:ident, $width:literal, $load:ident, $splat:ident, $equal:ident, $or:ident, $sub:ident, $min:ident, $mask:ident
        $(, $more:item)*) => {
        #[derive(Clone, Copy)]
        struct $name;

        impl Simd for $name {
            $($more)*

            #[inline(always)]
            fn any_of<const N: usize>(self, block: &Block, bytes: [u8; N]) -> u64 {
                let mut mask = 0;
                for at in (0..64).step_by($width) {
                    // SAFETY: see the module's comment.
                    unsafe {
                        let vector = $load(block.as_ptr().add(at).cast());
                        let mut hits = $splat(0);
                        for byte in bytes {
                            hits = $or(hits, $equal(vector, $splat(byte as i8)));
                        }
                        mask |= u64::from($mask(hits) as u32) << at;
                    }
                }
                mask
            }

            #[inline(always)]
            fn in_range(self, block: &Block, low: u8, high: u8) -> u64 {
                let mut mask = 0;
                for at in (0..64).step_by($width) {
                    // SAFETY: see the module's comment.
                    unsafe {
                        let above = $sub($load(block.as_ptr().add(at).cast()), $splat(low as i8));
                        let hits = $equal($min(above, $splat((high - low) as i8)), above);
                        mask |= u64::from($mask(hits) as u32) << at;
                    }
                }
                mask
            }

            #[inline(always)]
            fn differing(self, left: &Block, right: &Block) -> u64 {
                let mut mask = 0;
                for at in (0..64).step_by($width) {
                    // SAFETY: see the module's comment.
                    unsafe {
                        let same =
                            $equal($load(left.as_ptr().add(at).cast()), $load(right.as_ptr().add(at).cast()));
                        mask |= u64::from($mask(same) as u32) << at;
                    }
                }
                !mask
            }
        }
    };
}

#[rustfmt::skip]
narrow!(Avx2, 32, _mm256_loadu_si256, _mm256_set1_epi8, _mm256_cmpeq_epi8, _mm256_or_si256, _mm256_sub_epi8,
    _mm256_min_epu8, _mm256_movemask_epi8,
    #[inline(always)]
    fn order(self, one: Row, two: Row) -> (Row, Row) {
        // SAFETY: see the module's comment; a row has the size of two vectors.
        unsafe {
            let [mut low, mut high] = transmute::<[Row; 2], [[__m256i; 2]; 2]>([one, two]);
            for (low, high) in low.iter_mut().zip(&mut high) {
                let swap = _mm256_cmpgt_epi64(*low, *high);
                (*low, *high) = (_mm256_blendv_epi8(*low, *high, swap), _mm256_blendv_epi8(*high, *low, swap));
            }
            transmute::<[[__m256i; 2]; 2], [Row; 2]>([low, high]).into()
        }
    },
    #[inline(always)]
    fn shuffle(self, bytes: [u8; 8], places: [u8; 8]) -> [u8; 8] {
        // SAFETY: see the module's comment.
        unsafe {
            let bytes = _mm_cvtsi64_si128(i64::from_le_bytes(bytes));
            _mm_cvtsi128_si64(_mm_shuffle_epi8(bytes, _mm_cvtsi64_si128(i64::from_le_bytes(places)))).to_le_bytes()
        }
    },
    #[inline(always)]
    fn replace(self, block: &Block, mask: u64, byte: u8) -> Block {
        const ONES: i64 = 0x0101_0101_0101_0101;
        let mut out = [0; 64];
        for at in [0, 32] {
            // SAFETY: see the module's comment.
            unsafe {
                let bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
                let owners = _mm256_setr_epi64x(0, ONES, 2 * ONES, 3 * ONES);
                let spread = _mm256_shuffle_epi8(_mm256_set1_epi32((mask >> at) as i32), owners);
                let chosen = _mm256_cmpeq_epi8(_mm256_and_si256(spread, bits), bits);
                let old = _mm256_loadu_si256(block.as_ptr().add(at).cast());
                let new = _mm256_blendv_epi8(old, _mm256_set1_epi8(byte as i8), chosen);
                _mm256_storeu_si256(out.as_mut_ptr().add(at).cast(), new);
            }
        }
        out
    });
#[rustfmt::skip]
narrow!(Sse2, 16, _mm_loadu_si128, _mm_set1_epi8, _mm_cmpeq_epi8, _mm_or_si128, _mm_sub_epi8,
    _mm_min_epu8, _mm_movemask_epi8);

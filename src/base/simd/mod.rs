//! Vector operations, chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] generic over [`Simd`]. [`dispatch`] compiles it for each
//! instruction set and runs the best that the CPU has. Whatever a kernel inlines is compiled likewise.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::OnceLock;

use super::text::Text;

/// The bytes that one mask describes: bit `i` stands for byte `i`.
pub type Block = [u8; 64];

/// Numbers that are compared side by side. They are signed because AVX2 compares no others.
pub type Row = [i64; 8];

/// An instruction set. Holding a value proves that the CPU has it.
pub trait Simd: Copy {
    /// The bytes that equal one of `bytes`.
    fn any_of<const N: usize>(self, block: &Block, bytes: [u8; N]) -> u64;

    /// The bytes from `low` to `high`, both included.
    fn in_range(self, block: &Block, low: u8, high: u8) -> u64;

    /// The bytes that differ between two blocks.
    fn differing(self, left: &Block, right: &Block) -> u64;

    /// Writes `base + i` for each set bit `i`, and returns how many. The rest of `out` is garbage.
    #[inline(always)]
    fn positions(self, mut mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
        let count = mask.count_ones() as usize;
        // Fixed rounds: a loop that stops at the last bit is mispredicted on nearly every block.
        for (round, slots) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            if round * 8 >= count {
                break;
            }
            for slot in slots {
                *slot = base.wrapping_add(mask.trailing_zeros());
                mask &= mask.wrapping_sub(1);
            }
        }
        count
    }

    /// The block with `byte` wherever `mask` has a bit.
    #[inline(always)]
    fn replace(self, block: &Block, mask: u64, byte: u8) -> Block {
        const ONES: u64 = 0x0101_0101_0101_0101;
        let mut out = *block;
        for (word, bits) in out.as_chunks_mut::<8>().0.iter_mut().zip(mask.to_le_bytes()) {
            // Each bit goes to its own byte, and then fills it.
            let spread = (u64::from(bits) * ONES) & 0x8040_2010_0804_0201;
            let chosen = ((spread + 0x7f * ONES) >> 7 & ONES) * 0xff;
            *word = (u64::from_le_bytes(*word) & !chosen | (u64::from(byte) * ONES) & chosen).to_le_bytes();
        }
        out
    }

    /// Writes the bytes that `keep` has a bit for, and returns how many. The rest of `out` is garbage.
    #[inline(always)]
    fn compress(self, block: &Block, keep: u64, out: &mut Block) -> usize {
        /// For each byte, the positions of its bits.
        static PLACES: [[u8; 8]; 256] = {
            let (mut places, mut at) = ([[0; 8]; 256], 0);
            while at < 256 * 8 {
                let (bits, bit) = (at / 8, at % 8);
                places[bits][(bits & ((1usize << bit) - 1)).count_ones() as usize] = bit as u8;
                at += 1;
            }
            places
        };
        let mut count = 0;
        for (&word, bits) in block.as_chunks().0.iter().zip(keep.to_le_bytes()) {
            *out[count..].first_chunk_mut().expect("no more is kept than was read") =
                self.shuffle(word, PLACES[usize::from(bits)]);
            count += bits.count_ones() as usize;
        }
        count
    }

    /// The bytes at `places`, which are below 8.
    #[inline(always)]
    fn shuffle(self, bytes: [u8; 8], places: [u8; 8]) -> [u8; 8] {
        places.map(|at| bytes[usize::from(at & 7)])
    }

    /// The smaller and the larger number in each column.
    #[inline(always)]
    fn order(self, one: Row, two: Row) -> (Row, Row) {
        (std::array::from_fn(|at| one[at].min(two[at])), std::array::from_fn(|at| one[at].max(two[at])))
    }

    /// Each number of `own` meets the one of `other` whose column differs by the bits `FLIP`. It becomes the
    /// smaller of the two if its column is the lower, and else the larger.
    #[inline(always)]
    fn meet<const FLIP: usize>(self, own: Row, other: Row) -> Row {
        let (low, high) = self.order(own, std::array::from_fn(|at| other[at ^ FLIP]));
        std::array::from_fn(|at| if at < at ^ FLIP { low[at] } else { high[at] })
    }

    /// Whether two strings are the same.
    #[inline(always)]
    fn equal(self, left: Text<'_>, right: Text<'_>) -> bool {
        if left.len() != right.len() {
            return false;
        }
        let mut differing = 0;
        left.for_each_pair(
            #[inline(always)]
            |first, second| {
                differing |= self.differing(left.load(first), right.load(first))
                    | self.differing(left.load(second), right.load(second));
            },
        );
        differing & first_bits(left.len()) == 0
    }

    /// How many leading bytes two strings share.
    #[inline(always)]
    fn shared_prefix(self, left: Text<'_>, right: Text<'_>) -> usize {
        let limit = left.len().min(right.len());
        let mut shared = 0;
        loop {
            let step = self.differing(left.load(shared), right.load(shared)).trailing_zeros() as usize;
            shared = (shared + step).min(limit);
            if (step < 64) | (shared == limit) {
                return shared;
            }
        }
    }
}

/// An algorithm over any instruction set. Mark `run`, and all that it calls with `simd`, `#[inline(always)]`.
pub trait Kernel {
    /// What it returns.
    type Output;

    /// Runs it.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Sse2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
    Scalar,
}

impl Level {
    /// Every level of this CPU, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            x86::has_avx512().then_some(Set::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx2().then_some(Set::Avx2),
            #[cfg(target_arch = "x86_64")]
            Some(Set::Sse2),
            #[cfg(target_arch = "aarch64")]
            Some(Set::Neon),
            #[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
            Some(Set::Scalar),
        ];
        sets.into_iter().flatten().map(Self)
    }

    /// The best level, or the available one that `TALLYMILL_SIMD` names.
    #[inline]
    pub fn chosen() -> Self {
        static CHOSEN: OnceLock<Level> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let wanted = std::env::var("TALLYMILL_SIMD").unwrap_or_default();
            let named = Self::available().find(|level| level.name() == wanted);
            named.or_else(|| Self::available().next()).expect("every target has a baseline")
        })
    }

    /// Its name, such as `avx2`.
    pub fn name(self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }

    /// Runs `kernel` at this level.
    #[inline]
    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            // SAFETY: only `available` makes a `Level`, after asking the CPU.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { x86::run_avx512(kernel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { x86::run_avx2(kernel) },
            #[cfg(target_arch = "x86_64")]
            Set::Sse2 => x86::run_sse2(kernel),
            #[cfg(target_arch = "aarch64")]
            Set::Neon => kernel.run(neon::Neon),
            #[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
            Set::Scalar => kernel.run(Scalar),
        }
    }
}

/// Runs `kernel` at the chosen level.
#[inline]
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    Level::chosen().run(kernel)
}

/// The smaller of two numbers. Unlike `min`, it is never compiled to a branch.
#[inline(always)]
pub(crate) fn least(one: usize, two: usize) -> usize {
    std::hint::select_unpredictable(one < two, one, two)
}

/// The mask of the first `count` bytes of a block, or of all.
#[inline(always)]
pub(crate) fn first_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(mask)?.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Other architectures, and the reference for tests.
#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[derive(Clone, Copy)]
struct Scalar;

#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
impl Simd for Scalar {
    fn any_of<const N: usize>(self, block: &Block, bytes: [u8; N]) -> u64 {
        (0..64).map(|at| u64::from(bytes.contains(&block[at])) << at).sum()
    }

    fn in_range(self, block: &Block, low: u8, high: u8) -> u64 {
        (0..64).map(|at| u64::from((low..=high).contains(&block[at])) << at).sum()
    }

    fn differing(self, left: &Block, right: &Block) -> u64 {
        (0..64).map(|at| u64::from(left[at] != right[at]) << at).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Everything(Block, Block);

    impl Kernel for Everything {
        type Output = (u64, u64, u64, Vec<u32>);

        fn run<S: Simd>(self, simd: S) -> Self::Output {
            let range = simd.in_range(&self.0, self.1[0].min(self.1[1]), self.1[0].max(self.1[1]));
            let mut positions = [0; 64];
            let count = simd.positions(range, 7, &mut positions);
            let any = simd.any_of(&self.0, [self.0[3], self.0[60], 0]);
            (any, range, simd.differing(&self.0, &self.1), positions[..count].to_vec())
        }
    }

    #[test]
    fn every_level_agrees_with_scalar() {
        for seed in 0..2000u32 {
            let byte = |at: usize| ((seed * 64 + at as u32).wrapping_mul(0x9E37_79B1) >> 24) as u8;
            let left = std::array::from_fn(byte);
            let right = std::array::from_fn(|at| byte(at) ^ (byte(at + 1) & 0x81));
            for level in Level::available() {
                assert_eq!(
                    level.run(Everything(left, right)),
                    Everything(left, right).run(Scalar),
                    "{level:?}"
                );
            }
        }
    }
}

//! Ranks that follow Zipf's law, drawn in constant time.
//!
//! Ranks fall into bands, within which they are taken as equally likely; Walker's alias method picks the band.
//! Only the four operations of arithmetic are used, since IEEE 754 fixes their results and not those of `powf`.

use std::f64::consts::LN_2;

use super::random::Random;

/// Enough for the bands of 2^48 ranks.
const SLOTS: usize = 4096;
/// A band spans one rank, or at most this fraction of the ranks before it.
const BAND_DIVISOR: u64 = 128;
/// Mandelbrot's correction: without it the first word would be far commoner than in any language.
const RANK_OFFSET: f64 = 3.0;

#[derive(Clone)]
pub struct Zipf {
    /// The first rank of each band, and how many it spans.
    bands: Box<[(u64, u64); SLOTS]>,
    /// A slot stands for its own band when a random number is below the first, else for the second.
    slots: Box<[(u32, u16); SLOTS]>,
}

impl Zipf {
    /// The random numbers that one draw takes.
    pub const NUMBERS: u64 = 2;

    pub fn new(vocabulary: u64, skew: f64) -> Self {
        let (mut bands, mut weights, mut first) = (Box::new([(0, 0); SLOTS]), vec![0.0; SLOTS], 0);
        for (band, weight) in bands.iter_mut().zip(&mut weights) {
            let width = (first / BAND_DIVISOR).max(1).min(vocabulary - first);
            *band = (first.min(vocabulary - 1), width);
            *weight = width as f64 / power(first as f64 + (width as f64 - 1.0) / 2.0 + RANK_OFFSET, skew);
            first += width;
        }
        debug_assert_eq!(first, vocabulary);
        let mean = weights.iter().sum::<f64>() / SLOTS as f64;
        let mut slots = Box::new(std::array::from_fn(|slot| (0, slot as u16)));
        let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..SLOTS).partition(|&slot| weights[slot] < mean);
        while let (Some(slot), Some(&donor)) = (light.pop(), heavy.last()) {
            slots[slot] = ((weights[slot] / mean * (1u64 << 32) as f64) as u32, donor as u16);
            weights[donor] -= mean - weights[slot];
            if weights[donor] < mean {
                light.extend(heavy.pop());
            }
        }
        Self { bands, slots }
    }

    /// A rank, from 0 for the commonest.
    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> u64 {
        let bits = random.next();
        let slot = (bits >> 32) as usize % SLOTS;
        let (threshold, alias) = self.slots[slot];
        let band = std::hint::select_unpredictable((bits as u32) < threshold, slot, usize::from(alias));
        let (first, width) = self.bands[band % SLOTS];
        first + random.below(width)
    }
}

/// `base` (at least 1) to the power of `exponent` (at least 0), from the series for ln and exp.
fn power(base: f64, exponent: f64) -> f64 {
    let octaves = (base as u64).ilog2();
    let mantissa = base / (1u64 << octaves) as f64;
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let ln = 2.0 * z * (0..12).rev().fold(0.0, |sum, term| sum * z * z + 1.0 / f64::from(2 * term + 1));
    let log2 = exponent * (f64::from(octaves) + ln / LN_2);
    let whole = log2 as u64;
    let rest = (log2 - whole as f64) * LN_2;
    f64::from_bits((1023 + whole) << 52)
        * (1..14).rev().fold(1.0, |sum, term| 1.0 + sum * rest / f64::from(term))
}

#[test]
fn ranks_follow_the_law() {
    const DRAWS: usize = 200_000;
    for skew in [0.0, 0.8, 1.2, 3.0] {
        let (zipf, mut random) = (Zipf::new(50_000, skew), Random::new(1));
        let ranks: Vec<u64> = (0..DRAWS).map(|_| zipf.draw(&mut random)).collect();
        let mass = |ranks: u64| (0..ranks).map(|rank| (rank as f64 + RANK_OFFSET).powf(-skew)).sum::<f64>();
        for bound in [1, 10, 1000, 20_000, 50_000] {
            let share = ranks.iter().filter(|&&rank| rank < bound).count() as f64 / DRAWS as f64;
            assert!(
                (share - mass(bound) / mass(50_000)).abs() < 0.004,
                "skew {skew}, below {bound}: {share}"
            );
        }
    }
}

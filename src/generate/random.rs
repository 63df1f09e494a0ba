//! Random numbers that depend on nothing but their seed.

/// Multiplying by an odd number, and folding the top half onto the bottom, can both be undone.
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

/// Maps the numbers of an even number of `bits` onto themselves, in no visible order.
#[inline(always)]
pub fn shuffle(number: u64, bits: u32) -> u64 {
    MULTIPLIERS.iter().fold(fold(number, bits), |number, &odd| fold(number.wrapping_mul(odd), bits))
}

/// Undoes [`shuffle`].
pub fn unshuffle(number: u64, bits: u32) -> u64 {
    const INVERSES: [u64; 2] = [inverse(MULTIPLIERS[1]), inverse(MULTIPLIERS[0])];
    INVERSES.iter().fold(fold(number, bits), |number, &odd| fold(number.wrapping_mul(odd), bits))
}

#[inline(always)]
fn fold(number: u64, bits: u32) -> u64 {
    let number = number & u64::MAX >> (64 - bits);
    number ^ number >> (bits / 2)
}

/// Newton's method, which doubles the correct bits each round.
const fn inverse(odd: u64) -> u64 {
    let mut guess = odd;
    while odd.wrapping_mul(guess) != 1 {
        guess = guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)));
    }
    guess
}

/// A counter, shuffled.
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(shuffle(seed, 64))
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        self.skip(1);
        shuffle(self.0, 64)
    }

    /// Passes over `count` numbers.
    #[inline(always)]
    pub fn skip(&mut self, count: u64) {
        self.0 = self.0.wrapping_add(count.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    }

    #[inline(always)]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }
}

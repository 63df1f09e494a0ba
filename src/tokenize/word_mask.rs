//! The word rules of UAX #29 for ASCII, as operations on masks of 64 bytes.

use std::mem::{replace, take};

use super::scan::Mask;
use crate::base::simd::Simd;
use crate::base::text::Text;

/// Picks the bytes of words. A byte outside ASCII is taken to join all that any character can, so a run that
/// holds one may be several words, and never a part of one.
#[derive(Default)]
pub(super) struct WordMask {
    /// For each class, whether the last byte of the previous block was of it.
    letter: u64,
    digit: u64,
    wide: u64,
    underscore: u64,
    underscore_ends: u64,
}

impl WordMask {
    /// Whether a run has ended in `_` since the last call. One of nothing else is not a word.
    pub fn take_underscore_end(&mut self) -> bool {
        take(&mut self.underscore_ends) != 0
    }
}

impl Mask for WordMask {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64 {
        let block = text.load(offset);
        let wide = simd.in_range(block, 0x80, 0xFF) & within;
        let letter = (simd.in_range(block, b'a', b'z') | simd.in_range(block, b'A', b'Z')) & within | wide;
        let digit = simd.in_range(block, b'0', b'9') & within | wide;
        let underscore = simd.any_of(block, *b"_") & within;

        let after = |mask: u64, last: &mut u64| mask << 1 | replace(last, mask >> 63);
        let ahead = text.get(offset + 64).copied().unwrap_or(0);
        let before = |mask: u64, next: bool| mask >> 1 | u64::from(next | !ahead.is_ascii()) << 63;
        let amid_letters = after(letter, &mut self.letter) & before(letter, ahead.is_ascii_alphabetic());
        let amid_digits = after(digit, &mut self.digit) & before(digit, ahead.is_ascii_digit());
        let after_wide = after(wide, &mut self.wide);

        let (point, apostrophe) = (simd.any_of(block, *b"."), simd.any_of(block, *b"'"));
        let joining = (point | apostrophe) & (amid_letters | amid_digits)
            | simd.any_of(block, *b":") & amid_letters
            | simd.any_of(block, *b",;") & amid_digits
            // Hebrew ends words with an apostrophe, and has quotation marks inside them.
            | (apostrophe | simd.any_of(block, *b"\"") & before(wide, false)) & after_wide;
        let word = letter | digit | underscore | joining & within;
        self.underscore_ends |= after(underscore, &mut self.underscore) & !word;
        word
    }
}

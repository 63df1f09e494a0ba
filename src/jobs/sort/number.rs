//! Decimal numbers of any length, as `-n` reads them, encoded so that their bytes sort as their values do.
//!
//! The first byte gives the sign and the count of whole digits. The digits follow, each plus one in four bits,
//! up to a byte whose low half is zero. A negative number has all its bits inverted.

use super::field::skip_blanks;
use crate::Text;
use crate::key::{Decode, Encode};

/// All of zero, and of anything that is not a number.
const ZERO: u8 = 0x80;
/// The first byte when the count of whole digits does not fit it, and follows as an integer.
const HUGE: u8 = 0xff;

#[inline(always)]
fn leading_digits(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len())]
}

/// Appends the number that `text` opens with, with every byte exclusive-ored with `flip`.
#[inline(always)]
pub(super) fn put(text: Text<'_>, flip: u8, out: &mut Vec<u8>) {
    let mut rest = &text[skip_blanks(&text, 0)..];
    let negative = rest.first() == Some(&b'-');
    rest = &rest[usize::from(negative)..];
    while let [b'0', later @ ..] = rest {
        rest = later;
    }
    let whole = leading_digits(rest);
    let mut fraction = rest[whole.len()..].strip_prefix(b".").map_or(&[][..], leading_digits);
    while let [earlier @ .., b'0'] = fraction {
        fraction = earlier;
    }
    if whole.is_empty() && fraction.is_empty() {
        return out.push(ZERO ^ flip);
    }
    let start = out.len();
    if whole.len() < usize::from(HUGE - ZERO - 1) {
        out.push(ZERO + 1 + whole.len() as u8);
    } else {
        out.push(HUGE);
        whole.len().encode(out);
    }
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0' + 1);
    loop {
        let (high, low) = (digits.next().unwrap_or(0), digits.next().unwrap_or(0));
        out.push(high << 4 | low);
        if low == 0 {
            break;
        }
    }
    let flip = if negative { !flip } else { flip };
    out[start..].iter_mut().for_each(|byte| *byte ^= flip);
}

/// The length of what [`put`] wrote at the front of `key`.
#[inline(always)]
pub(super) fn length(key: &[u8], flip: u8) -> Option<usize> {
    let first = key.first()? ^ flip;
    if first == ZERO {
        return Some(1);
    }
    let flip = if first < ZERO { !flip } else { flip };
    let mut digits = &key[1..];
    match (key[0] ^ flip == HUGE, flip) {
        (true, 0) => _ = usize::decode(&mut digits)?,
        (true, _) => _ = std::cmp::Reverse::<usize>::decode(&mut digits)?,
        _ => {}
    }
    Some(key.len() - digits.len() + digits.iter().position(|byte| (byte ^ flip) & 0xf == 0)? + 1)
}

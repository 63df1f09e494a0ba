//! Decimal numbers of any length, as `-n` reads them, encoded so that their bytes sort as their values do.
//!
//! The first byte gives the sign and the count of whole digits. The digits follow without their last zeros, each
//! plus one in four bits, up to a byte whose low half is zero. A negative number has all its bits inverted.

use std::cmp::Reverse;
use std::hint::select_unpredictable;

use super::field::{ONES, skip_blanks};
use crate::Text;
use crate::jobs::masks::{SHORT, first_bytes};
use crate::key::{Decode, Encode};

/// All of zero, and of anything that is not a number.
const ZERO: u8 = 0x80;
/// The first byte when the count of whole digits does not fit it, and follows as an integer.
const HUGE: u8 = 0xff;

/// Appends the number that `text` opens with, with every byte exclusive-ored with `flip`.
#[inline(always)]
pub(super) fn put(text: Text<'_>, flip: u8, out: &mut Vec<u8>) {
    let mut at = skip_blanks(&text, 0);
    let negative = text.get(at) == Some(&b'-');
    at += usize::from(negative);
    while text.get(at) == Some(&b'0') {
        at += 1;
    }
    let (magnitude, signed) = (text.slice(at..text.len()), flip ^ u8::from(negative).wrapping_neg());
    if !put_short(magnitude, flip, signed, out) {
        put_long(&magnitude, flip, signed, out);
    }
}

/// Does what [`put_long`] does if the number is [`SHORT`], with no branch on its length, and says whether it was.
#[inline(always)]
fn put_short(text: Text<'_>, flip: u8, signed: u8, out: &mut Vec<u8>) -> bool {
    let values = u128::from_le_bytes(*text.load(0)) ^ (ONES * u128::from(b'0'));
    let not_digits = (((values & (ONES * 0x7f)) + ONES * (0x80 - 10)) | values) & ONES << 7;
    let offset = |marks: u128| (marks.trailing_zeros() as usize / 8).min(text.len());
    let whole = offset(not_digits);
    let has_point = text.load::<1>(whole) == b".";
    let end = select_unpredictable(has_point, offset(not_digits & not_digits.wrapping_sub(1)), whole);
    if end > SHORT {
        return false;
    }
    let digits = values & first_bytes(whole) | (values & first_bytes(end)) >> 8 & !first_bytes(whole);
    let count = 16 - digits.leading_zeros() as usize / 8;
    if count == 0 {
        out.push(ZERO ^ flip);
        return true;
    }
    let raised = digits + (ONES & first_bytes(count));
    let packed = pack(raised as u64) | pack((raised >> 64) as u64) << 32;
    let mut code = [(ZERO + 1 + whole as u8) ^ signed; 9];
    code[1..].copy_from_slice(&(packed ^ u64::from_ne_bytes([signed; 8])).to_le_bytes());
    let length = out.len() + count / 2 + 2;
    out.extend_from_slice(&code);
    out.truncate(length);
    true
}

/// Makes four bytes of eight that are below 16, the earlier of each pair in the high half.
#[inline(always)]
fn pack(bytes: u64) -> u64 {
    let pairs = (bytes << 4 | bytes >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    (fours | fours >> 16) & 0xffff_ffff
}

fn leading_digits(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len())]
}

fn without_last_zeros(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)]
}

/// Appends a number that has no sign or leading zeros. Zero is flipped by `flip`, and any other by `signed`.
fn put_long(text: &[u8], flip: u8, signed: u8, out: &mut Vec<u8>) {
    let whole = leading_digits(text);
    let fraction = without_last_zeros(text[whole.len()..].strip_prefix(b".").map_or(&[], leading_digits));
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
    let whole = if fraction.is_empty() { without_last_zeros(whole) } else { whole };
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0' + 1);
    loop {
        let (high, low) = (digits.next().unwrap_or(0), digits.next().unwrap_or(0));
        out.push(high << 4 | low);
        if low == 0 {
            break;
        }
    }
    out[start..].iter_mut().for_each(|byte| *byte ^= signed);
}

/// The length of what [`put`] wrote at the front of `key`.
#[inline(always)]
pub(super) fn length(key: Text<'_>, flip: u8) -> Option<usize> {
    const EACH: u64 = ONES as u64;
    let first = key.first()? ^ flip;
    if first == ZERO {
        return Some(1);
    }
    let signed = if first < ZERO { !flip } else { flip };
    let mut digits = &key[1..];
    match (key[0] ^ signed == HUGE, signed) {
        (true, 0) => _ = usize::decode(&mut digits)?,
        (true, _) => _ = Reverse::<usize>::decode(&mut digits)?,
        _ => {}
    }
    let mut at = key.len() - digits.len();
    while at < key.len() {
        let low_halves = (u64::from_le_bytes(*key.load(at)) ^ (EACH * u64::from(signed))) & (EACH * 0xf);
        let zeros = !(low_halves + EACH * 0xf) & EACH << 4;
        if zeros != 0 {
            return Some(at + zeros.trailing_zeros() as usize / 8 + 1).filter(|&end| end <= key.len());
        }
        at += 8;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_agree_on_every_shape_whatever_follows_the_field() {
        for (whole, fraction) in (0..19).flat_map(|whole| (0..19).map(move |fraction| (whole, fraction))) {
            for digits in ["1234567890987654321", "9000000000000000000", "9999999999999999999"] {
                let line = format!("{}.{}.5:/", &digits[..whole], &digits[19 - fraction..]);
                let mut padded = line.clone().into_bytes();
                let text = Text::pad(&mut padded);
                for (end, flip, signed) in (0..=line.len()).flat_map(|end| [(end, 0, 0xff), (end, 0, 0)]) {
                    let (field, mut short, mut long) = (text.slice(0..end), Vec::new(), Vec::new());
                    put_long(&field, flip, signed, &mut long);
                    assert!(!put_short(field, flip, signed, &mut short) || short == long, "{}", &line[..end]);
                    assert_eq!(Some(long.len()), length(Text::pad(&mut long), flip));
                }
            }
        }
    }
}

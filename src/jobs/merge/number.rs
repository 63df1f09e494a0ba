//! Reading counts.

use crate::{Error, Result};

const ONES: u64 = u64::MAX / 0xff;

/// The number of up to seven digits that ends `bytes`, and what comes before it.
///
/// Lengths of counts vary at random, so it works on all the digits at once, with no loop to mispredict.
#[inline(always)]
pub fn trailing(bytes: &[u8]) -> Option<(&[u8], u64)> {
    let word = u64::from_le_bytes(*bytes.last_chunk()?) ^ (ONES * u64::from(b'0'));
    let others = (((word & (ONES * 0x7f)) + ONES * (0x80 - 10)) | word) & (ONES * 0x80);
    let digits = others.leading_zeros() / 8;
    if !(1..8).contains(&digits) {
        return None;
    }
    let word = word & !(u64::MAX >> (8 * digits));
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((&bytes[..bytes.len() - digits as usize], fours.wrapping_mul(10_000 << 32 | 1) >> 32))
}

/// `cell` without spaces around it, or the `.0` of a column of floats. `1.000` may well be a thousand.
fn digits(cell: &[u8]) -> &[u8] {
    let number = cell.trim_ascii();
    number.strip_suffix(b".0").or(number.strip_suffix(b".00")).unwrap_or(number)
}

/// Whether `cell` is a whole number in plain digits.
pub fn is_number(cell: &[u8]) -> bool {
    !digits(cell).is_empty() && digits(cell).iter().all(u8::is_ascii_digit)
}

/// The value of a cell in the column called `name`.
pub fn parse(cell: &[u8], name: &str) -> Result<u64> {
    if !is_number(cell) {
        return Err(Error::data(format_args!(
            "the {name} {} is not a whole number in plain digits",
            quoted(cell)
        )));
    }
    let append = |number: u64, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    let number = digits(cell).iter().try_fold(0, append);
    number.ok_or_else(|| {
        Error::data(format_args!("overflow: the {name} {} does not fit 64 bits", quoted(cell)))
    })
}

/// The start of `bytes`, for a message.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 40;
    let more = if bytes.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_length_behind_every_byte() {
        for before in (0..=255u8).filter(|byte| !byte.is_ascii_digit()) {
            for digits in ["", "0", "9", "10", "007", "9090", "12345", "999999", "9876543", "12345678"] {
                let head = [b"99999999", &[before][..]].concat();
                let expected =
                    digits.parse().ok().filter(|_| digits.len() < 8).map(|number| (&head[..], number));
                assert_eq!(trailing(&[&head, digits.as_bytes()].concat()), expected);
            }
        }
    }
}

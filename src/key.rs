//! Typed keys, encoded so that their bytes sort as their values do.
//!
//! The engine orders keys as unsigned bytes, which suits a lone string as it is. Numbers, descending order and
//! keys of several parts need an encoding.
//!
//! ```
//! use std::cmp::Reverse;
//! use tallymill::key;
//!
//! assert!(key::encode(&-3) < key::encode(&9) && key::encode(&9) < key::encode(&10));
//!
//! let newest_first = key::encode(&("oslo", Reverse(2024)));
//! assert!(newest_first < key::encode(&("oslo", Reverse(1999))));
//! let (city, Reverse(year)): (String, Reverse<u16>) = key::decode(&newest_first)?;
//! assert_eq!((city.as_str(), year), ("oslo", 2024));
//! # Ok::<(), tallymill::Error>(())
//! ```

use std::any::type_name;
use std::cmp::Reverse;

use crate::base::error::{Error, Result};

/// A value that can be part of a key.
///
/// Encodings sort as the values do, and none is the start of another, so they can follow one another.
pub trait Encode {
    /// Appends the encoding to `out`.
    fn encode(&self, out: &mut Vec<u8>);
}

/// A value that can be read back from a key.
pub trait Decode: Sized {
    /// Takes what [`Encode::encode`] wrote off the front of `bytes`; `None` if they are malformed.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

/// The key for `value`. To reuse a buffer, call [`Encode::encode`].
pub fn encode(value: &(impl Encode + ?Sized)) -> Vec<u8> {
    let mut key = Vec::new();
    value.encode(&mut key);
    key
}

/// The value that `key` stands for.
///
/// # Errors
/// If `key` is not exactly one encoded `T`.
pub fn decode<T: Decode>(mut key: &[u8]) -> Result<T> {
    T::decode(&mut key)
        .filter(|_| key.is_empty())
        .ok_or_else(|| Error::data(format_args!("a key is not an encoded {}", type_name::<T>())))
}

impl<T: Encode + ?Sized> Encode for &T {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

/// Ends a string, and so sorts below all of its bytes.
const END: u8 = 0;
/// Comes before the bytes 0 and 1, which are then written one higher.
const ESCAPE: u8 = 1;

impl Encode for [u8] {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut start = 0;
        for at in memchr::memchr2_iter(END, ESCAPE, self) {
            out.extend_from_slice(&self[start..at]);
            out.extend_from_slice(&[ESCAPE, self[at] + 1]);
            start = at + 1;
        }
        out.extend_from_slice(&self[start..]);
        out.push(END);
    }
}

impl Decode for Vec<u8> {
    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let mut string = Vec::new();
        loop {
            string.extend_from_slice(bytes.split_off(..memchr::memchr2(END, ESCAPE, bytes)?)?);
            if *bytes.split_off_first()? == END {
                return Some(string);
            }
            string.push(bytes.split_off_first()?.checked_sub(1).filter(|&byte| byte <= ESCAPE)?);
        }
    }
}

impl Decode for String {
    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Self::from_utf8(Decode::decode(bytes)?).ok()
    }
}

macro_rules! strings {
    ($($type:ty),*) => {$(
        impl Encode for $type {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                AsRef::<[u8]>::as_ref(self).encode(out);
            }
        }
    )*};
}

strings!(str, String, Vec<u8>);

/// The first byte of zero. Lower ones open a negative integer, and say how many bytes follow.
const ZERO: u8 = 8;
/// The first byte of the largest integer that needs no more. Higher ones say how many bytes follow.
const LARGEST_SMALL: u8 = u8::MAX - 8;

/// All integer types share one encoding, so a key written from one decodes as any other that can hold it.
#[inline]
fn put_integer(number: i128, out: &mut Vec<u8>) {
    if (0..=i128::from(LARGEST_SMALL - ZERO)).contains(&number) {
        return out.push(ZERO + number as u8);
    }
    let magnitude = (if number < 0 { !number } else { number }) as u64;
    let width = ((magnitude | 1).ilog2() / 8 + 1) as u8;
    out.push(if number < 0 { ZERO - width } else { LARGEST_SMALL + width });
    out.extend_from_slice(&((number as u64) << (64 - 8 * width)).to_be_bytes());
    out.truncate(out.len() - usize::from(8 - width));
}

#[inline]
fn take_integer(bytes: &mut &[u8]) -> Option<i128> {
    let (sign, width) = match *bytes.split_off_first()? {
        first @ ..ZERO => (-1, ZERO - first),
        first @ ZERO..=LARGEST_SMALL => return Some((first - ZERO).into()),
        first => (0, first - LARGEST_SMALL),
    };
    Some(bytes.split_off(..width.into())?.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte)))
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Encode for $type {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                put_integer(*self as i128, out);
            }
        }

        impl Decode for $type {
            #[inline]
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                take_integer(bytes)?.try_into().ok()
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

const SIGN: u64 = 1 << 63;

/// Sorts as [`f64::total_cmp`].
impl Encode for f64 {
    fn encode(&self, out: &mut Vec<u8>) {
        let bits = self.to_bits();
        out.extend_from_slice(&(if bits & SIGN == 0 { bits | SIGN } else { !bits }).to_be_bytes());
    }
}

impl Decode for f64 {
    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let code = u64::from_be_bytes(bytes.split_off(..8)?.try_into().ok()?);
        Some(Self::from_bits(if code & SIGN == 0 { !code } else { code ^ SIGN }))
    }
}

impl<T: Encode> Encode for Reverse<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        self.0.encode(out);
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

impl<T: Decode> Decode for Reverse<T> {
    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let inverted: Vec<u8> = bytes.iter().map(|byte| !byte).collect();
        let mut rest = &inverted[..];
        let value = T::decode(&mut rest)?;
        *bytes = &bytes[bytes.len() - rest.len()..];
        Some(Self(value))
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Encode),*> Encode for ($($type,)*) {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$index.encode(out);)*
            }
        }

        impl<$($type: Decode),*> Decode for ($($type,)*) {
            #[inline]
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some(($($type::decode(bytes)?,)*))
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    fn assert_ascending<T: Encode + Decode + PartialEq + Debug>(values: &[T]) {
        for pair in values.windows(2) {
            let (low, high) = (encode(&pair[0]), encode(&pair[1]));
            assert!(low < high && !high.starts_with(&low), "{pair:?}");
        }
        for value in values {
            let key = encode(value);
            assert_eq!(&decode::<T>(&key).unwrap(), value);
            assert!((0..key.len()).all(|length| decode::<T>(&key[..length]).is_err()), "{value:?}");
        }
    }

    fn sorted<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
        values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    #[test]
    fn numbers_keep_their_order_across_every_width() {
        let edges = (0..=64).flat_map(|bit| [(1i128 << bit) - 1, 1 << bit]).chain(0..300);
        let edges = edges.flat_map(|edge| [edge, !edge]);
        assert_ascending(&sorted(edges.clone().flat_map(i64::try_from)));
        assert_ascending(&sorted(edges.flat_map(u64::try_from)));
        assert_ascending(&[
            f64::NEG_INFINITY,
            -2.5,
            -1e-320,
            -0.0,
            0.0,
            1e-320,
            1.0,
            f64::MAX,
            f64::INFINITY,
        ]);
    }

    #[test]
    fn tuples_of_awkward_strings_keep_their_order_in_both_directions() {
        let string = |code: usize| (0..code % 4).map(|at| [0, 1, 2, 255][code >> (2 + 2 * at) & 3]).collect();
        let strings: Vec<Vec<u8>> = sorted((0..256).map(string));
        let pairs = strings.iter().flat_map(|first| strings.iter().map(move |second| (first, second)));
        assert_ascending(&sorted(pairs.map(|(first, second)| (first.clone(), Reverse(second.clone()), -1))));
    }

    #[test]
    fn the_wrong_type_is_an_error() {
        assert_eq!(decode::<u8>(&encode(&256)).unwrap_err().to_string(), "a key is not an encoded u8");
        assert!(decode::<u64>(&encode(&-1)).is_err() && decode::<u64>(&encode(&(1, 2))).is_err());
        assert!(decode::<String>(&encode(&vec![0xff])).is_err());
    }
}

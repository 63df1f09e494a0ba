//! The values that travel with keys.

use crate::base::varint;

/// A value that can be written to a run and read back.
///
/// A type that owns no heap memory is stored in tables as it is, and combined there. Any other is stored
/// encoded, so that the cap holds, and is combined as runs are merged.
pub trait Value: Clone + Send + Sync + 'static {
    /// Appends the value to `out`.
    fn encode(&self, out: &mut Vec<u8>);

    /// Takes what `encode` wrote off the front of `bytes`; `None` if they are malformed.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

impl Value for () {
    #[inline(always)]
    fn encode(&self, _: &mut Vec<u8>) {}

    #[inline(always)]
    fn decode(_: &mut &[u8]) -> Option<Self> {
        Some(())
    }
}

/// Implements [`Value`] by way of a `u64`, which takes fewer bytes the smaller it is.
macro_rules! numbers {
    ($($type:ty => $to:expr, $from:expr;)*) => {$(
        impl Value for $type {
            #[inline(always)]
            fn encode(&self, out: &mut Vec<u8>) {
                varint::put(out, $to(*self));
            }

            #[inline(always)]
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                $from(varint::take(bytes)?)
            }
        }
    )*};
}

fn zigzag(number: impl Into<i64>) -> u64 {
    let number = number.into();
    ((number << 1) ^ (number >> 63)) as u64
}

fn unzigzag<T: TryFrom<i64>>(code: u64) -> Option<T> {
    ((code >> 1) as i64 ^ -((code & 1) as i64)).try_into().ok()
}

#[inline(always)]
fn narrow<T: TryFrom<u64>>(number: u64) -> Option<T> {
    number.try_into().ok()
}

numbers! {
    u8 => u64::from, narrow;
    u16 => u64::from, narrow;
    u32 => u64::from, narrow;
    u64 => u64::from, narrow;
    usize => |number| number as u64, narrow;
    i32 => zigzag, unzigzag;
    i64 => zigzag, unzigzag;
    f64 => |number: f64| number.to_bits().swap_bytes(), |code: u64| Some(f64::from_bits(code.swap_bytes()));
}

impl Value for Box<[u8]> {
    fn encode(&self, out: &mut Vec<u8>) {
        varint::put_bytes(out, self);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        varint::take_bytes(bytes).map(Self::from)
    }
}

impl Value for String {
    fn encode(&self, out: &mut Vec<u8>) {
        varint::put_bytes(out, self.as_bytes());
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        str::from_utf8(varint::take_bytes(bytes)?).ok().map(Self::from)
    }
}

impl<T: Value> Value for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::decode(bytes)?).map(|_| T::decode(bytes)).collect()
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Value),*> Value for ($($type,)*) {
            #[inline(always)]
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$index.encode(out);)*
            }

            #[inline(always)]
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some(($($type::decode(bytes)?,)*))
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_round_trip_and_every_cut_is_refused() {
        let value = ((u64::MAX, i64::MIN, -0.5f64), vec![String::from("é"), String::new()], 300u16, -7i32);
        let mut bytes = Vec::new();
        value.encode(&mut bytes);
        let decode = |length| Value::decode(&mut &bytes[..length]);
        assert_eq!(decode(bytes.len()), Some(value));
        assert!((0..bytes.len()).all(|length| decode(length).is_none()));
    }
}

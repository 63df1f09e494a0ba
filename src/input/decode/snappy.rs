//! A block of Snappy, which most Parquet pages are.
//!
//! A block is a row of elements of a few bytes each: literals, and copies of earlier output. Which comes next
//! cannot be predicted, so a decoder that branches on it, as the `snap` crate does, spends half its time
//! recovering. Here both kinds run the same instructions, and vectors work out where the elements start.

use std::hint::select_unpredictable;
use std::io;

use crate::base::varint;

/// What a common element copies whatever its length, which is never more.
const WIDE: usize = 64;
/// The input that is measured at a time.
const SPAN: usize = 256;

/// What the first byte of an element says.
#[derive(Clone, Copy)]
struct Tag {
    length: u8,
    /// The distance of a copy is these bits, and the next two bytes under the mask.
    distance: u16,
    mask: u16,
}

/// A rare kind has a distance of zero, which no copy may have. A literal has one that does no harm.
static TAGS: [Tag; 256] = {
    let (mut tags, mut byte) = ([Tag { length: 1, distance: 0, mask: 0 }; 256], 0);
    while byte < 256 {
        let upper = (byte >> 2) as u8;
        match byte & 3 {
            0 if upper < 60 => tags[byte] = Tag { length: upper + 1, distance: WIDE as u16, mask: 0 },
            1 => tags[byte] = Tag { length: 4 + (upper & 7), distance: (upper as u16 >> 3) << 8, mask: 0xff },
            2 => tags[byte] = Tag { length: upper + 1, distance: 0, mask: 0xffff },
            _ => {}
        }
        byte += 1;
    }
    tags
};

fn corrupt() -> io::Error {
    io::Error::other("a block of Snappy makes no sense")
}

/// The length of a block once it is decoded.
pub fn length(mut packed: &[u8]) -> io::Result<usize> {
    varint::take(&mut packed).and_then(|length| usize::try_from(length).ok()).ok_or_else(corrupt)
}

/// Decodes a block to the start of `out`, and returns its length. The rest of `out` is garbage.
pub fn decompress(mut packed: &[u8], out: &mut [u8]) -> io::Result<usize> {
    let (length, mut written) = (varint::take(&mut packed).ok_or_else(corrupt)?, 0);
    while !packed.is_empty() {
        (packed, written) = common_elements(packed, out, written);
        (packed, written) = any_element(packed, out, written).ok_or_else(corrupt)?;
    }
    if written as u64 == length { Ok(written) } else { Err(corrupt()) }
}

/// Decodes up to an element that is rare, overlaps its source, or is near an end. It leaves at least one.
#[inline(always)]
fn common_elements<'a>(mut packed: &'a [u8], out: &mut [u8], mut written: usize) -> (&'a [u8], usize) {
    while let Some(span) = packed.first_chunk::<{ SPAN + WIDE }>() {
        let mut sizes = [0; SPAN];
        for at in 0..SPAN {
            sizes[at] = if span[at] & 3 == 0 { (span[at] >> 2) + 2 } else { (span[at] & 3) + 1 };
        }
        let mut at = 0;
        while at < SPAN {
            let tag = TAGS[usize::from(span[at])];
            let distance =
                usize::from(u16::from_le_bytes([span[at + 1], span[at + 2]]) & tag.mask | tag.distance);
            if distance < tag.length.into() || distance > written || written + WIDE > out.len() {
                return (&packed[at..], written);
            }
            let bytes =
                *select_unpredictable(span[at] & 3 == 0, wide(span, at + 1), wide(out, written - distance));
            *out[written..].first_chunk_mut().expect("checked above") = bytes;
            written += usize::from(tag.length);
            at += usize::from(sizes[at]);
        }
        packed = &packed[at..];
    }
    (packed, written)
}

#[inline(always)]
fn wide(bytes: &[u8], at: usize) -> &[u8; WIDE] {
    bytes[at..].first_chunk().expect("checked by the caller")
}

/// Decodes one element.
#[inline(always)]
fn any_element<'a>(packed: &'a [u8], out: &mut [u8], mut written: usize) -> Option<(&'a [u8], usize)> {
    let (&first, rest) = packed.split_first()?;
    let (kind, upper) = (usize::from(first & 3), usize::from(first >> 2));
    let (number, rest) = rest.split_at_checked([upper.saturating_sub(59), 1, 2, 4][kind])?;
    let number = number.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
    if kind == 0 {
        let (literal, rest) =
            rest.split_at_checked(if upper < 60 { upper } else { number }.checked_add(1)?)?;
        out.get_mut(written..written + literal.len())?.copy_from_slice(literal);
        return Some((rest, written + literal.len()));
    }
    let (length, distance) =
        if kind == 1 { (4 + (upper & 7), upper >> 3 << 8 | number) } else { (upper + 1, number) };
    let start = written.checked_sub(distance).filter(|_| distance > 0)?;
    let end = Some(written + length).filter(|&end| end <= out.len())?;
    // A copy that overlaps its source repeats it, and each round doubles what there is to copy.
    while written < end {
        let count = (written - start).min(end - written);
        out.copy_within(start..start + count, written);
        written += count;
    }
    Some((rest, written))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode(packed: &[u8], room: usize) -> Option<Vec<u8>> {
        let mut out = vec![0; room];
        decompress(packed, &mut out).ok().map(|length| out[..length].to_vec())
    }

    #[test]
    fn a_distance_may_take_four_bytes() {
        assert_eq!(decode(&[7, 1 << 2, b'a', b'b', 4 << 2 | 3, 2, 0, 0, 0], 7).unwrap(), b"abababa");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_the_snap_crate(
            text in "(one |two |three |x{1,90}|(ab){1,40}|[a-z]{1,9}|[ -~]{50,300}){0,150}",
            slack in 0..100usize,
            changes in prop::collection::vec((any::<Index>(), any::<u8>()), 8),
        ) {
            let packed = snap::raw::Encoder::new().compress_vec(text.as_bytes()).unwrap();
            prop_assert_eq!(decode(&packed, text.len() + slack), Some(text.clone().into_bytes()));
            for (at, byte) in changes {
                let mut packed = packed.clone();
                *at.get_mut(&mut packed) = byte;
                let mut out = vec![0; text.len() + slack];
                let expected = snap::raw::Decoder::new().decompress(&packed, &mut out).ok();
                prop_assert_eq!(decode(&packed, out.len()), expected.map(|length| out[..length].to_vec()));
            }
        }
    }
}

//! Notices text that is probably in another encoding.

use crate::base::simd::{Kernel, Simd, dispatch};

/// Bytes are looked at in rows this long, and only a row with something past ASCII is looked at again.
const ROW: usize = 1024;

/// How many leading bytes are in rows of ASCII without NUL.
struct PlainRows<'a>(&'a [u8]);

impl Kernel for PlainRows<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let mut plain = 0;
        for row in self.0.as_chunks::<ROW>().0 {
            let mut all = u64::MAX;
            for block in row.as_chunks().0 {
                all &= simd.in_range(block, 1, 0x7f);
            }
            if all != u64::MAX {
                break;
            }
            plain += ROW;
        }
        plain
    }
}

/// The offset of the first NUL, or byte that is not UTF-8.
pub fn first_oddity(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while at < bytes.len() {
        at += dispatch(PlainRows(&bytes[at..]));
        let rest = &bytes[at..];
        let length = rest.len().min(8 * ROW);
        let stretch =
            &rest[..length + rest[length..].iter().take_while(|&&byte| byte & 0xc0 == 0x80).count()];
        let valid = match simdutf8::basic::from_utf8(stretch) {
            Ok(_) => stretch.len(),
            Err(_) => stretch.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len()),
        };
        if let Some(odd) = memchr::memchr(0, &stretch[..valid]).or((valid < stretch.len()).then_some(valid)) {
            return Some(at + odd);
        }
        at += stretch.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_odd_byte_wherever_it_is() {
        let text = ["a".repeat(3 * ROW - 1), "日".repeat(4 * ROW), "b".repeat(9 * ROW)].concat();
        assert_eq!(first_oddity(text.as_bytes()), None);
        for at in (0..text.len()).step_by(211).filter(|&at| text.is_char_boundary(at)) {
            for odd in [0, 0xff] {
                let mut bytes = text.clone().into_bytes();
                bytes[at] = odd;
                assert_eq!(first_oddity(&bytes), Some(at));
            }
        }
    }
}

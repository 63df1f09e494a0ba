//! Replacing bytes that are not UTF-8.

use super::buffer::Buffer;
use crate::base::error::Result;
use crate::base::text::{PADDING, Text};

const REPLACEMENT: &[u8] = "\u{FFFD}".as_bytes();

/// How bytes that are not UTF-8 become U+FFFD. ASCII is never touched, so text may be cut at any blank first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    /// As Unicode recommends, and as [`String::from_utf8_lossy`] does.
    Unicode,
    /// As Java does: the same, except that an encoded surrogate gives one U+FFFD.
    Java,
}

impl Repair {
    /// Returns `text` if it is valid, and else a repaired copy in `buffer`.
    pub fn apply<'a>(self, text: Text<'a>, buffer: &'a mut Buffer) -> Result<Text<'a>> {
        buffer.reset();
        if simdutf8::basic::from_utf8(&text).is_ok() {
            return Ok(text);
        }
        buffer.make_room(self.length(&text) + PADDING)?;
        self.pieces(&text).for_each(|piece| buffer.extend_from_slice(piece));
        Ok(Text::pad(buffer))
    }

    /// The length of `bytes` once repaired.
    pub(super) fn length(self, bytes: &[u8]) -> usize {
        self.pieces(bytes).map(<[u8]>::len).sum()
    }

    /// The repaired text, as its valid stretches and the replacements between them.
    fn pieces(self, mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || {
            let (valid, bad) = match simdutf8::compat::from_utf8(rest) {
                Ok(_) => (rest.len(), 0),
                Err(error) => (error.valid_up_to(), error.error_len().unwrap_or(rest.len())),
            };
            if valid > 0 {
                return rest.split_off(..valid);
            }
            let bad = match (self, rest) {
                (_, []) => return None,
                (Self::Java, [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..]) => 3,
                (Self::Java, [0xED, 0xA0..=0xBF, ..]) => 2,
                _ => bad,
            };
            rest = &rest[bad..];
            Some(REPLACEMENT)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(repair: Repair, bytes: &[u8]) -> String {
        String::from_utf8(repair.pieces(bytes).flatten().copied().collect()).unwrap()
    }

    #[test]
    fn agrees_with_lossy_decoding_on_every_short_string() {
        let alphabet = [b'a', 0x80, 0x9F, 0xA0, 0xC0, 0xC3, 0xE0, 0xE4, 0xED, 0xF0, 0xF4];
        for code in 0..11usize.pow(4) {
            let bytes = [1, 11, 121, 1331].map(|place| alphabet[code / place % 11]);
            assert_eq!(repaired(Repair::Unicode, &bytes), String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn java_gives_one_replacement_for_a_surrogate() {
        let text = repaired(Repair::Java, b"\xED\xA0\x80a\xED\xBFb\xED\xA0\x80\x80c\xED\x9F\xBF\xED");
        assert_eq!(text, "\u{FFFD}a\u{FFFD}b\u{FFFD}\u{FFFD}c\u{D7FF}\u{FFFD}");
    }
}

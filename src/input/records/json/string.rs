//! Checks and unescapes a JSON string, 64 bytes at a time.
//!
//! Source code has an escape every few words, so the common ones never leave the vector loop: their
//! backslashes are squeezed out and their letters swapped under masks.

use crate::base::simd::{Block, Kernel, Simd, first_bits};
use crate::base::text::Text;

/// Reads the string from `at`, just past its opening quote. To `COPY`, `out` needs room for all the text from
/// there, and for a block more.
pub struct Scan<'a, const COPY: bool> {
    pub text: Text<'a>,
    pub at: usize,
    pub out: &'a mut [u8],
}

pub struct Scanned {
    /// Just past the closing quote, or at the fault.
    pub at: usize,
    /// The bytes copied, or the fault.
    pub outcome: Result<usize, &'static str>,
}

/// The backslashes that start an escape: the first, third and so on of each row of them.
#[inline(always)]
fn leaders(backslashes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let firsts = backslashes & !(backslashes << 1);
    // Adding its first bit clears a row.
    let odd_rows = backslashes & backslashes.wrapping_add(firsts & EVEN);
    backslashes & (odd_rows ^ EVEN)
}

impl<const COPY: bool> Kernel for Scan<'_, COPY> {
    type Output = Scanned;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Scanned {
        let Self { text, mut at, out } = self;
        let mut written = 0;
        loop {
            let block: &Block = text.load(at);
            let beyond = !first_bits(text.len() - at);
            let (quotes, backslashes) = (simd.any_of(block, *b"\""), simd.any_of(block, *b"\\"));
            let (n, t, r) = (simd.any_of(block, *b"n"), simd.any_of(block, *b"t"), simd.any_of(block, *b"r"));
            let leaders = leaders(backslashes);
            let escaped = leaders << 1;
            let common = (quotes | backslashes | n | t | r | simd.any_of(block, *b"/")) & !beyond;
            let stops = quotes & !escaped | leaders & !(common >> 1) | simd.in_range(block, 0, 0x1f) | beyond;
            if COPY {
                let block = simd.replace(block, n & escaped, b'\n');
                let block = simd.replace(&block, t & escaped, b'\t');
                let block = simd.replace(&block, r & escaped, b'\r');
                let keep = !leaders & !stops & stops.wrapping_sub(1);
                written +=
                    simd.compress(&block, keep, out[written..].first_chunk_mut().expect("room for a block"));
            }
            if stops == 0 {
                at += 64;
                continue;
            }
            at += stops.trailing_zeros() as usize;
            // Text in most scripts is one `\u` after another.
            while let [b'\\', rest @ ..] = &text[at..] {
                let Some((character, length)) = unescape(rest) else {
                    return Scanned {
                        at,
                        outcome: Err("malformed JSON: a backslash starts no known escape"),
                    };
                };
                if COPY {
                    written += character.encode_utf8(&mut out[written..]).len();
                }
                at += 1 + length;
            }
            let outcome = match text.get(at) {
                Some(b'"') => return Scanned { at: at + 1, outcome: Ok(written) },
                None | Some(b'\n' | b'\r') => Err("malformed JSON: a string is not closed on its line"),
                Some(..0x20) => Err("malformed JSON: a string holds a control character that is not escaped"),
                Some(_) => continue,
            };
            return Scanned { at, outcome };
        }
    }
}

/// The character that the bytes after a backslash stand for, and how many of them do.
#[inline(always)]
fn unescape(bytes: &[u8]) -> Option<(char, usize)> {
    let simple = match *bytes.first()? {
        b'u' => {
            let unit = hexadecimal(bytes[1..].first_chunk()?)?;
            if let Some(character) = char::from_u32(unit) {
                return Some((character, 5));
            }
            let low = bytes[5..].strip_prefix(b"\\u").and_then(|rest| hexadecimal(rest.first_chunk()?));
            return Some(match (unit, low) {
                (..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                    (char::from_u32(0x10000 + ((unit & 0x3ff) << 10 | low & 0x3ff))?, 11)
                }
                _ => (char::REPLACEMENT_CHARACTER, 5),
            });
        }
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 8,
        b'f' => 12,
        byte @ (b'"' | b'\\' | b'/') => byte,
        _ => return None,
    };
    Some((simple.into(), 1))
}

#[inline(always)]
fn hexadecimal(digits: &[u8; 4]) -> Option<u32> {
    // Any other byte sets the high bits, so one test serves all four.
    const VALUES: [i8; 256] = {
        let (mut values, mut byte) = ([-1; 256], 0);
        while byte < 128 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as i8;
            }
            byte += 1;
        }
        values
    };
    let unit = digits.iter().fold(0, |unit, &digit| unit << 4 | i32::from(VALUES[usize::from(digit)]));
    u32::try_from(unit).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::base::simd::Level;

    /// Where the string ends and what it holds, the same at every level whether copied or not.
    fn scan(body: &str) -> Option<(usize, Vec<u8>)> {
        // Padding that would close the string or finish an escape, if it were looked at.
        let padded = [body, &"\"".repeat(64)].concat();
        let text = Text::new(padded.as_bytes(), body.len());
        let mut results = Level::available().map(|level| {
            let mut out = vec![0; body.len() + 64];
            let copied = level.run(Scan::<true> { text, at: 0, out: &mut out });
            let skipped = level.run(Scan::<false> { text, at: 0, out: &mut [] });
            assert_eq!((copied.at, copied.outcome.is_ok()), (skipped.at, skipped.outcome.is_ok()));
            Some((copied.at, out[..copied.outcome.ok()?].to_vec()))
        });
        let first = results.next().unwrap();
        assert!(results.all(|other| other == first));
        first
    }

    #[test]
    fn half_a_surrogate_pair_is_replaced() {
        let (_, text) = scan(r#"\ud83d \ude00\ud83d\ud83d\ude00\ud83d\u0041""#).unwrap();
        assert_eq!(text, "\u{fffd} \u{fffd}\u{fffd}😀\u{fffd}A".as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_serde_json(
            sound in r#"([a-z é]{0,70}|(\\\\){1,40}|\\["/bfnrt]|\\u[0-9a-cE][0-9a-fA-F]{3}|\\ud83d\\uDE00){0,12}"#,
            ending in r#""|"[a-z"\\]{0,70}|[\\"u1x\t\n]{0,6}"#,
        ) {
            let body = sound + &ending;
            let quoted = format!("\"{body}");
            let mut values = serde_json::Deserializer::from_str(&quoted).into_iter::<String>();
            let expected = values.next().unwrap().ok().map(|text| (values.byte_offset() - 1, text.into_bytes()));
            prop_assert_eq!(scan(&body), expected);
        }
    }
}

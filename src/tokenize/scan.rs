//! The vector scanner for blank-separated tokens, words and lines.

use super::word_mask::WordMask;
use crate::base::simd::{Kernel, Level, Simd, first_bits};
use crate::base::text::{Span, Text};

/// The bytes that part tokens, as in Hadoop.
const BLANKS: [u8; 5] = *b" \t\n\r\x0c";
/// Offsets gathered for one batch: with the block that may overshoot, one round of a table.
const BATCH_EDGES: usize = 4030;

/// Finds tokens 64 bytes at a time, and hands them over in batches.
///
/// ```
/// use tallymill::{Text, tokenize::Scanner};
///
/// let mut buffer = b"to be,\tor".to_vec();
/// let (text, mut words) = (Text::pad(&mut buffer), Vec::new());
/// Scanner::default().whitespace(text, |spans| {
///     words.extend(spans.iter().map(|span| &text.bytes()[span.range()]));
///     Ok::<(), ()>(())
/// }).unwrap();
/// assert_eq!(words, [&b"to"[..], b"be,", b"or"]);
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    level: Level,
    edges: Vec<u32>,
    spans: Vec<Span>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self::at(Level::chosen())
    }
}

impl Scanner {
    pub(super) fn at(level: Level) -> Self {
        Self { level, edges: vec![0; BATCH_EDGES + 65], spans: Vec::new() }
    }

    /// Finds the runs of bytes other than space, tab, LF, CR and form feed.
    ///
    /// # Panics
    /// If `text` has 4 GiB or more.
    pub fn whitespace<E>(
        &mut self,
        text: Text<'_>,
        mut each: impl FnMut(&[Span]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.runs(text, Runs::new(NotBlank), |spans, _| each(spans))
    }

    /// Finds the runs of bytes that lie within one of `ranges`.
    pub(super) fn class<E>(
        &mut self,
        text: Text<'_>,
        ranges: &[[u8; 2]],
        mut each: impl FnMut(&[Span]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.runs(text, Runs::new(ranges), |spans, _| each(spans))
    }

    /// Finds the words of ASCII text. A span that is not all ASCII holds any number of whole words.
    pub(super) fn words<E>(
        &mut self,
        text: Text<'_>,
        mut each: impl FnMut(&[Span]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut kept = std::mem::take(&mut self.spans);
        self.runs(text, Runs::new(WordMask::default()), |spans, mask| {
            if !mask.take_underscore_end() {
                return each(spans);
            }
            kept.clear();
            kept.extend(spans.iter().filter(|span| text[span.range()].iter().any(|&byte| byte != b'_')));
            if kept.is_empty() { Ok(()) } else { each(&kept) }
        })?;
        self.spans = kept;
        Ok(())
    }

    fn runs<M: Mask, E>(
        &mut self,
        text: Text<'_>,
        mut mask: Runs<M>,
        mut each: impl FnMut(&[Span], &mut M) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut offset, mut open) = (0, 0);
        while offset <= text.len() {
            let count;
            (offset, count, mask) =
                self.level.run(Edges { text, offset, edges: &mut self.edges, count: open, mask });
            if count > 1 {
                each(Span::from_edges(&self.edges[..count]), &mut mask.inside)?;
            }
            open = count % 2;
            self.edges[0] = self.edges[count.saturating_sub(1)];
        }
        Ok(())
    }

    /// Finds each line without its LF or CRLF, empty lines too.
    ///
    /// # Panics
    /// If `text` has 4 GiB or more.
    pub fn lines<E>(&mut self, text: Text<'_>, each: impl FnMut(&[Span]) -> Result<(), E>) -> Result<(), E> {
        self.split::<true, E>(text, b'\n', each)
    }

    /// Finds each record without the `terminator` that ends it, which the last may lack.
    ///
    /// # Panics
    /// If `text` has 4 GiB or more.
    pub fn terminated<E>(
        &mut self,
        text: Text<'_>,
        terminator: u8,
        each: impl FnMut(&[Span]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.split::<false, E>(text, terminator, each)
    }

    fn split<const DROP_CR: bool, E>(
        &mut self,
        text: Text<'_>,
        terminator: u8,
        mut each: impl FnMut(&[Span]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut offset, mut start) = (0, 0);
        while offset <= text.len() {
            let count;
            // Half the room: each offset makes a span here, not every second one.
            let edges = &mut self.edges[BATCH_EDGES / 2..];
            (offset, count, _) = self.level.run(Edges { text, offset, edges, count: 0, mask: terminator });
            self.spans.clear();
            self.spans.extend(edges[..count].iter().map(|&end| {
                let cr = DROP_CR && text[end.saturating_sub(1) as usize] == b'\r';
                Span { start: std::mem::replace(&mut start, end + 1), end: end - u32::from(cr) }
            }));
            if offset > text.len() && (start as usize) < text.len() {
                self.spans.push(Span::new(start as usize..text.len()));
            }
            if !self.spans.is_empty() {
                each(&self.spans)?;
            }
        }
        Ok(())
    }
}

/// Picks bytes out of a text, a block at a time and in order.
pub(super) trait Mask {
    /// The bytes picked among the 64 from `offset`, of which those `within` belong to the text.
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64;
}

impl Mask for u8 {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64 {
        simd.any_of(text.load(offset), [*self]) & within
    }
}

impl Mask for &[[u8; 2]] {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64 {
        let mut picked = 0;
        for &[low, high] in *self {
            picked |= simd.in_range(text.load(offset), low, high);
        }
        picked & within
    }
}

struct NotBlank;

impl Mask for NotBlank {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64 {
        !simd.any_of(text.load(offset), BLANKS) & within
    }
}

/// The start of each run of bytes that another mask picks, and the byte just past it.
struct Runs<M> {
    inside: M,
    open: u64,
}

impl<M> Runs<M> {
    fn new(inside: M) -> Self {
        Self { inside, open: 0 }
    }
}

impl<M: Mask> Mask for Runs<M> {
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, text: Text<'_>, offset: usize, within: u64) -> u64 {
        let inside = self.inside.next(simd, text, offset, within);
        inside ^ (inside << 1 | std::mem::replace(&mut self.open, inside >> 63))
    }
}

/// The bytes of the block at `offset` that belong to `text`.
#[inline(always)]
pub(super) fn within(text: Text<'_>, offset: usize) -> u64 {
    first_bits(text.len() - offset)
}

/// Appends the offsets that `mask` picks to the first `count` of `edges`, until they are full.
struct Edges<'a, M> {
    text: Text<'a>,
    offset: usize,
    edges: &'a mut [u32],
    count: usize,
    mask: M,
}

impl<M: Mask> Kernel for Edges<'_, M> {
    /// The `offset`, `count` and `mask` to go on with.
    type Output = (usize, usize, M);

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { text, mut offset, edges, mut count, mut mask } = self;
        assert!(text.len() < u32::MAX as usize, "text of 4 GiB or more");
        while offset <= text.len()
            && let Some(room) = edges[count..].first_chunk_mut()
        {
            count += simd.positions(mask.next(simd, text, offset, within(text, offset)), offset as u32, room);
            offset += 64;
        }
        (offset, count, mask)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text::PADDING;

    #[test]
    fn every_level_agrees_with_split_at_every_alignment_and_length() {
        let alphabets: [&[u8]; 3] =
            [b"a \n\r", b"abcdefghij\x0b\0\xff\t\x0c\n", &[b"\r\n ", &[b'x'; 200][..]].concat()];
        for alphabet in alphabets {
            let pick = |at: u64| {
                alphabet[(at.pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize % alphabet.len()]
            };
            let bytes: Vec<u8> = (0..9000 + 64 + PADDING as u64).map(pick).collect();
            let cases = (0..64)
                .flat_map(|start| [0, 1, 63, 64, 65, 128, 130 + start, 9000].map(|length| (start, length)));
            for (start, length) in cases {
                let text = Text::new(&bytes[start..], length);
                let words: Vec<_> =
                    text.split(|byte| BLANKS.contains(byte)).filter(|word| !word.is_empty()).collect();
                let lines: Vec<_> = text
                    .split_inclusive(|&byte| byte == b'\n')
                    .map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line))
                    .collect();
                for level in Level::available() {
                    let (mut scanner, mut found) = (Scanner::at(level), Vec::new());
                    let mut keep = |spans: &[Span]| {
                        found.extend(spans.iter().map(|span| &text.bytes()[span.range()]));
                        Ok::<(), ()>(())
                    };
                    scanner.whitespace(text, &mut keep).unwrap();
                    scanner.lines(text, &mut keep).unwrap();
                    assert_eq!(found, [&words[..], &lines].concat(), "{level:?} at {start} for {length}");
                }
            }
        }
    }
}

//! Rewriting many tokens at once, where none changes its length.
//!
//! Most words in Latin, Cyrillic, Greek, Arabic and Hebrew are made of ASCII and of two-byte letters that stay two
//! bytes long. One pass over the text rewrites those letters, with no branch on where a word ends, and spoils
//! every other byte outside ASCII. A span with no spoiled byte is then a finished token.

use super::characters::Characters;
use crate::base::simd::{Kernel, Simd, bits, dispatch};
use crate::base::text::{PADDING, Span, Text};
use crate::tokenize::rules::{Fold, Rules, Split};
use crate::tokenize::scan::within;

/// The most text that is rewritten at once: little enough to stay in the nearest cache.
const WINDOW: usize = 8 << 10;
/// No UTF-8 has this byte.
const SPOILED: u8 = 0xFF;

pub(super) struct InPlace {
    copy: Vec<u8>,
    unfinished: Vec<u32>,
    words: bool,
    /// A byte that is spoiled even if it is ASCII.
    also_spoiled: u8,
}

/// The first few of some spans, rewritten.
pub(super) struct Rewritten<'a> {
    pub count: usize,
    /// A copy of the text from the first span's start.
    pub copy: Text<'a>,
    /// The indexes of the spans that are not tokens in `copy`, in ascending order.
    pub unfinished: &'a [u32],
}

impl InPlace {
    pub fn new(rules: &Rules) -> Self {
        let also_spoiled = if rules.fold == Fold::Turkic { b'I' } else { SPOILED };
        Self { copy: Vec::new(), unfinished: Vec::new(), words: rules.split == Split::Words, also_spoiled }
    }

    /// Takes at least one of `spans`, which is not empty. ASCII is left to be folded later.
    pub fn rewrite(&mut self, characters: &Characters, text: Text<'_>, spans: &[Span]) -> Rewritten<'_> {
        let start = spans[0].start;
        let count = spans.partition_point(|span| (span.end - start) as usize <= WINDOW);
        self.copy.resize(WINDOW + PADDING, 0);
        if count == 0 {
            return Rewritten { count: 1, copy: Text::new(&self.copy, 0), unfinished: &[0] };
        }
        let text = text.slice(start as usize..spans[count - 1].end as usize);
        self.unfinished.resize(spans.len().max(self.unfinished.len()), 0);
        let unfinished = dispatch(Pass { state: self, characters, text, spans: &spans[..count] });
        Rewritten {
            count,
            copy: Text::new(&self.copy, text.len()),
            unfinished: &self.unfinished[..unfinished],
        }
    }
}

struct Pass<'a> {
    state: &'a mut InPlace,
    characters: &'a Characters,
    text: Text<'a>,
    spans: &'a [Span],
}

impl Kernel for Pass<'_> {
    /// How many spans are unfinished.
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self { state, characters, text, spans } = self;
        let (copy, unfinished) = (&mut state.copy[..], &mut state.unfinished[..]);
        let (words, also_spoiled) = (state.words, state.also_spoiled);
        for (to, &byte) in copy.iter_mut().zip(text.bytes()) {
            *to = if byte.is_ascii() && byte != also_spoiled { byte } else { SPOILED };
        }
        let mut offset = 0;
        while offset < text.len() {
            let followed = simd.in_range(text.load(offset + 1), 0x80, 0xBF) & within(text, offset + 1);
            for at in bits(simd.in_range(text.load(offset), 0xC2, 0xDF) & followed).map(|at| offset + at) {
                if let Some(letter) = characters.two_byte_letter(*text.load(at)) {
                    [copy[at], copy[at + 1]] = letter;
                }
            }
            offset += 64;
        }

        let (copy, start, mut count) = (Text::new(copy, text.len()), spans[0].start, 0);
        for (index, span) in (0..).zip(spans) {
            let token = copy.slice((span.start - start) as usize..(span.end - start) as usize);
            let (mut spoiled, mut wide, mut punctuation, mut offset) = (0, 0, 0, 0);
            while offset < token.len() {
                let (block, inside) = (token.load(offset), within(token, offset));
                spoiled |= simd.any_of(block, [SPOILED]) & inside;
                if words {
                    wide |= simd.in_range(block, 0x80, 0xFF) & inside;
                    punctuation |=
                        (simd.in_range(block, b'"', b'.') | simd.in_range(block, b':', b';')) & inside;
                }
                offset += 64;
            }
            // Whether punctuation joins depends on the letters around it, which the scanner knows only in ASCII.
            unfinished[count] = index;
            count += usize::from((spoiled != 0) | (wide != 0) & (punctuation != 0));
        }
        count
    }
}

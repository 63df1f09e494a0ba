//! The first step: finding tokens and rewriting them.

use super::gather::{Gather, Store, Taker};
use super::pattern::{Matcher, Pattern};
use super::rules::{Fold, Form, Rules, Split};
use super::scan::Scanner;
use super::unicode::Segmenter;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::{Span, Text};

/// Finds the tokens of a text, folded and normalized.
pub(super) struct Finder {
    scanner: Scanner,
    matcher: Option<Matcher>,
    store: Store,
    refiner: Refiner,
}

/// Turns what the scanner or the pattern found into tokens.
struct Refiner {
    split: Split,
    fold: Fold,
    /// Whether each span is a token as it stands, even outside ASCII.
    verbatim: bool,
    segmenter: Segmenter,
}

impl Finder {
    pub fn new(rules: &Rules, pattern: Option<&Pattern>, context: &Context) -> Result<Self> {
        let segments = matches!(rules.split, Split::Words | Split::Chars);
        let verbatim = !segments && rules.fold == Fold::None && rules.form() == Form::None;
        let segmenter = Segmenter::new(rules, context);
        Ok(Self {
            scanner: Scanner::default(),
            matcher: pattern.map(|pattern| pattern.matcher(context)).transpose()?,
            store: Store::new(context.budget()),
            refiner: Refiner { split: rules.split.clone(), fold: rules.fold, verbatim, segmenter },
        })
    }

    #[cfg(test)]
    pub fn with_scanner(self, scanner: Scanner) -> Self {
        Self { scanner, ..self }
    }

    /// Gives `taker` the tokens of `text` in order.
    pub fn find<'a>(&'a mut self, text: Text<'_>, taker: &'a mut Taker<'a>) -> Result<()> {
        let Self { scanner, matcher, store, refiner } = self;
        let (words, lines) = (refiner.split == Split::Words, refiner.split == Split::Lines);
        let mut out = Gather::new(store, refiner.fold != Fold::None, taker);
        let mut refine = |spans: &[Span]| refiner.refine(text, spans, &mut out);
        match matcher {
            Some(matcher) => scanner.lines(text, |lines| matcher.find(text, lines, &mut refine)),
            None if words => scanner.words(text, refine),
            None if lines => scanner.lines(text, refine),
            None => scanner.whitespace(text, refine),
        }?;
        out.finish()
    }
}

impl Refiner {
    fn refine(&mut self, text: Text<'_>, spans: &[Span], out: &mut Gather<'_>) -> Result<()> {
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return Ok(()) };
        let whole = Span { start: first.start, end: last.end };
        let turkic = self.fold == Fold::Turkic;
        let stays_ascii = |bytes: &[u8]| !(turkic && bytes.contains(&b'I'));
        let stretch = &text[whole.range()];
        // Matches may be far apart, and what lies between them is not worth a look.
        let dense = matches!(self.split, Split::Whitespace | Split::Lines | Split::Words);
        if self.verbatim || dense && stretch.is_ascii() && stays_ascii(stretch) {
            return out.push_batch(text, spans, whole);
        }
        if dense {
            return self.segmenter.close_spans(text, spans, out);
        }
        for &span in spans {
            out.source = span;
            let stretch = text.slice(span.range());
            match self.split {
                Split::Chars => self.segmenter.singly.chars(stretch, out),
                _ if is_ascii(stretch) && stays_ascii(&stretch) => out.push_padded(stretch),
                _ => self.segmenter.singly.token(stretch, out),
            }?;
        }
        Ok(())
    }
}

/// As `[u8]::is_ascii`, without a branch on the length of a short string.
#[inline(always)]
pub(super) fn is_ascii(text: Text<'_>) -> bool {
    let high_bits = u128::from_le_bytes(*text.load(0)) & u128::from_le_bytes([0x80; 16]);
    let ascii = high_bits.trailing_zeros() as usize / 8;
    ascii >= text.len() || ascii == 16 && text.is_ascii()
}

//! Dropping tokens by length and by stop word.

use std::sync::Arc;

use super::finder::{Finder, is_ascii};
use super::rules::{Rules, Split};
use super::stop_words::{BYTES_PER_STOP_WORD, StopWords};
use super::unicode::Rewriter;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::Text;

/// Stop words in the form that tokens have.
pub(super) struct StopSet {
    words: ahash::AHashSet<Box<[u8]>>,
    /// A bit for each length and first and last byte that some word has, which spares most tokens the lookup.
    shapes: Vec<u64>,
}

impl StopSet {
    pub fn reserve(list: &StopWords, context: &Context) -> Result<()> {
        let bytes = list.lines().map(|line| 2 * line.len() + BYTES_PER_STOP_WORD).sum();
        context.reserve_once(bytes, "the stop words")
    }

    /// Warns of words that `finder` would split or trim, since no token can equal them.
    pub fn new(list: &StopWords, rules: &Rules, finder: &mut Finder, context: &Context) -> Result<Self> {
        let words = ahash::AHashSet::with_capacity(list.lines().count());
        let mut set = Self { words, shapes: vec![0; 1024] };
        let (rewriter, mut buffer, mut misfits) = (Rewriter::new(rules), Vec::new(), (0, ""));
        for line in list.lines() {
            let line = if rules.split == Split::Lines { line } else { line.trim() };
            let word = rewriter.rewrite(line);
            if !matches!(rules.split, Split::Regex(_)) {
                let mut fits = true;
                line.as_bytes().clone_into(&mut buffer);
                finder.find(Text::pad(&mut buffer), &mut |found| {
                    fits &= found.tokens.iter().all(|span| found.text[span.range()] == *word.as_bytes());
                    Ok(())
                })?;
                if !fits {
                    misfits = (misfits.0 + 1, if misfits.0 == 0 { line } else { misfits.1 });
                }
            }
            let shape = shape(word.as_bytes());
            set.shapes[shape / 64] |= 1 << (shape % 64);
            set.words.insert(word.as_bytes().into());
        }
        if let (count @ 1.., first) = misfits {
            context.warn(format_args!(
                "--stop-words: lines that are not a single token drop nothing ({count}, the first '{first:.60}'); \
                 put one token on each line, with no quotes or separators"
            ));
        }
        Ok(set)
    }

    #[inline(always)]
    fn contains(&self, token: &[u8]) -> bool {
        let shape = shape(token);
        self.shapes[shape / 64] >> (shape % 64) & 1 != 0 && self.words.contains(token)
    }
}

/// A number below 65,536.
#[inline(always)]
fn shape(token: &[u8]) -> usize {
    let byte = |byte: Option<&u8>| byte.map_or(0, |&byte| usize::from(byte % 64));
    (token.len() % 16) << 12 | byte(token.first()) << 6 | byte(token.last())
}

/// Says which tokens stay.
pub(super) struct Filter {
    least: usize,
    most: usize,
    stop_words: Option<Arc<StopSet>>,
}

impl Filter {
    /// None if all do.
    pub fn new(rules: &Rules, stop_words: Option<Arc<StopSet>>) -> Option<Self> {
        let drops = rules.min_length > 0 || rules.max_length.is_some() || stop_words.is_some();
        drops.then(|| Self {
            least: rules.min_length,
            most: rules.max_length.unwrap_or(usize::MAX),
            stop_words,
        })
    }

    #[inline(always)]
    pub fn keeps(&self, token: Text<'_>) -> bool {
        let by_length = self.least > 0 || self.most < usize::MAX;
        (!by_length || (self.least..=self.most).contains(&characters(token)))
            && !self.stop_words.as_ref().is_some_and(|stop_words| stop_words.contains(&token))
    }
}

/// The code points in `token`. Bytes that are not UTF-8 count as the U+FFFD that would replace them.
#[inline(always)]
fn characters(token: Text<'_>) -> usize {
    if is_ascii(token) {
        return token.len();
    }
    token.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len().min(1)).sum()
}

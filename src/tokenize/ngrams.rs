//! Joining tokens into n-grams.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::buffer::Buffer;
use super::gather::BATCH_KEYS;
use super::tokenizer::Keys;
use crate::base::error::{Error, Result};
use crate::base::memory::Budget;
use crate::base::text::{PADDING, Span, Text};

/// Copies each token once, with a space behind it, so that every n-gram is a span of the copy. The last
/// tokens stay at its front for the next batch, which may come from the next chunk.
pub(super) struct Joiner {
    sizes: RangeInclusive<usize>,
    joined: Buffer,
    /// Where each token starts in `joined`, and where the next will.
    starts: Vec<u32>,
    /// The phrase of the last token, and how many of its tokens have come.
    phrase: u64,
    depth: usize,
    keys: Vec<Span>,
    records: Vec<u64>,
}

impl Joiner {
    pub fn new(sizes: RangeInclusive<usize>, budget: &Budget) -> Self {
        let room = BATCH_KEYS + sizes.clone().count();
        let (keys, records) = (vec![Span::default(); room], vec![0; room]);
        Self { sizes, joined: Buffer::new(budget), starts: vec![0], phrase: 0, depth: 0, keys, records }
    }

    /// Gives `each` the n-grams that end in `tokens`. Only tokens with the same number in `phrases` are joined.
    pub fn join(
        &mut self,
        tokens: Keys<'_>,
        phrases: &[u64],
        each: &mut dyn FnMut(Keys<'_>) -> Result<()>,
    ) -> Result<()> {
        let carried = self.starts.len() - 1;
        let end = self.append(tokens)?;
        let text = Text::new(&self.joined, end);
        let (least, most) = (*self.sizes.start(), *self.sizes.end());
        let (mut phrase, mut depth, mut next) = (self.phrase, self.depth, 0);
        let (keys, records, starts) = (&mut self.keys[..], &mut self.records[..], &self.starts[..]);
        while next < phrases.len() {
            let mut count = 0;
            while next < phrases.len() && count < BATCH_KEYS {
                depth = select_unpredictable(phrases[next] == phrase, depth, 0) + 1;
                phrase = phrases[next];
                let record = tokens.records.get(next).copied().unwrap_or(0);
                next += 1;
                let (after, mut size) = (carried + next, least);
                let end = starts[after] - 1;
                // Every size is written, and those that fit the phrase are kept: its length cannot be predicted.
                while size <= most {
                    keys[count] = Span { start: starts[after.saturating_sub(size)], end };
                    records[count] = record;
                    count += usize::from(size <= depth);
                    size += 1;
                }
            }
            if count > 0 {
                let records = if tokens.records.is_empty() { &[] } else { &records[..count] };
                each(Keys { text, spans: &keys[..count], records })?;
            }
        }
        (self.phrase, self.depth) = (phrase, depth);
        self.keep_last(depth.min(most - 1));
        Ok(())
    }

    /// Returns the length of the copy.
    fn append(&mut self, tokens: Keys<'_>) -> Result<usize> {
        let mut end = self.starts[self.starts.len() - 1] as usize;
        let needed = end + tokens.spans.iter().map(|span| span.range().len() + 1).sum::<usize>() + PADDING;
        if needed > u32::MAX as usize {
            return Err(Error::data("the tokens of an n-gram are too long for any --memory"));
        }
        self.joined.fill_to(needed, 0)?;
        let joined = &mut self.joined[..];
        let first = self.starts.len();
        self.starts.resize(first + tokens.spans.len(), 0);
        for (span, next_start) in tokens.spans.iter().zip(&mut self.starts[first..]) {
            let token = tokens.text.slice(span.range());
            token.copy_to(&mut joined[end..]);
            end += token.len() + 1;
            joined[end - 1] = b' ';
            *next_start = end as u32;
        }
        Ok(end)
    }

    fn keep_last(&mut self, tokens: usize) {
        self.starts.drain(..self.starts.len() - 1 - tokens);
        let (start, end) = (self.starts[0], self.starts[tokens]);
        self.joined.copy_within(start as usize..end as usize, 0);
        self.starts.iter_mut().for_each(|offset| *offset -= start);
        self.joined.shrink((end - start) as usize);
    }
}

//! Collecting rewritten tokens into batches.

use super::buffer::Buffer;
use crate::base::error::{Error, Result};
use crate::base::memory::Budget;
use crate::base::text::{PADDING, Span, Text};

/// A batch is passed on once it has this many keys: few enough to stay in the nearest cache.
pub(super) const BATCH_KEYS: usize = 1024;
const BATCH_BYTES: usize = 16 << 10;

/// A batch of tokens.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub text: Text<'a>,
    pub tokens: &'a [Span],
    /// For each token, the stretch of the chunk that it came from.
    pub sources: &'a [Span],
}

/// Takes batches of tokens.
pub(super) type Taker<'a> = dyn FnMut(Found<'_>) -> Result<()> + 'a;

/// The memory behind a [`Gather`], kept from chunk to chunk.
pub(super) struct Store {
    bytes: Buffer,
    tokens: Vec<Span>,
    sources: Vec<Span>,
}

impl Store {
    pub fn new(budget: &Budget) -> Self {
        Self { bytes: Buffer::new(budget), tokens: Vec::new(), sources: Vec::new() }
    }
}

/// Collects the tokens of one chunk, and passes them on in order.
pub(super) struct Gather<'a> {
    store: &'a mut Store,
    taker: &'a mut Taker<'a>,
    /// Whether ASCII is folded, which is done to a whole batch at once.
    folds: bool,
    end: usize,
    /// Where the tokens now being added came from.
    pub source: Span,
}

impl<'a> Gather<'a> {
    pub fn new(store: &'a mut Store, folds: bool, taker: &'a mut Taker<'a>) -> Self {
        store.tokens.clear();
        store.sources.clear();
        Self { store, taker, folds, end: 0, source: Span::default() }
    }

    /// Room to write a token of up to `length` bytes, and padding behind it.
    #[inline(always)]
    pub fn room(&mut self, length: usize) -> Result<&mut [u8]> {
        let needed = self.end + length + PADDING;
        if needed > self.store.bytes.len() {
            self.grow(needed)?;
        }
        Ok(&mut self.store.bytes[self.end..])
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result<()> {
        if needed > u32::MAX as usize {
            return Err(Error::data("a token grows too long for any --memory when it is rewritten"));
        }
        self.store.bytes.fill_to(needed.next_multiple_of(BATCH_BYTES), 0)
    }

    /// Adds the first `length` bytes of the room as a token.
    #[inline(always)]
    pub fn commit(&mut self, length: usize) -> Result<()> {
        self.store.tokens.push(Span::new(self.end..self.end + length));
        self.store.sources.push(self.source);
        self.advance(length)
    }

    #[inline(always)]
    fn advance(&mut self, length: usize) -> Result<()> {
        self.end += length;
        if self.store.tokens.len() < BATCH_KEYS && self.end < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    /// Adds a token.
    #[inline]
    pub fn push(&mut self, token: &[u8]) -> Result<()> {
        self.room(token.len())?[..token.len()].copy_from_slice(token);
        self.commit(token.len())
    }

    /// As [`Self::push`], and quicker.
    #[inline(always)]
    pub fn push_padded(&mut self, token: Text<'_>) -> Result<()> {
        token.copy_to(self.room(token.len())?);
        self.commit(token.len())
    }

    /// Adds `spans` of the chunk in one copy. `text` holds them rewritten, and begins at `origin` in the chunk.
    #[inline]
    pub fn push_run(&mut self, text: Text<'_>, origin: u32, spans: &[Span]) -> Result<()> {
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return Ok(()) };
        if self.store.tokens.len() + spans.len() > BATCH_KEYS {
            self.flush()?;
        }
        let stretch = text.slice((first.start - origin) as usize..(last.end - origin) as usize);
        stretch.copy_to(self.room(stretch.len())?);
        let by = (self.end as u32).wrapping_sub(first.start);
        let shift = |span: &Span| Span { start: span.start.wrapping_add(by), end: span.end.wrapping_add(by) };
        self.store.tokens.extend(spans.iter().map(shift));
        self.store.sources.extend_from_slice(spans);
        self.advance(stretch.len())
    }

    /// Adds `spans` of `text`, which lie within `whole`, as a batch of their own.
    pub fn push_batch(&mut self, text: Text<'_>, spans: &[Span], whole: Span) -> Result<()> {
        self.flush()?;
        if !self.folds {
            return (self.taker)(Found { text, tokens: spans, sources: spans });
        }
        let stretch = &text[whole.range()];
        let room = self.room(stretch.len())?;
        room.iter_mut().zip(stretch).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        let Store { bytes, tokens, .. } = &mut *self.store;
        let shift = |span: &Span| Span { start: span.start - whole.start, end: span.end - whole.start };
        tokens.extend(spans.iter().map(shift));
        (self.taker)(Found { text: Text::new(bytes, stretch.len()), tokens, sources: spans })?;
        tokens.clear();
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Store { bytes, tokens, sources } = &mut *self.store;
        if tokens.is_empty() {
            return Ok(());
        }
        if self.folds {
            bytes[..self.end].make_ascii_lowercase();
        }
        (self.taker)(Found { text: Text::new(bytes, std::mem::take(&mut self.end)), tokens, sources })?;
        tokens.clear();
        sources.clear();
        Ok(())
    }

    /// Passes on what is left.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.store.bytes.shrink(0);
        Ok(())
    }
}

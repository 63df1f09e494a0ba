//! The mappers that count tokens.

use std::ops::RangeInclusive;

use crate::tokenize::{Buffer, Repair, Rules, Scanner, Split};
use crate::{Chunk, Context, Cut, Emitter, Error, Framing, Mapper, Result};

/// What a count counts. The default is single tokens between blanks.
#[derive(Clone, Debug)]
pub struct Tokens {
    /// What a token is.
    pub rules: Rules,
    /// How many tokens make a key.
    pub ngrams: RangeInclusive<usize>,
    /// Whether the records that hold each key are counted too.
    pub doc_freq: bool,
}

impl Default for Tokens {
    fn default() -> Self {
        Self { rules: Rules::default(), ngrams: 1..=1, doc_freq: false }
    }
}

impl Tokens {
    /// The mapper that emits 1 for each key. With `valid_text`, bytes that are not UTF-8 become U+FFFD first.
    pub fn counter(&self, valid_text: bool) -> Result<impl Mapper<u64> + use<>> {
        let lines = self.rules.split == Split::Lines;
        Ok(Counter { lines, valid_text, scanner: Scanner::default(), repaired: None })
    }

    /// As [`Self::counter`], with a second number that is 1 the first time that a record holds the key.
    pub fn document_counter(&self, _valid_text: bool) -> Result<impl Mapper<(u64, u64)> + use<>> {
        Err::<Counter, _>(Error::usage("--doc-freq is not supported"))
    }

    /// The options as lines of "name: value".
    pub fn describe(&self) -> String {
        format!("tokens: {self:?}\n")
    }
}

#[derive(Clone)]
struct Counter {
    lines: bool,
    valid_text: bool,
    scanner: Scanner,
    repaired: Option<Buffer>,
}

impl Mapper<u64> for Counter {
    fn framing(&self) -> Framing {
        Framing { cut: if self.lines { Cut::KeyLine } else { Cut::Blank }, ..Framing::default() }
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.repaired = self.valid_text.then(|| Buffer::new(context.budget()));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        let repair = |buffer| Repair::Unicode.apply(chunk.text, buffer);
        let text = self.repaired.as_mut().map_or(Ok(chunk.text), repair)?;
        if self.lines {
            self.scanner.lines(text, |keys| out.emit_all(text, keys, 1))
        } else {
            self.scanner.whitespace(text, |keys| out.emit_all(text, keys, 1))
        }
    }
}

impl Mapper<(u64, u64)> for Counter {
    fn map(&mut self, _: &Chunk<'_>, _: &mut Emitter<(u64, u64)>) -> Result<()> {
        Err(Error::usage("--doc-freq is not supported"))
    }
}

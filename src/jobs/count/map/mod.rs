//! The mappers that count tokens.

mod documents;
mod seen;

use std::ops::RangeInclusive;

use self::documents::Documents;
use crate::tokenize::{KeyFinder, Rules, Tokenizer};
use crate::{Chunk, Context, Emitter, Error, Framing, Mapper, Result, Value};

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
        let tokenizer = Tokenizer::new(&self.rules, self.ngrams.clone(), valid_text)?;
        Ok(Counter::<Occurrences> { tokenizer, working: None })
    }

    /// As [`Self::counter`], with a second number that is 1 once for each record that holds the key.
    pub fn document_counter(&self, valid_text: bool) -> Result<impl Mapper<(u64, u64)> + use<>> {
        let tokenizer = Tokenizer::new(&self.rules, self.ngrams.clone(), valid_text)?.numbered();
        Ok(Counter::<Documents> { tokenizer, working: None })
    }

    /// The options as lines of "name: value".
    pub fn describe(&self) -> String {
        let (least, most) = (self.ngrams.start(), self.ngrams.end());
        let doc_freq = if self.doc_freq { "on" } else { "off" };
        format!("{}--ngrams: {least}-{most}\n--doc-freq: {doc_freq}\n", self.rules.describe())
    }
}

/// Gives one thread's keys their values.
trait Tally: Send + 'static {
    type Value: Value;

    fn new(context: &Context) -> Self;

    fn count(
        &mut self,
        finder: &mut KeyFinder,
        chunk: &Chunk<'_>,
        out: &mut Emitter<Self::Value>,
    ) -> Result<()>;
}

struct Occurrences;

impl Tally for Occurrences {
    type Value = u64;

    fn new(_: &Context) -> Self {
        Self
    }

    fn count(&mut self, finder: &mut KeyFinder, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        finder.find(chunk, |keys| out.emit_all(keys.text, keys.spans, 1))
    }
}

struct Counter<T> {
    tokenizer: Tokenizer,
    working: Option<(KeyFinder, T)>,
}

impl<T> Clone for Counter<T> {
    fn clone(&self) -> Self {
        Self { tokenizer: self.tokenizer.clone(), working: None }
    }
}

impl<T: Tally> Mapper<T::Value> for Counter<T> {
    fn framing(&self) -> Framing {
        self.tokenizer.framing()
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.working = Some((self.tokenizer.start(context)?, T::new(context)));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<T::Value>) -> Result<()> {
        let (finder, tally) =
            self.working.as_mut().ok_or_else(|| Error::task("`map` was called before `setup`"))?;
        tally.count(finder, chunk, out)
    }

    fn cleanup(&mut self, _: &mut Emitter<T::Value>) -> Result<()> {
        self.working = None;
        Ok(())
    }
}

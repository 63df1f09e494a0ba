//! The steps put together: from chunks to keys.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use super::buffer::Buffer;
use super::filter::{Filter, StopSet};
use super::finder::Finder;
use super::gather::Found;
use super::ngrams::Joiner;
use super::numbering::{Numbering, Unit};
use super::pattern::Pattern;
use super::repair::Repair;
use super::rules::{Form, Rules, Split};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::memory::Reservation;
use crate::base::size::{KIB, MIB, Size};
use crate::base::sys::lock;
use crate::base::text::{Span, Text};
use crate::contract::chunk::{Boundary, Chunk, Cut, Framing, Records};

const LONGEST_NGRAM: usize = 1000;
/// The lists of spans and numbers that the steps of one thread keep, each as long as a batch.
const BATCH_LISTS: usize = 112 * KIB;

/// A batch of keys, in the order in which they end in the input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Keys<'a> {
    /// The text that holds them.
    pub text: Text<'a>,
    /// Where they lie in it.
    pub spans: &'a [Span],
    /// For each key a number, from 1, that rises from record to record. Empty unless [`Tokenizer::numbered`].
    pub records: &'a [u64],
}

/// Checked rules for making keys, shared by the threads of a job.
///
/// A [`Mapper`](crate::Mapper) asks for its [`framing`](Self::framing), and calls [`start`](Self::start) in
/// `setup`.
#[derive(Clone)]
pub struct Tokenizer {
    rules: Rules,
    ngrams: RangeInclusive<usize>,
    valid_text: bool,
    numbered: bool,
    pattern: Option<Pattern>,
    stop_words: Arc<Mutex<Option<Arc<StopSet>>>>,
}

impl Tokenizer {
    /// A key is a run of as many tokens as `ngrams` allows. With `valid_text`, bytes that are not UTF-8 become
    /// U+FFFD first.
    ///
    /// # Errors
    /// If the pattern is malformed, or no key could ever be made.
    pub fn new(rules: &Rules, ngrams: RangeInclusive<usize>, valid_text: bool) -> Result<Self> {
        if *ngrams.start() == 0 || ngrams.is_empty() || *ngrams.end() > LONGEST_NGRAM {
            let message = format_args!("--ngrams takes sizes from 1 to {LONGEST_NGRAM}, the smaller first");
            return Err(Error::usage(message));
        }
        if let Some(most) = rules.max_length.filter(|&most| most < rules.min_length) {
            let least = rules.min_length;
            return Err(Error::usage(format_args!(
                "no token fits --min-length {least} and --max-length {most}"
            )));
        }
        if rules.max_length == Some(0) && rules.split != Split::Lines {
            return Err(Error::usage("--max-length 0 drops every token; leave it out for no limit"));
        }
        let pattern = match &rules.split {
            Split::Regex(pattern) => Some(Pattern::new(pattern, valid_text)?),
            _ => None,
        };
        Ok(Self {
            rules: rules.clone(),
            ngrams,
            valid_text,
            numbered: false,
            pattern,
            stop_words: Arc::default(),
        })
    }

    /// The same, and its keys say which record they are from.
    #[must_use]
    pub fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }

    /// What it needs of its chunks.
    pub fn framing(&self) -> Framing {
        let (cut, token_is_stretch) = match self.rules.split {
            Split::Whitespace => (Cut::Blank, true),
            Split::Lines => (Cut::KeyLine, true),
            Split::Words | Split::Chars => (Cut::Blank, false),
            Split::Regex(_) => (Cut::Line, false),
        };
        // A character has up to four bytes, and up to four characters compose to one.
        let widest = if self.rules.form() == Form::None { 4 } else { 16 };
        let too_long = |most: usize| most.checked_add(2)?.checked_mul(widest);
        Framing {
            cut,
            keep_records_together: self.numbered || *self.ngrams.end() > 1,
            shorten_to: self.rules.max_length.filter(|_| token_is_stretch).and_then(too_long),
        }
    }

    /// Readies one thread.
    pub fn start(&self, context: &Context) -> Result<KeyFinder> {
        let budget = context.budget();
        let mut finder = Finder::new(&self.rules, self.pattern.as_ref(), context)?;
        let mut stop_words = lock(&self.stop_words);
        if let Some(list) = &self.rules.stop_words {
            StopSet::reserve(list, context)?;
            if stop_words.is_none() {
                *stop_words = Some(Arc::new(StopSet::new(list, &self.rules, &mut finder, context)?));
            }
        }
        let joins = *self.ngrams.end() > 1;
        let steps = Steps {
            filter: Filter::new(&self.rules, stop_words.clone()),
            records: self.numbered.then(|| Numbering::new(Unit::Record, budget)),
            ngrams: joins
                .then(|| (Numbering::new(Unit::Field, budget), Joiner::new(self.ngrams.clone(), budget))),
            dropped: 0,
            kept: Vec::new(),
            record_numbers: Vec::new(),
            phrases: Vec::new(),
        };
        Ok(KeyFinder {
            finder,
            steps,
            repaired: self.valid_text.then(|| (Buffer::new(budget), Buffer::new(budget))),
            joins_lines: self.rules.split == Split::Lines && *self.ngrams.start() > 1,
            key_limit: context.sizing().key_limit(),
            _lists: budget.reserve(BATCH_LISTS, "batches of tokens")?,
        })
    }
}

/// One thread's use of a [`Tokenizer`].
pub struct KeyFinder {
    finder: Finder,
    steps: Steps,
    repaired: Option<(Buffer, Buffer<Boundary>)>,
    joins_lines: bool,
    key_limit: usize,
    _lists: Reservation,
}

impl KeyFinder {
    /// Gives `each` the keys that end in `chunk`.
    ///
    /// # Errors
    /// If a key passes [`Sizing::key_limit`](crate::Sizing::key_limit), or `each` fails.
    pub fn find(&mut self, chunk: &Chunk<'_>, mut each: impl FnMut(Keys<'_>) -> Result<()>) -> Result<()> {
        if self.joins_lines && matches!(chunk.records, Records::Terminated(b'\n')) {
            return Err(Error::usage(
                "--tokens lines has no --ngrams while each line is a record; add --record paragraph or file",
            ));
        }
        let (text, records) = match &mut self.repaired {
            Some((bytes, boundaries)) => repair(chunk, bytes, boundaries)?,
            None => (chunk.text, chunk.records),
        };
        let Steps { records: by_record, ngrams, .. } = &mut self.steps;
        for numbering in by_record.iter_mut().chain(ngrams.iter_mut().map(|(by_field, _)| by_field)) {
            numbering.start(text, records, chunk.continues)?;
        }
        let limit = self.key_limit;
        let mut checked = |keys: Keys<'_>| {
            check_lengths(keys, limit).map_err(|error| error.at(chunk.path.display()))?;
            each(keys)
        };
        self.finder.find(text, &mut |found| self.steps.pass(found, &mut checked))
    }

    /// Whether more keys of the record with this number may follow the last chunk.
    pub fn is_open(&self, record: u64) -> bool {
        self.steps.records.as_ref().is_some_and(|numbering| numbering.open == record)
    }
}

/// What follows the finding of tokens.
struct Steps {
    filter: Option<Filter>,
    records: Option<Numbering>,
    ngrams: Option<(Numbering, Joiner)>,
    dropped: u64,
    kept: Vec<Span>,
    record_numbers: Vec<u64>,
    /// For each token a number that rises with each field and each dropped token.
    phrases: Vec<u64>,
}

impl Steps {
    fn pass(&mut self, found: Found<'_>, each: &mut dyn FnMut(Keys<'_>) -> Result<()>) -> Result<()> {
        let Found { text, mut tokens, sources } = found;
        let Self { kept, record_numbers, phrases, dropped, .. } = self;
        if let Some((by_field, _)) = &self.ngrams {
            by_field.number(sources, phrases);
        }
        if let Some(by_record) = &self.records {
            by_record.number(sources, record_numbers);
        }
        if let Some(filter) = &self.filter {
            kept.resize(tokens.len(), Span::default());
            let mut count = 0;
            for (index, &token) in tokens.iter().enumerate() {
                kept[count] = token;
                if let Some(&field) = phrases.get(index) {
                    phrases[count] = field + *dropped;
                }
                if let Some(&record) = record_numbers.get(index) {
                    record_numbers[count] = record;
                }
                let keeps = filter.keeps(text.slice(token.range()));
                count += usize::from(keeps);
                *dropped += u64::from(!keeps);
            }
            tokens = &kept[..count];
            phrases.truncate(count);
            record_numbers.truncate(count);
        }
        let tokens = Keys { text, spans: tokens, records: record_numbers };
        match &mut self.ngrams {
            _ if tokens.spans.is_empty() => Ok(()),
            Some((_, joiner)) => joiner.join(tokens, phrases, each),
            None => each(tokens),
        }
    }
}

/// The chunk's text as valid UTF-8, and where its records lie in that.
fn repair<'a>(
    chunk: &Chunk<'a>,
    bytes: &'a mut Buffer,
    moved: &'a mut Buffer<Boundary>,
) -> Result<(Text<'a>, Records<'a>)> {
    let text = Repair::Unicode.apply(chunk.text, bytes)?;
    let Records::Listed(boundaries) = chunk.records else { return Ok((text, chunk.records)) };
    if text.len() == chunk.text.len() {
        return Ok((text, chunk.records));
    }
    moved.reset();
    moved.make_room(boundaries.len())?;
    let (mut old_end, mut end) = (0, 0);
    moved.extend(boundaries.iter().map(|boundary| {
        let start = std::mem::replace(&mut old_end, boundary.end as usize);
        end += Repair::Unicode.length(&chunk.text[start..old_end]) as u32;
        Boundary { end, ..*boundary }
    }));
    Ok((text, Records::Listed(moved)))
}

/// The input keeps stretches within the limit, but joining, rewriting and matching can each pass it.
#[inline]
fn check_lengths(keys: Keys<'_>, limit: usize) -> Result<()> {
    let suspects = if keys.text.len() > limit { keys.spans } else { &[] };
    let Some(span) = suspects.iter().find(|span| span.range().len() > limit) else { return Ok(()) };
    let key = &keys.text[span.range()];
    let cap = Size((16 * key.len()).next_multiple_of(MIB) as u64).as_flag();
    Err(Error::data(format_args!(
        "the key that begins {:?} has {}, and a key may take 1/16 of the memory; --memory {cap} would do, or \
         --max-length drops long tokens",
        String::from_utf8_lossy(&key[..32]),
        Size(key.len() as u64),
    )))
}

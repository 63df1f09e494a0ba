//! Seeded synthetic corpora, for tests and benchmarks. The same [`Corpus`] is the same bytes on every machine.
//!
//! ```
//! use tallymill::generate::{Corpus, Kind};
//!
//! let text = Corpus { seed: 7, ..Corpus::new(Kind::Zipf, 1 << 16) }.to_vec()?;
//! assert!(text.len() <= 1 << 16 && text.ends_with(b"\n"));
//! # Ok::<(), tallymill::Error>(())
//! ```

mod lines;
mod pages;
mod random;
mod zipf;

use std::fmt;
use std::str::FromStr;

use crate::{Context, Error, Result, Settings, Sink};
use lines::Lines;

/// More threads than this outrun whatever takes their text.
const MOST_THREADS: usize = 4;
const MOST_VOCABULARY: u64 = 1 << 48;

/// What a corpus is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Lines of made-up words, a few common and most rare, as in prose.
    #[default]
    Zipf,
    /// Lines of eight keys of 15 hexadecimal digits, all different unless a vocabulary is set.
    Unique,
    /// A web address on each line: long keys that share long prefixes.
    Urls,
}

const NAMES: [(Kind, &str); 3] = [(Kind::Zipf, "zipf"), (Kind::Unique, "unique"), (Kind::Urls, "urls")];

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let kind = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text)).map(|&(kind, _)| kind);
        kind.ok_or_else(|| Error::usage(format_args!("'{text}' is not a kind: use zipf, unique or urls")))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(NAMES[*self as usize].1)
    }
}

/// The recipe for a corpus. A smaller one is the start of a larger one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corpus {
    /// What it is made of.
    pub kind: Kind,
    /// It has as many whole lines as fit in this many bytes.
    pub size: u64,
    /// Picks the keys and their order.
    pub seed: u64,
    /// The number of different keys to draw from, up to 2^48; a billion by default. [`Kind::Unique`] has no
    /// limit by default, and with one goes through its keys again and again.
    pub vocabulary: Option<u64>,
    /// The exponent of Zipf's law, from 0 (all keys equally likely) to 10. By default 1.2, or 1.05 for
    /// [`Kind::Urls`]. [`Kind::Unique`] has none.
    pub skew: Option<f64>,
}

impl Corpus {
    /// A corpus with seed 1, and the default vocabulary and skew.
    pub fn new(kind: Kind, size: u64) -> Self {
        Self { kind, size, seed: 1, vocabulary: None, skew: None }
    }

    /// The whole corpus, in memory.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.for_each_piece(|piece| {
            text.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(text)
    }

    /// Calls `each` with the corpus, some whole lines at a time.
    pub fn for_each_piece(&self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.check()?;
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let mut left = self.size;
        pages::take_while(&Lines::new(self), threads, |text| {
            if text.len() as u64 > left {
                let end = memchr::memrchr(b'\n', &text[..left as usize]);
                return end.map_or(Ok(()), |end| each(&text[..=end])).map(|()| false);
            }
            left -= text.len() as u64;
            each(text).map(|()| true)
        })
    }

    /// Writes the corpus to `sink`. `progress` is told the bytes written so far, and stops the work by failing.
    pub fn write(&self, mut sink: impl Sink, mut progress: impl FnMut(u64) -> Result<()>) -> Result<()> {
        self.check()?;
        let context = Context::new(Settings { threads: Some(1), ..Settings::default() })?;
        sink.open(&context)?;
        sink.begin(&context)?;
        let (mut encoder, mut encoded, mut written) = (sink.encoder(&context)?, Vec::new(), 0);
        self.for_each_piece(|piece| {
            if let Some(encoder) = &mut encoder {
                encoded.clear();
                encoder.encode(piece, &mut encoded)?;
            }
            sink.write(if encoder.is_some() { &encoded } else { piece })?;
            written += piece.len() as u64;
            progress(written)
        })?;
        sink.finish()
    }

    /// How many keys come before the first `key` in an endless [`Kind::Unique`] corpus with this seed.
    ///
    /// This proves a count right without a second count. The corpus has one key for every 16 bytes, so `n`
    /// different keys whose positions are all below `n` are exactly its first `n`.
    ///
    /// ```
    /// use tallymill::generate::{Corpus, Kind};
    ///
    /// let corpus = Corpus::new(Kind::Unique, 1024);
    /// assert_eq!(corpus.position_of(&corpus.to_vec()?[5 * 16..][..15]), Some(5));
    /// # Ok::<(), tallymill::Error>(())
    /// ```
    pub fn position_of(&self, key: &[u8]) -> Option<u64> {
        lines::position_of(key, self.seed)
    }

    fn check(&self) -> Result<()> {
        if self.vocabulary.is_some_and(|keys| !(1..=MOST_VOCABULARY).contains(&keys)) {
            return Err(Error::usage(format_args!("--vocabulary must be from 1 to {MOST_VOCABULARY}")));
        }
        match self.skew {
            Some(_) if self.kind == Kind::Unique => Err(Error::usage("--kind unique has no --skew")),
            Some(skew) if !(0.0..=10.0).contains(&skew) => Err(Error::usage("--skew must be from 0 to 10")),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// How often each key occurs, commonest first.
    fn counts(corpus: Corpus) -> Vec<u64> {
        let (text, mut counts) = (corpus.to_vec().unwrap(), HashMap::new());
        for key in text.split(u8::is_ascii_whitespace).filter(|key| !key.is_empty()) {
            *counts.entry(key).or_insert(0) += 1;
        }
        let mut counts: Vec<u64> = counts.into_values().collect();
        counts.sort_by(|a, b| b.cmp(a));
        counts
    }

    #[test]
    fn the_bytes_never_change() {
        let digests = NAMES.map(|(kind, _)| crc32fast::hash(&Corpus::new(kind, 600_000).to_vec().unwrap()));
        assert_eq!(digests, [1_491_505_176, 2_977_415_594, 1_995_260_522]);
    }

    #[test]
    fn a_corpus_is_the_whole_lines_that_fit() {
        for (kind, _) in NAMES {
            let long = Corpus::new(kind, 300_000).to_vec().unwrap();
            let first_line = memchr::memchr(b'\n', &long).unwrap() + 1;
            for size in [0, first_line - 1, first_line, 5000, 256 << 10, 290_000] {
                let end = memchr::memrchr(b'\n', &long[..size]).map_or(0, |at| at + 1);
                assert!(Corpus::new(kind, size as u64).to_vec().unwrap() == long[..end], "{kind} {size}");
            }
            assert!(Corpus { seed: 2, ..Corpus::new(kind, 300_000) }.to_vec().unwrap() != long);
        }
    }

    #[test]
    fn the_vocabulary_is_exact() {
        let flat = |kind, size| Corpus { vocabulary: Some(1500), skew: Some(0.0), ..Corpus::new(kind, size) };
        assert_eq!(counts(flat(Kind::Zipf, 300_000)).len(), 1500);
        assert_eq!(counts(flat(Kind::Urls, 2_000_000)).len(), 1500);
        assert_eq!(counts(Corpus { skew: None, ..flat(Kind::Unique, 1500 * 16 * 4) }), [4; 1500]);
    }

    #[test]
    fn unique_keys_know_their_positions() {
        let corpus = Corpus { seed: u64::MAX, ..Corpus::new(Kind::Unique, 1 << 19) };
        let text = corpus.to_vec().unwrap();
        assert!(text.chunks(16).map(|key| corpus.position_of(&key[..15])).eq((0..1 << 15).map(Some)));
        assert_eq!(corpus.position_of(b"+0123456789abcd"), None);
    }

    #[test]
    fn extreme_recipes_work_and_senseless_ones_are_refused() {
        for (vocabulary, skew, works) in [
            (1, 1.0, true),
            (MOST_VOCABULARY, 0.0, true),
            (MOST_VOCABULARY, 10.0, true),
            (0, 1.0, false),
            (u64::MAX, 1.0, false),
            (9, -1.0, false),
            (9, f64::NAN, false),
        ] {
            for kind in [Kind::Zipf, Kind::Urls] {
                let corpus =
                    Corpus { vocabulary: Some(vocabulary), skew: Some(skew), ..Corpus::new(kind, 300_000) };
                assert_eq!(corpus.to_vec().is_ok(), works, "{corpus:?}");
            }
        }
    }
}

//! Finding tokens in text, and making keys of them.
//!
//! A [`Tokenizer`] passes batches of spans through up to four steps, and skips those that the rules do not
//! need: finding and rewriting tokens, numbering their records, dropping some, and joining n-grams. Text is
//! copied only where a step changes it. ASCII never reaches the Unicode code.

mod buffer;
mod filter;
mod finder;
mod gather;
mod ngrams;
mod numbering;
mod pattern;
mod repair;
mod rules;
mod scan;
mod stop_words;
mod tokenizer;
mod unicode;
mod word_mask;

pub use buffer::Buffer;
pub use repair::Repair;
pub use rules::{Fold, Form, Rules, Split};
pub use scan::Scanner;
pub use stop_words::StopWords;
pub use tokenizer::{KeyFinder, Keys, Tokenizer};

//! The flags that say what is counted.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallymill::jobs::Tokens;
use tallymill::tokenize::{Fold, Form, Rules, Split, StopWords};
use tallymill::{Error, Result, Settings};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Tokens")]
pub struct TokenArgs {
    /// What to count [default: whitespace]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    tokens: Option<Kind>,
    /// Count each match within a line, or its first group
    #[arg(long, value_name = "PATTERN", conflicts_with = "tokens", allow_hyphen_values = true)]
    regex: Option<String>,
    /// Remove letter case by full Unicode case folding
    #[arg(long)]
    fold_case: bool,
    /// The language to fold for: tr and az have their own rules for i
    #[arg(long, value_name = "LANGUAGE")]
    locale: Option<String>,
    /// Unicode normal form [default: nfc for words and chars, else none]
    #[arg(long, value_name = "FORM", ignore_case = true)]
    normalize: Option<Normalize>,
    /// Drop the tokens listed in FILE, one a line
    #[arg(long, value_name = "FILE")]
    pub stop_words: Option<PathBuf>,
    /// Drop tokens of fewer than N characters
    #[arg(long, value_name = "N")]
    min_length: Option<usize>,
    /// Drop tokens of more than N characters
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Count runs of N tokens, or of A to B tokens
    #[arg(long, value_name = "N|A-B", value_parser = parse_sizes)]
    ngrams: Option<RangeInclusive<usize>>,
    /// Also count the records that hold each key
    #[arg(long)]
    doc_freq: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Kind {
    /// Runs of bytes between blanks, as in Hadoop
    Whitespace,
    /// Whole lines
    Lines,
    /// Unicode words, without the punctuation around them
    Words,
    /// Characters as a reader sees them, other than white space
    Chars,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Normalize {
    Nfc,
    Nfkc,
    None,
}

fn parse_sizes(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let size = |text: &str| text.trim().parse().map_err(|_| "give a size such as 3 or a range such as 1-3");
    Ok(size(least)?..=size(most)?)
}

impl TokenArgs {
    pub fn resolve(&self, settings: &Settings) -> Result<Tokens> {
        let split = match self.tokens {
            None => self.regex.clone().map_or(Split::Whitespace, Split::Regex),
            Some(Kind::Whitespace) => Split::Whitespace,
            Some(Kind::Lines) => Split::Lines,
            Some(Kind::Words) => Split::Words,
            Some(Kind::Chars) => Split::Chars,
        };
        let normalize = self.normalize.map(|form| match form {
            Normalize::Nfc => Form::Nfc,
            Normalize::Nfkc => Form::Nfkc,
            Normalize::None => Form::None,
        });
        let rules = Rules {
            split,
            fold: self.fold()?,
            normalize,
            stop_words: self.stop_words.as_ref().map(|path| StopWords::read(path, settings)).transpose()?,
            min_length: self.min_length.unwrap_or(0),
            max_length: self.max_length,
        };
        Ok(Tokens { rules, ngrams: self.ngrams.clone().unwrap_or(1..=1), doc_freq: self.doc_freq })
    }

    fn fold(&self) -> Result<Fold> {
        let Some(locale) = &self.locale else {
            return Ok(if self.fold_case { Fold::Full } else { Fold::None });
        };
        if !self.fold_case {
            return Err(Error::usage("--locale only changes how case is folded, so it needs --fold-case"));
        }
        match locale.to_ascii_lowercase().split(['-', '_', '.']).next() {
            Some("tr" | "tur" | "az" | "aze") => Ok(Fold::Turkic),
            _ => Err(Error::usage(format_args!(
                "--locale {locale}: only tr and az fold in a way of their own; leave it out for other languages"
            ))),
        }
    }
}

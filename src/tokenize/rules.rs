//! What a token is.

use std::path::PathBuf;

/// Where tokens begin and end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// Runs of bytes other than space, tab, LF, CR and form feed.
    #[default]
    Whitespace,
    /// Each line without its LF or CRLF, empty lines too.
    Lines,
    /// The words of Unicode's UAX #29 that hold a letter or digit.
    Words,
    /// Grapheme clusters other than white space.
    Chars,
    /// Each match within a line, or its first group, unless that is empty.
    Regex(String),
}

/// How letter case is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fold {
    /// It is kept.
    #[default]
    None,
    /// Full Unicode case folding.
    Full,
    /// The same, except that `I` folds to `ı` and `İ` to `i`.
    Turkic,
}

/// A Unicode normal form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Tokens stay as they are.
    None,
    /// Canonical composition.
    Nfc,
    /// Compatibility composition.
    Nfkc,
}

/// How text is split into tokens, how they are rewritten, and which are dropped.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Where tokens begin and end.
    pub split: Split,
    /// How letter case is removed.
    pub fold: Fold,
    /// The normal form: by default NFC for words and chars, and none for the rest.
    pub normalize: Option<Form>,
    /// A file of tokens to drop, one a line.
    pub stop_words: Option<PathBuf>,
    /// Tokens of fewer characters are dropped.
    pub min_length: usize,
    /// Tokens of more characters are dropped.
    pub max_length: Option<usize>,
}

impl Rules {
    /// The normal form in force.
    pub fn form(&self) -> Form {
        let unicode = matches!(self.split, Split::Words | Split::Chars);
        self.normalize.unwrap_or(if unicode { Form::Nfc } else { Form::None })
    }
}

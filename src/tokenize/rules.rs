//! What a token is.

use super::stop_words::StopWords;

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
    /// Tokens to drop.
    pub stop_words: Option<StopWords>,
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

    /// The rules as lines of "name: value", which differ if the tokens may.
    pub fn describe(&self) -> String {
        let split = match &self.split {
            Split::Whitespace => "whitespace".into(),
            Split::Lines => "lines".into(),
            Split::Words => "words".into(),
            Split::Chars => "chars".into(),
            Split::Regex(pattern) => format!("regex {}", serde_json::Value::from(pattern.as_str())),
        };
        let fold = match self.fold {
            Fold::None => "none",
            Fold::Full => "full",
            Fold::Turkic => "turkic",
        };
        let form = match self.form() {
            Form::None => "none",
            Form::Nfc => "nfc",
            Form::Nfkc => "nfkc",
        };
        let stop_words = self.stop_words.as_ref().map_or("none".into(), StopWords::describe);
        let (least, most) = (self.min_length, self.max_length.map_or("none".into(), |most| most.to_string()));
        format!(
            "--tokens: {split}\n--fold-case: {fold}\n--normalize: {form}\n--stop-words: {stop_words}\n\
             --min-length: {least}\n--max-length: {most}\n"
        )
    }
}

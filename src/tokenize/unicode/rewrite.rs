//! Folding and normalizing.

use std::borrow::Cow;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, ComposingNormalizerBorrowed};

use crate::tokenize::rules::{Fold, Form, Rules};

/// Gives a token the form in which it is counted.
#[derive(Clone, Copy)]
pub(in crate::tokenize) struct Rewriter {
    pub(super) fold: Fold,
    pub(super) form: Form,
}

impl Rewriter {
    pub fn new(rules: &Rules) -> Self {
        Self { fold: rules.fold, form: rules.form() }
    }

    /// Normalizes before folding, so that equivalent tokens fold alike, and after, as folding can undo it.
    pub fn rewrite(self, token: &str) -> Cow<'_, str> {
        let normal = self.normalize(token);
        let folded = match self.fold {
            Fold::None => return normal,
            Fold::Full => CaseMapper::new().fold_string(&normal),
            Fold::Turkic => CaseMapper::new().fold_turkic_string(&normal),
        };
        let Cow::Owned(folded) = folded else { return normal };
        drop(normal);
        match self.normalize(&folded) {
            Cow::Owned(normal) => normal.into(),
            Cow::Borrowed(_) => folded.into(),
        }
    }

    /// The length of `text` once normalized, found without holding it.
    pub(super) fn normal_length(self, text: &str) -> usize {
        let length =
            |to: ComposingNormalizerBorrowed<'_>| to.normalize_iter(text.chars()).map(char::len_utf8).sum();
        self.normalizer().map_or(text.len(), length)
    }

    fn normalize(self, text: &str) -> Cow<'_, str> {
        self.normalizer().map_or(text.into(), |normalizer| normalizer.normalize(text))
    }

    fn normalizer(self) -> Option<ComposingNormalizerBorrowed<'static>> {
        match self.form {
            Form::None => None,
            Form::Nfc => Some(ComposingNormalizer::new_nfc()),
            Form::Nfkc => Some(ComposingNormalizer::new_nfkc()),
        }
    }
}

//! Tokens as ICU4X finds them.

use icu_normalizer::ComposingNormalizer;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use icu_segmenter::{GraphemeClusterSegmenter, WordSegmenter, WordSegmenterBorrowed};

use super::dictionary::Script;
use super::rewrite::Rewriter;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::tokenize::rules::{Fold, Form, Rules, Split};

/// The library's own allocations for a piece longer than this are reserved.
const LONG_PIECE: usize = 4 << 10;

/// Takes one token.
pub(super) type Each<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// The slow and complete way from text to rewritten tokens.
pub(super) struct Library {
    split: Split,
    rewriter: Rewriter,
    words: Option<WordSegmenterBorrowed<'static>>,
    /// The dictionaries that this thread knows to be reserved.
    reserved: Vec<Script>,
    context: Context,
}

impl Library {
    pub fn new(rules: &Rules, context: &Context) -> Self {
        let (split, rewriter) = (rules.split.clone(), Rewriter::new(rules));
        Self { split, rewriter, words: None, reserved: Vec::new(), context: context.clone() }
    }

    /// Gives `each` the words or chars of `piece`; under any other split, `piece` is the one token.
    pub fn tokens(&mut self, piece: &[u8], each: &mut Each<'_>) -> Result<()> {
        let mut held = self.context.budget().empty();
        if piece.len() > LONG_PIECE {
            held.resize(self.working_memory(piece), "a long stretch without white space")?;
        }
        match self.split {
            Split::Words => piece.utf8_chunks().try_for_each(|chunk| self.words(chunk.valid(), each)),
            Split::Chars => piece.utf8_chunks().try_for_each(|chunk| {
                let clusters =
                    segments(chunk.valid(), GraphemeClusterSegmenter::new().segment_str(chunk.valid()));
                for cluster in clusters.filter(|cluster| !cluster.trim().is_empty()) {
                    each(self.rewriter.rewrite(cluster).as_bytes())?;
                }
                if chunk.invalid().is_empty() { Ok(()) } else { each(chunk.invalid()) }
            }),
            _ => match str::from_utf8(piece) {
                Ok(token) => each(self.rewriter.rewrite(token).as_bytes()),
                Err(_) => each(&piece.utf8_chunks().fold(Vec::new(), |mut token, chunk| {
                    token.extend_from_slice(self.rewriter.rewrite(chunk.valid()).as_bytes());
                    token.extend_from_slice(chunk.invalid());
                    token
                })),
            },
        }
    }

    fn words(&mut self, text: &str, each: &mut Each<'_>) -> Result<()> {
        for script in text.chars().filter_map(may_need_dictionary) {
            if !self.reserved.contains(&script) {
                script.reserve(&self.context)?;
                self.reserved.push(script);
            }
        }
        // Dictionaries hold composed words only.
        let Rewriter { fold, form } = self.rewriter;
        let text =
            if form == Form::None { text.into() } else { ComposingNormalizer::new_nfc().normalize(text) };
        let done = fold == Fold::None && form != Form::Nfkc;
        let segmenter = self.words.get_or_insert_with(|| WordSegmenter::new_dictionary(Default::default()));
        // The library's own verdict goes by a segment's last character, and misses some words.
        segments(&text, segmenter.segment_str(&text))
            .filter(|segment| segment.chars().any(is_letter_or_digit))
            .try_for_each(|word| {
                each(if done { word.into() } else { self.rewriter.rewrite(word) }.as_bytes())
            })
    }

    /// Room for the rewritten copies that are alive at once, and for the lists of breaks that dictionaries make.
    fn working_memory(&self, piece: &[u8]) -> usize {
        let texts = || piece.utf8_chunks().map(|chunk| chunk.valid());
        let normal: usize = texts().map(|text| self.rewriter.normal_length(text)).sum();
        let listed = texts().flat_map(str::chars).filter_map(may_need_dictionary).count();
        3 * normal.max(piece.len())
            + if self.split == Split::Words { 2 * size_of::<usize>() * listed } else { 0 }
    }
}

/// The text between `breaks`, the first of which is 0.
fn segments(text: &str, breaks: impl Iterator<Item = usize>) -> impl Iterator<Item = &str> {
    let mut start = 0;
    breaks.skip(1).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

/// Whether a segment that holds it is a word.
pub(super) fn is_letter_or_digit(character: char) -> bool {
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    // The two half-width sound marks are letters by category only: they cling to anything, as marks do.
    GeneralCategoryGroup::Letter.contains(category) && !matches!(character, '\u{FF9E}' | '\u{FF9F}')
        || matches!(category, GeneralCategory::DecimalNumber | GeneralCategory::LetterNumber)
}

/// The dictionary that the library may look this character up in.
#[inline]
pub(super) fn may_need_dictionary(character: char) -> Option<Script> {
    match u32::from(character) {
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0xA9E0..=0xA9FF | 0xAA60..=0xAA7F => {
            Some(Script::SoutheastAsian)
        }
        0x2E80..=0x2FDF | 0x3005..=0x3007 | 0x3021..=0x309F | 0x3400..=0x9FFF | 0xF900..=0xFAFF => {
            Some(Script::Han)
        }
        0x1_6FE0..=0x1_B2FF | 0x1_F200 | 0x2_0000..=0x3_FFFF => Some(Script::Han),
        _ => None,
    }
}

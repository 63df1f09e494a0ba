//! What is known of a character without looking at its neighbours.

use icu_properties::props::{
    ExtendedPictographic, GeneralCategory, GeneralCategoryGroup as Group, GraphemeClusterBreak, WordBreak,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use icu_segmenter::WordSegmenter;

use super::library::{is_letter_or_digit, may_need_dictionary};
use super::rewrite::Rewriter;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::tokenize::buffer::Buffer;
use crate::tokenize::gather::Gather;
use crate::tokenize::rules::{Form, Rules, Split};

/// The pages of the program that hold Unicode's properties, folding, normal forms and break rules.
const UNICODE_TABLES: usize = 512 << 10;

/// The part that a character plays in a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// It is rewritten by itself. For words it also joins its like; for chars it is a cluster by itself.
    Letter,
    /// As a letter, but it does not join letters.
    Katakana,
    /// Han or Hiragana that rewriting leaves alone, in which the dictionary finds the words.
    Han,
    /// It is in no token.
    Gap,
    /// Punctuation that some neighbours join, such as an apostrophe.
    Middle,
    /// Only the library can tell. So it is for marks, for all past U+FFFF, and for bytes that are not UTF-8.
    Other,
}

impl Class {
    /// Whether a word ends between this class and another, whatever lies beyond them.
    #[inline(always)]
    pub fn breaks_before(self, next: Self) -> bool {
        match (self, next) {
            (Self::Gap, _) | (_, Self::Gap) => true,
            (Self::Other, _) | (_, Self::Other) => false,
            (Self::Letter, Self::Middle) | (Self::Middle, Self::Letter) => false,
            _ => true,
        }
    }
}

/// A character in a text.
#[derive(Clone, Copy)]
pub(super) struct Character {
    pub class: Class,
    /// Its bytes in the text.
    pub width: usize,
    spelling: Spelling,
}

/// Up to three bytes that a character is rewritten to, and their number.
type Spelling = [u8; 4];

impl Character {
    /// Writes it, rewritten, to the front of `out`, and returns its length.
    #[inline(always)]
    pub fn write(self, out: &mut [u8]) -> usize {
        [out[0], out[1], out[2], out[3]] = self.spelling;
        self.spelling[3].into()
    }
}

/// A table of the characters up to U+FFFF, filled in as they are met.
pub(super) struct Characters {
    table: Buffer<Option<(Class, Spelling)>>,
    split: Split,
    rewriter: Rewriter,
    context: Context,
}

impl Characters {
    pub fn new(rules: &Rules, context: &Context) -> Self {
        let (split, rewriter) = (rules.split.clone(), Rewriter::new(rules));
        Self { table: Buffer::new(context.budget()), split, rewriter, context: context.clone() }
    }

    /// The character at `offset`. The end of the text is a gap.
    #[inline(always)]
    pub fn at(&mut self, text: Text<'_>, offset: usize) -> Result<Character> {
        let bytes = u32::from_le_bytes(*text.load(offset)) as usize;
        let (code, width, least) = if bytes & 0x80 == 0 {
            (bytes & 0x7F, 1, 0)
        } else if bytes & 0xC0E0 == 0x80C0 {
            ((bytes & 0x1F) << 6 | bytes >> 8 & 0x3F, 2, 0x80)
        } else if bytes & 0xC0_C0F0 == 0x80_80E0 {
            ((bytes & 0x0F) << 12 | bytes >> 2 & 0xFC0 | bytes >> 16 & 0x3F, 3, 0x800)
        } else {
            (0, 1, 1)
        };
        if code < least || offset + width > text.len() {
            let class = if offset == text.len() { Class::Gap } else { Class::Other };
            return Ok(Character { class, width: 1, spelling: [0; 4] });
        }
        let (class, spelling) = match self.table.get(code) {
            Some(&Some(known)) => known,
            _ => self.learn(code)?,
        };
        Ok(Character { class, width, spelling })
    }

    /// What the two `bytes` of a character are rewritten to, if it is known to be a letter that becomes one as long.
    #[inline(always)]
    pub fn two_byte_letter(&self, bytes: [u8; 2]) -> Option<[u8; 2]> {
        match self.table.get(usize::from(bytes[0] & 0x1F) << 6 | usize::from(bytes[1] & 0x3F)) {
            Some(&Some((Class::Letter, [first @ 0x80..=0xFF, second, _, 2]))) => Some([first, second]),
            _ => None,
        }
    }

    /// Rewrites the run of `class` at `offset` into the room of `out`. Returns its end, and the bytes written.
    #[inline(always)]
    pub fn spell(
        &mut self,
        text: Text<'_>,
        mut offset: usize,
        class: Class,
        out: &mut Gather<'_>,
    ) -> Result<(usize, usize)> {
        // No spelling is more than twice as long as its character.
        let room = out.room(2 * (text.len() - offset))?;
        let mut written = 0;
        while offset < text.len() {
            let character = self.at(text, offset)?;
            if character.class != class {
                break;
            }
            written += character.write(&mut room[written..]);
            offset += character.width;
        }
        Ok((offset, written))
    }

    #[cold]
    fn learn(&mut self, code: usize) -> Result<(Class, Spelling)> {
        self.context.reserve_once(UNICODE_TABLES, "Unicode's tables")?;
        self.table.fill_to((code + 1).next_multiple_of(1024), None)?;
        let known = char::from_u32(code as u32).map_or((Class::Other, [0; 4]), |found| self.study(found));
        Ok(*self.table[code].insert(known))
    }

    fn study(&self, character: char) -> (Class, Spelling) {
        let original = character.to_string();
        let rewritten = self.rewriter.rewrite(&original);
        let context_matters = self.rewriter.form != Form::None
            && original.chars().chain(rewritten.chars()).any(may_compose_backwards);
        let spelled = rewritten.len() <= 3 && !context_matters;
        let class = match self.split {
            Split::Words => word_class(character),
            Split::Chars => cluster_class(character),
            _ => Class::Letter,
        };
        match class {
            Class::Gap | Class::Middle => (class, [0; 4]),
            Class::Han if rewritten == original => (class, [0; 4]),
            Class::Letter | Class::Katakana if spelled => {
                let mut spelling = [0, 0, 0, rewritten.len() as u8];
                spelling[..rewritten.len()].copy_from_slice(rewritten.as_bytes());
                (class, spelling)
            }
            _ => (Class::Other, [0; 4]),
        }
    }
}

/// Whether normalizing may join or swap it with what precedes it. Up to U+FFFF only marks and Hangul jamo can.
fn may_compose_backwards(character: char) -> bool {
    Group::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(character))
        || matches!(character, '\u{1100}'..='\u{11FF}')
}

fn word_class(character: char) -> Class {
    if matches!(character, '\u{3041}'..='\u{3096}' | '\u{3400}'..='\u{4DBF}' | '\u{4E00}'..='\u{9FFF}') {
        return Class::Han;
    }
    let letter = is_letter_or_digit(character);
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    let parts_words = [Group::Punctuation, Group::Separator, Group::Symbol, Group::Control]
        .iter()
        .any(|group| group.contains(category));
    // The segmenter's rules can be a Unicode version behind the properties, and not know a new letter.
    let joins = |known: char| {
        let segmenter = WordSegmenter::new_for_non_complex_scripts(Default::default());
        letter && segmenter.segment_str(&String::from_iter([known, character])).count() == 2
    };
    match CodePointMapData::<WordBreak>::new().get(character) {
        // A joiner ties a pictograph to what precedes it.
        _ if CodePointSetData::new::<ExtendedPictographic>().contains(character) => Class::Other,
        _ if may_need_dictionary(character).is_some() => Class::Other,
        WordBreak::ALetter | WordBreak::HebrewLetter | WordBreak::Numeric if joins('a') => Class::Letter,
        WordBreak::Katakana if joins('カ') => Class::Katakana,
        WordBreak::MidLetter
        | WordBreak::MidNum
        | WordBreak::MidNumLet
        | WordBreak::SingleQuote
        | WordBreak::DoubleQuote => Class::Middle,
        WordBreak::Other | WordBreak::WSegSpace | WordBreak::Newline if parts_words => Class::Gap,
        _ => Class::Other,
    }
}

fn cluster_class(character: char) -> Class {
    match CodePointMapData::<GraphemeClusterBreak>::new().get(character) {
        _ if character.is_whitespace() => Class::Gap,
        GraphemeClusterBreak::Other | GraphemeClusterBreak::LV | GraphemeClusterBreak::LVT => Class::Letter,
        _ => Class::Other,
    }
}

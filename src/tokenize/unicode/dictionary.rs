//! Chinese and Japanese words, from ICU4X's dictionary.
//!
//! The library takes the longest match, and spends most of its time on the grapheme clusters of each run and on
//! searching the root of its trie. In a run of plain Han and Hiragana each character is a cluster, so this walks
//! the same trie without them, and remembers where first characters lead.

use icu_collections::char16trie::Char16TrieCursor;
use icu_provider::{DataIdentifierBorrowed, DataMarkerAttributes, DataProvider, DataRequest};
use icu_segmenter::provider::{Baked, DictionaryBreakData, SegmenterDictionaryAutoV2};

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::size::KIB;
use crate::tokenize::buffer::Buffer;

/// The bytes of each character in a run.
const WIDTH: usize = 3;

/// The scripts that share a dictionary's pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Han,
    SoutheastAsian,
}

impl Script {
    /// A dictionary is part of the program, and stays resident once it has been read.
    pub fn reserve(self, context: &Context) -> Result<()> {
        match self {
            Self::Han => context.reserve_once(2112 * KIB, "the Chinese and Japanese dictionary"),
            Self::SoutheastAsian => {
                context.reserve_once(1152 * KIB, "the Thai, Lao, Khmer and Burmese dictionaries")
            }
        }
    }
}

/// One thread's way into the dictionary.
pub(super) struct Dictionary {
    root: Char16TrieCursor<'static>,
    /// A power of two of first characters, each with the place that it leads to.
    firsts: Buffer<(u16, Char16TrieCursor<'static>)>,
}

impl Dictionary {
    #[cold]
    pub fn load(context: &Context) -> Result<Self> {
        Script::Han.reserve(context)?;
        let id =
            DataIdentifierBorrowed::for_marker_attributes(DataMarkerAttributes::from_str_or_panic("cjdict"));
        let response =
            DataProvider::<SegmenterDictionaryAutoV2>::load(&Baked, DataRequest { id, ..Default::default() });
        let Some(DictionaryBreakData::Char16Trie(trie)) =
            response.ok().and_then(|data| data.payload.get_static())
        else {
            return Err(Error::task("this build of ICU4X lacks the Chinese and Japanese dictionary"));
        };
        let mut firsts = Buffer::new(context.budget());
        firsts.fill_to((context.sizing().chunk_size / 32).next_power_of_two(), (0, trie.cursor()))?;
        Ok(Self { root: trie.cursor(), firsts })
    }

    /// The length of the first word of `run`, whose characters are all of [`Class::Han`](super::Class::Han).
    #[inline]
    pub fn first_word(&mut self, run: &[u8]) -> usize {
        let (characters, _) = run.as_chunks::<WIDTH>();
        let code = |index: usize| {
            characters[index].iter().fold(0u16, |code, &byte| code << 6 | u16::from(byte & 0x3F))
        };
        let (first, mask) = (code(0), self.firsts.len() - 1);
        let known = &mut self.firsts[usize::from(first) & mask];
        if known.0 != first {
            *known = (first, self.root.clone());
            known.1.step16(first);
        }
        let (mut cursor, mut read, mut longest) = (known.1.clone(), 1, None);
        loop {
            if cursor.value().is_some() {
                longest = Some(read);
            }
            if cursor.is_empty() || read == characters.len() {
                // With no match, the library makes a word of all that it has read.
                return longest.unwrap_or(read) * WIDTH;
            }
            cursor.step16(code(read));
            read += 1;
        }
    }
}

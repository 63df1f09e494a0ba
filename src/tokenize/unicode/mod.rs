//! Tokens outside ASCII.
//!
//! ICU4X defines the result, and is asked as seldom as can be. A table of characters settles those whose
//! neighbours do not matter, which is most of most scripts. What is left goes to the library in short pieces,
//! and a cache remembers its answers.

mod cache;
mod characters;
mod dictionary;
mod in_place;
mod library;
mod rewrite;
#[cfg(test)]
mod tests;

use cache::Cache;
use characters::{Characters, Class};
use dictionary::Dictionary;
use in_place::{InPlace, Rewritten};
use library::Library;
pub(super) use rewrite::Rewriter;

use super::gather::Gather;
use super::rules::{Rules, Split};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::{Span, Text};

/// Splits and rewrites stretches of text that no token reaches out of.
pub(super) struct Segmenter {
    in_place: InPlace,
    pub singly: Singly,
    words: bool,
}

impl Segmenter {
    pub fn new(rules: &Rules, context: &Context) -> Self {
        let (in_place, singly) = (InPlace::new(rules), Singly::new(rules, context));
        Self { in_place, singly, words: rules.split == Split::Words }
    }

    /// Adds the tokens in `spans` of `text`, which have little between them.
    pub fn close_spans(&mut self, text: Text<'_>, mut spans: &[Span], out: &mut Gather<'_>) -> Result<()> {
        while let Some(&Span { start: origin, .. }) = spans.first() {
            let Rewritten { count, copy, unfinished } =
                self.in_place.rewrite(&self.singly.characters, text, spans);
            let mut next = 0;
            for &index in unfinished {
                let index = index as usize;
                out.push_run(copy, origin, &spans[next..index])?;
                out.source = spans[index];
                let stretch = text.slice(spans[index].range());
                if self.words { self.singly.words(stretch, out) } else { self.singly.token(stretch, out) }?;
                next = index + 1;
            }
            out.push_run(copy, origin, &spans[next..count])?;
            spans = &spans[count..];
        }
        Ok(())
    }
}

/// Takes one stretch at a time, whatever it holds.
pub(super) struct Singly {
    characters: Characters,
    dictionary: Option<Dictionary>,
    cache: Cache,
    library: Library,
    context: Context,
}

impl Singly {
    fn new(rules: &Rules, context: &Context) -> Self {
        Self {
            characters: Characters::new(rules, context),
            dictionary: None,
            cache: Cache::new(context),
            library: Library::new(rules, context),
            context: context.clone(),
        }
    }

    /// Adds `token`, rewritten.
    pub fn token(&mut self, token: Text<'_>, out: &mut Gather<'_>) -> Result<()> {
        let (end, written) = self.characters.spell(token, 0, Class::Letter, out)?;
        if end == token.len() { out.commit(written) } else { self.ask_library(&token, out) }
    }

    /// Adds the grapheme clusters of `stretch`.
    pub fn chars(&mut self, stretch: Text<'_>, out: &mut Gather<'_>) -> Result<()> {
        let mut at = 0;
        let mut character = self.characters.at(stretch, 0)?;
        while at < stretch.len() {
            let next = self.characters.at(stretch, at + character.width)?;
            if character.class == Class::Other || next.class == Class::Other {
                return self.ask_library(&stretch[at..], out);
            }
            if character.class == Class::Letter {
                let written = character.write(out.room(0)?);
                out.commit(written)?;
            }
            at += character.width;
            character = next;
        }
        Ok(())
    }

    /// Adds the words of `stretch`, which is cut into pieces wherever the classes on both sides settle a break.
    fn words(&mut self, stretch: Text<'_>, out: &mut Gather<'_>) -> Result<()> {
        let (mut piece, mut at) = (0, 0);
        let mut class = self.characters.at(stretch, 0)?.class;
        while at < stretch.len() {
            let (end, written) = self.characters.spell(stretch, at, class, out)?;
            let next =
                if end == stretch.len() { Class::Gap } else { self.characters.at(stretch, end)?.class };
            if class.breaks_before(next) {
                match if piece == at { class } else { Class::Other } {
                    Class::Letter | Class::Katakana => out.commit(written)?,
                    Class::Han => self.ask_dictionary(stretch.slice(at..end), out)?,
                    Class::Other => self.ask_library(&stretch[piece..end], out)?,
                    Class::Gap | Class::Middle => {}
                }
                piece = end;
            }
            (at, class) = (end, next);
        }
        Ok(())
    }

    fn ask_dictionary(&mut self, run: Text<'_>, out: &mut Gather<'_>) -> Result<()> {
        let dictionary = match &mut self.dictionary {
            Some(dictionary) => dictionary,
            empty => empty.insert(Dictionary::load(&self.context)?),
        };
        let mut at = 0;
        while at < run.len() {
            let end = at + dictionary.first_word(&run[at..]);
            out.push_padded(run.slice(at..end))?;
            at = end;
        }
        Ok(())
    }

    fn ask_library(&mut self, piece: &[u8], out: &mut Gather<'_>) -> Result<()> {
        self.cache.tokens(piece, out, |each| self.library.tokens(piece, each))
    }
}

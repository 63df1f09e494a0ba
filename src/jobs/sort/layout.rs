//! How a line becomes bytes that sort as it should, and how it is found in them again.
//!
//! Each sort key is encoded so that it is not the start of any other, and inverted if it is reversed. No line
//! holds its terminator, so text needs no escapes: the bytes below the terminator move up by one, which frees
//! zero to end it.

use super::SortOrder;
use super::field::{Modifiers, SortKey, find};
use super::number;
use crate::tokenize::Buffer;
use crate::{Error, PADDING, Result, Text};

/// Text is converted this many bytes at a time.
const STEP: usize = 32;
/// Room for a number's header, a position, and the padding behind a batch.
pub(super) const SLACK: usize = 2 * PADDING;

/// An [`SortOrder`] with the options of each key settled.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    keys: Vec<SortKey>,
    separator: Option<u8>,
    pub terminator: u8,
    /// Whether lines with equal keys are compared whole.
    pub last_resort: bool,
    /// Whether that comparison is reversed.
    pub reverse: bool,
}

#[inline(always)]
fn flip(reverse: bool) -> u8 {
    if reverse { u8::MAX } else { 0 }
}

#[cold]
pub(super) fn damaged() -> Error {
    Error::data("a sort key is damaged")
}

impl Layout {
    pub fn new(order: &SortOrder) -> Self {
        let &SortOrder { skip_blanks, fold_case, numeric, reverse, separator, .. } = order;
        let general = Modifiers {
            skip_start_blanks: skip_blanks,
            skip_end_blanks: skip_blanks,
            fold_case,
            numeric,
            reverse,
        };
        let mut keys = order.keys.clone();
        if keys.is_empty() && (skip_blanks || fold_case || numeric) {
            keys.push(SortKey::default());
        }
        for key in keys.iter_mut().filter(|key| key.modifiers == Modifiers::default()) {
            key.modifiers = general;
        }
        let last_resort = keys.is_empty() || !(order.stable || order.unique);
        Self {
            keys,
            separator,
            terminator: if order.zero_terminated { 0 } else { b'\n' },
            last_resort,
            reverse,
        }
    }

    /// Whether lines sort as they are.
    pub fn is_plain(&self) -> bool {
        self.keys.is_empty() && !self.reverse
    }

    /// Appends the sort keys of `line`.
    #[inline(always)]
    pub fn put_keys(&self, line: Text<'_>, out: &mut Buffer) -> Result<()> {
        for key in &self.keys {
            let field = line.slice(key.locate(line, self.separator));
            out.make_room(field.len() + SLACK)?;
            match key.modifiers {
                Modifiers { numeric: true, reverse, .. } => number::put(field, flip(reverse), out),
                Modifiers { fold_case: true, reverse, .. } => self.put_text::<true>(field, reverse, out),
                Modifiers { reverse, .. } => self.put_text::<false>(field, reverse, out),
            }
        }
        Ok(())
    }

    /// Appends all that `line` is compared by.
    #[inline(always)]
    pub fn put_rank(&self, line: Text<'_>, out: &mut Buffer) -> Result<()> {
        self.put_keys(line, out)?;
        if self.last_resort {
            out.make_room(line.len() + SLACK)?;
            self.put_text::<false>(line, self.reverse, out);
        }
        Ok(())
    }

    #[inline(always)]
    fn put_text<const FOLD: bool>(&self, text: Text<'_>, reverse: bool, out: &mut Vec<u8>) {
        let (terminator, flip) = (self.terminator, flip(reverse));
        convert(text, out, |byte| {
            let byte = if FOLD { byte.to_ascii_uppercase() } else { byte };
            (byte + u8::from(byte < terminator)) ^ flip
        });
        out.push(flip);
    }

    /// What follows the sort keys at the front of `key`.
    #[inline(always)]
    pub fn after_keys<'a>(&self, mut key: Text<'a>) -> Result<Text<'a>> {
        for SortKey { modifiers, .. } in &self.keys {
            key = if modifiers.numeric {
                key.slice(number::length(key, flip(modifiers.reverse)).ok_or_else(damaged)?..key.len())
            } else {
                split_text(key, modifiers.reverse)?.1
            };
        }
        Ok(key)
    }

    /// Appends the line that a rank holds as `encoded`.
    #[inline(always)]
    pub fn restore(&self, encoded: Text<'_>, out: &mut Vec<u8>) {
        let (terminator, flip) = (self.terminator, flip(self.reverse));
        convert(encoded, out, |byte| (byte ^ flip).wrapping_sub(u8::from(byte ^ flip <= terminator)));
    }
}

/// The encoded text at the front of `key`, and what follows its end.
#[inline(always)]
pub(super) fn split_text(key: Text<'_>, reverse: bool) -> Result<(Text<'_>, Text<'_>)> {
    let end = find(key, 0, [flip(reverse)]);
    if end < key.len() { Ok((key.slice(0..end), key.slice(end + 1..key.len()))) } else { Err(damaged()) }
}

/// Appends what `change` makes of each byte, in whole vectors.
#[inline(always)]
fn convert(text: Text<'_>, out: &mut Vec<u8>, change: impl Fn(u8) -> u8) {
    let end = out.len() + text.len();
    for at in (0..text.len()).step_by(STEP) {
        let mut block = *text.load::<STEP>(at);
        block.iter_mut().for_each(|byte| *byte = change(*byte));
        out.extend_from_slice(&block);
    }
    out.truncate(end);
}

//! The part of a line that `-k` picks.

use std::ops::Range;
use std::str::FromStr;

use crate::{Error, Result, Text};

/// How one sort key, or the whole line, is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Modifiers {
    pub skip_start_blanks: bool,
    pub skip_end_blanks: bool,
    pub fold_case: bool,
    pub numeric: bool,
    pub reverse: bool,
}

/// A part of a line to sort by. It parses from `F[.C][bfnr][,F[.C][bfnr]]`, as `sort -k` takes it.
///
/// The default is the whole line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SortKey {
    start: Place,
    /// With no bytes, the end of the field.
    end: Option<Place>,
    pub(super) modifiers: Modifiers,
}

/// The fields, and then the bytes, that come before a place in a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Place {
    fields: usize,
    bytes: usize,
}

impl FromStr for SortKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|cause| Error::usage(format_args!("'{text}' is not a sort key: {cause}")))
    }
}

impl SortKey {
    fn parse(text: &str) -> Result<Self, String> {
        let (start, end) = text.split_once(',').map_or((text, None), |(start, end)| (start, Some(end)));
        let mut key = Self::default();
        let (fields, character, blanks) = key.parse_place(start)?;
        let bytes = character.unwrap_or(1).checked_sub(1).ok_or("characters are numbered from 1")?;
        (key.start, key.modifiers.skip_start_blanks) = (Place { fields, bytes }, blanks);
        if let Some(end) = end {
            let (fields, character, blanks) = key.parse_place(end)?;
            (key.end, key.modifiers.skip_end_blanks) =
                (Some(Place { fields, bytes: character.unwrap_or(0) }), blanks);
        }
        Ok(key)
    }

    /// Returns the fields before the place, its character, and whether it has a `b`.
    fn parse_place(&mut self, mut text: &str) -> Result<(usize, Option<usize>, bool), String> {
        let fields = take_count(&mut text)?.checked_sub(1).ok_or("fields are numbered from 1")?;
        let mut character = None;
        if let Some(rest) = text.strip_prefix('.') {
            text = rest;
            character = Some(take_count(&mut text)?);
        }
        for letter in text.chars() {
            match letter {
                'b' => {}
                'f' => self.modifiers.fold_case = true,
                'n' => self.modifiers.numeric = true,
                'r' => self.modifiers.reverse = true,
                _ => {
                    return Err(format!("'{letter}' is not supported here; the modifiers are b, f, n and r"));
                }
            }
        }
        Ok((fields, character, text.contains('b')))
    }

    /// Where the key lies in `line`. Without a separator, a field is its leading blanks and what follows them.
    #[inline(always)]
    pub(super) fn locate(&self, line: Text<'_>, separator: Option<u8>) -> Range<usize> {
        let within = |field: usize, skip: bool, bytes: usize| {
            let from = if skip { skip_blanks(&line, field) } else { field };
            from.saturating_add(bytes).min(line.len())
        };
        let first_field = skip_fields(line, 0, self.start.fields, separator);
        let start = within(first_field, self.modifiers.skip_start_blanks, self.start.bytes);
        let Some(Place { fields, bytes }) = self.end else { return start..line.len() };
        let last_field = match fields.checked_sub(self.start.fields) {
            Some(more) => skip_fields(line, first_field, more, separator),
            None => skip_fields(line, 0, fields, separator),
        };
        let end = match bytes {
            0 => field_end(line, last_field, separator),
            _ => within(last_field, self.modifiers.skip_end_blanks, bytes),
        };
        start..end.max(start)
    }
}

/// A count too large for the machine lies past the end of any line.
fn take_count(text: &mut &str) -> Result<usize, &'static str> {
    let unsigned = text.trim_ascii_start();
    let unsigned = unsigned.strip_prefix('+').unwrap_or(unsigned);
    *text = unsigned.trim_start_matches(|letter: char| letter.is_ascii_digit());
    match &unsigned[..unsigned.len() - text.len()] {
        "" => Err("write it as FIELD[.CHARACTER][,FIELD[.CHARACTER]]"),
        digits => Ok(digits.parse().unwrap_or(usize::MAX)),
    }
}

/// A one in every byte.
pub(super) const ONES: u128 = u128::MAX / 255;

/// A LF can be within a line only when lines end with NUL.
const BLANKS: [u8; 3] = *b" \t\n";

#[inline(always)]
pub(super) fn skip_blanks(line: &[u8], mut at: usize) -> usize {
    while line.get(at).is_some_and(|byte| BLANKS.contains(byte)) {
        at += 1;
    }
    at
}

#[inline(always)]
fn skip_fields(line: Text<'_>, mut at: usize, mut count: usize, separator: Option<u8>) -> usize {
    while count > 0 && at < line.len() {
        at = field_end(line, at, separator) + usize::from(separator.is_some());
        count -= 1;
    }
    at.min(line.len())
}

#[inline(always)]
fn field_end(line: Text<'_>, start: usize, separator: Option<u8>) -> usize {
    match separator {
        Some(separator) => find(line, start, [separator]),
        None => find(line, skip_blanks(&line, start), BLANKS),
    }
}

/// The first of `bytes` from `at` on, or the end. Fields are short, so this beats a call to `memchr`.
#[inline(always)]
pub(super) fn find<const N: usize>(text: Text<'_>, mut at: usize, bytes: [u8; N]) -> usize {
    while at < text.len() {
        let word = u128::from_le_bytes(*text.load(at));
        // A borrow can mark bytes above the first match, but none below it.
        let marks = bytes.iter().fold(0, |marks, &byte| {
            let zeroed = word ^ u128::from_ne_bytes([byte; 16]);
            marks | zeroed.wrapping_sub(ONES) & !zeroed & ONES << 7
        });
        if marks != 0 {
            return (at + marks.trailing_zeros() as usize / 8).min(text.len());
        }
        at += 16;
    }
    text.len()
}

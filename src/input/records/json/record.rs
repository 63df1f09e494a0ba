//! Checks one JSON object, and copies out the text of the wanted fields.

use std::collections::BTreeSet;

use super::string::{self, Scan};
use crate::base::error::{Error, Result};
use crate::base::simd::Level;
use crate::base::text::Text;
use crate::input::buffer::Fields;
use crate::input::records::structured::MOST_NAMES;

/// Parsing recurses, so nesting has a limit.
const DEEPEST: usize = 256;

pub enum Fault {
    /// The cause lies at [`Parser::at`].
    Malformed(&'static str),
    Failed(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What is wanted of a value. Fields are bits.
#[derive(Clone, Copy, Default)]
struct Wanted {
    /// The fields that name this value.
    here: u64,
    /// The fields that name something inside it, by what follows their first `matched` bytes.
    inside: u64,
    matched: usize,
}

pub struct Parser<'a> {
    pub text: Text<'a>,
    pub at: usize,
    fields: &'a [String],
    by_line: bool,
    out: &'a mut Fields,
    /// Collects the names of the fields that occur.
    names: Option<&'a mut BTreeSet<String>>,
    level: Level,
    seen: u64,
    /// The wanted keys of the open objects: their fields, and the offset of their value.
    keys: Vec<(u64, usize)>,
    /// The offsets of values whose key comes again. As in most parsers, the last one counts.
    overridden: Vec<usize>,
    is_second_pass: bool,
}

impl<'a> Parser<'a> {
    pub fn new(
        text: Text<'a>,
        fields: &'a [String],
        by_line: bool,
        out: &'a mut Fields,
        names: Option<&'a mut BTreeSet<String>>,
    ) -> Self {
        let (level, keys, overridden) = (Level::chosen(), Vec::new(), Vec::new());
        Self {
            text,
            at: 0,
            fields,
            by_line,
            out,
            names,
            level,
            seen: 0,
            keys,
            overridden,
            is_second_pass: false,
        }
    }

    /// Appends the record at `start`, or nothing. Returns where it ends, and the fields that it has.
    pub fn record(&mut self, start: usize) -> Result<(usize, u64), Fault> {
        let before = self.out.boundaries.len();
        self.overridden.clear();
        self.is_second_pass = false;
        let mut outcome = self.pass(start);
        if outcome.is_ok() && !self.overridden.is_empty() {
            self.out.truncate(before);
            self.overridden.sort_unstable();
            self.is_second_pass = true;
            outcome = self.pass(start);
        }
        outcome.inspect_err(|_| self.out.truncate(before))?;
        self.out.end_record()?;
        Ok((self.at, self.seen))
    }

    fn pass(&mut self, start: usize) -> Result<(), Fault> {
        (self.at, self.seen) = (start, 0);
        self.keys.clear();
        if !self.eat(b'{') {
            return Err(Fault::Malformed("the record is not a JSON object"));
        }
        self.object(Wanted { here: 0, inside: u64::MAX >> (64 - self.fields.len()), matched: 0 }, 1)
    }

    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' if !self.by_line => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn expect(&mut self, byte: u8, cause: &'static str) -> Result<(), Fault> {
        if self.eat(byte) { Ok(()) } else { Err(self.unexpected(cause)) }
    }

    #[cold]
    fn unexpected(&mut self, cause: &'static str) -> Fault {
        let is_end = matches!(self.peek(), None | Some(b'\n'));
        Fault::Malformed(if is_end { "the JSON record ends too soon" } else { cause })
    }

    fn object(&mut self, wanted: Wanted, depth: usize) -> Result<(), Fault> {
        if self.eat(b'}') {
            return Ok(());
        }
        let first_key = self.keys.len();
        loop {
            self.expect(b'"', "malformed JSON: a key in quotes must come here")?;
            let length = self.string(wanted.inside != 0)?;
            let member = if wanted.inside == 0 { Wanted::default() } else { self.narrow(wanted, length)? };
            self.expect(b':', "malformed JSON: a colon must follow a key")?;
            let member =
                if member.here | member.inside == 0 { member } else { self.note_key(member, first_key) };
            self.seen |= member.here;
            self.value(member, depth)?;
            if !self.eat(b',') {
                self.keys.truncate(first_key);
                return self.expect(b'}', "malformed JSON: a comma or a closing brace must come here");
            }
        }
    }

    /// What is wanted of the member whose key, of `length` bytes, has just been unescaped.
    #[inline]
    fn narrow(&mut self, parent: Wanted, length: usize) -> Result<Wanted> {
        let key = &self.out.text.room(length)?[..length];
        let mut member = Wanted { here: 0, inside: 0, matched: parent.matched + length + 1 };
        for (bit, field) in self.fields.iter().enumerate().filter(|(bit, _)| parent.inside >> bit & 1 == 1) {
            match field.as_bytes()[parent.matched..].strip_prefix(key) {
                Some([]) => member.here |= 1 << bit,
                Some([b'.', ..]) => member.inside |= 1 << bit,
                _ => {}
            }
        }
        if let Some(names) = self.names.as_mut().filter(|names| names.len() < MOST_NAMES) {
            let prefix = &self.fields[parent.inside.trailing_zeros() as usize][..parent.matched];
            names.insert(format!("{prefix}{}", String::from_utf8_lossy(&key[..length.min(200)])));
        }
        Ok(member)
    }

    /// Notices a key that comes twice, and wants nothing of a value that a later one overrides.
    fn note_key(&mut self, member: Wanted, first_key: usize) -> Wanted {
        if self.is_second_pass {
            return if self.overridden.binary_search(&self.at).is_ok() { Wanted::default() } else { member };
        }
        let fields = member.here | member.inside;
        match self.keys[first_key..].iter_mut().find(|(earlier, _)| *earlier == fields) {
            Some((_, offset)) => self.overridden.push(std::mem::replace(offset, self.at)),
            None => self.keys.push((fields, self.at)),
        }
        member
    }

    fn value(&mut self, wanted: Wanted, depth: usize) -> Result<(), Fault> {
        let first = self.peek();
        self.at += usize::from(matches!(first, Some(b'"' | b'{' | b'[')));
        match first {
            Some(b'"') => {
                let length = self.string(wanted.here != 0)?;
                if wanted.here != 0 {
                    self.out.text.set_len(self.out.text.len() + length);
                    self.out.end_field()?;
                }
                Ok(())
            }
            Some(b'{' | b'[') if depth == DEEPEST => {
                Err(Fault::Malformed("the JSON record is nested too deeply"))
            }
            Some(b'{') if wanted.here != 0 => Err(Fault::Malformed(
                "the field is an object, not text; name a part of it, as in --field a.b",
            )),
            Some(b'{') => self.object(wanted, depth + 1),
            Some(b'[') if self.eat(b']') => Ok(()),
            Some(b'[') => loop {
                self.value(wanted, depth + 1)?;
                if !self.eat(b',') {
                    return self.expect(b']', "malformed JSON: a comma or a closing bracket must come here");
                }
            },
            _ => self.literal(wanted.here != 0),
        }
    }

    /// Moves past a string whose quote has been eaten. If it is to `copy`, that goes in the room behind the
    /// output, and its length is returned.
    #[inline]
    fn string(&mut self, copy: bool) -> Result<usize, Fault> {
        let (text, at) = (self.text, self.at);
        let scanned = if copy {
            // Text never grows as it is unescaped.
            self.level.run(Scan::<true> { text, at, out: self.out.text.room(text.len() - at)? })
        } else {
            self.level.run(Scan::<false> { text, at, out: &mut [] })
        };
        let string::Scanned { at, outcome } = scanned;
        self.at = at;
        outcome.map_err(Fault::Malformed)
    }

    /// A number or a boolean is text as it is written. Python writes NaN for a missing value.
    fn literal(&mut self, copy: bool) -> Result<(), Fault> {
        let rest = &self.text.bytes()[self.at..];
        let length =
            rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let is_text = match &rest[..length] {
            b"null" | b"NaN" => false,
            b"true" | b"false" | b"Infinity" | b"-Infinity" => true,
            number if after_number(number) == Some(&[]) => true,
            _ => return Err(self.unexpected("malformed JSON: a value must come here")),
        };
        if copy && is_text {
            self.out.text.extend(&rest[..length])?;
            self.out.end_field()?;
        }
        self.at += length;
        Ok(())
    }
}

/// What follows the number that `bytes` starts with.
fn after_number(bytes: &[u8]) -> Option<&[u8]> {
    fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let unsigned = bytes.strip_prefix(b"-").unwrap_or(bytes);
    let rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    match rest.strip_prefix(b".").map_or(Some(rest), after_digits)? {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        rest => Some(rest),
    }
}

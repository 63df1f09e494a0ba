//! JSON objects: one a line, or spread over lines, perhaps in an array.

mod record;
mod string;

use std::sync::Arc;

use memchr::{memchr, memchr3, memrchr};

use super::structured::{Census, Complain, Syntax, lacks_field};
use super::window::Cuts;
use crate::base::error::{Error, Result};
use crate::base::size::KIB;
use crate::base::text::Text;
use crate::input::buffer::Fields;
use crate::input::decode::Lookahead;
use crate::input::rules::Rules;
use record::{Fault, Parser};

/// The layout is told from this much of a file.
const HEAD: usize = 32 * KIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    /// No record spans lines, so any line end is a place to cut.
    Lines,
    Spread,
    Array,
}

impl Layout {
    fn of(head: &[u8]) -> Self {
        let lines =
            || head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        // Signs that a line break is layout, and not a fault inside a string.
        let is_layout = |(line, next): (&[u8], &[u8])| match (line, next) {
            ([.., b'{' | b'[' | b',' | b':'], [b'"', ..]) => true,
            ([b'{', .., last], [b'}'] | [b',', ..]) => *last != b'}',
            _ => line == b"{",
        };
        match head.trim_ascii_start() {
            [b'[', ..] => Self::Array,
            _ if memchr(b'\n', head).is_none() && memchr(b'\r', head).is_some() => Self::Spread,
            _ if lines().zip(lines().skip(1)).any(is_layout) => Self::Spread,
            _ => Self::Lines,
        }
    }
}

pub struct Json {
    layout: Layout,
    rules: Arc<Rules>,
}

impl Json {
    pub fn by_line(rules: &Arc<Rules>) -> Self {
        Self { layout: Layout::Lines, rules: rules.clone() }
    }

    pub fn detect(source: &mut Lookahead, rules: &Arc<Rules>) -> Result<Self> {
        Ok(Self { layout: Layout::of(source.peek(HEAD)?), rules: rules.clone() })
    }

    pub fn is_by_line(&self) -> bool {
        self.layout == Layout::Lines
    }

    /// Where the next record starts, at or after `at`.
    fn next_start(&self, bytes: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += match &bytes[at..] {
                [] => return None,
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [b'[' | b',' | b']', ..] if self.layout == Layout::Array => 1,
                // Of a file that was joined to another.
                [0xef, 0xbb, 0xbf, ..] => 3,
                _ => return Some(at),
            };
        }
    }

    /// Where the record that starts at `start` ends, going by brackets and quotes alone.
    fn end(&self, bytes: &[u8], start: usize) -> Option<usize> {
        if self.is_by_line() {
            return memchr(b'\n', &bytes[start..]).map(|at| start + at + 1);
        }
        let (mut at, mut depth) = (start, 0usize);
        loop {
            at += 1;
            match *bytes.get(at - 1)? {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth <= 1 => return Some(at),
                b'}' | b']' => depth -= 1,
                b',' | b'\n' if depth == 0 => return Some(at),
                // A string that is left open ends with its line, so that the damage stays small.
                b'"' => loop {
                    at += memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)? + 1;
                    if bytes[at - 1] != b'\\' {
                        break;
                    }
                    at += 1;
                },
                _ => {}
            }
        }
    }

    /// Parses records until `visit`, which gets each one's fields as bits or else its fault, says to stop.
    fn each_record(
        &self,
        parser: &mut Parser<'_>,
        mut visit: impl FnMut(Result<u64, (usize, &'static str)>) -> Result<bool>,
    ) -> Result<()> {
        let (bytes, mut at) = (parser.text.bytes(), 0);
        while let Some(start) = self.next_start(bytes, at) {
            let outcome;
            (at, outcome) = match parser.record(start) {
                Ok((end, seen)) => (end, Ok(seen)),
                Err(Fault::Failed(error)) => return Err(error),
                Err(Fault::Malformed(cause)) => {
                    let end = self.end(bytes, start).unwrap_or(bytes.len());
                    (end, Err((parser.at.clamp(start, end - 1), cause)))
                }
            };
            if !visit(outcome)? {
                break;
            }
        }
        Ok(())
    }
}

impl Cuts for Json {
    fn last(&self, bytes: &[u8], scanned: usize) -> Option<usize> {
        if self.is_by_line() {
            return memrchr(b'\n', &bytes[scanned..]).map(|at| scanned + at + 1);
        }
        let next_end = |&at: &usize| self.end(bytes, self.next_start(bytes, at)?);
        std::iter::successors(next_end(&0), next_end).last()
    }

    fn first(&self, bytes: &[u8]) -> Option<Option<usize>> {
        self.is_by_line().then(|| memchr(b'\n', bytes))
    }
}

impl Syntax for Json {
    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()> {
        let mut parser = Parser::new(piece, &self.rules.fields, self.is_by_line(), out, None);
        self.each_record(&mut parser, |outcome| match outcome {
            Ok(_) => Ok(true),
            Err((at, cause)) => complain(at, &cause).map(|()| true),
        })
    }

    fn survey(&self, piece: Text<'_>, census: &mut Census, scratch: &mut Fields) -> Result<()> {
        let Census { complete, has_records, seen, names } = census;
        let fields = &self.rules.fields;
        let mut parser = Parser::new(piece, fields, self.is_by_line(), scratch, Some(names));
        self.each_record(&mut parser, |outcome| {
            (*has_records, *seen) = (*has_records || outcome.is_ok(), *seen | outcome.unwrap_or(0));
            *complete = seen.count_ones() as usize == fields.len();
            Ok(!*complete)
        })
    }

    fn shortfall(&self, census: &Census) -> Option<Error> {
        Some(lacks_field(self.rules.fields.get(census.seen.trailing_ones() as usize)?, &census.names))
    }

    fn last_byte(&self) -> Option<u8> {
        (self.layout == Layout::Array).then_some(b']')
    }
}

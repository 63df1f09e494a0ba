//! Web archives, of which the `conversion` records hold the text.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::structured::{Census, Complain, Syntax};
use super::window::Cuts;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::Text;
use crate::input::buffer::Fields;

pub struct Warc;

struct Entry {
    start: usize,
    /// `None` if the bytes end first.
    end: Option<usize>,
    /// Its body if it is a conversion, or what is wrong with it.
    text: Result<Option<Range<usize>>, &'static str>,
}

const CUT_OFF: &str = "the WARC record is cut off";

/// The records in `bytes`. After a malformed one, the next starts with a line that opens like one.
fn entries(bytes: &[u8]) -> impl Iterator<Item = Entry> {
    let entry_at = |at: usize| {
        let start = at + bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        Some(match body(bytes, start) {
            Ok((body, wanted)) => Entry { start, end: Some(body.end), text: Ok(wanted.then_some(body)) },
            Err(CUT_OFF) => Entry { start, end: None, text: Err(CUT_OFF) },
            Err(cause) => {
                let end = memmem::find(&bytes[start..], b"\nWARC/").map(|next| start + next + 1);
                Entry { start, end, text: Err(cause) }
            }
        })
    };
    std::iter::successors(entry_at(0), move |entry| entry_at(entry.end?))
}

/// The body of the record at `at`, and whether it is a conversion.
fn body(bytes: &[u8], mut at: usize) -> Result<(Range<usize>, bool), &'static str> {
    let mut line = || -> Result<_, &str> {
        let length = memchr(b'\n', &bytes[at..]).ok_or(CUT_OFF)?;
        at += length + 1;
        Ok(bytes[at - length - 1..at].trim_ascii_end())
    };
    if !line()?.starts_with(b"WARC/") {
        return Err("no WARC record starts here, so the Content-Length before it may be wrong");
    }
    let (mut length, mut wanted) = (None, false);
    while let header @ [_, ..] = line()? {
        let (name, value) = header.split_at(memchr(b':', header).unwrap_or(0));
        let value = value[1..].trim_ascii();
        if header.starts_with(b"WARC/") {
            return Err("the header of the WARC record does not end");
        } else if name.eq_ignore_ascii_case(b"content-length") {
            length = str::from_utf8(value).ok().and_then(|digits| digits.parse::<u32>().ok());
        } else if name.eq_ignore_ascii_case(b"warc-type") {
            wanted = value.eq_ignore_ascii_case(b"conversion");
        }
    }
    let end = at.saturating_add(length.ok_or("the WARC record has no usable Content-Length")? as usize);
    if end > bytes.len() { Err(CUT_OFF) } else { Ok((at..end, wanted)) }
}

impl Cuts for Warc {
    fn last(&self, bytes: &[u8], _: usize) -> Option<usize> {
        entries(bytes).filter_map(|entry| entry.end).last()
    }
}

impl Syntax for Warc {
    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()> {
        entries(&piece).try_for_each(|entry| match entry.text {
            Ok(Some(body)) => {
                out.text.extend(&piece[body])?;
                out.end_field()?;
                out.end_record()
            }
            Ok(None) => Ok(()),
            Err(cause) => complain(entry.start, &cause),
        })
    }

    fn survey(&self, piece: Text<'_>, census: &mut Census, _: &mut Fields) -> Result<()> {
        let mut sound = entries(&piece).filter_map(|entry| entry.text.ok()).peekable();
        census.has_records |= sound.peek().is_some();
        census.complete = sound.any(|text| text.is_some());
        Ok(())
    }

    fn shortfall(&self, _: &Census) -> Option<Error> {
        let message = "the WARC file has no conversion record, so no text; its WET file has, or \
                       --input-format text counts the markup";
        Some(Error::new(ErrorKind::Unsuited, message))
    }
}

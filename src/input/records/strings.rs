//! Strings that a program hands over in batches, so that each is one record whatever bytes it holds.
//!
//! A batch is `STRS`, a 32-bit count, that many 64-bit offsets and one more, the bytes between the first
//! offset and the last, and a comma. Numbers are little-endian. A full stop follows the last batch, so a
//! writer that dies is never taken to have finished.

use super::structured::{Complain, Syntax};
use super::window::Cuts;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::input::buffer::Fields;

const MAGIC: &[u8] = b"STRS";
const END: u8 = b'.';

pub struct Strings;

#[derive(Default)]
struct Batch<'a> {
    offsets: &'a [[u8; 8]],
    bytes: &'a [u8],
}

enum Fault {
    CutOff,
    Malformed,
}

impl<'a> Batch<'a> {
    /// The batch at the start of `input`, and what follows it.
    fn take(mut input: &'a [u8]) -> Result<(Self, &'a [u8]), Fault> {
        if let [END, rest @ ..] = input {
            return Ok((Self::default(), rest));
        }
        if !input.starts_with(MAGIC) && !MAGIC.starts_with(input) {
            return Err(Fault::Malformed);
        }
        let mut take = |length: u64| {
            usize::try_from(length).ok().and_then(|length| input.split_off(..length)).ok_or(Fault::CutOff)
        };
        let count = u32::from_le_bytes(take(8)?.as_chunks().0[1]);
        let offsets = take((u64::from(count) + 1) * 8)?.as_chunks().0;
        let [first, last] = [0, count as usize].map(|at| u64::from_le_bytes(offsets[at]));
        let bytes = take(last.checked_sub(first).ok_or(Fault::Malformed)?)?;
        if take(1)? == b"," { Ok((Self { offsets, bytes }, input)) } else { Err(Fault::Malformed) }
    }

    fn offsets(&self) -> impl Iterator<Item = u64> + Clone {
        self.offsets.iter().map(|&offset| u64::from_le_bytes(offset))
    }

    /// Appends the strings, if the offsets ascend.
    fn append_to(&self, out: &mut Fields) -> Result<()> {
        let mut rest = self.bytes;
        for (start, end) in self.offsets().zip(self.offsets().skip(1)) {
            out.text.extend(rest.split_off(..(end - start) as usize).unwrap_or_default())?;
            out.end_field()?;
            out.end_record()?;
        }
        Ok(())
    }
}

impl Cuts for Strings {
    fn last(&self, bytes: &[u8], _: usize) -> Option<usize> {
        let mut rest = bytes;
        loop {
            match Batch::take(rest) {
                Ok((_, after)) => rest = after,
                Err(Fault::CutOff) => return Some(bytes.len() - rest.len()).filter(|&end| end > 0),
                Err(Fault::Malformed) => return Some(bytes.len()),
            }
        }
    }
}

impl Syntax for Strings {
    fn record_name(&self) -> &'static str {
        "a string"
    }

    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()> {
        let mut rest = &piece[..];
        while !rest.is_empty() {
            let at = piece.len() - rest.len();
            match Batch::take(rest) {
                Ok((batch, after)) if batch.offsets().is_sorted() => {
                    batch.append_to(out)?;
                    rest = after;
                }
                Err(Fault::CutOff) => return complain(at, &"the batch of strings is cut off"),
                _ => return complain(at, &"this is not a batch of strings"),
            }
        }
        Ok(())
    }

    fn last_byte(&self) -> Option<u8> {
        Some(END)
    }
}

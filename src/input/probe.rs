//! Reads an input without a job around it, for tests and fuzzers.

#[cfg(fuzzing)]
pub use super::decode::snappy::decompress as unsnap;
use super::{Feed, Input};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::contract::chunk::{Chunk, Framing};

/// All that a mapper of whole records would be given.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    /// The records in order, without their last line end.
    pub records: Vec<Vec<u8>>,
    /// The records and files that were skipped.
    pub skipped: u64,
}

pub(super) fn open(
    input: &Input,
    framing: Framing,
    memory: usize,
    threads: usize,
) -> Result<(Feed, Context)> {
    let settings = Settings { memory: Some(memory), threads: Some(threads), ..Settings::default() };
    let context = Context::new(settings)?;
    Ok((input.plan(&context, framing, &[])?, context))
}

pub(super) fn append_records(chunk: &Chunk<'_>, records: &mut Vec<Vec<u8>>) -> Result<()> {
    chunk.for_each_record(|record| {
        records.push(record.to_vec());
        Ok(())
    })
}

/// Reads `input` on this thread. Chunks grow with `memory`.
pub fn read(input: &Input, memory: usize) -> Result<Reading> {
    let (feed, context) = open(input, Framing::default(), memory, 1)?;
    let (mut reader, mut records) = (feed.reader(), Vec::new());
    while let Some(chunk) = reader.next()? {
        append_records(&chunk, &mut records)?;
    }
    feed.finish()?;
    Ok(Reading { records, skipped: context.meters().skipped_records.get() })
}

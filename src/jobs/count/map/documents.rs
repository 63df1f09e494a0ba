//! Counting the records that hold each key.
//!
//! All of a record comes to one thread, where a set says which of its keys are new. Once a record has filled the
//! set, the rest of it is counted in a sorter of its own, from which each key comes out once when the record ends.

use super::Tally;
use super::seen::Seen;
use crate::tokenize::{KeyFinder, Keys};
use crate::{Chunk, Context, Emitter, Result, Sorter, Sum, Writer};

/// The least that a sorter works in.
const LEAST_SORTER: usize = 1 << 20;
/// What a key's sum in the sorter is made of: one `COUNTED` if the set had it, and its later occurrences.
const COUNTED: u64 = 1;
const OCCURRENCE: u64 = 2;

pub(super) struct Documents {
    context: Context,
    /// One thread's part of the memory.
    share: usize,
    seen: Seen,
    values: Vec<(u64, u64)>,
    overflow: Option<Overflow>,
}

/// The rest of a record that the set had no room for.
struct Overflow {
    record: u64,
    writer: Writer<u64>,
    sorter: Sorter<u64, Sum>,
}

impl Tally for Documents {
    type Value = (u64, u64);

    fn new(context: &Context) -> Self {
        let share = context.budget().limit() / context.sizing().threads;
        let seen = Seen::new(context.budget(), share / 8);
        Self { context: context.clone(), share, seen, values: Vec::new(), overflow: None }
    }

    fn count(
        &mut self,
        finder: &mut KeyFinder,
        chunk: &Chunk<'_>,
        out: &mut Emitter<(u64, u64)>,
    ) -> Result<()> {
        finder.find(chunk, |keys| self.add(keys, out))?;
        let ended = self.overflow.take_if(|overflow| !finder.is_open(overflow.record));
        ended.map_or(Ok(()), |overflow| overflow.drain(&self.context, out))
    }
}

impl Documents {
    fn add(&mut self, keys: Keys<'_>, out: &mut Emitter<(u64, u64)>) -> Result<()> {
        let Keys { text, mut spans, mut records, .. } = keys;
        while let Some(&record) = records.first() {
            if let Some(overflow) = self.overflow.take_if(|overflow| overflow.record != record) {
                overflow.drain(&self.context, out)?;
            }
            let taken;
            if let Some(overflow) = &mut self.overflow {
                taken = records.partition_point(|&next| next == record);
                overflow.writer.emit_all(text, &spans[..taken], OCCURRENCE)?;
            } else {
                self.values.resize(spans.len(), (1, 0));
                taken = self.seen.mark(text, spans, records, &mut self.values)?;
                out.emit_each(text, &spans[..taken], &self.values[..taken])?;
                if let Some(&record) = records.get(taken) {
                    let sorter = Sorter::within(&self.context, (self.share / 3).max(LEAST_SORTER), 1, Sum)?;
                    let mut writer = sorter.writer();
                    self.seen.drain(|key| writer.emit(key, COUNTED))?;
                    self.overflow = Some(Overflow { record, writer, sorter });
                }
            }
            (spans, records) = (&spans[taken..], &records[taken..]);
        }
        Ok(())
    }
}

impl Overflow {
    fn drain(self, context: &Context, out: &mut Emitter<(u64, u64)>) -> Result<()> {
        self.writer.finish()?;
        let (mut sorted, mut combined) = (self.sorter.finish()?, 0);
        while let Some((key, sum)) = sorted.next()? {
            if let count @ 1.. = sum / OCCURRENCE {
                out.emit(key.bytes(), (count, u64::from(sum % OCCURRENCE != COUNTED)))?;
                combined += count - 1;
            }
        }
        context.add_tokens(combined);
        Ok(())
    }
}

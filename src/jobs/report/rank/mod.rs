//! Rows by descending count, ties by key.
//!
//! The merge yields key order, so no key needs sorting again. Each reducing thread gathers keys of equal
//! count into groups, which are unbroken stretches of the final order. A second sorter orders whole groups,
//! by count and then by where they arose, and they are unpacked into rows.

mod gather;
mod group;

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use gather::Gatherer;
use group::{Kind, Packed, Unpacker, read_label};

use super::{Printer, Tally};
use crate::{Context, Error, Reducer, Result, Rows, Sink, Sorter, Text, Uncombined, Values};

const LEAST_SORTER_MEMORY: usize = 1 << 20;

/// The sorter of groups, from the sink's `begin` to its `finish`.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Option<Sorter<Packed, Uncombined>>>>);

impl Shared {
    fn with<R>(
        &self,
        action: impl FnOnce(&mut Option<Sorter<Packed, Uncombined>>) -> Option<R>,
    ) -> Result<R> {
        let mut sorter = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        action(&mut sorter).ok_or_else(|| Error::task("the ranking has not begun"))
    }
}

/// The reducer and the sink of a job whose `top` rows by count go through `printer` to `sink`.
pub fn by_count<T: Tally>(
    printer: Printer,
    sink: Box<dyn Sink>,
    min_count: u64,
    top: Option<u64>,
) -> (impl Reducer<T>, impl Sink) {
    let sorter = Shared::default();
    let gatherer = Gatherer::new(sorter.clone(), printer, min_count, top);
    (gatherer, Ranking::<T> { sorter, printer, sink, top, tally: PhantomData })
}

struct Ranking<T> {
    sorter: Shared,
    printer: Printer,
    sink: Box<dyn Sink>,
    top: Option<u64>,
    tally: PhantomData<T>,
}

impl<T: Tally> Sink for Ranking<T> {
    fn paths(&self) -> Vec<PathBuf> {
        self.sink.paths()
    }

    fn open(&mut self, context: &Context) -> Result<()> {
        self.sink.open(context)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        let budget = context.budget();
        // Groups spill cheaply, so they get more only where the merge can spare it. It may need over half the cap for
        // the longest keys.
        let spare =
            (budget.available() / 3).min(budget.limit().saturating_sub(context.sizing().memory * 5 / 8));
        let memory = spare.max(budget.limit() / 16);
        let needed = self.top.map_or(u64::MAX, |top| top.saturating_mul(256));
        let memory = (needed.min(memory as u64) as usize).max(LEAST_SORTER_MEMORY);
        // Only a lone thread knows how many rows went before.
        let threads = if self.top.is_some() { 1 } else { context.sizing().threads };
        let sorter = Sorter::within(context, memory, threads, Uncombined)?;
        self.sorter.with(|place| Some(place.replace(sorter))).map(drop)
    }

    fn write(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let left = self.top.unwrap_or(u64::MAX);
        let rows =
            GroupPrinter { printer: self.printer, left, unpacker: Unpacker::default(), tally: self.tally };
        self.sorter.with(Option::take)?.reduce(rows, &mut *self.sink)
    }
}

/// Writes the rows of each group, as long as any are `left` to write.
#[derive(Clone)]
struct GroupPrinter<T> {
    printer: Printer,
    left: u64,
    unpacker: Unpacker,
    tally: PhantomData<T>,
}

impl<T: Tally> Reducer<Packed> for GroupPrinter<T> {
    fn setup(&mut self, context: &Context) -> Result<()> {
        Reducer::<T>::setup(&mut self.printer, context)
    }

    fn reduce(&mut self, label: Text<'_>, values: Values<'_, Packed>, out: &mut Rows<'_>) -> Result<()> {
        let Self { printer, left, unpacker, .. } = self;
        let (count, kind) = read_label(&label)?;
        for packed in values {
            match kind {
                _ if *left == 0 => {}
                Kind::Keys => unpacker.unpack(count, &packed, |key, tally: T| {
                    printer.row(key, tally, out)?;
                    *left -= 1;
                    out.end_row().map(|()| *left > 0)
                })?,
                Kind::RowPart | Kind::RowEnd => {
                    out.bytes().extend_from_slice(&packed);
                    *left -= u64::from(kind == Kind::RowEnd);
                }
            }
        }
        Ok(())
    }
}

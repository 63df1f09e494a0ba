//! One merge on several threads: how its memory is divided, and what each thread does.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use super::threads::parallel;
use crate::base::context::Context;
use crate::base::counters::Counter;
use crate::base::error::Result;
use crate::base::size::KIB;
use crate::base::sys::lock;
use crate::contract::combiner::Combiner;
use crate::contract::reducer::{Reducer, Rows};
use crate::contract::sink::{Encoder, Sink};
use crate::contract::value::Value;
use crate::merge::{KeyRange, MOST_SOURCES, Merger, OrderedWriter, Ranges, plan};
use crate::run::{Shape, Source, Unpacker};

/// A range decodes one block of each source in vain, so it should span many.
pub(super) const BLOCKS_IN_RANGE: usize = 12;

/// How a merge uses its memory.
pub struct Layout {
    pub threads: usize,
    /// The most runs that it can read, whichever they are.
    pub fan_in: usize,
    /// What it must reserve.
    pub memory: usize,
    /// The part of that for output that waits its turn.
    waiting: usize,
    range_size: usize,
}

impl Layout {
    /// Fits a merge of `runs` and `tables` to `memory`, where each thread needs `extra` for its reducer.
    pub fn new(context: &Context, runs: &[Shape], tables: &[Shape], memory: usize, extra: usize) -> Self {
        let all = || runs.iter().chain(tables);
        let cost = |shape: &Shape| shape.largest_block + shape.longest_key + 2 * KIB;
        let largest = all().map(|shape| shape.largest_block).max().unwrap_or(0);
        let longest = all().map(|shape| shape.longest_key).max().unwrap_or(0);
        let piece = context.sizing().chunk_size;
        // A frame, the key being reduced, a piece before and after encoding, and the reducer or its row.
        let fixed = Unpacker::MEMORY
            + largest
            + longest
            + 3 * piece
            + extra.max(longest)
            + tables.iter().map(cost).sum::<usize>();
        let total = all().map(|shape| shape.raw_bytes).sum::<u64>() as usize;
        let least = fixed + runs.iter().map(cost).max().unwrap_or(0) * runs.len().min(4);
        let threads = context.sizing().threads.min(total / piece).min(memory * 2 / 3 / least).max(1);

        // One thread has no output waiting, so its cursors may take nearly everything.
        let for_cursors = if threads == 1 { memory * 7 / 8 } else { memory * 2 / 3 / threads };
        let fits = plan::fan_in(runs.iter().map(cost).collect(), for_cursors.saturating_sub(fixed));
        let allowed = context.settings().fan_in.unwrap_or(usize::MAX);
        let fan_in = fits.min(allowed).min(MOST_SOURCES.saturating_sub(tables.len()).max(2));
        let blocks = runs.iter().map(cost).sum::<usize>();
        let working = threads * (fixed + blocks) + 2 * KIB * runs.len();

        let typical = runs.len() * context.sizing().block_size;
        let ideal = (BLOCKS_IN_RANGE * typical + 4 * piece).min(total / (4 * threads)).max(piece / 2);
        // Output is about twice the size of front-coded blocks.
        let waiting = if threads == 1 { 0 } else { memory.saturating_sub(working).min(3 * threads * ideal) };
        let range_size =
            if threads == 1 { ideal } else { ideal.min(waiting / (2 * threads)).max(2 * typical) };
        Self { threads, fan_in, memory: working + waiting, waiting, range_size }
    }
}

/// What one thread reduces with.
pub struct Worker<R> {
    pub reducer: R,
    pub encoder: Option<Box<dyn Encoder>>,
}

/// What a merge adds to as it goes.
#[derive(Default)]
pub struct Progress {
    pub keys: Counter,
    pub entries: Counter,
    pub bytes: Counter,
}

pub struct Merge<'a, C> {
    pub context: &'a Context,
    pub sources: &'a [Arc<dyn Source>],
    pub layout: &'a Layout,
    pub combiner: &'a C,
    pub progress: Progress,
}

/// The ranges to come, and where each thread's present one starts.
struct Schedule<'a> {
    ranges: Ranges<'a>,
    starts: Vec<Vec<u64>>,
}

impl<C> Merge<'_, C> {
    /// Reduces every key into `sink`. The caller has reserved the layout's memory.
    pub fn run<V: Value, R: Reducer<V>>(&self, workers: &mut [Worker<R>], sink: &mut dyn Sink) -> Result<()>
    where
        C: Combiner<V>,
    {
        let piece = self.context.sizing().chunk_size;
        let writer = OrderedWriter::new(self.context, sink, self.layout.waiting, piece + piece / 8);
        let ranges = Ranges::new(self.sources, self.layout.range_size as u64)?;
        let starts = vec![vec![0; self.sources.len()]; self.layout.threads];
        let schedule = Mutex::new(Schedule { ranges, starts });
        parallel(
            self.context,
            workers.iter_mut().take(self.layout.threads).enumerate(),
            |(thread, worker)| {
                let mut merger = Merger::new(self.sources);
                self.with_rows(worker, &writer, |reducer, rows, number| {
                    while let Some(range) =
                        self.next_range(&schedule, thread, || number.set(writer.begin()))?
                    {
                        rows.range = number.get();
                        merger.open(&range)?;
                        self.reduce_range(&mut merger, reducer, rows)?;
                        writer.end(number.get())?;
                    }
                    Ok(())
                })
            },
        )?;
        workers.iter_mut().try_for_each(|worker| {
            self.with_rows(worker, &writer, |reducer, rows, number| {
                number.set(writer.begin());
                reducer.cleanup(rows)?;
                rows.end_piece()?;
                writer.end(number.get())
            })
        })
    }

    /// Gives `work` rows whose pieces go to the range that it names in the cell.
    fn with_rows<R>(
        &self,
        Worker { reducer, encoder }: &mut Worker<R>,
        writer: &OrderedWriter<'_>,
        work: impl FnOnce(&mut R, &mut Rows<'_>, &Cell<usize>) -> Result<()>,
    ) -> Result<()> {
        let (number, mut encoded) = (Cell::new(0), Vec::new());
        let mut pass_on = |piece: &mut Vec<u8>| {
            let out = match encoder {
                Some(encoder) => {
                    encoder.encode(piece, &mut encoded).map(|()| piece.clear()).map(|()| &mut encoded)?
                }
                None => piece,
            };
            self.progress.bytes.add(out.len() as u64);
            writer.push(number.get(), out)
        };
        work(reducer, &mut Rows::new(self.context.sizing().chunk_size, &mut pass_on), &number)
    }

    /// Takes the next range, and lets the sources drop what no thread can need any more.
    fn next_range(
        &self,
        schedule: &Mutex<Schedule<'_>>,
        thread: usize,
        begin: impl FnOnce(),
    ) -> Result<Option<KeyRange>> {
        let mut schedule = lock(schedule);
        let Some(range) = schedule.ranges.next()? else { return Ok(None) };
        begin();
        schedule.starts[thread].clone_from(&range.starts);
        let oldest = schedule.starts.iter().min().cloned().unwrap_or_default();
        drop(schedule);
        self.sources.iter().zip(oldest).for_each(|(source, position)| source.release(position));
        Ok(Some(range))
    }

    fn reduce_range<V: Value, R: Reducer<V>>(
        &self,
        merger: &mut Merger<V>,
        reducer: &mut R,
        rows: &mut Rows<'_>,
    ) -> Result<()>
    where
        C: Combiner<V>,
    {
        loop {
            self.context.check_cancelled()?;
            let done = merger.reduce(self.combiner, reducer, rows)?;
            self.progress.keys.add(done.keys);
            self.progress.entries.add(done.entries);
            if done.keys == 0 {
                reducer.end_range(rows)?;
                return rows.end_piece();
            }
        }
    }
}

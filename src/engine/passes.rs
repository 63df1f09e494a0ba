//! Merging runs into a longer run, when there are too many for one merge.
//!
//! This is the ordinary parallel merge, with a reducer that writes segments and a sink that appends them.

use std::sync::{Arc, Mutex};

use super::Shuffle;
use super::merging::{Layout, Merge, Progress, Worker};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::memory;
use crate::base::sys::lock;
use crate::base::text::{PADDING, Text};
use crate::contract::combiner::{Combiner, Uncombined};
use crate::contract::reducer::{Reducer, Rows, Values};
use crate::contract::sink::Sink;
use crate::contract::value::Value;
use crate::run::{self, Run, RunWriter, Segments, Shape, Source};

/// The memory of the job for each run that it may know of. A run takes a thirty-second of this to remember.
const MEMORY_PER_RUN: usize = 4096;

pub fn shapes(runs: &[Arc<Run>]) -> Vec<Shape> {
    runs.iter().map(|run| run.shape).collect()
}

pub fn sources(runs: &[Arc<Run>]) -> Vec<Arc<dyn Source>> {
    runs.iter().map(|run| run.clone() as _).collect()
}

impl<V: Value, C: Combiner<V>> Shuffle<V, C> {
    /// The layout of a merge of `runs` into a run.
    pub(super) fn pass_layout(&self, runs: &[Shape], memory: usize) -> Layout {
        let largest = runs.iter().map(|shape| shape.largest_block).max().unwrap_or(0);
        let longest = largest.saturating_sub(self.context.sizing().block_size);
        Layout::new(&self.context, runs, &[], memory, Segments::memory(&self.context, longest))
    }

    /// Replaces up to `count` of the smallest runs with one.
    pub(super) fn merge_smallest(&self, count: usize, memory: usize, entries: Progress) -> Result<()> {
        let mut inputs = lock(&self.runs).clone();
        inputs.sort_by_key(|run| run.shape.raw_bytes);
        inputs.truncate(count);
        // Without its largest runs a merge may use more threads, and so fit fewer runs.
        let layout = loop {
            let layout = self.pass_layout(&shapes(&inputs), memory);
            if inputs.len() <= layout.fan_in {
                break layout;
            }
            inputs.truncate(layout.fan_in);
        };
        let _held = self.context.budget().reserve(layout.memory, "merging runs")?;
        memory::trim();

        let passes = inputs.iter().map(|run| run.passes + 1).max().unwrap_or(1);
        let (mut sink, shape) = (Appender(self.store.begin(passes)?), Arc::new(Mutex::new(Shape::default())));
        let worker = |_| Worker { reducer: Recoder::new(&self.context, &shape), encoder: None };
        let mut workers: Vec<_> = (0..layout.threads).map(worker).collect();
        let (context, sources, layout, progress) = (&self.context, &sources(&inputs), &layout, entries);
        // Combined, values that own memory could grow past what a block may hold.
        if std::mem::needs_drop::<V>() {
            Merge { context, sources, layout, combiner: &Uncombined, progress }
                .run::<V, _>(&mut workers, &mut sink)?;
        } else {
            Merge { context, sources, layout, combiner: &*self.combiner, progress }
                .run(&mut workers, &mut sink)?;
        }
        let merged = Arc::new(sink.0.finish(*lock(&shape))?);
        drop(workers);
        memory::trim();
        self.context.meters().fan_in.raise_to(inputs.len() as u64);

        let mut runs = lock(&self.runs);
        runs.retain(|run| !inputs.iter().any(|input| Arc::ptr_eq(input, run)));
        runs.push(merged);
        drop(runs);
        inputs.iter().filter(|run| !run.is_pinned()).for_each(|run| run.discard());
        Ok(())
    }

    /// Merges runs before the input has ended if there are so many that their list would burden the cap.
    pub(super) fn limit_runs(&self) -> Result<()> {
        let limit = self.context.budget().limit();
        let excess = || lock(&self.runs).len() > limit / MEMORY_PER_RUN;
        if excess() {
            let _turn = lock(&self.turn);
            while excess() {
                self.merge_smallest(limit / MEMORY_PER_RUN / 2, limit / 3, Progress::default())?;
                self.pool.forget_others();
            }
        }
        Ok(())
    }
}

struct Appender(RunWriter);

impl Sink for Appender {
    fn write(&mut self, piece: &[u8]) -> Result<()> {
        self.0.write(piece)
    }
}

/// Writes the entries that it is given as segments.
struct Recoder {
    context: Context,
    total: Arc<Mutex<Shape>>,
    segments: Segments,
    block: Vec<u8>,
    /// What the first key of `block` shares with the one before.
    first_shared: usize,
    /// The front of the last key, and padding.
    previous: Vec<u8>,
}

impl Recoder {
    fn new(context: &Context, total: &Arc<Mutex<Shape>>) -> Self {
        let (context, total, segments) = (context.clone(), total.clone(), Segments::new(context));
        Self { context, total, segments, block: Vec::new(), first_shared: 0, previous: vec![0; PADDING] }
    }

    fn end_block(&mut self, out: &mut Rows<'_>) -> Result<()> {
        if !self.block.is_empty() && self.segments.push(&self.block, self.first_shared) {
            self.segments.finish(out.bytes());
        }
        self.block.clear();
        out.end_row()
    }
}

impl Clone for Recoder {
    fn clone(&self) -> Self {
        Self::new(&self.context, &self.total)
    }
}

impl<V: Value> Reducer<V> for Recoder {
    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, values: Values<'_, V>, out: &mut Rows<'_>) -> Result<()> {
        let mut shared = run::shared_prefix(Text::new(&self.previous, self.previous.len() - PADDING), key);
        self.previous.clear();
        // A key longer than a block ends its block, and the next needs only enough of it for a mark.
        let block_size = self.context.sizing().block_size;
        key.slice(0..key.len().min(block_size)).append_to(&mut self.previous);
        Text::pad(&mut self.previous);
        self.segments.shape.longest_key = self.segments.shape.longest_key.max(key.len());
        for value in values {
            if self.block.is_empty() {
                self.first_shared = std::mem::take(&mut shared);
                self.block.reserve_exact(block_size + key.len() + 2 * PADDING);
            }
            run::put_key(&mut self.block, key, std::mem::replace(&mut shared, key.len()));
            value.encode(&mut self.block);
            self.segments.shape.entries += 1;
            if self.block.len().max(key.len()) >= block_size {
                self.end_block(out)?;
            }
        }
        Ok(())
    }

    fn end_range(&mut self, out: &mut Rows<'_>) -> Result<()> {
        self.end_block(out)?;
        self.segments.finish(out.bytes());
        // A range starts at a mark, so its first key makes a valid mark whatever came before.
        self.previous.truncate(PADDING);
        Ok(())
    }

    fn cleanup(&mut self, _: &mut Rows<'_>) -> Result<()> {
        let (mut total, own) = (lock(&self.total), self.segments.shape);
        total.entries += own.entries;
        total.raw_bytes += own.raw_bytes;
        total.longest_key = total.longest_key.max(own.longest_key);
        total.largest_block = total.largest_block.max(own.largest_block);
        Ok(())
    }
}

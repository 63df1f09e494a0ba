//! The reduce phase: as many passes as it takes, then the last merge, into a sink or pulled by its reader.

use std::sync::Arc;

use super::Shuffle;
use super::checkpoint::Keeper;
use super::merging::{Layout, Merge, Progress, Worker};
use super::passes::{shapes, sources};
use super::threads::parallel;
use crate::base::error::Result;
use crate::base::memory::{self, Reservation};
use crate::base::sys::lock;
use crate::base::text::Text;
use crate::contract::combiner::Combiner;
use crate::contract::reducer::Reducer;
use crate::contract::sink::Sink;
use crate::contract::value::Value;
use crate::merge::{KeyRange, Merger, plan};
use crate::run::Source;

/// All that the last merge needs.
struct LastMerge {
    sources: Vec<Arc<dyn Source>>,
    layout: Layout,
    _held: Reservation,
}

impl<V: Value, C: Combiner<V>> Shuffle<V, C> {
    fn progress(&self) -> Progress {
        let meters = self.context.meters();
        let own =
            |counter: &crate::Counter| if self.outermost { counter.clone() } else { Default::default() };
        Progress {
            keys: own(&meters.distinct),
            entries: own(&meters.merged_entries),
            bytes: meters.output_bytes.clone(),
        }
    }

    /// The memory that a merge may take, which leaves some for reducers and sinks to grow into.
    fn merge_memory(&self) -> usize {
        self.context.budget().available() / 8 * 7
    }

    fn prepare(&self, keeper: Option<&Keeper>) -> Result<LastMerge> {
        let (context, meters) = (&self.context, self.context.meters());
        let limit = context.budget().limit();
        // Tables stay in memory only if the merge has enough without theirs.
        let runs = shapes(&lock(&self.runs));
        let wanted = Layout::new(context, &runs, &self.sorted_shapes(), limit / 2, 0);
        if runs.len() > wanted.fan_in
            || self.merge_memory() < wanted.memory / if runs.is_empty() { 4 } else { 2 }
        {
            self.flush_all()?;
        }
        let tables = self.take_sorted();
        let table_shapes: Vec<_> = tables.iter().map(|table| table.shape()).collect();
        loop {
            let (runs, memory) = (shapes(&self.intact_runs()?), self.merge_memory());
            let layout = Layout::new(context, &runs, &table_shapes, memory, 0);
            let entries = runs.iter().chain(&table_shapes).map(|shape| shape.entries).sum::<u64>();
            if self.outermost {
                // A guess until the last merge: each run too many means about one more run to rewrite.
                let again = (runs.len() as f64).log(layout.fan_in as f64).max(1.0);
                meters.merge_total.set(meters.merged_entries.get() + (entries as f64 * again) as u64);
            }
            let Some(step) = plan::next_step(runs.len(), layout.fan_in) else {
                let runs = std::mem::take(&mut *lock(&self.runs));
                meters.fan_in.raise_to(runs.len() as u64);
                meters
                    .merge_passes
                    .raise_to(runs.iter().map(|run| u64::from(run.passes) + 1).max().unwrap_or(0));
                let _held = context.budget().reserve(layout.memory, "merging")?;
                if !runs.is_empty() {
                    memory::trim();
                }
                return Ok(LastMerge { sources: [sources(&runs), tables].concat(), layout, _held });
            };
            let progress = Progress { entries: self.progress().entries, ..Progress::default() };
            self.merge_smallest(step, memory, progress)?;
            keeper.map_or(Ok(()), |keeper| keeper.replace(self.intact_runs()?))?;
        }
    }

    /// Reduces every key into `sink`, which is left to be finished, and frees all memory and runs.
    pub fn reduce<R: Reducer<V>>(
        &self,
        reducer: &R,
        sink: &mut dyn Sink,
        keeper: Option<&Keeper>,
    ) -> Result<()> {
        let context = &self.context;
        sink.begin(context)?;
        let mut workers = Vec::new();
        for _ in 0..context.sizing().threads {
            let mut worker = Worker { encoder: sink.encoder(context)?, reducer: reducer.clone() };
            worker.reducer.setup(context)?;
            workers.push(worker);
        }
        let spilled = self.has_runs();
        let LastMerge { mut sources, layout, _held } = self.prepare(keeper)?;
        let (combiner, progress) = (&*self.combiner, self.progress());
        Merge { context, sources: &sources, layout: &layout, combiner, progress }.run(&mut workers, sink)?;
        // Unmapping tables and closing large files takes long enough to share.
        let shares =
            (0..layout.threads).rev().map(|left| sources.split_off(sources.len() * left / (left + 1)));
        parallel(context, shares, |share| {
            drop(share);
            Ok(())
        })?;
        self.close();
        if spilled {
            memory::trim();
        }
        Ok(())
    }

    pub fn pull(&self) -> Result<Pull<V, C>> {
        let LastMerge { sources, _held, .. } = self.prepare(None)?;
        let mut merger = Merger::new(&sources);
        merger.open(&KeyRange::everything(sources.len()))?;
        Ok(Pull { merger, combiner: self.combiner.clone(), _held })
    }
}

/// The last merge, on its reader's thread.
pub struct Pull<V, C> {
    merger: Merger<V>,
    combiner: Arc<C>,
    _held: Reservation,
}

impl<V: Value, C: Combiner<V>> Pull<V, C> {
    pub fn next(&mut self) -> Result<Option<(Text<'_>, V)>> {
        self.merger.next(&*self.combiner)
    }
}

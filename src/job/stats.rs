//! What a job has done so far.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::context::Context;
use crate::base::sys::lock;

/// The steps of a job, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Reading, mapping and spilling.
    #[default]
    Map,
    /// Merging and reducing.
    Merge,
    /// The sink is completing the output.
    Finish,
    /// The job has succeeded.
    Done,
}

/// A job's figures at one moment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// What the job is doing.
    pub phase: Phase,
    /// The bytes of input read, as stored.
    pub input_bytes: u64,
    /// The bytes of all the input, if that is known.
    pub input_total: Option<u64>,
    /// The bad records passed over.
    pub skipped_records: u64,
    /// The part of `input_bytes` that a checkpoint had already counted.
    pub resumed_bytes: u64,
    /// The keys that mappers have emitted.
    pub tokens: u64,
    /// The keys that have been reduced.
    pub distinct: u64,
    /// The runs spilled.
    pub runs: u64,
    /// The entries written to runs, by spills and by merges.
    pub spilled_entries: u64,
    /// The bytes written to runs.
    pub spilled_bytes: u64,
    /// The same before compression.
    pub spilled_raw_bytes: u64,
    /// The most bytes that runs have taken at once.
    pub peak_temp_bytes: u64,
    /// The most times that an entry was read from a run.
    pub merge_passes: u64,
    /// The most runs in one merge.
    pub fan_in: u64,
    /// The entries that merges have read.
    pub merged_entries: u64,
    /// About how many they will have read in the end.
    pub merge_total: u64,
    /// The bytes given to the sink.
    pub output_bytes: u64,
    /// The time in [`Phase::Map`].
    pub map_time: Duration,
    /// The time that a thread spent sorting and writing runs, on average. Most of it is part of `map_time`.
    pub spill_time: Duration,
    /// The time in [`Phase::Merge`].
    pub merge_time: Duration,
    /// The time in [`Phase::Finish`].
    pub finish_time: Duration,
    /// The job's own counters.
    pub counters: BTreeMap<String, u64>,
}

/// When each phase so far began.
pub(super) struct Clock(Mutex<Vec<(Phase, Instant)>>);

impl Clock {
    pub fn start() -> Self {
        Self(Mutex::new(vec![(Phase::Map, Instant::now())]))
    }

    pub fn enter(&self, phase: Phase) {
        lock(&self.0).push((phase, Instant::now()));
    }

    pub fn stats(&self, context: &Context) -> Stats {
        let (starts, now, meters) = (lock(&self.0).clone(), Instant::now(), context.meters());
        let start = |phase: Phase| starts.get(phase as usize).map_or(now, |&(_, start)| start);
        Stats {
            phase: starts.last().map_or(Phase::Map, |&(phase, _)| phase),
            input_bytes: meters.input_bytes.get(),
            input_total: Some(meters.input_total.get()).filter(|&total| total > 0),
            skipped_records: meters.skipped_records.get(),
            resumed_bytes: meters.resumed_bytes.get(),
            tokens: meters.tokens.get(),
            distinct: meters.distinct.get(),
            runs: meters.runs.get(),
            spilled_entries: meters.spilled_entries.get(),
            spilled_bytes: meters.spilled_bytes.get(),
            spilled_raw_bytes: meters.spilled_raw_bytes.get(),
            peak_temp_bytes: meters.peak_temp_bytes.get(),
            merge_passes: meters.merge_passes.get(),
            fan_in: meters.fan_in.get(),
            merged_entries: meters.merged_entries.get(),
            merge_total: meters.merge_total.get(),
            output_bytes: meters.output_bytes.get(),
            map_time: start(Phase::Merge) - start(Phase::Map),
            spill_time: Duration::from_nanos(meters.spill_nanos.get() / context.sizing().threads as u64),
            merge_time: start(Phase::Finish) - start(Phase::Merge),
            finish_time: start(Phase::Done) - start(Phase::Finish),
            counters: context.counters().snapshot(),
        }
    }
}

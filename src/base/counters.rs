//! Numbers that a job's threads add to while anyone may watch.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::sys::lock;

/// A shared number. Threads contend for it, so add once a chunk, not once a token.
#[derive(Clone, Debug, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    /// Adds `amount`.
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    /// The sum so far.
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    pub(crate) fn raise_to(&self, value: u64) {
        self.0.fetch_max(value, Relaxed);
    }
}

/// Counters by name.
#[derive(Debug, Default)]
pub(crate) struct Counters(Mutex<BTreeMap<String, Counter>>);

impl Counters {
    pub fn named(&self, name: &str) -> Counter {
        lock(&self.0).entry(name.to_owned()).or_default().clone()
    }

    pub fn snapshot(&self) -> BTreeMap<String, u64> {
        lock(&self.0).iter().map(|(name, counter)| (name.clone(), counter.get())).collect()
    }
}

/// The engine's own counters; [`crate::Stats`] says what each means.
#[derive(Debug, Default)]
pub(crate) struct Meters {
    pub input_bytes: Counter,
    /// Zero while unknown.
    pub input_total: Counter,
    pub skipped_records: Counter,
    pub resumed_bytes: Counter,
    pub tokens: Counter,
    pub distinct: Counter,
    pub runs: Counter,
    pub spilled_entries: Counter,
    pub spilled_bytes: Counter,
    pub spilled_raw_bytes: Counter,
    pub temp_bytes: AtomicU64,
    pub peak_temp_bytes: Counter,
    pub merge_passes: Counter,
    pub fan_in: Counter,
    pub merged_entries: Counter,
    pub merge_total: Counter,
    pub output_bytes: Counter,
    /// Summed over the threads that spill.
    pub spill_nanos: Counter,
}

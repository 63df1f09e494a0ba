//! How keys and values get into the engine.

use std::sync::Arc;

use super::value::Value;
use crate::base::error::Result;
use crate::base::text::{PADDING, Span, Text};

/// Single keys are gathered until there are this many, or this many bytes of them.
const BATCH_KEYS: usize = 512;
const BATCH_BYTES: usize = 16 << 10;

/// Keys that go into a table together, so that their cache misses overlap.
pub(crate) struct Batch<'a, V> {
    pub text: Text<'a>,
    pub keys: &'a [Span],
    /// A value for each key, or one for all.
    pub values: &'a [V],
}

/// The tables behind an [`Emitter`], with their combiner's type erased.
pub(crate) trait Intake<V>: Send + Sync {
    /// Adds `batch` to the table of `lane`.
    fn insert(&self, lane: usize, batch: Batch<'_, V>) -> Result<()>;

    /// Adds a key of any length, which has no padding. `scratch` is empty, and is left so.
    fn insert_one(&self, lane: usize, key: &[u8], value: &V, scratch: &mut Vec<u8>) -> Result<()>;
}

/// Takes one thread's keys and values.
pub struct Emitter<V: Value> {
    intake: Arc<dyn Intake<V>>,
    lane: usize,
    text: Vec<u8>,
    keys: Vec<Span>,
    values: Vec<V>,
    scratch: Vec<u8>,
}

impl<V: Value> Emitter<V> {
    pub(crate) fn new(intake: Arc<dyn Intake<V>>, lane: usize) -> Self {
        Self { intake, lane, text: Vec::new(), keys: Vec::new(), values: Vec::new(), scratch: Vec::new() }
    }

    /// Adds a key with its value.
    #[inline]
    pub fn emit(&mut self, key: impl AsRef<[u8]>, value: V) -> Result<()> {
        let key = key.as_ref();
        // A value that owns memory may be of any size, so it is not kept waiting.
        if key.len() > BATCH_BYTES || std::mem::needs_drop::<V>() {
            return self.intake.insert_one(self.lane, key, &value, &mut self.scratch);
        }
        let start = self.text.len();
        self.text.extend_from_slice(key);
        self.keys.push(Span::new(start..self.text.len()));
        self.values.push(value);
        if self.keys.len() == BATCH_KEYS || self.text.len() >= BATCH_BYTES - PADDING {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Adds each span of `text` as a key, all with the same value. This copies nothing, so it is the fast way.
    ///
    /// # Panics
    /// If a span is not within `text`.
    pub fn emit_all(&mut self, text: Text<'_>, keys: &[Span], value: V) -> Result<()> {
        self.intake.insert(self.lane, Batch { text, keys, values: &[value] })
    }

    /// As [`Self::emit_all`], with a value for each key.
    ///
    /// # Panics
    /// If a span is not within `text`, or `keys` and `values` differ in length.
    pub fn emit_each(&mut self, text: Text<'_>, keys: &[Span], values: &[V]) -> Result<()> {
        assert_eq!(keys.len(), values.len(), "each key needs a value");
        self.intake.insert(self.lane, Batch { text, keys, values })
    }

    /// Hands over the keys that `emit` has gathered.
    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.keys.is_empty() {
            return Ok(());
        }
        let batch = Batch { text: Text::pad(&mut self.text), keys: &self.keys, values: &self.values };
        let result = self.intake.insert(self.lane, batch);
        self.text.clear();
        self.keys.clear();
        self.values.clear();
        result
    }
}

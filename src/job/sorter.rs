//! The engine for programs that have their own data.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;
use crate::base::text::Text;
use crate::contract::combiner::Combiner;
use crate::contract::emitter::{Batch, Emitter, Intake};
use crate::contract::reducer::Reducer;
use crate::contract::sink::Sink;
use crate::contract::value::Value;
use crate::engine::threads::guarded;
use crate::engine::{Pull, Shuffle};

/// Sorts and combines the entries that any number of threads push in, within a memory cap.
///
/// ```
/// use tallymill::{Settings, Sorter, Sum};
///
/// let sorter = Sorter::new(Settings::default(), Sum)?;
/// let mut writer = sorter.writer();
/// for word in ["to", "be", "or", "not", "to", "be"] {
///     writer.emit(word, 1u64)?;
/// }
/// writer.finish()?;
///
/// let mut sorted = sorter.finish()?;
/// let (word, count) = sorted.next()?.unwrap();
/// assert_eq!((&*word, count), (&b"be"[..], 2));
/// # Ok::<(), tallymill::Error>(())
/// ```
pub struct Sorter<V, C> {
    context: Context,
    gate: Arc<Gate<V, C>>,
    writers: AtomicUsize,
}

/// Remembers a failed push, so that a sorter that has lost entries never gives a result.
struct Gate<V, C> {
    shuffle: Arc<Shuffle<V, C>>,
    failure: OnceLock<Error>,
}

impl<V, C> Gate<V, C> {
    fn pass(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => guarded(work).map_err(|error| self.failure.get_or_init(|| error).clone()),
        }
    }
}

impl<V: Value, C: Combiner<V>> Intake<V> for Gate<V, C> {
    fn insert(&self, lane: usize, batch: Batch<'_, V>) -> Result<()> {
        self.pass(|| self.shuffle.insert(lane, batch))
    }

    fn insert_one(&self, lane: usize, key: &[u8], value: &V, scratch: &mut Vec<u8>) -> Result<()> {
        self.pass(|| self.shuffle.insert_one(lane, key, value, scratch))
    }
}

impl<V: Value, C: Combiner<V>> Sorter<V, C> {
    /// An empty sorter. With [`crate::Uncombined`] it keeps every value.
    pub fn new(settings: Settings, combiner: C) -> Result<Self> {
        Self::in_context(Context::new(settings)?, combiner, true)
    }

    /// A sorter inside a running job, with `memory` of its budget, at least 1 MiB, and up to `threads`.
    pub fn within(context: &Context, memory: usize, threads: usize, combiner: C) -> Result<Self> {
        Self::in_context(context.nested(memory, threads, "a second sort")?, combiner, false)
    }

    fn in_context(context: Context, combiner: C, outermost: bool) -> Result<Self> {
        let shuffle = Shuffle::new(&context, combiner, None, outermost)?;
        Ok(Self { context, gate: Arc::new(Gate { shuffle, failure: OnceLock::new() }), writers: 0.into() })
    }

    /// A way in for one thread.
    pub fn writer(&self) -> Writer<V> {
        let lane = self.writers.fetch_add(1, Relaxed);
        self.gate.shuffle.use_lanes(lane + 1);
        Writer(Emitter::new(self.gate.clone(), lane))
    }

    fn seal(&self) -> Result<&Shuffle<V, C>> {
        if Arc::strong_count(&self.gate) > 1 {
            return Err(Error::usage("every writer must be finished or dropped before its sorter"));
        }
        self.gate.pass(|| self.gate.shuffle.seal_all()).map(|()| &*self.gate.shuffle)
    }

    /// The entries in ascending order of key.
    ///
    /// # Errors
    /// Also if any push failed, or a writer is still open.
    pub fn finish(self) -> Result<Sorted<V, C>> {
        Ok(Sorted { pull: self.seal()?.pull()?, failure: None, _sorter: self })
    }

    /// Reduces the entries on all threads, and finishes `sink`. A sorter within a job first takes all of the
    /// job's memory that is free.
    pub fn reduce(self, reducer: impl Reducer<V>, sink: &mut dyn Sink) -> Result<()> {
        self.context.budget().absorb_parent();
        guarded(|| self.seal()?.reduce(&reducer, sink, None))?;
        sink.finish()
    }
}

/// Pushes entries into a [`Sorter`], through the methods of [`Emitter`].
pub struct Writer<V: Value>(Emitter<V>);

impl<V: Value> Writer<V> {
    /// Hands over the last entries. Dropping it does too, and leaves any failure for the sorter to report.
    pub fn finish(mut self) -> Result<()> {
        self.0.flush()
    }
}

impl<V: Value> Deref for Writer<V> {
    type Target = Emitter<V>;

    fn deref(&self) -> &Emitter<V> {
        &self.0
    }
}

impl<V: Value> DerefMut for Writer<V> {
    fn deref_mut(&mut self) -> &mut Emitter<V> {
        &mut self.0
    }
}

impl<V: Value> Drop for Writer<V> {
    fn drop(&mut self) {
        let _ = self.0.flush();
    }
}

/// The result of a [`Sorter`].
pub struct Sorted<V, C> {
    pull: Pull<V, C>,
    failure: Option<Error>,
    _sorter: Sorter<V, C>,
}

impl<V: Value, C: Combiner<V>> Sorted<V, C> {
    /// The next key with its combined value. Without a combiner a key comes once for each value, in no fixed order.
    #[allow(clippy::should_implement_trait, reason = "the key borrows from it, which `Iterator` cannot say")]
    pub fn next(&mut self) -> Result<Option<(Text<'_>, V)>> {
        match &mut self.failure {
            Some(failure) => Err(failure.clone()),
            none => self.pull.next().inspect_err(|error| *none = Some(error.clone())),
        }
    }
}

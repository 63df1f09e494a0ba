//! What all the parts of one job share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::counters::{Counter, Counters, Meters};
use super::error::{Error, ErrorKind, Result};
use super::memory::{Budget, Reservation};
use super::settings::{Settings, Sizing};
use super::size::KIB;
use super::sys::{FileSystem, lock};

/// Warnings past this many are dropped until someone takes the earlier ones.
const MOST_WARNINGS: usize = 100;

/// A job's settings, memory budget, counters and warnings. Clones share them.
#[derive(Clone)]
pub struct Context {
    shared: Arc<Shared>,
    sizing: Arc<Sizing>,
    budget: Budget,
}

struct Shared {
    settings: Settings,
    meters: Meters,
    counters: Counters,
    warnings: Mutex<Vec<String>>,
    lasting: Mutex<BTreeMap<&'static str, Reservation>>,
    cancelled: AtomicBool,
    durable: AtomicBool,
}

impl Context {
    pub(crate) fn new(settings: Settings) -> Result<Self> {
        let sizing = Sizing::new(&settings)?;
        // Now, rather than at the first spill.
        for folder in &settings.temp_dirs {
            std::fs::metadata(folder.join("."))
                .map_err(|cause| Error::io("use --temp-dir", folder, cause))?;
        }
        let overhead = settings.overhead;
        let budget = Budget::new(sizing.memory - overhead, sizing.ceiling - overhead, overhead);
        let (meters, counters, warnings, lasting, cancelled, durable) = Default::default();
        let shared = Arc::new(Shared { settings, meters, counters, warnings, lasting, cancelled, durable });
        Ok(Self { shared, sizing: Arc::new(sizing), budget })
    }

    /// The same job, with `memory` of its budget set aside and sized for up to `threads`.
    pub(crate) fn nested(&self, memory: usize, threads: usize, what: impl Display) -> Result<Self> {
        let settings = Settings {
            memory: Some(memory),
            threads: Some(threads),
            temp_dirs: self.sizing.temp_dirs.clone(),
            // Such sorts have fewer runs, so they can afford larger blocks, which cost less to code.
            block_size: Some((memory / threads.max(1) / 512).clamp(4 * KIB, 64 * KIB)),
            ..Settings::default()
        };
        let sizing = Sizing { ceiling: self.sizing.ceiling, ..Sizing::new(&settings)? };
        Ok(Self {
            shared: self.shared.clone(),
            sizing: Arc::new(sizing),
            budget: self.budget.child(memory, what)?,
        })
    }

    /// The settings as given.
    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The settings in force.
    pub fn sizing(&self) -> &Sizing {
        &self.sizing
    }

    /// The budget to reserve from before holding more than a few KiB.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Reserves `bytes` for the rest of the job, once however many threads ask for `what`.
    pub(crate) fn reserve_once(&self, bytes: usize, what: &'static str) -> Result<()> {
        lock(&self.shared.lasting).entry(what).or_insert_with(|| self.budget.empty()).resize(bytes, what)
    }

    /// Where files are read and written.
    pub fn file_system(&self) -> &dyn FileSystem {
        &*self.shared.settings.file_system
    }

    /// The counter called `name`, which starts at zero. A checkpoint keeps its value.
    pub fn counter(&self, name: &str) -> Counter {
        self.shared.counters.named(name)
    }

    /// Adds to the job's figure of tokens, for those that a mapper has combined and so never emits.
    pub fn add_tokens(&self, count: u64) {
        self.shared.meters.tokens.add(count);
    }

    /// Leaves a warning for whoever watches the job.
    pub fn warn(&self, message: impl Display) {
        let mut warnings = lock(&self.shared.warnings);
        if warnings.len() < MOST_WARNINGS {
            warnings.push(message.to_string());
        }
    }

    /// Fails once the job has been cancelled, or has failed on another thread.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.shared.cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the job was cancelled"));
        }
        Ok(())
    }

    /// Whether a sink must make its output survive a power cut before `finish` returns, as when a checkpoint
    /// is about to be removed.
    pub fn durable(&self) -> bool {
        self.shared.durable.load(Relaxed)
    }

    /// Waits for `change`, but not so long that a cancellation goes unnoticed.
    pub(crate) fn wait<'a, T>(
        &self,
        change: &Condvar,
        guard: MutexGuard<'a, T>,
    ) -> Result<MutexGuard<'a, T>> {
        self.check_cancelled()?;
        Ok(change.wait_timeout(guard, Duration::from_millis(50)).unwrap_or_else(PoisonError::into_inner).0)
    }

    pub(crate) fn set_durable(&self) {
        self.shared.durable.store(true, Relaxed);
    }

    pub(crate) fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    pub(crate) fn meters(&self) -> &Meters {
        &self.shared.meters
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.shared.counters
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.shared.warnings))
    }
}

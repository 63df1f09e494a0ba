//! The handle of a job that has been submitted.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::stats::{Clock, Phase, Stats};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::settings::Sizing;
use crate::base::sys::lock;
use crate::engine::threads::{guarded, spawn_failure};

/// A job that runs in the background. Dropping it cancels the job, and waits until it has cleaned up.
#[must_use = "dropping it cancels the job"]
pub struct Running {
    context: Context,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    clock: Clock,
    outcome: Mutex<Option<Result<()>>>,
    ended: Condvar,
}

impl Running {
    pub(super) fn start(
        context: Context,
        work: impl FnOnce(&Clock) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let shared =
            Arc::new(Shared { clock: Clock::start(), outcome: Mutex::default(), ended: Condvar::new() });
        let own = shared.clone();
        let run = move || {
            let outcome = guarded(|| work(&own.clock)).inspect(|()| own.clock.enter(Phase::Done));
            *lock(&own.outcome) = Some(outcome);
            own.ended.notify_all();
        };
        let thread = Some(thread::Builder::new().spawn(run).map_err(spawn_failure)?);
        Ok(Self { context, shared, thread })
    }

    /// The job's figures and counters so far.
    pub fn stats(&self) -> Stats {
        self.shared.clock.stats(&self.context)
    }

    /// The warnings since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.context.take_warnings()
    }

    /// The settings in force.
    pub fn sizing(&self) -> &Sizing {
        self.context.sizing()
    }

    /// Asks the job to stop. Unless it ends first, it fails with [`crate::ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.context.cancel();
    }

    /// Waits at most `timeout`, and says whether the job has ended.
    pub fn wait_timeout(&self, timeout: Duration) -> bool {
        let waited =
            self.shared.ended.wait_timeout_while(lock(&self.shared.outcome), timeout, |end| end.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_some()
    }

    /// Waits for the job to end.
    ///
    /// # Errors
    /// Whatever failed the job, a panic in its own code included. Its runs and partial output are gone by then.
    pub fn wait(&mut self) -> Result<Stats> {
        if let Some(thread) = self.thread.take() {
            thread.join().expect("panics are caught");
        }
        lock(&self.shared.outcome).clone().expect("the job has ended").map(|()| self.stats())
    }

    /// As [`Self::wait`], writing progress, warnings and the counters to `verbose` if it is given.
    pub fn wait_for_completion(mut self, verbose: Option<&mut dyn io::Write>) -> Result<Stats> {
        let Some(log) = verbose else { return self.wait() };
        let (mut shown, mut ended) = (None, false);
        while !ended {
            ended = self.wait_timeout(Duration::from_millis(250));
            let stats = self.stats();
            let percent = |done: u64, total: u64, over: bool| {
                if over { 100 } else { (100 * done / total.max(1)).min(99) }
            };
            let map =
                percent(stats.input_bytes, stats.input_total.unwrap_or(u64::MAX), stats.phase > Phase::Map);
            let reduce = percent(stats.merged_entries, stats.merge_total, stats.phase == Phase::Done);
            self.take_warnings().iter().try_for_each(|warning| writeln!(log, "warning: {warning}"))?;
            if shown.replace((map, reduce)) != Some((map, reduce)) {
                writeln!(log, "map {map}% reduce {reduce}%")?;
            }
        }
        let stats = self.wait()?;
        stats.counters.iter().try_for_each(|(name, value)| writeln!(log, "{name}={value}"))?;
        Ok(stats)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
        let _ = self.wait();
    }
}

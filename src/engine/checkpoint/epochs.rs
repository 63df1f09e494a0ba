//! When an epoch ends, and how mappers meet for it.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::sys::lock;

/// The spills of each mapper in an epoch. Each epoch adds one short run for each mapper to these.
const SPILLS: u64 = 3;

pub struct Epochs<'a> {
    context: &'a Context,
    mappers: usize,
    interval: Duration,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    number: u64,
    started: Instant,
    /// The runs that had been spilled by then.
    runs: u64,
    waiting: usize,
    /// A mapper has seen the end of the input, and will come to no more meetings.
    over: bool,
}

impl<'a> Epochs<'a> {
    pub fn new(context: &'a Context, mappers: usize, interval: Duration) -> Self {
        let state =
            Mutex::new(State { number: 0, started: Instant::now(), runs: 0, waiting: 0, over: false });
        Self { context, mappers, interval, state, changed: Condvar::new() }
    }

    /// Whether mappers should meet. Once true, it stays so until they have, or the input is over.
    pub fn is_due(&self) -> bool {
        let state = lock(&self.state);
        let spilled = self.context.meters().runs.get() - state.runs;
        !state.over && (spilled >= SPILLS * self.mappers as u64 || state.started.elapsed() >= self.interval)
    }

    /// Waits for all the other mappers. The last to come runs `keep` while they stand still.
    pub fn meet(&self, keep: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut state = lock(&self.state);
        state.waiting += 1;
        if state.waiting == self.mappers {
            keep()?;
            let (number, runs) = (state.number + 1, self.context.meters().runs.get());
            *state = State { number, started: Instant::now(), runs, waiting: 0, over: false };
            self.changed.notify_all();
            return Ok(());
        }
        let number = state.number;
        while state.number == number && !state.over {
            self.context.check_cancelled()?;
            let woken = self.changed.wait_timeout(state, Duration::from_millis(50));
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(())
    }

    /// Calls off any meeting: the others are at their last chunk.
    pub fn leave(&self) {
        lock(&self.state).over = true;
        self.changed.notify_all();
    }
}

//! When an epoch ends, and how mappers meet for it.

use std::sync::{Condvar, Mutex};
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
    /// The tables' worth that had been spilled by then.
    spills: u64,
    waiting: usize,
    /// A mapper has seen the end of the input, and will come to no more meetings.
    over: bool,
}

impl<'a> Epochs<'a> {
    pub fn new(context: &'a Context, mappers: usize, interval: Duration) -> Self {
        let state =
            Mutex::new(State { number: 0, started: Instant::now(), spills: 0, waiting: 0, over: false });
        Self { context, mappers, interval, state, changed: Condvar::new() }
    }

    /// Whether mappers should meet. Once true, it stays so until they have, or the input is over.
    pub fn is_due(&self, spills: u64) -> bool {
        let state = lock(&self.state);
        let spilled = spills.saturating_sub(state.spills);
        !state.over && (spilled >= SPILLS * self.mappers as u64 || state.started.elapsed() >= self.interval)
    }

    /// Waits for all the other mappers. The last to come runs `keep` while they stand still.
    pub fn meet(&self, spills: u64, keep: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut state = lock(&self.state);
        state.waiting += 1;
        if state.waiting == self.mappers {
            keep()?;
            *state =
                State { number: state.number + 1, started: Instant::now(), spills, waiting: 0, over: false };
            self.changed.notify_all();
            return Ok(());
        }
        let number = state.number;
        while state.number == number && !state.over {
            state = self.context.wait(&self.changed, state)?;
        }
        Ok(())
    }

    /// Calls off any meeting: the others are at their last chunk.
    pub fn leave(&self) {
        lock(&self.state).over = true;
        self.changed.notify_all();
    }
}

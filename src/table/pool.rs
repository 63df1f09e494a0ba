//! The part of the budget that tables share: whatever nothing else has needed.

use std::sync::{Arc, Mutex};

use crate::base::memory::{Budget, Reservation};
use crate::base::sys::lock;

pub struct Pool {
    budget: Budget,
    /// The part of it that they may fill.
    usable: f64,
    state: Mutex<State>,
}

struct State {
    held: Reservation,
    /// The most that everything else has held. Tables leave it free, so that they spill for it only once.
    others: usize,
    members: usize,
}

impl Pool {
    pub fn new(budget: &Budget, usable: f64) -> Arc<Self> {
        let state = Mutex::new(State { held: budget.empty(), others: 0, members: 1 });
        Arc::new(Self { budget: budget.clone(), usable, state })
    }

    /// Divides the pool among this many tables from now on.
    pub fn divide_by(&self, members: usize) {
        lock(&self.state).members = members.max(1);
    }

    /// The part of `bytes` that tables may fill.
    pub fn scale(&self, bytes: usize) -> usize {
        (bytes as f64 * self.usable) as usize
    }

    /// What one table may hold.
    pub fn share(&self) -> usize {
        let mut state = lock(&self.state);
        state.others = state.others.max(self.budget.used().saturating_sub(state.held.bytes()));
        let limit = self.budget.limit();
        self.scale(limit.saturating_sub(state.others + limit / 32)) / state.members
    }

    /// Lets tables grow back into memory that was needed only for a while.
    pub fn forget_others(&self) {
        lock(&self.state).others = 0;
    }
}

/// One table's part of a [`Pool`], on top of a floor that is reserved for it elsewhere.
pub struct Share {
    pool: Arc<Pool>,
    floor: usize,
    held: usize,
}

impl Share {
    pub fn new(pool: Arc<Pool>, floor: usize) -> Self {
        Self { pool, floor, held: 0 }
    }

    pub fn limit(&self) -> usize {
        self.floor + self.pool.share()
    }

    /// Holds `bytes` from now on if they are free. It never waits, and never fails for fewer than before.
    pub fn hold(&mut self, bytes: usize) -> bool {
        let (held, wanted) = (&mut lock(&self.pool.state).held, bytes.saturating_sub(self.floor));
        let granted = held.try_resize(held.bytes() - self.held + wanted);
        if granted {
            self.held = wanted;
        }
        granted
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.hold(0);
    }
}

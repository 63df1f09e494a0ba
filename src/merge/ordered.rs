//! Writing the pieces of many ranges in order, within bounded memory.
//!
//! The first unfinished range streams; later ones wait in memory. There is no writing thread: whoever finds
//! pieces ready writes them while the others merge on.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::sys::lock;
use crate::contract::sink::Sink;

pub struct OrderedWriter<'a> {
    context: &'a Context,
    sink: Mutex<&'a mut dyn Sink>,
    /// The bytes that may wait, and the size of a buffer.
    limit: usize,
    buffer_size: usize,
    state: Mutex<State>,
    written: Condvar,
}

#[derive(Default)]
struct State {
    /// The number of the range at the front of `ranges`.
    first: usize,
    /// The waiting pieces of each range, and whether it has ended.
    ranges: VecDeque<(VecDeque<Vec<u8>>, bool)>,
    waiting: usize,
    writing: bool,
    sleepers: usize,
    spare: Vec<Vec<u8>>,
}

impl<'a> OrderedWriter<'a> {
    pub fn new(context: &'a Context, sink: &'a mut dyn Sink, limit: usize, buffer_size: usize) -> Self {
        let (state, written) = Default::default();
        Self { context, sink: Mutex::new(sink), limit, buffer_size, state, written }
    }

    /// Starts the next range, and returns its number.
    pub fn begin(&self) -> usize {
        let mut state = lock(&self.state);
        state.ranges.push_back(Default::default());
        state.first + state.ranges.len() - 1
    }

    /// Takes the next piece of `range`, and leaves an empty buffer in its place.
    pub fn push(&self, range: usize, piece: &mut Vec<u8>) -> Result<()> {
        let mut state = lock(&self.state);
        state.waiting += piece.capacity();
        let at = range - state.first;
        state.ranges[at].0.push_back(std::mem::take(piece));
        state = self.write_ready(state)?;
        // The first range waits only for its own pieces, so someone always gets on.
        while state.waiting > self.limit && (range != state.first || !state.ranges[0].0.is_empty()) {
            state.sleepers += 1;
            state = self.context.wait(&self.written, state)?;
            state.sleepers -= 1;
        }
        *piece = state.spare.pop().unwrap_or_else(|| Vec::with_capacity(self.buffer_size));
        Ok(())
    }

    pub fn end(&self, range: usize) -> Result<()> {
        let mut state = lock(&self.state);
        let at = range - state.first;
        state.ranges[at].1 = true;
        self.write_ready(state).map(drop)
    }

    fn write_ready<'s>(&'s self, mut state: MutexGuard<'s, State>) -> Result<MutexGuard<'s, State>> {
        while !state.writing
            && let Some((pieces, ended)) = state.ranges.front_mut()
        {
            if let Some(mut piece) = pieces.pop_front() {
                // After a failure this stays set, so that nothing more is written.
                state.writing = true;
                drop(state);
                self.context.check_cancelled()?;
                lock(&self.sink).write(&piece)?;
                state = lock(&self.state);
                state.writing = false;
                state.waiting -= piece.capacity();
                if piece.capacity() == self.buffer_size {
                    piece.clear();
                    state.spare.push(piece);
                }
            } else if *ended {
                state.ranges.pop_front();
                state.first += 1;
            } else {
                break;
            }
            if state.sleepers > 0 {
                self.written.notify_all();
            }
        }
        Ok(state)
    }
}

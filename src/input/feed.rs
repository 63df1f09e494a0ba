//! Shares the splits of a job among its readers.
//!
//! A reader borrows a stream for as long as it takes to cut one piece. It goes back to the same stream while
//! it can, then opens the next split, and at the end borrows the streams of others.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};

use super::origin::shown;
use super::plan::{Cursor, Plan};
use super::position::Position;
use super::reader::Reader;
use super::rules::Rules;
use super::stream::Stream;
use crate::base::error::{Error, Result};
use crate::base::sys::lock;

/// The input of a running job.
pub struct Feed {
    pub(super) rules: Arc<Rules>,
    plan: Plan,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    cursor: Cursor,
    /// The unfinished splits by number.
    slots: BTreeMap<u64, Slot>,
    waiters: usize,
    /// A reader failed while it had a stream.
    broken: bool,
}

#[derive(Default)]
struct Slot {
    /// `None` while it is lent.
    stream: Option<Box<Stream>>,
    offset: u64,
    /// The memory that its decoder may come to need, once it has been let in.
    admitted: Option<usize>,
}

impl State {
    fn add(&mut self, stream: Stream) -> u64 {
        let (number, offset) = (stream.split.number, stream.offset());
        self.slots.insert(number, Slot { stream: Some(Box::new(stream)), offset, admitted: None });
        number
    }

    /// Whether a decoder with this appetite may run beside the others. One alone always may.
    fn has_room(&self, appetite: usize, room: usize) -> bool {
        let others: usize = self.slots.values().filter_map(|slot| slot.admitted).sum();
        appetite == 0 || others == 0 || others + appetite <= room
    }
}

impl Feed {
    pub(super) fn new(plan: Plan, rules: Arc<Rules>) -> Result<Self> {
        plan.refusal.clone()?;
        if plan.first_pipe.is_none() {
            let weights = plan.splits(&rules).map(|split| split.share());
            rules.context.meters().input_total.set(weights.sum());
        }
        Ok(Self { rules, plan, state: Mutex::default(), returned: Condvar::new() })
    }

    /// A reader for one thread.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }

    /// Whether there is so little input that one thread is quicker than several.
    pub fn is_tiny(&self) -> bool {
        let context = &self.rules.context;
        // Small enough that even a compressed file holds only a chunk or two.
        self.plan.first_pipe.is_none()
            && context.meters().input_total.get() <= context.sizing().chunk_size as u64 / 4
    }

    /// Checks that all was read, and reports what was lost.
    pub fn finish(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if !state.slots.is_empty() || state.cursor.next(&self.plan, &self.rules).is_some() {
            return Err(Error::task("the input was not read to its end"));
        }
        let skipped = self.rules.context.meters().skipped_records.get();
        if skipped > 0 {
            self.rules.context.warn(format_args!("malformed records and damaged files skipped: {skipped}"));
        }
        Ok(())
    }

    /// Lines of `name: value` that must not change between a checkpoint and its resumption.
    pub fn identity(&self) -> Result<String> {
        match &self.plan.first_pipe {
            None => Ok([&*self.rules.identity, &self.plan.identity].concat()),
            Some(pipe) => Err(Error::usage(format_args!(
                "--checkpoint needs files, and {} cannot be read a second time",
                shown(pipe)
            ))),
        }
    }

    /// How far the input has been read. Every live reader must be at rest.
    pub fn position(&self) -> Vec<u8> {
        let (state, meters) = (lock(&self.state), self.rules.context.meters());
        let position = Position {
            next_split: state.cursor.passed,
            input_bytes: meters.input_bytes.get().max(meters.resumed_bytes.get()),
            skipped_records: meters.skipped_records.get(),
            unfinished: state.slots.iter().map(|(&number, slot)| (number, slot.offset)).collect(),
        };
        position.encode()
    }

    /// Goes on from a [`Self::position`] of a feed with the same identity, before any reader starts.
    pub fn resume(&mut self, position: &[u8]) -> Result<()> {
        let foreign = || Error::data("the position in the checkpoint does not fit the input");
        let position = Position::decode(position).ok_or_else(foreign)?;
        let (mut state, meters) = (lock(&self.state), self.rules.context.meters());
        let mut unfinished = position.unfinished.iter().peekable();
        while state.cursor.passed < position.next_split {
            let Some(split) = state.cursor.next(&self.plan, &self.rules) else { break };
            if let Some(&(_, offset)) = unfinished.next_if(|&&(number, _)| number == split.number) {
                state.add(Stream::new(split, offset));
            } else {
                meters.input_bytes.add(split.share());
            }
        }
        if state.cursor.passed != position.next_split || unfinished.next().is_some() {
            return Err(foreign());
        }
        meters.resumed_bytes.set(position.input_bytes);
        meters.skipped_records.set(position.skipped_records);
        Ok(())
    }

    /// Lends a stream: split `last` if it is free. `None` at the end of the input.
    pub(super) fn lend(&self, last: Option<u64>) -> Result<Option<Box<Stream>>> {
        let mut state = lock(&self.state);
        while !state.broken && (self.refill(&mut state, last) || !state.slots.is_empty()) {
            // Streams that nobody runs come before the streams of others.
            let rank = |number: u64, slot: &Slot| match (&slot.stream, slot.admitted) {
                (Some(_), Some(_)) => Some(if Some(number) == last { 0 } else { 2 }),
                (Some(stream), None) => state.has_room(stream.appetite(), self.room()).then_some(1),
                (None, _) => None,
            };
            let best =
                state.slots.iter().filter_map(|(&number, slot)| Some((rank(number, slot)?, number))).min();
            if let Some(slot) = best.and_then(|(_, number)| state.slots.get_mut(&number)) {
                slot.admitted =
                    slot.stream.as_ref().filter(|stream| stream.is_open()).map(|open| open.appetite());
                return Ok(slot.stream.take());
            }
            state.waiters += 1;
            state = self.rules.context.wait(&self.returned, state)?;
            state.waiters -= 1;
        }
        Ok(None)
    }

    /// Adds the next split, unless split `last` can go on or another is still waiting for its turn.
    fn refill(&self, state: &mut State, last: Option<u64>) -> bool {
        let comes_first = |(&number, slot): (&u64, &Slot)| {
            slot.stream.is_some() && (Some(number) == last || slot.admitted.is_none())
        };
        let split =
            state.slots.len() < self.rules.context.sizing().threads && !state.slots.iter().any(comes_first);
        let split = split.then(|| state.cursor.next(&self.plan, &self.rules)).flatten();
        split.map(|split| state.add(Stream::new(split, 0))).is_some()
    }

    /// What the decoders that run at once may take together.
    fn room(&self) -> usize {
        self.rules.context.budget().limit() / 2
    }

    /// Lets in a stream that has just been opened, if its decoder fits beside the others.
    pub(super) fn admit(&self, stream: &Stream) -> bool {
        if stream.appetite() == 0 {
            return true;
        }
        let mut state = lock(&self.state);
        let fits = state.has_room(stream.appetite(), self.room());
        state.slots.entry(stream.split.number).or_default().admitted = fits.then(|| stream.appetite());
        fits
    }

    /// Takes a stream back, to lend it again.
    pub(super) fn give_back(&self, stream: Box<Stream>) {
        self.update(|state| {
            let slot = state.slots.entry(stream.split.number).or_default();
            slot.admitted = slot.admitted.or((stream.appetite() == 0).then_some(0));
            (slot.offset, slot.stream) = (stream.offset(), Some(stream));
        });
    }

    /// Forgets a stream that has been read to its end.
    pub(super) fn retire(&self, stream: Box<Stream>) {
        let number = stream.split.number;
        // Its memory must be free before another is let in.
        drop(stream);
        self.update(|state| drop(state.slots.remove(&number)));
    }

    /// Stops the readers that wait for a stream which will never come back.
    pub(super) fn abandon(&self) {
        self.update(|state| state.broken = true);
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        if state.waiters > 0 {
            drop(state);
            self.returned.notify_all();
        }
    }
}

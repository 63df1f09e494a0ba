//! What stands between mappers and reducers: a table for each thread, and the runs that they spill.
//!
//! Whoever reserves memory may have to lock every lane to make room. So the holder of a lane only ever asks for
//! memory that is free, and what a lane needs to spill and start again is reserved for good.

use std::mem::needs_drop;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::checkpoint::Keeper;
use super::merging::BLOCKS_IN_RANGE;
use super::threads::parallel;
use crate::base::context::Context;
use crate::base::counters::Counter;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::{Reclaim, Reservation};
use crate::base::size::{KIB, MIB, Size};
use crate::base::sys::lock;
use crate::base::varint;
use crate::contract::combiner::Combiner;
use crate::contract::emitter::{Batch, Intake};
use crate::contract::value::Value;
use crate::run::{Run, Segments, Shape, Source, Store};
use crate::table::{BlockTaker, Bounds, Pool, SortedTable, Table};

/// A cache line to itself, as its thread locks it all the time.
#[repr(align(128))]
struct Lane<V, C>(Mutex<State<V, C>>);

enum State<V, C> {
    Empty,
    Filling(Table<V>),
    Sorted(SortedTable<V, C>),
}

pub struct Shuffle<V, C> {
    pub(super) context: Context,
    pub(super) combiner: Arc<C>,
    pub(super) store: Arc<Store>,
    pub(super) runs: Mutex<Vec<Arc<Run>>>,
    pub(super) pool: Arc<Pool>,
    /// Whether its keys are the job's, and so count in its figures, or those of a sorter within it.
    pub(super) outermost: bool,
    /// Held by the one thread that handles an oversized entry or merges runs early.
    pub(super) turn: Mutex<()>,
    /// Why a spill failed. Its caller may have been anyone who wanted memory, and may have gone on.
    lost: OnceLock<Error>,
    /// The memory that spills have freed, roughly.
    freed: Counter,
    lanes: Vec<Lane<V, C>>,
    bounds: Bounds,
    floor: Mutex<Reservation>,
}

impl<V: Value, C: Combiner<V>> Shuffle<V, C> {
    pub fn new(
        context: &Context,
        combiner: C,
        keeper: Option<&Keeper>,
        outermost: bool,
    ) -> Result<Arc<Self>> {
        let (sizing, budget) = (context.sizing(), context.budget());
        let pool = Pool::new(budget, if outermost { context.settings().table_share } else { 1.0 });
        let share = (pool.scale(budget.limit()) / sizing.threads).max(1);
        let longest = (share / 128).clamp(8 * KIB, 32 * MIB);
        let bounds = Bounds { share, longest };
        let floor = sizing.threads * (bounds.floor::<V>() + Segments::memory(context, longest));
        let shuffle = Arc::new(Self {
            context: context.clone(),
            combiner: Arc::new(combiner),
            store: keeper.map_or_else(|| Arc::new(Store::unnamed(context)), Keeper::store),
            runs: Mutex::new(keeper.map(Keeper::runs).unwrap_or_default()),
            lost: OnceLock::new(),
            freed: Counter::default(),
            pool,
            outermost,
            turn: Mutex::default(),
            lanes: (0..sizing.threads).map(|_| Lane(Mutex::new(State::Empty))).collect(),
            bounds,
            floor: Mutex::new(budget.reserve(floor, "the tables and their codec")?),
        });
        budget.set_reclaimer(Arc::downgrade(&shuffle) as _);
        Ok(shuffle)
    }

    /// Divides the tables' memory among this many lanes.
    pub fn use_lanes(&self, count: usize) {
        self.pool.divide_by(count.min(self.lanes.len()));
    }

    fn lane(&self, lane: usize) -> std::sync::MutexGuard<'_, State<V, C>> {
        lock(&self.lanes[lane % self.lanes.len()].0)
    }

    /// Calls `fill` until it says that it is done, spilling the lane's table each time that it is not.
    fn fill(&self, lane: usize, mut fill: impl FnMut(&mut Table<V>) -> Result<bool>) -> Result<()> {
        loop {
            let mut state = self.lane(lane);
            if let State::Empty = *state {
                *state = State::Filling(Table::new::<C>(self.pool.clone(), self.bounds)?);
            }
            let State::Filling(table) = &mut *state else {
                return Err(Error::usage("the sorter has finished"));
            };
            if fill(table)? {
                return Ok(());
            }
            if table.len() == 0 {
                *state = State::Empty;
            }
            // First, so that if this ends an epoch, the other lanes flush meanwhile.
            self.freed.add(self.bounds.share as u64);
            self.spill(&mut state, true)?;
            drop(state);
            self.limit_runs()?;
        }
    }

    fn spill(&self, state: &mut State<V, C>, full: bool) -> Result<()> {
        // Out of the lane meanwhile, so that a failure or a panic leaves no table half sorted.
        match std::mem::replace(state, State::Empty) {
            State::Empty => {}
            State::Filling(mut table) => {
                if table.len() > 0 {
                    let longest = table.longest_key();
                    self.write_run(longest, |take| table.drain(&self.context, &*self.combiner, full, take))?;
                }
                *state = State::Filling(table);
            }
            State::Sorted(table) => {
                self.write_run(table.shape().longest_key, |take| table.drain(&self.context, take))?
            }
        }
        Ok(())
    }

    /// Makes a run of the blocks that `write` gives. A failure loses entries, so it ends the job.
    fn write_run(
        &self,
        longest_key: usize,
        write: impl FnOnce(BlockTaker<'_>) -> Result<usize>,
    ) -> Result<()> {
        let started = Instant::now();
        let (mut segments, mut bytes) = (Segments::new(&self.context), Vec::new());
        let mut writer = self.store.begin(0)?;
        let mut pass_on = |segments: &mut Segments| {
            segments.finish(&mut bytes);
            let written = writer.write(&bytes);
            bytes.clear();
            bytes.shrink_to(2 * self.context.sizing().chunk_size);
            written
        };
        let entries = write(&mut |block, shared| {
            if segments.push(block, shared) { pass_on(&mut segments) } else { Ok(()) }
        })? as u64;
        pass_on(&mut segments)?;
        let run = writer.finish(Shape { entries, longest_key, ..segments.shape })?;
        lock(&self.runs).push(Arc::new(run));
        self.context.meters().runs.add(1);
        self.context.meters().spill_nanos.add(started.elapsed().as_nanos() as u64);
        Ok(())
    }

    /// Makes a run of one entry that is too large for a table.
    fn write_alone(&self, key: &[u8], value: &V) -> Result<()> {
        let turn = lock(&self.turn);
        let mut encoded = Vec::new();
        value.encode(&mut encoded);
        let size = key.len() + encoded.len();
        // Twice the limit on keys, as a job may add to them what it sorts by.
        if size > 2 * self.context.sizing().key_limit() + KIB {
            let (size, cap) = (Size(size as u64), Size((16 * size).next_multiple_of(MIB) as u64).as_flag());
            let message = format_args!("a key and value of {size} are too large; --memory {cap} would do");
            return Err(Error::new(ErrorKind::Memory, message));
        }
        let held = self.context.budget().reserve(size * 9 / 4 + encoded.len(), "a long key")?;
        let mut block = Vec::with_capacity(size + 2 * varint::MAX_BYTES);
        varint::put(&mut block, 0);
        varint::put_bytes(&mut block, key);
        block.append(&mut encoded);
        self.write_run(key.len(), |take| take(&block, 0).map(|()| 1))?;
        drop((block, encoded, held, turn));
        self.freed.add(size as u64);
        self.limit_runs()
    }

    /// How many tables' worth has been spilled. A run of one long key is only a small part of one.
    pub(super) fn spills(&self) -> u64 {
        self.freed.get() / self.bounds.share as u64
    }

    pub(super) fn has_runs(&self) -> bool {
        !lock(&self.runs).is_empty()
    }

    /// The runs, unless entries have been lost.
    pub(super) fn intact_runs(&self) -> Result<Vec<Arc<Run>>> {
        self.lost.get().map_or_else(|| Ok(lock(&self.runs).clone()), |error| Err(error.clone()))
    }

    /// Puts all that a lane holds in a run.
    pub(super) fn flush(&self, lane: usize) -> Result<()> {
        self.spill(&mut self.lane(lane), false)
    }

    pub(super) fn flush_all(&self) -> Result<()> {
        let held: Vec<_> =
            (0..self.lanes.len()).filter(|&lane| !matches!(*self.lane(lane), State::Empty)).collect();
        parallel(&self.context, held, |lane| self.flush(lane))
    }

    /// Sorts a lane that will get no more keys. It stays in memory if the merge can spare that.
    pub(super) fn seal(&self, lane: usize) -> Result<()> {
        let mut state = self.lane(lane);
        let State::Filling(table) = &*state else { return Ok(()) };
        let (size, share) = table.sorted_size();
        let runs = lock(&self.runs).len();
        let merging = BLOCKS_IN_RANGE * runs * self.context.sizing().block_size;
        if runs > 0 && size + self.pool.scale(merging) > share {
            self.spill(&mut state, false)?;
        }
        if let State::Filling(table) = std::mem::replace(&mut *state, State::Empty)
            && table.len() > 0
        {
            *state = State::Sorted(table.seal(&self.context, self.combiner.clone())?);
        }
        Ok(())
    }

    pub fn seal_all(&self) -> Result<()> {
        let filling: Vec<_> =
            (0..self.lanes.len()).filter(|&lane| matches!(*self.lane(lane), State::Filling(_))).collect();
        parallel(&self.context, filling, |lane| self.seal(lane))
    }

    pub(super) fn sorted_shapes(&self) -> Vec<Shape> {
        let shape =
            |lane| if let State::Sorted(table) = &*self.lane(lane) { Some(table.shape()) } else { None };
        (0..self.lanes.len()).filter_map(shape).collect()
    }

    /// Takes the sorted tables, after which nothing spills.
    pub(super) fn take_sorted(&self) -> Vec<Arc<dyn Source>> {
        let take = |lane| match std::mem::replace(&mut *self.lane(lane), State::Empty) {
            State::Sorted(table) => Some(Arc::new(table) as Arc<dyn Source>),
            _ => None,
        };
        let tables: Vec<_> = (0..self.lanes.len()).filter_map(take).collect();
        lock(&self.floor).shrink(tables.len() * self.bounds.floor::<V>());
        tables
    }

    /// Gives back what the lanes keep reserved, once their tables are gone.
    pub(super) fn close(&self) {
        lock(&self.floor).shrink(0);
    }

    fn count_keys(&self, keys: usize) {
        if self.outermost {
            self.context.meters().tokens.add(keys as u64);
        }
    }
}

impl<V: Value, C: Combiner<V>> Intake<V> for Shuffle<V, C> {
    fn insert(&self, lane: usize, batch: Batch<'_, V>) -> Result<()> {
        let (mut next, mut scratch) = (0, Vec::new());
        while next < batch.keys.len() {
            if !needs_drop::<V>() {
                let first = next;
                self.fill(lane, |table| {
                    next = table.insert(&batch, next, &*self.combiner)?;
                    Ok(batch.keys.get(next).is_none_or(|key| key.range().len() > self.bounds.longest))
                })?;
                self.count_keys(next - first);
            }
            if let Some(key) = batch.keys.get(next) {
                let value = batch.values.get(next).unwrap_or(&batch.values[0]);
                self.insert_one(lane, &batch.text[key.range()], value, &mut scratch)?;
                next += 1;
            }
        }
        Ok(())
    }

    fn insert_one(&self, lane: usize, key: &[u8], value: &V, encoded: &mut Vec<u8>) -> Result<()> {
        self.count_keys(1);
        if needs_drop::<V>() {
            value.encode(encoded);
        }
        if key.len() + encoded.len() > self.bounds.longest {
            *encoded = Vec::new();
            return self.write_alone(key, value);
        }
        let result = self.fill(lane, |table| table.append(key, value, encoded));
        encoded.clear();
        encoded.shrink_to(8 * KIB);
        result
    }
}

impl<V: Value, C: Combiner<V>> Reclaim for Shuffle<V, C> {
    fn reclaim(&self) -> Result<()> {
        // Notes the new need, so that no table grows back into it.
        self.pool.share();
        let budget = self.context.budget();
        for lane in 0..self.lanes.len() {
            let mut state = self.lane(lane);
            if budget.used() > budget.limit() {
                self.spill(&mut state, false).map_err(|error| self.lost.get_or_init(|| error).clone())?;
                *state = State::Empty;
            }
        }
        Ok(())
    }
}

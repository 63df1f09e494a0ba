//! The bounded table that a thread gathers entries in, and sorts.
//!
//! Keys up to 15 bytes sit in the slots with their values; longer ones go to an arena. At most half of the slots
//! are used, which keeps searches short and leaves the other half for the radix sort to deal into. While hashing
//! pays, equal keys are combined as they come. Otherwise entries are appended, and combined once sorted.

mod arena;
mod entry;
mod hash;
mod insert;
mod leaf;
mod network;
mod pool;
mod ring;
mod sort;
mod sorted;

use std::mem::needs_drop;
use std::sync::Arc;

use arena::Arena;
use entry::{Entry, Slots};
use hash::Hashes;
use insert::{Insert, SPARE_BYTES, SPARE_SLOTS, Staging};
pub use pool::Pool;
use pool::Share;
use ring::Ring;
pub use sorted::{BlockTaker, SortedTable};

use crate::base::error::Result;
use crate::base::simd::dispatch;
use crate::base::size::{KIB, MIB};
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Batch;
use crate::contract::value::Value;

const FEWEST_SLOTS: usize = 2048;

/// The bounds of a table.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// The most memory that it could ever be given.
    pub share: usize,
    /// The most bytes of key and encoded value in one entry.
    pub longest: usize,
}

impl Bounds {
    /// The memory that lets a new table take any one entry.
    pub fn floor<V: Value>(self) -> usize {
        let page = if self.huge_from() < self.longest + KIB { 2 * MIB } else { 64 * KIB };
        let arena = (self.longest + Arena::<V>::HEADER + KIB).next_multiple_of(page);
        footprint::<V>(FEWEST_SLOTS, arena) + Staging::MEMORY
    }

    fn huge_from(self) -> usize {
        if self.share >= 32 * MIB { 2 * MIB } else { usize::MAX }
    }
}

fn footprint<V>(slots: usize, arena: usize) -> usize {
    Slots::<V>::bytes(slots) + sort::working_memory(slots / 2) + arena
}

pub struct Table<V> {
    slots: Slots<V>,
    arena: Arena<V>,
    /// The entries that are wholly in `slots`.
    short: usize,
    hashed: bool,
    /// The keys given since it was last empty.
    offered: usize,
    longest: usize,
    hashes: Hashes,
    staging: Box<Staging>,
    /// Last, so that memory is given back before it is offered to others.
    share: Share,
}

impl<V: Value> Table<V> {
    /// A small table. The caller has reserved [`Bounds::floor`] for it.
    pub fn new<C: Combiner<V>>(pool: Arc<Pool>, bounds: Bounds) -> Result<Self> {
        let floor = bounds.floor::<V>();
        Ok(Self {
            slots: Slots::new(FEWEST_SLOTS)?,
            arena: Arena::new(bounds.share + floor, bounds.huge_from())?,
            short: 0,
            hashed: C::COMBINES && !needs_drop::<V>(),
            offered: 0,
            longest: bounds.longest,
            hashes: Hashes::new(),
            staging: Staging::new(),
            share: Share::new(pool, floor - Staging::MEMORY),
        })
    }

    pub fn len(&self) -> usize {
        self.short + self.arena.count()
    }

    fn capacity(&self) -> usize {
        self.slots.len() / 2
    }

    /// What it holds once sorted, and what it may hold.
    pub fn sorted_size(&self) -> (usize, usize) {
        (Slots::<V>::bytes(self.len()) + self.arena.used(), self.share.limit())
    }

    /// Adds the keys of `batch` from `next` on. Returns the index of the first that is too long, or for which
    /// the table is full.
    pub fn insert<C: Combiner<V>>(
        &mut self,
        batch: &Batch<'_, V>,
        mut next: usize,
        combiner: &C,
    ) -> Result<usize> {
        loop {
            next = dispatch(Insert { table: self, batch, next, combiner })?;
            match batch.keys.get(next).map(|key| key.range().len()) {
                Some(length) if length <= self.longest && self.make_room(length)? => {}
                _ => return Ok(next),
            }
        }
    }

    /// Adds an entry without looking for its key, and says whether there was room. `encoded` is empty unless
    /// the value owns memory.
    pub fn append(&mut self, key: &[u8], value: &V, encoded: &[u8]) -> Result<bool> {
        let fits = self.make_room(key.len() + encoded.len())?;
        if fits {
            self.arena.push_any(key, value, encoded);
            self.offered += 1;
        }
        Ok(fits)
    }

    fn make_room(&mut self, bytes: usize) -> Result<bool> {
        let needed = SPARE_BYTES.max(bytes + Arena::<V>::HEADER);
        if self.arena.room() < needed {
            let step = needed.max(self.arena.used() / 8);
            let allowed = self.share.limit();
            let granted =
                [step, needed].into_iter().filter_map(|room| self.arena.limit_for(room)).find(|&limit| {
                    let bytes = footprint::<V>(self.slots.len(), limit);
                    bytes <= allowed && self.share.hold(bytes)
                });
            let Some(limit) = granted else { return Ok(false) };
            self.arena.set_limit(limit);
        }
        if self.len() + SPARE_SLOTS <= self.capacity() { Ok(true) } else { self.grow() }
    }

    /// The slots that fill just as the arena does, if keys go on as they have been.
    fn balanced_slots(&self, allowed: usize) -> usize {
        let per_pair = 2 * size_of::<Entry<V>>() + 1 + self.arena.used().div_ceil(self.len().max(1));
        let spare = allowed.saturating_sub(sort::working_memory(allowed / per_pair) + allowed / 64);
        (2 * (spare / per_pair)).max(FEWEST_SLOTS).min(Ring::<V>::MOST_SLOTS)
    }

    fn grow(&mut self) -> Result<bool> {
        let (allowed, old) = (self.share.limit(), self.slots.len());
        // The entries fill half of the old slots, which stay until they have moved.
        let kept = Slots::<V>::bytes(old / 2).next_multiple_of(2 * MIB).min(Slots::<V>::bytes(old));
        let beside = kept + self.arena.limit();
        let possible = allowed.saturating_sub(beside + sort::working_memory(2 * old)) / size_of::<Entry<V>>();
        // A large table grows more warily: slots that stay empty still cost their pages.
        let factor = if Slots::<V>::bytes(old) < 64 * MIB { 4 } else { 2 };
        let count = (factor * old).min(possible).min(self.balanced_slots(allowed));
        if count < old + old / 4 || !self.share.hold(footprint::<V>(count, beside)) {
            return Ok(false);
        }
        let mut slots = Slots::new(count)?;
        let moving = if self.hashed { sort::gather(&mut self.slots, |tag| tag != 0) } else { self.short };
        self.slots.keep(moving);
        if self.hashed {
            slots.populate();
            let mut ring = Ring::new(&mut slots);
            self.slots.iter().for_each(|entry| ring.put(self.hashes.head(&entry.head()), entry.duplicate()));
        } else {
            sort::copy_entries(&self.slots, &mut slots);
        }
        self.slots = slots;
        self.share.hold(footprint::<V>(count, self.arena.limit()));
        Ok(true)
    }

    /// Empties a table that held `distinct` keys. If it was `full`, fits it to the keys and the memory that it had.
    fn reset<C: Combiner<V>>(&mut self, distinct: usize, full: bool) -> Result<()> {
        let (allowed, old) = (self.share.limit(), self.slots.len());
        let balanced = self.balanced_slots(allowed);
        let refit = footprint::<V>(old, 0) > allowed || full && balanced.abs_diff(old) > old / 16;
        if full {
            // Hashing a key costs about a fifth of sorting it.
            self.hashed = C::COMBINES && !needs_drop::<V>() && distinct < self.offered - self.offered / 5;
        }
        (self.short, self.offered) = (0, 0);
        self.arena.clear();
        let count = if refit { balanced } else { old };
        if footprint::<V>(count, self.arena.limit()) > allowed {
            let room = allowed.saturating_sub(footprint::<V>(count, 2 * MIB)).min(self.arena.limit() / 2);
            self.arena.set_limit(self.arena.limit_for(room).unwrap_or(0).min(self.arena.limit()));
        }
        if refit {
            self.slots = Slots::new(FEWEST_SLOTS)?;
            if self.share.hold(footprint::<V>(count, self.arena.limit())) {
                self.slots = Slots::new(count)?;
            }
            if self.hashed {
                self.slots.populate();
            }
        } else if self.hashed {
            self.slots.clear();
        }
        self.share.hold(footprint::<V>(self.slots.len(), self.arena.limit()));
        Ok(())
    }
}

#[cfg(test)]
mod tests;

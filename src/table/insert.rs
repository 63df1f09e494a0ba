//! Adding keys to a table, a round of some thousands at a time.
//!
//! No loop here branches on what is hard to predict. Each does one step for many keys, and notes in a mask or a list
//! which of them need another. A group of 64 keys is read, then hashed in vectors, and its slots are asked for some
//! groups before they are looked at. That settles most keys; the rest search together at the end of the round.

use std::hint::select_unpredictable;

use super::Table;
use super::arena::Arena;
use super::entry::{Entry, HEAD_BYTES, Head};
use super::hash::Hashes;
use super::ring::{Ring, Slot};
use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, bits, first_bits};
use crate::base::text::{Span, Text};
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Batch;
use crate::contract::value::Value;

const GROUP: usize = 64;
const ROUND: usize = 32 * GROUP;
/// The groups from reading one to looking at its slots: enough to cover the wait for memory.
const LAG: usize = 4;
/// The bytes past its slot that a search asks for: the line after those that it has asked for already.
const SEARCH_AHEAD: usize = 100;
/// A table with fewer slots or bytes of arena to spare grows or spills, as short rounds cost as much as long ones.
pub const SPARE_SLOTS: usize = 4 * GROUP;
pub const SPARE_BYTES: usize = 8 << 10;

/// Indexes of keys in a round.
struct List {
    indexes: [u32; ROUND + GROUP],
    length: usize,
}

impl List {
    #[inline(always)]
    fn extend<S: Simd>(&mut self, simd: S, first: usize, mask: u64) {
        let room = self.indexes[self.length..].first_chunk_mut().expect("a list has a group to spare");
        self.length += simd.positions(mask, first as u32, room);
    }

    #[inline(always)]
    fn take(&mut self) -> impl Iterator<Item = usize> {
        self.indexes[..std::mem::take(&mut self.length)].iter().map(|&index| index as usize % ROUND)
    }
}

/// The keys of one kind, short or long, by how far their search has got.
struct Search {
    /// Their slots are yet to be looked at.
    open: List,
    /// Their slots hold their heads, and did before.
    found: List,
    /// They have just taken empty slots.
    added: List,
}

/// What one step leaves for the next.
#[repr(C, align(64))]
pub struct Staging {
    heads: [Head; ROUND],
    slots: [Slot; ROUND],
    /// For each group, its short keys and its long ones.
    kinds: [[u64; 2]; ROUND / GROUP],
    short: Search,
    long: Search,
}

impl Staging {
    pub const MEMORY: usize = size_of::<Self>();

    /// Made in place, as it is too large for a thread's share of stack.
    pub fn new() -> Box<Self> {
        // SAFETY: it holds nothing but integers.
        unsafe { Box::new_zeroed().assume_init() }
    }
}

/// Adds the keys of `batch` from `next` on, until room runs short. Returns the index of the first that is left.
pub struct Insert<'a, V, C> {
    pub table: &'a mut Table<V>,
    pub batch: &'a Batch<'a, V>,
    pub next: usize,
    pub combiner: &'a C,
}

impl<V: Value, C: Combiner<V>> Kernel for Insert<'_, V, C> {
    type Output = Result<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<usize> {
        let Self { table, batch, mut next, combiner } = self;
        loop {
            let left = batch.keys.len() - next;
            let count = left.div_ceil(left.div_ceil(ROUND).max(1)).min(table.capacity() - table.len());
            let (text, keys) = (batch.text, &batch.keys[next..next + count]);
            let taken = match batch.values {
                [value] => {
                    let value = value.clone();
                    Round { simd, text, keys, value: move |_| value.clone() }.add(table, combiner)?
                }
                values => Round { simd, text, keys, value: |index: usize| values[next + index].clone() }
                    .add(table, combiner)?,
            };
            table.offered += taken;
            next += taken;
            if taken < count || next == batch.keys.len() || table.capacity() - table.len() < SPARE_SLOTS {
                return Ok(next);
            }
        }
    }
}

struct Round<'a, S, F> {
    simd: S,
    text: Text<'a>,
    keys: &'a [Span],
    /// Gives the value of the key at an index.
    value: F,
}

/// What the arena can still take.
struct Room {
    bytes: usize,
    longest: usize,
    header: usize,
}

impl Room {
    #[inline(always)]
    fn take(&mut self, length: usize) -> bool {
        let left = self.bytes.checked_sub(length + self.header).filter(|_| length <= self.longest);
        left.map(|left| self.bytes = left).is_some()
    }
}

impl<S: Simd, V: Value, F: Fn(usize) -> V> Round<'_, S, F> {
    #[inline(always)]
    fn key(&self, index: usize) -> Text<'_> {
        self.text.slice(self.keys[index].range())
    }

    /// Returns how many keys it took: all, unless the arena is full or a key is too long for it.
    #[inline(always)]
    fn add<C: Combiner<V>>(mut self, table: &mut Table<V>, combiner: &C) -> Result<usize> {
        let mut room = Room { bytes: table.arena.room(), longest: table.longest, header: Arena::<V>::HEADER };
        if !(C::COMBINES && table.hashed) {
            return Ok(self.append(table, &mut room));
        }
        let (staging, ring) = (&mut *table.staging, &mut Ring::new(&mut table.slots));
        // A round that failed leaves its lists behind.
        for search in [&mut staging.short, &mut staging.long] {
            (search.open.length, search.found.length, search.added.length) = (0, 0, 0);
        }
        let mut group = 0;
        while group < self.keys.len().div_ceil(GROUP) + LAG {
            let lagging = |by: usize| group.checked_sub(by).filter(|group| group * GROUP < self.keys.len());
            if let Some(group) = lagging(LAG) {
                self.look(group, staging, ring, &table.arena, combiner)?;
            }
            if let Some(group) = lagging(1) {
                aim(group, staging, ring, &table.hashes);
            }
            if let Some(group) = lagging(0) {
                let heads = &mut staging.heads.as_chunks_mut().0[group];
                staging.kinds[group] = self.read(
                    group,
                    heads,
                    &mut room,
                    #[inline(always)]
                    |head, key, _| *head = table.hashes.long(key),
                );
            }
            group += 1;
        }
        while staging.short.open.length + staging.long.open.length + staging.long.found.length > 0 {
            let Staging { heads, slots, short, long, .. } = staging;
            let asked_for = long.found.length;
            while short.open.length + long.open.length > 0 {
                short.step(heads, slots, ring, |index, head| Entry::short(head, (self.value)(index)));
                long.step(heads, slots, ring, |_, head| Entry::stored(head, Span::default()));
            }
            for &index in &long.found.indexes[asked_for..long.found.length] {
                // SAFETY: `aim` and `step` chose the slot.
                table.arena.prefetch(unsafe { ring.at(slots[index as usize]) }.place());
            }
            table.short += short.added.take().count();
            // First, so that a combiner that fails leaves no taken slot uncounted.
            self.settle_long(staging, ring, &mut table.arena, combiner)?;
            for index in staging.short.found.take() {
                let slot = staging.slots[index];
                // SAFETY: `aim` and `step` chose the slot, which has the head of a short key.
                combiner.combine(unsafe { ring.at(slot).value_mut() }, (self.value)(index))?;
            }
        }
        Ok(self.keys.len())
    }

    #[inline(always)]
    fn append(mut self, table: &mut Table<V>, room: &mut Room) -> usize {
        let (heads, mut group) = (&mut table.staging.heads.as_chunks_mut().0[0], 0);
        while group * GROUP < self.keys.len() {
            let [short, _] = self.read(
                group,
                heads,
                room,
                #[inline(always)]
                |_, key, value| {
                    table.arena.push(key, &value);
                },
            );
            for (index, slot) in bits(short).zip(&mut table.slots[table.short..]) {
                *slot = Entry::short(heads[index], (self.value)(group * GROUP + index));
            }
            table.short += short.count_ones() as usize;
            group += 1;
        }
        self.keys.len()
    }

    /// Makes the heads of a group's short keys, and passes on each long one. Returns the masks of both. The round
    /// ends before a key that there is no room for.
    #[inline(always)]
    fn read(
        &mut self,
        group: usize,
        heads: &mut [Head; GROUP],
        room: &mut Room,
        mut take_long: impl FnMut(&mut Head, Text<'_>, V),
    ) -> [u64; 2] {
        let (first, mut last) = (group * GROUP, [Span::default(); GROUP]);
        let rest = &self.keys[first..];
        let keys: &[Span; GROUP] = rest.first_chunk().unwrap_or_else(|| {
            last[..rest.len()].copy_from_slice(rest);
            &last
        });
        let (mut lengths, within) = ([0; GROUP], first_bits(rest.len()));
        for (length, key) in lengths.iter_mut().zip(keys) {
            *length = key.end.wrapping_sub(key.start).min(HEAD_BYTES as u32 + 1) as u8;
        }
        let long = !self.simd.in_range(&lengths, 0, HEAD_BYTES as u8);
        if long != u64::MAX {
            self.text.load_each(keys, |index, bytes| heads[index] = Head::of_bytes(bytes, lengths[index]));
        }
        for index in bits(long) {
            let key = self.text.slice(keys[index].range());
            if !room.take(key.len()) {
                self.keys = &self.keys[..first + index];
                return [!long & first_bits(index), long & first_bits(index)];
            }
            take_long(&mut heads[index], key, (self.value)(first + index));
        }
        [!long & within, long]
    }

    /// Looks at the first slot of each key in a group.
    #[inline(always)]
    fn look<C: Combiner<V>>(
        &self,
        group: usize,
        staging: &mut Staging,
        ring: &mut Ring<'_, V>,
        arena: &Arena<V>,
        combiner: &C,
    ) -> Result<()> {
        let heads: &[Head; GROUP] = &staging.heads.as_chunks().0[group];
        let slots: &[Slot; GROUP] = &staging.slots.as_chunks().0[group];
        let mut same = 0u64;
        for (&slot, &head) in slots.iter().zip(heads).rev() {
            // SAFETY: `aim` chose all the slots of the group.
            same = 2 * same + u64::from(unsafe { ring.at(slot) }.head() == head);
        }
        let ([short, long], first) = (staging.kinds[group], group * GROUP);
        for index in bits(short & same) {
            // SAFETY: as above, and the slot has the head of a short key.
            combiner.combine(unsafe { ring.at(slots[index]).value_mut() }, (self.value)(first + index))?;
        }
        staging.short.open.extend(self.simd, first, short & !same);
        if long != 0 {
            // SAFETY: as above.
            bits(long & same).for_each(|index| arena.prefetch(unsafe { ring.at(slots[index]) }.place()));
            staging.long.found.extend(self.simd, first, long & same);
            staging.long.open.extend(self.simd, first, long & !same);
        }
        Ok(())
    }

    /// Stores the long keys that are new, and compares the others in full. One that only has the hash of the key
    /// in its slot searches on.
    #[inline(always)]
    fn settle_long<C: Combiner<V>>(
        &self,
        staging: &mut Staging,
        ring: &mut Ring<'_, V>,
        arena: &mut Arena<V>,
        combiner: &C,
    ) -> Result<()> {
        let Staging { heads, slots, long, .. } = staging;
        for index in long.added.take() {
            let place = arena.push(self.key(index), &(self.value)(index));
            // SAFETY: `aim` and `step` chose the slot.
            *unsafe { ring.at(slots[index]) } = Entry::stored(heads[index], place);
        }
        for index in long.found.take() {
            // SAFETY: as above.
            let place = unsafe { ring.at(slots[index]) }.place();
            if self.simd.equal(arena.text().slice(place.range()), self.key(index)) {
                // SAFETY: a place that is not empty came from `push`, and is cleared with the arena.
                unsafe { arena.update(place, |total| combiner.combine(total, (self.value)(index)))? };
            } else {
                slots[index] = ring.after(slots[index]);
                long.open.indexes[long.open.length] = index as u32;
                long.open.length += 1;
            }
        }
        Ok(())
    }
}

/// Chooses the first slot of each key in a group, and asks for it and for the head of the next.
#[inline(always)]
fn aim<V>(group: usize, staging: &mut Staging, ring: &Ring<'_, V>, hashes: &Hashes) {
    let heads: &[Head; GROUP] = &staging.heads.as_chunks().0[group];
    let mut slots = [Slot::default(); GROUP];
    for (slot, head) in slots.iter_mut().zip(heads) {
        *slot = ring.home(hashes.head(head));
    }
    staging.slots.as_chunks_mut().0[group] = slots;
    for &slot in std::hint::black_box(&slots) {
        ring.prefetch(slot, 0);
        ring.prefetch(slot, size_of::<Entry<V>>() + HEAD_BYTES);
    }
}

impl Search {
    /// Tries one slot for each open key. `entry` makes what an empty slot is filled with.
    #[inline(always)]
    fn step<V>(
        &mut self,
        heads: &[Head; ROUND],
        slots: &mut [Slot; ROUND],
        ring: &mut Ring<'_, V>,
        entry: impl Fn(usize, Head) -> Entry<V>,
    ) {
        let (mut open, mut found, mut added) = (0, self.found.length, self.added.length);
        let mut spare = Entry::vacant();
        // Or the compiler sees that writing to it is idle, and branches after all.
        let spare = std::hint::black_box(&mut spare);
        for at in 0..self.open.length.min(ROUND) {
            let index = self.open.indexes[at] as usize % ROUND;
            let (head, slot) = (heads[index], slots[index]);
            // SAFETY: `aim` chose the first slot, and `after` each one since.
            let there = unsafe { ring.at(slot) };
            let (empty, same) = (there.head().is_empty(), there.head() == head);
            *select_unpredictable(empty, there, &mut *spare) = entry(index, head);
            let onward = !(empty | same);
            slots[index] = select_unpredictable(onward, ring.after(slot), slot);
            ring.prefetch(slot, usize::from(onward) * SEARCH_AHEAD);
            self.open.indexes[open] = index as u32;
            self.found.indexes[found % ROUND] = index as u32;
            self.added.indexes[added % ROUND] = index as u32;
            (open, found, added) =
                (open + usize::from(onward), found + usize::from(same), added + usize::from(empty));
        }
        (self.open.length, self.found.length, self.added.length) = (open, found, added);
    }
}

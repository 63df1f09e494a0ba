//! Adding keys to a table, a round of some hundreds at a time.
//!
//! Each step is a loop of its own, so that lengths and hashes are worked out in vectors, and a slot is asked for
//! long before it is read. Short and long keys are listed apart, so that no loop branches on length.

use std::hint::select_unpredictable;

use super::Table;
use super::arena::Arena;
use super::entry::{Entry, HEAD_BYTES, Head};
use super::hash::{after, home};
use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, prefetch};
use crate::base::text::{Span, Text};
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Batch;
use crate::contract::value::Value;

const ROUND: usize = 1024;
/// Enough keys to cover the wait for memory, and few enough that their slots stay in the first cache.
const AHEAD: usize = 128;

/// What one step leaves for the next.
#[repr(C, align(64))]
pub struct Staging {
    /// By the index of the key in the round.
    heads: [Head; ROUND],
    /// Apart, or the compiler cannot tell that hashing in vectors is safe.
    homes: Box<[u32; ROUND]>,
    lengths: [u8; ROUND],
    /// The indexes of the short keys, and of the long ones.
    short: [u32; ROUND + 64],
    long: [u32; ROUND + 64],
    /// By the place of the key in `long`.
    hashes: [u64; ROUND],
    /// The keys whose search has outrun what was asked for, and waits while more comes.
    later: [u32; ROUND],
}

impl Default for Staging {
    fn default() -> Self {
        let (heads, short, long) = ([Head::default(); ROUND], [0; ROUND + 64], [0; ROUND + 64]);
        Self {
            heads,
            homes: Box::new([0; ROUND]),
            lengths: [0; ROUND],
            short,
            long,
            hashes: [0; ROUND],
            later: [0; ROUND],
        }
    }
}

impl Staging {
    pub const MEMORY: usize = size_of::<Self>() + size_of::<[u32; ROUND]>();

    /// Lists the short and the long among `keys`, and returns how many are long.
    #[inline(always)]
    fn part<S: Simd>(&mut self, simd: S, keys: &[Span]) -> usize {
        for (length, key) in self.lengths.iter_mut().zip(keys) {
            *length = key.end.wrapping_sub(key.start).min(HEAD_BYTES as u32 + 1) as u8;
        }
        let mut longs = 0;
        for (block, first) in self.lengths.as_chunks().0.iter().zip((0..keys.len()).step_by(64)) {
            let within = u64::MAX >> (first + 64).saturating_sub(keys.len());
            let short = simd.in_range(block, 0, HEAD_BYTES as u8);
            simd.positions(short & within, first as u32, room(&mut self.short, first - longs));
            longs += simd.positions(!short & within, first as u32, room(&mut self.long, longs));
        }
        longs
    }
}

#[inline(always)]
fn room(list: &mut [u32], used: usize) -> &mut [u32; 64] {
    list[used..].first_chunk_mut().expect("a list has a block to spare")
}

/// Asks for a slot and the head of the next.
#[inline(always)]
fn prefetch_slot<V>(slots: &[Entry<V>], slot: usize) {
    let first = slots.as_ptr().wrapping_add(slot);
    prefetch(first);
    prefetch(first.wrapping_byte_add(39));
}

/// Adds the keys of `batch` from `next` on, and returns the index of the first that there is no room for.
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
            let keys = &batch.keys[next..next + count];
            // Every key of the batch has the one value, or each has its own.
            let stride = if batch.values.len() == 1 { 0 } else { usize::MAX };
            let round = Round { text: batch.text, keys, values: &batch.values[next & stride..], stride };
            let taken = round.add(simd, table, combiner)?;
            table.offered += taken;
            next += taken;
            if taken == 0 || next == batch.keys.len() {
                return Ok(next);
            }
        }
    }
}

struct Round<'a, V> {
    text: Text<'a>,
    keys: &'a [Span],
    values: &'a [V],
    stride: usize,
}

impl<V: Value> Round<'_, V> {
    #[inline(always)]
    fn value(&self, index: u32) -> V {
        self.values[index as usize & self.stride].clone()
    }

    #[inline(always)]
    fn key(&self, index: u32) -> Text<'_> {
        self.text.slice(self.keys[index as usize].range())
    }

    /// Returns how many keys it took: all, unless the arena is full or a key is too long for it.
    #[inline(always)]
    fn add<S: Simd, C: Combiner<V>>(&self, simd: S, table: &mut Table<V>, combiner: &C) -> Result<usize> {
        let (hashed, hashes) = (C::COMBINES && table.hashed, table.hashes.clone());
        let (staging, slots, mut room) = (&mut *table.staging, &mut *table.slots, table.arena.room());
        let (mut taken, mut longs) = (self.keys.len(), staging.part(simd, self.keys));
        assert!(
            self.keys.iter().fold(0, |end, key| key.end.max(end)) as usize <= self.text.len(),
            "span outside the text"
        );
        let any_short = longs < taken;
        if any_short {
            for ((head, key), &length) in staging.heads.iter_mut().zip(self.keys).zip(&staging.lengths) {
                *head = Head::of_length(self.text, key.start as usize, length);
            }
        }
        if any_short && hashed {
            for (slot, head) in staging.homes.iter_mut().zip(&staging.heads[..taken]) {
                *slot = home(hashes.short(head), slots.len()) as u32;
            }
            for &index in &staging.short[..AHEAD.min(taken - longs)] {
                prefetch_slot(slots, staging.homes[index as usize % ROUND] as usize);
            }
        }
        for (place, (&index, hash)) in staging.long[..longs].iter().zip(&mut staging.hashes).enumerate() {
            let key = self.key(index);
            if key.len() > table.longest || key.len() + Arena::<V>::HEADER > room {
                (taken, longs) = (index as usize, place);
                break;
            }
            room -= key.len() + Arena::<V>::HEADER;
            if hashed {
                *hash = hashes.long(key);
                prefetch_slot(slots, home(*hash, slots.len()));
            }
        }

        if hashed {
            let (mut added, waiting) = if let [value] = self.values {
                let value = value.clone();
                probe_short(staging, taken - longs, slots, |_| value.clone(), combiner)?
            } else {
                probe_short(staging, taken - longs, slots, |index| self.value(index), combiner)?
            };
            let waiting_long = look_for_long(staging, longs, waiting, slots, &table.arena);
            for &index in &staging.later[..waiting] {
                let head = staging.heads[index as usize % ROUND];
                let mut slot = staging.homes[index as usize % ROUND] as usize;
                while !settle(&mut slots[slot], head, || self.value(index), combiner, &mut added)? {
                    slot = after(slot, slots.len());
                }
            }
            table.short += added;
            for &place in &staging.later[waiting..waiting_long] {
                let (hash, index) = (staging.hashes[place as usize % ROUND], staging.long[place as usize]);
                let slot = &mut staging.homes[index as usize % ROUND];
                while is_other(&slots[*slot as usize], hash) {
                    *slot = after(*slot as usize, slots.len()) as u32;
                }
                prefetch_key(table.arena.text().as_ptr(), &slots[*slot as usize]);
            }
            self.probe_long(simd, staging, longs, slots, &mut table.arena, combiner)?;
        } else {
            for (&index, slot) in staging.short[..taken - longs].iter().zip(&mut slots[table.short..]) {
                *slot = Entry::short(staging.heads[index as usize % ROUND], self.value(index));
            }
            table.short += taken - longs;
            for &index in &staging.long[..longs] {
                table.arena.push(self.key(index), &self.value(index));
            }
        }
        Ok(taken)
    }

    #[inline(always)]
    fn probe_long<S: Simd, C: Combiner<V>>(
        &self,
        simd: S,
        staging: &Staging,
        count: usize,
        slots: &mut [Entry<V>],
        arena: &mut Arena<V>,
        combiner: &C,
    ) -> Result<()> {
        for (&index, &hash) in staging.long.iter().zip(&staging.hashes[..count]) {
            let (key, value) = (self.key(index), self.value(index));
            let mut slot = staging.homes[index as usize % ROUND] as usize;
            loop {
                let head = slots[slot].head();
                if head.is_empty() {
                    slots[slot] = Entry::stored(Head::link(hash, arena.push(key, &value)), Span::default());
                    break;
                }
                let (found, start) = head.linked();
                if found == hash && head.in_arena() {
                    let stored = arena.text().slice(arena.place(start as usize).range());
                    if stored.len() == key.len() && simd.shared_prefix(stored, key) == key.len() {
                        // SAFETY: links are made from what `push` returns, and cleared with the arena.
                        unsafe { arena.update(start as usize, |total| combiner.combine(total, value))? };
                        break;
                    }
                }
                slot = after(slot, slots.len());
            }
        }
        Ok(())
    }
}

/// Adds a short key to `entry` if that is its own or empty, and says whether it was.
#[inline(always)]
fn settle<V, C: Combiner<V>>(
    entry: &mut Entry<V>,
    head: Head,
    value: impl FnOnce() -> V,
    combiner: &C,
    added: &mut usize,
) -> Result<bool> {
    if entry.head() == head {
        // SAFETY: the head equals that of a short key.
        return combiner.combine(unsafe { entry.value_mut() }, value()).map(|()| true);
    }
    std::hint::cold_path();
    let empty = entry.head().is_empty();
    if empty {
        *entry = Entry::short(head, value());
        *added += 1;
    }
    Ok(empty)
}

/// Tries two slots for each of the first `count` short keys. Returns how many were new, and how many must wait.
#[inline(always)]
fn probe_short<V, C: Combiner<V>>(
    staging: &mut Staging,
    count: usize,
    slots: &mut [Entry<V>],
    value: impl Fn(u32) -> V,
    combiner: &C,
) -> Result<(usize, usize)> {
    let (mut added, mut waiting, keys, homes) = (0, 0, &staging.short[..count], &*staging.homes);
    for (place, &index) in keys.iter().enumerate() {
        if let Some(&ahead) = keys.get(place + AHEAD) {
            prefetch_slot(slots, homes[ahead as usize % ROUND] as usize);
        }
        let (head, slot) = (staging.heads[index as usize % ROUND], homes[index as usize % ROUND] as usize);
        if !settle(&mut slots[slot], head, || value(index), combiner, &mut added)?
            && !settle(&mut slots[after(slot, slots.len())], head, || value(index), combiner, &mut added)?
        {
            prefetch_slot(slots, slot + 3);
            staging.later[waiting % ROUND] = index;
            waiting += 1;
        }
    }
    Ok((added, waiting))
}

/// Whether `entry` holds a key that has not this hash.
#[inline(always)]
fn is_other<V>(entry: &Entry<V>, hash: u64) -> bool {
    let [first, second] = entry.head().words();
    (first != hash) & (second != 0)
}

/// Asks for the key that `entry` links to, if it does.
#[inline(always)]
fn prefetch_key<V: Value>(arena: *const u8, entry: &Entry<V>) {
    let key = arena.wrapping_add(entry.head().linked().1 as usize);
    prefetch(key.wrapping_sub(Arena::<V>::HEADER));
    prefetch(key.wrapping_add(63));
}

/// Tries two slots for the hash of each long key, and asks for the stored key or for more slots. The places of
/// those that must wait are listed from `waiting` up to what it returns.
#[inline(always)]
fn look_for_long<V: Value>(
    staging: &mut Staging,
    count: usize,
    mut waiting: usize,
    slots: &[Entry<V>],
    arena: &Arena<V>,
) -> usize {
    let stored = arena.text().as_ptr();
    for (place, (&index, &hash)) in staging.long.iter().zip(&staging.hashes[..count]).enumerate() {
        let first = home(hash, slots.len());
        let slot = select_unpredictable(is_other(&slots[first], hash), after(first, slots.len()), first);
        let waits = is_other(&slots[slot], hash);
        let key = stored.wrapping_add(slots[slot].head().linked().1 as usize);
        let more = slots.as_ptr().wrapping_add(slot + 2).cast();
        let wanted = select_unpredictable(waits, more, key.wrapping_sub(Arena::<V>::HEADER));
        prefetch(wanted);
        prefetch(wanted.wrapping_add(64));
        staging.homes[index as usize % ROUND] = slot as u32;
        staging.later[waiting % ROUND] = place as u32;
        waiting += usize::from(waits);
    }
    waiting
}

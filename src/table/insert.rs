//! Adding keys to a table, a few hundred at a time.
//!
//! One pass hashes the keys and asks for their slots; the next finds the slots in the cache. Short and long
//! keys have loops of their own, so that neither branches on length.

use std::hash::{BuildHasher, Hasher};
use std::hint::select_unpredictable;

use ahash::RandomState;

use super::Table;
use super::arena::Arena;
use super::entry::{Entry, HEAD_BYTES, Head};
use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, prefetch};
use crate::base::text::{Span, Text};
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Batch;
use crate::contract::value::Value;

/// Enough keys to cover the wait for memory, and few enough that their slots stay in the first cache.
const ROUND: usize = 256;

#[derive(Clone, Copy, Default)]
struct Short {
    head: Head,
    slot: u32,
    index: u32,
}

/// What one pass leaves for the next.
pub struct Staging {
    short: [Short; ROUND],
    long: [u32; ROUND],
    hashes: [u64; ROUND],
}

impl Default for Staging {
    fn default() -> Self {
        Self { short: [Short::default(); ROUND], long: [0; ROUND], hashes: [0; ROUND] }
    }
}

/// The slot where the search for `hash` starts.
#[inline(always)]
pub fn home(hash: u64, slots: usize) -> usize {
    ((u128::from(hash) * slots as u128) >> 64) as usize
}

#[inline(always)]
pub fn after(slot: usize, slots: usize) -> usize {
    if slot + 1 == slots { 0 } else { slot + 1 }
}

#[inline(always)]
pub fn hash_short(hasher: &RandomState, head: Head) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write_u128(head.bits());
    hasher.finish()
}

/// Reads four overlapping pieces at a time, so that keys up to 64 bytes take one path.
#[inline(always)]
fn hash_long(hasher: &RandomState, key: Text<'_>) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write_usize(key.len());
    let (mut offset, last) = (0, key.len() - 16);
    while offset < key.len() {
        for piece in [0, 16, 32, 48] {
            hasher.write_u128(u128::from_le_bytes(*key.load(last.min(offset + piece))));
        }
        offset += 64;
    }
    hasher.finish()
}

#[inline(always)]
fn prefetch_slot<V>(slots: &[Entry<V>], slot: usize) {
    let first = slots.as_ptr().wrapping_add(slot);
    prefetch(first);
    prefetch(first.wrapping_add(1).wrapping_byte_add(15));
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
            let count = (batch.keys.len() - next).min(ROUND).min(table.capacity() - table.len());
            let keys = &batch.keys[next..next + count];
            // Every key of the batch has the one value, or each has its own.
            let stride = if batch.values.len() == 1 { 0 } else { usize::MAX };
            let round = Round { text: batch.text, keys, values: &batch.values[next & stride..], stride };
            let taken = if C::COMBINES && table.hashed {
                round.add::<true, S, C>(simd, table, combiner)?
            } else {
                round.add::<false, S, C>(simd, table, combiner)?
            };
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
    fn value(&self, index: u32) -> &V {
        &self.values[index as usize & self.stride]
    }

    #[inline(always)]
    fn key(&self, index: u32) -> Text<'_> {
        self.text.slice(self.keys[index as usize].range())
    }

    /// Returns how many keys it took: all, unless the arena is full or a key is too long for it.
    #[inline(always)]
    fn add<const HASHED: bool, S: Simd, C: Combiner<V>>(
        &self,
        simd: S,
        table: &mut Table<V>,
        combiner: &C,
    ) -> Result<usize> {
        let (hasher, staging, slots) = (table.hasher.clone(), &mut *table.staging, &mut *table.slots);
        let (mut shorts, mut longs) = (0, 0);
        for (index, key) in self.keys.iter().enumerate() {
            let length = key.end.wrapping_sub(key.start) as usize;
            let (head, short) = (Head::of(self.text, key.start as usize, length), length <= HEAD_BYTES);
            let mut slot = 0;
            if HASHED {
                slot = select_unpredictable(short, home(hash_short(&hasher, head), slots.len()), 0);
                prefetch_slot(slots, slot);
            }
            staging.short[shorts % ROUND] = Short { head, slot: slot as u32, index: index as u32 };
            staging.long[(index - shorts) % ROUND] = index as u32;
            shorts += usize::from(short);
        }

        let (mut taken, mut room) = (self.keys.len(), table.arena.room());
        for (&index, hash) in staging.long[..taken - shorts].iter().zip(&mut staging.hashes) {
            let key = self.key(index);
            if key.len() > table.longest || key.len() + Arena::<V>::HEADER > room {
                taken = index as usize;
                break;
            }
            room -= key.len() + Arena::<V>::HEADER;
            longs += 1;
            if HASHED {
                *hash = hash_long(&hasher, key);
                prefetch_slot(slots, home(*hash, slots.len()));
            }
        }
        let (short, long) = (&staging.short[..taken - longs], &staging.long[..longs]);

        if HASHED {
            table.short += self.probe_short(short, slots, combiner)?;
            self.probe_long(simd, long, &staging.hashes[..longs], slots, &mut table.arena, combiner)?;
        } else {
            for (key, slot) in short.iter().zip(&mut slots[table.short..]) {
                *slot = Entry::short(key.head, self.value(key.index).clone());
            }
            table.short += short.len();
            for &index in long {
                table.arena.push(self.key(index), self.value(index));
            }
        }
        Ok(taken)
    }

    /// Returns how many of the keys were new.
    #[inline(always)]
    fn probe_short<C: Combiner<V>>(
        &self,
        keys: &[Short],
        slots: &mut [Entry<V>],
        combiner: &C,
    ) -> Result<usize> {
        let (mut added, count) = (0, slots.len());
        for key in keys {
            let (mut slot, value) = (key.slot as usize, self.value(key.index));
            loop {
                let entry = &mut slots[slot];
                if entry.head().bits() == key.head.bits() {
                    // SAFETY: the head equals that of a short key.
                    combiner.combine(unsafe { entry.value_mut() }, value.clone())?;
                    break;
                }
                if entry.head().is_empty() {
                    *entry = Entry::short(key.head, value.clone());
                    added += 1;
                    break;
                }
                slot = after(slot, count);
            }
        }
        Ok(added)
    }

    #[inline(always)]
    fn probe_long<S: Simd, C: Combiner<V>>(
        &self,
        simd: S,
        indexes: &[u32],
        hashes: &[u64],
        slots: &mut [Entry<V>],
        arena: &mut Arena<V>,
        combiner: &C,
    ) -> Result<()> {
        for &hash in hashes {
            let (found, start) = slots[home(hash, slots.len())].head().linked();
            let key =
                arena.text().as_ptr().wrapping_add(select_unpredictable(found == hash, start, 0) as usize);
            prefetch(key.wrapping_sub(Arena::<V>::HEADER));
            prefetch(key.wrapping_add(63));
        }
        for (&index, &hash) in indexes.iter().zip(hashes) {
            let (key, value, mut slot) = (self.key(index), self.value(index), home(hash, slots.len()));
            loop {
                let head = slots[slot].head();
                if head.is_empty() {
                    slots[slot] = Entry::stored(Head::link(hash, arena.push(key, value)), Span::default());
                    break;
                }
                let (found, start) = head.linked();
                if found == hash && head.in_arena() {
                    let stored = arena.text().slice(arena.place(start as usize).range());
                    if stored.len() == key.len() && simd.shared_prefix(stored, key) == key.len() {
                        // SAFETY: links are made from what `push` returns, and cleared with the arena.
                        unsafe {
                            arena.update(start as usize, |total| combiner.combine(total, value.clone()))?
                        };
                        break;
                    }
                }
                slot = after(slot, slots.len());
            }
        }
        Ok(())
    }
}

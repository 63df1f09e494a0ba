//! The keys of the current record.

use crate::tokenize::Buffer;
use crate::{Budget, Result, Span, Text};

/// Few enough to stay in the nearest cache, and so many that the keys of a line seldom meet.
const FIRST_SLOTS: usize = 512;
/// A key up to this long lies in its slot.
const SHORT: usize = 15;
/// The top byte of `Slot::high` for any other key.
const LONG: u64 = 0xFF << 56;

/// A short key is its bytes and its length; a long one is its hash, and the offset of its length and bytes.
#[derive(Clone, Copy, Default)]
struct Slot {
    low: u64,
    high: u64,
    record: u64,
}

/// A set that a new record empties at no cost: a slot is in use only if it bears the current record's number.
pub(super) struct Seen {
    slots: Buffer<Slot>,
    most_slots: usize,
    long_keys: Buffer,
    most_long_bytes: usize,
    /// The record that `long_keys` are of.
    long_record: u64,
    record: u64,
    count: usize,
    hasher: ahash::RandomState,
}

impl Seen {
    /// A set that grows to about `memory` bytes.
    pub fn new(budget: &Budget, memory: usize) -> Self {
        Self {
            slots: Buffer::new(budget),
            most_slots: memory / 2 / size_of::<Slot>(),
            long_keys: Buffer::new(budget),
            most_long_bytes: memory / 2,
            long_record: 0,
            record: 0,
            count: 0,
            hasher: ahash::RandomState::new(),
        }
    }

    /// Adds keys until the set is full, and returns how many. The second number of each one's value says
    /// whether it is new in its record.
    pub fn mark(
        &mut self,
        text: Text<'_>,
        keys: &[Span],
        records: &[u64],
        values: &mut [(u64, u64)],
    ) -> Result<usize> {
        self.slots.fill_to(FIRST_SLOTS, Slot::default())?;
        let mut done = 0;
        loop {
            done += self.mark_at_home(text, &keys[done..], &records[done..], &mut values[done..]);
            let Some(key) = keys.get(done) else { return Ok(done) };
            let Some(new) = self.insert(text.slice(key.range()))? else { return Ok(done) };
            values[done].1 = new.into();
            done += 1;
        }
    }

    /// As [`Self::mark`], as long as keys are short and their first slots are free or theirs. Whether a key is
    /// new cannot be predicted, so nothing here branches on it.
    fn mark_at_home(
        &mut self,
        text: Text<'_>,
        keys: &[Span],
        records: &[u64],
        values: &mut [(u64, u64)],
    ) -> usize {
        let (mut current, mut count, mut done) = (self.record, self.count, 0);
        let (slots, hasher) = (&mut self.slots[..], &self.hasher);
        let mask = slots.len() - 1;
        for ((key, &record), value) in keys.iter().zip(records).zip(values) {
            count *= usize::from(record == current);
            current = record;
            let key = text.slice(key.range());
            if key.len() > SHORT {
                break;
            }
            let wanted = short(key, record);
            let slot = &mut slots[wanted.hash(hasher) & mask];
            let used = u64::from(slot.record == record);
            if ((slot.low ^ wanted.low) | (slot.high ^ wanted.high)) & used.wrapping_neg() != 0 {
                break;
            }
            *slot = wanted;
            value.1 = 1 - used;
            count += value.1 as usize;
            done += 1;
        }
        (self.record, self.count) = (current, count);
        done
    }

    /// Whether `key` is new in the current record, or `None` if the set is full.
    fn insert(&mut self, key: Text<'_>) -> Result<Option<bool>> {
        let can_grow = 2 * self.slots.len() <= self.most_slots;
        if can_grow && 8 * self.count > self.slots.len() * if self.slots.len() < 1 << 14 { 1 } else { 4 } {
            self.grow()?;
        } else if 2 * self.count > self.slots.len() {
            return Ok(None);
        }
        let Err(Some((index, mut slot))) = self.search(key) else { return Ok(Some(false)) };
        if key.len() > SHORT {
            if std::mem::replace(&mut self.long_record, self.record) != self.record {
                self.long_keys.clear();
            }
            if self.long_keys.len() + key.len() > self.most_long_bytes {
                return Ok(None);
            }
            slot.high |= self.long_keys.len() as u64;
            self.long_keys.make_room(4 + key.len() + crate::PADDING)?;
            self.long_keys.extend_from_slice(&(key.len() as u32).to_le_bytes());
            key.append_to(&mut self.long_keys);
        }
        self.slots[index] = slot;
        self.count += 1;
        Ok(Some(true))
    }

    /// Whether the current record has added `key`.
    pub fn contains(&self, key: Text<'_>) -> bool {
        self.search(key).is_ok()
    }

    /// Fails with a free slot, if there is one, and what `key` would put there.
    #[inline(always)]
    fn search(&self, key: Text<'_>) -> Result<(), Option<(usize, Slot)>> {
        let long = key.len() > SHORT;
        let wanted = match long {
            true => Slot { low: self.hasher.hash_one(key.bytes()), high: LONG, record: self.record },
            false => short(key, self.record),
        };
        let (home, mask) = (wanted.hash(&self.hasher), self.slots.len() - 1);
        for index in (0..self.slots.len()).map(|step| home.wrapping_add(step) & mask) {
            let slot = self.slots[index];
            if slot.record != self.record {
                return Err(Some((index, wanted)));
            }
            if slot.low == wanted.low
                && if long { self.long_key(slot) == Some(&key) } else { slot.high == wanted.high }
            {
                return Ok(());
            }
        }
        Err(None)
    }

    fn long_key(&self, slot: Slot) -> Option<&[u8]> {
        let (length, rest) = self.long_keys[slot.high.checked_sub(LONG)? as usize..].split_first_chunk()?;
        Some(&rest[..u32::from_le_bytes(*length) as usize])
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let mut larger = self.slots.clone();
        larger.fill_to(2 * self.slots.len(), Slot::default())?;
        let mask = larger.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.record == self.record) {
            let mut index = slot.hash(&self.hasher) & mask;
            while larger[index].record == self.record {
                index = (index + 1) & mask;
            }
            larger[index] = *slot;
        }
        self.slots = larger;
        Ok(())
    }

    /// Frees its memory. The current record has ended.
    pub fn release(&mut self) {
        (self.slots, self.long_keys) = (self.slots.clone(), self.long_keys.clone());
    }
}

impl Slot {
    #[inline(always)]
    fn hash(self, hasher: &ahash::RandomState) -> usize {
        let high = self.high.min(LONG);
        hasher.hash_one(u128::from(high) << 64 | u128::from(self.low)) as usize
    }
}

#[inline(always)]
fn short(key: Text<'_>, record: u64) -> Slot {
    static MASKS: [u128; SHORT + 1] = {
        let (mut masks, mut length) = ([0; SHORT + 1], 0);
        while length <= SHORT {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let bytes = u128::from_le_bytes(*key.load(0)) & MASKS[key.len()];
    Slot { low: bytes as u64, high: (bytes >> 64) as u64 | (key.len() as u64) << 56, record }
}

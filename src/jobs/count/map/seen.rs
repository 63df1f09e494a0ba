//! The keys of the current record.

use std::hint::select_unpredictable;

use crate::jobs::masks::{SHORT, first_bytes};
use crate::tokenize::Buffer;
use crate::{Budget, PADDING, Result, Span, Text};

/// Keys are hashed this many at a time before any is looked up, so that no lookup waits for a hash.
const ROUND: usize = 256;
/// So many that the keys of a line seldom meet.
const FIRST_SLOTS: usize = 4 * ROUND;
/// Up to this many slots stay in a near cache, where a collision costs more than a spare slot.
const NEAR_SLOTS: usize = 1 << 13;
/// The top byte of `Key::high` for any other key.
const LONG: u64 = 0xFF << 56;

/// A short key is its bytes and its length; a long one is its hash, and the offset of its length and bytes.
#[derive(Clone, Copy, Default)]
struct Key {
    low: u64,
    high: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    key: Key,
    record: u64,
}

/// A set that a new record empties at no cost: a slot is in use only if it bears the current record's number.
pub(super) struct Seen {
    slots: Buffer<Slot>,
    most_slots: usize,
    long_keys: LongKeys,
    record: u64,
    count: usize,
    /// The keys that have come since a record last needed more than the first slots.
    idle: usize,
    hasher: ahash::RandomState,
    seed: Key,
    /// The keys of a round, with their hashes.
    staged: Box<[(Key, usize); ROUND]>,
}

impl Seen {
    /// A set that grows to about `memory` bytes.
    pub fn new(budget: &Budget, memory: usize) -> Self {
        let hasher = ahash::RandomState::new();
        Self {
            slots: Buffer::new(budget),
            most_slots: (memory / 2 / size_of::<Slot>()).min(u32::MAX as usize),
            long_keys: LongKeys { bytes: Buffer::new(budget), most: memory / 2, record: 0 },
            record: 0,
            count: 0,
            idle: 0,
            seed: Key { low: hasher.hash_one(0), high: hasher.hash_one(1) },
            hasher,
            staged: Box::new([Default::default(); ROUND]),
        }
    }

    /// Adds keys until a record has filled the set, and returns how many. The second number of each one's
    /// value says whether it is new in its record.
    pub fn mark(
        &mut self,
        text: Text<'_>,
        spans: &[Span],
        records: &[u64],
        values: &mut [(u64, u64)],
    ) -> Result<usize> {
        let mut done = 0;
        while done < spans.len() {
            if self.record != records[done] {
                (self.record, self.count) = (records[done], 0);
            }
            if !self.fit()? {
                break;
            }
            let end = spans.len().min(done + ROUND);
            self.stage(text, &spans[done..end]);
            done += self.probe(text, &spans[done..end], &records[done..end], &mut values[done..end])?;
            if done < end {
                break;
            }
        }
        Ok(done)
    }

    /// Sizes the slots for the current record, and says whether they have room for another round.
    fn fit(&mut self) -> Result<bool> {
        if self.long_keys.record != self.record && self.long_keys.bytes.capacity() > 2 * self.long_keys.most {
            self.long_keys.bytes = self.long_keys.bytes.clone();
        }
        let slots = self.slots.len();
        self.idle = if 4 * self.count > FIRST_SLOTS { 0 } else { self.idle + ROUND };
        if slots == 0 || slots > NEAR_SLOTS && self.idle > slots {
            self.resize(FIRST_SLOTS)?;
        } else if 2 * slots <= self.most_slots && self.count * if slots < NEAR_SLOTS { 32 } else { 4 } > slots
        {
            self.resize(2 * slots)?;
        }
        Ok(2 * (self.count + ROUND) <= self.slots.len())
    }

    #[inline(never)]
    fn stage(&mut self, text: Text<'_>, spans: &[Span]) {
        let (seed, staged) = (self.seed, &mut *self.staged);
        let (mut long, mut longs) = ([0u8; ROUND], 0);
        for (index, span) in spans.iter().enumerate() {
            let bytes = text.slice(span.range());
            let key = Key::short(bytes);
            staged[index % ROUND] = (key, key.hash(seed));
            long[longs % ROUND] = index as u8;
            longs += usize::from(bytes.len() > SHORT);
        }
        for index in long[..longs].iter().map(|&index| usize::from(index)) {
            let key = Key { low: self.hasher.hash_one(&text[spans[index].range()]), high: LONG };
            staged[index] = (key, key.hash(seed));
        }
    }

    /// As [`Self::mark`] for the staged keys. Whether one is new cannot be predicted, so for short keys
    /// nothing branches on it.
    #[inline(never)]
    fn probe(
        &mut self,
        text: Text<'_>,
        spans: &[Span],
        records: &[u64],
        values: &mut [(u64, u64)],
    ) -> Result<usize> {
        let (slots, mut current, mut count) = (&mut self.slots[..], self.record, self.count);
        let (mask, staged, values) =
            (slots.len() - 1, &self.staged[..records.len()], &mut values[..records.len()]);
        let mut done = 0;
        while done < records.len() {
            let ((key, hash), record) = (staged[done], records[done]);
            count = select_unpredictable(record == current, count, 0);
            current = record;
            let new = if key.high == LONG {
                let bytes = text.slice(spans[done].range());
                let Some(new) = self.long_keys.insert(slots, Slot { key, record }, hash, bytes)? else {
                    break;
                };
                new
            } else {
                let mut index = hash & mask;
                loop {
                    let slot = &mut slots[index];
                    // All ones if it is in use, as numbers only rise. The compiler would make a branch of a
                    // comparison, or of a shift by 63.
                    let used = ((record - 1).wrapping_sub(slot.record) as i64 >> 62) as u64;
                    if ((slot.key.low ^ key.low) | (slot.key.high ^ key.high)) & used == 0 {
                        *slot = Slot { key, record };
                        break used & 1 == 0;
                    }
                    index = (index + 1) & mask;
                }
            };
            values[done].1 = new.into();
            count += usize::from(new);
            done += 1;
        }
        (self.record, self.count) = (current, count);
        Ok(done)
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        self.slots.iter().filter(|slot| slot.record == self.record).map(|slot| slot.key)
    }

    #[cold]
    fn resize(&mut self, length: usize) -> Result<()> {
        let mut slots = self.slots.clone();
        slots.fill_to(length, Slot::default())?;
        for key in self.keys() {
            let mut index = key.hash(self.seed) & (length - 1);
            while slots[index].record == self.record {
                index = (index + 1) & (length - 1);
            }
            slots[index] = Slot { key, record: self.record };
        }
        self.slots = slots;
        Ok(())
    }

    /// Gives `each` the keys of the record that filled the set, and frees its memory.
    pub fn drain(&mut self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for key in self.keys() {
            let bytes = key.bits().to_le_bytes();
            each(self.long_keys.get(key).unwrap_or_else(|| &bytes[..bytes[SHORT].into()]))?;
        }
        (self.slots, self.long_keys.bytes) = (self.slots.clone(), self.long_keys.bytes.clone());
        Ok(())
    }
}

/// The long keys of one record, each behind its length.
struct LongKeys {
    bytes: Buffer,
    most: usize,
    record: u64,
}

impl LongKeys {
    fn get(&self, key: Key) -> Option<&[u8]> {
        let (length, rest) = self.bytes[key.high.checked_sub(LONG)? as usize..].split_first_chunk()?;
        Some(&rest[..u32::from_le_bytes(*length) as usize])
    }

    /// Whether `key` is new in `slots`, or `None` if there is no room for it.
    #[inline(never)]
    fn insert(
        &mut self,
        slots: &mut [Slot],
        mut wanted: Slot,
        hash: usize,
        key: Text<'_>,
    ) -> Result<Option<bool>> {
        let mask = slots.len() - 1;
        let mut index = hash & mask;
        while slots[index].record == wanted.record {
            if slots[index].key.low == wanted.key.low && self.get(slots[index].key) == Some(&key) {
                return Ok(Some(false));
            }
            index = (index + 1) & mask;
        }
        let kept = select_unpredictable(self.record == wanted.record, self.bytes.len(), 0);
        self.bytes.truncate(kept);
        self.record = wanted.record;
        // One key may pass the limit, which takes less memory than a sorter would for it.
        if kept > self.most {
            return Ok(None);
        }
        self.bytes.make_room(size_of::<u32>() + key.len() + PADDING)?;
        self.bytes.extend_from_slice(&(key.len() as u32).to_le_bytes());
        key.append_to(&mut self.bytes);
        wanted.key.high |= kept as u64;
        slots[index] = wanted;
        Ok(Some(true))
    }
}

impl Key {
    /// Of no use for a long key.
    #[inline(always)]
    fn short(key: Text<'_>) -> Self {
        let bytes = u128::from_le_bytes(*key.load(0)) & first_bytes(key.len());
        Self { low: bytes as u64, high: (bytes >> 64) as u64 | ((key.len() & SHORT) as u64) << 56 }
    }

    #[inline(always)]
    fn bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    #[inline(always)]
    fn hash(self, seed: Self) -> usize {
        let product = u128::from(self.low ^ seed.low) * u128::from(self.high.min(LONG) ^ seed.high);
        let folded = product as u64 ^ (product >> 64) as u64;
        // Slots are picked by the low bits, which one product leaves too regular for keys that are much alike.
        (folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Keys of 0 to 30 bytes, some of which differ only in their trailing zeros.
    fn key(number: usize) -> Vec<u8> {
        let mut key = if number < 4 { Vec::new() } else { (number / 4).to_string().into_bytes() };
        key.resize(key.len() + [0, 1, 12, 26][number % 4], 0);
        key
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default()
        })]

        /// Each record has a length and a vocabulary, which are far apart so that the set grows, fills and shrinks.
        #[test]
        fn agrees_with_a_set_for_each_record(
            shapes in prop::collection::vec((0..15u32, 1..20_000usize), 1..40),
            memory in prop::sample::select(vec![2 << 10, 128 << 10, 4 << 20]),
            batch in 1..1500usize,
        ) {
            let (mut bytes, mut spans, mut records) = (Vec::new(), Vec::new(), Vec::new());
            for (record, (scale, vocabulary)) in (1..).zip(shapes) {
                for at in 0..1usize << scale {
                    let start = bytes.len();
                    bytes.extend(key(at * at / 3 % vocabulary));
                    spans.push(Span::new(start..bytes.len()));
                    records.push(record);
                }
            }
            let text = Text::pad(&mut bytes);
            let mut seen = Seen::new(&Budget::new(64 << 20, 64 << 20, 0), memory);
            let (mut expected, mut values, mut at) = (BTreeSet::new(), vec![(1, 2); spans.len()], 0);
            while at < spans.len() {
                let end = spans.len().min(at + batch);
                let taken = seen.mark(text, &spans[at..end], &records[at..end], &mut values[at..end]).unwrap();
                for index in at..at + taken {
                    let new = expected.insert((records[index], text[spans[index].range()].to_vec()));
                    prop_assert_eq!(values[index], (1, u64::from(new)));
                }
                at += taken;
                if at < end {
                    let (record, mut drained) = (records[at], Vec::new());
                    seen.drain(|key| {
                        drained.push((record, key.to_vec()));
                        Ok(())
                    }).unwrap();
                    drained.sort();
                    prop_assert!(drained.iter().eq(expected.range((record, Vec::new())..)));
                    at = records.partition_point(|&next| next <= record);
                }
            }
        }
    }
}

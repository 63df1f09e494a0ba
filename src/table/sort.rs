//! Sorting a table by radix, most significant byte first.
//!
//! Entries are dealt back and forth between the two halves of the slots. Each digit is made of the first two
//! bytes that differ within a group, less their high bits that do not, so shared prefixes cost no pass. A group
//! whose heads are all equal loads the next 15 bytes of its keys. Groups are finished in ascending order, so a
//! spill can write each while its keys are still in the cache.

use std::ops::Range;

use super::Table;
use super::entry::{Entry, HEAD_BYTES, Head, View, differing, read_ahead};
use super::leaf::{LEAF, Leaf};
use crate::base::simd::{Kernel, Simd, prefetch};
use crate::contract::value::Value;

const MOST_DIGIT_BITS: u32 = 16;
/// Heads that agree this far have too little left to deal by.
const RELOAD_FROM: usize = 11;
/// Small buckets are joined up to this many entries.
const JOINED: u32 = 256;

/// The memory that sorting `entries` takes beside the table.
pub fn working_memory(entries: usize) -> usize {
    4 * entries.clamp(256, 1 << MOST_DIGIT_BITS) + entries / 4 + size_of::<Leaf>()
}

/// Moves the entries whose tags are `wanted` to the front, and returns how many there are.
#[inline(always)]
pub fn gather<V>(slots: &mut [Entry<V>], wanted: impl Fn(u8) -> bool) -> usize {
    let mut count = 0;
    for index in 0..slots.len() {
        read_ahead(&slots[index]);
        slots[count] = slots[index].duplicate();
        // Read last, or the compiler would copy the entry in pieces around it.
        count += usize::from(wanted(slots[index].head_byte(HEAD_BYTES) as u8));
    }
    count
}

/// Entries that are in place as a whole, and not yet among themselves.
#[derive(Clone, Copy)]
struct Group {
    start: u32,
    end: u32,
    /// The bytes that their keys share before their heads.
    depth: u32,
    in_back_half: bool,
}

impl Group {
    fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Its slots now, and those in the other half.
    fn slots(self, half: usize) -> (Range<usize>, Range<usize>) {
        let (start, end) = (self.start as usize, self.end as usize);
        let (front, back) = (start..end, start + half..end + half);
        if self.in_back_half { (back, front) } else { (front, back) }
    }
}

/// A sort under way.
#[derive(Default)]
pub struct Sorting {
    /// The lowest is on top; empty before the start too.
    groups: Vec<Group>,
    counts: Vec<u32>,
    /// The entries that are in their final place.
    pub done: usize,
}

/// Sorts until `until` entries or all are in place, or a large group has been dealt.
pub struct Advance<'a, V> {
    pub sorting: &'a mut Sorting,
    pub table: &'a mut Table<V>,
    pub until: usize,
}

impl<V: Value> Kernel for Advance<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { sorting, table, until } = self;
        let half = table.len();
        if sorting.done == 0 && sorting.groups.is_empty() {
            line_up(table);
            sorting.groups.push(Group { start: 0, end: half as u32, depth: 0, in_back_half: false });
        }
        // On the stack: an aligned allocation for each spill would fragment the heap, past the cap.
        let mut leaf = Leaf::default();
        while sorting.done < until {
            let Some(group) = sorting.groups.pop() else { break };
            if group.len() > LEAF {
                sorting.split(table, group);
                if group.len() > 1 << 20 {
                    return;
                }
                continue;
            }
            let (mut from, mut to) = group.slots(half);
            if !group.in_back_half {
                copy(&mut table.slots, from.clone(), to.clone());
                (from, to) = (to, from);
            }
            let view = View::new(&table.slots, &table.arena);
            let order = leaf.order(simd, &view, from.clone(), group.depth as usize);
            let (from, to) = sides(&mut table.slots, from, to);
            for (slot, &index) in to.iter_mut().zip(order) {
                *slot = from[usize::from(index)].duplicate();
            }
            sorting.done = group.end as usize;
        }
    }
}

/// Puts an entry for every key at the front of the slots.
#[inline(always)]
fn line_up<V: Value>(table: &mut Table<V>) {
    if table.hashed && table.short > 0 {
        gather(&mut table.slots, Head::is_short_tag);
    }
    let text = table.arena.text();
    for (slot, place) in table.slots[table.short..].iter_mut().zip(table.arena.places()) {
        *slot = Entry::stored(Head::of_stored(text.slice(place.range()), 0), place);
    }
}

#[inline(always)]
fn sides<V>(slots: &mut [Entry<V>], from: Range<usize>, to: Range<usize>) -> (&[Entry<V>], &mut [Entry<V>]) {
    let [from, to] = slots.get_disjoint_mut([from, to]).expect("the halves are apart");
    (from, to)
}

#[inline(always)]
fn copy<V>(slots: &mut [Entry<V>], from: Range<usize>, to: Range<usize>) {
    let (from, to) = sides(slots, from, to);
    copy_entries(from, to);
}

#[inline(always)]
pub fn copy_entries<V>(from: &[Entry<V>], to: &mut [Entry<V>]) {
    to.iter_mut().zip(from).for_each(|(slot, entry)| *slot = entry.duplicate());
}

impl Sorting {
    /// Takes a large group one step further.
    #[inline(always)]
    fn split<V: Value>(&mut self, table: &mut Table<V>, group: Group) {
        let (from, to) = group.slots(table.len());
        let first = table.slots[from.start].head();
        let differing = differing(&table.slots[from.clone()]);
        let agreed = (differing.trailing_zeros() as usize / 8).min(HEAD_BYTES);
        if agreed >= RELOAD_FROM && first.goes_on() && differing >> 120 == 0 {
            let depth = group.depth as usize + agreed;
            reload(&mut table.slots[from], table.arena.text(), depth);
            self.groups.push(Group { depth: depth as u32, ..group });
        } else if differing == 0 {
            if group.in_back_half {
                copy(&mut table.slots, from, to);
            }
            self.done = group.end as usize;
        } else {
            let (from, to) = sides(&mut table.slots, from, to);
            self.deal(from, to, Digit::new(differing, group.len()));
            self.stack_buckets(Group { in_back_half: !group.in_back_half, ..group });
        }
    }

    /// Leaves the end of each bucket in `counts`.
    #[inline(always)]
    fn deal<V>(&mut self, from: &[Entry<V>], to: &mut [Entry<V>], digit: Digit) {
        self.counts.clear();
        self.counts.resize(digit.values, 0);
        let counts = &mut self.counts[..digit.values];
        for entry in from {
            read_ahead(entry);
            counts[digit.of(entry)] += 1;
        }
        let mut start = 0;
        for count in counts.iter_mut() {
            start += std::mem::replace(count, start);
        }
        for entry in from {
            read_ahead(entry);
            let next = &mut counts[digit.of(entry)];
            let slot = *next as usize;
            *next += 1;
            to[slot] = entry.duplicate();
            // No hardware follows hundreds of streams of writes.
            prefetch(to.as_ptr().wrapping_add(slot).wrapping_byte_add(96));
        }
    }

    /// Small neighbours make one group, because each leaf has a cost of its own.
    #[inline(always)]
    fn stack_buckets(&mut self, whole: Group) {
        let (bottom, mut start, mut last) = (self.groups.len(), 0, 0);
        let part = |start, end| Group { start: whole.start + start, end: whole.start + end, ..whole };
        for &end in &self.counts {
            if end - start > JOINED {
                if last > start {
                    self.groups.push(part(std::mem::replace(&mut start, last), last));
                }
                if end - start > JOINED {
                    self.groups.push(part(std::mem::replace(&mut start, end), end));
                }
            }
            last = end;
        }
        if last > start {
            self.groups.push(part(start, last));
        }
        self.groups[bottom..].reverse();
    }
}

#[inline(always)]
fn reload<V>(entries: &mut [Entry<V>], arena: crate::base::text::Text<'_>, depth: usize) {
    const AHEAD: usize = 32;
    let fetch = |entry: &Entry<V>| {
        let next = arena.as_ptr().wrapping_add(entry.place().start as usize + depth);
        prefetch(next);
        prefetch(next.wrapping_add(HEAD_BYTES));
    };
    entries.iter().take(AHEAD).for_each(fetch);
    for index in 0..entries.len() {
        entries.get(index + AHEAD).map(fetch);
        let place = entries[index].place();
        entries[index] = Entry::stored(Head::of_stored(arena.slice(place.range()), depth), place);
    }
}

/// Which bits of a head choose its bucket.
#[derive(Clone, Copy)]
struct Digit {
    high: usize,
    high_mask: usize,
    low: usize,
    low_mask: usize,
    low_bits: u32,
    dropped_bits: u32,
    values: usize,
}

impl Digit {
    /// No more values than entries, unless one byte needs them.
    #[inline(always)]
    fn new(differing: u128, entries: usize) -> Self {
        let high = differing.trailing_zeros() as usize / 8;
        let low = ((differing >> (8 * high) >> 8).trailing_zeros() as usize / 8 + high + 1).min(16);
        let head = Head::from_bits(differing);
        let bits = |at: usize| head.bytes().get(at).map_or(0, |byte| 8 - byte.leading_zeros());
        let (high_bits, low_bits) = (bits(high), bits(low));
        let kept = entries.ilog2().min(MOST_DIGIT_BITS).clamp(high_bits, high_bits + low_bits);
        let (high_mask, low_mask) = ((1 << high_bits) - 1, (1 << low_bits) - 1);
        let dropped_bits = high_bits + low_bits - kept;
        Self { high, high_mask, low, low_mask, low_bits, dropped_bits, values: 1 << kept }
    }

    #[inline(always)]
    fn of<V>(self, entry: &Entry<V>) -> usize {
        let (high, low) =
            (entry.head_byte(self.high) & self.high_mask, entry.head_byte(self.low) & self.low_mask);
        (high << self.low_bits | low) >> self.dropped_bits
    }
}

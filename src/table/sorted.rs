//! Reading a table in order: into a run, or as a source of a merge.

use std::ops::Range;
use std::sync::Arc;

use super::Table;
use super::entry::{HEAD_BYTES, View};
use super::sort::{Advance, Sorting};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, dispatch};
use crate::base::size::KIB;
use crate::contract::combiner::Combiner;
use crate::contract::value::Value;
use crate::run::{self, Mark, Shape, Source, Unpacker};

/// Entries sorted at a time by a spill: few enough that their keys are still cached when they are written.
const STEP: usize = 2048;
/// A block that never leaves memory need only fit the first cache.
const MEMORY_BLOCK: usize = 8 * KIB;

/// Takes a block, and how much its first key shares with the key before it.
pub type BlockTaker<'a> = &'a mut dyn FnMut(&[u8], usize) -> Result<()>;

/// Appends entries to `block` until it has `size` bytes, combining neighbours with equal keys. Returns the index
/// of the next entry, and how many it wrote.
struct Encode<'a, V, C> {
    table: &'a Table<V>,
    entries: Range<usize>,
    block: &'a mut Vec<u8>,
    size: usize,
    combiner: &'a C,
}

impl<V: Value, C: Combiner<V>> Kernel for Encode<'_, V, C> {
    type Output = Result<(usize, usize)>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { table, entries: Range { start: mut next, end }, block: taken, size, combiner } = self;
        // A local keeps its length in a register.
        let mut block = std::mem::take(taken);
        let view = View::new(&table.slots, &table.arena);
        let (mut key, mut written, fetch) = (view.key(next), 0, table.arena.count() > 0);
        let mut shared = if block.is_empty() { 0 } else { simd.shared_prefix(view.key(next - 1), key) };
        while next < end && block.len() < size {
            if fetch {
                view.prefetch(next + 64);
            }
            run::put_key(&mut block, key, shared);
            let mut value = view.value(next)?;
            next += 1;
            while next < end {
                let following = view.key(next);
                shared = simd.shared_prefix(key, following);
                key = following;
                // A value that owns memory could outgrow the block, so only the last merge combines it.
                if !C::COMBINES || std::mem::needs_drop::<V>() || shared < key.len() {
                    break;
                }
                combiner.combine(&mut value, view.value(next)?)?;
                next += 1;
            }
            value.encode(&mut block);
            written += 1;
        }
        *taken = block;
        Ok((next, written))
    }
}

impl<V: Value> Table<V> {
    pub fn longest_key(&self) -> usize {
        self.arena.largest().max(HEAD_BYTES)
    }

    /// Writes the table out as blocks and empties it. Returns how many entries it wrote.
    pub fn drain<C: Combiner<V>>(
        &mut self,
        context: &Context,
        combiner: &C,
        full: bool,
        take: BlockTaker<'_>,
    ) -> Result<usize> {
        let (mut sorting, mut blocks) = (Sorting::default(), Blocks::new(context));
        while blocks.next < self.len() {
            context.check_cancelled()?;
            let until = sorting.done + STEP;
            dispatch(Advance { sorting: &mut sorting, table: self, until });
            blocks.write(self, sorting.done, combiner, take)?;
        }
        self.reset::<C>(blocks.written, full)?;
        Ok(blocks.written)
    }

    /// Sorts the table, and gives back the memory that only filling and sorting need.
    pub fn seal<C: Combiner<V>>(mut self, context: &Context, combiner: Arc<C>) -> Result<SortedTable<V, C>> {
        let mut sorting = Sorting::default();
        while sorting.done < self.len() {
            context.check_cancelled()?;
            let until = sorting.done + 256 * STEP;
            dispatch(Advance { sorting: &mut sorting, table: &mut self, until });
        }
        drop(sorting);
        let slots = self.slots.keep(self.short + self.arena.count());
        self.arena.set_limit(self.arena.limit_for(0).unwrap_or(usize::MAX).min(self.arena.limit()));
        self.share.hold(slots + self.arena.limit());
        Ok(SortedTable { table: self, combiner })
    }
}

/// Cuts the sorted part of a table into blocks.
struct Blocks {
    block: Vec<u8>,
    size: usize,
    /// The first entry of the block, and the first that is not in it.
    first: usize,
    next: usize,
    written: usize,
}

impl Blocks {
    fn new(context: &Context) -> Self {
        let size = context.sizing().block_size;
        Self { block: Vec::with_capacity(size + size / 8), size, first: 0, next: 0, written: 0 }
    }

    fn write<V: Value, C: Combiner<V>>(
        &mut self,
        table: &Table<V>,
        end: usize,
        combiner: &C,
        take: BlockTaker<'_>,
    ) -> Result<()> {
        while self.next < end {
            let (block, size) = (&mut self.block, self.size);
            let (next, written) = dispatch(Encode { table, entries: self.next..end, block, size, combiner })?;
            (self.next, self.written) = (next, self.written + written);
            if self.block.len() >= size || next == table.len() {
                take(&self.block, shared_with_previous(table, self.first))?;
                self.block.clear();
                self.first = next;
            }
        }
        Ok(())
    }
}

fn shared_with_previous<V: Value>(table: &Table<V>, index: usize) -> usize {
    let view = View::new(&table.slots, &table.arena);
    index.checked_sub(1).map_or(0, |previous| run::shared_prefix(view.key(previous), view.key(index)))
}

/// A table that stays in memory for the merge. A position in it is the index of an entry.
pub struct SortedTable<V, C> {
    table: Table<V>,
    combiner: Arc<C>,
}

impl<V: Value, C: Combiner<V>> SortedTable<V, C> {
    /// Writes the table out as blocks, and returns how many entries it wrote.
    pub fn drain(&self, context: &Context, take: BlockTaker<'_>) -> Result<usize> {
        let mut blocks = Blocks::new(context);
        blocks.write(&self.table, self.table.len(), &*self.combiner, take)?;
        Ok(blocks.written)
    }

    fn entry_bytes(&self) -> usize {
        (self.table.arena.used() + 10 * self.table.short).div_ceil(self.table.len()).max(1)
    }
}

impl<V: Value, C: Combiner<V>> Source for SortedTable<V, C> {
    fn shape(&self) -> Shape {
        let (entries, longest_key) = (self.table.len() as u64, self.table.longest_key());
        let largest_block = MEMORY_BLOCK + longest_key + 2 * size_of::<V>() + 32;
        Shape { entries, raw_bytes: entries * self.entry_bytes() as u64, longest_key, largest_block }
    }

    fn load(&self, position: u64, block: &mut Vec<u8>, _: &mut Unpacker) -> Result<Option<u64>> {
        let (table, combiner) = (&self.table, &*self.combiner);
        let entries = position as usize..table.len();
        block.clear();
        if entries.is_empty() {
            return Ok(None);
        }
        let (next, _) = dispatch(Encode { table, entries, block, size: MEMORY_BLOCK, combiner })?;
        Ok(Some(next as u64))
    }

    fn marks(&self, position: u64, marks: &mut Vec<Mark>, _: &mut Unpacker) -> Result<Option<u64>> {
        let (index, step) = (position as usize, MEMORY_BLOCK.div_ceil(self.entry_bytes()));
        if index >= self.table.len() {
            return Ok(None);
        }
        let key = View::new(&self.table.slots, &self.table.arena).key(index);
        let shared = shared_with_previous(&self.table, index);
        marks.extend(Mark::new(&key, shared, position, (step * self.entry_bytes()) as u64));
        Ok(Some((index + step) as u64))
    }
}

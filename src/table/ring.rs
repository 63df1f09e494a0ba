//! The slots of a table while it is hashed: a search starts where a hash says, and goes round.

use std::hint::select_unpredictable;

use super::entry::Entry;
use crate::base::simd::prefetch;

/// A slot as an offset in bytes, which spares each use a multiplication.
#[derive(Clone, Copy, Default)]
pub struct Slot(u32);

pub struct Ring<'a, V>(&'a mut [Entry<V>]);

impl<'a, V> Ring<'a, V> {
    const STEP: u32 = size_of::<Entry<V>>() as u32;
    pub const MOST_SLOTS: usize = (u32::MAX / Self::STEP) as usize;

    #[inline(always)]
    pub fn new(slots: &'a mut [Entry<V>]) -> Self {
        assert!((1..=Self::MOST_SLOTS).contains(&slots.len()));
        Self(slots)
    }

    /// Where the search for a hash of 32 bits starts.
    #[inline(always)]
    pub fn home(&self, hash: u64) -> Slot {
        Slot((((hash & 0xffff_ffff) * u64::from(self.0.len() as u32)) >> 32) as u32 * Self::STEP)
    }

    #[inline(always)]
    pub fn after(&self, slot: Slot) -> Slot {
        let next = slot.0 + Self::STEP;
        Slot(select_unpredictable(next == self.0.len() as u32 * Self::STEP, 0, next))
    }

    /// # Safety
    /// `slot` came from this ring.
    #[inline(always)]
    pub unsafe fn at(&mut self, slot: Slot) -> &mut Entry<V> {
        debug_assert!((slot.0 as usize) < size_of_val(self.0));
        // SAFETY: `home` and `after` give the offsets of entries alone.
        unsafe { &mut *self.0.as_mut_ptr().byte_add(slot.0 as usize) }
    }

    /// Puts an entry in the first empty slot from its home.
    #[inline(always)]
    pub fn put(&mut self, hash: u64, entry: Entry<V>) {
        let mut slot = self.home(hash);
        // SAFETY: each slot comes from this ring.
        unsafe {
            while !self.at(slot).head().is_empty() {
                slot = self.after(slot);
            }
            *self.at(slot) = entry;
        }
    }

    /// Asks for the memory that lies `bytes` past `slot`.
    #[inline(always)]
    pub fn prefetch(&self, slot: Slot, bytes: usize) {
        prefetch(self.0.as_ptr().wrapping_byte_add(slot.0 as usize + bytes));
    }
}

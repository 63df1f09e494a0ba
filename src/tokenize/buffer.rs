//! Working room that counts against the budget.

use std::ops::{Deref, DerefMut};

use crate::base::error::Result;
use crate::base::memory::{Budget, Reservation};

/// A buffer of more bytes than this held something oversized, and is given back.
const KEPT_BYTES: usize = 1 << 20;

/// A vector whose capacity is reserved from a [`Budget`]. Call [`Buffer::make_room`] before adding to it.
///
/// A clone is empty.
pub struct Buffer<T = u8> {
    items: Vec<T>,
    budget: Budget,
    held: Reservation,
}

impl<T> Buffer<T> {
    /// An empty buffer.
    pub fn new(budget: &Budget) -> Self {
        Self { items: Vec::new(), budget: budget.clone(), held: budget.empty() }
    }

    /// Makes room for `more` items.
    #[inline]
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        if more <= self.items.capacity() - self.items.len() { Ok(()) } else { self.grow(more) }
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<()> {
        let length = self.items.len();
        let capacity = (length + more).max(length + length / 4).next_multiple_of(256);
        self.held.resize(capacity * size_of::<T>(), "the tokens of a chunk")?;
        self.items.reserve_exact(capacity - length);
        Ok(())
    }

    /// Empties it, and frees it if it has grown large.
    #[inline]
    pub fn reset(&mut self) {
        self.items.clear();
        if self.held.bytes() > KEPT_BYTES {
            *self = self.clone();
        }
    }

    /// If it has grown large, frees all but the first `kept` items.
    pub(super) fn shrink(&mut self, kept: usize) {
        if self.held.bytes() > KEPT_BYTES.max(2 * kept * size_of::<T>()) {
            self.items.truncate(kept);
            self.items.shrink_to_fit();
            self.held.shrink(self.items.capacity() * size_of::<T>());
        }
    }

    /// Adds copies of `filler` until it has at least `length` items.
    pub fn fill_to(&mut self, length: usize, filler: T) -> Result<()>
    where
        T: Clone,
    {
        if length > self.items.len() {
            self.make_room(length - self.items.len())?;
            self.items.resize(length, filler);
        }
        Ok(())
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self::new(&self.budget)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

//! Where a table keeps the entries that do not fit a slot, end to end.
//!
//! Each is the length of its key in four bytes, its value, and its key. A value that owns memory is encoded
//! behind the key instead, with its length in the value's place.

use std::marker::PhantomData;
use std::mem::needs_drop;

use crate::base::error::{Error, Result};
use crate::base::memory::Region;
use crate::base::simd::prefetch;
use crate::base::text::{PADDING, Span, Text};
use crate::contract::value::Value;

pub struct Arena<V> {
    region: Region,
    used: usize,
    /// The bytes that may become resident.
    limit: usize,
    count: usize,
    /// The most bytes of key and encoded value in one entry.
    largest: usize,
    values: PhantomData<V>,
}

impl<V: Value> Arena<V> {
    /// The bytes before each key.
    pub const HEADER: usize = 4 + if needs_drop::<V>() { 4 } else { size_of::<V>() };

    /// An arena that can grow to `most` bytes, and has room for none yet.
    pub fn new(most: usize, huge_from: usize) -> Result<Self> {
        let region = Region::new(most.min(u32::MAX as usize - 0xffff), huge_from)?;
        Ok(Self { region, used: 0, limit: 0, count: 0, largest: 0, values: PhantomData })
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn largest(&self) -> usize {
        self.largest
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes that may still be added, headers included.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used + PADDING)
    }

    /// The limit that leaves `room`, if the arena can grow so far.
    pub fn limit_for(&self, room: usize) -> Option<usize> {
        let bytes = self.used + room + PADDING;
        (bytes <= self.region.len()).then(|| self.region.resident(bytes))
    }

    /// Takes a limit that [`Self::limit_for`] gave.
    pub fn set_limit(&mut self, limit: usize) {
        if limit < self.limit {
            self.region.release_after(limit);
        }
        self.limit = limit;
    }

    pub fn clear(&mut self) {
        (self.used, self.count, self.largest) = (0, 0, 0);
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        Text::new(&self.region, self.used)
    }

    /// Writes the header of an entry, and returns where its key starts.
    #[inline(always)]
    fn begin(&mut self, key: usize, value: &V, encoded: usize) -> usize {
        let start = self.used + Self::HEADER;
        let (length, rest) = self.region[self.used..start].split_at_mut(4);
        length.copy_from_slice(&(key as u32).to_ne_bytes());
        if needs_drop::<V>() {
            rest.copy_from_slice(&(encoded as u32).to_ne_bytes());
        } else {
            // SAFETY: `rest` has the size of a value.
            unsafe { rest.as_mut_ptr().cast::<V>().write_unaligned(value.clone()) };
        }
        self.used = start + key + encoded;
        self.count += 1;
        self.largest = self.largest.max(key + encoded);
        start
    }

    /// Adds an entry whose value owns nothing, and returns the place of its key.
    #[inline(always)]
    pub fn push(&mut self, key: Text<'_>, value: &V) -> Span {
        let start = self.begin(key.len(), value, 0);
        prefetch(self.region.as_ptr().wrapping_add(start + 4096));
        let room = &mut self.region[start..start + key.len() + PADDING];
        key.for_each_pair(
            #[inline(always)]
            |first, second| {
                room[first..][..64].copy_from_slice(key.load::<64>(first));
                room[second..][..64].copy_from_slice(key.load::<64>(second));
            },
        );
        Span::new(start..start + key.len())
    }

    /// Adds any entry. `encoded` is empty unless the value owns memory.
    pub fn push_any(&mut self, key: &[u8], value: &V, encoded: &[u8]) {
        let start = self.begin(key.len(), value, encoded.len());
        self.region[start..][..key.len()].copy_from_slice(key);
        self.region[start + key.len()..self.used].copy_from_slice(encoded);
    }

    #[inline(always)]
    fn number(&self, at: usize) -> usize {
        u32::from_ne_bytes(*self.text().load(at)) as usize
    }

    /// The place of the key that starts at `start`.
    #[inline(always)]
    fn place(&self, start: usize) -> Span {
        Span::new(start..start + self.number(start - Self::HEADER))
    }

    /// Asks for the value and the key at `place`, with what vectors read past its end.
    #[inline(always)]
    pub fn prefetch(&self, place: Span) {
        let (start, end) = (place.start as usize, place.end as usize);
        for offset in [start.wrapping_sub(size_of::<V>()), start + 56, end + 56] {
            prefetch(self.region.as_ptr().wrapping_add(offset));
        }
    }

    /// Changes the value of the key at `place`.
    ///
    /// # Safety
    /// [`Self::push`] returned `place` since the arena was last cleared.
    #[inline(always)]
    pub unsafe fn update(&mut self, place: Span, change: impl FnOnce(&mut V) -> Result<()>) -> Result<()> {
        let start = place.start as usize;
        let stored = self.region[start - size_of::<V>()..start].as_mut_ptr().cast::<V>();
        // SAFETY: a value that owns nothing was written there.
        unsafe {
            let mut value = stored.read_unaligned();
            change(&mut value).map(|()| stored.write_unaligned(value))
        }
    }

    pub fn decode_value(&self, key: Span) -> Result<V> {
        let mut encoded = &self.region[key.end as usize..][..self.number(key.start as usize - 4)];
        V::decode(&mut encoded).ok_or_else(|| Error::task("a value does not decode as it was encoded"))
    }

    /// The place of every key, in the order of arrival.
    #[inline(always)]
    pub fn places(&self) -> impl Iterator<Item = Span> {
        let mut next = 0;
        (0..self.count).map(move |_| {
            prefetch(self.region.as_ptr().wrapping_add(next + 2048));
            let place = self.place(next + Self::HEADER);
            next = place.end as usize + if needs_drop::<V>() { self.number(next + 4) } else { 0 };
            place
        })
    }
}

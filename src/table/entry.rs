//! The entries of a table, and the array that holds them.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use super::arena::Arena;
use crate::base::error::Result;
use crate::base::memory::Region;
use crate::base::text::{PADDING, Span, Text, low_bytes};

/// The bytes of a key that a head holds.
pub const HEAD_BYTES: usize = 15;

/// Set in the tag of an entry whose key is in the arena.
const IN_ARENA: u8 = 1;
/// The tag of a key that goes on behind its head.
const GOES_ON: u8 = 2 * (HEAD_BYTES as u8 + 2) + IN_ARENA;

/// Up to 15 bytes of a key padded with zeros, then a tag of `2 * (length + 1)`. Heads order as their keys do,
/// and a head of zeros marks an empty slot.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
#[repr(C, align(8))]
pub struct Head([u8; 16]);

impl Head {
    /// The head of the `length` bytes at `start`. For a longer key it says that the key is in the arena.
    #[inline(always)]
    pub fn of(text: Text<'_>, start: usize, length: usize) -> Self {
        Self::of_bytes(text.load(start), length.min(HEAD_BYTES + 1) as u8)
    }

    /// As [`Self::of`], for the first `bytes` and a `length` that is cut to 16.
    #[inline(always)]
    pub fn of_bytes(bytes: &[u8; 16], length: u8) -> Self {
        /// The mask and the tag for any byte, so that looking one up needs no check.
        static FORMS: [[u128; 2]; 256] = {
            let mut forms = [[low_bytes(HEAD_BYTES), (GOES_ON as u128) << 120]; 256];
            let mut length = 0;
            while length <= HEAD_BYTES {
                forms[length] = [low_bytes(length), (2 * (length as u128 + 1)) << 120];
                length += 1;
            }
            forms
        };
        let [mask, tag] = FORMS[usize::from(length)];
        Self::from_bits(u128::from_le_bytes(*bytes) & mask | tag)
    }

    /// The head of a key in the arena, from `depth` bytes in.
    #[inline(always)]
    pub fn of_stored(key: Text<'_>, depth: usize) -> Self {
        Self::from_bits(Self::of(key, depth, key.len() - depth).bits() | u128::from(IN_ARENA) << 120)
    }

    /// What stands for a long key while the table is hashed.
    #[inline(always)]
    pub fn link(hash: u64, length: usize) -> Self {
        Self::from_bits(u128::from(hash) | u128::from(length as u32) << 64 | u128::from(GOES_ON) << 120)
    }

    #[inline(always)]
    pub fn from_bits(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    #[inline(always)]
    pub fn bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    #[inline(always)]
    pub fn words(&self) -> [u64; 2] {
        let words = self.0.as_chunks().0;
        [u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1])]
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8; 16] {
        &self.0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0[HEAD_BYTES] == 0
    }

    #[inline(always)]
    pub fn in_arena(self) -> bool {
        self.0[HEAD_BYTES] & IN_ARENA != 0
    }

    /// Whether the entry with this tag holds a key and its value.
    #[inline(always)]
    pub fn is_short_tag(tag: u8) -> bool {
        (tag != 0) & (tag & IN_ARENA == 0)
    }

    #[inline(always)]
    pub fn goes_on(self) -> bool {
        self.0[HEAD_BYTES] == GOES_ON
    }
}

/// A short key with its value, or the head of a key in the arena with its place there.
///
/// Only values that own nothing are put in an entry, so entries are moved as plain bytes and never dropped.
#[repr(C)]
pub struct Entry<V> {
    head: Head,
    /// `value` if the head is neither empty nor in the arena.
    payload: Payload<V>,
}

union Payload<V> {
    value: ManuallyDrop<V>,
    place: Span,
}

impl<V> Entry<V> {
    /// An entry that holds its key and value.
    #[inline(always)]
    pub fn short(head: Head, value: V) -> Self {
        debug_assert!(!std::mem::needs_drop::<V>());
        // Bytes that a small value leaves free are read as the padding of its key.
        let mut payload = Payload { place: Span::default() };
        payload.value = ManuallyDrop::new(value);
        Self { head, payload }
    }

    #[inline(always)]
    pub fn vacant() -> Self {
        Self { head: Head::default(), payload: Payload { place: Span::default() } }
    }

    #[inline(always)]
    pub fn stored(head: Head, place: Span) -> Self {
        debug_assert!(head.in_arena());
        Self { head, payload: Payload { place } }
    }

    #[inline(always)]
    pub fn head(&self) -> Head {
        self.head
    }

    /// Eight bytes of the head from `at`, as a number that orders as they do.
    #[inline(always)]
    pub fn head_word(&self, at: usize) -> u64 {
        u64::from_be_bytes(*self.head.0[at.min(8)..].first_chunk().expect("a head has 16 bytes"))
    }

    #[inline(always)]
    pub fn head_byte(&self, at: usize) -> usize {
        self.head.0[at % 16].into()
    }

    #[inline(always)]
    pub fn duplicate(&self) -> Self {
        // SAFETY: an entry owns nothing.
        unsafe { std::ptr::read(self) }
    }

    /// The value of a short key.
    ///
    /// # Safety
    /// The head is neither empty nor in the arena.
    #[inline(always)]
    pub unsafe fn value_mut(&mut self) -> &mut V {
        // SAFETY: the caller vouches for the head.
        unsafe { &mut self.payload.value }
    }

    /// Where the key is in the arena; an empty span for a short key.
    #[inline(always)]
    pub fn place(&self) -> Span {
        let (place, none) = (&raw const self.payload.place, &Span { start: 0, end: 0 });
        // SAFETY: the payload is a place when the head says so.
        unsafe { *select_unpredictable(self.head.in_arena(), place, none) }
    }
}

/// Asks for what a pass over entries will reach soon after `entry`. Hardware stops at the end of each page.
#[inline(always)]
pub fn read_ahead<V>(entry: &Entry<V>) {
    crate::base::simd::prefetch(std::ptr::from_ref(entry).wrapping_byte_add(6000));
}

/// The bits that are not the same in all the heads of `entries`.
#[inline(always)]
pub fn differing<V>(entries: &[Entry<V>]) -> u128 {
    let first = entries[0].head.bits();
    entries.iter().inspect(|entry| read_ahead(*entry)).fold(0, |bits, entry| bits | entry.head.bits() ^ first)
}

/// An array of entries, all empty at first, with [`PADDING`] behind it.
pub struct Slots<V> {
    region: Region,
    count: usize,
    values: PhantomData<V>,
}

impl<V> Slots<V> {
    pub fn new(count: usize) -> Result<Self> {
        const { assert!(align_of::<V>() <= 4096, "slots are aligned to a page at most") };
        Ok(Self { region: Region::new(Self::bytes(count), 0)?, count, values: PhantomData })
    }

    pub const fn bytes(count: usize) -> usize {
        count * size_of::<Entry<V>>() + PADDING
    }

    /// Readies new slots for hashing, which reads each before it writes it.
    pub fn populate(&self) {
        self.region.populate();
    }

    /// Empties every slot.
    pub fn clear(&mut self) {
        self.region.fill(0);
    }

    /// Gives back the memory of all but the first `count`, and returns how much stays.
    pub fn keep(&mut self, count: usize) -> usize {
        self.region.release_after(Self::bytes(count));
        self.count = count.min(self.count);
        self.region.resident(Self::bytes(count))
    }
}

impl<V> std::ops::Deref for Slots<V> {
    type Target = [Entry<V>];

    #[inline(always)]
    fn deref(&self) -> &[Entry<V>] {
        // SAFETY: the region is aligned to a page, holds `count` entries, and zeros are a valid entry.
        unsafe { std::slice::from_raw_parts(self.region.as_ptr().cast(), self.count) }
    }
}

impl<V> std::ops::DerefMut for Slots<V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Entry<V>] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.region.as_mut_ptr().cast(), self.count) }
    }
}

/// Reads the keys and values of entries that are no longer hashed.
pub struct View<'a, V> {
    slots: &'a [Entry<V>],
    region: *const u8,
    arena: &'a Arena<V>,
    stored: *const u8,
}

impl<'a, V: crate::contract::value::Value> View<'a, V> {
    /// Every place in `slots` must be one that `arena` gave out since it was last cleared.
    #[inline(always)]
    pub(super) fn new(slots: &'a Slots<V>, arena: &'a Arena<V>) -> Self {
        Self { slots, region: slots.region.as_ptr(), arena, stored: arena.text().as_ptr() }
    }

    #[inline(always)]
    pub fn entries(&self) -> &'a [Entry<V>] {
        self.slots
    }

    /// The whole key, found without a branch: short and long keys alternate at random.
    #[inline(always)]
    pub fn key(&self, index: usize) -> Text<'a> {
        let entry = &self.slots[index];
        let (place, in_arena) = (entry.place(), entry.head.in_arena());
        let start = select_unpredictable(
            in_arena,
            self.stored.wrapping_add(place.start as usize),
            self.region.wrapping_add(index * size_of::<Entry<V>>()),
        );
        let short = (entry.head_byte(HEAD_BYTES) / 2).saturating_sub(1);
        let length = select_unpredictable(in_arena, (place.end - place.start) as usize, short);
        // SAFETY: the key lies within the slots or the arena, and each ends in padding.
        Text::new(unsafe { std::slice::from_raw_parts(start, length + PADDING) }, length)
    }

    #[inline(always)]
    pub fn value(&self, index: usize) -> Result<V> {
        let entry = &self.slots[index];
        if std::mem::needs_drop::<V>() {
            return self.arena.decode_value(entry.place());
        }
        assert!(!entry.head.is_empty());
        let stored = self.stored.wrapping_add(entry.place().start as usize).wrapping_sub(size_of::<V>());
        let held = (&raw const entry.payload).cast();
        let value = select_unpredictable(entry.head.in_arena(), stored, held).cast::<ManuallyDrop<V>>();
        // SAFETY: the value is in the entry or just before the key in the arena, and this copy is only cloned.
        Ok(V::clone(&*unsafe { value.read_unaligned() }))
    }

    /// Starts fetching the key of the entry at `index`, if there is one.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        if let Some(entry) = self.slots.get(index) {
            self.arena.prefetch(entry.place());
        }
    }
}

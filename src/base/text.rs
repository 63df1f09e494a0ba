//! Bytes with room behind them, so that vector loads need no tail case.

use std::ops::{Deref, Range};

/// Readable bytes, of any value, that follow every [`Text`].
pub const PADDING: usize = 64;

/// The mask of the first `count` bytes, at most 15, of a little-endian number.
pub(crate) const fn low_bytes(count: usize) -> u128 {
    (1 << (8 * count)) - 1
}

/// A byte string followed by at least [`PADDING`] readable bytes. It derefs to the string alone.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    padded: &'a [u8],
    length: usize,
}

impl<'a> Text<'a> {
    /// The first `length` bytes of `padded`.
    ///
    /// # Panics
    /// If fewer than [`PADDING`] bytes follow them.
    #[inline(always)]
    pub fn new(padded: &'a [u8], length: usize) -> Self {
        assert!(length <= padded.len() && padded.len() - length >= PADDING, "text lacks its padding");
        Self { padded, length }
    }

    /// Appends the padding to `buffer`, and returns what it held before.
    pub fn pad(buffer: &'a mut Vec<u8>) -> Self {
        let length = buffer.len();
        buffer.extend_from_slice(&[0; PADDING]);
        Self::new(buffer, length)
    }

    /// The string.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: `new` checked `length`, and `slice` keeps within it.
        unsafe { self.padded.get_unchecked(..self.length) }
    }

    /// The string and its padding.
    #[inline(always)]
    pub fn padded(self) -> &'a [u8] {
        self.padded
    }

    /// A part of the string.
    ///
    /// # Panics
    /// If `range` is not within the string.
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.length, "range outside the text");
        // SAFETY: the start is within the string, as just checked.
        Self { padded: unsafe { self.padded.get_unchecked(range.start..) }, length: range.end - range.start }
    }

    /// The `N` bytes from `offset`, which may reach into the padding.
    ///
    /// # Panics
    /// If `offset` is past the end of the string.
    #[inline(always)]
    pub fn load<const N: usize>(self, offset: usize) -> &'a [u8; N] {
        const { assert!(N <= PADDING) };
        assert!(offset <= self.length, "offset outside the text");
        // SAFETY: `PADDING` bytes follow the end of the string, and `N` is no more.
        unsafe { &*self.padded.as_ptr().add(offset).cast() }
    }

    /// Passes on the index and the first 16 bytes of each span, having checked all their bounds at once.
    ///
    /// # Panics
    /// If a span is not within the string.
    #[inline(always)]
    pub(crate) fn load_each<const N: usize>(self, spans: &[Span; N], mut each: impl FnMut(usize, &[u8; 16])) {
        let furthest = spans.iter().fold(0, |furthest, span| span.start.max(span.end).max(furthest));
        assert!(furthest as usize <= self.length, "span outside the text");
        for (index, span) in spans.iter().enumerate() {
            // SAFETY: the start is within the string, which `PADDING` bytes follow.
            each(index, unsafe { &*self.padded.as_ptr().add(span.start as usize).cast() });
        }
    }

    /// Passes on the offsets of blocks of 64 bytes that cover the string, two at a time. They overlap rather than
    /// pass its end, unless it is shorter than one. So strings up to 128 bytes take one path.
    #[inline(always)]
    pub(crate) fn for_each_pair(self, mut each: impl FnMut(usize, usize)) {
        let last = self.length.saturating_sub(64);
        each(0, last.min(64));
        let mut offset = 128;
        while offset < self.length {
            std::hint::cold_path();
            each(last.min(offset), last.min(offset + 64));
            offset += 128;
        }
    }

    /// Appends the string to `out` in whole vectors, which beats `memcpy` on short strings.
    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        out.reserve(self.length + PADDING);
        // SAFETY: both sides have `PADDING` bytes past `length`, and the first `length` get written.
        unsafe {
            copy_padded(self.padded.as_ptr(), out.as_mut_ptr().add(out.len()), self.length);
            out.set_len(out.len() + self.length);
        }
    }

    /// Copies the string to the front of `out`, and garbage to the [`PADDING`] bytes behind it.
    ///
    /// # Panics
    /// If `out` is too short for both.
    #[inline(always)]
    pub(crate) fn copy_to(self, out: &mut [u8]) {
        assert!(self.length + PADDING <= out.len(), "no room for the text");
        // SAFETY: both sides have `PADDING` bytes past `length`.
        unsafe { copy_padded(self.padded.as_ptr(), out.as_mut_ptr(), self.length) }
    }
}

/// # Safety
/// Both pointers are valid for `length + PADDING` bytes, and do not overlap.
#[inline(always)]
unsafe fn copy_padded(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: neither copy passes `length + PADDING`.
    unsafe {
        to.copy_from_nonoverlapping(from, PADDING);
        if length > PADDING {
            to.copy_from_nonoverlapping(from, length);
        }
    }
}

impl Deref for Text<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

/// A [`Text`] that owns its bytes, and so need not check for its padding each time it is read.
pub(crate) struct OwnedText {
    /// At least `length` and the padding.
    padded: Vec<u8>,
    length: usize,
}

impl OwnedText {
    /// An empty string that can take `room` bytes.
    pub fn with_room(room: usize) -> Self {
        Self { padded: vec![0; room + PADDING], length: 0 }
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        Text { padded: &self.padded, length: self.length }
    }

    /// Keeps `kept` bytes and puts `rest` behind them, if there is room.
    #[inline(always)]
    pub fn splice(&mut self, kept: u32, rest: Text<'_>) -> Option<()> {
        let length = (kept as usize).saturating_add(rest.length);
        if length > self.padded.len() - PADDING {
            return None;
        }
        // SAFETY: both sides have `PADDING` bytes past the end of what is copied.
        unsafe {
            copy_padded(rest.padded.as_ptr(), self.padded.as_mut_ptr().add(kept as usize), rest.length)
        };
        self.length = length;
        Some(())
    }

    /// Lets `fill` replace the bytes.
    pub fn refill<T>(&mut self, fill: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        // A stand-in stays meanwhile, in case `fill` panics.
        let mut bytes = std::mem::replace(self, Self::with_room(0)).padded;
        bytes.clear();
        let result = fill(&mut bytes);
        *self = Self { length: Text::pad(&mut bytes).len(), padded: bytes };
        result
    }
}

/// Where a token lies in a [`Text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// The offset of its first byte.
    pub start: u32,
    /// The offset just past its last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range`, which lies within the first 4 GiB.
    #[inline(always)]
    pub fn new(range: Range<usize>) -> Self {
        debug_assert!(u32::try_from(range.end).is_ok());
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// The offsets, for slicing.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Reads offsets as alternating starts and ends, leaving out an odd last one.
    pub(crate) fn from_edges(edges: &[u32]) -> &[Self] {
        // SAFETY: a `Span` is two `u32`s, with their alignment.
        unsafe { std::slice::from_raw_parts(edges.as_ptr().cast(), edges.len() / 2) }
    }
}

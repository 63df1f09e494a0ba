//! A reader's memory: buffers that grow for a long record and shrink after it.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::memory::{Region, Reservation};
use crate::base::size::KIB;
use crate::base::sys::lock;
use crate::base::text::{PADDING, Text};
use crate::contract::chunk::Boundary;

/// How long a thread waits before it looks whether the job was cancelled.
pub const PATIENCE: Duration = Duration::from_millis(50);
/// The bytes past its room that a buffer lets vector stores spill into.
pub const SLACK: usize = 2 * PADDING;
/// Address space is free and moving is not, so a buffer that moves leaves itself this many times the room.
const HEADROOM: usize = 32;

/// Bytes whose pages are charged to the budget as they are needed, and can be given back.
pub struct Buffer {
    region: Option<Region>,
    length: usize,
    charge: Reservation,
    what: &'static str,
}

impl Buffer {
    pub fn new(context: &Context, what: &'static str) -> Self {
        Self { region: None, length: 0, charge: context.budget().empty(), what }
    }

    /// Makes room for `more` bytes, and returns it with [`SLACK`] bytes to spare.
    #[inline]
    pub fn room(&mut self, more: usize) -> Result<&mut [u8]> {
        let end = self.length + more + SLACK;
        if end > self.charge.bytes() {
            self.grow(end)?;
        }
        Ok(&mut self.region.as_deref_mut().unwrap_or_default()[self.length..end])
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> Result<()> {
        let bytes = bytes.next_multiple_of(16 * KIB);
        if self.region.as_ref().is_none_or(|region| region.len() < bytes) {
            self.charge.resize(self.charge.bytes() + self.length, self.what)?;
            let mut region = Region::new((bytes * HEADROOM).min(bytes + (1 << 30)), usize::MAX)?;
            region[..self.length].copy_from_slice(self);
            self.region = Some(region);
        }
        self.charge.resize(bytes, self.what)
    }

    /// Sets the length, to no more than there is room for.
    #[inline]
    pub fn set_len(&mut self, length: usize) {
        debug_assert!(length == 0 || length + PADDING <= self.charge.bytes());
        self.length = length;
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) -> Result<()> {
        self.room(bytes.len())?[..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
        Ok(())
    }

    /// Appends all that `source` yields, and says how much that was.
    pub fn append_from(&mut self, source: &mut dyn Read) -> io::Result<usize> {
        let start = self.length;
        while let count @ 1.. = source.read(&mut self.room(64 * KIB)?[..64 * KIB])? {
            self.length += count;
        }
        Ok(self.length - start)
    }

    /// The bytes that are charged for it.
    #[cfg(feature = "parquet")]
    pub fn capacity(&self) -> usize {
        self.charge.bytes()
    }

    /// Empties it, and gives back its pages past about `keep` bytes.
    pub fn clear(&mut self, keep: usize) {
        self.length = 0;
        if let Some(region) =
            self.region.as_mut().filter(|region| region.resident(keep) < self.charge.bytes())
        {
            region.release_after(keep);
            self.charge.shrink(region.resident(keep));
        }
    }

    #[inline]
    pub fn text(&self) -> Text<'_> {
        Text::new(self.region.as_deref().unwrap_or(&[0; PADDING]), self.length)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.region.as_deref().unwrap_or_default()[..self.length]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.region.as_deref_mut().unwrap_or_default()[..self.length]
    }
}

/// The boundaries of a chunk.
pub struct Boundaries {
    list: Vec<Boundary>,
    charge: Reservation,
}

impl Boundaries {
    #[inline]
    pub fn push(&mut self, end: usize, ends_record: bool) -> Result<()> {
        if self.list.len() == self.list.capacity() {
            let more = (self.list.len() / 4).max(256);
            self.charge.resize((self.list.len() + more) * size_of::<Boundary>(), "the fields of a record")?;
            self.list.reserve_exact(more);
        }
        self.list.push(Boundary { end: end as u32, ends_record });
        Ok(())
    }

    fn clear(&mut self, keep: usize) {
        self.list.clear();
        if self.charge.bytes() > keep {
            self.list = Vec::new();
            self.charge.shrink(0);
        }
    }
}

impl Deref for Boundaries {
    type Target = [Boundary];

    fn deref(&self) -> &[Boundary] {
        &self.list
    }
}

/// The text of structured records, a field at a time.
pub struct Fields {
    pub text: Buffer,
    pub boundaries: Boundaries,
}

impl Fields {
    /// Ends the field that has been appended to `text`.
    #[inline]
    pub fn end_field(&mut self) -> Result<()> {
        if self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.extend(b"\n")?;
        }
        self.boundaries.push(self.text.len(), false)
    }

    /// Ends the record, which is empty if it has no field yet.
    #[inline]
    pub fn end_record(&mut self) -> Result<()> {
        match self.boundaries.list.last_mut() {
            Some(last) if !last.ends_record => last.ends_record = true,
            _ => self.boundaries.push(self.text.len(), true)?,
        }
        Ok(())
    }

    /// Drops all but the first `count` fields.
    pub fn truncate(&mut self, count: usize) {
        self.boundaries.list.truncate(count);
        self.text.set_len(self.boundaries.last().map_or(0, |last| last.end as usize));
    }
}

/// The right to hold an oversized record, which one reader has at a time.
#[derive(Default)]
pub struct Lane {
    taken: Mutex<bool>,
    freed: Condvar,
}

/// What one reader works in.
pub struct Workspace<'a> {
    /// The piece as it was decoded.
    pub raw: Buffer,
    pub fields: Fields,
    context: &'a Context,
    lane: &'a Lane,
    in_lane: bool,
    /// The longest piece that needs no turn.
    ordinary: usize,
}

impl<'a> Workspace<'a> {
    pub fn new(context: &'a Context, lane: &'a Lane) -> Self {
        let boundaries = Boundaries { list: Vec::new(), charge: context.budget().empty() };
        let fields = Fields { text: Buffer::new(context, "the text of a record"), boundaries };
        let sizing = context.sizing();
        let ordinary = (sizing.memory / 32 / sizing.threads).max(2 * sizing.chunk_size);
        Self { raw: Buffer::new(context, "a long record"), fields, context, lane, in_lane: false, ordinary }
    }

    /// Waits for its turn if a piece of `bytes` is more than every reader could hold at once.
    pub fn admit(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.ordinary && !self.in_lane {
            let mut taken = lock(&self.lane.taken);
            while *taken {
                taken = self.context.wait(&self.lane.freed, taken)?;
            }
            (*taken, self.in_lane) = (true, true);
        }
        Ok(())
    }

    /// Forgets the piece, and gives back what a long one took.
    pub fn clear(&mut self) {
        let keep = 2 * self.context.sizing().chunk_size + SLACK;
        self.raw.clear(keep);
        self.fields.text.clear(keep);
        self.fields.boundaries.clear(keep);
        if std::mem::take(&mut self.in_lane) {
            *lock(&self.lane.taken) = false;
            self.lane.freed.notify_one();
        }
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

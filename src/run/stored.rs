//! Reading a run from its file.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::frame::{HEADER_BYTES, Header, INDEX, Unpacker};
use super::segment::{self, LARGEST_INDEX};
use super::store::RunFile;
use super::{Mark, Shape, Source};
use crate::base::error::{Error, Result};

/// Sorted entries in a stretch of a file. A position in it is an offset from the start of the stretch.
pub struct Run {
    pub file: Arc<RunFile>,
    pub place: Range<u64>,
    pub shape: Shape,
    /// The most merges that any of its entries has been through.
    pub passes: u32,
    released: AtomicU64,
    /// How far a pinned run has left the page cache.
    uncached: AtomicU64,
    pinned: AtomicBool,
}

impl Run {
    pub fn new(file: Arc<RunFile>, place: Range<u64>, shape: Shape, passes: u32) -> Self {
        Self { file, place, shape, passes, released: 0.into(), uncached: 0.into(), pinned: false.into() }
    }

    pub fn stored_bytes(&self) -> u64 {
        self.place.end - self.place.start
    }

    /// Leaves it to a checkpoint, which lists it, to discard it.
    pub fn pin(&self) {
        self.pinned.store(true, Relaxed);
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned.load(Relaxed)
    }

    /// Gives all of its space back to the disk.
    pub fn discard(&self) {
        self.discard_to(self.stored_bytes());
    }

    fn discard_to(&self, position: u64) {
        let released = self.released.fetch_max(position, Relaxed);
        if released < position {
            self.file.discard(self.place.start + released..self.place.start + position);
        }
    }

    #[cold]
    fn damaged(&self, position: u64) -> Error {
        let advice = if self.is_pinned() { "; remove the checkpoint to start afresh" } else { "" };
        let (name, byte) = (self.file.name(), self.place.start + position);
        Error::data(format_args!("{name}: damaged at byte {byte}{advice}"))
    }

    /// Reads the frame at `position` into `unpacker`, and returns its header and the position after it.
    fn read_frame(&self, position: u64, unpacker: &mut Unpacker) -> Result<(Header, u64)> {
        let mut bytes = [0; HEADER_BYTES];
        self.file.read(&mut bytes, self.place.start + position)?;
        let header = Header::parse(&bytes);
        let next = position + (HEADER_BYTES + header.stored) as u64;
        let largest = if header.kind == INDEX { LARGEST_INDEX } else { self.shape.largest_block };
        if header.stored > header.raw || header.raw > largest || next > self.stored_bytes() {
            return Err(self.damaged(position));
        }
        self.file.read(unpacker.room(&header), self.place.start + position)?;
        Ok((header, next))
    }
}

impl Source for Run {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn load(&self, mut position: u64, block: &mut Vec<u8>, unpacker: &mut Unpacker) -> Result<Option<u64>> {
        while position < self.stored_bytes() {
            let (header, next) = self.read_frame(position, unpacker)?;
            if header.kind != INDEX {
                return unpacker
                    .unpack(&header, block)
                    .map(|()| Some(next))
                    .ok_or_else(|| self.damaged(position));
            }
            unpacker.body(&header).ok_or_else(|| self.damaged(position))?;
            position = next;
        }
        Ok(None)
    }

    fn marks(&self, position: u64, marks: &mut Vec<Mark>, unpacker: &mut Unpacker) -> Result<Option<u64>> {
        if position >= self.stored_bytes() {
            return Ok(None);
        }
        let (header, start) = self.read_frame(position, unpacker)?;
        let index = unpacker.body(&header).filter(|_| header.kind == INDEX);
        let end = index.and_then(|index| segment::read_index(index, start, marks));
        let end = end.filter(|&end| end <= self.stored_bytes()).ok_or_else(|| self.damaged(position))?;
        // With the next index, so that planning does not wait for the disk either.
        self.file.prefetch(self.place.start + start..self.place.start + end + LARGEST_INDEX as u64);
        Ok(Some(end))
    }

    fn release(&self, position: u64) {
        // Each hole costs the file system a journal entry, so a run gets only a few.
        let step = (self.stored_bytes() / 16).max(1 << 20);
        let pinned = self.is_pinned();
        let from = if pinned { &self.uncached } else { &self.released }.load(Relaxed);
        if position < from + step {
            return;
        }
        if pinned {
            // Its bytes must stay, but the output can have its pages.
            self.uncached.store(position, Relaxed);
            self.file.uncache(self.place.start + from..self.place.start + position);
        } else {
            self.discard_to(position);
        }
    }
}

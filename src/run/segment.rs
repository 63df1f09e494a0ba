//! Segments: a few blocks behind their index. A run is any number of them, end to end, so threads can make
//! them apart, and no index is ever held whole.

use super::frame::{self, HEADER_BYTES, Packer};
use super::{MARK_BYTES, Mark, Shape};
use crate::base::context::Context;
use crate::base::varint;

const MOST_BLOCKS: usize = 16;
pub const LARGEST_INDEX: usize = varint::MAX_BYTES + MOST_BLOCKS * (3 * varint::MAX_BYTES + MARK_BYTES);

/// Gathers blocks into segments.
pub struct Segments {
    packer: Packer,
    frames: Vec<u8>,
    marks: Vec<u8>,
    blocks: usize,
    size: usize,
    /// Of all the blocks so far, but for `entries` and `longest_key`, which their maker knows.
    pub shape: Shape,
}

impl Segments {
    pub fn new(context: &Context) -> Self {
        let sizing = context.sizing();
        let packer = Packer::new(context.settings().codec, sizing.block_size);
        let (frames, marks, shape) = Default::default();
        Self { packer, frames, marks, blocks: 0, size: sizing.chunk_size, shape }
    }

    /// The memory for making segments of entries up to `longest`: a block, its frames, and the finished segment.
    pub fn memory(context: &Context, longest: usize) -> usize {
        let sizing = context.sizing();
        let block = (sizing.block_size + longest) * 9 / 8;
        Packer::memory(context.settings().codec, sizing.block_size) + 2 * block + 3 * sizing.chunk_size
    }

    /// Adds a block whose first key shares `shared` bytes with the key before it. Says whether the segment is full.
    pub fn push(&mut self, block: &[u8], shared: usize) -> bool {
        let mut rest = block;
        let first = super::take_lengths(&mut rest).map_or(&[][..], |(_, length)| &rest[..length]);
        if let Some(mark) = Mark::new(first, shared, self.frames.len() as u64, block.len() as u64) {
            varint::put(&mut self.marks, mark.position);
            varint::put(&mut self.marks, mark.raw_bytes);
            varint::put_bytes(&mut self.marks, &mark.key);
        }
        self.packer.pack(block, &mut self.frames);
        self.shape.raw_bytes += block.len() as u64;
        self.shape.largest_block = self.shape.largest_block.max(block.len());
        self.blocks += 1;
        self.blocks == MOST_BLOCKS || self.frames.len() >= self.size
    }

    /// Appends the segment to `out`, if it has a block, and starts the next.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if std::mem::take(&mut self.blocks) == 0 {
            return;
        }
        let mut index = vec![0; HEADER_BYTES];
        varint::put(&mut index, self.frames.len() as u64);
        index.append(&mut self.marks);
        let raw = index.len() - HEADER_BYTES;
        frame::seal(&mut index, frame::INDEX, raw);
        if out.is_empty() && self.frames.len() > 2 * self.size {
            // A huge key is handed over rather than held twice.
            *out = std::mem::take(&mut self.frames);
            out.splice(..0, index);
        } else {
            out.reserve_exact(index.len() + self.frames.len());
            out.append(&mut index);
            out.append(&mut self.frames);
        }
    }
}

/// Reads an index whose blocks start at `start`, and returns where they end.
pub fn read_index(mut index: &[u8], start: u64, marks: &mut Vec<Mark>) -> Option<u64> {
    let length = varint::take(&mut index)?;
    while !index.is_empty() {
        let position = start.checked_add(varint::take(&mut index).filter(|&offset| offset < length)?)?;
        let raw_bytes = varint::take(&mut index)?;
        marks.push(Mark { position, raw_bytes, key: varint::take_bytes(&mut index)?.to_vec() });
    }
    start.checked_add(length)
}

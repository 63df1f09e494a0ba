//! The sink that deals rows to the parts.

use std::num::NonZeroU32;

use super::WordCount;
use super::codec::{Packer, PartCodec};
use super::folder::Folder;
use crate::{Context, Counter, Encoder, Error, Reservation, Result, Sink};

/// In front of a row: its part and its length, four bytes each.
pub(super) const HEADER: usize = 8;

/// The rows that wait to be written take this share of the cap, and no more than [`LARGEST_WRITE`] a part.
const SHARE: usize = 6;
const LARGEST_WRITE: usize = 128 << 10;

/// Fills in the header at the front of `row`.
#[inline(always)]
pub(super) fn address(row: &mut [u8], part: u32) {
    let length = (row.len() - HEADER) as u64;
    row[..HEADER].copy_from_slice(&(length << 32 | u64::from(part)).to_le_bytes());
}

/// Takes a row off the front of `piece`, and returns it with its part.
#[inline(always)]
fn take_row<'a>(piece: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let header = u64::from_le_bytes(piece.split_off(..HEADER)?.try_into().ok()?);
    Some((header as u32 as usize, piece.split_off(..(header >> 32) as usize)?))
}

pub(super) struct Parts {
    writer: Writer,
    count: usize,
    codec: Option<PartCodec>,
    /// The rows that wait: `room` bytes for each part, of which `filled` are in use.
    waiting: Vec<u8>,
    room: usize,
    filled: Vec<u32>,
    memory: Option<Reservation>,
}

/// Compresses rows, and adds them to a part.
struct Writer {
    folder: Folder,
    packer: Packer,
    written: Counter,
}

impl Writer {
    fn write(&mut self, part: usize, rows: &[u8]) -> Result<()> {
        rows.chunks(self.packer.step()).try_for_each(|rows| {
            let packed = self.packer.pack(part, rows)?;
            self.written.add(packed.len() as u64);
            self.folder.append(part, packed, false)
        })
    }

    /// Completes a part, which makes it even if it has no rows.
    fn end(&mut self, part: usize) -> Result<()> {
        let ending = self.packer.end(part)?;
        self.written.add(ending.len() as u64);
        self.folder.append(part, ending, true)
    }
}

impl Parts {
    pub fn new(folder: Folder, count: NonZeroU32, codec: Option<PartCodec>) -> Self {
        let writer = Writer { folder, packer: Packer::default(), written: Counter::default() };
        let count = count.get() as usize;
        Self { writer, count, codec, waiting: Vec::new(), room: 0, filled: Vec::new(), memory: None }
    }

    /// The pieces of a lone part can be compressed in parallel, unless they must make one stream.
    fn parallel_codec(&self) -> Option<PartCodec> {
        self.codec.filter(|&codec| self.count == 1 && codec != PartCodec::Deflate)
    }

    fn flush(&mut self, part: usize) -> Result<()> {
        let filled = std::mem::take(&mut self.filled[part]) as usize;
        self.writer.write(part, &self.waiting[part * self.room..][..filled])
    }
}

impl Sink for Parts {
    fn open(&mut self, context: &Context) -> Result<()> {
        // Reserved now, so that too many parts for the cap are refused before the work.
        let bytes = self.count * (size_of::<u32>() + Packer::BYTES_PER_PART);
        self.memory = Some(context.budget().reserve(bytes, format_args!("writing {} parts", self.count))?);
        self.writer.written = context.counter(WordCount::PART_BYTES);
        self.writer.folder.open(context, self.count)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        if let Some(memory) = self.memory.as_mut().filter(|_| self.count > 1) {
            self.room = (context.budget().limit() / SHARE / self.count).min(LARGEST_WRITE);
            memory.resize(memory.bytes() + self.room * self.count, "the rows of the parts")?;
        }
        (self.waiting, self.filled) = (vec![0; self.room * self.count], vec![0; self.count]);
        self.writer.packer = Packer::new(context, self.codec, self.count)?;
        Ok(())
    }

    fn encoder(&mut self, context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        self.parallel_codec().map(|codec| codec.encoder(context)).transpose()
    }

    fn write(&mut self, mut piece: &[u8]) -> Result<()> {
        if self.parallel_codec().is_some() {
            self.writer.packer.note_packed(0);
            self.writer.written.add(piece.len() as u64);
            return self.writer.folder.append(0, piece, false);
        }
        if self.count == 1 {
            return self.writer.write(0, piece);
        }
        while !piece.is_empty() {
            let (part, row) = take_row(&mut piece).ok_or_else(|| Error::data("a row is cut short"))?;
            if self.filled[part] as usize + row.len() > self.room {
                self.flush(part)?;
            }
            if row.len() > self.room {
                self.writer.write(part, row)?;
            } else {
                self.waiting[part * self.room + self.filled[part] as usize..][..row.len()]
                    .copy_from_slice(row);
                self.filled[part] += row.len() as u32;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        for part in 0..self.count {
            self.flush(part)?;
            self.writer.end(part)?;
        }
        self.writer.folder.commit()
    }
}

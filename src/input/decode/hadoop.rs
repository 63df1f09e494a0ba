//! Hadoop's framing of LZ4 and Snappy: the length of a block, then packed pieces, each behind its own length,
//! until that much is out. Lengths are big-endian and have 32 bits.

use std::io::{self, BufRead, Read};

use super::compression::Member;
use super::{Lookahead, snappy};
use crate::base::context::Context;
use crate::base::size::MIB;
use crate::input::buffer::Buffer;

/// Hadoop writes pieces of 256 KiB unless told otherwise. A length past this is damage.
const LONGEST_PIECE: usize = 256 * MIB;
/// No byte of either codec stands for more bytes than this.
const BEST_RATIO: usize = 255;

pub struct HadoopBlocks {
    input: Lookahead,
    snappy: bool,
    /// What the current block has yet to yield.
    owed: usize,
    packed: Buffer,
    plain: Buffer,
    start: usize,
}

impl HadoopBlocks {
    pub fn new(input: Lookahead, snappy: bool, context: &Context) -> Self {
        let buffer = || Buffer::new(context, "a compressed block");
        Self { input, snappy, owed: 0, packed: buffer(), plain: buffer(), start: 0 }
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    fn unpack_piece(&mut self) -> io::Result<()> {
        let length = self.length()?;
        if length > LONGEST_PIECE {
            return Err(io::Error::other("it lacks Hadoop's framing"));
        }
        self.packed.set_len(0);
        if self.packed.append_from(&mut (&mut self.input).take(length as u64))? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.plain.set_len(0);
        let most = self.owed.min(length.saturating_mul(BEST_RATIO));
        let count = if self.snappy {
            let most = most.min(snappy::length(&self.packed)?);
            snappy::decompress(&self.packed, &mut self.plain.room(most)?[..most])?
        } else {
            lz4_flex::block::decompress_into(&self.packed, &mut self.plain.room(most)?[..most])
                .map_err(io::Error::other)?
        };
        self.plain.set_len(count);
        (self.start, self.owed) = (0, self.owed - count);
        Ok(())
    }
}

impl Read for HadoopBlocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.start == self.plain.len() {
            match self.owed {
                0 if self.input.fill_buf()?.is_empty() => break,
                0 => self.owed = self.length()?,
                _ => self.unpack_piece()?,
            }
        }
        let count = (&self.plain[self.start..]).read(buffer)?;
        self.start += count;
        Ok(count)
    }
}

impl Member for HadoopBlocks {
    fn into_input(self: Box<Self>) -> Lookahead {
        self.input
    }
}

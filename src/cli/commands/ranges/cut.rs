//! Cutting a table into blocks.
//!
//! A block is its part and its length, as little-endian 32-bit numbers, and then a zstd frame that holds a
//! table of its own. Frames joined in any order are input for `merge`.

use std::io::{self, BufRead, Write};

use tallymill::Result;
use zstd::bulk::Compressor;

use super::table::Table;
use super::write_failed;

/// The rows of a block before compression: few enough that a scheduler can hold a thousand blocks at once.
const BLOCK: usize = 256 << 10;

pub fn cut(mut table: Table<impl BufRead>, bounds: &[Vec<u8>], out: &mut impl Write) -> Result<()> {
    let mut zstd = Compressor::new(1)?;
    zstd.include_checksum(true)?;
    let mut block = Block { part: 0, rows: Vec::new(), zstd };
    let mut position = Vec::new();
    while table.advance()? {
        if !bounds.is_empty() {
            table.position(&mut position)?;
            if bounds[..block.part].last().is_some_and(|start| position < *start) {
                return Err(table.fault("the rows are not in the order that --order names"));
            }
            while bounds.get(block.part).is_some_and(|end| position >= *end) {
                block.write(out).map_err(write_failed)?;
                block.part += 1;
            }
        }
        if block.rows.is_empty() {
            block.rows.extend_from_slice(table.header);
        }
        block.rows.extend_from_slice(&table.row);
        if block.rows.len() >= BLOCK {
            block.write(out).map_err(write_failed)?;
        }
    }
    block.write(out).map_err(write_failed)
}

struct Block {
    part: usize,
    rows: Vec<u8>,
    zstd: Compressor<'static>,
}

impl Block {
    /// Writes the rows so far, if there are any.
    fn write(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let frame = self.zstd.compress(&self.rows)?;
        self.rows.clear();
        for number in [self.part, frame.len()] {
            out.write_all(&u32::try_from(number).map_err(io::Error::other)?.to_le_bytes())?;
        }
        out.write_all(&frame)
    }
}

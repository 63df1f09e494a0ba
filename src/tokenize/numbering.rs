//! Which record or field a token lies in.

use super::buffer::Buffer;
use super::scan::within;
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::base::simd::{Kernel, Simd, dispatch};
use crate::base::text::{Span, Text};
use crate::contract::chunk::Records;

/// What is numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Record,
    Field,
}

/// Gives each unit a number, which ascends from 1 through all of one thread's chunks.
///
/// A token's number is a count of bits in a map of the units' last bytes. Unlike a walk through a list of ends,
/// that has no branch to mispredict at each short line.
pub(super) struct Numbering {
    unit: Unit,
    blocks: Buffer<Block>,
    /// The number of the unit that is open at the end of the chunk.
    pub open: u64,
}

/// 64 bytes of a chunk.
#[derive(Clone, Copy, Default)]
struct Block {
    first_number: u64,
    last_bytes: u64,
}

impl Numbering {
    pub fn new(unit: Unit, budget: &Budget) -> Self {
        Self { unit, blocks: Buffer::new(budget), open: 1 }
    }

    /// Moves on to the next chunk.
    pub fn start(&mut self, text: Text<'_>, records: Records<'_>, continues: bool) -> Result<()> {
        self.blocks.reset();
        self.blocks.fill_to(text.len() / 64 + 1, Block::default())?;
        dispatch(Index { numbering: self, text, records });
        self.open += u64::from(!continues);
        Ok(())
    }

    /// Replaces `numbers` with those of the units in which `sources` start.
    pub fn number(&self, sources: &[Span], numbers: &mut Vec<u64>) {
        numbers.resize(sources.len(), 0);
        dispatch(Count { blocks: &self.blocks, sources, numbers });
    }
}

struct Index<'a> {
    numbering: &'a mut Numbering,
    text: Text<'a>,
    records: Records<'a>,
}

impl Kernel for Index<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { numbering: Numbering { unit, blocks, open }, text, records } = self;
        match records {
            Records::Terminated(byte) => {
                for (index, block) in blocks.iter_mut().enumerate() {
                    block.last_bytes = simd.any_of(text.load(index * 64), [byte]) & within(text, index * 64);
                }
            }
            Records::Listed(boundaries) => {
                for boundary in
                    boundaries.iter().filter(|boundary| boundary.ends_record || *unit == Unit::Field)
                {
                    match (boundary.end as usize).checked_sub(1) {
                        Some(last) => blocks[last / 64].last_bytes |= 1 << (last % 64),
                        None => *open += 1,
                    }
                }
            }
        }
        for block in blocks.iter_mut() {
            block.first_number = *open;
            *open += u64::from(block.last_bytes.count_ones());
        }
    }
}

/// A kernel only so that it is compiled with the CPU's instruction for counting bits.
struct Count<'a> {
    blocks: &'a [Block],
    sources: &'a [Span],
    numbers: &'a mut [u64],
}

impl Kernel for Count<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        for (number, source) in self.numbers.iter_mut().zip(self.sources) {
            let block = self.blocks[source.start as usize / 64];
            let earlier = block.last_bytes & ((1 << (source.start % 64)) - 1);
            *number = block.first_number + u64::from(earlier.count_ones());
        }
    }
}

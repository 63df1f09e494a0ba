//! Turning a piece of rows into one page for each column.

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};

use super::super::Tally;
use super::{WHAT, failure};
use crate::{Compression, Context, Encoder, Error, Reservation, Result, Text, Value};

/// Appends a row as a [`Pager`] takes it: each of its values in Parquet's plain encoding.
#[inline(always)]
pub fn push_row(key: Text<'_>, tally: impl Tally, piece: &mut Vec<u8>) {
    piece.extend_from_slice(&(key.len() as u32).to_le_bytes());
    key.append_to(piece);
    piece.extend_from_slice(&tally.count().to_le_bytes());
    if let Some(docs) = tally.docs() {
        piece.extend_from_slice(&docs.to_le_bytes());
    }
}

fn damaged() -> Error {
    Error::task("a piece of Parquet output is damaged")
}

/// Makes the pieces that [`Pages::read`] takes apart.
pub struct Pager {
    zstd: Box<dyn Encoder>,
    columns: Vec<Vec<u8>>,
    /// What a piece needs unless it has a long key.
    usual: usize,
    memory: Reservation,
}

/// A piece is held as columns, and a column once more as it is compressed.
const COPIES: usize = 3;

impl Pager {
    pub fn new(context: &Context, columns: usize) -> Result<Self> {
        let usual = context.sizing().chunk_size * 5 / 4;
        let memory = context.budget().reserve(COPIES * usual, WHAT)?;
        Ok(Self {
            zstd: Compression::Zstd.encoder(context)?,
            columns: vec![Vec::new(); columns],
            usual,
            memory,
        })
    }

    /// Deals the rows of `piece` into the columns. Returns how many, and whether any number has its top bit set.
    fn split(&mut self, mut piece: &[u8]) -> Option<(u64, bool)> {
        let (tokens, numbers) = self.columns.split_first_mut()?;
        tokens.reserve_exact(piece.len());
        let (mut rows, mut bits) = (0, 0);
        while let Some(length) = piece.first_chunk() {
            tokens.extend_from_slice(piece.split_off(..4 + u32::from_le_bytes(*length) as usize)?);
            for column in &mut *numbers {
                let number;
                (number, piece) = piece.split_first_chunk::<8>()?;
                column.extend_from_slice(number);
                bits |= number[7];
            }
            rows += 1;
        }
        Some((rows, bits >= 0x80))
    }
}

impl Encoder for Pager {
    fn encode(&mut self, piece: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.memory.resize(COPIES * piece.len().max(self.usual), WHAT)?;
        let (rows, huge) = self.split(piece).ok_or_else(damaged)?;
        (rows, u8::from(huge)).encode(out);
        for column in &mut self.columns {
            let mut compressed = Vec::new();
            self.zstd.encode(column, &mut compressed)?;
            let page = Page::DataPage {
                buf: Bytes::from(compressed),
                num_values: rows as u32,
                encoding: Encoding::PLAIN,
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            };
            let page = CompressedPage::new(page, column.len());
            column.clear();
            column.shrink_to(self.usual);
            // The page's header comes first, so its sizes are filled in afterwards.
            let start = out.len();
            out.extend_from_slice(&[0; 16]);
            let mut writer = TrackedWrite::new(&mut *out);
            let written = SerializedPageWriter::new(&mut writer).write_page(page).map_err(failure)?;
            let out = writer.into_inner().map_err(failure)?;
            let sizes = [written.uncompressed_size as u64, written.bytes_written].map(u64::to_le_bytes);
            out[start..][..16].copy_from_slice(sizes.as_flattened());
        }
        self.memory.shrink(COPIES * self.usual);
        Ok(())
    }
}

/// The pages of one piece.
pub struct Pages<'a> {
    pub rows: u64,
    /// Whether a number does not fit a signed column.
    pub huge: bool,
    /// Each page, behind the size that it would have uncompressed.
    pub columns: Vec<(u64, &'a [u8])>,
}

impl<'a> Pages<'a> {
    pub fn read(mut piece: &'a [u8], columns: usize) -> Result<Self> {
        let (rows, huge) = <(u64, u8)>::decode(&mut piece).ok_or_else(damaged)?;
        let page = |_| {
            let mut size = || Some(u64::from_le_bytes(*piece.split_off(..8)?.first_chunk()?));
            let (raw, stored) = (size()?, size()?);
            Some((raw, piece.split_off(..stored as usize)?))
        };
        Ok(Self {
            rows,
            huge: huge != 0,
            columns: (0..columns).map(page).collect::<Option<_>>().ok_or_else(damaged)?,
        })
    }
}

//! A table as a Parquet file, within the cap.
//!
//! Reducing threads turn each piece into a compressed page per column. The token pages of a row group go
//! straight to the output, so only the small pages of numbers wait for the group's end.

mod footer;
mod pages;

use std::path::PathBuf;

use footer::{ColumnSize, Footer};
pub use pages::push_row;
use pages::{Pager, Pages};

use super::Docs;
use crate::{Context, Encoder, Error, Output, Reservation, Result, Sink};

const MAGIC: &[u8] = b"PAR1";
/// A row group ends at either limit, or when its pages of numbers fill their room.
const GROUP_ROWS: u64 = 1 << 20;
const GROUP_TOKEN_BYTES: u64 = 128 << 20;
const WHAT: &str = "writing Parquet";

pub struct Parquet {
    output: Output,
    docs: Docs,
    footer: Footer,
    /// The row group in the making: its rows, the sizes of its columns, and the pages of all but the first.
    rows: u64,
    sizes: Vec<ColumnSize>,
    waiting: Vec<Vec<u8>>,
    memory: Option<Reservation>,
}

impl Parquet {
    pub fn new(output: Output, docs: Docs) -> Self {
        let (footer, sizes, waiting) = Default::default();
        Self { output, docs, footer, rows: 0, sizes, waiting, memory: None }
    }

    fn end_group(&mut self) -> Result<()> {
        if self.rows > 0 {
            for pages in &mut self.waiting {
                self.output.write(pages)?;
                pages.clear();
            }
            self.footer.add_group(std::mem::take(&mut self.rows), &self.sizes);
            self.sizes.fill(ColumnSize::default());
        }
        Ok(())
    }
}

fn failure(cause: parquet::errors::ParquetError) -> Error {
    Error::data(format_args!("cannot write Parquet: {cause}"))
}

impl Sink for Parquet {
    fn paths(&self) -> Vec<PathBuf> {
        self.output.paths()
    }

    fn open(&mut self, context: &Context) -> Result<()> {
        self.output.open(context)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        let room = (context.budget().limit() / 32).min(4 << 20);
        let numbers = 1 + usize::from(self.docs.present(context));
        self.memory = Some(context.budget().reserve(room * numbers, WHAT)?);
        self.waiting.resize_with(numbers, || Vec::with_capacity(room));
        self.sizes.resize(1 + numbers, ColumnSize::default());
        self.output.begin(context)?;
        self.output.write(MAGIC)
    }

    fn encoder(&mut self, context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        Ok(Some(Box::new(Pager::new(context, self.sizes.len())?)))
    }

    fn write(&mut self, piece: &[u8]) -> Result<()> {
        let Pages { rows, huge, columns } = Pages::read(piece, self.sizes.len())?;
        let overflows =
            |(held, (_, page)): (&Vec<u8>, &(_, &[u8]))| held.len() + page.len() > held.capacity();
        let full = self.rows + rows > GROUP_ROWS || self.sizes[0].raw > GROUP_TOKEN_BYTES;
        if full || self.waiting.iter().zip(&columns[1..]).any(overflows) {
            self.end_group()?;
        }
        self.rows += rows;
        self.footer.unsigned |= huge;
        for (column, (raw, page)) in columns.into_iter().enumerate() {
            self.sizes[column].raw += raw;
            self.sizes[column].stored += page.len() as u64;
            match column.checked_sub(1) {
                None => self.output.write(page)?,
                Some(number) => self.waiting[number].extend_from_slice(page),
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.end_group()?;
        self.waiting.clear();
        if let Some(memory) = &mut self.memory {
            memory.resize(self.footer.memory(), WHAT)?;
        }
        self.output.write(&self.footer.encode(self.sizes.len(), MAGIC.len()).map_err(failure)?)?;
        self.output.finish()
    }
}

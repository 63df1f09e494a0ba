//! The values of one column, a row at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::pages::{Pages, ParquetFile, tunnel};
use crate::base::memory::Reservation;

/// The rows decoded at a time.
const BATCH: usize = 512;

pub trait Column: Send {
    /// Calls `each` with the text of every value in the next row that is not null.
    fn row(&mut self, each: &mut dyn FnMut(&[u8]) -> crate::Result<()>) -> Result<()>;
}

/// Whether a column holds strings or plain integers.
pub fn is_readable(column: &ColumnDescriptor) -> bool {
    let is_integer =
        matches!(column.logical_type_ref(), None | Some(LogicalType::Integer { .. } | LogicalType::Unknown));
    column.converted_type() != ConvertedType::DECIMAL
        && (column.physical_type() == Type::BYTE_ARRAY
            || is_integer && matches!(column.physical_type(), Type::INT32 | Type::INT64))
}

pub fn open(file: &Arc<ParquetFile>, chunk: &ColumnChunkMetaData) -> Result<Box<dyn Column>> {
    let (pages, column) = (Pages::new(file, chunk)?, chunk.column_descr_ptr());
    let unsigned = matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let charge = file.context.budget().empty();
    Ok(match (column.physical_type(), unsigned) {
        (Type::INT32, false) => Values::<Int32Type>::boxed(column, pages, charge, |&value, digits| {
            digits.format(value).as_bytes()
        }),
        (Type::INT32, true) => Values::<Int32Type>::boxed(column, pages, charge, |&value, digits| {
            digits.format(value as u32).as_bytes()
        }),
        (Type::INT64, false) => Values::<Int64Type>::boxed(column, pages, charge, |&value, digits| {
            digits.format(value).as_bytes()
        }),
        (Type::INT64, true) => Values::<Int64Type>::boxed(column, pages, charge, |&value, digits| {
            digits.format(value as u64).as_bytes()
        }),
        _ => Values::<ByteArrayType>::boxed(column, pages, charge, |value: &ByteArray, _| value.data()),
    })
}

type Spell<T> = for<'a> fn(&'a T, &'a mut itoa::Buffer) -> &'a [u8];

struct Values<T: DataType> {
    reader: ColumnReaderImpl<T>,
    column: ColumnDescPtr,
    spell: Spell<T::T>,
    batchable: Arc<AtomicUsize>,
    decoded: usize,
    /// The batch: a level for each row or element of a list, and a value for each that is not null.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<T::T>,
    rows: std::ops::Range<usize>,
    next_value: usize,
    charge: Reservation,
}

impl<T: DataType> Values<T> {
    fn boxed(
        column: ColumnDescPtr,
        pages: Pages,
        charge: Reservation,
        spell: Spell<T::T>,
    ) -> Box<dyn Column> {
        let batchable = pages.batchable.clone();
        let reader = ColumnReaderImpl::new(column.clone(), Box::new(pages));
        let (decoded, definitions, repetitions, values, rows, next_value) = Default::default();
        Box::new(Self {
            reader,
            column,
            spell,
            batchable,
            decoded,
            definitions,
            repetitions,
            values,
            rows,
            next_value,
            charge,
        })
    }

    /// Decodes rows of one page only, since each value keeps its page in memory. Lists come one at a time.
    fn refill(&mut self) -> Result<()> {
        let in_page = self.batchable.load(Relaxed).saturating_sub(self.decoded);
        let rows = if self.column.max_rep_level() > 0 { 1 } else { in_page.clamp(1, BATCH) };
        let Self { definitions, repetitions, values, .. } = self;
        definitions.clear();
        repetitions.clear();
        values.clear();
        let (rows, _, levels) =
            self.reader.read_records(rows, Some(definitions), Some(repetitions), values)?;
        if levels == 0 {
            return Err(ParquetError::General("a column has fewer rows than its row group".into()));
        }
        let held = values.capacity() * size_of::<T::T>() + definitions.capacity() * 2 * size_of::<i16>();
        // A list that ends with its column may not be counted as a row.
        (self.decoded, self.rows, self.next_value) = (self.decoded + levels, 0..rows.max(1), 0);
        self.charge.resize(held, "a list in a Parquet row").map_err(tunnel)
    }
}

impl<T: DataType> Column for Values<T> {
    fn row(&mut self, each: &mut dyn FnMut(&[u8]) -> crate::Result<()>) -> Result<()> {
        if self.rows.is_empty() {
            self.refill()?;
        }
        let row = self.rows.next().unwrap_or(0);
        let count = match self.definitions.get(row) {
            _ if self.column.max_rep_level() > 0 => self.values.len(),
            level => usize::from(level.is_none_or(|&level| level == self.column.max_def_level())),
        };
        let mut digits = itoa::Buffer::new();
        for value in self.values.iter().skip(self.next_value).take(count) {
            each((self.spell)(value, &mut digits)).map_err(tunnel)?;
        }
        self.next_value += count;
        Ok(())
    }
}

//! Reads and decompresses Parquet pages into memory that is charged to the budget and used again.
//!
//! The crate would allocate each page afresh, unseen by the budget. So it is told that pages are not
//! compressed, and they are decompressed on their way from its page reader to its column reader.

use std::io::{self, BufReader, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::basic::{Compression as Codec, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;

use super::delta;
use crate::base::context::Context;
use crate::base::error::Error;
use crate::base::memory::Reservation;
use crate::base::size::{KIB, MIB};
use crate::base::sys::lock;
use crate::input::buffer::Buffer;
use crate::input::decode::{Compression, Decoder, Lookahead, Stored, damage, snappy};

const WHAT: &str = "a Parquet page";

/// Lets an error of this crate travel through the other.
pub fn tunnel(error: impl Into<io::Error>) -> ParquetError {
    ParquetError::External(Box::new(error.into()))
}

pub fn worded(cause: ParquetError) -> Error {
    let corrupt =
        |cause: &dyn std::fmt::Display| Error::data(format_args!("the file is cut off or corrupt ({cause})"));
    match cause {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(|cause| corrupt(&cause), |cause| damage(*cause))
        }
        cause => corrupt(&cause),
    }
}

/// Buffers that held pages. Fresh memory costs about as much as decompressing into it.
#[derive(Clone, Default)]
pub struct Pool(Arc<Mutex<Vec<Buffer>>>);

impl Pool {
    /// The buffer that is closest to having room for `bytes`.
    fn lend(&self, bytes: usize, context: &Context) -> Lent {
        let mut free = lock(&self.0);
        let fit = |&at: &usize| (free[at].capacity() < bytes, free[at].capacity().abs_diff(bytes));
        let best = (0..free.len()).filter(|&at| free[at].capacity() <= 4 * bytes + 64 * KIB).min_by_key(fit);
        let buffer = best.map_or_else(|| Buffer::new(context, WHAT), |at| free.remove(at));
        Lent { buffer, pool: self.clone(), context: context.clone() }
    }
}

struct Lent {
    buffer: Buffer,
    pool: Pool,
    context: Context,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let sizing = self.context.sizing();
        let mut free = lock(&self.pool.0);
        self.buffer.set_len(0);
        free.push(std::mem::replace(&mut self.buffer, Buffer::new(&self.context, WHAT)));
        let most = (sizing.memory / 16).min(sizing.threads * 16 * MIB);
        while free.iter().map(Buffer::capacity).sum::<usize>() > most {
            free.remove(0);
        }
    }
}

/// A file as the crate reads it.
pub struct ParquetFile {
    pub stored: Stored,
    pub pool: Pool,
    pub context: Context,
}

impl Length for ParquetFile {
    fn len(&self) -> u64 {
        self.stored.size.unwrap_or(0)
    }
}

impl ChunkReader for ParquetFile {
    type T = BufReader<Stored>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(KIB, self.stored.slice(start..u64::MAX)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(tunnel(io::ErrorKind::UnexpectedEof));
        }
        let mut lent = self.pool.lend(length, &self.context);
        let room = lent.buffer.room(length).map_err(tunnel)?;
        self.stored.slice(start..u64::MAX).read_exact(&mut room[..length])?;
        lent.buffer.set_len(length);
        Ok(Bytes::from_owner(lent))
    }
}

/// The pages of one column of one row group.
pub struct Pages {
    packed: SerializedPageReader<ParquetFile>,
    file: Arc<ParquetFile>,
    column: ColumnDescPtr,
    codec: Codec,
    /// No page is longer than all of them together.
    longest: usize,
    /// What the column reader keeps beside the dictionary, and beside the current page.
    indexes: [Reservation; 2],
    /// The values in the pages so far that can be decoded together without being copied.
    pub batchable: Arc<AtomicUsize>,
    values: usize,
}

impl Pages {
    pub fn new(file: &Arc<ParquetFile>, column: &ColumnChunkMetaData) -> Result<Self> {
        let as_stored = column.clone().into_builder().set_compression(Codec::UNCOMPRESSED).build()?;
        let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
        if start < 0 || column.compressed_size() < 0 {
            return Err(ParquetError::General("a column has a negative offset".into()));
        }
        Ok(Self {
            packed: SerializedPageReader::new(file.clone(), &as_stored, 0, None)?,
            file: file.clone(),
            column: column.column_descr_ptr(),
            codec: column.compression(),
            longest: column.uncompressed_size().clamp(MIB as i64, i32::MAX.into()) as usize,
            indexes: [(); 2].map(|()| file.context.budget().empty()),
            batchable: Arc::default(),
            values: 0,
        })
    }

    /// The memory that reading a column takes, were its pages all like the first.
    pub fn appetite(file: &Arc<ParquetFile>, column: &ColumnChunkMetaData) -> Result<usize> {
        let mut pages = Self::new(file, column)?;
        let (plain, packed) = (column.uncompressed_size() as f64, column.compressed_size() as f64);
        let mut dictionary = 0.0;
        if pages.peek_next_page()?.is_some_and(|page| page.is_dict) {
            let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
            dictionary = column.data_page_offset().saturating_sub(start) as f64 / packed;
            pages.skip_next_page()?;
        }
        let first = pages.peek_next_page()?.and_then(|page| page.num_levels).unwrap_or(0);
        let page = first as f64 / column.num_values() as f64;
        Ok(((dictionary + 2.0 * page).min(1.0) * plain + dictionary.max(page).min(1.0) * packed) as usize)
    }

    /// Decompresses all but the first `plain` bytes of a page.
    fn unpack(&self, page: &Bytes, plain: usize) -> io::Result<Bytes> {
        if self.codec == Codec::UNCOMPRESSED || page.len() <= plain {
            return Ok(page.clone());
        }
        let (packed, context) = (page.slice(plain..), &self.file.context);
        let stated = match self.codec {
            Codec::SNAPPY => Some(snappy::length(&packed)?),
            Codec::ZSTD(_) => zstd::bulk::Decompressor::upper_bound(&packed).filter(|_| {
                zstd::zstd_safe::get_frame_content_size(&packed).is_ok_and(|size| size.is_some())
            }),
            _ => None,
        };
        if stated.is_some_and(|size| size > self.longest) {
            return Err(io::Error::other("a page is longer than its column"));
        }
        let mut lent = self.file.pool.lend(stated.unwrap_or(2 * packed.len()), context);
        let out = &mut lent.buffer;
        out.extend(&page[..plain])?;
        let streamed = |kind, out: &mut Buffer| {
            let input = Lookahead::new(io::Cursor::new(packed.clone()), context);
            out.append_from(&mut Decoder::new(kind, input, context)?.take(self.longest as u64))
        };
        let count = match (self.codec, stated) {
            (Codec::SNAPPY, Some(size)) => snappy::decompress(&packed, out.room(size)?)?,
            (Codec::ZSTD(_), Some(size)) => zstd::bulk::decompress_to_buffer(&packed, out.room(size)?)?,
            (Codec::ZSTD(_), None) => streamed(Compression::Zstd, out)?,
            (Codec::GZIP(_), _) => streamed(Compression::Gzip, out)?,
            (Codec::LZ4, _) if packed.first() == Some(&0) => streamed(Compression::HadoopLz4, out)?,
            (Codec::LZ4 | Codec::LZ4_RAW, _) => self.unpack_lz4(&packed, out)?,
            (Codec::BROTLI(_), _) => {
                let _window = context.budget().reserve(self.longest.min(16 * MIB), WHAT)?;
                let decoder = brotli_decompressor::Decompressor::new(&*packed, 4 * KIB);
                out.append_from(&mut decoder.take(self.longest as u64))?
            }
            _ => return Err(Error::data("pages compressed with LZO cannot be read").into()),
        };
        out.set_len(plain + count);
        Ok(Bytes::from_owner(lent))
    }

    /// A block of LZ4 does not say how long it is.
    fn unpack_lz4(&self, packed: &[u8], out: &mut Buffer) -> io::Result<usize> {
        let mut size = 2 * packed.len();
        loop {
            match lz4_flex::block::decompress_into(packed, out.room(size)?) {
                Err(lz4_flex::block::DecompressError::OutputTooSmall { .. }) if size < self.longest => {
                    size = (size + size / 2).min(self.longest);
                }
                outcome => return outcome.map_err(io::Error::other),
            }
        }
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else { return Ok(None) };
        match &mut page {
            Page::DictionaryPage { buf, .. } | Page::DataPage { buf, .. } => *buf = self.unpack(buf, 0)?,
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                *buf = self.unpack(buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)?;
            }
        }
        let values = page.num_values() as usize;
        let (index, each) = match page.encoding() {
            _ if page.is_dictionary_page() && values > page.buffer().len() => {
                return Err(ParquetError::General("a dictionary has more values than bytes".into()));
            }
            _ if !delta::is_sound(&page, &self.column) => {
                return Err(ParquetError::General("the lengths in a page do not fit it".into()));
            }
            _ if page.is_dictionary_page() => (0, size_of::<ByteArray>()),
            Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY => (1, 2 * size_of::<i32>()),
            _ => (1, 0),
        };
        self.indexes[index].resize(values.saturating_mul(each), WHAT).map_err(tunnel)?;
        self.values += values * index;
        if page.encoding() != Encoding::DELTA_BYTE_ARRAY {
            self.batchable.store(self.values, Relaxed);
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.packed.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

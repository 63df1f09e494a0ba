//! The members of a zip archive. The crate reads the directory; members go through this crate's decoders.

use std::ffi::OsString;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::{Compression, Decoder, Lookahead, Members, Source, Stored, damage};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::memory::Reservation;
use crate::base::size::KIB;

/// The memory that a byte of the directory takes once it has been parsed.
const GROWTH: usize = 6;

pub struct Zip {
    archive: ZipArchive<Directory>,
    stored: Stored,
    next: usize,
    context: Context,
}

/// Charges for the directory as the crate reads it.
struct Directory {
    reader: BufReader<Stored>,
    /// The bytes read since the last seek. The entries of the directory are read in a row.
    streak: usize,
    charge: Reservation,
}

impl Read for Directory {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.streak += count;
        let needed = (self.streak * GROWTH).next_multiple_of(16 * KIB).max(self.charge.bytes());
        self.charge.resize(needed, "the directory of a zip archive")?;
        Ok(count)
    }
}

impl Seek for Directory {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let from = self.reader.stream_position()?;
        if to == SeekFrom::Current(0) || to == SeekFrom::Start(from) {
            return Ok(from);
        }
        self.streak = 0;
        self.reader.seek(to)
    }
}

fn worded(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) => damage(cause),
        cause => Error::data(format_args!("the file is cut off or corrupt ({cause})")),
    }
}

impl Zip {
    pub fn new(stored: Stored, context: &Context) -> Result<Self> {
        let reader = BufReader::with_capacity(KIB, stored.clone());
        let directory = Directory { reader, streak: 0, charge: context.budget().empty() };
        Ok(Self {
            archive: ZipArchive::new(directory).map_err(worded)?,
            stored,
            next: 0,
            context: context.clone(),
        })
    }
}

impl Members for Zip {
    fn advance(&mut self) -> Result<Option<(PathBuf, bool)>> {
        while self.next < self.archive.len() {
            self.next += 1;
            let entry = self.archive.by_index_data(self.next - 1).map_err(worded)?;
            if !entry.is_dir() {
                // Some Windows tools write backslashes.
                let name = entry.name_raw().iter().map(|&byte| if byte == b'\\' { b'/' } else { byte });
                return Ok(Some((OsString::from_vec(name.collect()).into(), entry.is_symlink())));
            }
        }
        Ok(None)
    }

    fn content(&mut self) -> Result<Source> {
        let entry = self.archive.by_index_raw(self.next - 1).map_err(worded)?;
        let start = entry.data_start().unwrap_or(u64::MAX);
        let packed = self.stored.slice(start..start.saturating_add(entry.compressed_size()));
        let unreadable = |why| Error::data(format_args!("the member {why}; unpack the archive first"));
        let kind = match entry.compression() {
            _ if entry.encrypted() => return Err(unreadable("is encrypted")),
            CompressionMethod::STORE => None,
            CompressionMethod::DEFLATE => Some(Compression::Deflate),
            CompressionMethod::BZIP2 => Some(Compression::Bzip2),
            CompressionMethod::ZSTD => Some(Compression::Zstd),
            CompressionMethod::XZ => Some(Compression::Xz),
            _ => return Err(unreadable("is compressed by a method other than deflate, bzip2, zstd or xz")),
        };
        let source: Source = match kind.filter(|_| entry.compressed_size() > 0) {
            Some(kind) => Box::new(Decoder::new(kind, Lookahead::new(packed, &self.context), &self.context)?),
            None => Box::new(packed),
        };
        Ok(Box::new(Checked { source, hasher: crc32fast::Hasher::new(), expected: entry.crc32() }))
    }
}

/// Fails at the end of a member whose checksum is wrong.
struct Checked {
    source: Source,
    hasher: crc32fast::Hasher,
    expected: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() && self.hasher.clone().finalize() != self.expected {
            return Err(io::Error::other("a member fails its checksum"));
        }
        Ok(count)
    }
}

//! Compression of output. Each piece becomes a member of its own, so that threads can work side by side.

use std::io::{self, Write};
use std::path::Path;

use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::memory::Reservation;
use crate::base::size::KIB;
use crate::contract::sink::Encoder;

/// Levels near each codec's knee: higher ones gain little on sorted keys, and hold up the merge.
const DEFLATE_LEVEL: flate2::Compression = flate2::Compression::new(3);
const ZSTD_LEVEL: i32 = 1;
const XZ_PRESET: u32 = 2;
/// Well within the buffer that Hadoop decodes a block into.
const SNAPPY_BLOCK: usize = 64 * KIB;

/// How output is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// gzip: `.gz`.
    Gzip,
    /// Zstandard: `.zst`.
    Zstd,
    /// xz: `.xz`.
    Xz,
    /// bzip2: `.bz2`.
    Bzip2,
    /// LZ4 frames: `.lz4`.
    Lz4,
    /// zlib streams, as Hadoop reads them: `.deflate`.
    Deflate,
    /// Snappy in Hadoop's framing: `.snappy`.
    Snappy,
}

impl Compression {
    /// The compression that the extension of `path` stands for, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" | "gzip" => Self::Gzip,
            "zst" | "zstd" => Self::Zstd,
            "xz" => Self::Xz,
            "bz2" | "bzip2" => Self::Bzip2,
            "lz4" => Self::Lz4,
            "deflate" => Self::Deflate,
            "snappy" => Self::Snappy,
            _ => return None,
        })
    }

    /// An encoder that appends each piece, even an empty one, as a whole member. Members joined end to end
    /// make a valid file.
    ///
    /// # Errors
    /// If its working memory does not fit the budget.
    pub fn encoder(self, context: &Context) -> Result<Box<dyn Encoder>> {
        // A longer reach than a piece would go unused.
        let window = context.sizing().chunk_size.max(64 * KIB);
        let memory = match self {
            Self::Gzip | Self::Deflate => 448 * KIB,
            Self::Zstd => 640 * KIB,
            Self::Xz => 1280 * KIB + 8 * window,
            Self::Bzip2 => 400 * KIB + 8 * window.next_multiple_of(100_000),
            Self::Lz4 | Self::Snappy => 192 * KIB,
        };
        let _memory = context.budget().reserve(memory, "compressing the output")?;
        Ok(Box::new(Members { compression: self, window: window as u32, zstd: None, _memory }))
    }
}

struct Members {
    compression: Compression,
    window: u32,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    _memory: Reservation,
}

impl Encoder for Members {
    fn encode(&mut self, piece: &[u8], out: &mut Vec<u8>) -> Result<()> {
        Ok(self.member(piece, out)?)
    }
}

impl Members {
    fn member(&mut self, piece: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self.compression {
            Compression::Gzip => fed(flate2::write::GzEncoder::new(out, DEFLATE_LEVEL), piece)?.try_finish(),
            Compression::Deflate => {
                fed(flate2::write::ZlibEncoder::new(out, DEFLATE_LEVEL), piece)?.try_finish()
            }
            Compression::Bzip2 => {
                let level = bzip2::Compression::new(self.window.div_ceil(100_000));
                fed(bzip2::write::BzEncoder::new(out, level), piece)?.finish().map(drop)
            }
            Compression::Xz => {
                let mut options = LzmaOptions::new_preset(XZ_PRESET)?;
                options.dict_size(self.window);
                let stream = Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc64)?;
                fed(liblzma::write::XzEncoder::new_stream(out, stream), piece)?.finish().map(drop)
            }
            Compression::Lz4 => {
                let frame = FrameInfo::new().block_size(BlockSize::Max64KB).content_checksum(true);
                Ok(fed(FrameEncoder::with_frame_info(frame, out), piece)?.finish().map(drop)?)
            }
            Compression::Zstd => self.zstd_frame(piece, out),
            Compression::Snappy => snappy_blocks(piece, out),
        }
    }

    fn zstd_frame(&mut self, piece: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let zstd = match &mut self.zstd {
            Some(zstd) => zstd,
            none => none.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
        };
        zstd.include_checksum(true)?;
        out.reserve(zstd::zstd_safe::compress_bound(piece.len()));
        let start = out.len() as u64;
        let mut end = io::Cursor::new(out);
        end.set_position(start);
        zstd.compress_to_buffer(piece, &mut end).map(drop)
    }
}

fn fed<W: Write>(mut encoder: W, piece: &[u8]) -> io::Result<W> {
    encoder.write_all(piece).map(|()| encoder)
}

fn snappy_blocks(piece: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut snappy = snap::raw::Encoder::new();
    for block in piece.chunks(SNAPPY_BLOCK) {
        let packed = snappy.compress_vec(block)?;
        out.extend([block.len(), packed.len()].iter().flat_map(|&length| (length as u32).to_be_bytes()));
        out.extend_from_slice(&packed);
    }
    Ok(())
}

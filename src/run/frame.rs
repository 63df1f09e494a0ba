//! Frames: the compressed, checksummed envelope of a block or an index.

use std::io::Cursor;

use flate2::{FlushCompress, FlushDecompress, Status};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ParamSwitch, zstd_sys};

use crate::base::settings::Codec;
use crate::base::size::KIB;
use crate::base::text::PADDING;

pub const HEADER_BYTES: usize = 13;

/// What a frame holds.
pub const INDEX: u8 = 0;
const PLAIN: u8 = 1;
const ZSTD: u8 = 2;
const LZ4: u8 = 3;
const DEFLATE: u8 = 4;

pub struct Header {
    checksum: u32,
    pub stored: usize,
    pub raw: usize,
    pub kind: u8,
}

impl Header {
    pub fn parse(bytes: &[u8; HEADER_BYTES]) -> Self {
        let number = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        Self { checksum: number(0), stored: number(1) as usize, raw: number(2) as usize, kind: bytes[12] }
    }
}

/// Fills in the header at the front of `frame`.
pub fn seal(frame: &mut [u8], kind: u8, raw: usize) {
    let stored = (frame.len() - HEADER_BYTES) as u32;
    frame[4..8].copy_from_slice(&stored.to_le_bytes());
    frame[8..12].copy_from_slice(&(raw as u32).to_le_bytes());
    frame[12] = kind;
    let checksum = crc32fast::hash(&frame[4..]);
    frame[..4].copy_from_slice(&checksum.to_le_bytes());
}

/// Makes frames of blocks.
pub enum Packer {
    Zstd(CCtx<'static>),
    Lz4,
    Deflate(Box<flate2::Compress>),
    None,
}

impl Packer {
    pub fn new(codec: Codec, block_size: usize) -> Self {
        match codec {
            Codec::Zstd(level) => {
                let mut zstd = CCtx::create();
                let parameters = [
                    CParameter::CompressionLevel(level),
                    // Or one huge key would make its tables huge.
                    CParameter::WindowLog(window_log(block_size)),
                    // Levels below 1 leave this off, and it is what shrinks front-coded keys.
                    CParameter::LiteralCompressionMode(ParamSwitch::Enable),
                ];
                for parameter in parameters {
                    zstd.set_parameter(parameter).expect("zstd takes any level, and these windows");
                }
                Self::Zstd(zstd)
            }
            Codec::Lz4 => Self::Lz4,
            Codec::Deflate(level) => {
                Self::Deflate(Box::new(flate2::Compress::new(flate2::Compression::new(level), false)))
            }
            Codec::None => Self::None,
        }
    }

    /// The memory that one works in.
    pub fn memory(codec: Codec, block_size: usize) -> usize {
        match codec {
            // SAFETY: both functions take and return plain numbers.
            Codec::Zstd(level) => unsafe {
                let window = 1 << window_log(block_size);
                zstd_sys::ZSTD_estimateCCtxSize_usingCParams(zstd_sys::ZSTD_getCParams(level, window, 0))
            },
            Codec::Lz4 => 16 * KIB,
            Codec::Deflate(_) => 384 * KIB,
            Codec::None => 0,
        }
    }

    /// Appends the frame of `block`, which is stored plain if it does not shrink.
    pub fn pack(&mut self, block: &[u8], out: &mut Vec<u8>) {
        let (start, body) = (out.len(), out.len() + HEADER_BYTES);
        out.reserve(HEADER_BYTES + block.len() + block.len() / 8 + PADDING);
        out.resize(body, 0);
        let kind = match self {
            Self::Zstd(zstd) => {
                let mut end = Cursor::new(&mut *out);
                end.set_position(body as u64);
                zstd.compress2(&mut end, block).ok().map(|_| ZSTD)
            }
            Self::Lz4 => {
                out.resize(body + lz4_flex::block::get_maximum_output_size(block.len()), 0);
                let length = lz4_flex::block::compress_into(block, &mut out[body..]).ok();
                length.map(|length| out.truncate(body + length)).map(|()| LZ4)
            }
            Self::Deflate(deflate) => {
                deflate.reset();
                out.resize(body + block.len(), 0);
                let status = deflate.compress(block, &mut out[body..], FlushCompress::Finish);
                out.truncate(body + deflate.total_out() as usize);
                matches!(status, Ok(Status::StreamEnd)).then_some(DEFLATE)
            }
            Self::None => None,
        };
        let kind = kind.filter(|_| out.len() - body < block.len()).unwrap_or_else(|| {
            out.truncate(body);
            out.extend_from_slice(block);
            PLAIN
        });
        seal(&mut out[start..], kind, block.len());
    }
}

fn window_log(block_size: usize) -> u32 {
    block_size.ilog2() + 1
}

/// Opens frames of any codec.
#[derive(Default)]
pub struct Unpacker {
    frame: Vec<u8>,
    zstd: Option<DCtx<'static>>,
    deflate: Option<flate2::Decompress>,
}

impl Unpacker {
    /// The memory that one works in, beside a frame.
    pub const MEMORY: usize = 100 * KIB;

    /// Room to read a whole frame into.
    pub fn room(&mut self, header: &Header) -> &mut [u8] {
        let length = HEADER_BYTES + header.stored;
        if self.frame.len() < length {
            self.frame.reserve_exact(length - self.frame.len());
            self.frame.resize(length, 0);
        }
        &mut self.frame[..length]
    }

    /// The body of the frame in the room, unless it is damaged.
    pub fn body(&self, header: &Header) -> Option<&[u8]> {
        let frame = &self.frame[..HEADER_BYTES + header.stored];
        (crc32fast::hash(&frame[4..]) == header.checksum).then_some(&frame[HEADER_BYTES..])
    }

    /// Replaces `block` with the one in the room, unless it is damaged.
    pub fn unpack(&mut self, header: &Header, block: &mut Vec<u8>) -> Option<()> {
        self.body(header)?;
        let body = &self.frame[HEADER_BYTES..][..header.stored];
        block.clear();
        block.reserve_exact(header.raw + PADDING);
        let length = match header.kind {
            PLAIN => {
                block.extend_from_slice(body);
                body.len()
            }
            ZSTD => self.zstd.get_or_insert_with(zstd_safe::DCtx::create).decompress(block, body).ok()?,
            LZ4 => {
                block.resize(header.raw, 0);
                lz4_flex::block::decompress_into(body, block).ok()?
            }
            DEFLATE => {
                let deflate = self.deflate.get_or_insert_with(|| flate2::Decompress::new(false));
                deflate.reset(false);
                deflate.decompress_vec(body, block, FlushDecompress::Finish).ok()?;
                block.len()
            }
            _ => return None,
        };
        (length == header.raw).then_some(())
    }
}

//! Compression of parts, in the forms that Hadoop reads.
//!
//! A part is compressed a stretch at a time, and keeps no compressor between stretches, so any number of
//! parts fit the cap. In most formats the stretches are members, end to end.

use flate2::{Compress, FlushCompress};
use simd_adler32::Adler32;

use crate::{Compression, Context, Encoder, Error, Reservation, Result};

/// The most that is compressed at a time. Hadoop decodes a block into a buffer of twice this.
const STRETCH: usize = 128 << 10;

const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
const ZLIB_LEVEL: flate2::Compression = flate2::Compression::new(3);
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
const EMPTY_CHECKSUM: u32 = 1;
const DEFLATE_MEMORY: usize = 448 << 10;

/// How the parts of a [`WordCount`](super::WordCount) are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartCodec {
    /// `.deflate`: one zlib stream.
    Deflate,
    /// `.gz`.
    Gzip,
    /// `.bz2`.
    Bzip2,
    /// `.zst`.
    Zstd,
    /// `.lz4`, in Hadoop's framing.
    Lz4,
    /// `.snappy`, in Hadoop's framing.
    Snappy,
}

impl PartCodec {
    pub(super) fn suffix(self) -> &'static str {
        match self {
            Self::Deflate => ".deflate",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Zstd => ".zst",
            Self::Lz4 => ".lz4",
            Self::Snappy => ".snappy",
        }
    }

    /// An encoder of stretches.
    pub(super) fn encoder(self, context: &Context) -> Result<Box<dyn Encoder>> {
        let reserve = |bytes| context.budget().reserve(bytes, "compressing the parts");
        match self {
            Self::Deflate => {
                let _memory = reserve(DEFLATE_MEMORY)?;
                Ok(Box::new(DeflateBlocks { state: Compress::new(ZLIB_LEVEL, false), _memory }))
            }
            Self::Lz4 => Ok(Box::new(Lz4Blocks { _memory: reserve(2 * STRETCH)? })),
            Self::Gzip => Compression::Gzip.encoder(context),
            Self::Bzip2 => Compression::Bzip2.encoder(context),
            Self::Zstd => Compression::Zstd.encoder(context),
            Self::Snappy => Compression::Snappy.encoder(context),
        }
    }
}

/// Deflate blocks that refer to nothing before them and end on a byte, so that they can follow any others.
struct DeflateBlocks {
    state: Compress,
    _memory: Reservation,
}

impl Encoder for DeflateBlocks {
    fn encode(&mut self, piece: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.state.reset();
        loop {
            out.reserve(piece.len() + 64);
            let rest = &piece[self.state.total_in() as usize..];
            self.state.compress_vec(rest, out, FlushCompress::Sync).map_err(Error::data)?;
            if out.len() < out.capacity() {
                return Ok(());
            }
        }
    }
}

struct Lz4Blocks {
    _memory: Reservation,
}

impl Encoder for Lz4Blocks {
    fn encode(&mut self, piece: &[u8], out: &mut Vec<u8>) -> Result<()> {
        for block in piece.chunks(STRETCH) {
            let packed = lz4_flex::block::compress(block);
            out.extend_from_slice(
                [block.len() as u32, packed.len() as u32].map(u32::to_be_bytes).as_flattened(),
            );
            out.extend_from_slice(&packed);
        }
        Ok(())
    }
}

/// Turns the rows of all parts into the bytes of their files. The default leaves them as they are.
#[derive(Default)]
pub(super) struct Packer {
    encoder: Option<(Box<dyn Encoder>, Reservation)>,
    /// Most readers of zlib stop after one stream, so the stretches of a part are made into one.
    zlib: bool,
    /// For each part that has begun, the checksum that would end its zlib stream.
    begun: Vec<Option<u32>>,
    packed: Vec<u8>,
}

impl Packer {
    pub const BYTES_PER_PART: usize = size_of::<Option<u32>>();

    pub fn new(context: &Context, codec: Option<PartCodec>, parts: usize) -> Result<Self> {
        let Some(codec) = codec else { return Ok(Self::default()) };
        let memory = context.budget().reserve(2 * STRETCH, "compressing the parts")?;
        let (encoder, zlib) = (Some((codec.encoder(context)?, memory)), codec == PartCodec::Deflate);
        Ok(Self { encoder, zlib, begun: vec![None; parts], packed: Vec::new() })
    }

    /// The most bytes to give to [`Self::pack`].
    pub fn step(&self) -> usize {
        if self.encoder.is_some() { STRETCH } else { usize::MAX }
    }

    /// Notes that `part` holds a member that was made elsewhere.
    pub fn note_packed(&mut self, part: usize) {
        self.begun[part].get_or_insert(EMPTY_CHECKSUM);
    }

    /// The bytes to add to `part` for `rows`.
    pub fn pack<'a>(&'a mut self, part: usize, rows: &'a [u8]) -> Result<&'a [u8]> {
        let Some((encoder, _)) = &mut self.encoder else { return Ok(rows) };
        self.packed.clear();
        if self.zlib && self.begun[part].is_none() {
            self.packed.extend(ZLIB_HEADER);
        }
        let checksum = self.begun[part].get_or_insert(EMPTY_CHECKSUM);
        if self.zlib {
            let mut adler = Adler32::from_checksum(*checksum);
            adler.write(rows);
            *checksum = adler.finish();
        }
        encoder.encode(rows, &mut self.packed)?;
        Ok(&self.packed)
    }

    /// The bytes that end `part`.
    pub fn end(&mut self, part: usize) -> Result<&[u8]> {
        self.packed.clear();
        // No bytes at all are not a valid compressed file.
        if let Some(None) = self.begun.get(part) {
            self.pack(part, &[])?;
        }
        if let (true, Some(Some(checksum))) = (self.zlib, self.begun.get(part)) {
            self.packed.extend(EMPTY_LAST_BLOCK);
            self.packed.extend(checksum.to_be_bytes());
        }
        Ok(&self.packed)
    }
}

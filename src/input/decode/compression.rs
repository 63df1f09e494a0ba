//! Compressed streams of any number of members, with their windows charged to the budget.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use zstd::zstd_safe::{FrameHeaderStatus, get_frame_header};

use super::hadoop::HadoopBlocks;
use super::xz::Xz;
use super::{Lookahead, discard};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::memory::Reservation;
use crate::base::size::{KIB, MIB, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zlib,
    Deflate,
    Zstd,
    Xz,
    Bzip2,
    Lz4,
    Snappy,
    /// A frame that zstd and lz4 pass over.
    Skippable,
    HadoopLz4,
    HadoopSnappy,
}

/// The memory that decoding one member takes.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    fixed: usize,
    /// It becomes resident as it fills with output.
    window: usize,
}

impl Needs {
    pub fn most(self) -> usize {
        self.fixed.saturating_add(self.window)
    }
}

impl Compression {
    /// The bytes that hold any header.
    pub const HEAD: usize = 2 * KIB;

    pub fn of_magic(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            // Text may open with the first four, so the mark of a block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Self::Bzip2
            }
            [4, 0x22, 0x4d, 0x18, ..] | [2, 0x21, 0x4c, 0x18, ..] => Self::Lz4,
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Skippable,
            _ if head.starts_with(b"\xff\x06\0\0sNaPpY") => Self::Snappy,
            _ => return None,
        })
    }

    /// What Hadoop takes a suffix to mean.
    pub fn of_suffix(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "gz" => Self::Gzip,
            "bz2" => Self::Bzip2,
            "zst" => Self::Zstd,
            "deflate" => Self::Zlib,
            "lz4" => Self::HadoopLz4,
            "snappy" => Self::HadoopSnappy,
            _ => return None,
        })
    }

    pub fn has_magic(self) -> bool {
        !matches!(self, Self::Zlib | Self::Deflate | Self::HadoopLz4 | Self::HadoopSnappy)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zlib | Self::Deflate => "deflate",
            Self::Zstd | Self::Skippable => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
            Self::Lz4 | Self::HadoopLz4 => "lz4",
            Self::Snappy | Self::HadoopSnappy => "snappy",
        }
    }

    /// What the member that opens with `head` needs. A header that makes no sense is left to the decoder.
    pub fn needs(self, head: &[u8]) -> Needs {
        let (fixed, window) = match (self, head) {
            (Self::Gzip | Self::Zlib | Self::Deflate, _) => (64 * KIB, 256 * KIB),
            (Self::Zstd, _) => match get_frame_header(head) {
                Ok(FrameHeaderStatus::Complete(frame)) if frame.windowSize <= 1 << 31 => {
                    let window = frame.windowSize.min(frame.frameContentSize) as usize;
                    (192 * KIB + 3 * frame.blockSizeMax as usize, window)
                }
                _ => (192 * KIB, 0),
            },
            (Self::Xz, _) => (128 * KIB, Xz::window_of(head)),
            (Self::Bzip2, [_, _, _, level, ..]) => (128 * KIB + 400_000 * usize::from(level & 15), 0),
            (Self::Lz4, [2, ..]) => (16 * MIB, 0),
            (Self::Lz4, [_, _, _, _, flags, sizes, ..]) => {
                let (block, independent) = (256 << (2 * (sizes >> 4 & 7)), flags & 0x20 != 0);
                (2 * block + 64 * KIB, if independent { 0 } else { block })
            }
            (Self::Skippable, [_, _, _, _, a, b, c, d, rest @ ..]) => {
                let next = rest.get(u32::from_le_bytes([*a, *b, *c, *d]) as usize..).unwrap_or_default();
                return Self::of_magic(next).map_or_else(Needs::default, |kind| kind.needs(next));
            }
            (Self::Snappy, _) => (160 * KIB, 0),
            _ => (0, 0),
        };
        Needs { fixed, window }
    }

    fn start(self, mut input: Lookahead, context: &Context) -> io::Result<Box<dyn Member>> {
        Ok(match self {
            Self::Gzip => Box::new(GzDecoder::new(input)),
            Self::Zlib => Box::new(ZlibDecoder::new(input)),
            Self::Deflate => Box::new(DeflateDecoder::new(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
                decoder.window_log_max(if usize::BITS > 32 { 31 } else { 30 })?;
                Box::new(decoder)
            }
            Self::Xz => Box::new(Xz::new(input)?),
            Self::Bzip2 => Box::new(BzDecoder::new(input)),
            Self::Lz4 => Box::new(lz4_flex::frame::FrameDecoder::new(input)),
            Self::Snappy => Box::new(snap::read::FrameDecoder::new(input)),
            Self::HadoopLz4 | Self::HadoopSnappy => {
                Box::new(HadoopBlocks::new(input, self == Self::HadoopSnappy, context))
            }
            Self::Skippable => {
                let mut header = [0; 8];
                input.read_exact(&mut header)?;
                discard(&mut input, u64::from_le_bytes(header) >> 32)?;
                Box::new(input.take(0))
            }
        })
    }
}

/// Decodes one member, and takes no byte past it.
pub trait Member: Read + Send {
    fn into_input(self: Box<Self>) -> Lookahead;
}

macro_rules! members {
    ($($decoder:ty => $unwrap:ident),*) => {$(
        impl Member for $decoder {
            fn into_input(self: Box<Self>) -> Lookahead {
                self.$unwrap()
            }
        }
    )*};
}

members!(
    GzDecoder<Lookahead> => into_inner,
    ZlibDecoder<Lookahead> => into_inner,
    DeflateDecoder<Lookahead> => into_inner,
    zstd::Decoder<'static, Lookahead> => finish,
    BzDecoder<Lookahead> => into_inner,
    lz4_flex::frame::FrameDecoder<Lookahead> => into_inner,
    snap::read::FrameDecoder<Lookahead> => into_inner,
    io::Take<Lookahead> => into_inner
);

pub struct Decoder {
    kind: Compression,
    member: Option<Box<dyn Member>>,
    needs: Needs,
    /// The output of this member so far.
    produced: usize,
    charge: Reservation,
    context: Context,
}

impl Decoder {
    pub fn new(kind: Compression, input: Lookahead, context: &Context) -> Result<Self> {
        let (needs, charge) = (Needs::default(), context.budget().empty());
        let mut decoder = Self { kind, member: None, needs, produced: 0, charge, context: context.clone() };
        decoder.start(kind, input).map_err(super::damage)?;
        Ok(decoder)
    }

    fn start(&mut self, kind: Compression, mut input: Lookahead) -> io::Result<()> {
        (self.kind, self.needs, self.produced) = (kind, kind.needs(input.peek(Compression::HEAD)?), 0);
        self.reserve(0)?;
        self.member = Some(kind.start(input, &self.context)?);
        Ok(())
    }

    fn reserve(&mut self, more: usize) -> Result<()> {
        let Needs { fixed, window } = self.needs;
        let (name, most) = (self.kind.name(), self.needs.most());
        let what = format_args!("decoding {name}, which takes up to {}", Size(most as u64));
        // A refusal must name the cap for the whole window, or the next try would fail later.
        let in_use = fixed + window.min(self.produced.saturating_add(more));
        self.charge.resize(in_use, what).or_else(|_| self.charge.resize(most, what))
    }

    /// Starts on whatever follows a member.
    fn follow(&mut self, mut input: Lookahead) -> io::Result<()> {
        // Tapes and some uploaders pad with zeros.
        while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
            input.consume(zeros);
        }
        match (Compression::of_magic(input.peek(Compression::HEAD)?), self.kind) {
            _ if input.fill_buf()?.is_empty() => {
                self.charge.shrink(0);
                Ok(())
            }
            (Some(kind), _) | (None, kind @ Compression::Zlib) => self.start(kind, input),
            (None, kind) => {
                let name = kind.name();
                Err(Error::data(format_args!(
                    "the file is cut off or corrupt (stray bytes follow the {name} data)"
                ))
                .into())
            }
        }
    }
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.member.is_some() && !buffer.is_empty() {
            self.reserve(buffer.len())?;
            let Some(mut member) = self.member.take() else { break };
            match member.read(buffer)? {
                0 => self.follow(member.into_input())?,
                count => {
                    (self.member, self.produced) = (Some(member), self.produced.saturating_add(count));
                    return Ok(count);
                }
            }
        }
        Ok(0)
    }
}

//! Finds what a file holds, from the outside in: compression, then encoding, then the format.

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::decode::{Compression, Decoder, Lookahead, Progress, Stored, damage};
use super::format::Name;
use super::rules::Rules;
use super::{InputFormat, Style};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::KIB;
use crate::base::sys::Mode;
use crate::contract::chunk::Cut;

/// Files get compressed twice by accident, but not more often than this.
const MOST_LAYERS: usize = 4;
/// Fewer bytes than this may be what is left of a header.
const LONGEST_MAGIC: usize = 10;

/// A file, or a member of an archive, with its outer layers peeled off or still on.
pub struct Layers {
    pub path: Arc<Path>,
    name: Name,
    pub source: Lookahead,
    /// The file, as long as the source is just its bytes and it can be read in any order.
    pub stored: Option<Stored>,
    /// The names of the layers that are off.
    pub peeled: Vec<&'static str>,
}

impl Layers {
    pub fn of_file(path: &Arc<Path>, stored: Stored, rules: &Rules) -> Self {
        let seekable = stored.size.map(|_| stored.clone());
        let (name, source) = (Name::new(path, rules, false), Lookahead::new(stored, &rules.context));
        Self { path: path.clone(), name, source, stored: seekable, peeled: Vec::new() }
    }

    pub fn of_member(path: Arc<Path>, name: Name, source: impl Read + Send + 'static, rules: &Rules) -> Self {
        let source = Lookahead::new(source, &rules.context).steady(rules.skip_bad);
        Self { path, name, source, stored: None, peeled: Vec::new() }
    }

    /// The memory that the outermost decoder may come to need.
    pub fn appetite(&mut self, rules: &Rules) -> Result<usize> {
        let compression = self.compression(rules)?;
        let head = self.source.peek(Compression::HEAD)?;
        Ok(compression.map_or(0, |kind| kind.needs(head).most()))
    }

    pub fn is_compressed(&mut self, rules: &Rules) -> Result<bool> {
        Ok(self.compression(rules)?.is_some())
    }

    fn compression(&mut self, rules: &Rules) -> Result<Option<Compression>> {
        let suffix = self.name.compression.filter(|_| self.peeled.is_empty());
        let head = self.source.peek(Compression::HEAD)?;
        let named = suffix.and_then(Compression::of_suffix).filter(|_| !head.is_empty());
        let is_text = || {
            let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
            is_utf8 && !head.contains(&0) && (head.len() >= LONGEST_MAGIC || head.ends_with(b"\n"))
        };
        match (Compression::of_magic(head), suffix) {
            (magic, _) if rules.style == Style::Hadoop => Ok(named.map(|named| magic.unwrap_or(named))),
            (Some(kind), _) => Ok(Some(kind)),
            // Hadoop's framings have no header, so they alone may be empty.
            (None, Some("deflate" | "lz4" | "snappy")) if head.is_empty() => Ok(None),
            (None, Some(suffix)) if head.is_empty() => {
                Err(Error::data(format_args!("the file is cut off: it is empty, which no .{suffix} file is")))
            }
            // Browsers unpack a download and keep its name, and Parquet is often named for its pages.
            (None, Some(suffix)) if !is_text() && InputFormat::of_content(head).is_none() => {
                let message = format_args!(
                    "the file is named .{suffix}, but is cut off, or neither text nor gzip, zstd, xz, bzip2, lz4 or snappy"
                );
                named.filter(|kind| !kind.has_magic()).map(Some).ok_or_else(|| Error::data(message))
            }
            (None, _) => Ok(None),
        }
    }

    /// Takes off compression, encoding and BOM, and says what is left.
    pub fn peel(mut self, rules: &Rules) -> Result<(Self, InputFormat)> {
        while let Some(kind) = self.compression(rules)?.filter(|_| self.peeled.len() < MOST_LAYERS) {
            let decoder = Decoder::new(kind, self.source, &rules.context)?;
            self.source = Lookahead::new(decoder, &rules.context).steady(rules.skip_bad);
            self.stored = None;
            self.peeled.push(kind.name());
            if matches!(rules.style, Style::Raw(_)) {
                break;
            }
        }

        let seen = InputFormat::of_content(self.source.peek(KIB)?);
        match self.name.format.or(seen.filter(|_| rules.style == Style::Counts)) {
            Some(format) if format.is_binary() || matches!(rules.style, Style::Raw(_)) => {
                return Ok((self, format));
            }
            _ => {}
        }
        self = self.decode(rules)?;
        let seen = InputFormat::of_content(self.source.peek(KIB)?);
        // Whoever counts lines or matches may well mean the markup.
        let reads_markup =
            matches!(rules.framing.cut, Cut::Line | Cut::KeyLine) || rules.style == Style::Counts;
        match (self.name.format, seen.filter(|_| !reads_markup).map(InputFormat::name)) {
            (None, Some(seen)) => Err(Error::new(
                ErrorKind::Unsuited,
                format_args!(
                    "it looks like {seen}, but has no extension to say so; give --input-format {seen} or \
                     --input-format text, or leave it out with --include"
                ),
            )),
            (format, _) => Ok((self, format.unwrap_or(InputFormat::Text))),
        }
    }

    fn decode(mut self, rules: &Rules) -> Result<Self> {
        let head = self.source.peek(4)?;
        let detects = rules.style != Style::Hadoop;
        if detects && matches!(head, [0xff, 0xfe, 0, 0] | [0, 0, 0xfe, 0xff]) {
            return Err(Error::new(
                ErrorKind::Unsuited,
                "UTF-32 cannot be read; convert it to UTF-8 with iconv",
            ));
        }
        let marked = Encoding::for_bom(head).filter(|&(encoding, _)| detects || encoding == UTF_8);
        self.source.consume(marked.map_or(0, |(_, length)| length));
        let encoding = marked.map(|(encoding, _)| encoding).or(rules.encoding);
        if let Some(encoding) = encoding.filter(|&encoding| encoding != UTF_8) {
            let decoder = DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding))
                .bom_sniffing(false)
                .build(self.source);
            (self.source, self.stored) = (Lookahead::new(decoder, &rules.context), None);
            self.peeled.push(encoding.name());
        }
        Ok(self)
    }

    /// The content, to read in any order. What comes from a pipe or a decoder is copied to scratch first.
    pub fn into_stored(mut self, rules: &Rules) -> Result<Stored> {
        if let Some(stored) = self.stored {
            return Ok(stored);
        }
        let context = &rules.context;
        let folder = &context.sizing().temp_dirs[0];
        let failed = |cause| Error::io("write a copy of the input to the --temp-dir", folder, cause);
        let file = context.file_system().open(folder, Mode::Scratch).map_err(failed)?;
        let (mut block, mut size) = ([0; 32 * KIB], 0);
        while let count @ 1.. = self.source.read(&mut block).map_err(damage)? {
            size += count as u64;
            if context.settings().max_temp.is_some_and(|most| size > most) {
                return Err(failed(std::io::Error::other("it is larger than --max-temp")));
            }
            file.write_all(&block[..count]).map_err(failed)?;
        }
        Ok(Stored::new(file.into(), &self.path, Some(size), Progress::none(context), context))
    }
}

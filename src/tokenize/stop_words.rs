//! Lists of tokens to drop.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::settings::Settings;
use crate::base::size::{KIB, MIB, Size};
use crate::base::sys::Mode;

/// A longer file is a corpus given by mistake.
const LONGEST_FILE: u64 = 64 * MIB as u64;
/// What a stop word takes beside its bytes: its slot in a table that may be half empty, and its allocation.
pub(super) const BYTES_PER_STOP_WORD: usize = 80;

/// Tokens to drop. They are folded and normalized as tokens are.
///
/// ```
/// let stop_words = tallymill::tokenize::StopWords::new("the\nof\n");
/// ```
#[derive(Clone, Debug)]
pub struct StopWords(Arc<String>);

impl StopWords {
    /// The stop words in `lines`, one a line. Empty lines are passed over.
    pub fn new(lines: impl Into<String>) -> Self {
        Self(Arc::new(lines.into()))
    }

    /// Reads them from a file of up to 64 MiB, in UTF-8 or in UTF-16 with a BOM. A list that does not fit the cap
    /// of `settings` is refused without being held.
    pub fn read(path: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        let path = path.as_ref();
        let failed = |cause| Error::io("read the stop words in", path, cause);
        let file = settings.file_system.open(path, Mode::Read).map_err(failed)?;
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&*file);
        let room = settings.memory.map_or(usize::MAX, |memory| memory.saturating_sub(settings.overhead));
        let (mut decoder, mut block) = (decoder.take(LONGEST_FILE + 1), Vec::new());
        let (mut bytes, mut needed) = (Vec::new(), 0);
        while (&mut decoder).take(16 * KIB as u64).read_to_end(&mut block).map_err(failed)? > 0 {
            let words = block.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty()).count();
            needed += 2 * block.len() + words * BYTES_PER_STOP_WORD;
            if needed <= room {
                bytes.extend_from_slice(&block);
            }
            block.clear();
        }
        let refuse = |cause: String| Error::data(cause).at(path.display());
        if decoder.limit() == 0 {
            return Err(refuse(format!("a file for --stop-words may have up to {}", Size(LONGEST_FILE))));
        }
        if needed > room {
            let cap = (needed + needed / 4 + settings.overhead + 8 * MIB).next_multiple_of(8 * MIB);
            let cap = Size(cap as u64).as_flag();
            let message = format_args!("not enough memory for the stop words; --memory {cap} would do");
            return Err(Error::new(ErrorKind::Memory, message).at(path.display()));
        }
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let text = valid.split('\0').next().unwrap_or_default();
        if text.len() < bytes.len() {
            let line = text.matches('\n').count() + 1;
            return Err(refuse(format!(
                "line {line} is not UTF-8 text; save the file for --stop-words as UTF-8"
            )));
        }
        String::from_utf8(bytes).map(Self::new).map_err(Error::data)
    }

    /// The lines that are not empty. Joined files leave BOMs at the starts of some.
    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.0.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{FEFF}'));
        lines.filter(|line| !line.is_empty())
    }

    pub(super) fn describe(&self) -> String {
        let mut checksum = crc32fast::Hasher::new();
        for line in self.lines() {
            checksum.update(line.as_bytes());
            checksum.update(b"\n");
        }
        format!("{} with checksum {:08x}", self.lines().count(), checksum.finalize())
    }
}

//! Lists of tokens to drop.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::error::{Error, Result};
use crate::base::size::{MIB, Size};
use crate::base::sys::{FileSystem, Mode};

/// A longer file is a corpus given by mistake.
const LONGEST_FILE: u64 = 64 * MIB as u64;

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

    /// Reads them from a file of up to 64 MiB, in UTF-8 or in UTF-16 with a BOM.
    pub fn read(path: impl AsRef<Path>, file_system: &dyn FileSystem) -> Result<Self> {
        let path = path.as_ref();
        let failed = |cause| Error::io("read the stop words in", path, cause);
        let file = file_system.open(path, Mode::Read).map_err(failed)?;
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&*file);
        let mut bytes = Vec::new();
        decoder.take(LONGEST_FILE + 1).read_to_end(&mut bytes).map_err(failed)?;
        let refuse = |cause: String| Error::data(cause).at(path.display());
        if bytes.len() as u64 > LONGEST_FILE {
            return Err(refuse(format!("a file for --stop-words may have up to {}", Size(LONGEST_FILE))));
        }
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let text = valid.split('\0').next().unwrap_or_default();
        if text.len() < bytes.len() {
            let line = text.matches('\n').count() + 1;
            return Err(refuse(format!(
                "line {line} is not UTF-8 text; save the file for --stop-words as UTF-8"
            )));
        }
        Ok(Self::new(text))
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

//! Where a piece of input came from, in words for an error.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use crate::base::size::{KIB, MIB};
use crate::base::sys::File;
use crate::contract::chunk::Locate;

/// Further into a file than this, counting its lines would keep the user waiting, so places are in bytes.
const FURTHEST_RECOUNT: u64 = 1024 * MIB as u64;

/// How messages name a path.
pub fn shown(path: &Path) -> impl Display {
    if path == Path::new("-") { Path::new("standard input") } else { path }.display()
}

/// A place in a file.
#[derive(Clone)]
pub enum Mark {
    /// After this many lines.
    Line(u64),
    /// After this many bytes of a file that can be read again to count its lines.
    Byte(Arc<dyn File>, u64),
    /// After this many rows.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    Row(u64),
}

/// The start of a piece.
#[derive(Clone)]
pub struct Origin {
    pub path: Arc<Path>,
    pub mark: Mark,
    /// The byte that ends a line.
    pub terminator: u8,
}

impl Origin {
    /// Names the place just past `before`, the first bytes of the piece. No work is done until it is shown.
    pub fn after<'a>(&'a self, before: &'a [u8]) -> impl Display + 'a {
        fmt::from_fn(move |formatter| {
            let path = shown(&self.path);
            let next = count_lines(before, self.terminator) + 1;
            match &self.mark {
                Mark::Line(lines) => write!(formatter, "{path}, line {}", lines + next),
                Mark::Row(rows) => write!(formatter, "{path}, row {}", rows + next),
                Mark::Byte(file, offset) => match self.recount(&**file, *offset) {
                    Some(lines) => write!(formatter, "{path}, line {}", lines + next),
                    None => write!(formatter, "{path}, byte {}", offset + before.len() as u64 + 1),
                },
            }
        })
    }

    fn recount(&self, file: &dyn File, end: u64) -> Option<u64> {
        let mut buffer = [0; 32 * KIB];
        let mut offsets = (0..Some(end).filter(|&end| end <= FURTHEST_RECOUNT)?).step_by(buffer.len());
        offsets.try_fold(0, |lines, offset| {
            let block = &mut buffer[..(end - offset).min(32 * KIB as u64) as usize];
            file.read_exact_at(block, offset).ok()?;
            Some(lines + count_lines(block, self.terminator))
        })
    }
}

pub fn count_lines(bytes: &[u8], terminator: u8) -> u64 {
    memchr::memchr_iter(terminator, bytes).count() as u64
}

/// The origin of a chunk.
pub struct Whence {
    pub origin: Origin,
    /// Whether the lines of the chunk are the lines, or rows, of the file.
    pub verbatim: bool,
}

impl Locate for Whence {
    fn place(&self, before: &[u8]) -> String {
        if self.verbatim {
            self.origin.after(before).to_string()
        } else {
            format!("{} or soon after", self.origin.after(&[]))
        }
    }
}

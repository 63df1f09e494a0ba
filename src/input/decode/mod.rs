//! The layers between a stored file and its text.

mod compression;
mod hadoop;
mod lookahead;
pub mod snappy;
mod stored;
mod tar;
mod xz;
mod zip;

use std::io::{self, Read};
use std::path::PathBuf;

pub use compression::{Compression, Decoder};
pub use lookahead::Lookahead;
pub use stored::{Edges, Progress, Stored};
pub use tar::Tar;
pub use zip::Zip;

use crate::base::error::{Error, Result};

/// Bytes from any stack of layers. An [`Error`] travels through it unchanged; any other means damage.
pub type Source = Box<dyn Read + Send>;

/// The files in an archive.
pub trait Members: Send {
    /// Moves to the next member, and returns its name and whether it is a mere link. After an error it goes
    /// on with whatever can still be reached.
    fn advance(&mut self) -> Result<Option<(PathBuf, bool)>>;

    /// The content of that member.
    fn content(&mut self) -> Result<Source>;
}

/// Words what a decoder said about its input.
pub fn damage(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => Error::data("the file is cut off"),
        _ => Error::data(format_args!("the file is corrupt ({cause})")),
    })
}

/// Reads until `buffer` is full or the source ends or fails, and says how much came first.
pub fn fill(source: &mut dyn Read, buffer: &mut [u8]) -> (usize, Result<()>) {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(cause) => return (filled, Err(damage(cause))),
        }
    }
    (filled, Ok(()))
}

/// Reads past exactly `bytes`.
fn discard(source: &mut dyn Read, bytes: u64) -> io::Result<()> {
    let skipped = io::copy(&mut source.take(bytes), &mut io::sink())?;
    if skipped < bytes { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

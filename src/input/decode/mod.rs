//! The layers between a stored file and its text.

mod stored;

use std::io::{self, Read};

pub use stored::{Edges, Progress, Stored};

use crate::base::error::{Error, Result};

/// Bytes from any stack of layers. An [`Error`] travels through it unchanged; any other means damage.
pub type Source = Box<dyn Read + Send>;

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

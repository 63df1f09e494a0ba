//! Where a job's output goes.

use std::path::PathBuf;

use crate::base::context::Context;
use crate::base::error::Result;

/// Takes a job's output, a piece at a time, in order.
///
/// A sink that is dropped before `finish` has succeeded must leave nothing behind.
pub trait Sink: Send + 'static {
    /// The files and folders that it writes, which a walk of the input folders passes over.
    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Runs before any input is read, so that an output that cannot be written fails the job at once.
    fn open(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Runs once the input has been read, before the first piece: the time to reserve buffers.
    fn begin(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Runs after `begin` for each reducing thread. An encoder works on pieces in parallel, before `write`.
    fn encoder(&mut self, _context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        Ok(None)
    }

    /// Takes the next piece.
    fn write(&mut self, piece: &[u8]) -> Result<()>;

    /// Completes the output.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Compresses or otherwise rewrites pieces of output, each on its own.
pub trait Encoder: Send {
    /// Appends what `piece` becomes to the empty `out`.
    fn encode(&mut self, piece: &[u8], out: &mut Vec<u8>) -> Result<()>;
}

impl Sink for Box<dyn Sink> {
    fn paths(&self) -> Vec<PathBuf> {
        (**self).paths()
    }

    fn open(&mut self, context: &Context) -> Result<()> {
        (**self).open(context)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        (**self).begin(context)
    }

    fn encoder(&mut self, context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        (**self).encoder(context)
    }

    fn write(&mut self, piece: &[u8]) -> Result<()> {
        (**self).write(piece)
    }

    fn finish(&mut self) -> Result<()> {
        (**self).finish()
    }
}

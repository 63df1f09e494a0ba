//! Turning input into keys and values.

use super::chunk::{Chunk, Framing};
use super::emitter::Emitter;
use super::value::Value;
use crate::base::context::Context;
use crate::base::error::Result;

/// Turns chunks of input into keys and values. Each thread works on a clone of its own.
///
/// For a checkpoint to be complete, a mapper has emitted all of a record, and added it to its counters, when
/// `map` returns from the chunk that ends it.
pub trait Mapper<V: Value>: Clone + Send + 'static {
    /// What it needs of its chunks: whole records by default.
    fn framing(&self) -> Framing {
        Framing::default()
    }

    /// Runs on each clone before its first chunk.
    fn setup(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Maps one chunk; see [`Chunk::for_each_record`].
    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<V>) -> Result<()>;

    /// Runs on each clone after its last chunk. A job that carries on from a checkpoint runs it again.
    fn cleanup(&mut self, _out: &mut Emitter<V>) -> Result<()> {
        Ok(())
    }
}

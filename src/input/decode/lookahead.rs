//! A buffered source whose next bytes can be looked at.

use std::io::{self, BufRead, Read};

use super::{Source, fill};
use crate::base::context::Context;
use crate::base::error::{ErrorKind, Result};
use crate::base::memory::Reservation;
use crate::base::size::KIB;

/// What it reads at a time.
const STEP: usize = 32 * KIB;
/// What it reads first, which is all of most small files.
const FIRST_STEP: usize = 4 * KIB;

pub struct Lookahead {
    source: Source,
    buffer: Vec<u8>,
    start: usize,
    /// How the source ended, which counts once the buffer is empty.
    end: Option<Result<()>>,
    steady: bool,
    charge: Reservation,
}

impl Lookahead {
    pub fn new(source: impl Read + Send + 'static, context: &Context) -> Self {
        let charge = context.budget().empty();
        Self { source: Box::new(source), buffer: Vec::new(), start: 0, end: None, steady: false, charge }
    }

    /// Reads the source in the same steps whatever is asked of it. A decoder that fails loses the output of
    /// that step, and what is lost must not depend on the size of a chunk.
    pub fn steady(self, steady: bool) -> Self {
        Self { steady, ..self }
    }

    /// The next `bytes`, or fewer if the source ends or is damaged before them.
    pub fn peek(&mut self, bytes: usize) -> Result<&[u8]> {
        while self.buffer.len() - self.start < bytes && self.end.is_none() {
            let step = if self.buffer.is_empty() { FIRST_STEP } else { STEP };
            self.buffer.drain(..std::mem::take(&mut self.start));
            let length = self.buffer.len();
            self.charge.resize(self.buffer.capacity().max(length + step), "an input buffer")?;
            self.buffer.reserve_exact(step);
            self.buffer.resize(length + step, 0);
            let (count, outcome) = fill(&mut self.source, &mut self.buffer[length..]);
            self.buffer.truncate(length + count);
            match outcome {
                Err(error) if error.kind() != ErrorKind::Data => return Err(error),
                outcome => self.end = (count < step).then_some(outcome),
            }
        }
        Ok(&self.buffer[self.start..self.buffer.len().min(self.start + bytes)])
    }

    /// Fails if damage has been met, even beyond the bytes that are still to be read.
    pub fn soundness(&self) -> Result<()> {
        self.end.clone().unwrap_or(Ok(()))
    }
}

impl BufRead for Lookahead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.peek(1)?.is_empty() {
            self.soundness()?;
        }
        Ok(&self.buffer[self.start..])
    }

    fn consume(&mut self, bytes: usize) {
        self.start += bytes;
    }
}

impl Read for Lookahead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.start == self.buffer.len() && self.end.is_none() && !self.steady && buffer.len() >= FIRST_STEP
        {
            return self.source.read(buffer);
        }
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

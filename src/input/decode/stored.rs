//! The bytes of a file or pipe as they are stored.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::context::Context;
use crate::base::counters::Counter;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::KIB;
use crate::base::sys::{File, Mode};
use crate::input::buffer::PATIENCE;
use crate::input::plan::scale;

/// Moves the job's progress as one split is read.
pub struct Progress {
    meter: Counter,
    weight: u64,
    most: u64,
    done: AtomicU64,
}

impl Progress {
    /// A split adds no more than its `weight`, unless it is `open_ended` and so adds all that it reads.
    pub fn new(context: &Context, weight: u64, open_ended: bool) -> Arc<Self> {
        let most = if open_ended { u64::MAX } else { weight };
        Arc::new(Self { meter: context.meters().input_bytes.clone(), weight, most, done: AtomicU64::new(0) })
    }

    /// For reading that is no part of the job's progress.
    pub fn none(context: &Context) -> Arc<Self> {
        Self::new(context, 0, false)
    }

    fn raise_to(&self, done: u64) {
        let done = done.min(self.most);
        self.meter.add(done.saturating_sub(self.done.fetch_max(done, Relaxed)));
    }

    /// Moves on to where `part` out of `whole` is done.
    pub fn reach(&self, part: u64, whole: u64) {
        self.raise_to(scale(self.weight, part.min(whole), whole));
    }
}

/// The bytes after which a range of a file may end.
#[derive(Clone, Copy)]
pub enum Edges {
    Byte(u8),
    /// White space other than CR, which a LF may follow.
    Blank,
}

impl Edges {
    fn find(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Byte(byte) => memchr::memchr(byte, bytes),
            Self::Blank => bytes.iter().position(|&byte| byte.is_ascii_whitespace() && byte != b'\r'),
        }
    }
}

/// A reader of an open file. Clones read on their own.
#[derive(Clone)]
pub struct Stored {
    pub file: Arc<dyn File>,
    pub path: Arc<Path>,
    context: Context,
    pub progress: Arc<Progress>,
    /// The size that the file is read to. `None` for one that is read in order, to its end.
    pub size: Option<u64>,
    pub position: u64,
    end: u64,
}

impl Stored {
    pub fn open(
        path: &Arc<Path>,
        size: Option<u64>,
        progress: Arc<Progress>,
        context: &Context,
    ) -> Result<Self> {
        let file =
            context.file_system().open(path, Mode::Read).map_err(|cause| Error::io("open", path, cause))?;
        // Files such as those in /proc claim to be empty.
        Ok(Self::new(file.into(), path, size.filter(|&size| size > 0), progress, context))
    }

    pub fn new(
        file: Arc<dyn File>,
        path: &Arc<Path>,
        size: Option<u64>,
        progress: Arc<Progress>,
        context: &Context,
    ) -> Self {
        let (path, context, end) = (path.clone(), context.clone(), size.unwrap_or(u64::MAX));
        Self { file, path, context, progress, size, position: 0, end }
    }

    /// A reader that does not move the job's progress.
    pub fn aside(&self) -> Self {
        Self { progress: Progress::none(&self.context), ..self.clone() }
    }

    /// A reader of `range` alone.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let end = range.end.min(self.size.unwrap_or(0));
        Self { position: range.start.min(end), end, ..self.clone() }
    }

    /// A reader of the stretches between edges that start in `range`.
    pub fn owned_by(&self, range: Range<u64>, edges: Edges) -> Result<Self> {
        let start =
            if range.start == 0 { Some(0) } else { self.past_edge(range.start - 1..range.end - 1, edges)? };
        let Some(start) = start else { return Ok(self.slice(0..0)) };
        Ok(self.slice(start..self.past_edge(range.end - 1..u64::MAX, edges)?.unwrap_or(u64::MAX)))
    }

    fn past_edge(&self, range: Range<u64>, edges: Edges) -> Result<Option<u64>> {
        let (mut stored, mut block) = (self.aside().slice(range), [0; 8 * KIB]);
        while stored.position < stored.end {
            let (start, count) = (stored.position, stored.read(&mut block)?);
            if let Some(at) = edges.find(&block[..count]) {
                return Ok(Some(start + at as u64 + 1));
            }
        }
        Ok(None)
    }

    /// Passes over `bytes`, or all that it has: the reader of a range in which no record starts has none.
    pub fn skip(&mut self, bytes: u64) {
        self.position = (self.position + bytes).min(self.end);
    }

    /// Whether it reads up to the end of the file.
    pub fn ends_file(&self) -> bool {
        self.size.is_none_or(|size| size == self.end)
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::io("read", crate::input::origin::shown(&self.path).to_string(), cause)
    }

    fn read_once(&self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            self.context.check_cancelled()?;
            let outcome = match self.size {
                Some(_) => self.file.read_at(buffer, self.position),
                None if self.file.wait_readable(PATIENCE) => self.file.read(buffer),
                None => continue,
            };
            match outcome {
                Ok(0) if self.size.is_some() => {
                    let message = format_args!("{} shrank while it was being read", self.path.display());
                    return Err(Error::new(ErrorKind::Io, message));
                }
                Ok(count) => return Ok(count),
                Err(cause)
                    if matches!(cause.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) => {}
                Err(cause) => return Err(self.failure(cause)),
            }
        }
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (buffer.len() as u64).min(self.end - self.position) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.read_once(&mut buffer[..wanted])?;
        self.position += count as u64;
        if count == 0 {
            self.end = self.position;
        }
        self.progress.raise_to(self.progress.done.load(Relaxed) + count as u64);
        Ok(count)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(change) => self.end.checked_add_signed(change),
            SeekFrom::Current(change) => self.position.checked_add_signed(change),
        };
        self.position = position.ok_or(io::ErrorKind::UnexpectedEof)?.min(self.end);
        Ok(self.position)
    }
}

//! Where output goes: a file that appears whole or not at all, or a stream.

mod compression;
mod staged;
mod target;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

pub use compression::Compression;
use staged::Staged;
use target::Target;

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::sys::{File, Mode};
use crate::contract::sink::{Encoder, Sink};

/// A sink that writes to a file or to standard output, which is the default.
///
/// A file appears only when the job succeeds, and an older one survives a failure. A file that is replaced
/// keeps its permissions, a symlink's target is what is replaced, and a device or FIFO is written to.
///
/// ```
/// use tallymill::{Compression, Output};
///
/// assert_eq!(Output::file("counts.tsv.zst").compression(), Some(Compression::Zstd));
/// assert_eq!(Output::file("counts.tsv.zst").compressed(None).compression(), None);
/// ```
#[derive(Default)]
pub struct Output {
    path: Option<PathBuf>,
    compression: Option<Compression>,
    open: Option<Open>,
}

/// Output that must be synced goes to the disk in steps of this size, while the merge goes on.
const WRITE_BACK: u64 = 8 << 20;

struct Open {
    context: Context,
    destination: Destination,
    written: u64,
}

enum Destination {
    Stream(Box<dyn File>),
    Staged(Box<Staged>),
}

impl Output {
    /// The file at `path`, compressed as its extension says. The path `-` is standard output.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = Some(path.into()).filter(|path| path.as_os_str() != "-");
        Self { compression: path.as_deref().and_then(Compression::of), path, open: None }
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self::default()
    }

    /// The same output with this compression, whatever its name.
    #[must_use]
    pub fn compressed(self, compression: Option<Compression>) -> Self {
        Self { compression, ..self }
    }

    /// The path of the file; `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// How it is compressed.
    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// Whether it is standard output, and that is a terminal.
    pub fn is_terminal(&self) -> bool {
        self.path().is_none_or(target::is_stdout) && std::io::stdout().is_terminal()
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        Error::io("write", self.path().unwrap_or(Path::new("standard output")), cause)
    }

    fn destination(&self, context: &Context) -> std::io::Result<Destination> {
        Ok(match Target::of(self.path().unwrap_or(Path::new("-")))? {
            Target::Stream(path) => Destination::Stream(context.file_system().open(&path, Mode::Append)?),
            Target::File(path) => Destination::Staged(Box::new(Staged::new(context, path)?)),
        })
    }

    /// A sorter does not call `open`, so `begin` does if need be.
    fn opened(&mut self, context: &Context) -> Result<()> {
        if self.open.is_none() {
            let destination = self.destination(context).map_err(|cause| self.failure(cause))?;
            self.open = Some(Open { context: context.clone(), destination, written: 0 });
        }
        Ok(())
    }
}

fn not_open() -> Error {
    Error::usage("the output is not open")
}

impl Sink for Output {
    fn paths(&self) -> Vec<PathBuf> {
        self.path.iter().cloned().collect()
    }

    fn open(&mut self, context: &Context) -> Result<()> {
        self.opened(context)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        self.opened(context)
    }

    fn encoder(&mut self, context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        self.compression.map(|compression| compression.encoder(context)).transpose()
    }

    fn write(&mut self, piece: &[u8]) -> Result<()> {
        let open = self.open.as_mut().ok_or_else(not_open)?;
        let file = match &mut open.destination {
            Destination::Stream(file) => Ok(&**file),
            Destination::Staged(staged) => staged.file(),
        };
        let result = file.and_then(|file| {
            file.write_all(piece)?;
            let settled = |bytes: u64| bytes / WRITE_BACK * WRITE_BACK;
            let range = settled(open.written)..settled(open.written + piece.len() as u64);
            if open.context.durable() && !range.is_empty() {
                file.write_back(range);
            }
            Ok(())
        });
        open.written += piece.len() as u64;
        result.map_err(|cause| self.failure(cause))
    }

    fn finish(&mut self) -> Result<()> {
        if let (Some(compression), Some(Open { context, written: 0, .. })) = (self.compression, &self.open) {
            // No bytes at all are not a valid compressed file.
            let mut member = Vec::new();
            compression.encoder(context)?.encode(&[], &mut member)?;
            self.write(&member)?;
        }
        let Open { context, destination, .. } = self.open.take().ok_or_else(not_open)?;
        let finished = match destination {
            Destination::Staged(staged) => staged.commit(),
            // Standard output may be a file that the shell opened.
            Destination::Stream(file) if context.durable() => {
                file.metadata().and_then(|about| if about.is_file() { file.sync() } else { Ok(()) })
            }
            Destination::Stream(_) => Ok(()),
        };
        finished.map_err(|cause| self.failure(cause))
    }
}

/// A clone names the same place, and is not open.
impl Clone for Output {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), compression: self.compression, open: None }
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Output").field(&self.path).field(&self.compression).finish()
    }
}

//! The seam through which a job reads and writes every file, so that tests can make any operation fail.

use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::path::Path;

/// How a file is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// An existing file, to read. The path `-` is standard input.
    Read,
    /// An existing file or device, to write at its end. The path `-` is standard output.
    Append,
    /// An existing file, to read and to discard parts of.
    Update,
    /// A file that does not exist yet, to write and read.
    Create,
    /// A nameless file in the given folder, which vanishes when closed unless [`File::link`] names it.
    ///
    /// Fails with [`io::ErrorKind::Unsupported`] where the file system has none.
    Linkable,
    /// A nameless file in the given folder, which vanishes when closed.
    Scratch,
}

/// Opens, renames and removes files.
pub trait FileSystem: Debug + Send + Sync {
    /// Opens `path`.
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>>;

    /// Moves a file or folder, replacing any file at `to`.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Makes the names in a folder survive a power cut.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
}

/// An open file. Reads and writes may be short; `&dyn File` is [`io::Read`] and [`io::Write`].
pub trait File: Send + Sync {
    /// Reads on from the last read.
    fn read(&self, buffer: &mut [u8]) -> io::Result<usize>;

    /// Reads at `offset`.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes on from the last write.
    fn write(&self, bytes: &[u8]) -> io::Result<usize>;

    /// Its size, kind and times.
    fn metadata(&self) -> io::Result<std::fs::Metadata>;

    /// Sets who may read and write it.
    fn set_permissions(&self, permissions: std::fs::Permissions) -> io::Result<()>;

    /// Makes what was written survive a power cut.
    fn sync(&self) -> io::Result<()>;

    /// Gives a [`Mode::Linkable`] file a name that is not yet taken.
    fn link(&self, path: &Path) -> io::Result<()>;

    /// Waits up to `patience` for a pipe to have something to read, and says whether it has.
    fn wait_readable(&self, _patience: std::time::Duration) -> bool {
        true
    }

    /// Gives the space of `range` back to the disk, and says whether the file system could.
    fn discard(&self, _range: Range<u64>) -> bool {
        false
    }

    /// Starts reading `range` into the page cache, where the system can.
    fn prefetch(&self, _range: Range<u64>) {}

    /// Starts writing `range` to the disk, where the system can, so that a later sync has less to wait for.
    fn write_back(&self, _range: Range<u64>) {}

    /// Drops the clean pages of `range` from the page cache, where the system can.
    fn uncache(&self, _range: Range<u64>) {}
}

impl dyn File + '_ {
    /// Fills `buffer` from `offset`.
    pub fn read_exact_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            match self.read_at(buffer, offset) {
                Ok(0) => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file is cut short")),
                Ok(count) => (buffer, offset) = (&mut buffer[count..], offset + count as u64),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }

    /// Writes all of `bytes`.
    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        io::Write::write_all(&mut &*self, bytes)
    }
}

impl io::Read for &(dyn File + '_) {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        File::read(*self, buffer)
    }
}

impl io::Write for &(dyn File + '_) {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::write(*self, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

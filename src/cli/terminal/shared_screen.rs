//! Keeps the bar out of the way of output that lands on the same screen, directly or through `head` or `less`.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::{fs, sync::Once};

use tallymill::sys::{Disk, File, FileSystem, Mode};

/// Whether standard output is a terminal, or a pipe that may lead to one.
pub fn stdout_may_show() -> bool {
    let about = io::stdout().as_fd().try_clone_to_owned().and_then(|file| fs::File::from(file).metadata());
    io::stdout().is_terminal() || about.is_ok_and(|about| about.file_type().is_fifo())
}

/// The real file system, except that the bar goes before the first write to such an output.
#[derive(Debug)]
pub struct SharedScreen;

impl FileSystem for SharedScreen {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        let file = Disk.open(path, mode)?;
        let shows = mode == Mode::Append && path.as_os_str() == "-" && stdout_may_show();
        Ok(if shows { Box::new(Showing(file, Once::new())) } else { file })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Disk.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Disk.remove(path)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        Disk.sync_folder(folder)
    }
}

struct Showing(Box<dyn File>, Once);

impl File for Showing {
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.1.call_once(super::give_up_screen);
        self.0.write(bytes)
    }

    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }

    fn metadata(&self) -> io::Result<fs::Metadata> {
        self.0.metadata()
    }

    fn set_permissions(&self, permissions: fs::Permissions) -> io::Result<()> {
        self.0.set_permissions(permissions)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync()
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        self.0.link(path)
    }
}

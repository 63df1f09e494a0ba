//! The file system as the command gives it to jobs: the real one, with two cares taken over pipes.
//!
//! Ctrl-C reaches every process of a pipeline. The writer dies, and the end of its pipe must not pass for the
//! end of the input. And the bar must go before output lands on the same screen, as through `head` or `less`.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use tallymill::sys::{Disk, File, FileSystem, Mode};

use super::signals;
use crate::terminal;

#[derive(Debug)]
pub struct CarefulStreams;

impl FileSystem for CarefulStreams {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        let file = Disk.open(path, mode)?;
        let is_stream = match mode {
            Mode::Read => !file.metadata()?.is_file(),
            Mode::Append => path.as_os_str() == "-" && terminal::stdout_may_show(),
            _ => false,
        };
        Ok(if is_stream { Box::new(Stream(file, Once::new())) } else { file })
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

struct Stream(Box<dyn File>, Once);

impl File for Stream {
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.1.call_once(terminal::give_up_screen);
        self.0.write(bytes)
    }

    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if count == 0 {
            signals::check()?;
        }
        Ok(count)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }

    fn wait_readable(&self, patience: Duration) -> bool {
        self.0.wait_readable(patience)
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

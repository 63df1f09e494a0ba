//! The real file system.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{File, FileSystem, Mode};

/// The real file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        let standard = path.as_os_str() == "-";
        let file: fs::File = match mode {
            Mode::Read if standard => io::stdin().as_fd().try_clone_to_owned()?.into(),
            Mode::Append if standard => io::stdout().as_fd().try_clone_to_owned()?.into(),
            Mode::Read => fs::File::open(path)?,
            Mode::Append => OpenOptions::new().append(true).open(path)?,
            Mode::Update => OpenOptions::new().read(true).write(true).open(path)?,
            Mode::Create => OpenOptions::new().read(true).write(true).create_new(true).open(path)?,
            Mode::Scratch => tempfile::tempfile_in(path)?,
            #[cfg(target_os = "linux")]
            Mode::Linkable => linux::open_linkable(path)?,
            #[cfg(not(target_os = "linux"))]
            Mode::Linkable => return Err(io::ErrorKind::Unsupported.into()),
        };
        #[cfg(target_os = "linux")]
        if standard {
            linux::widen_pipe(&file);
        }
        Ok(Box::new(file))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        fs::File::open(folder)?.sync_all()
    }
}

impl File for fs::File {
    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Read::read(&mut &*self, buffer)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at(self, buffer, offset)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        Write::write(&mut &*self, bytes)
    }

    fn metadata(&self) -> io::Result<fs::Metadata> {
        fs::File::metadata(self)
    }

    fn set_permissions(&self, permissions: fs::Permissions) -> io::Result<()> {
        fs::File::set_permissions(self, permissions)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    fn wait_readable(&self, patience: std::time::Duration) -> bool {
        let mut wanted = libc::pollfd { fd: self.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`, which outlives the call.
        let ready = unsafe { libc::poll(&mut wanted, 1, patience.as_millis() as _) };
        ready > 0 || (ready < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted)
    }

    #[cfg(not(target_os = "linux"))]
    fn link(&self, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(target_os = "linux")]
    fn link(&self, path: &Path) -> io::Result<()> {
        linux::link(self, path)
    }

    #[cfg(target_os = "linux")]
    fn discard(&self, range: std::ops::Range<u64>) -> bool {
        linux::punch_hole(self, range)
    }

    #[cfg(target_os = "linux")]
    fn prefetch(&self, range: std::ops::Range<u64>) {
        linux::advise(self, range, libc::POSIX_FADV_WILLNEED);
    }

    #[cfg(target_os = "linux")]
    fn write_back(&self, range: std::ops::Range<u64>) {
        linux::write_back(self, range);
    }

    #[cfg(target_os = "linux")]
    fn uncache(&self, range: std::ops::Range<u64>) {
        linux::advise(self, range, libc::POSIX_FADV_DONTNEED);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::CString;
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::ops::Range;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn open_linkable(folder: &Path) -> io::Result<File> {
        if !Path::new(DESCRIPTORS).exists() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder).map_err(
            |cause| {
                let unsupported = matches!(cause.raw_os_error(), Some(libc::EOPNOTSUPP | libc::EISDIR));
                if unsupported { io::ErrorKind::Unsupported.into() } else { cause }
            },
        )
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let from = CString::new(format!("{DESCRIPTORS}/{}", file.as_raw_fd()))?;
        let to = CString::new(path.as_os_str().as_bytes())?;
        let here = libc::AT_FDCWD;
        // SAFETY: both paths end in NUL and outlive the call.
        let status = unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    pub fn punch_hole(file: &File, range: Range<u64>) -> bool {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: the call takes an open descriptor and no pointer.
        unsafe {
            libc::fallocate(file.as_raw_fd(), mode, range.start as _, (range.end - range.start) as _) == 0
        }
    }

    pub fn advise(file: &File, range: Range<u64>, advice: i32) {
        // SAFETY: the call takes an open descriptor and no pointer.
        unsafe {
            libc::posix_fadvise(file.as_raw_fd(), range.start as _, (range.end - range.start) as _, advice)
        };
    }

    pub fn write_back(file: &File, range: Range<u64>) {
        let (start, length) = (range.start as _, (range.end - range.start) as _);
        // SAFETY: the call takes an open descriptor and no pointer.
        unsafe { libc::sync_file_range(file.as_raw_fd(), start, length, libc::SYNC_FILE_RANGE_WRITE) };
    }

    /// The default of 64 KiB makes both ends of a pipe sleep too often. Anything but a pipe refuses.
    pub fn widen_pipe(file: &File) {
        // SAFETY: the call takes an open descriptor and no pointer.
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
    }
}

//! What an output path leads to.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub enum Target {
    /// Written to where it is: a device, a FIFO or an open descriptor.
    Stream(PathBuf),
    /// A regular file to create or replace, with symlinks followed.
    File(PathBuf),
}

pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path.as_os_str() == *name)
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replacing the file behind a descriptor would leave its holder with the old one.
fn is_descriptor(path: &Path) -> bool {
    fs::canonicalize(folder_of(path)).is_ok_and(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"))
    })
}

impl Target {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        loop {
            if is_stdout(&path) {
                return Ok(Self::Stream("-".into()));
            }
            // This follows every link, so a loop of them ends here.
            match fs::metadata(&path) {
                Ok(about) if about.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                Ok(about) if !about.is_file() || is_descriptor(&path) => return Ok(Self::Stream(path)),
                Err(cause) if cause.kind() != ErrorKind::NotFound || !names_a_file(&path) => {
                    return Err(cause);
                }
                _ => {}
            }
            match fs::read_link(&path) {
                Ok(next) => path = folder_of(&path).join(next),
                Err(_) => return Ok(Self::File(path)),
            }
        }
    }
}

fn names_a_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| path.as_os_str().as_bytes().ends_with(name.as_bytes()))
}

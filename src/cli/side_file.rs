//! Small files written beside the work, such as `--stats` and the reports of `bench`.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tallymill::{Error, Result};

use crate::terminal;

/// Fails now, and changes nothing, if `path` could not be written later.
pub fn check(path: &Path) -> Result<()> {
    let checked = match fs::metadata(path) {
        _ if is_stdout(path) => Ok(()),
        // To open a FIFO and close it again would end its reader.
        Ok(about) if !about.is_file() && !about.is_dir() => Ok(()),
        Ok(_) => fs::OpenOptions::new().append(true).open(path).map(drop),
        Err(_) => {
            fs::metadata(folder_of(path)).and_then(|_| tempfile::tempfile_in(folder_of(path))).map(drop)
        }
    };
    checked.map_err(|cause| Error::io("write", path, cause))
}

/// Whether what is written to `path` goes to standard output.
pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout"].iter().any(|name| path.as_os_str() == *name)
}

/// Whether `path` takes one write after another, as a pipe does, or a name such as /dev/stderr.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    is_stdout(path) || is_descriptor || fs::metadata(path).is_ok_and(|about| !about.is_file())
}

/// Writes `path`, or standard output for `-`.
pub fn write(path: &Path, content: &str) -> Result<()> {
    if is_stdout(path) {
        return terminal::print(content);
    }
    // A stream may lead to a log, which must not be emptied.
    let written: io::Result<()> = if is_stream(path) {
        fs::OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(content.as_bytes()))
    } else {
        fs::write(path, content)
    };
    written.map_err(|cause| Error::io("write", path, cause))
}

/// Whether two names lead to one file that exists.
pub fn is_same(left: &Path, right: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|about| (about.dev(), about.ino()));
    identity(left).is_some_and(|left| Some(left) == identity(right))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

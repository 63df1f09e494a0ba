//! Small files written beside the work, such as `--stats` and the reports of `bench`.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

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

/// Whether two names lead to one file, or will once it is written.
pub fn will_be_same(left: &Path, right: &Path) -> bool {
    let (left, right) = (follow(left), follow(right));
    is_same(&left, &right)
        || left.file_name() == right.file_name() && is_same(folder_of(&left), folder_of(&right))
}

/// The end of a chain of symlinks, which need not exist.
fn follow(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

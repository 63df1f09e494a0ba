//! Small files written beside the work, such as `--stats` and the reports of `bench`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tallymill::{Error, Result};

use crate::terminal;

/// Fails now, and changes nothing, if `path` could not be written later.
pub fn check(path: &Path) -> Result<()> {
    let checked = match fs::metadata(path) {
        _ if path.as_os_str() == "-" => Ok(()),
        // To open a FIFO and close it again would end its reader.
        Ok(about) if !about.is_file() && !about.is_dir() => Ok(()),
        Ok(_) => fs::OpenOptions::new().append(true).open(path).map(drop),
        Err(_) => {
            fs::metadata(folder_of(path)).and_then(|_| tempfile::tempfile_in(folder_of(path))).map(drop)
        }
    };
    checked.map_err(|cause| Error::io("write", path, cause))
}

/// Writes `path`, or standard output for `-`.
pub fn write(path: &Path, content: &str) -> Result<()> {
    if path.as_os_str() == "-" {
        return terminal::print(content);
    }
    // A name such as /dev/stderr may lead to a log, which must not be emptied.
    let is_stream = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    let written: io::Result<()> = if is_stream {
        fs::OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(content.as_bytes()))
    } else {
        fs::write(path, content)
    };
    written.map_err(|cause| Error::io("write", path, cause))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

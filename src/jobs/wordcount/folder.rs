//! The output folder, which gets its name only once it is whole.

use std::io::{self, ErrorKind::*};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::sys::{File, Mode};
use crate::{Context, Error, ErrorKind, Result};

/// So many parts stay open and nameless until the end, so that even `kill -9` leaves nothing of them. Any
/// others are opened for each write, in a hidden folder, so that `ulimit -n` does not matter.
const NAMELESS_PARTS: usize = 16;

pub(super) struct Folder {
    target: PathBuf,
    basename: String,
    suffix: &'static str,
    context: Option<Context>,
    nameless: Vec<Box<dyn File>>,
    hidden: Option<TempDir>,
}

impl Folder {
    pub fn new(target: PathBuf, basename: String, suffix: &'static str) -> Result<Self> {
        // This drops a trailing slash, which would make a symlink stand for its target.
        let target = target.components().collect();
        let folder = Self { target, basename, suffix, context: None, nameless: Vec::new(), hidden: None };
        folder.check_free().map(|()| folder)
    }

    fn check_free(&self) -> Result<()> {
        match self.target.symlink_metadata() {
            Ok(_) => {
                let path = self.target.display();
                Err(Error::new(ErrorKind::Io, format_args!("Output directory {path} already exists")))
            }
            Err(cause) if cause.kind() == NotFound && self.target.file_name().is_some() => Ok(()),
            Err(cause) => Err(self.failure(cause)),
        }
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::io("write", &self.target, cause)
    }

    fn parent(&self) -> &Path {
        self.target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn context(&self) -> Context {
        self.context.clone().expect("a sink is opened first")
    }

    /// Makes the folders above it, and learns whether `parts` can be written there.
    pub fn open(&mut self, context: &Context, parts: usize) -> Result<()> {
        self.context = Some(context.clone());
        let mut open = || {
            std::fs::create_dir_all(self.parent())?;
            context.file_system().open(&self.path_of_part(parts - 1)?, Mode::Create)?;
            self.hidden.take().map_or(Ok(()), TempDir::close)?;
            for _ in 0..parts.min(NAMELESS_PARTS) {
                match context.file_system().open(self.parent(), Mode::Linkable) {
                    Err(cause) if cause.kind() == Unsupported => break,
                    file => self.nameless.push(file?),
                }
            }
            Ok(())
        };
        open().map_err(|cause| self.failure(cause))
    }

    fn hidden(&mut self) -> io::Result<&Path> {
        let hidden = match self.hidden.take() {
            Some(hidden) => hidden,
            None => TempDir::with_prefix_in(".tallymill-", self.parent())?,
        };
        Ok(self.hidden.insert(hidden).path())
    }

    fn path_of_part(&mut self, part: usize) -> io::Result<PathBuf> {
        let name = format!("{}-r-{part:05}{}", self.basename, self.suffix);
        Ok(self.hidden()?.join(name))
    }

    /// Adds `bytes` to a part. The `last` bytes, even if there are none, put it in the hidden folder.
    pub fn append(&mut self, part: usize, bytes: &[u8], last: bool) -> Result<()> {
        let context = self.context();
        context.check_cancelled()?;
        let write = |file: &dyn File| {
            file.write_all(bytes)?;
            if last && context.durable() { file.sync() } else { Ok(()) }
        };
        let mut append = || {
            if part >= self.nameless.len() {
                let path = self.path_of_part(part)?;
                return write(&*match context.file_system().open(&path, Mode::Append) {
                    Err(cause) if cause.kind() == NotFound => {
                        context.file_system().open(&path, Mode::Create)?
                    }
                    file => file?,
                });
            }
            write(&*self.nameless[part])?;
            if last {
                let path = self.path_of_part(part)?;
                self.nameless[part].link(&path)?;
            }
            Ok(())
        };
        append().map_err(|cause| self.failure(cause))
    }

    /// Marks the folder as complete, and gives it its name.
    pub fn commit(&mut self) -> Result<()> {
        // A rename would replace an empty folder that has appeared since.
        self.check_free()?;
        let context = self.context();
        let sync = |folder: &Path| {
            if context.durable() { context.file_system().sync_folder(folder) } else { Ok(()) }
        };
        let mut commit = || {
            let hidden = self.hidden()?.to_owned();
            context.file_system().open(&hidden.join("_SUCCESS"), Mode::Create)?;
            sync(&hidden)?;
            context.file_system().rename(&hidden, &self.target)
        };
        commit().map_err(|cause| self.failure(cause))?;
        self.hidden.take().map(TempDir::keep);
        // The output is in place and whole, so this is no reason to call the job failed.
        if let Err(cause) = sync(self.parent()) {
            context.warn(format_args!("cannot sync {}: {cause}", self.parent().display()));
        }
        Ok(())
    }
}

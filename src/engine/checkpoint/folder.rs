//! The folder of a checkpoint: its lock, its manifest, and which of its files are ours.

use std::fmt::Display;
use std::fs::{self, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sys::Mode;
use crate::run::Store;

const MANIFEST: &str = "tallymill-manifest";
const NEXT_MANIFEST: &str = "tallymill-manifest.new";
/// Far more than the list of runs that any cap allows.
const LARGEST_MANIFEST: u64 = 1 << 30;

/// A folder that this job alone uses.
pub struct Folder {
    context: Context,
    path: PathBuf,
    lock: fs::File,
}

impl Folder {
    pub fn lock(context: &Context, path: &Path) -> Result<Self> {
        let failure = |cause| Error::io("keep a checkpoint in", path, cause);
        fs::create_dir_all(path).map_err(failure)?;
        let lock = fs::File::open(path).map_err(failure)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { context: context.clone(), path: path.to_owned(), lock }),
            Err(TryLockError::Error(cause)) => Err(failure(cause)),
            Err(TryLockError::WouldBlock) => Err(Error::new(
                ErrorKind::Io,
                format_args!("the checkpoint in {} is in use by another job", path.display()),
            )),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn refusal(&self, reason: impl Display) -> Error {
        let ours = self.path.join("tallymill-*");
        let (path, ours) = (self.path.display(), ours.display());
        Error::data(format_args!(
            "cannot carry on from the checkpoint in {path}: {reason}; to start afresh, remove {ours}"
        ))
    }

    pub fn read_manifest(&self) -> Result<Option<Vec<u8>>> {
        let (path, mut bytes) = (self.path.join(MANIFEST), Vec::new());
        let file = self.context.file_system().open(&path, Mode::Read);
        match file.and_then(|file| (&*file).take(LARGEST_MANIFEST).read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io("read", path, cause)),
        }
    }

    /// Replaces the manifest, so that a power cut leaves the old one or the new.
    pub fn write_manifest(&self, bytes: &[u8]) -> Result<()> {
        let (files, next) = (self.context.file_system(), self.path.join(NEXT_MANIFEST));
        let write = || {
            let file = files.open(&next, Mode::Create)?;
            file.write_all(bytes)?;
            file.sync()?;
            // The names of the runs, before the name of what lists them.
            files.sync_folder(&self.path)?;
            files.rename(&next, &self.path.join(MANIFEST))?;
            files.sync_folder(&self.path)
        };
        write().map_err(|cause| Error::io("write the checkpoint in", &self.path, cause))
    }

    pub fn remove_manifest(&self) -> Result<()> {
        let (files, path) = (self.context.file_system(), self.path.join(MANIFEST));
        let removed = match files.remove(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| files.sync_folder(&self.path)),
        };
        removed.map_err(|cause| Error::io("remove", path, cause))
    }

    /// Removes any unfinished manifest, and the files of runs that are not `wanted`.
    pub fn sweep(&self, wanted: impl Fn(u64) -> bool) -> Result<()> {
        let failure = |cause| Error::io("clean", &self.path, cause);
        for entry in fs::read_dir(&self.path).map_err(failure)? {
            let path = entry.map_err(failure)?.path();
            if Store::number_of(&path).map_or(path.ends_with(NEXT_MANIFEST), |number| !wanted(number)) {
                self.context
                    .file_system()
                    .remove(&path)
                    .map_err(|cause| Error::io("remove", &path, cause))?;
            }
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = self.lock.unlock();
    }
}

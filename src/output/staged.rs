//! A file that gets its name only once it is whole.

use std::fs::{self, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;

use super::target::folder_of;
use crate::base::context::Context;
use crate::base::sys::{File, Mode};

/// The content of `target` in the making. It has no name, so even `kill -9` leaves nothing; where the file
/// system cannot do that, it has a hidden one from the first write on.
pub struct Staged {
    context: Context,
    target: PathBuf,
    /// The file that it replaces.
    old: Option<Metadata>,
    file: Option<Box<dyn File>>,
    hidden: Option<PathBuf>,
}

impl Staged {
    pub fn new(context: &Context, target: PathBuf) -> io::Result<Self> {
        let old = fs::metadata(&target).ok();
        if old.is_some() {
            // A rename would replace a read-only file, which the shell's `>` refuses to.
            context.file_system().open(&target, Mode::Append)?;
        }
        let nameless = context.file_system().open(folder_of(&target), Mode::Linkable);
        let mut staged = Self { context: context.clone(), target, old, file: None, hidden: None };
        match nameless {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {
                // Only to learn now whether the folder can be written.
                staged.file()?;
                staged.discard()?;
            }
            nameless => staged.file = Some(staged.with_old_permissions(nameless?)?),
        }
        Ok(staged)
    }

    pub fn file(&mut self) -> io::Result<&dyn File> {
        let file = self.take_file()?;
        Ok(&**self.file.insert(file))
    }

    fn take_file(&mut self) -> io::Result<Box<dyn File>> {
        if let Some(file) = self.file.take() {
            return Ok(file);
        }
        let hidden = self.hidden_name();
        let file = self.context.file_system().open(&hidden, Mode::Create)?;
        self.hidden = Some(hidden);
        self.with_old_permissions(file)
    }

    fn with_old_permissions(&self, file: Box<dyn File>) -> io::Result<Box<dyn File>> {
        // File systems without permissions refuse to set them, and need none set.
        if let Some(old) = &self.old
            && old.permissions() != file.metadata()?.permissions()
        {
            file.set_permissions(old.permissions())?;
        }
        Ok(file)
    }

    fn hidden_name(&self) -> PathBuf {
        let unique = RandomState::new().hash_one(std::process::id());
        folder_of(&self.target).join(format!(".tallymill-{unique:016x}"))
    }

    /// Gives the file its name.
    pub fn commit(mut self) -> io::Result<()> {
        let file = self.take_file()?;
        if self.context.durable() {
            file.sync()?;
        }
        if self.hidden.is_none() {
            match file.link(&self.target) {
                // A link cannot replace a file; a rename can.
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    let hidden = self.hidden_name();
                    file.link(&hidden)?;
                    self.hidden = Some(hidden);
                }
                linked => linked?,
            }
        }
        if let Some(hidden) = &self.hidden {
            if let Some(old) = &self.old {
                // Few may give a file away, but its group can often be kept.
                let _ = chown(hidden, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| chown(hidden, None, Some(old.gid())));
            }
            self.context.file_system().rename(hidden, &self.target)?;
            self.hidden = None;
        }
        let folder = folder_of(&self.target);
        // The output is in place and whole, so this is no reason to call the job failed.
        if self.context.durable()
            && let Err(cause) = self.context.file_system().sync_folder(folder)
        {
            self.context.warn(format_args!("cannot sync {}: {cause}", folder.display()));
        }
        Ok(())
    }

    fn discard(&mut self) -> io::Result<()> {
        self.file = None;
        if let Some(hidden) = &self.hidden {
            self.context.file_system().remove(hidden)?;
            self.hidden = None;
        }
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = self.discard();
    }
}

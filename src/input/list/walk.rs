//! Folders, read recursively in name order.
//!
//! A folder may hold millions of files, so its names are packed and charged to the budget while they are
//! sorted. The usual crates hold a path and more for each.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::filter::{Mixture, is_hidden};
use super::glob::has_wildcard;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sys::Mode;
use crate::input::Style;
use crate::input::buffer::Buffer;
use crate::input::format::Name;
use crate::input::rules::Rules;

/// A file to read.
pub struct Found<'a> {
    pub path: &'a Path,
    pub name: &'a Name,
    /// `None` for standard input, a pipe or a device.
    pub metadata: Option<&'a Metadata>,
}

/// A file's device and inode.
type Id = (u64, u64);

fn id(metadata: &Metadata) -> Id {
    (metadata.dev(), metadata.ino())
}

/// The names in one folder: each with a NUL after it, then their offsets in name order.
pub struct Entries {
    packed: Buffer,
    names_end: usize,
}

impl Entries {
    fn name(names: &[u8], offset: [u8; 4]) -> &[u8] {
        let name = &names[u32::from_ne_bytes(offset) as usize..];
        &name[..memchr::memchr(0, name).unwrap_or(0)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &OsStr> {
        let (names, offsets) = self.packed.split_at(self.names_end);
        offsets.as_chunks().0.iter().map(|&offset| OsStr::from_bytes(Self::name(names, offset)))
    }
}

/// Visits every file that some paths stand for.
pub struct Walk<'a> {
    rules: &'a Rules,
    visit: &'a mut dyn FnMut(Found<'_>) -> Result<()>,
    /// The job's own files, which no folder or glob yields.
    own: Vec<Id>,
    ancestors: Vec<Id>,
    mixture: Mixture,
    files: u64,
    /// The first folder that a job must refuse, though a listing shows it.
    pub refusal: Result<()>,
    /// The folder and name of a file that need not exist.
    sought: Option<(Id, &'a OsStr)>,
    /// Whether a folder or glob would yield that file.
    pub(super) would_read: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        rules: &'a Rules,
        not_input: &[PathBuf],
        visit: &'a mut dyn FnMut(Found<'_>) -> Result<()>,
    ) -> Self {
        let own = not_input.iter().filter_map(|path| Some(id(&path.metadata().ok()?))).collect();
        Self {
            rules,
            visit,
            own,
            ancestors: Vec::new(),
            mixture: Mixture::default(),
            files: 0,
            refusal: Ok(()),
            sought: None,
            would_read: false,
        }
    }

    /// Whether `paths` yield the file at `path`, or would once it was written.
    pub fn reaches(rules: &Rules, paths: &[PathBuf], path: &Path) -> bool {
        let (wanted, mut exists) = (path.metadata().ok().as_ref().map(id), false);
        let mut visit = |found: Found<'_>| {
            exists |= wanted.is_some() && found.metadata.map(id) == wanted;
            Ok(())
        };
        let mut walk = Walk::new(rules, &[], &mut visit);
        let folder = path.with_file_name(".").metadata().ok();
        walk.sought = folder.as_ref().map(id).zip(path.file_name());
        for path in paths {
            // It is for the job to report a path that cannot be read.
            let _ = walk.path(path);
        }
        walk.would_read || exists
    }

    pub(super) fn sought_in(&self, folder: &Path) -> Option<&'a OsStr> {
        let (home, name) = self.sought?;
        (id(&folder.metadata().ok()?) == home).then_some(name)
    }

    /// Visits a path as the user gave it.
    pub fn path(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") {
            return self.file(path, &Name::new(path, self.rules, false), None);
        }
        if self.rules.style == Style::Hadoop || !has_wildcard(path) || path.symlink_metadata().is_ok() {
            return self.root(path);
        }
        if self.glob(Path::new(""), &path.components().collect::<Vec<_>>())? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Io, format_args!("no file matches {}", path.display())))
    }

    pub(super) fn is_own(&self, path: &Path) -> bool {
        !self.own.is_empty() && path.metadata().is_ok_and(|metadata| self.own.contains(&id(&metadata)))
    }

    /// Visits a file or folder that was named, and so is read whatever the filter says.
    pub(super) fn root(&mut self, path: &Path) -> Result<()> {
        let metadata = stat(path)?;
        if !metadata.is_dir() {
            return self.file(path, &Name::new(path, self.rules, false), Some(&metadata));
        }
        let before = self.files;
        self.folder(&mut path.to_owned(), &metadata, false)?;
        if self.files == before {
            let hint =
                if self.rules.filter.narrows() { " that --include and --exclude let through" } else { "" };
            self.rules.context.warn(format_args!("{} holds no file{hint}", path.display()));
        }
        let mixed = std::mem::take(&mut self.mixture).check(path);
        self.refusal = self.refusal.clone().and(mixed);
        Ok(())
    }

    pub(super) fn entries(&self, folder: &Path) -> Result<Entries> {
        let failed = |cause| Error::io("read", folder, cause);
        let mut packed = Buffer::new(&self.rules.context, "the names in a folder");
        for entry in fs::read_dir(folder).map_err(failed)? {
            packed.extend(entry.map_err(failed)?.file_name().as_bytes())?;
            packed.extend(&[0])?;
        }
        let names_end = packed.len();
        let mut offset = 0;
        while let Some(length) = memchr::memchr(0, &packed[offset..names_end]) {
            let narrow = u32::try_from(offset).map_err(|cause| failed(std::io::Error::other(cause)))?;
            packed.extend(&narrow.to_ne_bytes())?;
            offset += length + 1;
        }
        let (names, offsets) = packed.split_at_mut(names_end);
        offsets.as_chunks_mut().0.sort_unstable_by_key(|&offset| Entries::name(names, offset));
        Ok(Entries { packed, names_end })
    }

    fn folder(&mut self, path: &mut PathBuf, metadata: &Metadata, included: bool) -> Result<()> {
        if self.ancestors.contains(&id(metadata)) {
            let message = format_args!("{} links back to a folder above it; --exclude it", path.display());
            return Err(Error::new(ErrorKind::Io, message));
        }
        self.ancestors.push(id(metadata));
        if let Some(name) = self.sought_in(path).filter(|name| !is_hidden(name.as_bytes())) {
            let (path, filter) = (path.join(name), &self.rules.filter);
            self.would_read |= !filter.excludes(&path) && (included || filter.includes(&path));
        }
        let length = path.as_os_str().len();
        for name in self.entries(path)?.iter().filter(|name| !is_hidden(name.as_bytes())) {
            self.rules.context.check_cancelled()?;
            path.push(name);
            if !self.rules.filter.excludes(path) {
                self.entry(path, included || self.rules.filter.includes(path))?;
            }
            // Unlike `pop`, this keeps a trailing `.`.
            *path = OsStr::from_bytes(&path.as_os_str().as_bytes()[..length]).into();
        }
        self.ancestors.pop();
        Ok(())
    }

    fn entry(&mut self, path: &mut PathBuf, included: bool) -> Result<()> {
        let name = Name::new(path, self.rules, false);
        let wanted = included || name.format.is_some_and(|format| format.is_archive());
        match stat(path) {
            Ok(metadata) if self.own.contains(&id(&metadata)) => Ok(()),
            Ok(metadata) if metadata.is_dir() => self.folder(path, &metadata, included),
            _ if !wanted => Ok(()),
            Ok(metadata) if !metadata.is_file() => {
                self.rules.context.warn(format_args!("passed over {}, which is not a file", path.display()));
                Ok(())
            }
            metadata => {
                let metadata = metadata?;
                if metadata.len() > 0 {
                    self.mixture.note(path, name.format, self.rules);
                }
                self.file(path, &name, Some(&metadata))
            }
        }
    }

    fn file(&mut self, path: &Path, name: &Name, metadata: Option<&Metadata>) -> Result<()> {
        let metadata = metadata.filter(|metadata| metadata.is_file());
        // Opening every file twice is slow, and one that all may read needs no trial.
        if metadata.is_some_and(|metadata| metadata.mode() & 0o444 != 0o444) {
            let file_system = self.rules.context.file_system();
            file_system.open(path, Mode::Read).map_err(|cause| Error::io("open", path, cause))?;
        }
        self.files += 1;
        (self.visit)(Found { path, name, metadata })
    }
}

fn stat(path: &Path) -> Result<Metadata> {
    path.metadata()
        .map_err(|cause| Error::io(if path.is_symlink() { "follow the link" } else { "open" }, path, cause))
}

//! Paths with wildcards, expanded as a shell would.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use super::filter::{is_hidden, parse_glob};
use super::walk::Walk;
use crate::base::error::{Error, Result};

pub fn has_wildcard(path: &Path) -> bool {
    path.as_os_str().as_bytes().iter().any(|byte| b"*?[{".contains(byte))
}

impl Walk<'_> {
    /// Reads whatever matches `pattern` below `base`, and says whether anything did.
    pub(super) fn glob(&mut self, base: &Path, pattern: &[Component<'_>]) -> Result<bool> {
        let Some((first, rest)) = pattern.split_first() else {
            let exists = base.symlink_metadata().is_ok() && !self.is_own(base);
            return if exists { self.root(base).map(|()| true) } else { Ok(false) };
        };
        let literal = base.join(first);
        if !has_wildcard(first.as_ref()) || literal.symlink_metadata().is_ok() {
            return self.glob(&literal, rest);
        }
        let folder = if base == Path::new("") { Path::new(".") } else { base };
        if !folder.is_dir() {
            return Ok(false);
        }
        let wildcard = first.as_os_str().to_string_lossy();
        let descends = wildcard == "**";
        let mut matched = descends && self.glob(if rest.is_empty() { folder } else { base }, rest)?;
        if descends && rest.is_empty() {
            return Ok(matched);
        }
        let matcher = parse_glob(&wildcard, false).map_err(Error::usage)?.compile_matcher();
        let is_visible =
            |name: &OsStr| !is_hidden(name.as_bytes()) || wildcard.as_bytes()[0] == name.as_bytes()[0];
        if let Some(name) = self.sought_in(folder).filter(|_| rest.is_empty()) {
            self.would_read |= is_visible(name) && matcher.is_match(name);
        }
        for name in self.entries(folder)?.iter() {
            let (path, visible) = (base.join(name), is_visible(name));
            if visible && descends && !path.is_symlink() {
                matched |= self.glob(&path, pattern)?;
            } else if visible && !descends && matcher.is_match(name) {
                matched |= self.glob(&path, rest)?;
            }
        }
        Ok(matched)
    }
}

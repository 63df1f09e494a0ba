//! Keeping finished work, so that a job can carry on after a crash.

use std::path::{Path, PathBuf};

/// Where a job keeps its finished work.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    options: String,
}

impl Checkpoint {
    /// A checkpoint in `folder`, which is made if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), options: String::new() }
    }

    /// Lines of `name: value` for all that decides what the mapper emits. Work kept under others is refused.
    #[must_use]
    pub fn options(self, options: impl Into<String>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

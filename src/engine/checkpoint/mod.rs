//! Keeping finished work, so that a job can carry on after a crash.
//!
//! Tables fill in the middle of a split, so a spill marks no place in the input. An epoch does: every mapper
//! ends its chunk and empties its table, and the runs are then exactly the input up to the feed's position.
//! While mapping goes on, another thread syncs those runs and replaces the manifest. Only then is anything freed.

mod epochs;
mod folder;
mod keeper;
pub(super) mod manifest;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use epochs::Epochs;
pub use keeper::Keeper;

/// Where a job keeps its finished work. The same job, submitted again, carries on from there.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    options: String,
    interval: Duration,
}

impl Checkpoint {
    /// A checkpoint in `folder`, which is made if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), options: String::new(), interval: Duration::from_secs(30) }
    }

    /// Lines of `name: value` for all that decides what the mapper emits. Work kept under others is refused.
    #[must_use]
    pub fn options(self, options: impl Into<String>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// Keeps work at least this often, and after every few spills. The default is 30 seconds.
    #[must_use]
    pub fn every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

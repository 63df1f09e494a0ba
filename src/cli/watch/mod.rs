//! Watching a job: progress, warnings, signals and the figures at the end.

pub mod progress;

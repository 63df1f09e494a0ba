//! The phases of a job, and all of its threads.

mod checkpoint;
mod lanes;
mod mapping;
mod merging;
mod passes;
#[cfg(any(test, fuzzing))]
pub mod probe;
mod reducing;
pub mod threads;

pub use checkpoint::{Checkpoint, Keeper};
pub use lanes::Shuffle;
pub use mapping::map;
pub use reducing::Pull;

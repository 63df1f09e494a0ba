//! Counting tokens.

mod job;
mod map;

pub use job::Count;
pub use map::Tokens;

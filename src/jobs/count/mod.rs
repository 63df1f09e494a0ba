//! Counting tokens.

mod map;

pub use map::Tokens;

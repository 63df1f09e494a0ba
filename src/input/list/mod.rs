//! Finding the files that paths stand for.

mod filter;
mod glob;
mod walk;

pub use filter::{Filter, Mixture};
pub use walk::{Found, Walk};

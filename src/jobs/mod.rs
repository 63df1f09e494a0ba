//! The jobs that come ready-made.

mod count;

pub use count::Tokens;

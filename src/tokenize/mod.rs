//! Finding tokens in text.

mod scan;

pub use scan::Scanner;

//! Finding tokens in text.

mod buffer;
mod repair;
mod rules;
mod scan;

pub use buffer::Buffer;
pub use repair::Repair;
pub use rules::{Fold, Form, Rules, Split};
pub use scan::Scanner;

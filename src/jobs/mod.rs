//! The jobs that come ready-made.

mod count;
mod report;

pub use count::{Count, Tokens};
pub use report::{Format, Order, Report};

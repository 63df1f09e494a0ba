//! The jobs that come ready-made.

mod count;
mod masks;
mod merge;
mod report;
mod sort;
mod wordcount;

pub use count::{Count, Tokens};
pub use merge::Merge;
pub use report::{Format, Order, Report};
pub use sort::{Sort, SortKey, SortOrder};
pub use wordcount::{PartCodec, Subfolders, WordCount};

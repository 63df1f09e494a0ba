//! The memory cap, and memory that is really given back.

mod budget;
mod region;

pub(crate) use budget::Reclaim;
pub use budget::{Budget, Reservation};
pub(crate) use region::Region;

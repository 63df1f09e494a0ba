//! Services that every other layer stands on.

pub mod context;
pub mod counters;
pub mod error;
pub mod memory;
pub mod settings;
pub mod simd;
pub mod size;
pub mod sys;
pub mod text;
pub mod varint;

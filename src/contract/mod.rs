//! What a job's own code implements, and what the engine hands to it.

pub mod chunk;
pub mod combiner;
pub mod emitter;
pub mod mapper;
pub mod reducer;
pub mod sink;
pub mod value;

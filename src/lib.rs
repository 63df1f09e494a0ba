//! Counts words exactly in data far larger than memory, and sorts it.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod base;
mod contract;
mod engine;
pub mod generate;
mod input;
mod job;
pub mod jobs;
pub mod key;
mod merge;
mod output;
mod run;
mod table;
pub mod tokenize;

pub use base::context::Context;
pub use base::counters::Counter;
pub use base::error::{Error, ErrorKind, Result};
pub use base::memory::{Budget, Reservation};
pub use base::settings::{Codec, Settings, Sizing};
pub use base::size::Size;
pub use base::sys;
pub use base::text::{PADDING, Span, Text};
pub use contract::chunk::{Boundary, Chunk, Cut, Framing, Records};
pub use contract::combiner::{Combiner, Sum, Uncombined};
pub use contract::emitter::Emitter;
pub use contract::mapper::Mapper;
pub use contract::reducer::{Reducer, Rows, Values};
pub use contract::sink::{Encoder, Sink};
pub use contract::value::Value;
pub use engine::Checkpoint;
#[cfg(fuzzing)]
pub use engine::probe as engine_probe;
#[cfg(fuzzing)]
#[doc(hidden)]
pub use input::probe;
pub use input::{Input, InputFormat, Listed, Record};
pub use job::{Identity, Job, Phase, Running, Sorted, Sorter, Stats, Writer};
pub use output::{Compression, Output};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
mod library_manual {}

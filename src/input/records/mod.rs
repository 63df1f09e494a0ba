//! Cutting decoded bytes into pieces, and parsing the pieces of structured formats.

mod csv;
mod json;
#[cfg_attr(not(feature = "parquet"), path = "no_parquet.rs")]
pub mod parquet;
mod strings;
mod structured;
mod text;
mod warc;
mod window;

use std::sync::Arc;

pub use csv::Csv;
pub use json::Json;
pub use strings::Strings;
pub use structured::RecordCutter;
use structured::Syntax;
pub use text::TextCutter;
pub use warc::Warc;
pub use window::Window;

use super::buffer::Workspace;
use super::origin::Origin;
use crate::base::error::Result;

/// Part of a split, now in a [`Workspace`].
pub struct Piece {
    pub origin: Origin,
    pub body: Body,
    /// Whether its last record goes on in the next piece.
    pub continues: bool,
}

pub enum Body {
    /// Lines in `raw`.
    Lines,
    /// Text in `raw`, with the boundaries of its records in `fields`.
    Blocks,
    /// Whole records in `raw`, to parse into `fields`.
    Unparsed(Arc<dyn Syntax>),
    /// Records in `fields`.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    Parsed,
}

/// Cuts one file, or part of one, into pieces. It does as little as it can, since readers take turns at it.
pub trait Cutter: Send {
    /// Cuts the next piece into `work`, which is empty. The piece ends at the offset `stop` at the latest,
    /// which is where an earlier piece of this input ended.
    ///
    /// After an error of the kind `Data` it yields whatever the damage has spared.
    fn next(&mut self, work: &mut Workspace<'_>, stop: u64) -> Result<Option<Piece>>;

    /// The decoded bytes that are behind it.
    fn offset(&self) -> u64;

    /// Whether it cuts several files, so that damage to one leaves more to cut.
    fn has_members(&self) -> bool {
        false
    }
}

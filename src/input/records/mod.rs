//! Cutting decoded bytes into pieces, and parsing the pieces of structured formats.

mod text;
mod window;

use std::fmt::Display;
use std::sync::Arc;

pub use text::TextCutter;
pub use window::Window;

use super::buffer::{Fields, Workspace};
use super::origin::Origin;
use crate::base::error::Result;
use crate::base::text::Text;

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
}

/// Reports a malformed record by its offset in the piece and the cause. Parsing goes on if it succeeds.
pub type Complain<'a> = &'a mut dyn FnMut(usize, &dyn Display) -> Result<()>;

/// A format of structured records.
pub trait Syntax: Send + Sync {
    /// Appends the fields of the records in `piece` to `out`.
    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()>;
}

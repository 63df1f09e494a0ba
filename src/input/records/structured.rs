//! Cuts a structured format between records, and sees to it that the wanted fields occur.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use super::window::{Cuts, Limit, Window};
use super::{Body, Cutter, Piece};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::Text;
use crate::input::buffer::{Fields, Workspace};
use crate::input::origin::shown;

/// The fields that an error lists.
pub const MOST_NAMES: usize = 40;

/// Reports a malformed record by its offset in the piece and the cause. Parsing goes on if it succeeds.
pub type Complain<'a> = &'a mut dyn FnMut(usize, &dyn Display) -> Result<()>;

/// A format of structured records. It keeps no state, so any thread can parse any piece.
pub trait Syntax: Cuts + Send + Sync {
    /// What the error for a record past the limit calls it.
    fn record_name(&self) -> &'static str {
        "a record"
    }

    /// Appends the fields of the records in `piece` to `out`.
    fn parse(&self, piece: Text<'_>, out: &mut Fields, complain: Complain<'_>) -> Result<()>;

    /// Looks through `piece` until `census` is complete, with `scratch` to write in.
    fn survey(&self, _piece: Text<'_>, census: &mut Census, _scratch: &mut Fields) -> Result<()> {
        census.complete = true;
        Ok(())
    }

    /// Says what is wrong with a file whose census stayed incomplete.
    fn shortfall(&self, _census: &Census) -> Option<Error> {
        None
    }

    /// The last byte, other than white space, of a file that is not cut off.
    fn last_byte(&self) -> Option<u8> {
        None
    }
}

/// What the records so far have held.
#[derive(Default)]
pub struct Census {
    /// All that is wanted has occurred.
    pub complete: bool,
    pub has_records: bool,
    /// The wanted fields that have occurred, as bits.
    pub seen: u64,
    pub names: BTreeSet<String>,
}

/// The error for a file without `field`, which has `names` instead.
pub fn lacks_field(field: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
    let shortened = |name: &str| name.chars().take(60).collect::<String>().escape_debug().to_string();
    let names: Vec<_> = names.into_iter().take(MOST_NAMES).map(|name| shortened(name.as_ref())).collect();
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    let message =
        format_args!("no record has the field '{field}'; give --field with one that it has: {names}");
    Error::new(ErrorKind::Unsuited, message)
}

pub struct RecordCutter {
    window: Window,
    syntax: Arc<dyn Syntax>,
    census: Census,
    last_byte: Option<u8>,
    ended: bool,
}

impl RecordCutter {
    pub fn new(window: Window, syntax: impl Syntax + 'static) -> Self {
        Self { window, syntax: Arc::new(syntax), census: Census::default(), last_byte: None, ended: false }
    }

    /// Leaves the check that the fields occur to another.
    pub fn surveyed(mut self) -> Self {
        self.census.complete = true;
        self
    }

    /// Reads only as far as it takes to check that the fields occur.
    pub fn survey(mut self, work: &mut Workspace<'_>) -> Result<()> {
        while !self.census.complete && self.next(work, u64::MAX)?.is_some() {
            work.clear();
        }
        Ok(())
    }

    fn check_end(&self) -> Result<()> {
        let origin = &self.window.origin;
        if let Some(wanted) = self.syntax.last_byte().filter(|&wanted| Some(wanted) != self.last_byte) {
            let message = format_args!("the file is cut off before its last {}", char::from(wanted));
            return Err(Error::data(message).at(origin.after(&[])));
        }
        let shortfall = self.syntax.shortfall(&self.census).filter(|_| self.census.has_records);
        shortfall.filter(|_| !self.census.complete).map_or(Ok(()), |error| Err(error.at(shown(&origin.path))))
    }
}

impl Cutter for RecordCutter {
    fn next(&mut self, work: &mut Workspace<'_>, stop: u64) -> Result<Option<Piece>> {
        let limit = Limit::record(self.syntax.record_name(), &self.window.rules);
        let Some(origin) = self.window.next(work, stop, &*self.syntax, limit)? else {
            let is_end = self.window.is_at_end() && !std::mem::replace(&mut self.ended, true);
            return if is_end { self.check_end().map(|()| None) } else { Ok(None) };
        };
        if !self.census.complete {
            self.syntax.survey(work.raw.text(), &mut self.census, &mut work.fields)?;
            work.fields.truncate(0);
        }
        self.last_byte = work.raw.trim_ascii_end().last().copied().or(self.last_byte);
        Ok(Some(Piece { origin, body: Body::Unparsed(self.syntax.clone()), continues: false }))
    }

    fn offset(&self) -> u64 {
        self.window.offset()
    }
}

//! Reads a source up to a place where it may be cut, and keeps what lies beyond for the next piece.

use std::sync::Arc;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::Reservation;
use crate::base::size::{MIB, Size};
use crate::input::buffer::{Buffer, Workspace};
use crate::input::decode::{Source, fill};
use crate::input::origin::{Mark, Origin, count_lines};
use crate::input::rules::Rules;

/// No cap allows a longer record, so measuring stops here.
const LONGEST: usize = 1024 * MIB;

/// Where a format may be cut.
pub trait Cuts {
    /// The last place in `bytes` to cut at. There is none before `scanned`.
    fn last(&self, bytes: &[u8], scanned: usize) -> Option<usize>;

    /// The first place in `bytes` to cut at, for a format that can tell without what came before.
    fn first(&self, _bytes: &[u8]) -> Option<Option<usize>> {
        None
    }
}

/// What may lie between two cuts.
#[derive(Clone, Copy)]
pub struct Limit {
    pub what: &'static str,
    /// It may take one part in this many of the cap.
    share: usize,
    bytes: usize,
    /// A longer one may be shortened to this.
    pub shorten_to: Option<usize>,
}

impl Limit {
    pub fn key(what: &'static str, rules: &Rules) -> Self {
        Self { what, share: 16, bytes: rules.context.sizing().key_limit(), shorten_to: None }
    }

    pub fn record(what: &'static str, rules: &Rules) -> Self {
        Self { what, share: 4, bytes: rules.context.sizing().record_limit(), shorten_to: None }
    }

    #[cfg(feature = "parquet")]
    pub fn check(self, length: usize) -> Result<()> {
        if length > self.bytes { Err(self.refuse(length, true)) } else { Ok(()) }
    }

    /// Refuses a thing of `length` bytes, or of more unless `exact`.
    fn refuse(self, length: usize, exact: bool) -> Error {
        let Self { what, share, .. } = self;
        let cap = |length: usize| Size((length * share).next_multiple_of(8 * MIB) as u64).as_flag();
        let size = Size(length.min(LONGEST) as u64);
        let message = match exact {
            _ if length > LONGEST => format!("{what} is longer than {size}, which no --memory allows"),
            true => format!(
                "{what} of {size} is more than 1/{share} of memory; --memory {} would do",
                cap(length)
            ),
            false => format!(
                "{what} does not end within {size}, which is 1/{share} of memory; try --memory {}",
                cap(4 * length)
            ),
        };
        Error::new(ErrorKind::Memory, message)
    }
}

enum End {
    Whole,
    /// The sample has had its share.
    Enough,
    Damaged(Error),
}

pub struct Window {
    pub rules: Arc<Rules>,
    source: Source,
    end: Option<End>,
    /// The bytes taken from the source.
    taken: u64,
    quota: u64,
    /// From `ahead_start`, bytes that have been taken but lie past the last cut.
    ahead: Vec<u8>,
    ahead_start: usize,
    charge: Reservation,
    /// Where the next piece starts.
    pub origin: Origin,
}

impl Window {
    pub fn new(source: Source, origin: Origin, quota: Option<u64>, rules: &Arc<Rules>) -> Self {
        let (quota, charge) = (quota.unwrap_or(u64::MAX), rules.context.budget().empty());
        let rules = rules.clone();
        Self { rules, source, end: None, taken: 0, quota, ahead: Vec::new(), ahead_start: 0, charge, origin }
    }

    pub fn offset(&self) -> u64 {
        self.taken - (self.ahead.len() - self.ahead_start) as u64
    }

    fn drained(&self) -> Option<&End> {
        self.end.as_ref().filter(|_| self.ahead_start == self.ahead.len())
    }

    /// Whether every byte of the source is behind it.
    pub fn is_at_end(&self) -> bool {
        matches!(self.drained(), Some(End::Whole))
    }

    /// Reads the next piece into `work.raw`, and says where it starts. An error comes once, and ends the pieces.
    pub fn next(
        &mut self,
        work: &mut Workspace<'_>,
        stop: u64,
        cuts: &dyn Cuts,
        limit: Limit,
    ) -> Result<Option<Origin>> {
        let start = self.offset();
        // With room for the CRLF that ends the longest record.
        let most = limit.bytes + 2;
        let cut = loop {
            self.rules.context.check_cancelled()?;
            let scanned = work.raw.len();
            // Growing by an eighth bounds both the scanning and the bytes that are read past the cut.
            let step = self.rules.context.sizing().chunk_size.max(scanned / 8).min(most - scanned);
            let step = (step as u64).min(stop - self.offset()) as usize;
            work.admit(scanned + step)?;
            self.read(&mut work.raw, step).map_err(|error| error.at(self.origin.after(&[])))?;
            if self.offset() == stop || self.is_at_end() {
                break work.raw.len();
            }
            if let Some(cut) = cuts.last(&work.raw, scanned) {
                break cut;
            }
            if self.drained().is_some() {
                return match self.end.replace(End::Enough) {
                    Some(End::Damaged(error)) => Err(error.at(self.origin.after(&work.raw))),
                    _ => Ok(None),
                };
            }
            if let Some(keep) = limit.shorten_to {
                shorten(&mut work.raw, keep);
            }
            if work.raw.len() == most {
                return Err(self.measure(&mut work.raw, cuts, limit).at(self.origin.after(&[])));
            }
        };
        self.cut(&mut work.raw, cut)?;
        let origin = self.origin.clone();
        self.origin.mark = match &origin.mark {
            Mark::Byte(file, offset) => Mark::Byte(file.clone(), offset + self.offset() - start),
            Mark::Line(lines) | Mark::Row(lines) => {
                Mark::Line(lines + count_lines(&work.raw, origin.terminator))
            }
        };
        Ok((cut > 0).then_some(origin))
    }

    /// Appends `bytes` to `raw`, or fewer at the end.
    fn read(&mut self, raw: &mut Buffer, bytes: usize) -> Result<()> {
        let length = raw.len();
        let room = &mut raw.room(bytes)?[..bytes];
        let ahead = &self.ahead[self.ahead_start..];
        let mut filled = ahead.len().min(bytes);
        room[..filled].copy_from_slice(&ahead[..filled]);
        self.ahead_start += filled;
        if filled < bytes && self.end.is_none() {
            let wanted = ((bytes - filled) as u64).min(self.quota - self.taken) as usize;
            let (count, outcome) = fill(&mut self.source, &mut room[filled..][..wanted]);
            (filled, self.taken) = (filled + count, self.taken + count as u64);
            self.end = match outcome {
                Err(error) if error.kind() == ErrorKind::Data => Some(End::Damaged(error)),
                Err(error) => return Err(error),
                Ok(()) if count < wanted => Some(End::Whole),
                Ok(()) => (self.taken == self.quota).then_some(End::Enough),
            };
        }
        raw.set_len(length + filled);
        Ok(())
    }

    /// Moves what lies past `cut` from `raw` back ahead.
    fn cut(&mut self, raw: &mut Buffer, cut: usize) -> Result<()> {
        let tail = &raw[cut..];
        if self.ahead_start < self.ahead.len() {
            // All of `raw` came from ahead, where it still is.
            self.ahead_start -= tail.len();
        } else {
            self.charge.resize(tail.len(), "a long record")?;
            (self.ahead, self.ahead_start) = (tail.to_vec(), 0);
        }
        raw.set_len(cut);
        Ok(())
    }

    /// Finds how long the thing that fills `raw` is, to name the cap that would do.
    fn measure(&mut self, raw: &mut Buffer, cuts: &dyn Cuts, limit: Limit) -> Error {
        let (mut length, step) = (raw.len(), self.rules.context.sizing().chunk_size);
        while length <= LONGEST {
            raw.set_len(0);
            if let Err(error) = self.rules.context.check_cancelled().and_then(|()| self.read(raw, step)) {
                return error;
            }
            match cuts.first(raw) {
                None => return limit.refuse(limit.bytes, false),
                Some(Some(cut)) => return limit.refuse(length + cut, true),
                Some(None) if raw.is_empty() => break,
                Some(None) => length += raw.len(),
            }
        }
        limit.refuse(length, true)
    }
}

/// Drops the middle of a stretch, between whole characters, leaving `keep` bytes or a few more before it.
fn shorten(raw: &mut Buffer, keep: usize) {
    let starts_character = |&at: &usize| raw[at] & 0xc0 != 0x80;
    if raw.len().saturating_sub(keep) > 8 {
        let from = (keep..keep + 4).find(starts_character).unwrap_or(keep);
        let to = (raw.len() - 4..raw.len()).rfind(starts_character).unwrap_or(raw.len() - 1);
        raw.copy_within(to.., from);
        raw.set_len(from + raw.len() - to);
    }
}

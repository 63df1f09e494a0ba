//! Plain text, cut as the mapper's framing allows.

use memchr::{memchr, memrchr};

use super::window::{Cuts, Limit, Window};
use super::{Body, Cutter, Piece};
use crate::base::error::{Error, Result};
use crate::contract::chunk::Cut;
use crate::input::Record;
use crate::input::buffer::Workspace;
use crate::input::origin::Origin;

#[derive(Clone, Copy)]
struct TextCuts {
    cut: Cut,
    record: Record,
    terminator: u8,
    /// Whether the line that is open where the bytes start has more than white space so far.
    line_has_text: bool,
}

fn is_blank(line: &[u8]) -> bool {
    line.iter().all(u8::is_ascii_whitespace)
}

impl TextCuts {
    fn last_record_end(self, bytes: &[u8], scanned: usize) -> Option<usize> {
        let mut line_ends =
            memchr::memrchr_iter(self.terminator, &bytes[scanned..]).map(|at| scanned + at + 1);
        match self.record {
            Record::Line => line_ends.next(),
            Record::File => None,
            Record::Paragraph => line_ends.find(|&end| {
                let before =
                    bytes[..end - 1].iter().rfind(|&&byte| byte == b'\n' || !byte.is_ascii_whitespace());
                before.map_or(!self.line_has_text, |&byte| byte == b'\n')
            }),
        }
    }
}

impl Cuts for TextCuts {
    fn last(&self, bytes: &[u8], scanned: usize) -> Option<usize> {
        self.last_record_end(bytes, scanned).or_else(|| match self.cut {
            Cut::Record => None,
            Cut::Line | Cut::KeyLine => {
                memrchr(self.terminator, &bytes[scanned..]).map(|at| scanned + at + 1)
            }
            Cut::Blank => {
                // A LF may yet follow a last CR.
                let from = scanned.saturating_sub(1);
                let settled = bytes.strip_suffix(b"\r").unwrap_or(bytes).get(from..)?;
                settled.iter().rposition(u8::is_ascii_whitespace).map(|at| from + at + 1)
            }
        })
    }

    fn first(&self, bytes: &[u8]) -> Option<Option<usize>> {
        Some(match (self.cut, self.record) {
            (Cut::Blank, _) => bytes.iter().position(u8::is_ascii_whitespace),
            (Cut::Record, Record::File) => None,
            (Cut::Record, Record::Paragraph) => return None,
            _ => memchr(self.terminator, bytes),
        })
    }
}

pub struct TextCutter {
    window: Window,
    cuts: TextCuts,
    limit: Limit,
    /// Whether the source reaches the end of its file.
    ends_file: bool,
    /// Whether the last piece left a record open.
    in_record: bool,
    /// Damage to report once the open record has been closed.
    damage: Option<Error>,
}

impl TextCutter {
    pub fn new(window: Window, ends_file: bool) -> Self {
        let rules = &window.rules;
        let (cut, record, terminator) = (rules.framing.cut, rules.record, rules.terminator());
        let mut limit = match (cut, record) {
            (Cut::Blank, _) => Limit::key("a stretch without white space", rules),
            (Cut::KeyLine, _) => Limit::key("a line", rules),
            (Cut::Line, _) | (_, Record::Line) => Limit::record("a line", rules),
            _ => Limit::record("a record", rules),
        };
        limit.shorten_to = rules.framing.shorten_to.filter(|_| cut != Cut::Record || record == Record::Line);
        let cuts = TextCuts { cut, record, terminator, line_has_text: false };
        Self { window, cuts, limit, ends_file, in_record: false, damage: None }
    }

    /// Lists where paragraphs end. A mapper of whole records is spared the
    /// blank lines between them; any other sees every byte.
    fn list_paragraphs(&mut self, work: &mut Workspace<'_>) -> Result<()> {
        let Workspace { raw, fields, .. } = work;
        let whole = self.cuts.cut == Cut::Record;
        let (mut start, mut kept) = (0, 0);
        while start < raw.len() {
            let line_end = memchr(b'\n', &raw[start..]).map(|at| start + at + 1);
            let end = line_end.unwrap_or(raw.len());
            let has_text = self.cuts.line_has_text || !is_blank(&raw[start..end]);
            // A blank line can be a token, or hold one, which no n-gram may join to the paragraph above.
            if !has_text && self.in_record && matches!(self.cuts.cut, Cut::Line | Cut::KeyLine) {
                fields.boundaries.push(kept, true)?;
            }
            if has_text || !whole {
                if kept < start {
                    raw.copy_within(start..end, kept);
                }
                (kept, self.in_record) = (kept + end - start, true);
            }
            if line_end.is_some() && !has_text && std::mem::take(&mut self.in_record) {
                fields.boundaries.push(kept, true)?;
            }
            (start, self.cuts.line_has_text) = (end, has_text && line_end.is_none());
        }
        raw.set_len(kept);
        Ok(())
    }

    fn piece(&mut self, origin: Origin, work: &mut Workspace<'_>, is_last: bool) -> Result<Piece> {
        match self.cuts.record {
            Record::Line => self.in_record = work.raw.last() != Some(&self.cuts.terminator),
            Record::Paragraph => self.list_paragraphs(work)?,
            Record::File => self.in_record = true,
        }
        let body = if self.cuts.record == Record::Line { Body::Lines } else { Body::Blocks };
        if is_last && std::mem::take(&mut self.in_record) && matches!(body, Body::Blocks) {
            work.fields.boundaries.push(work.raw.len(), true)?;
        }
        Ok(Piece { origin, body, continues: self.in_record })
    }
}

impl Cutter for TextCutter {
    fn next(&mut self, work: &mut Workspace<'_>, stop: u64) -> Result<Option<Piece>> {
        self.damage.take().map_or(Ok(()), Err)?;
        match self.window.next(work, stop, &self.cuts, self.limit) {
            Ok(Some(origin)) => {
                // A checkpoint never stops inside a record that matters.
                let is_last = self.ends_file && self.window.is_at_end() || self.offset() == stop;
                return self.piece(origin, work, is_last).map(Some);
            }
            Err(error) if self.in_record && self.window.rules.can_skip(&error) => self.damage = Some(error),
            Ok(None) if self.in_record && self.ends_file => {}
            other => return other.map(|_| None),
        }
        // An empty piece closes the record.
        work.raw.set_len(0);
        self.piece(self.window.origin.clone(), work, true).map(Some)
    }

    fn offset(&self) -> u64 {
        self.window.offset()
    }
}

//! Stacks the layers that a split is read through.

use std::path::Path;
use std::sync::Arc;

use super::buffer::Workspace;
use super::decode::{Edges, Progress, Stored, fill};
use super::format::Name;
use super::origin::{Mark, Origin};
use super::plan::{RANGE, Split};
use super::records::{Cutter, Piece, TextCutter, Window};
use super::rules::Rules;
use super::{Record, Style};
use crate::base::error::Result;
use crate::contract::chunk::Cut;

/// How many splits a file has.
pub fn count_parts(_: &Path, _: &Name, size: u64, rules: &Arc<Rules>) -> Result<u64> {
    Ok(if rules.record == Record::Line { size.div_ceil(RANGE).max(1) } else { 1 })
}

/// What a split is read as.
pub fn describe(_: &Split, _: &Arc<Rules>) -> Result<String> {
    Ok("text".into())
}

/// A split that is being read.
pub struct Stream {
    pub split: Split,
    resume_at: u64,
    open: Option<(Box<dyn Cutter>, Arc<Progress>)>,
}

impl Stream {
    pub fn new(split: Split, resume_at: u64) -> Self {
        Self { split, resume_at, open: None }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn appetite(&self) -> usize {
        0
    }

    pub fn offset(&self) -> u64 {
        self.open.as_ref().map_or(0, |(cutter, _)| cutter.offset()).max(self.resume_at)
    }

    pub fn open(&mut self, rules: &Arc<Rules>) -> Result<()> {
        let split = &self.split;
        let progress = Progress::new(&rules.context, split.size.map(|_| split.weight()));
        let mut stored = Stored::open(&split.path, split.size, progress.clone(), &rules.context)?;
        let mut mark = Mark::Line(0);
        if split.parts > 1 {
            let blank = rules.framing.cut == Cut::Blank && !rules.framing.keep_records_together;
            let edges = if blank { Edges::Blank } else { Edges::Byte(rules.terminator()) };
            stored = stored.owned_by(split.range(), edges)?;
            mark = Mark::Byte(stored.file.clone(), stored.position);
        }
        let mut head = vec![0; if split.part == 0 && !matches!(rules.style, Style::Raw(_)) { 3 } else { 0 }];
        let (count, outcome) = fill(&mut stored, &mut head);
        outcome?;
        head.truncate(if head == b"\xef\xbb\xbf" { 0 } else { count });
        let ends_file = stored.ends_file();
        let source = Box::new(std::io::Read::chain(std::io::Cursor::new(head), stored));
        let origin = Origin { path: split.path.clone(), mark, terminator: rules.terminator() };
        let cutter = TextCutter::new(Window::new(source, origin, split.quota, rules), ends_file);
        self.open = Some((Box::new(cutter), progress));
        Ok(())
    }

    pub fn next(&mut self, work: &mut Workspace<'_>, _: &Rules) -> Result<Option<Piece>> {
        let Some((cutter, progress)) = &mut self.open else { return Ok(None) };
        while cutter.offset() < self.resume_at && cutter.next(work, self.resume_at)?.is_some() {
            work.clear();
        }
        let piece = cutter.next(work, u64::MAX)?;
        if piece.is_none() {
            progress.finish();
        }
        Ok(piece)
    }
}

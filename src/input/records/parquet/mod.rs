//! Parquet, of which only the wanted columns are read, page by page.

mod column;
mod delta;
mod footer;
mod pages;

use std::ops::Range;
use std::sync::Arc;

pub use footer::Shared;
use parquet::file::metadata::RowGroupMetaData;

use super::window::Limit;
use super::{Body, Cutter, Piece};
use crate::base::error::{Error, Result};
use crate::base::sys::panics::expecting_panic;
use crate::input::Style;
use crate::input::buffer::Workspace;
use crate::input::decode::{Progress, Stored};
use crate::input::origin::{Mark, Origin};
use crate::input::rules::Rules;
use column::Column;
use footer::Footer;
use pages::{Pages, ParquetFile, worded};

/// The crate asserts some things that damage makes untrue.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    expecting_panic(read).unwrap_or_else(|| Err(Error::data("the file is corrupt")))
}

fn parquet_file(stored: Stored, rules: &Rules) -> Arc<ParquetFile> {
    Arc::new(ParquetFile { stored, pool: rules.parquet.pool.clone(), context: rules.context.clone() })
}

pub fn count_row_groups(stored: &Stored, rules: &Rules) -> Result<u64> {
    guarded(|| Ok(Footer::read(&parquet_file(stored.clone(), rules))?.metadata.num_row_groups() as u64))
}

/// A cutter of one row group or of all, and the memory that it may come to need.
pub fn open(
    stored: Stored,
    group: Option<usize>,
    quota: Option<u64>,
    rules: &Arc<Rules>,
) -> Result<(Box<dyn Cutter>, usize)> {
    guarded(|| {
        let (file, progress) = (parquet_file(stored.aside(), rules), stored.progress);
        let footer =
            if group.is_some() { Footer::shared(&file, &rules.parquet)? } else { Footer::read(&file)? };
        let (wanted, all) = (footer.columns(rules)?, footer.metadata.row_groups());
        let groups = group.map_or(0..all.len(), |group| group..group + 1);
        let (before, rest) = all
            .split_at_checked(groups.start)
            .filter(|_| groups.end <= all.len())
            .ok_or_else(|| Error::data("the file has changed since the job began"))?;
        let mut appetite = 0usize;
        for column in rest.iter().take(1).flat_map(|group| wanted.iter().map(|&number| group.column(number)))
        {
            appetite = appetite.saturating_add(Pages::appetite(&file, column).map_err(worded)?);
        }
        let count = |groups: &[RowGroupMetaData]| {
            groups.iter().fold(0u64, |rows, group| rows.saturating_add(group.num_rows() as u64))
        };
        let (row, end) = (count(before), count(&all[..groups.end]));
        let (quota, rules, columns) = (quota.unwrap_or(u64::MAX), rules.clone(), Vec::new());
        let cutter = RowCutter {
            file,
            footer,
            wanted,
            groups,
            columns,
            rows: row..row,
            all_rows: row..end,
            progress,
            offset: 0,
            quota,
            failure: None,
            rules,
        };
        Ok((Box::new(cutter) as _, appetite.min(usize::MAX >> 16)))
    })
}

struct RowCutter {
    file: Arc<ParquetFile>,
    footer: Arc<Footer>,
    wanted: Vec<usize>,
    /// The row groups that have not been started.
    groups: Range<usize>,
    columns: Vec<Box<dyn Column>>,
    /// The rows of the file that are left in the current row group.
    rows: Range<u64>,
    all_rows: Range<u64>,
    /// It goes by rows, since most columns are never read.
    progress: Arc<Progress>,
    /// The bytes of text so far, and one more for each row.
    offset: u64,
    quota: u64,
    /// Waits until the rows before it have been yielded.
    failure: Option<Error>,
    rules: Arc<Rules>,
}

impl RowCutter {
    fn origin(&self) -> Origin {
        Origin { path: self.file.stored.path.clone(), mark: Mark::Row(self.rows.start), terminator: b'\n' }
    }

    /// Appends rows until the offset reaches `end`, counting the fields of whole rows in `kept`.
    fn append_rows(&mut self, work: &mut Workspace<'_>, end: u64, kept: &mut usize) -> Result<()> {
        while self.offset < end {
            if !self.rows.is_empty() {
                let start = work.fields.text.len();
                self.append_row(work)?;
                self.offset += (work.fields.text.len() - start) as u64 + 1;
                (self.rows.start, *kept) = (self.rows.start + 1, work.fields.boundaries.len());
                continue;
            }
            self.columns.clear();
            let Some(group) = self.groups.next().map(|group| self.footer.metadata.row_group(group)) else {
                break;
            };
            self.rows.end = self.rows.start.saturating_add(group.num_rows() as u64);
            let open = |&number: &usize| column::open(&self.file, group.column(number)).map_err(worded);
            self.columns = self.wanted.iter().map(open).collect::<Result<_>>()?;
        }
        Ok(())
    }

    fn append_row(&mut self, work: &mut Workspace<'_>) -> Result<()> {
        let (start, limit) = (work.fields.text.len(), Limit::record("a row", &self.rules));
        for column in &mut self.columns {
            let before = work.fields.boundaries.len();
            let mut append = |text: &[u8]| {
                if self.rules.style == Style::Counts && text.contains(&b'\n') {
                    return Err(Error::data("a token holds a line break"));
                }
                let end = work.fields.text.len() + text.len();
                limit.check(end - start)?;
                work.admit(end)?;
                work.fields.text.extend(text)?;
                work.fields.end_field()
            };
            column.row(&mut append).map_err(worded)?;
            if self.rules.style == Style::Counts && work.fields.boundaries.len() != before + 1 {
                return Err(Error::data("a token or a count is null, or a list"));
            }
        }
        work.fields.end_record()
    }
}

impl Cutter for RowCutter {
    fn next(&mut self, work: &mut Workspace<'_>, stop: u64) -> Result<Option<Piece>> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (origin, mut kept) = (self.origin(), 0);
        // Short rows have more bytes of boundaries than of text.
        let end = (self.offset + self.rules.context.sizing().chunk_size as u64 / 2).min(stop).min(self.quota);
        if let Err(error) = guarded(|| self.append_rows(work, end, &mut kept)) {
            self.failure = Some(error.at(self.origin().after(&[])));
            self.quota = 0;
            work.fields.truncate(kept);
        }
        self.progress.reach(self.rows.start - self.all_rows.start, self.all_rows.end - self.all_rows.start);
        if kept == 0 || self.failure.as_ref().is_some_and(|error| !self.rules.can_skip(error)) {
            return self.failure.take().map_or(Ok(None), Err);
        }
        Ok(Some(Piece { origin, body: Body::Parsed, continues: false }))
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}

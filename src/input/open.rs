//! Chooses the cutter for a file, and how many splits it has.

use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use super::archive::Archive;
use super::buffer::Workspace;
use super::decode::{Edges, Lookahead, Progress, Stored, Tar, Zip};
use super::format::Name;
use super::layers::Layers;
use super::origin::{Mark, Origin, shown};
use super::plan::{RANGE, Split};
use super::records::{Csv, Cutter, Json, RecordCutter, Strings, TextCutter, Warc, Window, parquet};
use super::rules::Rules;
use super::{InputFormat, Record, Style};
use crate::base::error::{ErrorKind, Result};
use crate::contract::chunk::Cut;

fn inspect(path: &Arc<Path>, size: Option<u64>, rules: &Rules) -> Result<Layers> {
    let stored = Stored::open(path, size, Progress::none(&rules.context), &rules.context)?;
    Ok(Layers::of_file(path, stored, rules))
}

/// How many splits a file has. One that cannot be read has one, and is reported when its turn comes.
pub fn count_parts(path: &Path, name: &Name, size: u64, rules: &Arc<Rules>) -> Result<u64> {
    let ranges = size.div_ceil(RANGE);
    let count = || {
        let mut layers = inspect(&path.into(), Some(size), rules)?;
        if layers.is_compressed(rules)? {
            return Ok(1);
        }
        let (mut layers, format) = layers.peel(rules)?;
        match (layers.stored, format) {
            (Some(stored), InputFormat::Parquet) => parquet::count_row_groups(&stored, rules),
            (Some(_), InputFormat::Text) if rules.record == Record::Line => Ok(ranges),
            (Some(_), InputFormat::Jsonl) if Json::detect(&mut layers.source, rules)?.is_by_line() => {
                Ok(ranges)
            }
            _ => Ok(1),
        }
    };
    match if ranges > 1 || name.format == Some(InputFormat::Parquet) { count() } else { Ok(1) } {
        Err(error) if matches!(error.kind(), ErrorKind::Data | ErrorKind::Unsuited) => Ok(1),
        parts => parts.map(|parts| parts.max(1)).map_err(|error| located(error, path)),
    }
}

/// Names the file in an error that does not name it yet.
pub fn located(error: crate::Error, path: &Path) -> crate::Error {
    if matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled) { error } else { error.at(shown(path)) }
}

/// What a split is read as. A pipe is not opened, since that would take bytes from it.
pub fn describe(split: &Split, rules: &Arc<Rules>) -> Result<String> {
    if split.size.is_none() {
        return Ok(Name::new(&split.path, rules, false).format.unwrap_or(InputFormat::Text).name().into());
    }
    match inspect(&split.path, split.size, rules)?.peel(rules) {
        Ok((layers, format)) => Ok([&layers.peeled[..], &[format.name()]].concat().join(" ")),
        Err(error) if error.kind() == ErrorKind::Data => Ok("damaged".into()),
        Err(error) if error.kind() == ErrorKind::Unsuited => Ok("refused".into()),
        Err(error) => Err(located(error, &split.path)),
    }
}

/// A split whose file is open, with nothing decoded yet.
pub enum Opened {
    Whole(Layers),
    Range(Stored, InputFormat),
    Ready(Box<dyn Cutter>),
}

impl Opened {
    /// Opens a split, and says how much memory decoding it may take.
    pub fn new(split: &Split, progress: Arc<Progress>, rules: &Arc<Rules>) -> Result<(Self, usize)> {
        let stored = Stored::open(&split.path, split.size, progress, &rules.context)?;
        let mut format = Name::new(&split.path, rules, false).format;
        if format.is_none() && rules.style == Style::Counts && split.parts > 1 {
            // Count files have no ranges.
            format = Some(InputFormat::Parquet);
        }
        if split.parts > 1 && format != Some(InputFormat::Parquet) {
            return Ok((Self::Range(stored, format.unwrap_or(InputFormat::Text)), 0));
        }
        let mut layers = Layers::of_file(&split.path, stored.clone(), rules);
        if format == Some(InputFormat::Parquet) && stored.size.is_some() && !layers.is_compressed(rules)? {
            let group = (split.parts > 1).then_some(split.part as usize);
            let (cutter, appetite) = parquet::open(stored, group, split.quota, rules)?;
            return Ok((Self::Ready(cutter), appetite));
        }
        let appetite = layers.appetite(rules)?;
        Ok((Self::Whole(layers), appetite))
    }

    pub fn into_cutter(
        self,
        split: &Split,
        work: &mut Workspace<'_>,
        rules: &Arc<Rules>,
    ) -> Result<Box<dyn Cutter>> {
        match self {
            Self::Whole(layers) => {
                whole(layers, split.quota, 0, rules).map_err(|error| located(error, &split.path))
            }
            Self::Range(stored, format) => range(&stored, format, split, work, rules),
            Self::Ready(cutter) => Ok(cutter),
        }
    }
}

/// The cutter for a whole file, `depth` archives down.
pub fn whole(
    layers: Layers,
    quota: Option<u64>,
    depth: usize,
    rules: &Arc<Rules>,
) -> Result<Box<dyn Cutter>> {
    let (mut layers, format) = layers.peel(rules)?;
    let path = layers.path.clone();
    // A plain file within the quota is read to its end, so that its last record counts.
    let size = layers.stored.as_ref().and_then(|stored| stored.size);
    let quota_in_window = quota.filter(|&quota| size.is_none_or(|size| size > quota));
    let window = |source: Lookahead, lines: u64| {
        let origin = Origin { path: path.clone(), mark: Mark::Line(lines), terminator: rules.terminator() };
        Window::new(Box::new(source), origin, quota_in_window, rules)
    };
    Ok(match format {
        InputFormat::Text => Box::new(TextCutter::new(window(layers.source, 0), true)),
        InputFormat::Jsonl => {
            let json = Json::detect(&mut layers.source, rules)?;
            Box::new(RecordCutter::new(window(layers.source, 0), json))
        }
        InputFormat::Csv | InputFormat::Tsv | InputFormat::UnquotedTsv => {
            let (csv, lines) = Csv::read_header(&mut layers.source, format, rules)?;
            Box::new(RecordCutter::new(window(layers.source, lines), csv))
        }
        InputFormat::Strings => Box::new(RecordCutter::new(window(layers.source, 0), Strings)),
        InputFormat::Warc => Box::new(RecordCutter::new(window(layers.source, 0), Warc)),
        InputFormat::Parquet => parquet::open(layers.into_stored(rules)?, None, quota, rules)?.0,
        InputFormat::Tar => Box::new(Archive::new(Tar::new(layers.source), path, quota, depth, rules)?),
        InputFormat::Zip => {
            let zip = Zip::new(layers.into_stored(rules)?, &rules.context)?;
            Box::new(Archive::new(zip, path, quota, depth, rules)?)
        }
    })
}

/// The cutter for a range of plain text or of JSON by line.
fn range(
    file: &Stored,
    format: InputFormat,
    split: &Split,
    work: &mut Workspace<'_>,
    rules: &Arc<Rules>,
) -> Result<Box<dyn Cutter>> {
    let window = |mut stored: Stored| {
        if stored.position == 0 && !matches!(rules.style, Style::Raw(_)) {
            let mut start = Lookahead::new(stored.aside().slice(0..3), &rules.context);
            if start.fill_buf()? == "\u{feff}".as_bytes() {
                stored.skip(3);
            }
        }
        let mark = Mark::Byte(stored.file.clone(), stored.position);
        let origin = Origin { path: split.path.clone(), mark, terminator: rules.terminator() };
        Result::<_>::Ok(Window::new(Box::new(stored), origin, None, rules))
    };
    // A sample takes the records that start in its stretch, so long ones have their fair chance.
    let range = split.range().start..split.range().start + split.share();
    if format == InputFormat::Jsonl {
        // The first range answers for the whole file, so ranges and shards need share nothing.
        if split.part == 0 {
            RecordCutter::new(window(file.aside())?, Json::by_line(rules)).survey(work)?;
        }
        let owned = file.owned_by(range, Edges::Byte(b'\n'))?;
        return Ok(Box::new(RecordCutter::new(window(owned)?, Json::by_line(rules)).surveyed()));
    }
    let anywhere = rules.framing.cut == Cut::Blank && !rules.framing.keep_records_together;
    let owned =
        file.owned_by(range, if anywhere { Edges::Blank } else { Edges::Byte(rules.terminator()) })?;
    let ends_file = owned.ends_file();
    Ok(Box::new(TextCutter::new(window(owned)?, ends_file)))
}

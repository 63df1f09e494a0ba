//! The splits of a job. They depend on the files and the options, never on threads or memory.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::InputFormat;
use super::buffer::Buffer;
use super::list::{Found, Walk};
use super::open;
use super::origin::shown;
use super::rules::Rules;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::MIB;
use crate::base::sys::Mode;
use crate::base::varint;

/// Plain files larger than this are divided into ranges. Checkpoints and shards depend on it.
pub const RANGE: u64 = if cfg!(any(test, fuzzing)) { 40_000 } else { 4 * MIB as u64 };
/// A sample is taken in stretches of up to this many bytes.
const STRETCH: u64 = RANGE / 4;
/// What opening a file weighs, in bytes, when shards are balanced.
const OPENING: u64 = 1024;
/// The files that a checkpoint names. A checksum stands for the rest.
const FILES_NAMED: u64 = 100;

/// A file that a job would read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Listed<'a> {
    /// Where it is.
    pub path: &'a Path,
    /// Its bytes as stored; `None` for a pipe.
    pub size: Option<u64>,
    /// What it is read as, from the outside in, such as `gzip jsonl`.
    pub layers: &'a str,
}

/// What one reader opens: a file, a range of one, or a row group.
#[derive(Clone)]
pub struct Split {
    pub number: u64,
    pub path: Arc<Path>,
    /// The size of the whole file; `None` for a pipe.
    pub size: Option<u64>,
    /// Which of the file's `parts` it is.
    pub part: u64,
    pub parts: u64,
    /// The decoded bytes to sample from it.
    pub quota: Option<u64>,
}

impl Split {
    /// Its even share of the file's bytes.
    pub fn range(&self) -> std::ops::Range<u64> {
        let edge = |part: u64| scale(self.size.unwrap_or(0), part, self.parts);
        edge(self.part)..edge(self.part + 1)
    }

    pub fn weight(&self) -> u64 {
        self.range().end - self.range().start
    }

    /// About what it adds to the job's progress.
    pub fn share(&self) -> u64 {
        self.weight().min(self.quota.unwrap_or(u64::MAX))
    }
}

pub fn scale(value: u64, numerator: u64, denominator: u64) -> u64 {
    (u128::from(value) * u128::from(numerator) / u128::from(denominator.max(1))) as u64
}

/// Makes the next read of a file come from the disk.
fn uncache(path: &Path, rules: &Rules) -> Result<()> {
    let file =
        rules.context.file_system().open(path, Mode::Read).map_err(|cause| Error::io("open", path, cause))?;
    // Pages that are not on the disk yet would stay. A file system that cannot sync has no such pages.
    let _ = file.sync();
    file.uncache(0..i64::MAX as u64);
    Ok(())
}

/// The files of a job, at about ten bytes each.
pub struct Plan {
    /// For each file: the bytes shared with the last path, the rest of the path, size + 1, and parts.
    packed: Buffer,
    bytes: u64,
    splits: u64,
    pub first_pipe: Option<PathBuf>,
    /// Lines of `name: value` that change if a file does.
    pub identity: String,
    /// Why the files can be listed but not read.
    pub refusal: Result<()>,
}

impl Plan {
    pub fn new(paths: &[PathBuf], rules: &Arc<Rules>, not_input: &[PathBuf]) -> Result<Self> {
        let mut packed = Buffer::new(&rules.context, "the list of input files");
        let (mut bytes, mut splits, mut files, mut first_pipe) = (0, 0, 0, None);
        let (mut last, mut entry) = (Vec::new(), Vec::new());
        let (mut identity, mut digest) = (String::new(), crc32fast::Hasher::new());
        let mut has_fields = false;
        let mut add = |Found { path, name, metadata }: Found<'_>| {
            has_fields |= name.format.is_some_and(InputFormat::may_have_fields);
            let size = metadata.map(|metadata| metadata.len());
            let parts = size.map_or(Ok(1), |size| open::count_parts(path, name, size, rules))?;
            if size.is_some() && rules.context.settings().cold {
                uncache(path, rules)?;
            }
            let spelled = path.as_os_str().as_bytes();
            let shared = spelled.iter().zip(&last).take_while(|(new, old)| new == old).count();
            entry.clear();
            varint::put(&mut entry, shared as u64);
            varint::put_bytes(&mut entry, &spelled[shared..]);
            varint::put(&mut entry, size.map_or(0, |size| size + 1));
            varint::put(&mut entry, parts);
            spelled.clone_into(&mut last);
            (bytes, splits, files) = (bytes + size.unwrap_or(0), splits + parts, files + 1);
            if let Some(metadata) = metadata {
                let (size, seconds, nanos) = (metadata.len(), metadata.mtime(), metadata.mtime_nsec());
                digest.update(&entry);
                digest.update([seconds, nanos].map(i64::to_le_bytes).as_flattened());
                if files <= FILES_NAMED {
                    let _ = writeln!(
                        identity,
                        "input {files}: {path:?}, {size} bytes, modified {seconds}.{nanos:09}"
                    );
                }
            } else {
                first_pipe.get_or_insert_with(|| path.to_owned());
            }
            packed.extend(&entry)
        };
        let mut walk = Walk::new(rules, not_input, &mut add);
        paths.iter().try_for_each(|path| walk.path(path))?;
        let mut refusal = walk.refusal;
        if rules.names_fields && files > 0 && !has_fields {
            let message = "--field is given, but no input is read as JSON, CSV, TSV or Parquet; leave it out, \
                           or name the format with --input-format";
            refusal = refusal.and(Err(Error::new(ErrorKind::Unsuited, message)));
        }
        if let (Some(pipe), Some(_)) = (&first_pipe, rules.shard) {
            return Err(Error::usage(format_args!("--shard needs files, and {} is not one", shown(pipe))));
        }
        let _ =
            writeln!(identity, "input files: {files}, with names, sizes and times {:08x}", digest.finalize());
        Ok(Self { packed, bytes, splits, first_pipe, identity, refusal })
    }

    /// Every split that is to be read.
    pub fn splits<'a>(&'a self, rules: &'a Rules) -> impl Iterator<Item = Split> + 'a {
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || cursor.next(self, rules))
    }

    pub fn list(&self, rules: &Arc<Rules>, mut each: impl FnMut(Listed<'_>) -> Result<()>) -> Result<()> {
        let mut last_file = None;
        for split in self.splits(rules) {
            let file = Some(split.number - split.part);
            if std::mem::replace(&mut last_file, file) != file {
                each(Listed {
                    path: &split.path,
                    size: split.size,
                    layers: &open::describe(&split, rules)?,
                })?;
            }
        }
        Ok(())
    }
}

/// A place in a [`Plan`].
#[derive(Default)]
pub struct Cursor {
    offset: usize,
    last: Option<Split>,
    /// The number of the next split, whether or not it is read.
    pub passed: u64,
    bytes_passed: u64,
    bytes_sampled: u64,
}

impl Cursor {
    /// The next split of this job's shard and sample.
    pub fn next(&mut self, plan: &Plan, rules: &Rules) -> Option<Split> {
        loop {
            let mut split = self.step(plan)?;
            let middle = self.bytes_passed + split.weight() / 2 + split.number * OPENING;
            (self.passed, self.bytes_passed) = (self.passed + 1, self.bytes_passed + split.weight());
            let whole = plan.bytes + plan.splits * OPENING;
            let in_shard = rules.shard.is_none_or(|(index, count)| scale(middle, count, whole) + 1 == index);
            split.quota = rules.sample.map(|sample| self.quota(&split, sample, plan));
            if in_shard && split.quota != Some(0) {
                return Some(split);
            }
        }
    }

    /// Takes what the sample is owed so far, once that is worth opening a split for.
    fn quota(&mut self, split: &Split, sample: u64, plan: &Plan) -> u64 {
        if split.size.is_none() {
            return sample;
        }
        let owed = scale(sample, self.bytes_passed, plan.bytes) - self.bytes_sampled;
        let quota = if owed >= split.weight().min(STRETCH) || self.passed == plan.splits { owed } else { 0 };
        self.bytes_sampled += quota;
        quota
    }

    fn step(&mut self, plan: &Plan) -> Option<Split> {
        let number = self.passed;
        if let Some(last) = self.last.as_mut().filter(|last| last.part + 1 < last.parts) {
            (last.number, last.part) = (number, last.part + 1);
            return Some(last.clone());
        }
        let mut packed = &plan.packed[self.offset..];
        let shared = varint::take(&mut packed)? as usize;
        let last = self.last.as_ref().map_or(&[][..], |last| last.path.as_os_str().as_bytes());
        let path = [&last[..shared], varint::take_bytes(&mut packed)?].concat();
        let (size, parts) = (varint::take(&mut packed)?.checked_sub(1), varint::take(&mut packed)?);
        self.offset = plan.packed.len() - packed.len();
        let path = Path::new(OsStr::from_bytes(&path)).into();
        Some(self.last.insert(Split { number, path, size, part: 0, parts, quota: None }).clone())
    }
}

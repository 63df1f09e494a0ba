//! Sorting lines as `LC_ALL=C sort` does.
//!
//! Each line becomes a key whose bytes sort as the line should, so no comparison ever parses a field. Equal
//! lines are counted, not stored, and written out that many times.

mod batch;
mod field;
mod layout;
mod number;
mod presorted;
mod ties;
mod unique;

use batch::Batcher;
pub use field::SortKey;
use layout::Layout;
use presorted::{ByMaximum, Check, Merged};
use ties::{ByLine, ByPosition, Plain, Positioned, Repeat};
use unique::{First, Kept, keep_first};

use crate::tokenize::Scanner;
use crate::{Checkpoint, Error, Input, Job, Output, Record, Result, Running, Settings, Sum};

/// How lines compare, in the terms of `sort`. The default is ascending bytes.
#[derive(Clone, Debug, Default)]
pub struct SortOrder {
    /// `-k`. A key with no modifiers of its own takes the four that follow.
    pub keys: Vec<SortKey>,
    /// `-b`: a key's leading blanks do not count.
    pub skip_blanks: bool,
    /// `-f`: ASCII lower case compares as upper case.
    pub fold_case: bool,
    /// `-n`: keys compare as decimal numbers.
    pub numeric: bool,
    /// `-r`: descending order.
    pub reverse: bool,
    /// `-t`: the byte between fields. By default, a field starts where blanks start.
    pub separator: Option<u8>,
    /// `-s`: lines with equal keys keep their input order, and are not compared whole.
    pub stable: bool,
    /// `-u`: of lines with equal keys, only the first is kept.
    pub unique: bool,
    /// `-z`: lines end with NUL, not LF.
    pub zero_terminated: bool,
}

/// The job behind `tallymill sort`.
///
/// ```
/// use tallymill::jobs::{SortOrder, Sort};
///
/// let folder = tempfile::tempdir()?;
/// let file = folder.path().join("ages.csv");
/// std::fs::write(&file, "ann,31\nbo,4\n")?;
///
/// let order = SortOrder { keys: vec!["2,2n".parse()?], separator: Some(b','), ..SortOrder::default() };
/// let output = tallymill::Output::file(&file);
/// Sort { inputs: vec![file.clone()], order, output, ..Sort::default() }.submit()?.wait()?;
/// assert_eq!(std::fs::read(&file)?, b"bo,4\nann,31\n");
/// # Ok::<(), tallymill::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sort {
    /// Files or folders, compressed or not. `-` is standard input.
    pub inputs: Vec<std::path::PathBuf>,
    /// How lines compare.
    pub order: SortOrder,
    /// Where the lines go. It may be one of the inputs.
    pub output: Output,
    /// Memory, threads and scratch.
    pub settings: Settings,
    /// Where to keep finished work, for [`Self::submit`] alone.
    pub checkpoint: Option<Checkpoint>,
}

impl Sort {
    /// Starts sorting.
    pub fn submit(self) -> Result<Running> {
        let layout = Layout::new(&self.order);
        let (terminator, unique) = (layout.terminator, self.order.unique);
        let options = format!("command: sort\norder: {:?}\n", self.order);
        let job = Job::new(Input::raw(self.inputs, terminator), self.settings)
            .output(self.output)
            .checkpoint(self.checkpoint.map(|checkpoint| checkpoint.options(options)));
        if layout.is_plain() {
            let mapper = Plain { terminator, scanner: Scanner::default() };
            job.mapper(mapper).combiner(Sum).reducer(Repeat { layout, unique }).submit()
        } else if layout.last_resort {
            job.mapper(Batcher::new(&layout, ByLine))
                .combiner(Sum)
                .reducer(Repeat { layout, unique })
                .submit()
        } else if unique {
            let mapper = Batcher::new(&layout, First::default());
            job.mapper(mapper).combiner(keep_first).reducer(Kept(terminator)).submit()
        } else {
            job.mapper(Batcher::new(&layout, ByPosition)).reducer(Positioned(layout)).submit()
        }
    }

    /// Starts merging the inputs as `sort -m` does: lines from one file never change their order.
    pub fn merge(self) -> Result<Running> {
        // To drop repeats, one reducer must see each line after the one before it.
        let (layout, input, settings) = self.by_file(self.order.unique)?;
        Job::new(input, settings)
            .output(self.output)
            .mapper(ByMaximum::new(layout.clone()))
            .combiner(Sum)
            .reducer(Merged::new(layout, self.order.unique))
            .submit()
    }

    /// Starts a job that writes nothing, and fails at the first line that is out of order, as `sort -c` does.
    pub fn check(self) -> Result<Running> {
        let (layout, input, settings) = self.by_file(true)?;
        Job::new(input, settings).mapper(Check::new(layout, self.order.unique)).submit()
    }

    fn by_file(&self, in_one_thread: bool) -> Result<(Layout, Input, Settings)> {
        if self.checkpoint.is_some() {
            return Err(Error::usage("--checkpoint does not work with -m or -c"));
        }
        let layout = Layout::new(&self.order);
        let input = Input::raw(&self.inputs, layout.terminator).record(Record::File);
        let mut settings = self.settings.clone();
        if in_one_thread {
            settings.threads = Some(1);
        }
        Ok((layout, input, settings))
    }
}

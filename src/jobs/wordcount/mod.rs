//! Counting words as Hadoop's WordCount example does, down to the bytes of its part files.
//!
//! Hadoop partitions first and sorts each part. Here all words are sorted once, and the rows are dealt to the
//! parts on their way out, which leaves each part sorted and makes the number of parts nearly free.

mod codec;
mod folder;
mod listing;
mod parts;
mod tasks;

use std::num::NonZeroU32;
use std::path::PathBuf;

pub use codec::PartCodec;
use folder::Folder;
pub use listing::Subfolders;
use parts::Parts;
use tasks::{Rower, Words};

use crate::{Checkpoint, Error, Input, Job, Result, Running, Settings, Sum};

/// The job behind `tallymill wordcount`.
///
/// ```
/// use tallymill::jobs::WordCount;
///
/// let folder = tempfile::tempdir()?;
/// let (input, output) = (folder.path().join("in.txt"), folder.path().join("out"));
/// std::fs::write(&input, "to be or\nnot to be\n")?;
///
/// let stats = WordCount::new([input], &output).submit()?.wait()?;
/// assert_eq!(std::fs::read(output.join("part-r-00000"))?, b"be\t2\nnot\t1\nor\t1\nto\t2\n");
/// assert_eq!(stats.counters[WordCount::LINES], 2);
/// # Ok::<(), tallymill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WordCount {
    /// Files, folders and globs. Names that begin with `_` or `.` are passed over.
    pub inputs: Vec<PathBuf>,
    /// What to do with a folder in an input folder.
    pub subfolders: Subfolders,
    /// The folder to make. It must not exist, and appears only once it is whole.
    pub output: PathBuf,
    /// The number of parts.
    pub reducers: NonZeroU32,
    /// What comes before `-r-00000` in the name of a part.
    pub basename: String,
    /// What comes between a word and its count.
    pub separator: String,
    /// How the parts are compressed.
    pub codec: Option<PartCodec>,
    /// Memory, threads and scratch.
    pub settings: Settings,
    /// Where to keep finished work.
    pub checkpoint: Option<Checkpoint>,
}

impl WordCount {
    /// The counter of lines read. A LF, a CRLF or a lone CR ends one.
    pub const LINES: &str = "lines";
    /// The counter of bytes in the parts.
    pub const PART_BYTES: &str = "part bytes";

    /// A job with Hadoop's defaults.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>, output: impl Into<PathBuf>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            subfolders: Subfolders::default(),
            output: output.into(),
            reducers: NonZeroU32::MIN,
            basename: "part".into(),
            separator: "\t".into(),
            codec: None,
            settings: Settings::default(),
            checkpoint: None,
        }
    }

    /// Checks the output and the inputs, and starts counting.
    pub fn submit(self) -> Result<Running> {
        let Self { inputs, subfolders, output, reducers, basename, separator, codec, settings, checkpoint } =
            self;
        if basename.contains('/') {
            return Err(Error::usage(format_args!(
                "the base name of the parts, '{basename}', holds a slash"
            )));
        }
        let folder = Folder::new(output, basename, codec.map_or("", PartCodec::suffix))?;
        Job::new(Input::plain_text(listing::files(&inputs, subfolders)?), settings)
            .mapper(Words::default())
            .combiner(Sum)
            .reducer(Rower { reducers, separator })
            .output(Parts::new(folder, reducers, codec))
            .checkpoint(checkpoint.map(|checkpoint| checkpoint.options("command: wordcount\n")))
            .submit()
    }
}

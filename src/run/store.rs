//! The files that hold runs, many to a file.
//!
//! They have no name, so nothing is left however the process ends, unless a checkpoint keeps them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use super::{Run, Shape};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::Size;
use crate::base::sys::{File, Mode, lock};

pub struct Store {
    context: Context,
    /// The folder of a checkpoint, where files have names.
    kept_in: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Files that no one is writing to, by the passes of their runs and their folder. Runs of like age share a
    /// file, so that it closes, and frees its space, even where holes cannot be punched.
    idle: Vec<((u32, usize), Weak<RunFile>)>,
    runs: usize,
    /// Every named file that it has opened.
    named: BTreeMap<u64, Weak<RunFile>>,
}

impl Store {
    /// What the names of kept files start with.
    const PREFIX: &str = "tallymill-runs-";

    pub fn unnamed(context: &Context) -> Self {
        Self { context: context.clone(), kept_in: None, state: Mutex::default() }
    }

    /// A store whose files are in `folder`, and stay there.
    pub fn named(context: &Context, folder: &Path) -> Self {
        Self { kept_in: Some(folder.to_owned()), ..Self::unnamed(context) }
    }

    fn path(folder: &Path, number: u64) -> PathBuf {
        folder.join(format!("{}{number}", Self::PREFIX))
    }

    /// The number of the file at `path`, if a store would have named it so.
    pub fn number_of(path: &Path) -> Option<u64> {
        let number = path.file_name()?.to_str()?.strip_prefix(Self::PREFIX)?.parse().ok()?;
        (Self::path(path.parent()?, number) == path).then_some(number)
    }

    pub fn is_open(&self, number: u64) -> bool {
        lock(&self.state).named.get(&number).is_some_and(|file| file.strong_count() > 0)
    }

    /// A file that an earlier job wrote, with a run at `place`. Nothing is added to it.
    pub fn reopen(&self, number: u64, place: &Range<u64>) -> Result<Arc<RunFile>> {
        let (folder, mut state) = (self.kept_in.as_ref().expect("a named store"), lock(&self.state));
        let file = match state.named.get(&number).and_then(Weak::upgrade) {
            Some(file) => file,
            None => RunFile::open(&self.context, folder, Some(number), Mode::Update)?,
        };
        state.named.insert(number, Arc::downgrade(&file));
        if file.file.metadata().map_err(|cause| Error::io("read", file.name(), cause))?.len() < place.end {
            return Err(Error::data(format_args!("{} is cut short", file.name())));
        }
        self.context.meters().peak_temp_bytes.raise_to(file.count(place.end - place.start));
        Ok(file)
    }

    /// Starts a run whose entries have been through `passes` merges.
    pub fn begin(self: &Arc<Self>, passes: u32) -> Result<RunWriter> {
        let folders =
            self.kept_in.as_ref().map_or(&self.context.sizing().temp_dirs[..], std::slice::from_ref);
        let mut state = lock(&self.state);
        let kind = (passes, state.runs % folders.len());
        state.runs += 1;
        state.idle.retain(|(_, file)| file.strong_count() > 0);
        let found = state.idle.iter().position(|(other, _)| *other == kind);
        let file = match found.and_then(|at| state.idle.swap_remove(at).1.upgrade()) {
            Some(file) => file,
            None if self.kept_in.is_some() => {
                let number = state.named.last_key_value().map_or(0, |(last, _)| last.wrapping_add(1));
                let file = RunFile::open(&self.context, &folders[0], Some(number), Mode::Create)?;
                state.named.insert(number, Arc::downgrade(&file));
                file
            }
            None => RunFile::open(&self.context, &folders[kind.1], None, Mode::Scratch)?,
        };
        Ok(RunWriter { store: self.clone(), start: file.length.load(Relaxed), file, kind })
    }
}

/// Appends one run to a file. If it is dropped unfinished, nothing more is written to that file.
pub struct RunWriter {
    store: Arc<Store>,
    file: Arc<RunFile>,
    start: u64,
    kind: (u32, usize),
}

impl RunWriter {
    pub fn write(&mut self, segments: &[u8]) -> Result<()> {
        let (file, bytes) = (&self.file, segments.len() as u64);
        let total = file.count(bytes);
        if let Some(most) = file.context.settings().max_temp.filter(|&most| total > most) {
            let (most, advice) = (Size(most), "raise it, or raise --memory");
            return Err(Error::new(
                ErrorKind::Io,
                format_args!("the runs would pass --max-temp {most}; {advice}"),
            ));
        }
        file.context.meters().peak_temp_bytes.raise_to(total);
        file.file.write_all(segments).map_err(|cause| file.failure(cause, total - bytes))?;
        file.context.meters().spilled_bytes.add(bytes);
        Ok(())
    }

    pub fn finish(self, shape: Shape) -> Result<Run> {
        let Self { store, file, start, kind } = self;
        if store.context.settings().cold {
            file.sync()?;
            file.uncache(0..file.length.load(Relaxed));
        }
        if file.is_kept() {
            file.file.write_back(start..file.length.load(Relaxed));
        }
        let meters = store.context.meters();
        meters.spilled_entries.add(shape.entries);
        meters.spilled_raw_bytes.add(shape.raw_bytes);
        let place = start..file.length.load(Relaxed);
        lock(&store.state).idle.push((kind, Arc::downgrade(&file)));
        Ok(Run::new(file, place, shape, kind.0))
    }
}

pub struct RunFile {
    context: Context,
    file: Box<dyn File>,
    folder: PathBuf,
    /// The number in its name, if a checkpoint keeps it.
    pub number: Option<u64>,
    length: AtomicU64,
    /// The bytes that have not been given back.
    live: AtomicU64,
}

impl RunFile {
    fn open(context: &Context, folder: &Path, number: Option<u64>, mode: Mode) -> Result<Arc<Self>> {
        let path = number.map_or(folder.to_owned(), |number| Store::path(folder, number));
        let file = context.file_system().open(&path, mode).map_err(|cause| match number {
            Some(_) => Error::io("open", &path, cause),
            None => {
                advise(Error::io("make a file for runs in", &path, cause), "choose a folder with --temp-dir")
            }
        })?;
        let (context, folder) = (context.clone(), folder.to_owned());
        Ok(Arc::new(Self { context, file, folder, number, length: 0.into(), live: 0.into() }))
    }

    /// Books `bytes` more, and returns what all the job's runs then take.
    fn count(&self, bytes: u64) -> u64 {
        self.length.fetch_add(bytes, Relaxed);
        self.live.fetch_add(bytes, Relaxed);
        self.context.meters().temp_bytes.fetch_add(bytes, Relaxed) + bytes
    }

    fn is_kept(&self) -> bool {
        self.number.is_some()
    }

    pub fn name(&self) -> String {
        match self.number {
            Some(number) => Store::path(&self.folder, number).display().to_string(),
            None => format!("a run in {}", self.folder.display()),
        }
    }

    pub fn read(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.context.check_cancelled()?;
        self.file.read_exact_at(buffer, offset).map_err(|cause| Error::io("read", self.name(), cause))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync().map_err(|cause| self.failure(cause, self.context.meters().temp_bytes.load(Relaxed)))
    }

    pub fn prefetch(&self, range: Range<u64>) {
        self.file.prefetch(range);
    }

    pub fn uncache(&self, range: Range<u64>) {
        self.file.uncache(range);
    }

    pub fn discard(&self, range: Range<u64>) {
        let bytes = range.end - range.start;
        if self.file.discard(range) {
            self.live.fetch_sub(bytes, Relaxed);
            self.context.meters().temp_bytes.fetch_sub(bytes, Relaxed);
        }
    }

    fn failure(&self, cause: std::io::Error, written: u64) -> Error {
        let flag = if self.is_kept() { "--checkpoint" } else { "--temp-dir" };
        let advice = format!("{} were written, and {flag} can name a disk with more room", Size(written));
        advise(Error::io("write runs in", &self.folder, cause), &advice)
    }
}

fn advise(error: Error, advice: &str) -> Error {
    Error::new(error.kind(), format_args!("{error}; {advice}"))
}

impl Drop for RunFile {
    fn drop(&mut self) {
        self.context.meters().temp_bytes.fetch_sub(self.live.load(Relaxed), Relaxed);
    }
}

//! Opening a checkpoint, and bringing it up to date in the background.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Checkpoint;
use super::folder::Folder;
use super::manifest::{Listing, Manifest};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::sys::lock;
use crate::engine::threads::spawn_failure;
use crate::input::Feed;
use crate::run::{Run, Store};

/// A checkpoint in use.
pub struct Keeper {
    shared: Arc<Shared>,
    pub interval: Duration,
    manifest: Mutex<Manifest>,
    commit: Mutex<Option<JoinHandle<Result<()>>>>,
}

struct Shared {
    context: Context,
    folder: Folder,
    store: Arc<Store>,
    /// The runs of any manifest that a crash now could leave in force.
    listed: Mutex<Vec<Arc<Run>>>,
}

impl Keeper {
    /// Takes the folder. If it holds work, moves `feed` and the job's counters to where that ended.
    pub fn open(checkpoint: &Checkpoint, context: &Context, feed: &mut Feed) -> Result<Self> {
        let identity = checkpoint.options.lines().map(|line| format!("{line}\n")).collect::<String>();
        let identity = identity + &feed.identity()?;
        let folder = Folder::lock(context, &checkpoint.folder)?;
        let store = Arc::new(Store::named(context, folder.path()));
        let mut runs = Vec::new();
        if let Some(bytes) = folder.read_manifest()? {
            let manifest = Manifest::decode(&bytes).map_err(|reason| folder.refusal(reason))?;
            manifest.change_to(&identity).map_or(Ok(()), |change| Err(folder.refusal(change)))?;
            feed.resume(&manifest.position).map_err(|cause| folder.refusal(cause))?;
            for Listing { file, place, passes, shape } in manifest.runs {
                let file = store.reopen(file, &place).map_err(|cause| folder.refusal(cause))?;
                runs.push(Arc::new(Run::new(file, place, shape, passes)));
            }
            context.meters().tokens.set(manifest.tokens);
            manifest.counters.iter().for_each(|(name, value)| context.counter(name).set(*value));
        }
        runs.iter().for_each(|run| run.pin());
        folder.sweep(|number| store.is_open(number))?;
        context.set_durable();
        let shared = Arc::new(Shared { context: context.clone(), folder, store, listed: Mutex::new(runs) });
        let manifest = Mutex::new(Manifest { identity, ..Manifest::default() });
        Ok(Self { shared, interval: checkpoint.interval, manifest, commit: Mutex::default() })
    }

    pub fn store(&self) -> Arc<Store> {
        self.shared.store.clone()
    }

    /// The runs that it was opened with.
    pub fn runs(&self) -> Vec<Arc<Run>> {
        lock(&self.shared.listed).clone()
    }

    /// Starts keeping `runs`, which hold all that `feed` has given.
    pub fn keep(&self, runs: Vec<Arc<Run>>, feed: &Feed) -> Result<()> {
        let (context, mut manifest) = (&self.shared.context, lock(&self.manifest));
        manifest.position = feed.position().into();
        manifest.tokens = context.meters().tokens.get();
        manifest.counters = context.counters().snapshot().into_iter().collect();
        drop(manifest);
        self.replace(runs)
    }

    /// Starts keeping `runs`, which hold what the last ones did.
    pub fn replace(&self, runs: Vec<Arc<Run>>) -> Result<()> {
        self.wait()?;
        let listing = |run: &Arc<Run>| Listing {
            file: run.file.number.expect("the files of a checkpoint have names"),
            place: run.place.clone(),
            passes: run.passes,
            shape: run.shape,
        };
        let mut manifest = lock(&self.manifest);
        manifest.runs = runs.iter().map(listing).collect();
        runs.iter().for_each(|run| run.pin());
        let (shared, bytes) = (self.shared.clone(), manifest.encode());
        let commit = thread::Builder::new().spawn(move || shared.commit(runs, &bytes));
        *lock(&self.commit) = Some(commit.map_err(spawn_failure)?);
        Ok(())
    }

    /// Waits until all that it was given is safe.
    fn wait(&self) -> Result<()> {
        lock(&self.commit).take().map_or(Ok(()), |commit| commit.join().expect("a commit does not panic"))
    }

    /// Removes the checkpoint of a job whose output is safe. What cannot be removed does not fail the job.
    pub fn remove(self) {
        let _ = self.wait();
        match self.shared.folder.remove_manifest() {
            Ok(()) => lock(&self.shared.listed).clear(),
            Err(error) => self.shared.context.warn(error),
        }
    }
}

impl Shared {
    fn commit(&self, runs: Vec<Arc<Run>>, manifest: &[u8]) -> Result<()> {
        let files: BTreeMap<_, _> = runs.iter().map(|run| (run.file.number, &run.file)).collect();
        files.into_values().try_for_each(|file| file.sync())?;
        lock(&self.listed).extend(runs.iter().cloned());
        self.folder.write_manifest(manifest)?;
        let present: BTreeSet<_> = runs.iter().map(Arc::as_ptr).collect();
        let former = std::mem::replace(&mut *lock(&self.listed), runs);
        former.into_iter().filter(|run| !present.contains(&Arc::as_ptr(run))).for_each(|run| run.discard());
        self.folder.sweep(|number| self.store.is_open(number))
    }
}

impl Drop for Keeper {
    /// Leaves only what a manifest lists.
    fn drop(&mut self) {
        let _ = self.wait();
        let listed: BTreeSet<_> = self.runs().iter().filter_map(|run| run.file.number).collect();
        if let Err(error) = self.shared.folder.sweep(|number| listed.contains(&number)) {
            self.shared.context.warn(error);
        }
    }
}

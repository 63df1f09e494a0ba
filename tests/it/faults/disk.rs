//! A file system that fails on cue, and knows what a power cut would leave.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use tallymill::sys::{Disk, File, FileSystem, Mode};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Error(i32),
    /// Reads and writes move about half of what they are given.
    Short,
}

#[derive(Clone, Debug)]
pub struct FaultyDisk(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    fault: Fault,
    /// The numbers of the operations that fail.
    failing: Range<u64>,
    operations: AtomicU64,
    names: Mutex<Names>,
}

#[derive(Debug, Default)]
struct Names {
    present: BTreeMap<PathBuf, Arc<Node>>,
    synced: BTreeMap<PathBuf, Arc<Node>>,
}

struct Node {
    file: Box<dyn File>,
    synced: AtomicU64,
}

impl std::fmt::Debug for Node {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.synced.fmt(formatter)
    }
}

impl FaultyDisk {
    pub fn new(fault: Fault, failing: Range<u64>) -> Self {
        Self(Arc::new(Shared { fault, failing, operations: 0.into(), names: Mutex::default() }))
    }

    pub fn operations(&self) -> u64 {
        self.0.operations.load(SeqCst)
    }

    /// Whether the job got as far as the fault.
    pub fn has_struck(&self) -> bool {
        self.operations() > self.0.failing.start
    }

    /// Counts an operation on `bytes`, and says how many of them it moves.
    fn step(&self, bytes: usize) -> io::Result<usize> {
        match (self.0.failing.contains(&self.0.operations.fetch_add(1, SeqCst)), self.0.fault) {
            (true, Fault::Error(code)) => Err(io::Error::from_raw_os_error(code)),
            (true, Fault::Short) => Ok(bytes.div_ceil(2)),
            (false, _) => Ok(bytes),
        }
    }

    /// Drops the bytes that were not synced, and with `names` the changes to folders that were not.
    pub fn cut_power(&self, names: bool) {
        let Names { present, synced } = &*self.0.names.lock().unwrap();
        present.keys().for_each(|path| fs::remove_file(path).unwrap());
        for (path, node) in if names { synced } else { present } {
            let mut content = vec![0; node.synced.load(SeqCst) as usize];
            node.file.read_exact_at(&mut content, 0).unwrap();
            fs::write(path, content).unwrap();
        }
    }
}

impl FileSystem for FaultyDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        self.step(0)?;
        let node = Arc::new(Node { file: Disk.open(path, mode)?, synced: 0.into() });
        if mode == Mode::Create {
            self.0.names.lock().unwrap().present.insert(path.to_owned(), node.clone());
        }
        Ok(Box::new(Handle(self.clone(), node)))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step(0).and_then(|_| Disk.rename(from, to))?;
        let present = &mut self.0.names.lock().unwrap().present;
        let node = present.remove(from).expect("a job renames only what it made");
        present.insert(to.to_owned(), node);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.step(0).and_then(|_| Disk.remove(path))?;
        self.0.names.lock().unwrap().present.remove(path);
        Ok(())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.step(0)?;
        let Names { present, synced } = &mut *self.0.names.lock().unwrap();
        synced.retain(|path, _| path.parent() != Some(folder));
        synced.extend(present.clone().into_iter().filter(|(path, _)| path.parent() == Some(folder)));
        Ok(())
    }
}

struct Handle(FaultyDisk, Arc<Node>);

impl File for Handle {
    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.step(buffer.len())?;
        self.1.file.read(&mut buffer[..length])
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.0.step(buffer.len())?;
        self.1.file.read_at(&mut buffer[..length], offset)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.1.file.write(&bytes[..self.0.step(bytes.len())?])
    }

    fn metadata(&self) -> io::Result<fs::Metadata> {
        self.0.step(0).and_then(|_| self.1.file.metadata())
    }

    fn set_permissions(&self, permissions: fs::Permissions) -> io::Result<()> {
        self.0.step(0).and_then(|_| self.1.file.set_permissions(permissions))
    }

    fn sync(&self) -> io::Result<()> {
        self.0.step(0)?;
        self.1.synced.store(self.1.file.metadata()?.len(), SeqCst);
        Ok(())
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        self.0.step(0).and_then(|_| self.1.file.link(path))?;
        self.0.0.names.lock().unwrap().present.insert(path.to_owned(), self.1.clone());
        Ok(())
    }

    fn discard(&self, range: Range<u64>) -> bool {
        self.0.step(0).is_ok() && self.1.file.discard(range)
    }
}

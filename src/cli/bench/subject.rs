//! The input that a benchmark counts.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use tallymill::generate::{Corpus, Kind};
use tallymill::jobs::{Count, Report, Tokens};
use tallymill::{Error, Input, Output, Phase, Result, Settings, Size};

use super::Reports;
use crate::args::settings::{DisplayArgs, cores};
use crate::process::signals;
use crate::watch::progress::{Progress, transfer};

/// Where a trial finds a generated corpus. The file has no name of its own, so it cannot be left behind.
pub const GENERATED: &str = "/dev/stdin";

pub struct Subject {
    pub name: String,
    pub files: u64,
    /// As stored.
    pub bytes: u64,
    /// Whether a byte stored is a byte decoded.
    pub plain: bool,
    input: Input,
    generated: Option<File>,
}

impl Subject {
    pub fn generate(kind: Kind, size: Option<Size>, folder: &Path, display: DisplayArgs) -> Result<Self> {
        let size = size.map_or((cores() as u64 * (192 << 20)).min(2 << 30), |size| size.0);
        let failed = |cause| Error::io("write a corpus in", folder, cause);
        let mut file = tempfile::tempfile_in(folder).map_err(failed)?;
        let (mut progress, start, mut bytes) = (Progress::new(display), Instant::now(), 0);
        Corpus::new(kind, size).for_each_piece(|piece| {
            bytes += piece.len() as u64;
            let (fraction, detail) = transfer(bytes, Some(size), 0, start.elapsed());
            progress.show("generating", fraction, &detail);
            file.write_all(piece).map_err(failed).and_then(|()| signals::check())
        })?;
        let name = format!("a generated {kind} corpus");
        Ok(Self { name, files: 1, bytes, plain: true, input: Input::default(), generated: Some(file) })
    }

    pub fn find(paths: &[PathBuf], input: Input, reports: &Reports) -> Result<Self> {
        let (mut files, mut bytes, mut plain) = (0, 0, true);
        input.list(Settings::default(), &[], |file| {
            let Some(size) = file.size.filter(|_| file.path.as_os_str() != "-") else {
                let path = file.path.display();
                return Err(Error::usage(format_args!(
                    "bench reads its input many times: save {path} to a file"
                )));
            };
            (files, bytes) = (files + 1, bytes + size);
            plain &= ["text", "jsonl", "csv", "tsv", "warc"].contains(&file.layers);
            reports.check_apart_from(file.path)
        })?;
        let mut name =
            paths.iter().take(3).map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        if paths.len() > 3 {
            name += &format!(" and {} more", paths.len() - 3);
        }
        Ok(Self { name, files, bytes, plain, input, generated: None })
    }

    pub fn is_generated(&self) -> bool {
        self.generated.is_some()
    }

    /// The standard input of a trial.
    pub fn stdin(&self) -> io::Result<Stdio> {
        self.generated.as_ref().map_or(Ok(Stdio::null()), |file| file.try_clone().map(Stdio::from))
    }

    /// Calls `each` with the path of every file of the user's.
    pub fn for_each_path(&self, mut each: impl FnMut(&Path) -> Result<()>) -> Result<()> {
        if self.is_generated() {
            return Ok(());
        }
        self.input.list(Settings::default(), &[], |file| signals::check().and_then(|()| each(file.path)))
    }

    /// Puts the input on the disk: only pages that are there can be dropped from the page cache.
    pub fn sync(&self) -> Result<()> {
        self.generated.as_ref().map_or(Ok(()), File::sync_data)?;
        // A file system that cannot sync is read-only, or shows in the bytes that trials read from the disk.
        self.for_each_path(|path| {
            let _ = File::open(path).and_then(|file| file.sync_data());
            Ok(())
        })
    }

    /// About how many tokens the input holds, from counting `bytes` of it as stored, in several places.
    ///
    /// A sample is measured after decoding, so its size does not tell what share of compressed input it is.
    pub fn estimate_tokens(&self, tokens: &Tokens, settings: &Settings, bytes: u64) -> Result<f64> {
        const PLACES: u64 = 8;
        let enough = (bytes / PLACES.min(self.files).max(1)).max(8 << 20);
        let (mut counted, mut read) = (0, 0);
        for place in 1..=PLACES {
            let report = Report { output: Output::file("/dev/null"), ..Report::default() };
            let count = Count::new(self.input.clone().shard(place, PLACES));
            let mut running = Count { tokens: tokens.clone(), report, ..count }.submit(settings.clone())?;
            let stats = loop {
                signals::check()?;
                if running.wait_timeout(Duration::from_millis(5)) {
                    break running.wait()?;
                }
                let stats = running.stats();
                if stats.input_bytes >= enough || stats.phase > Phase::Map {
                    break stats;
                }
            };
            (counted, read) = (counted + stats.tokens, read + stats.input_bytes);
        }
        Ok(counted as f64 / read.max(1) as f64 * self.bytes as f64)
    }
}

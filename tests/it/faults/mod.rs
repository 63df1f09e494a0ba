//! Jobs on a disk that fails, loses power or damages what it holds.

mod checkpoint;
pub mod disk;

use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use disk::{Fault, FaultyDisk};
use tallymill::sys::{Disk, FileSystem};
use tallymill::{Checkpoint, Codec, ErrorKind, Input, Job, Output, Result, Settings, Stats, Sum};

use crate::support::{Sandbox, naive_count};

const WIDTH: usize = 48;

/// A count of a few chunks of lines, whose mapper lengthens them until they spill and merge in two passes.
struct Trial {
    sandbox: Sandbox,
    expected: Vec<u8>,
}

impl Trial {
    fn new() -> Self {
        let text: String = (0..1500).map(|line| format!("{:0WIDTH$}\n", line * 7919 % 1200)).collect();
        let trial = Self { sandbox: Sandbox::new(), expected: naive_count(text.as_bytes()) };
        trial.sandbox.write("text", text);
        trial.clear();
        trial
    }

    fn clear(&self) {
        for folder in ["out", "temp", "kept"].map(|name| self.sandbox.path(name)) {
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir(folder).unwrap();
        }
    }

    fn run(&self, disk: impl FileSystem + 'static, threads: usize, checkpoint: bool) -> Result<Stats> {
        let settings = Settings {
            memory: Some(threads.pow(2).min(3) << 20),
            threads: Some(threads),
            fan_in: Some(2),
            block_size: Some(32 << 10),
            codec: Codec::Zstd(1),
            temp_dirs: vec![self.sandbox.path("temp")],
            file_system: Arc::new(disk),
            ..Settings::default()
        };
        let often = Checkpoint::new(self.sandbox.path("kept")).every(Duration::ZERO);
        let repeats = if checkpoint { 1 } else { 20 * threads.pow(2) };
        Job::new(Input::new([self.sandbox.path("text")]), settings)
            .map(move |line, out| out.emit(line.repeat(repeats), 1u64))
            .combiner(Sum)
            .reduce(|key, counts, out| {
                out.write_all(&key[..WIDTH])?;
                Ok(writeln!(out, "\t{}", counts.sum::<u64>())?)
            })
            .output(Output::file(self.sandbox.path("out/counts")))
            .checkpoint(checkpoint.then_some(often))
            .submit()?
            .wait()
    }

    /// Whether there is an output, which must then be right.
    #[track_caller]
    fn has_output(&self, case: &str) -> bool {
        assert_eq!(self.sandbox.list("temp"), [""; 0], "{case}");
        let names = self.sandbox.list("out");
        if !names.is_empty() {
            assert_eq!(names, ["counts"], "{case}");
            assert!(self.sandbox.read("out/counts") == self.expected, "wrong counts: {case}");
        }
        !names.is_empty()
    }

    #[track_caller]
    fn resume(&self, threads: usize, case: &str) -> Stats {
        let disk = FaultyDisk::new(Fault::Short, 0..0);
        let stats = self.run(disk, threads, true).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert!(self.has_output(case), "{case}");
        assert_eq!((stats.tokens, self.sandbox.list("kept").len()), (1500, 0), "{case}");
        stats
    }
}

/// Strikes each operation in turn, once and lastingly, with each fault.
fn strike_every_operation(threads: usize, checkpoint: bool) {
    let trial = Trial::new();
    let stats = trial.run(Disk, threads, checkpoint).unwrap();
    assert!(stats.runs > 2 && stats.merge_passes > 1, "{stats:?}");
    for first in 0.. {
        // The engine treats no code apart, so they take turns.
        let error = Fault::Error([libc::EIO, libc::ENOSPC, libc::EMFILE][first as usize % 3]);
        for (fault, last) in [(error, first + 1), (error, u64::MAX), (Fault::Short, u64::MAX)] {
            let (disk, case) = (FaultyDisk::new(fault, first..last), format!("{fault:?} at {first}..{last}"));
            if matches!(fault, Fault::Short) && first > 0 {
                continue;
            }
            trial.clear();
            let result = trial.run(disk.clone(), threads, checkpoint);
            assert_eq!(trial.has_output(&case), result.is_ok(), "{case}: {result:?}");
            if let Err(error) = result {
                assert!(matches!(fault, Fault::Error(_)), "{case}: {error}");
                assert!(error.kind() != ErrorKind::Task && error.to_string().contains("os error"), "{error}");
            }
            if !disk.has_struck() {
                return assert!(first > 20);
            }
            if checkpoint {
                trial.resume(threads, &case);
            }
        }
    }
}

#[test]
fn any_operation_may_fail_on_one_thread() {
    strike_every_operation(1, false);
}

#[test]
fn any_operation_may_fail_on_two_threads() {
    strike_every_operation(2, false);
}

#[test]
fn any_operation_may_fail_with_a_checkpoint() {
    strike_every_operation(2, true);
}

#[test]
fn a_power_cut_at_any_operation_is_survived() {
    let (trial, mut resumed) = (Trial::new(), 0);
    for (first, lose_names) in (0..).flat_map(|first| [(first, true), (first, false)]) {
        let disk = FaultyDisk::new(Fault::Error(libc::EIO), first..u64::MAX);
        let (threads, case) = (1 + first as usize % 2, format!("cut at {first}, {lose_names}"));
        trial.clear();
        let finished = trial.run(disk.clone(), threads, true).is_ok() && !disk.has_struck();
        disk.cut_power(lose_names);
        assert!(trial.has_output(&case) || !finished, "{case}");
        let _ = fs::remove_file(trial.sandbox.path("out/counts"));
        resumed += u64::from(trial.resume(3 - threads, &case).resumed_bytes > 0);
        if finished {
            return assert!(resumed > first, "only {resumed} of {first} cuts kept any work");
        }
    }
}

#[test]
fn a_full_disk_is_named_with_what_was_written() {
    let trial = Trial::new();
    let full = |first| FaultyDisk::new(Fault::Error(libc::ENOSPC), first..first + 1);
    let failures = (0..40).filter_map(|first| trial.run(full(first), 1, false).err());
    let messages: Vec<_> = failures.map(|error| error.to_string()).collect();
    let folder = trial.sandbox.path("temp").display().to_string();
    let says_all =
        |text: &String| [&folder, "were written", "--temp-dir"].iter().all(|part| text.contains(part));
    assert!(messages.iter().any(says_all), "{messages:#?}");
}

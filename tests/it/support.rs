//! A folder to run the command in, and the answers to compare it with.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// An empty working folder, removed when dropped.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("cannot read {name}: {cause}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The sorted names in a folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// The command, set to run in this folder with all three streams piped.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tallymill"));
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs the command with `arguments`, which are split at spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, b"")
    }

    /// As [`Self::run`], with `stdin` on standard input.
    pub fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(arguments.split_whitespace()), stdin.as_ref())
    }

    /// As [`Self::run`] for a job that must succeed, with its peak resident memory in bytes.
    ///
    /// The job reads its own high-water mark: the one that `wait4` gives a parent starts from the parent's.
    pub fn run_measured(&self, arguments: &str) -> (Vec<u8>, u64) {
        let stdout = self.run(&format!("{arguments} --stats .measured.json")).bytes();
        (stdout, self.json(".measured.json")["peak_memory_bytes"].as_u64().unwrap())
    }
}

/// How a run of the command ended.
pub struct Outcome {
    /// The exit code, or minus the signal that ended it.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    /// Runs a command from [`Sandbox::command`].
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let pipe = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A command that fails may never read.
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(stdin)));
            child.wait_with_output().unwrap()
        });
        Self {
            code: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    /// As [`Self::bytes`], for UTF-8.
    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Asserts that the run ended with `code` and no output, and that its message holds each of `phrases`.
    #[track_caller]
    pub fn fails(&self, code: i32, phrases: &[&str]) {
        assert_eq!((self.code, self.stdout.len()), (code, 0), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no '{phrase}' in: {}", self.stderr);
        }
    }
}

/// What `tallymill count` must write for `text`, worked out the plain way.
pub fn naive_count(text: &[u8]) -> Vec<u8> {
    let mut counts = BTreeMap::<&[u8], u64>::new();
    for word in text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1;
    }
    counts.iter().flat_map(|(word, count)| [*word, format!("\t{count}\n").as_bytes()].concat()).collect()
}

//! One count in a process of its own, so that its peak memory is its own.
//!
//! The process is this command again, with the same arguments and an [`Order`]. It writes the counts to
//! standard output, and its figures as the last line of standard error.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;
use std::{env, thread};

use serde_json::{Value, json};
use tallymill::jobs::{Count, Tokens};
use tallymill::{Error, Input, Result, Size};

use super::subject::Subject;
use super::sweep::{Lists, Setting};
use crate::args::settings::DisplayArgs;
use crate::terminal;
use crate::watch::progress::{Progress, TICK};
use crate::watch::{figures, follow};

/// What a trial is to do.
pub struct Order<'a> {
    pub setting: &'a Setting,
    pub sample: Option<u64>,
    /// The part of their memory that its tables may fill.
    pub scale: f64,
}

/// What a trial measured.
#[derive(Clone, Debug)]
pub struct Trial {
    /// As `--stats` writes them.
    pub figures: Value,
    /// The length and CRC-32 of the output.
    pub digest: String,
}

impl Trial {
    /// The figure at a path such as `/seconds/map`.
    pub fn get(&self, pointer: &str) -> f64 {
        self.figures.pointer(pointer).and_then(Value::as_f64).unwrap_or(0.0)
    }

    pub fn seconds(&self) -> f64 {
        self.get("/seconds/total")
    }

    /// The seconds spent reading, spilling and merging, which add up to the whole.
    pub fn phases(&self) -> [f64; 3] {
        let merge = self.get("/seconds/merge") + self.get("/seconds/finish");
        let spill = self.get("/seconds/spill").min(self.get("/seconds/map"));
        [(self.seconds() - merge - spill).max(0.0), spill, merge]
    }
}

/// A trial, or why its setting failed.
pub type Outcome = Result<Trial, String>;

impl Order<'_> {
    fn encode(&self, lists: &Lists) -> Value {
        let Setting { memory, threads, codec, fan_in, block_size, temp_dir } = self.setting;
        json!({
            "memory": memory.map(|size| size.0),
            "threads": threads,
            "codec": codec.map(|codec| codec.to_string()),
            "fan_in": fan_in,
            "block_size": block_size.map(|size| size.0),
            // By its place in the list, as a name need not be text.
            "temp_dir": lists.temp_dir.iter().position(|folder| Some(folder) == temp_dir.as_ref()),
            "sample": self.sample,
            "scale": self.scale,
        })
    }

    /// Runs the trial, with its output in `scratch`. Its warnings are shown, but for those in `warned`.
    /// `tick` is called as it goes, and stops it by failing.
    pub fn run(
        &self,
        lists: &Lists,
        subject: &Subject,
        scratch: &Path,
        warned: &mut HashSet<String>,
        tick: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Outcome> {
        let mut output =
            tempfile::tempfile_in(scratch).map_err(|cause| Error::io("make a file in", scratch, cause))?;
        let program = env::current_exe()?;
        let mut child = Command::new(&program)
            .args(["bench", "--trial", &self.encode(lists).to_string()])
            .args(env::args_os().skip(2))
            .stdin(subject.stdin()?)
            .stdout(output.try_clone()?)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| Error::io("run", program, cause))?;
        let (mut stderr, (sender, receiver)) = (child.stderr.take().expect("it is piped"), mpsc::channel());
        thread::Builder::new().spawn(move || {
            let mut said = Vec::new();
            let _ = stderr.read_to_end(&mut said);
            sender.send(String::from_utf8_lossy(&said).into_owned())
        })?;
        let said = loop {
            let received = receiver.recv_timeout(TICK);
            if let Err(error) = tick() {
                child.kill()?;
                child.wait()?;
                return Err(error);
            }
            if received != Err(RecvTimeoutError::Timeout) {
                break received.unwrap_or_default();
            }
        };
        let status = child.wait()?;
        let (warnings, said): (Vec<_>, Vec<_>) =
            said.lines().partition(|line| line.starts_with(terminal::WARNING));
        warnings.into_iter().filter(|&warning| warned.insert(warning.into())).for_each(terminal::say);
        Ok(match serde_json::from_str(said.last().unwrap_or(&"")) {
            Ok(figures) if status.success() => Ok(Trial { figures, digest: digest(&mut output, tick)? }),
            _ if said.is_empty() => Err(format!("it ended with {status}")),
            _ => Err(said.join(" ").trim_start_matches("tallymill: ").into()),
        })
    }
}

fn digest(output: &mut File, tick: &mut dyn FnMut() -> Result<()>) -> Result<String> {
    let (mut hasher, mut buffer, mut length) = (crc32fast::Hasher::new(), vec![0; 1 << 20], 0);
    output.rewind()?;
    loop {
        match output.read(&mut buffer)? {
            0 => return Ok(format!("{length}-{:08x}", hasher.finalize())),
            count => {
                hasher.update(&buffer[..count]);
                length += count as u64;
            }
        }
        tick()?;
    }
}

/// Is the trial that `order` describes.
pub fn obey(order: &str, lists: &Lists, mut input: Input, tokens: Tokens, cold: bool) -> Result<()> {
    let start = Instant::now();
    let order: Value = serde_json::from_str(order).map_err(Error::usage)?;
    let number = |name: &str| order[name].as_u64().map(|number| number as usize);
    let setting = Setting {
        memory: order["memory"].as_u64().map(Size),
        threads: number("threads"),
        codec: order["codec"].as_str().map(str::parse).transpose()?,
        fan_in: number("fan_in"),
        block_size: order["block_size"].as_u64().map(Size),
        temp_dir: number("temp_dir").and_then(|at| lists.temp_dir.get(at)).cloned(),
    };
    let mut settings = setting.args(cold).resolve()?;
    settings.table_share = order["scale"].as_f64().unwrap_or(1.0);
    if let Some(bytes) = order["sample"].as_u64() {
        input = input.sample(bytes);
    }
    let submit = |settings| Count { tokens, ..Count::new(input) }.submit(settings);
    let unseen = Progress::new(DisplayArgs { quiet: true, ..DisplayArgs::default() });
    let (stats, sizing) = follow(&settings, submit, unseen, &mut |_| {})?;
    if cold {
        terminal::stdout_file()?.sync_data()?;
    }
    let mut figures = figures::json(&stats, &settings, &sizing, start.elapsed());
    figures["engine_bytes"] = (sizing.memory - settings.overhead).into();
    // Not through `say`, which would escape what JSON has no need to.
    Ok(io::Write::write_all(&mut io::stderr(), format!("{figures}\n").as_bytes())?)
}

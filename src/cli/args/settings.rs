//! The flags that change speed, memory, disk and what is shown, but never the result.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use tallymill::sys::machine;
use tallymill::{Codec, Error, Input, Result, Settings, Size};

use crate::process::streams::CarefulStreams;
use crate::side_file;

const MIB: usize = 1 << 20;

/// The lowest `--memory`.
pub const LEAST_MEMORY: Size = Size(16 << 20);

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Settings (the result does not depend on them)")]
pub struct SettingsArgs {
    /// Cap on the memory of the whole process, such as 256M, 1.5G or 25%; at least 16M [default: 25%]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<Size>,

    /// The most threads; a small --memory runs fewer [default: the cores available]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,

    /// Where sorted runs are spilled; repeat it to spread them over disks [default: TMPDIR, or the system's]
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Vec<PathBuf>,

    /// Fail before the runs take more disk than this
    #[arg(long, value_name = "SIZE")]
    pub max_temp: Option<Size>,

    /// Compression of runs: zstd[:LEVEL], lz4, deflate[:LEVEL] or none [default: zstd]
    #[arg(long)]
    pub codec: Option<Codec>,

    /// The most runs in one merge [default: from --memory]
    #[arg(long, value_name = "N")]
    pub fan_in: Option<usize>,

    /// A block of a run before compression, from 1K to 16M [default: from --memory]
    #[arg(long, value_name = "SIZE")]
    pub block_size: Option<Size>,

    /// Keep input and runs out of the page cache
    #[arg(long, hide = true)]
    pub cold: bool,
}

impl SettingsArgs {
    pub fn resolve(&self) -> Result<Settings> {
        if self.memory.is_some_and(|memory| memory < LEAST_MEMORY) {
            return Err(Error::usage(format_args!("--memory must be at least {}", LEAST_MEMORY.as_flag())));
        }
        let bytes = |size: Size| usize::try_from(size.0).unwrap_or(usize::MAX);
        let memory = self.memory.map(bytes);
        let threads = self.threads.unwrap_or_else(cores);
        Ok(Settings {
            memory,
            overhead: overhead(memory, threads),
            threads: Some(threads),
            temp_dirs: self.temp_dir.clone(),
            max_temp: self.max_temp.map(|size| size.0),
            codec: self.codec.unwrap_or_default(),
            fan_in: self.fan_in,
            block_size: self.block_size.map(bytes),
            cold: self.cold,
            table_share: 1.0,
            file_system: Arc::new(CarefulStreams),
        })
    }
}

/// What the process holds outside the engine's budget: its code, and each thread's stack and allocator cache.
fn overhead(memory: Option<usize>, threads: usize) -> usize {
    const PROGRAM: usize = 6 * MIB;
    const THREAD: usize = 128 << 10;
    let memory = memory.unwrap_or_else(default_memory);
    // The engine gives each thread 4 MiB, unless that would leave fewer than three.
    let fitting = (memory.saturating_sub(PROGRAM) / (4 * MIB)).max(3);
    PROGRAM + THREAD * threads.min(fitting)
}

/// The cap when none is given.
fn default_memory() -> usize {
    usize::try_from(machine::memory() / 4).unwrap_or(usize::MAX) / MIB * MIB
}

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A size, or a percentage of the memory that this process may use.
pub fn parse_memory(text: &str) -> Result<Size> {
    let Some(number) = text.trim().strip_suffix('%') else { return text.parse() };
    match number.trim().parse::<f64>() {
        Ok(share) if share > 0.0 && share <= 100.0 => {
            Ok(Size((machine::memory() as f64 * share / 100.0) as u64 >> 20 << 20))
        }
        _ => Err(Error::usage(format_args!("'{text}' is not a percentage above 0 and up to 100"))),
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Progress")]
pub struct WatchArgs {
    #[command(flatten)]
    pub display: DisplayArgs,

    /// Write the job's figures to FILE as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

impl WatchArgs {
    /// Fails if `--stats` would replace a file of `input`, or one of the `others` that the job reads or writes.
    pub fn check_apart_from<'a>(
        &self,
        input: &Input,
        others: impl IntoIterator<Item = &'a PathBuf>,
        settings: &Settings,
    ) -> Result<()> {
        let Some(stats) = self.stats.as_deref().filter(|path| !side_file::is_stream(path)) else {
            return Ok(());
        };
        let is_redirected =
            ["/dev/stdin", "/dev/stdout"].iter().any(|name| side_file::is_same(stats, name.as_ref()));
        if is_redirected
            || others.into_iter().any(|other| side_file::will_be_same(stats, other))
            || stats.exists() && input.covers(stats, settings.clone())?
        {
            return Err(Error::usage(format_args!(
                "--stats would replace {}, which the job reads or writes; give it a file of its own",
                stats.display()
            )));
        }
        Ok(())
    }
}

#[derive(Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Progress")]
pub struct DisplayArgs {
    /// When to show progress: auto is on a terminal; elsewhere always prints a line every few seconds
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub progress: When,

    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum When {
    #[default]
    Auto,
    Always,
    Never,
}

//! What changes a job's speed, memory and disk, and never its result.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::error::{Error, Result};
use super::size::{KIB, MIB, Size};
use super::sys::{Disk, FileSystem, machine};

/// The settings of a job. `None` leaves the choice to the engine.
///
/// ```
/// let settings = tallymill::Settings { memory: Some(256 << 20), ..Default::default() };
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    /// The cap on memory in bytes, at least 1 MiB more than `overhead`. By default a quarter of
    /// [`machine::memory`], and more if a decoder or a record needs it.
    pub memory: Option<usize>,
    /// The part of `memory` that the program uses outside the engine.
    pub overhead: usize,
    /// The most threads to use; a small cap runs fewer. By default, the cores that the process may use.
    pub threads: Option<usize>,
    /// The folders that runs are spread over. By default, the system's.
    pub temp_dirs: Vec<PathBuf>,
    /// The job fails before its runs take more bytes than this.
    pub max_temp: Option<u64>,
    /// How runs are compressed.
    pub codec: Codec,
    /// The most runs in one merge, at least 2.
    pub fan_in: Option<usize>,
    /// The bytes in a block of a run before compression, from 1 KiB to 16 MiB.
    pub block_size: Option<usize>,
    /// Keeps input and runs out of the page cache, to measure the disk.
    pub cold: bool,
    /// The part of their memory that tables may fill, above 0 and up to 1. With less, a sample spills as a larger
    /// input would, while blocks, decoders and merges keep their size.
    pub table_share: f64,
    /// Where files are read and written.
    pub file_system: Arc<dyn FileSystem>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            memory: None,
            overhead: 0,
            threads: None,
            temp_dirs: Vec::new(),
            max_temp: None,
            codec: Codec::default(),
            fan_in: None,
            block_size: None,
            cold: false,
            table_share: 1.0,
            file_system: Arc::new(Disk),
        }
    }
}

/// The settings in force, with every choice made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sizing {
    /// The cap on memory.
    pub memory: usize,
    /// What `memory` may rise to when something needs it: no higher if the cap was given.
    pub ceiling: usize,
    /// The threads that run.
    pub threads: usize,
    /// The folders that runs are spread over.
    pub temp_dirs: Vec<PathBuf>,
    /// The bytes in a block of a run.
    pub block_size: usize,
    /// The bytes of input that a mapper takes at a time.
    pub chunk_size: usize,
}

/// Offsets within a chunk have 32 bits, and a record may grow as it is decoded.
const LONGEST_RECORD: usize = 1 << 30;

/// Each brings a table to the last merge, which has room for 4,095 sources.
const MOST_THREADS: usize = 2048;

impl Sizing {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let (memory, ceiling) = settings.memory.map_or_else(
            || {
                let allowed = usize::try_from(machine::memory()).unwrap_or(usize::MAX);
                let memory = (allowed / 4 / MIB * MIB).max(16 * MIB + settings.overhead);
                (memory, memory.max(allowed / 4 * 3))
            },
            |memory| (memory, memory),
        );
        let engine = memory.saturating_sub(settings.overhead);
        if engine < MIB {
            let least = Size((settings.overhead + MIB) as u64);
            return Err(Error::usage(format_args!("--memory must be at least {least}")));
        }
        if settings.threads == Some(0) {
            return Err(Error::usage("--threads must be at least 1"));
        }
        if !(f64::MIN_POSITIVE..=1.0).contains(&settings.table_share) {
            return Err(Error::usage("table_share must be above 0 and at most 1"));
        }
        if settings.fan_in.is_some_and(|fan_in| fan_in < 2) {
            return Err(Error::usage("--fan-in must be at least 2"));
        }
        if settings.block_size.is_some_and(|size| !(KIB..=16 * MIB).contains(&size)) {
            return Err(Error::usage("--block-size must be from 1K to 16M"));
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let blocks = 16 * settings.block_size.unwrap_or(0);
        if blocks > engine {
            let cap = Size((blocks + settings.overhead).next_multiple_of(MIB) as u64).as_flag();
            return Err(Error::usage(format_args!("this --block-size needs --memory {cap}")));
        }
        let least_share = (engine / 3).clamp(MIB, 4 * MIB).max(blocks);
        let threads = settings.threads.unwrap_or_else(cores).min(engine / least_share).min(MOST_THREADS);
        let share = 1 << (engine / threads).ilog2();
        let given = &settings.temp_dirs;
        Ok(Self {
            memory,
            ceiling,
            threads,
            temp_dirs: if given.is_empty() { vec![machine::default_temp_dir()] } else { given.clone() },
            // Small enough that a thousand runs merge in one pass.
            block_size: settings.block_size.unwrap_or((share / 2048).clamp(4 * KIB, 64 * KIB)),
            chunk_size: (share / 64).clamp(16 * KIB, 256 * KIB),
        })
    }

    /// The longest key, or stretch without white space: a sixteenth of the cap.
    pub fn key_limit(&self) -> usize {
        (self.ceiling / 16).min(LONGEST_RECORD)
    }

    /// The longest record that must be held whole: a quarter of the cap.
    pub fn record_limit(&self) -> usize {
        (self.ceiling / 4).min(LONGEST_RECORD)
    }
}

/// How runs are compressed. It parses from, and displays as, `zstd|lz4|deflate|none[:LEVEL]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    /// Zstandard at a level up to 19. Levels below 1 look less hard for repeats, and still code bytes by frequency.
    Zstd(i32),
    /// LZ4, which has no levels.
    Lz4,
    /// Deflate at a level from 1 to 9.
    Deflate(u32),
    /// Front coding alone.
    None,
}

impl Default for Codec {
    fn default() -> Self {
        Self::Zstd(-50)
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let (name, level) =
            lower.split_once(':').map_or((lower.as_str(), None), |(name, level)| (name, Some(level)));
        Ok(match (name, level.map(str::parse::<i32>)) {
            ("zstd", None) => Self::default(),
            ("zstd", Some(Ok(level @ -10_000..=19))) => Self::Zstd(level),
            ("lz4", None) => Self::Lz4,
            ("deflate", None) => Self::Deflate(1),
            ("deflate", Some(Ok(level @ 1..=9))) => Self::Deflate(level as u32),
            ("none", None) => Self::None,
            _ => {
                let choices = "zstd[:LEVEL up to 19], lz4, deflate[:LEVEL from 1 to 9] or none";
                return Err(Error::usage(format_args!("'{text}' is not a codec: use {choices}")));
            }
        })
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Zstd(_) if *self == Self::default() => formatter.write_str("zstd"),
            Self::Zstd(level) => write!(formatter, "zstd:{level}"),
            Self::Lz4 => formatter.write_str("lz4"),
            Self::Deflate(1) => formatter.write_str("deflate"),
            Self::Deflate(level) => write!(formatter, "deflate:{level}"),
            Self::None => formatter.write_str("none"),
        }
    }
}

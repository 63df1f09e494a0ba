//! The figures of a job that has ended: as a line for people, and as JSON.

use std::time::Duration;

use serde_json::{Value, json};
use tallymill::sys::machine;
use tallymill::{Settings, Size, Sizing, Stats};

use crate::terminal::{counted, grouped, lapse};

/// What a job does, for the wording of its summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Count,
    Merge,
    Sort,
}

pub fn summary(work: Work, stats: &Stats, elapsed: Duration) -> String {
    let distinct = grouped(stats.distinct);
    let done = match work {
        Work::Count => format!("counted {}, {distinct} distinct,", counted(stats.tokens, "token")),
        Work::Merge => format!("merged {} into {distinct}", counted(stats.tokens, "row")),
        Work::Sort => format!("sorted {}", counted(stats.tokens, "line")),
    };
    let mut line = format!("{done} from {} in {}", Size(stats.input_bytes), lapse(elapsed));
    line += &format!("; peak memory {}", Size(machine::peak_memory()));
    if stats.runs > 0 {
        line += &format!("; {} spilled ({})", counted(stats.runs, "run"), Size(stats.spilled_bytes));
    }
    if stats.resumed_bytes > 0 {
        line += &format!("; resumed after {}", Size(stats.resumed_bytes));
    }
    if stats.skipped_records > 0 {
        line += &format!("; {} skipped", counted(stats.skipped_records, "bad record"));
    }
    line
}

/// What `--stats` writes.
pub fn json(stats: &Stats, settings: &Settings, sizing: &Sizing, elapsed: Duration) -> Value {
    let seconds = |time: Duration| time.as_micros() as f64 / 1e6;
    let temp_dirs: Vec<_> = sizing.temp_dirs.iter().map(|folder| folder.to_string_lossy()).collect();
    let usage = crate::process::usage();
    json!({
        "input_bytes": stats.input_bytes,
        "tokens": stats.tokens,
        "distinct": stats.distinct,
        "output_bytes": stats.output_bytes,
        "runs": stats.runs,
        "spilled_entries": stats.spilled_entries,
        "spilled_bytes": stats.spilled_bytes,
        "spilled_raw_bytes": stats.spilled_raw_bytes,
        "merge_passes": stats.merge_passes,
        "merged_entries": stats.merged_entries,
        "peak_temp_bytes": stats.peak_temp_bytes,
        "peak_memory_bytes": machine::peak_memory(),
        "disk_read_bytes": usage.disk_read,
        "skipped_records": stats.skipped_records,
        "resumed_bytes": stats.resumed_bytes,
        "seconds": {
            "map": seconds(stats.map_time),
            "spill": seconds(stats.spill_time),
            "merge": seconds(stats.merge_time),
            "finish": seconds(stats.finish_time),
            "total": seconds(elapsed),
            "cpu": seconds(usage.cpu),
        },
        "settings": {
            "memory": sizing.memory,
            "threads": sizing.threads,
            "codec": settings.codec.to_string(),
            "fan_in": stats.fan_in,
            "block_size": sizing.block_size,
            "temp_dirs": temp_dirs,
            "max_temp": settings.max_temp,
            "simd": machine::simd(),
        },
        "counters": stats.counters,
    })
}

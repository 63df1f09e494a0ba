//! From a trial on a sample to the full job.
//!
//! A table spills once it holds a number of keys that its memory sets. So [`Growth`] tells how much input a
//! run covers, and by how much to shrink tables for the sample to spill as many runs as the full job.

use super::growth::Growth;
use super::sweep::Setting;
use super::trial::Trial;

const MIB: f64 = (1 << 20) as f64;
/// A smaller one would be mostly its working room.
const SMALLEST_TABLE: f64 = MIB;

/// What is known of a sample.
#[derive(Clone, Debug)]
pub struct Sample {
    pub bytes: u64,
    /// The part of the input that it is.
    pub share: f64,
    pub growth: Growth,
}

/// How a setting's tables are shrunk for a sample.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The part of their memory that is left.
    pub applied: f64,
    /// Whether it is small enough that the sample spills if the full job does.
    pub enough: bool,
}

/// What the full job would take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_memory: f64,
    pub runs: f64,
    pub passes: f64,
    pub peak_temp: f64,
}

impl Sample {
    pub fn distinct(&self) -> f64 {
        self.growth.keys(1.0)
    }

    /// The part of the input that each of a trial's tables covered. A thread's last is half full, on average.
    fn cover(&self, trial: &Trial) -> f64 {
        let threads = trial.get("/settings/threads");
        self.share / (trial.get("/runs") + threads / 2.0).max(threads)
    }

    /// The scale to use, given a trial of the setting with all its memory.
    pub fn scale(&self, trial: &Trial) -> Scale {
        let threads = trial.get("/settings/threads");
        let spilled = trial.get("/runs") > 0.0;
        let full = if spilled { self.full_cover(trial, 1.0).min(1.0 / threads) } else { 1.0 / threads };
        let ideal = self.growth.keys(full * self.share) / self.growth.keys(full);
        let floor = threads * SMALLEST_TABLE / trial.get("/engine_bytes");
        Scale { applied: ideal.max(floor).min(1.0), enough: ideal >= floor }
    }

    fn full_cover(&self, trial: &Trial, scale: f64) -> f64 {
        self.growth.share(self.growth.keys(self.cover(trial)) / scale)
    }

    /// `None` if the sample is too small to tell whether the full job spills.
    pub fn project(&self, setting: &Setting, trial: &Trial, scale: Scale) -> Option<Projection> {
        let (threads, sampled_runs) = (trial.get("/settings/threads"), trial.get("/runs"));
        let (cap, engine) = (trial.get("/settings/memory"), trial.get("/engine_bytes"));
        let grown = self.distinct() / self.growth.keys(self.share);
        let overhead = (cap - engine).min(trial.get("/peak_memory_bytes"));
        let held = trial.get("/peak_memory_bytes") - overhead;
        if sampled_runs == 0.0 && !scale.enough && held * grown > engine {
            return None;
        }
        let cover = if sampled_runs > 0.0 { self.full_cover(trial, scale.applied) } else { 1.0 };
        let runs = if cover * threads < 0.999 { (1.0 / cover - threads / 2.0).round() } else { 0.0 };
        let spilled = runs / sampled_runs.max(1.0) / scale.applied;
        let merged = if runs > 0.0 { spilled } else { grown };

        let fitting = engine / (2.0 * threads * trial.get("/settings/block_size"));
        let fan_in = setting.fan_in.map_or(fitting, |most| fitting.min(most as f64));
        let passes = if runs > 0.0 { (depth(runs, fan_in) - 1e-9).ceil() } else { 0.0 };
        let deeper = depth(runs, fan_in) / depth(sampled_runs, trial.get("/settings/fan_in"));
        let [read, spill, merge] = trial.phases();
        // A merge reads entries and writes distinct keys, at about the same cost.
        let merging = (merged * deeper + grown) / 2.0;
        // Reading also pays for each new entry, and for the memory that it takes, about as much as spilling does.
        let adding = spill.min(read * 2.0 / 3.0);
        let seconds = (read - adding) / self.share + adding * merged + spill * spilled + merge * merging;
        // Sorted keys lie closer in a longer run: each doubling saves an entry one bit.
        let bits = 8.0 * trial.get("/spilled_bytes") / trial.get("/spilled_entries");
        let packed = if bits > 0.0 { (1.0 + scale.applied.log2() / bits).max(0.75) } else { 1.0 };
        Some(Projection {
            seconds,
            cpu_seconds: trial.get("/seconds/cpu") * seconds / trial.seconds(),
            peak_memory: (overhead + held * if runs > 0.0 { 1.0 / scale.applied } else { grown }).min(cap),
            runs,
            passes,
            peak_temp: trial.get("/peak_temp_bytes") * spilled * packed,
        })
    }
}

/// How many times a merge of `runs` reads each entry, on average.
fn depth(runs: f64, fan_in: f64) -> f64 {
    runs.log(fan_in.max(2.0)).max(1.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::growth::tests::from_a_tenth;
    use super::*;

    /// A trial on `share` of an input, by an ideal engine with one thread that gives a key 32 bytes.
    fn ideal(growth: &Growth, share: f64, tables: f64) -> Trial {
        let runs = (share / growth.share(tables / 32.0)).floor();
        let figures = json!({
            "runs": runs, "peak_temp_bytes": runs * tables / 4.0, "engine_bytes": 64.0 * MIB,
            "peak_memory_bytes": tables, "seconds": { "map": share, "total": share },
            "settings": { "threads": 1, "memory": 64.0 * MIB, "block_size": 4096 },
        });
        Trial { figures, digest: String::new() }
    }

    #[test]
    fn a_scaled_sample_spills_as_the_full_job_does() {
        for (keys, exponent) in [(6e7, 1.0), (3e7, 0.8), (1e7, 0.6), (1e11, 1.0)] {
            let growth = from_a_tenth(|share| keys * f64::powf(share, exponent));
            let (sample, setting, engine) =
                (Sample { bytes: 0, share: 0.1, growth }, Setting::default(), 64.0 * MIB);
            let scale = sample.scale(&ideal(&sample.growth, 0.1, engine));
            let (trial, full) =
                (ideal(&sample.growth, 0.1, engine * scale.applied), ideal(&sample.growth, 1.0, engine));
            let projection = sample.project(&setting, &trial, scale).unwrap();
            assert_eq!([trial.get("/runs"), projection.runs], [full.get("/runs"); 2]);
            assert!((projection.peak_temp / full.get("/peak_temp_bytes") - 1.0).abs() < 1e-6);
            assert!((projection.seconds - 1.0).abs() < 1e-9);
        }
    }
}

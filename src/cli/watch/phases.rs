//! What the bar says in each phase of a job.

use std::time::Instant;

use tallymill::{Phase, Size, Stats};

use super::progress::{Progress, time_left, transfer};
use crate::terminal::{counted, grouped};

pub struct Phases {
    start: Instant,
    /// When the merge was first seen, and how many entries it had merged by then.
    merge_start: Option<(Instant, u64)>,
}

impl Phases {
    pub fn new() -> Self {
        Self { start: Instant::now(), merge_start: None }
    }

    pub fn show(&mut self, stats: &Stats, progress: &mut Progress) {
        let (label, (fraction, mut detail)) = match stats.phase {
            Phase::Map => {
                let elapsed = self.start.elapsed();
                ("reading", transfer(stats.input_bytes, stats.input_total, stats.resumed_bytes, elapsed))
            }
            Phase::Merge => ("merging", self.merge(stats)),
            _ => ("writing", (None, Size(stats.output_bytes).to_string())),
        };
        if stats.runs > 0 {
            detail += &format!(", {} spilled ({})", counted(stats.runs, "run"), Size(stats.spilled_bytes));
        }
        progress.show(label, fraction, &detail);
    }

    fn merge(&mut self, stats: &Stats) -> (Option<f64>, String) {
        let (done, total) = (stats.merged_entries, stats.merge_total.max(stats.merged_entries));
        let (since, before) = *self.merge_start.get_or_insert_with(|| (Instant::now(), done));
        let fraction = (total > 0).then(|| done as f64 / total as f64);
        if done <= before {
            return (fraction, format!("{} entries", grouped(total)));
        }
        let (moved, elapsed) = ((done - before) as f64, since.elapsed());
        let rate = format!("{:.1}M entries/s", moved / elapsed.as_secs_f64() / 1e6);
        let left = time_left(moved / (total - before) as f64, elapsed);
        (fraction, [Some(rate), left].into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

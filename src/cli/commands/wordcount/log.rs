//! The lines that Hadoop's client prints, which scripts read.

use std::fmt::Write;

use tallymill::jobs::WordCount;
use tallymill::{Error, ErrorKind, Phase, Stats};

use crate::args::settings::{DisplayArgs, When};
use crate::terminal::say;

pub struct Log {
    display: DisplayArgs,
    id: String,
    /// The percentages of map and reduce so far, once the job has started.
    shown: Option<(u64, u64)>,
}

impl Log {
    pub fn new(display: DisplayArgs) -> Self {
        Self { display, id: format!("job_local{}_0001", std::process::id()), shown: None }
    }

    pub fn progress(&mut self, stats: &Stats) {
        let percent = |done: u64, total: u64| (100.0 * done as f64 / total.max(1) as f64).min(99.0) as u64;
        self.show(match stats.phase {
            Phase::Map => (stats.input_total.map_or(0, |total| percent(stats.input_bytes, total)), 0),
            Phase::Merge => (100, percent(stats.merged_entries, stats.merge_total)),
            _ => (100, 99),
        });
    }

    fn show(&mut self, now: (u64, u64)) {
        if self.shown.is_none() {
            self.line(format_args!("Running job: {}", self.id));
        }
        if self.shown < Some(now) {
            self.shown = Some(now);
            if self.display.progress != When::Never {
                self.line(format_args!(" map {}% reduce {}%", now.0, now.1));
            }
        }
    }

    fn line(&self, line: impl std::fmt::Display) {
        if !self.display.quiet {
            say(line);
        }
    }

    pub fn end(&mut self, ended: Result<&Stats, &Error>) {
        match ended {
            Ok(stats) => {
                self.show((100, 100));
                self.line(format_args!("Job {} completed successfully\n{}", self.id, counters(stats)));
            }
            Err(error) if self.shown.is_some() => {
                let state = if error.kind() == ErrorKind::Cancelled { "KILLED" } else { "FAILED" };
                self.line(format_args!("Job {} failed with state {state}", self.id));
            }
            Err(_) => {}
        }
    }
}

fn counters(stats: &Stats) -> String {
    let own = |name| stats.counters.get(name).copied().unwrap_or(0);
    let framework = [
        ("Map input records", own(WordCount::LINES)),
        ("Map output records", stats.tokens),
        ("Reduce input groups", stats.distinct),
        ("Reduce output records", stats.distinct),
        ("Spilled Records", stats.spilled_entries),
    ];
    let groups: [(&str, &[_]); 3] = [
        ("Map-Reduce Framework", &framework),
        ("File Input Format Counters ", &[("Bytes Read", stats.input_bytes)]),
        ("File Output Format Counters ", &[("Bytes Written", own(WordCount::PART_BYTES))]),
    ];
    let mut text = format!("Counters: {}", groups.iter().map(|(_, counters)| counters.len()).sum::<usize>());
    for (group, counters) in groups {
        let _ = write!(text, "\n\t{group}");
        text.extend(counters.iter().map(|(name, value)| format!("\n\t\t{name}={value}")));
    }
    text
}

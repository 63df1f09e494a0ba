//! What the trials found, and the settings that they recommend.

use super::projection::{Projection, Sample, Scale};
use super::sweep::Setting;
use super::trial::Trial;
use crate::terminal::counted;

/// Medians this close are a tie even if no spread was seen.
const LEAST_NOISE: f64 = 0.02;
/// How much slower than the fastest a lean setting may be.
const LEEWAY: f64 = 0.1;

/// One setting and its trials.
pub struct Row {
    pub setting: Setting,
    pub scale: Scale,
    /// Fastest first.
    pub trials: Vec<Trial>,
    pub failure: Option<String>,
    pub projection: Option<Projection>,
}

impl Row {
    pub fn new(setting: Setting) -> Self {
        let scale = Scale { applied: 1.0, enough: true };
        Self { setting, scale, trials: Vec::new(), failure: None, projection: None }
    }

    pub fn add(&mut self, trial: Trial, sample: Option<&Sample>) {
        self.trials.insert(self.trials.partition_point(|other| other.seconds() < trial.seconds()), trial);
        let project = |(sample, trial): (&Sample, _)| sample.project(&self.setting, trial, self.scale);
        self.projection = sample.zip(self.typical()).and_then(project);
    }

    /// The median trial, or the faster of the middle two; `None` if the setting failed or has yet to run.
    pub fn typical(&self) -> Option<&Trial> {
        self.trials.get(self.trials.len().saturating_sub(1) / 2).filter(|_| self.failure.is_none())
    }

    /// Half the gap between the slowest and fastest trials, over the median.
    pub fn spread(&self) -> f64 {
        match (self.trials.first(), self.typical(), self.trials.last()) {
            (Some(first), Some(median), Some(last)) => {
                (last.seconds() - first.seconds()) / 2.0 / median.seconds()
            }
            _ => 0.0,
        }
    }

    /// The highest that a figure was in any trial.
    pub fn highest(&self, pointer: &str) -> f64 {
        self.trials.iter().map(|trial| trial.get(pointer)).fold(0.0, f64::max)
    }

    /// The flags that made no difference to what the job did.
    pub fn idle_flags(&self) -> Vec<&'static str> {
        let runs = self.highest("/runs");
        let is_idle = |flag: &&str| match *flag {
            "memory" => runs == 0.0,
            "threads" => {
                self.setting.threads.is_some_and(|asked| self.highest("/settings/threads") < asked as f64)
            }
            "fan-in" => self
                .setting
                .fan_in
                .is_some_and(|most| self.highest("/settings/fan_in") < most as f64 || runs <= most as f64),
            _ => runs == 0.0,
        };
        let flags = self.setting.values().into_iter().map(|(flag, _)| flag);
        flags.filter(|_| self.typical().is_some()).filter(is_idle).collect()
    }

    /// Why it failed, or which flags were not exercised and why.
    pub fn note(&self) -> String {
        if let Some(failure) = &self.failure {
            return format!("failed: {failure}");
        }
        let idle = self.idle_flags();
        let mut why = Vec::new();
        if idle.contains(&"threads") {
            why.push(format!(
                "memory allowed {}",
                counted(self.highest("/settings/threads") as u64, "thread")
            ));
        }
        if self.highest("/runs") == 0.0 && idle.iter().any(|flag| *flag != "threads") {
            why.push("nothing spilled".into());
        } else if idle.contains(&"fan-in") {
            why.push(format!(
                "the widest merge had {}",
                counted(self.highest("/settings/fan_in") as u64, "run")
            ));
        }
        if idle.is_empty() {
            String::new()
        } else {
            format!("--{} not exercised: {}", idle.join(", --"), why.join(", "))
        }
    }
}

/// What a setting costs: in the full job, if a sample was measured.
#[derive(Clone, Copy)]
pub struct Cost<'a> {
    /// Its place among the rows, from 1.
    pub number: usize,
    pub row: &'a Row,
    pub seconds: f64,
    pub memory: f64,
    pub temp: f64,
}

/// The costs of the settings that worked. Projections are never compared with measurements.
pub fn costs(rows: &[Row]) -> Vec<Cost<'_>> {
    let projected = rows.iter().any(|row| row.typical().and(row.projection).is_some());
    let cost = |(row, number): (_, _)| {
        let trial = Row::typical(row)?;
        let (seconds, memory, temp) = if projected {
            row.projection.map(|full| (full.seconds, full.peak_memory, full.peak_temp))?
        } else {
            (trial.seconds(), row.highest("/peak_memory_bytes"), row.highest("/peak_temp_bytes"))
        };
        Some(Cost { number, row, seconds, memory, temp })
    };
    rows.iter().zip(1..).filter_map(cost).collect()
}

pub struct Advice<'a> {
    pub fastest: Cost<'a>,
    pub least_memory: Cost<'a>,
    pub least_disk: Cost<'a>,
    /// The settings that cannot be told from the fastest.
    pub ties: Vec<Cost<'a>>,
}

impl<'a> Advice<'a> {
    pub fn of(rows: &'a [Row]) -> Option<Self> {
        let mut costs = costs(rows);
        costs.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
        let fastest = *costs.first()?;
        let behind = |cost: &Cost<'_>| cost.seconds / fastest.seconds - 1.0;
        let leanest = |measure: fn(&Cost<'_>) -> f64| {
            let near = || costs.iter().filter(|cost| behind(cost) <= LEEWAY);
            let least = near().map(measure).fold(f64::INFINITY, f64::min);
            near().find(|cost| measure(cost) <= least * (1.0 + LEAST_NOISE)).copied()
        };
        let is_tie =
            |cost: &&Cost<'_>| behind(cost) <= (cost.row.spread() + fastest.row.spread()).max(LEAST_NOISE);
        let mut ties: Vec<_> = costs[1..].iter().filter(is_tie).copied().collect();
        ties.sort_by_key(|cost| cost.number);
        Some(Self {
            fastest,
            least_memory: leanest(|cost| cost.memory)?,
            least_disk: leanest(|cost| cost.temp)?,
            ties,
        })
    }

    /// Each recommendation, with its name for programs and its title.
    pub fn picks(&self) -> [(&'static str, &'static str, Cost<'a>); 3] {
        [
            ("fastest", "Fastest", self.fastest),
            ("least_memory", "Least memory within 10%", self.least_memory),
            ("least_disk", "Least disk within 10%", self.least_disk),
        ]
    }

    /// The ties, in words.
    pub fn tie_sentence(&self) -> Option<String> {
        let numbers: Vec<_> = self.ties.iter().map(|cost| format!("#{}", cost.number)).collect();
        (!numbers.is_empty())
            .then(|| format!("Tied with the fastest, inside the noise: {}", numbers.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(times: &[f64], memory: u64, temp: u64) -> Row {
        let mut row = Row::new(Setting::default());
        for time in times {
            let figures =
                json!({ "seconds": { "total": time }, "peak_memory_bytes": memory, "peak_temp_bytes": temp });
            row.add(Trial { figures, digest: String::new() }, None);
        }
        row
    }

    #[test]
    fn lean_settings_are_near_the_fastest_and_ties_follow_the_spread() {
        let rows = [
            row(&[10.9, 10.8, 10.8], 100, 50),
            row(&[10.0, 10.1, 9.9], 900, 40),
            row(&[11.2, 10.5, 9.8], 500, 10),
            row(&[11.1, 11.1, 11.1], 10, 0),
            Row { failure: Some("no".into()), ..row(&[1.0], 1, 0) },
        ];
        let advice = Advice::of(&rows).unwrap();
        assert_eq!(advice.picks().map(|pick| pick.2.number), [2, 1, 3]);
        assert_eq!(advice.ties.iter().map(|cost| cost.number).collect::<Vec<_>>(), [3]);
        assert!(Advice::of(&rows[4..]).is_none());
    }
}

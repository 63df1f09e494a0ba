//! Timing settings against each other.

mod growth;
mod projection;
mod report;
mod results;
mod subject;
mod sweep;
mod trial;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use growth::{Growth, STEP};
use projection::Sample;
use report::Findings;
pub use report::Reports;
use results::Row;
pub use subject::{GENERATED, Subject};
pub use sweep::Lists;
use sweep::Setting;
use tallymill::jobs::Tokens;
use tallymill::{Error, Result, Size};
pub use trial::obey;
use trial::{Order, Outcome};

use crate::args::settings::DisplayArgs;
use crate::process::signals;
use crate::terminal;
use crate::watch::progress::{Progress, time_left};

/// With this many runs, codecs, blocks and a fan-in of 4 all show.
const TELLING_RUNS: f64 = 8.0;
const LEAST_SAMPLE: Size = Size(1 << 20);

pub struct Bench {
    pub subject: Subject,
    pub tokens: Tokens,
    pub lists: Lists,
    /// The folder for the trials' output.
    pub scratch: PathBuf,
    pub repeat: usize,
    pub cold: bool,
    pub sample: Option<Size>,
    pub reports: Reports,
    pub display: DisplayArgs,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        if self.sample.is_some_and(|sample| sample < LEAST_SAMPLE) {
            return Err(Error::usage(format_args!("--sample must be at least {}", LEAST_SAMPLE.as_flag())));
        }
        let mut findings = Findings { bench: &self, sample: None, rows: Vec::new(), complete: false };
        // Once it exists, a report among the input would change the counts from one trial to the next.
        if self.reports.save_so_far(&findings)? {
            self.subject.for_each_path(|path| self.reports.check_apart_from(path))?;
        }
        if self.cold {
            self.subject.sync()?;
        }
        let mut runner =
            Runner { bench: &self, progress: Progress::new(self.display), warned: HashSet::new() };
        let listed = self.lists.combinations();
        findings.sample = runner.survey(listed.as_deref().unwrap_or(&[Setting::default()]))?;
        let sample = findings.sample.as_ref();
        let settings = listed.map_or_else(|| runner.choose_settings(sample), Ok)?;
        findings.rows = runner.warm_up(settings, sample)?;
        runner.measure(&mut findings)?;
        drop(runner);
        findings.complete = true;
        findings.doubt_about_cold().into_iter().for_each(terminal::warn);
        self.reports.write(&findings)?;
        match findings.rows.iter().map(|row| row.failure.as_ref()).collect::<Option<Vec<_>>>() {
            Some(failures) => Err(Error::data(format_args!("every setting failed: {}", failures[0]))),
            None => Ok(()),
        }
    }
}

struct Runner<'a> {
    bench: &'a Bench,
    progress: Progress,
    warned: HashSet<String>,
}

impl Runner<'_> {
    fn run(&mut self, order: &Order<'_>, label: &str, done: Option<f64>, detail: &str) -> Result<Outcome> {
        let Bench { lists, subject, scratch, .. } = self.bench;
        let detail = format!("{detail}{}", order.setting.label());
        order.run(lists, subject, scratch, &mut self.warned, &mut || {
            self.progress.show(label, done, &detail);
            signals::check()
        })
    }

    /// Counts the sample and ever smaller ones, under the first of `settings` that works.
    fn survey(&mut self, settings: &[Setting]) -> Result<Option<Sample>> {
        let Bench { subject, tokens, sample, .. } = self.bench;
        let &Some(Size(bytes)) = sample else { return Ok(None) };
        let mut count = |setting, bytes| {
            self.run(&Order { setting, sample: Some(bytes), scale: 1.0 }, "sampling", None, "")
        };
        let (mut setting, mut whole) = (&settings[0], count(&settings[0], bytes)?);
        for next in &settings[1..] {
            if whole.is_err() {
                (setting, whole) = (next, count(next, bytes)?);
            }
        }
        let whole = whole.map_err(Error::data)?;
        let share = if subject.plain {
            bytes as f64 / subject.bytes as f64
        } else {
            let settings = setting.args(false).resolve()?;
            whole.get("/tokens") / subject.estimate_tokens(tokens, &settings, bytes / STEP)?
        };
        if !(f64::MIN_POSITIVE..1.0).contains(&share) {
            let why = if share == 0.0 { "holds no token" } else { "is as large as the input" };
            terminal::warn(format_args!("the sample {why}, so all of the input is counted"));
            return Ok(None);
        }
        let mut counted = vec![(share, whole.get("/distinct"))];
        for divisor in (1..=3).map(|steps| STEP.pow(steps)) {
            let part = count(setting, bytes / divisor)?.map_err(Error::data)?;
            counted.push((share / divisor as f64, part.get("/distinct")));
        }
        Ok(Some(Sample { bytes, share, growth: Growth::new(&counted) }))
    }

    /// One setting at a time. What concerns runs is varied under the highest cap that spills enough to tell.
    fn choose_settings(&mut self, sample: Option<&Sample>) -> Result<Vec<Setting>> {
        let mut spilling = Setting::default();
        for setting in sweep::memory_ladder() {
            let row = self.rehearse(setting, sample)?;
            if row.failure.is_some() {
                break;
            }
            spilling = row.setting.clone();
            if row.highest("/runs") >= TELLING_RUNS {
                break;
            }
        }
        Ok(sweep::one_at_a_time(&spilling))
    }

    /// Runs a setting untimed, and finds its scale if there is a sample.
    fn rehearse(&mut self, setting: Setting, sample: Option<&Sample>) -> Result<Row> {
        let mut row = Row::new(setting);
        let mut attempt = |row: &Row| self.run(&order(row, sample), "warming up", None, "");
        let mut outcome = attempt(&row)?;
        if let (Some(sample), Ok(trial)) = (sample, &outcome) {
            row.scale = sample.scale(trial);
            outcome = attempt(&row)?;
        }
        match outcome {
            Ok(trial) => row.trials.push(trial),
            Err(failure) => row.failure = Some(failure),
        }
        Ok(row)
    }

    /// One trial fills the caches. With a sample, each setting needs its own to find its scale.
    fn warm_up(&mut self, settings: Vec<Setting>, sample: Option<&Sample>) -> Result<Vec<Row>> {
        let mut rows: Vec<Row> = Vec::new();
        for setting in settings {
            let warm = sample.is_none() && rows.iter().any(|row| row.failure.is_none());
            let row = if warm { Row::new(setting) } else { self.rehearse(setting, sample)? };
            rows.push(Row { trials: Vec::new(), ..row });
        }
        Ok(rows)
    }

    /// Runs the settings in turn, each round from another place, so that a drift in speed falls on all alike.
    fn measure(&mut self, findings: &mut Findings<'_>) -> Result<()> {
        let (count, repeat, start) = (findings.rows.len(), self.bench.repeat, Instant::now());
        let mut first: Option<(String, Setting)> = None;
        for turn in 0..count * repeat {
            let row = &mut findings.rows[(turn + turn / count * count / repeat) % count];
            if row.failure.is_some() {
                continue;
            }
            let (sample, done) = (findings.sample.as_ref(), turn as f64 / (count * repeat) as f64);
            let left = time_left(done, start.elapsed()).map_or(String::new(), |left| format!(", {left}"));
            let detail = format!("trial {} of {}{left}: ", turn + 1, count * repeat);
            match self.run(&order(row, sample), "timing", Some(done), &detail)? {
                Ok(trial) => {
                    let (digest, setting) =
                        first.get_or_insert_with(|| (trial.digest.clone(), row.setting.clone()));
                    if *digest != trial.digest {
                        return Err(Error::data(format_args!(
                            "the counts differ between {} and {}: the input changed, or tallymill has a bug",
                            setting.label(),
                            row.setting.label()
                        )));
                    }
                    row.add(trial, sample);
                }
                Err(failure) => row.failure = Some(failure),
            }
            self.bench.reports.save_so_far(findings)?;
        }
        Ok(())
    }
}

fn order<'a>(row: &'a Row, sample: Option<&Sample>) -> Order<'a> {
    Order { setting: &row.setting, sample: sample.map(|sample| sample.bytes), scale: row.scale.applied }
}

//! The figures of a setting, defined once for every report.

use std::time::Duration;

use tallymill::Size;

use super::Findings;
use crate::bench::results::Row;
use crate::bench::trial::Trial;
use crate::terminal::{grouped, lapse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Spread,
    Bytes,
    Rate,
    Count,
    Ratio,
}

impl Unit {
    /// A value as people read it.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Seconds | Self::Bytes if value == 0.0 => "0".into(),
            Self::Seconds if value < 10.0 => format!("{value:.0$} s", if value < 0.0995 { 3 } else { 2 }),
            Self::Seconds => lapse(Duration::try_from_secs_f64(value).unwrap_or(Duration::MAX)),
            Self::Spread => format!("±{:.0}%", value * 100.0),
            Self::Bytes => Size(value as u64).to_string(),
            Self::Rate => format!("{} MB/s", grouped((value / 1e6).round() as u64)),
            Self::Count => grouped(value as u64),
            Self::Ratio => format!("{value:.2}x"),
        }
    }

    /// A value as programs read it.
    pub fn exact(self, value: f64) -> serde_json::Value {
        match self {
            Self::Bytes | Self::Rate | Self::Count => (value as u64).into(),
            _ => ((value * 1e6).round() / 1e6).into(),
        }
    }
}

pub struct Column {
    /// Its name in JSON and CSV.
    pub name: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    value: fn(&Row, &Trial) -> Option<f64>,
}

impl Column {
    pub fn value(&self, row: &Row) -> Option<f64> {
        (self.value)(row, row.typical()?).filter(|value| value.is_finite())
    }

    pub fn show(&self, row: &Row) -> String {
        self.value(row).map_or("-".into(), |value| self.unit.show(value))
    }
}

const fn column(
    name: &'static str,
    title: &'static str,
    unit: Unit,
    value: fn(&Row, &Trial) -> Option<f64>,
) -> Column {
    Column { name, title, unit, value }
}

const TIME: &[Column] = &[
    column("seconds", "median", Unit::Seconds, |_, trial| Some(trial.seconds())),
    column("spread", "spread", Unit::Spread, |row, _| (row.trials.len() > 1).then(|| row.spread())),
    column("bytes_per_second", "speed", Unit::Rate, |_, trial| {
        Some(trial.get("/input_bytes") / trial.seconds())
    }),
    column("cpu_seconds", "CPU", Unit::Seconds, |_, trial| Some(trial.get("/seconds/cpu"))),
    column("read_seconds", "read", Unit::Seconds, |_, trial| Some(trial.phases()[0])),
    column("spill_seconds", "spill", Unit::Seconds, |_, trial| Some(trial.phases()[1])),
    column("merge_seconds", "merge", Unit::Seconds, |_, trial| Some(trial.phases()[2])),
];

const SPACE: &[Column] = &[
    column("peak_memory_bytes", "memory", Unit::Bytes, |row, _| Some(row.highest("/peak_memory_bytes"))),
    column("runs", "runs", Unit::Count, |_, trial| Some(trial.get("/runs"))),
    column("merge_passes", "passes", Unit::Count, |_, trial| Some(trial.get("/merge_passes"))),
    column("spilled_bytes", "spilled", Unit::Bytes, |_, trial| Some(trial.get("/spilled_bytes"))),
    column("compression_ratio", "ratio", Unit::Ratio, |_, trial| {
        Some(trial.get("/spilled_raw_bytes") / trial.get("/spilled_bytes"))
    }),
    column("peak_temp_bytes", "temp", Unit::Bytes, |row, _| Some(row.highest("/peak_temp_bytes"))),
];

const PROJECTED: &[Column] = &[
    column("memory_scale", "scale", Unit::Ratio, |row, _| Some(row.scale.applied)),
    column("projected_seconds", "time", Unit::Seconds, |row, _| Some(row.projection?.seconds)),
    column("projected_cpu_seconds", "CPU", Unit::Seconds, |row, _| Some(row.projection?.cpu_seconds)),
    column("projected_peak_memory_bytes", "memory", Unit::Bytes, |row, _| Some(row.projection?.peak_memory)),
    column("projected_runs", "runs", Unit::Count, |row, _| Some(row.projection?.runs)),
    column("projected_merge_passes", "passes", Unit::Count, |row, _| Some(row.projection?.passes)),
    column("projected_peak_temp_bytes", "temp", Unit::Bytes, |row, _| Some(row.projection?.peak_temp)),
];

impl Findings<'_> {
    /// The title and columns of each table.
    pub(super) fn tables(&self) -> Vec<(&'static str, &'static [Column])> {
        match self.sample {
            None => vec![("Time", TIME), ("Memory and disk", SPACE)],
            Some(_) => vec![
                ("Time of the sample", TIME),
                ("Memory and disk of the sample", SPACE),
                ("The full job, projected", PROJECTED),
            ],
        }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = &'static Column> + use<> {
        self.tables().into_iter().flat_map(|(_, columns)| columns)
    }

    pub(super) fn note(&self, row: &Row) -> String {
        if self.sample.is_some() && row.typical().is_some() && row.projection.is_none() {
            return "the sample is too small to project from".into();
        }
        row.note()
    }

    /// Each note, after the numbers of the settings that it is about.
    pub(super) fn notes(&self) -> Vec<(String, String)> {
        let mut notes: Vec<(String, String)> = Vec::new();
        for (note, number) in self.rows.iter().map(|row| self.note(row)).zip(1..) {
            match notes.iter_mut().find(|(_, other)| *other == note) {
                Some((numbers, _)) => *numbers += &format!(", #{number}"),
                None if note.is_empty() => {}
                None => notes.push((format!("#{number}"), note)),
            }
        }
        notes
    }
}

//! The reports for programs and spreadsheets.

use serde_json::{Value, json};
use tallymill::sys::machine;

use super::{Findings, processor};
use crate::args::settings::cores;
use crate::bench::Bench;
use crate::bench::results::{Advice, Row};
use crate::bench::trial::Trial;

pub const JSON_START: &str = "{\n  \"tallymill\":";
pub const CSV_START: &str = "memory,threads,codec,";
const FLAGS: [&str; 6] = ["memory", "threads", "codec", "fan-in", "block-size", "temp-dir"];

pub fn json(findings: &Findings<'_>) -> String {
    let Bench { subject, repeat, cold, .. } = findings.bench;
    let counted = |name: &str| findings.any_trial().map(|trial| trial.figures[name].clone());
    let mut report = json!({
        "tallymill": env!("CARGO_PKG_VERSION"),
        "complete": findings.complete,
        "cache": if *cold { "cold" } else { "warm" },
        "repeat": repeat,
        "machine": {
            "processor": processor(),
            "cores": cores(),
            "memory_bytes": machine::memory(),
            "simd": machine::simd(),
            "system": std::env::consts::OS,
        },
        "input": {
            "name": subject.name,
            "generated": subject.is_generated(),
            "files": subject.files,
            "bytes": subject.bytes,
        },
    });
    let measured = if let Some(sample) = &findings.sample {
        let tokens = findings.any_trial().map(|trial| (trial.get("/tokens") / sample.share) as u64);
        report["input"]["projected_tokens"] = tokens.into();
        report["input"]["projected_distinct"] = (sample.distinct().round() as u64).into();
        report["sample"] = json!({ "bytes": sample.bytes, "share": sample.share });
        "sample"
    } else {
        "input"
    };
    for name in ["tokens", "distinct"] {
        report[measured][name] = counted(name).into();
    }
    report["results"] = findings.rows.iter().map(|row| result(findings, row)).collect();
    if let Some(advice) = Advice::of(&findings.rows) {
        for (name, _, cost) in advice.picks() {
            report["recommended"][name] = cost.row.setting.flags().into();
        }
        report["recommended"]["ties"] = advice.ties.iter().map(|cost| cost.row.setting.flags()).collect();
    }
    format!("{report:#}\n")
}

fn result(findings: &Findings<'_>, row: &Row) -> Value {
    let mut result = json!({
        "flags": row.setting.flags(),
        "error": row.failure,
        "not_exercised": row.idle_flags(),
        "settings": row.typical().map(|trial| &trial.figures["settings"]),
        "digest": row.typical().map(|trial| &trial.digest),
        "trial_seconds": row.trials.iter().map(Trial::seconds).collect::<Vec<_>>(),
        "disk_read_bytes": row.typical().map(|trial| &trial.figures["disk_read_bytes"]),
    });
    for column in findings.columns() {
        result[column.name] = column.value(row).map(|value| column.unit.exact(value)).into();
    }
    result
}

pub fn csv(findings: &Findings<'_>) -> String {
    let names = FLAGS.into_iter().chain(["cache"]).chain(findings.columns().map(|column| column.name));
    let mut lines = vec![names.chain(["note"]).map(|name| name.replace('-', "_")).collect::<Vec<_>>()];
    for row in &findings.rows {
        let values = row.setting.values();
        let given =
            |flag| values.iter().find(|value| value.0 == flag).map_or(String::new(), |value| text(&value.1));
        let mut line = FLAGS.map(given).to_vec();
        line.push(if findings.bench.cold { "cold" } else { "warm" }.into());
        line.extend(findings.columns().map(|column| {
            column.value(row).map_or(String::new(), |value| column.unit.exact(value).to_string())
        }));
        line.push(text(&findings.note(row)));
        lines.push(line);
    }
    lines.iter().map(|line| line.join(",") + "\n").collect()
}

/// A cell that a spreadsheet keeps as text.
fn text(cell: &str) -> String {
    let guard = if cell.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) { "'" } else { "" };
    let cell = format!("{guard}{cell}");
    if cell.contains([',', '"', '\n', '\r']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}

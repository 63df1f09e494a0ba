//! The report for a terminal.

use super::Findings;
use super::columns::Unit;
use crate::bench::results::{Advice, Cost};

pub fn tables(findings: &Findings<'_>) -> String {
    let facts: Vec<_> = findings.facts().into_iter().map(|(title, fact)| vec![title.into(), fact]).collect();
    let mut parts = vec![aligned(&facts, 2)];
    for (title, columns) in findings.tables() {
        let head = ["#", title].into_iter().chain(columns.iter().map(|column| column.title));
        let mut lines = vec![head.map(String::from).collect()];
        for (row, number) in findings.rows.iter().zip(1..) {
            let mark = if findings.note(row).is_empty() { "" } else { "*" };
            let mut line = vec![format!("{number}{mark}"), row.setting.label()];
            match row.failure {
                Some(_) => line.push("failed".into()),
                None => line.extend(columns.iter().map(|column| column.show(row))),
            }
            lines.push(line);
        }
        parts.push(aligned(&lines, 2));
    }
    parts.push(findings.notes().iter().map(|(numbers, note)| format!("* {numbers}: {note}\n")).collect());
    if let Some(advice) = Advice::of(&findings.rows) {
        let pick = |(_, title, cost): (_, &str, Cost<'_>)| {
            vec![title.into(), format!("#{}", cost.number), costs(&cost), cost.row.setting.label()]
        };
        let ties = advice.tie_sentence().map_or(String::new(), |ties| ties + "\n");
        parts.push(ties + &aligned(&advice.picks().map(pick), 4));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Time, memory and disk, in words.
pub fn costs(cost: &Cost<'_>) -> String {
    let temp = if cost.temp > 0.0 { Unit::Bytes.show(cost.temp) } else { "no".into() };
    format!("{}, {} memory, {temp} temp", Unit::Seconds.show(cost.seconds), Unit::Bytes.show(cost.memory))
}

/// Lines of cells in columns: the first `left` of them flush left, the rest flush right.
fn aligned(lines: &[Vec<String>], left: usize) -> String {
    let width =
        |at: usize| lines.iter().filter_map(|line| line.get(at)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let pad = |(at, (cell, &width)): (usize, (&String, &usize))| {
        if at < left { format!("{cell:width$}") } else { format!("{cell:>width$}") }
    };
    let join =
        |line: &Vec<String>| line.iter().zip(&widths).enumerate().map(pad).collect::<Vec<_>>().join("  ");
    lines.iter().map(|line| format!("{}\n", join(line).trim_end())).collect()
}

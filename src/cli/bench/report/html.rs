//! The report as one page that needs nothing else.

use super::columns::Column;
use super::{Findings, chart, text};
use crate::bench::results::{Advice, costs};

pub const START: &str = "<!doctype html>";
const STYLE: &str = include_str!("page.css");

/// `text` as the content of an element or a quoted attribute.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn page(findings: &Findings<'_>) -> String {
    let name = escaped(&findings.bench.subject.name);
    let mut page = format!(
        "{START}\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>tallymill bench: {name}</title>\n<style>\n{STYLE}</style>\n<h1>tallymill bench</h1>\n<dl>\n"
    );
    for (title, fact) in findings.facts() {
        page += &format!("<dt>{title}</dt><dd>{}</dd>\n", escaped(&fact));
    }
    page += "</dl>\n";
    if let Some(advice) = Advice::of(&findings.rows) {
        page += &recommendations(&advice);
        page += &format!("<h2>Time in each phase</h2>\n{}", chart::phases(&findings.rows));
        let costs = costs(&findings.rows);
        let projected = if advice.fastest.row.projection.is_some() { ", projected" } else { "" };
        page += &format!(
            "<div class=\"beside\">\n<section><h2>Time against peak memory{projected}</h2>\n{}</section>\n\
             <section><h2>Time against temp space{projected}</h2>\n{}</section>\n</div>\n",
            chart::against_memory(&costs, &advice),
            chart::against_temp(&costs, &advice),
        );
    }
    for (title, columns) in findings.tables() {
        page += &format!("<h2>{title}</h2>\n{}", table(findings, columns));
    }
    for (numbers, note) in findings.notes() {
        page += &format!("<p class=\"faint\">* {numbers}: {}</p>\n", escaped(&note));
    }
    page + "</html>\n"
}

fn recommendations(advice: &Advice<'_>) -> String {
    let cards = advice.picks().map(|(_, title, cost)| {
        let (number, flags, costs) = (cost.number, escaped(&cost.row.setting.label()), text::costs(&cost));
        format!("<div class=\"pick\"><b>{title}: #{number}</b><code>{flags}</code>{costs}</div>\n")
    });
    let ties = advice.tie_sentence().map_or(String::new(), |ties| format!("<p class=\"faint\">{ties}</p>\n"));
    format!("<div class=\"beside\">\n{}</div>\n{ties}", cards.concat())
}

fn table(findings: &Findings<'_>, columns: &[Column]) -> String {
    let titles: String = columns.iter().map(|column| format!("<th>{}</th>", column.title)).collect();
    let mut table = format!("<div class=\"wide\"><table>\n<tr><th>#</th><th>setting</th>{titles}</tr>\n");
    for (row, number) in findings.rows.iter().zip(1..) {
        let note = escaped(&findings.note(row));
        let cells = match row.failure {
            Some(_) => format!("<td colspan=\"{}\" class=\"failed\">{note}</td>", columns.len()),
            None => columns.iter().map(|column| format!("<td>{}</td>", column.show(row))).collect(),
        };
        let (mark, flags) = (if note.is_empty() { "" } else { "*" }, escaped(&row.setting.label()));
        table += &format!(
            "<tr><td title=\"{note}\">{number}{mark}</td><td><code>{flags}</code></td>{cells}</tr>\n"
        );
    }
    table + "</table></div>\n"
}

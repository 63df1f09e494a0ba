//! The charts of the page, as SVG.

use tallymill::Size;

use super::columns::Unit;
use super::html::escaped;
use crate::bench::results::{Advice, Cost, Row};

const PHASES: [(&str, &str); 3] =
    [("read", "read and count"), ("spill", "sort and spill"), ("merge", "merge and write")];
/// About the width of a character.
const LETTER: f64 = 7.3;

struct Svg(String);

impl Svg {
    fn new(width: f64, height: f64, title: &str) -> Self {
        Self(format!("<svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{title}\">\n"))
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, class: &str, text: &str) {
        let place = format!("x=\"{x:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\"", y + 4.0);
        self.0 += &format!("<text {place} class=\"{class}\">{}</text>\n", escaped(text));
    }

    fn line(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), class: &str) {
        self.0 += &format!(
            "<line x1=\"{x1:.1}\" y1=\"{y1:.1}\" x2=\"{x2:.1}\" y2=\"{y2:.1}\" class=\"{class}\"/>\n"
        );
    }

    fn bar(&mut self, (x, y): (f64, f64), width: f64, class: &str, tip: &str) {
        let place = format!("x=\"{x:.1}\" y=\"{:.1}\" width=\"{width:.1}\" height=\"14\"", y - 7.0);
        self.0 += &format!("<rect {place} class=\"{class}\"><title>{}</title></rect>\n", escaped(tip));
    }

    fn dot(&mut self, (x, y): (f64, f64), class: &str, tip: &str) {
        let place = format!("cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"5\"");
        self.0 += &format!("<circle {place} class=\"{class}\"><title>{}</title></circle>\n", escaped(tip));
    }

    fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}

/// A stacked bar for each setting, with a line from its fastest trial to its slowest.
pub fn phases(rows: &[Row]) -> String {
    const LONGEST: usize = 64;
    let label = |(row, number): (&Row, usize)| {
        let label = format!("{number:>2} {}", row.setting.label()).replace(' ', "\u{a0}");
        label.char_indices().nth(LONGEST).map_or(label.clone(), |(cut, _)| format!("{}…", &label[..cut]))
    };
    let labels: Vec<_> = rows.iter().zip(1..).map(label).collect();
    let left = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0) as f64 * LETTER + 12.0;
    let slowest = rows.iter().map(|row| row.highest("/seconds/total")).fold(1e-6, f64::max);
    let length = |seconds: f64| seconds / slowest * (890.0 - left);
    let mut svg = Svg::new(960.0, 28.0 + 19.0 * rows.len() as f64, "Time in each phase");
    for (at, (class, name)) in PHASES.into_iter().enumerate() {
        let x = left + 135.0 * at as f64;
        svg.bar((x, 10.0), 14.0, class, name);
        svg.text((x + 19.0, 10.0), "start", "faint", name);
    }
    for (at, (row, label)) in rows.iter().zip(&labels).enumerate() {
        let (mut x, y) = (left, 35.0 + 19.0 * at as f64);
        svg.text((0.0, y), "start", "flags", label);
        let Some(trial) = row.typical() else {
            svg.text((x, y), "start", "faint", "failed");
            continue;
        };
        for ((class, name), seconds) in PHASES.into_iter().zip(trial.phases()) {
            svg.bar((x, y), length(seconds), class, &format!("{name}: {}", Unit::Seconds.show(seconds)));
            x += length(seconds);
        }
        let end = left + length(row.highest("/seconds/total"));
        svg.line((left + length(row.trials[0].seconds()), y), (end, y), "range");
        svg.text((end + 6.0, y), "start", "", &Unit::Seconds.show(trial.seconds()));
    }
    svg.finish()
}

/// Memory spans orders of magnitude, so its axis is in powers of two.
pub fn against_memory(costs: &[Cost<'_>], advice: &Advice<'_>) -> String {
    let power = |cost: &Cost<'_>| cost.memory.max(1.0).log2();
    let low = costs.iter().map(power).fold(f64::INFINITY, f64::min).floor();
    let span = costs.iter().map(power).fold(low, f64::max).floor() + 1.0 - low;
    let step = (span / 5.0).ceil();
    let ticks = (0..=(span / step).ceil() as u32).map(|tick| low + f64::from(tick) * step);
    let ticks: Vec<_> = ticks.map(|tick| (tick, Size(tick.exp2() as u64).to_string())).collect();
    scatter("Time against peak memory", costs, advice, power, &ticks)
}

pub fn against_temp(costs: &[Cost<'_>], advice: &Advice<'_>) -> String {
    let most = costs.iter().map(|cost| cost.temp).fold(4096.0, f64::max);
    let unit = 1024f64.powi(most.log(1024.0) as i32);
    let ticks = round_ticks(most / unit).map(|tick| (tick * unit, Unit::Bytes.show(tick * unit)));
    scatter("Time against temp space", costs, advice, |cost| cost.temp, &ticks.collect::<Vec<_>>())
}

/// Up to six round numbers, from 0 to `most` or just past it.
fn round_ticks(most: f64) -> impl Iterator<Item = f64> {
    let decade = 10f64.powf((most / 5.0).log10().floor());
    let step = [1.0, 2.0, 5.0].map(|times| times * decade).into_iter().find(|step| 5.0 * step >= most);
    let step = step.unwrap_or(10.0 * decade);
    (0..=(most / step).ceil() as u32).map(move |tick| f64::from(tick) * step)
}

fn scatter(
    title: &str,
    costs: &[Cost<'_>],
    advice: &Advice<'_>,
    across: impl Fn(&Cost<'_>) -> f64,
    ticks: &[(f64, String)],
) -> String {
    let (left, right, top, bottom) = (74.0, 440.0, 14.0, 190.0);
    let times: Vec<_> = round_ticks(costs.iter().map(|cost| cost.seconds).fold(1e-3, f64::max)).collect();
    let (low, high) = (ticks[0].0, ticks[ticks.len() - 1].0);
    let x = |value: f64| left + (value - low) / (high - low) * (right - left);
    let y = |seconds: f64| bottom - seconds / times[times.len() - 1] * (bottom - top);
    let mut svg = Svg::new(474.0, 216.0, title);
    for &time in &times {
        svg.line((left, y(time)), (right, y(time)), "");
        svg.text((left - 10.0, y(time)), "end", "faint", &Unit::Seconds.show(time));
    }
    for (tick, label) in ticks {
        svg.line((x(*tick), top), (x(*tick), bottom), "");
        svg.text((x(*tick), bottom + 14.0), "middle", "faint", label);
    }
    let is_picked = |cost: &Cost<'_>| advice.picks().iter().any(|pick| pick.2.number == cost.number);
    let place = |cost: &Cost<'_>| (x(across(cost)), y(cost.seconds));
    let mut costs = costs.to_vec();
    costs.sort_by_key(is_picked);
    for cost in &costs {
        let tip = format!("#{} {}: {}", cost.number, cost.row.setting.label(), super::text::costs(cost));
        svg.dot(place(cost), if is_picked(cost) { "picked" } else { "other" }, &tip);
    }
    // A number goes on the first free side of its dot. With none free, the dot's tip still tells it.
    let mut taken: Vec<_> = costs.iter().map(place).collect();
    for cost in costs.iter().rev() {
        let (x, y) = place(cost);
        let sides = [(x + 14.0, y), (x, y - 13.0), (x, y + 13.0), (x - 14.0, y), (x + 13.0, y - 12.0)];
        let is_free = |side: &(f64, f64)| {
            side.0 >= left
                && taken.iter().all(|(x, y)| (x - side.0).abs() > 12.5 || (y - side.1).abs() > 10.5)
        };
        if let Some(side) = sides.into_iter().find(is_free) {
            svg.text(side, "middle", "", &cost.number.to_string());
            taken.push(side);
        }
    }
    svg.finish()
}

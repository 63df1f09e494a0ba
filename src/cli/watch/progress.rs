//! Progress as a bar, as plain lines or not at all.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use tallymill::Size;

use crate::args::settings::{DisplayArgs, When};
use crate::terminal;

/// How often progress is shown and signals are looked for.
pub const TICK: Duration = Duration::from_millis(100);
/// Work that ends sooner than this never shows a bar.
const BAR_DELAY: Duration = Duration::from_millis(200);
const LINE_INTERVAL: Duration = Duration::from_secs(3);

/// Shows progress until it is dropped.
pub struct Progress {
    style: Style,
    due: Instant,
}

enum Style {
    Hidden,
    Lines,
    Bar,
}

impl Progress {
    pub fn new(display: DisplayArgs) -> Self {
        let can_draw =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let (style, delay) = match display.progress {
            _ if display.quiet => (Style::Hidden, Duration::ZERO),
            When::Auto | When::Always if can_draw => (Style::Bar, BAR_DELAY),
            When::Always => (Style::Lines, Duration::ZERO),
            When::Auto | When::Never => (Style::Hidden, Duration::ZERO),
        };
        Self { style, due: Instant::now() + delay }
    }

    /// Whether anything is shown.
    pub fn is_shown(&self) -> bool {
        !matches!(self.style, Style::Hidden)
    }

    /// Shows how far the step called `label` has come, if that is known.
    pub fn show(&mut self, label: &str, fraction: Option<f64>, detail: &str) {
        if Instant::now() < self.due {
            return;
        }
        match self.style {
            Style::Hidden => {}
            Style::Bar => terminal::show_bar(label, fraction, detail),
            Style::Lines => {
                let percent = fraction.map_or(String::new(), |done| format!(" {}%", (done * 100.0) as u32));
                terminal::say(format_args!("{label}{percent}: {detail}"));
                self.due = Instant::now() + LINE_INTERVAL;
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        terminal::clear_bar();
    }
}

/// The fraction done, and the amount, rate and time left in words. The first `head_start` bytes took no time.
pub fn transfer(done: u64, total: Option<u64>, head_start: u64, elapsed: Duration) -> (Option<f64>, String) {
    let moved = done.saturating_sub(head_start) as f64;
    let mut detail = format!("{}, {}/s", Size(done), Size((moved / elapsed.as_secs_f64()) as u64));
    let total = total.filter(|&total| total >= done.max(1));
    if let Some(left) =
        total.and_then(|total| time_left(moved / total.saturating_sub(head_start) as f64, elapsed))
    {
        detail += &format!(", {left}");
    }
    (total.map(|total| done as f64 / total as f64), detail)
}

/// The time left, in words, if `fraction` of the work took `elapsed`.
pub fn time_left(fraction: f64, elapsed: Duration) -> Option<String> {
    let seconds =
        Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - fraction) / fraction).ok()?.as_secs();
    let left = match seconds {
        0..59 => format!("{} s", seconds + 1),
        _ => terminal::lapse(Duration::from_secs(seconds.saturating_add(1))),
    };
    Some(left + " left")
}

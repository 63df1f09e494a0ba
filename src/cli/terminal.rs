//! Standard error: messages, and the one progress bar that may be showing beneath them.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

static SHOWING: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Prints a line on standard error. Control characters, as a file's name may hold, are escaped.
pub fn say(message: impl Display) {
    let line = printable(&message.to_string()) + "\n";
    // With standard error gone there is nobody to tell.
    let write = || drop(io::stderr().write_all(line.as_bytes()));
    match SHOWING.lock().ok().and_then(|bar| bar.clone()) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// `text` with control characters other than tab and LF escaped.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '\t' | '\n' => shown.push(character),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Takes the bar off the screen.
pub fn restore() {
    if let Some(bar) = SHOWING.try_lock().ok().and_then(|mut bar| bar.take()) {
        bar.finish_and_clear();
    }
}

/// A line that shows progress until it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(10));
        if let Ok(mut showing) = SHOWING.lock() {
            *showing = Some(bar.clone());
        }
        Self(bar)
    }

    /// Shows a bar filled to `fraction`, or a spinner while that is unknown.
    pub fn show(&self, label: &str, fraction: Option<f64>, detail: &str) {
        const STEPS: u64 = 1000;
        let template = match fraction {
            Some(_) => "{prefix:.bold} {bar:16.cyan/dim} {percent:>3}% {wide_msg}",
            None => "{prefix:.bold} {spinner:.cyan} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        self.0.set_style(style.progress_chars("━╸─"));
        self.0.update(|state| {
            state.set_len(STEPS);
            state.set_pos((fraction.unwrap_or(0.0) * STEPS as f64) as u64);
        });
        self.0.set_prefix(label.to_owned());
        self.0.set_message(printable(detail));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        restore();
    }
}

/// A number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A number and its noun, in the plural unless it is one.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { ending })
}

/// A length of time, to two or three figures.
pub fn lapse(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..10 => format!("{:.2} s", time.as_secs_f64()),
        10..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// Writes to standard output. Unlike `print!`, it reports a closed pipe as an error.
pub fn print(bytes: impl AsRef<[u8]>) -> tallymill::Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes.as_ref()).and_then(|()| out.flush());
    written.map_err(|cause| tallymill::Error::io("write", "standard output", cause))
}

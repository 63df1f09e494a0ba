//! Standard error: messages, and the one progress bar that may be showing beneath them.

mod wording;

use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
pub use wording::{counted, grouped, lapse};

/// What a warning starts with.
pub const WARNING: &str = "tallymill: warning: ";

/// The bar that is showing, and whether the screen has been given up for good.
static SCREEN: Mutex<(Option<ProgressBar>, bool)> = Mutex::new((None, false));

fn screen() -> MutexGuard<'static, (Option<ProgressBar>, bool)> {
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a line on standard error. Control characters, as a file's name may hold, are escaped.
pub fn say(message: impl Display) {
    let line = printable(&message.to_string()) + "\n";
    // With standard error gone there is nobody to tell.
    let write = || drop(io::stderr().write_all(line.as_bytes()));
    let bar = screen().0.clone();
    match bar {
        Some(bar) => {
            bar.suspend(write);
            park_cursor();
        }
        None => write(),
    }
}

/// Prints a warning on standard error.
pub fn warn(message: impl Display) {
    say(format_args!("{WARNING}{message}"));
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

/// Shows a bar filled to `fraction`, or a spinner while that is unknown.
pub fn show_bar(label: &str, fraction: Option<f64>, detail: &str) {
    const STEPS: u64 = 1000;
    let (bar, false) = &mut *screen() else { return };
    let bar = bar.get_or_insert_with(|| ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()));
    let gauge = if fraction.is_some() { "{bar:12.cyan/dim} {percent:>3}%" } else { "{spinner:.cyan}" };
    // The text is no part of the template, so braces in it mean nothing.
    if let Ok(style) = ProgressStyle::with_template(&format!("{{prefix:.bold}} {gauge} {{wide_msg}}")) {
        bar.set_style(style.progress_chars("━╸─"));
    }
    *bar = bar.clone().with_prefix(label.to_owned()).with_message(printable(detail));
    bar.update(|state| {
        state.set_len(STEPS);
        state.set_pos((fraction.unwrap_or(0.0) * STEPS as f64) as u64);
    });
    park_cursor();
}

/// A bar leaves the cursor at the right edge. There the echo of Ctrl-C would wrap, and the wrong line be cleared.
fn park_cursor() {
    let _ = io::stderr().write_all(b"\r");
}

/// Takes the bar off the screen.
pub fn clear_bar() {
    if let Some(bar) = screen().0.take() {
        bar.finish_and_clear();
    }
}

/// Takes the bar off the screen, and shows none again.
pub fn give_up_screen() {
    screen().1 = true;
    clear_bar();
}

/// Standard output, as a file.
pub fn stdout_file() -> io::Result<fs::File> {
    io::stdout().as_fd().try_clone_to_owned().map(fs::File::from)
}

/// Whether standard output is a terminal, or a pipe that may lead to one.
pub fn stdout_may_show() -> bool {
    let about = stdout_file().and_then(|file| file.metadata());
    io::stdout().is_terminal() || about.is_ok_and(|about| about.file_type().is_fifo())
}

/// Writes to standard output. Unlike `print!`, it reports a closed pipe as an error.
pub fn print(bytes: impl AsRef<[u8]>) -> tallymill::Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes.as_ref()).and_then(|()| out.flush());
    written.map_err(|cause| tallymill::Error::io("write", "standard output", cause))
}

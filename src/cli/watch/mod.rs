//! Watching a job: progress, warnings, signals and the figures at the end.

pub mod figures;
mod phases;
pub mod progress;
mod room;

use std::time::Instant;

pub use figures::Work;
use phases::Phases;
use progress::{Progress, TICK};
use room::Room;
use tallymill::{Result, Running, Settings, Sizing, Stats};

use crate::args::settings::WatchArgs;
use crate::process::{pages, signals};
use crate::{side_file, terminal};

/// Starts a job with `submit` and sees it to its end, then writes `--stats` and the summary.
///
/// `submit` is called only once it is known that `--stats` can be written.
pub fn watch(
    work: Work,
    args: &WatchArgs,
    settings: Settings,
    submit: impl FnOnce(Settings) -> Result<Running>,
) -> Result<Stats> {
    watch_with(work, args, settings, submit, |_| {})
}

/// As [`watch`], and calls `observe` with the figures so far: once the job has started, and then now and again.
pub fn watch_with(
    work: Work,
    args: &WatchArgs,
    settings: Settings,
    submit: impl FnOnce(Settings) -> Result<Running>,
    mut observe: impl FnMut(&Stats),
) -> Result<Stats> {
    let start = Instant::now();
    args.stats.as_deref().map_or(Ok(()), side_file::check)?;
    let progress = Progress::new(args.display);
    // In a script, `sort` is expected to say nothing.
    let summarize = !args.display.quiet && (work != Work::Sort || progress.is_shown());
    let (stats, sizing) = follow(&settings, submit, progress, &mut observe)?;
    let elapsed = start.elapsed();
    if let Some(path) = &args.stats {
        side_file::write(path, &format!("{:#}\n", figures::json(&stats, &settings, &sizing, elapsed)))?;
    }
    if summarize {
        terminal::say(figures::summary(work, &stats, elapsed));
    }
    Ok(stats)
}

/// Starts a job and waits for it, showing its progress and warnings. A signal cancels it.
pub fn follow(
    settings: &Settings,
    submit: impl FnOnce(Settings) -> Result<Running>,
    mut progress: Progress,
    observe: &mut dyn FnMut(&Stats),
) -> Result<(Stats, Sizing)> {
    pages::shed(settings.memory);
    let mut running = submit(settings.clone())?;
    let (mut phases, mut room) = (Phases::new(), Room::new(&running.sizing().temp_dirs, settings.max_temp));
    observe(&running.stats());
    loop {
        pages::shed(settings.memory);
        let done = running.wait_timeout(TICK);
        running.take_warnings().into_iter().for_each(terminal::warn);
        if done {
            return Ok((running.wait()?, running.sizing().clone()));
        }
        signals::check()?;
        let stats = running.stats();
        room.warning(&stats).into_iter().for_each(terminal::warn);
        observe(&stats);
        phases.show(&stats, &mut progress);
    }
}

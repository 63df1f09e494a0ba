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
use tallymill::{Result, Running, Settings, Stats};

use crate::args::settings::WatchArgs;
use crate::process::signals;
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
    let mut running = submit(settings.clone())?;
    let mut progress = Progress::new(args.display);
    // In a script, `sort` is expected to say nothing.
    let summarize = !args.display.quiet && (work != Work::Sort || progress.is_shown());
    let ended = follow(&mut running, &settings, &mut progress, &mut observe);
    drop(progress);
    let stats = ended?;
    let elapsed = start.elapsed();
    if let Some(path) = &args.stats {
        let json = figures::json(&stats, &settings, running.sizing(), elapsed);
        side_file::write(path, &format!("{json:#}\n"))?;
    }
    if summarize {
        terminal::say(figures::summary(work, &stats, elapsed));
    }
    Ok(stats)
}

fn follow(
    running: &mut Running,
    settings: &Settings,
    progress: &mut Progress,
    observe: &mut dyn FnMut(&Stats),
) -> Result<Stats> {
    let (mut phases, mut room) = (Phases::new(), Room::new(&running.sizing().temp_dirs, settings.max_temp));
    observe(&running.stats());
    loop {
        let done = running.wait_timeout(TICK);
        running.take_warnings().into_iter().for_each(terminal::warn);
        if done {
            return running.wait();
        }
        signals::check()?;
        let stats = running.stats();
        room.warning(&stats).into_iter().for_each(terminal::warn);
        observe(&stats);
        phases.show(&stats, progress);
    }
}

//! Jobs that fail or are cancelled.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tallymill::{Error, ErrorKind, Input, Job, Output, Phase, Result, Running, Settings};

use super::{cramped, distinct_lines};
use crate::support::Sandbox;

const STAGES: [&str; 3] = ["map", "combine", "reduce"];

/// Starts a job that spills, and that runs `trouble` in each call of one stage from the 30,000th on.
fn start(
    sandbox: &Sandbox,
    stage: &'static str,
    trouble: impl Fn() -> Result<()> + Send + Sync + 'static,
) -> Running {
    let calls = AtomicU64::new(0);
    let step =
        Arc::new(
            move |at| if at == stage && calls.fetch_add(1, Relaxed) >= 30_000 { trouble() } else { Ok(()) },
        );
    let [map, combine, reduce] = [(); 3].map(|()| step.clone());
    let job = Job::new(Input::new([sandbox.write("in", distinct_lines(50_000).repeat(2))]), cramped(sandbox))
        .map(move |line, out| map("map").and_then(|()| out.emit(&*line, 1)))
        .combiner(Fallible(move || combine("combine")))
        .reduce(move |key, _, out| reduce("reduce").map(|()| key.append_to(out.bytes())))
        .output(Output::file(sandbox.write("out", "older")));
    job.submit().unwrap()
}

struct Fallible<F>(F);

impl<F: Fn() -> Result<()> + Send + Sync + 'static> tallymill::Combiner<u64> for Fallible<F> {
    fn combine(&self, total: &mut u64, other: u64) -> Result<()> {
        *total += other;
        self.0()
    }
}

#[track_caller]
fn assert_tidy(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("out"), b"older");
    assert_eq!(sandbox.list("."), ["in", "out", "scratch"]);
    assert!(sandbox.list("scratch").is_empty());
    // Runs have no names, so one that leaked would show only as an open file.
    let open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let mut open = open.flat_map(|descriptor| descriptor.path().read_link());
    assert_eq!(open.find(|path| path.starts_with(sandbox.path(""))), None);
}

#[test]
fn an_error_in_user_code_comes_out_of_the_wait() {
    for stage in STAGES {
        let sandbox = Sandbox::new();
        let mut running = start(&sandbox, stage, || Err(Error::task("no such customer")));
        let error = running.wait().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Task && error.to_string().contains("no such customer"),
            "{stage}: {error}"
        );
        assert_tidy(&sandbox);
    }
}

#[test]
fn a_panic_in_user_code_becomes_an_error() {
    for stage in STAGES {
        let sandbox = Sandbox::new();
        let error = start(&sandbox, stage, move || panic!("broke in {stage}")).wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Task, "{error}");
        assert!(error.to_string().contains(&format!("broke in {stage}")), "{error}");
        assert_tidy(&sandbox);
    }
}

/// Starts a job, and returns once it is held up in `stage`. It goes on when the sender is dropped.
fn held_up(sandbox: &Sandbox, stage: &'static str) -> (Running, mpsc::Sender<()>) {
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
    let released = std::sync::Mutex::new(released);
    let running = start(sandbox, stage, move || {
        let _ = (arrive.send(()), released.lock().unwrap().recv());
        Ok(())
    });
    arrived.recv().unwrap();
    (running, release)
}

#[test]
fn a_running_job_shows_its_progress_and_can_be_cancelled() {
    for (stage, phase) in [("map", Phase::Map), ("reduce", Phase::Merge)] {
        let sandbox = Sandbox::new();
        let (mut running, release) = held_up(&sandbox, stage);
        let (stats, done) = (running.stats(), running.wait_timeout(Duration::from_millis(1)));
        running.cancel();
        drop(release);
        assert!(!done && stats.phase == phase && stats.input_bytes > 0, "{stats:?}");
        assert_eq!(stats.input_total, Some(sandbox.read("in").len() as u64));
        assert_eq!(running.wait().unwrap_err().kind(), ErrorKind::Cancelled);
        assert_tidy(&sandbox);
    }
}

#[test]
fn dropping_the_handle_stops_a_job_that_would_never_end() {
    let sandbox = Sandbox::new();
    let job = Job::new(Input::new([sandbox.write("in", "a")]), cramped(&sandbox))
        .map(|_, out| (0..=u64::MAX).try_for_each(|number| out.emit(number.to_le_bytes(), ())))
        .output(Output::file(sandbox.write("out", "older")));
    let running = job.submit().unwrap();
    while running.stats().runs == 0 {
        assert!(!running.wait_timeout(Duration::from_millis(5)));
    }
    drop(running);
    assert_tidy(&sandbox);
}

#[test]
fn submit_checks_the_input_the_output_and_the_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "a");
    for (input, output, memory, phrase) in [
        ("absent", "out", None, "absent"),
        ("in", "no/out", None, "no/out"),
        ("in", "out", Some(1), "memory"),
    ] {
        let job = Job::new(Input::new([sandbox.path(input)]), Settings { memory, ..Settings::default() });
        let error = job.output(Output::file(sandbox.path(output))).submit().err().unwrap();
        assert!(error.to_string().contains(phrase), "{error}");
    }
    assert_eq!(sandbox.list("."), ["in"]);
}

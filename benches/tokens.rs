//! Times the token flags against the default count, and against a loop that only runs ICU4X's word segmenter.
//!
//!     cargo bench --bench tokens -- FILE...
//!
//! Give it real UTF-8 text of 50 MB or more, a file for each script. The loop gets its text in memory, runs on as
//! many threads as the command, and counts nothing.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use icu_segmenter::WordSegmenter;

const ROUNDS: usize = 5;
const FLAGS: [&str; 7] = [
    "--tokens whitespace",
    "--tokens words",
    "--tokens words --fold-case",
    "--doc-freq",
    "--fold-case --normalize nfc",
    "--tokens chars",
    "--ngrams 3",
];

/// The CPU time of this process and its finished children.
fn cpu_seconds() -> f64 {
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let used = |whose| {
        // SAFETY: `rusage` is all integers, and `getrusage` writes only to it.
        let usage = unsafe {
            let mut usage = std::mem::zeroed::<libc::rusage>();
            assert_eq!(libc::getrusage(whose, &mut usage), 0);
            usage
        };
        seconds(usage.ru_utime) + seconds(usage.ru_stime)
    };
    used(libc::RUSAGE_SELF) + used(libc::RUSAGE_CHILDREN)
}

/// The seconds of wall time and of CPU time that `work` takes.
fn time(work: impl FnOnce()) -> [f64; 2] {
    let (start, cpu) = (Instant::now(), cpu_seconds());
    work();
    [start.elapsed().as_secs_f64(), cpu_seconds() - cpu]
}

fn medians(rounds: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|clock| {
        let mut seconds: Vec<_> = rounds.iter().map(|round| round[clock]).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    })
}

fn count(path: &str, flags: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tallymill"));
    command.args(["count", "-q", "--memory", "256M", path]).args(flags.split(' ')).stdout(Stdio::null());
    assert!(command.status().expect("the command starts").success());
}

fn segment(mut text: &str) {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for left in (1..=threads).rev() {
            let share;
            (share, text) = text.split_at(text.ceil_char_boundary(text.len() / left));
            let segmenter = WordSegmenter::new_dictionary(Default::default());
            scope.spawn(move || black_box(segmenter.segment_str(share).count()));
        }
    });
}

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if paths.is_empty() {
        eprintln!("usage: cargo bench --bench tokens -- FILE...");
    }
    for path in paths {
        let text = std::fs::read(&path).unwrap_or_else(|cause| panic!("cannot read {path}: {cause}"));
        let text = String::from_utf8_lossy(&text);
        // The jobs take turns, so that a slow spell of the machine falls on all of them.
        let (mut bare, mut jobs) = (Vec::new(), FLAGS.map(|_| Vec::new()));
        for _ in 0..ROUNDS {
            bare.push(time(|| segment(&text)));
            for (flags, rounds) in FLAGS.iter().zip(&mut jobs) {
                rounds.push(time(|| count(&path, flags)));
            }
        }
        let (bare, default) = (medians(&bare), medians(&jobs[0]));
        let row = |name: &str, [wall, cpu]: [f64; 2]| {
            let against = |other: [f64; 2]| format!("{:.2}x / {:.2}x", wall / other[0], cpu / other[1]);
            println!("| {name} | {wall:.3} / {cpu:.3} | {} | {} |", against(default), against(bare));
        };
        println!("\n{path}: {} MB; wall time / CPU time, medians of {ROUNDS}\n", text.len() / 1_000_000);
        println!("| Job | Seconds | Against the default | Against the segmenter |\n|---|---|---|---|");
        row("The bare segmenter", bare);
        for (flags, rounds) in FLAGS.iter().zip(&jobs) {
            row(&format!("`{flags}`"), medians(rounds));
        }
    }
}

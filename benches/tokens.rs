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

fn median_seconds(mut work: impl FnMut()) -> f64 {
    let mut times = [(); ROUNDS].map(|()| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort();
    times[ROUNDS / 2].as_secs_f64()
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
        let bare = median_seconds(|| segment(&text));
        println!("\n{path}: {} MB, which the bare segmenter takes {bare:.3} s for\n", text.len() / 1_000_000);
        println!("| Flags | Seconds | Against the default | Against the segmenter |\n|---|---|---|---|");
        let times = FLAGS.map(|flags| median_seconds(|| count(&path, flags)));
        for (flags, seconds) in FLAGS.iter().zip(times) {
            println!("| `{flags}` | {seconds:.3} | {:.2}x | {:.2}x |", seconds / times[0], seconds / bare);
        }
    }
}

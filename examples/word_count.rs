//! Counts words: `cargo run --release --example word_count FILE...`

use std::io::Write;

use tallymill::tokenize::Scanner;
use tallymill::{Chunk, Emitter, Input, Job, Mapper, Result, Settings, Sum};

#[derive(Clone, Default)]
struct Words(Scanner);

impl Mapper<u64> for Words {
    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<u64>) -> Result<()> {
        self.0.whitespace(chunk.text, |words| out.emit_all(chunk.text, words, 1))
    }
}

fn main() -> Result<()> {
    let job = Job::new(Input::new(std::env::args_os().skip(1)), Settings::default());
    let job = job.mapper(Words::default()).combiner(Sum).reduce(|word, counts, out| {
        out.write_all(&word)?;
        Ok(writeln!(out, "\t{}", counts.sum::<u64>())?)
    });
    job.submit()?.wait().map(drop)
}

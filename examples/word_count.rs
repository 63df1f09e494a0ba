//! Counts words: `cargo run --release --example word_count FILE...`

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
        word.append_to(out.bytes());
        out.bytes().push(b'\t');
        out.push_number(counts.sum());
        out.bytes().push(b'\n');
        Ok(())
    });
    job.submit()?.wait().map(drop)
}

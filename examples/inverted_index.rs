//! Lists the files that hold each word: `cargo run --release --example inverted_index FILE...`
//!
//! There is no combiner, so the reducer gets every value of a key, as a stream.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use tallymill::tokenize::Scanner;
use tallymill::{Chunk, Emitter, Error, Input, Job, Mapper, Result, Settings};

/// Emits each word with the number of its file.
#[derive(Clone)]
struct Postings {
    /// In sorted order.
    files: Arc<[PathBuf]>,
    scanner: Scanner,
}

impl Mapper<usize> for Postings {
    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<usize>) -> Result<()> {
        let file = self.files.binary_search_by(|file| file.as_path().cmp(chunk.path));
        let file = file.map_err(|_| Error::task("name each file, and no folders or archives"))?;
        self.scanner.whitespace(chunk.text, |words| out.emit_all(chunk.text, words, file))
    }
}

fn main() -> Result<()> {
    let files: BTreeSet<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let files: Arc<[PathBuf]> = files.into_iter().collect();
    Job::new(Input::new(files.iter()), Settings::default())
        .mapper(Postings { files: files.clone(), scanner: Scanner::default() })
        .reduce(move |word, postings, out| {
            // A common word has more postings than memory holds, but they name few files.
            let mut holders = BTreeSet::new();
            holders.extend(postings);
            out.write_all(&word)?;
            for file in holders {
                write!(out, "\t{}", files[file].display())?;
            }
            Ok(writeln!(out)?)
        })
        .submit()?
        .wait()?;
    Ok(())
}

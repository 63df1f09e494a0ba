//! Counts more than fits in memory, and proves each answer as it streams out.
//!
//!     cargo bench --bench scale                 # 0.5 and 5 GB at 64 MiB, then 32 GB at 256 MiB
//!     cargo bench --bench scale -- 100 2000 1G  # gigabytes, millions of distinct keys, and the cap
//!
//! The input is piped in and never stored. The runs need about half its size in `TMPDIR`.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use tallymill::Size;
use tallymill::generate::{Corpus, Kind};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A key and the blank behind it.
const KEY_BYTES: u64 = 16;

/// The corpus goes through its `distinct` keys again and again, so a key's position tells its count.
fn check(output: impl Read, corpus: &Corpus, distinct: u64) -> Result<()> {
    let (mut output, tokens) = (BufReader::with_capacity(1 << 20, output), corpus.size / KEY_BYTES);
    let (mut line, mut previous, mut rows, mut total) = (Vec::new(), Vec::new(), 0, 0);
    while output.read_until(b'\n', &mut line)? > 0 {
        let (key, count) = line.split_at(KEY_BYTES as usize - 1);
        let count: u64 = str::from_utf8(count)?.trim_ascii().parse()?;
        let position = corpus.position_of(key).filter(|&position| position < distinct);
        assert_eq!(position.map(|position| (tokens - position).div_ceil(distinct)), Some(count));
        assert!(previous.get(..key.len()) < Some(key), "the keys are out of order");
        (rows, total) = (rows + 1, total + count);
        std::mem::swap(&mut line, &mut previous);
        line.clear();
    }
    assert_eq!((rows, total), (distinct, tokens));
    Ok(())
}

fn count(size: u64, distinct: u64, memory: &str) -> Result<f64> {
    let corpus = Corpus { vocabulary: Some(distinct), ..Corpus::new(Kind::Unique, size) };
    let (figures, start) = (tempfile::NamedTempFile::new()?.into_temp_path(), Instant::now());
    let mut command = Command::new(env!("CARGO_BIN_EXE_tallymill"));
    command.args(["count", "--memory", memory, "--stats"]).arg(&figures);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = child.stdin.take().ok_or("no pipe")?;
    corpus.for_each_piece(|piece| Ok(input.write_all(piece)?))?;
    drop(input);
    check(child.stdout.take().ok_or("no pipe")?, &corpus, distinct)?;
    assert!(child.wait()?.success());

    let seconds = start.elapsed().as_secs_f64();
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(&figures)?)?;
    let figure = |name: &str| stats[name].as_u64().ok_or("a figure is missing");
    assert!(figure("peak_memory_bytes")? <= memory.parse::<Size>()?.0, "over the cap");
    println!(
        "{} GB, {distinct} keys, --memory {memory}: exact in {seconds:.1} s; peak memory {}; {} runs; {} passes; \
         temp space {:.2}x the input",
        size as f64 / 1e9,
        Size(figure("peak_memory_bytes")?),
        figure("runs")?,
        figure("merge_passes")?,
        figure("peak_temp_bytes")? as f64 / size as f64,
    );
    Ok(seconds)
}

fn main() -> Result<()> {
    const GB: u64 = 1_000_000_000;
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [size, distinct, memory] = &arguments[..] {
        return count(size.parse::<u64>()? * GB, distinct.parse::<u64>()? * 1_000_000, memory).map(drop);
    }
    let [small, large] = [GB / 2, 5 * GB].map(|size| count(size, size / KEY_BYTES, "64M"));
    println!("ten times the input took {:.1} times as long", large? / small?);
    count(32 * GB, 600_000_000, "256M").map(drop)
}

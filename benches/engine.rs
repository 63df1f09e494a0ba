//! Times each part of the engine on one thread: tokenizer, table, sort, run and merge.
//!
//!     cargo bench --bench engine

use std::hint::black_box;
use std::time::{Duration, Instant};

use tallymill::generate::{Corpus, Kind};
use tallymill::jobs::{Count, Report};
use tallymill::tokenize::Scanner;
use tallymill::{Codec, Input, Output, Result, Settings, Sorter, Sum, Text};

const SIZE: u64 = 200_000_000;

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    work().map(|result| (result, start.elapsed()))
}

fn show(kind: Kind, part: &str, time: Duration, count: u64, unit: &str) {
    println!("{kind:7}{part:16}{:7.1} ns for each {unit}", time.as_nanos() as f64 / count as f64);
}

fn in_memory(kind: Kind, text: Text<'_>) -> Result<()> {
    let (mut scanner, mut tokens, mut keys) = (Scanner::default(), 0, 0);
    let ((), scanning) = timed(|| {
        scanner.whitespace(text, |spans| {
            tokens += black_box(spans).len() as u64;
            Ok(())
        })
    })?;
    show(kind, "tokenizer", scanning, tokens, "token");

    let sorter =
        Sorter::new(Settings { memory: Some(2 << 30), threads: Some(1), ..Settings::default() }, Sum)?;
    let mut writer = sorter.writer();
    let ((), filling) = timed(|| scanner.whitespace(text, |spans| writer.emit_all(text, spans, 1u64)))?;
    show(kind, "table", filling.saturating_sub(scanning), tokens, "token");

    writer.finish()?;
    let (mut sorted, sorting) = timed(|| sorter.finish())?;
    while sorted.next()?.is_some() {
        keys += 1;
    }
    show(kind, "sort", sorting, keys, "key");
    Ok(())
}

fn spilling(kind: Kind, text: &[u8]) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    for codec in [Codec::None, Codec::Lz4, Codec::default(), Codec::Deflate(1)] {
        let report = Report { output: Output::file("/dev/null"), ..Report::default() };
        let settings = Settings { memory: Some(32 << 20), threads: Some(1), codec, ..Settings::default() };
        let stats = Count { report, ..Count::new(Input::new([file.path()])) }.submit(settings)?.wait()?;
        show(kind, &format!("run, {codec}"), stats.spill_time, stats.spilled_entries, "entry, with its sort");
        show(kind, &format!("merge, {codec}"), stats.merge_time, stats.merged_entries, "entry");
    }
    Ok(())
}

fn main() -> Result<()> {
    for kind in [Kind::Zipf, Kind::Unique, Kind::Urls] {
        let mut text = Corpus::new(kind, SIZE).to_vec()?;
        let text = Text::pad(&mut text);
        in_memory(kind, text)?;
        spilling(kind, &text)?;
    }
    Ok(())
}

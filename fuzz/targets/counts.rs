//! The count files that `merge` reads.

#![no_main]

use std::fs;
use std::path::Path;

use tallymill::jobs::{Format, Merge, Report};
use tallymill::{Input, Output, Result, Settings};

fn merge(from: &Path, to: &Path, format: Format) -> Result<Vec<u8>> {
    let report = Report { output: Output::file(to), format: Some(format), ..Report::default() };
    let settings = Settings { memory: Some(16 << 20), threads: Some(1), ..Settings::default() };
    Merge { report, ..Merge::new(Input::counts([from])) }.submit(settings)?.wait()?;
    Ok(fs::read(to)?)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let name = if bytes.len().is_multiple_of(2) { "in.csv" } else { "in" };
    let [input, between, output] = [name, "between", "out"].map(|name| folder.path().join(name));
    fs::write(&input, bytes).unwrap();
    let Ok(table) = merge(&input, &output, Format::Jsonl) else { return };
    for format in [Format::Csv, Format::Jsonl, Format::Parquet] {
        match merge(&input, &between, format) {
            // Formats that hold only UTF-8 have the input repaired first.
            Err(error) if format == Format::Csv && error.to_string().contains("is not UTF-8") => continue,
            written => drop(written.unwrap()),
        }
        let again = merge(&between, &output, Format::Jsonl).unwrap();
        assert!(again == table, "{format:?} does not read back as it was written");
    }
});

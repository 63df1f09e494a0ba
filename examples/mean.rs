//! The mean for each name in lines of `name;number`: `cargo run --release --example mean FILE...`
//!
//! Means cannot be combined, so the value is a sum and a count, and the reducer divides.

use std::io::Write;

use tallymill::{Error, Input, Job, Result, Settings};

fn parse(line: &[u8]) -> Option<(&str, f64)> {
    let (name, number) = str::from_utf8(line).ok()?.rsplit_once(';')?;
    Some((name, number.trim().parse().ok()?))
}

fn main() -> Result<()> {
    Job::new(Input::new(std::env::args_os().skip(1)), Settings::default())
        .map(|line, out| match parse(&line) {
            Some((name, number)) => out.emit(name, (number, 1)),
            None if line.trim_ascii().is_empty() => Ok(()),
            None => Err(Error::task(format_args!("'{}' is not name;number", line.escape_ascii()))),
        })
        .combiner(|total: &mut (f64, u64), (sum, count)| *total = (total.0 + sum, total.1 + count))
        .reduce(|name, totals, out| {
            out.write_all(&name)?;
            for (sum, count) in totals {
                writeln!(out, "\t{:.3}", sum / count as f64)?;
            }
            Ok(())
        })
        .submit()?
        .wait_for_completion(Some(&mut std::io::stderr()))?;
    Ok(())
}

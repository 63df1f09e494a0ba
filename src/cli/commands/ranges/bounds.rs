//! Sampling positions, and choosing bounds among them.
//!
//! A sample is itself a table: each position has for its count the number of rows that it stands for.

use std::fs;
use std::io::{BufRead, Write};
use std::num::NonZero;
use std::path::Path;

use tallymill::{Error, Result};

use super::table::Table;
use super::{read_failed, write_failed};

/// The start of a position divides rows as well as all of it, unless very many share this much.
const LONGEST: usize = 1024;

pub fn sample(mut table: Table<impl BufRead>, least: NonZero<u32>, out: &mut impl Write) -> Result<()> {
    let (mut taken, mut position) = (Vec::new(), Vec::new());
    let (mut rows, mut stride) = (0u64, 1);
    while table.advance()? {
        if rows & (stride - 1) == 0 {
            if taken.len() == 2 * least.get() as usize {
                (taken, stride) = (taken.into_iter().step_by(2).collect(), 2 * stride);
            }
            table.position(&mut position)?;
            taken.push(position[..position.len().min(LONGEST)].to_vec());
        }
        rows += 1;
    }
    for (position, first) in taken.iter().zip((0..).step_by(stride as usize)) {
        let weight = stride.min(rows - first);
        out.write_all(position).and_then(|()| writeln!(out, "\t{weight}")).map_err(write_failed)?;
    }
    Ok(())
}

/// Writes the first position of each part but the first, a line each. Without a sample there is one part.
pub fn choose(samples: impl BufRead, parts: NonZero<u32>, out: &mut impl Write) -> Result<()> {
    let mut weighed = Vec::new();
    for (line, number) in samples.split(b'\n').zip(1..) {
        let mut position = line.map_err(read_failed)?;
        let weight = memchr::memrchr(b'\t', &position).and_then(|tab| {
            str::from_utf8(&position.split_off(tab)[1..]).ok()?.parse::<u64>().ok().map(u128::from)
        });
        let fault = || Error::data("this is not a sample").at(format_args!("standard input, line {number}"));
        weighed.push((position, weight.ok_or_else(fault)?));
    }
    weighed.sort_unstable();
    let total: u128 = weighed.iter().map(|(_, weight)| weight).sum();
    let (parts, mut part, mut before) = (u128::from(parts.get()), 1, 0);
    for (position, weight) in weighed {
        if part < parts && before * parts >= total * part {
            out.write_all(&position).and_then(|()| out.write_all(b"\n")).map_err(write_failed)?;
            part += 1;
        }
        before += weight;
    }
    Ok(())
}

pub fn read(path: &Path) -> Result<Vec<Vec<u8>>> {
    let text = fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    let bounds: Vec<_> =
        text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n")).collect();
    if bounds.contains(&None) || !bounds.is_sorted() {
        return Err(Error::data("these are not bounds from `ranges choose`").at(path.display()));
    }
    Ok(bounds.into_iter().flatten().map(<[u8]>::to_vec).collect())
}

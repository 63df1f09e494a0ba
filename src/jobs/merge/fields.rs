//! Rows that come already divided into fields, as those of Parquet do.

use super::agreement::Agreement;
use super::number;
use crate::tokenize::{Buffer, Repair};
use crate::{Boundary, Chunk, Context, Emitter, Error, Records, Result};

/// The ends of the fields of `chunk`, unless it is part of a text file, which is one record of one field.
pub fn of<'a>(chunk: &Chunk<'a>) -> Option<&'a [Boundary]> {
    match chunk.records {
        Records::Listed(ends @ [Boundary { ends_record: false, .. }, ..]) => Some(ends),
        _ => None,
    }
}

/// Emits each row, which is a token, a count and perhaps docs. With `repaired`, tokens are made valid text.
pub fn read(
    chunk: &Chunk<'_>,
    ends: &[Boundary],
    mut repaired: Option<&mut Buffer>,
    agreement: &mut Agreement,
    context: &Context,
    out: &mut Emitter<(u64, u64)>,
) -> Result<()> {
    repaired.take_if(|_| simdutf8::basic::from_utf8(&chunk.text).is_ok());
    let mut start = 0;
    for row in ends.split_inclusive(|boundary| boundary.ends_record) {
        let row_start = start;
        let mut cells = row.iter().map(|boundary| {
            let end = boundary.end as usize;
            let cell = chunk.text.slice(std::mem::replace(&mut start, end)..end);
            cell.slice(0..cell.len() - usize::from(cell.ends_with(b"\n")))
        });
        let mut parse = || {
            let (token, count) =
                cells.next().zip(cells.next()).ok_or_else(|| Error::data("a row has no count"))?;
            let docs = cells.next().map(|docs| number::parse(&docs, "docs")).transpose()?;
            agreement.check(chunk.path, docs.is_some(), context)?;
            Result::<_>::Ok((token, (number::parse(&count, "count")?, docs.unwrap_or(0))))
        };
        let (token, numbers) = parse().map_err(|error| error.at(chunk.place(row_start)))?;
        let token = repaired.as_mut().map_or(Ok(token), |buffer| Repair::Unicode.apply(token, buffer))?;
        out.emit(token.bytes(), numbers)?;
    }
    Ok(())
}

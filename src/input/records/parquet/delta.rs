//! Checks the counts within a page of delta-coded strings. The crate allocates whatever they say, and an
//! allocation that fails ends the process.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use crate::base::varint;

/// Whether no list of lengths in `page` is longer than the page says that it has values.
pub fn is_sound(page: &Page, column: &ColumnDescriptor) -> bool {
    let lists = match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return true,
    };
    let most = page.num_values().into();
    after_levels(page, column)
        .is_some_and(|mut rest| (0..lists).all(|_| skip_list(&mut rest, most).is_some()))
}

fn after_levels<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<&'a [u8]> {
    let mut rest = &page.buffer()[..];
    match *page {
        Page::DataPage { rep_level_encoding, def_level_encoding, num_values, .. } => {
            let levels =
                [(column.max_rep_level(), rep_level_encoding), (column.max_def_level(), def_level_encoding)];
            for (highest, encoding) in levels.into_iter().filter(|&(highest, _)| highest > 0) {
                let length = match encoding {
                    Encoding::RLE => 4 + u32::from_le_bytes(*rest.first_chunk()?) as usize,
                    _ => (num_values as usize * (highest.ilog2() as usize + 1)).div_ceil(8),
                };
                rest = rest.get(length..)?;
            }
            Some(rest)
        }
        Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
            rest.get(rep_levels_byte_len as usize + def_levels_byte_len as usize..)
        }
        Page::DictionaryPage { .. } => None,
    }
}

/// Takes a list of at most `most` bit-packed deltas off the front of `bytes`.
fn skip_list(bytes: &mut &[u8], most: u64) -> Option<()> {
    let [block, parts, count, _first] = [(); 4].map(|()| varint::take(bytes));
    let in_part = block?.checked_div(parts?).filter(|&values| values > 0)?;
    let mut left = count.filter(|&count| count <= most)?.saturating_sub(1);
    while left > 0 {
        let _least_delta = varint::take(bytes)?;
        for &width in bytes.split_off(..usize::try_from(parts?).ok()?)? {
            // A part behind the last value has a width, but no bytes.
            if left > 0 {
                bytes.split_off(..usize::try_from(in_part.checked_mul(width.into())? / 8).ok()?)?;
            }
            left = left.saturating_sub(in_part);
        }
    }
    Some(())
}

//! Ways in for fuzzers, past the checksums that would stop them.

use std::sync::Arc;

use crate::base::error::Result;
use crate::contract::combiner::Sum;
use crate::merge::{Merger, Ranges};
use crate::run::{Mark, Shape, Source, Unpacker, read_index};

/// Reads `body` as all of a manifest but its checksum. One that is accepted must survive being written again.
#[cfg(fuzzing)]
pub fn manifest(body: &[u8]) {
    use super::checkpoint::manifest::Manifest;

    if let Ok(manifest) = Manifest::decode(&[body, &crc32fast::hash(body).to_le_bytes()].concat()) {
        assert_eq!(Manifest::decode(&manifest.encode()), Ok(manifest));
    }
}

/// A run of the same bytes as its index and as two blocks.
struct Bytes(Vec<u8>);

impl Source for Bytes {
    fn shape(&self) -> Shape {
        Shape { entries: 1, raw_bytes: 1, longest_key: 200, largest_block: self.0.len() }
    }

    fn load(&self, position: u64, block: &mut Vec<u8>, _: &mut Unpacker) -> Result<Option<u64>> {
        block.clone_from(&self.0);
        Ok((position < 2).then(|| position + 1))
    }

    fn marks(&self, _: u64, marks: &mut Vec<Mark>, _: &mut Unpacker) -> Result<Option<u64>> {
        read_index(&self.0, 0, marks);
        Ok(None)
    }
}

/// Merges the parts of `bytes` between each 0xfe as runs.
pub fn runs(bytes: &[u8]) -> Result<()> {
    let parts = bytes.splitn(5, |&byte| byte == 0xfe);
    let sources: Vec<_> = parts.map(|part| Arc::new(Bytes(part.to_vec())) as Arc<dyn Source>).collect();
    let (mut ranges, mut merger) = (Ranges::new(&sources, 1)?, Merger::<u64>::new(&sources));
    while let Some(range) = ranges.next()? {
        merger.open(&range)?;
        while merger.next(&Sum)?.is_some() {}
    }
    Ok(())
}

#[test]
fn marks_whose_sizes_overflow_end_in_an_error() {
    let mut index = Vec::new();
    for number in [9, 0, u64::MAX, 0, 1, u64::MAX, 0] {
        crate::base::varint::put(&mut index, number);
    }
    let ranges = [Arc::new(Bytes(index.clone())) as Arc<dyn Source>];
    assert!(Ranges::new(&ranges, 1).unwrap().next().unwrap().is_some_and(|range| range.upper.is_none()));
    assert_eq!(runs(&index).unwrap_err().to_string(), "a run holds a malformed entry");
}

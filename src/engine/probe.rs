//! Ways in for fuzzers, past the checksums that would stop them.

use std::sync::Arc;

use super::checkpoint::manifest::Manifest;
use crate::base::error::Result;
use crate::contract::combiner::Sum;
use crate::merge::{Merger, Ranges};
use crate::run::{Mark, Shape, Source, Unpacker, read_index};

/// Reads `body` as all of a manifest but its checksum. One that is accepted must survive being written again.
pub fn manifest(body: &[u8]) {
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

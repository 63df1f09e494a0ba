//! Sorted entries as blocks, on disk or in memory. `docs/formats.md` describes the bytes.

mod frame;
mod segment;
mod store;
mod stored;

pub use frame::Unpacker;
pub use segment::Segments;
#[cfg(any(test, fuzzing))]
pub use segment::read_index;
pub use store::{RunWriter, Store};
pub use stored::Run;

use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, dispatch};
use crate::base::text::Text;
use crate::base::varint;

/// The most bytes of a key that a [`Mark`] holds.
const MARK_BYTES: usize = 255;

/// Sorted entries that a merge reads, a block at a time. The first block is at position 0.
pub trait Source: Send + Sync {
    fn shape(&self) -> Shape;

    /// Replaces `block` with the first at or after `position`, and returns the position after it.
    fn load(&self, position: u64, block: &mut Vec<u8>, unpacker: &mut Unpacker) -> Result<Option<u64>>;

    /// Appends the marks of the stretch at `position`, and returns the position of the next stretch.
    fn marks(&self, position: u64, marks: &mut Vec<Mark>, unpacker: &mut Unpacker) -> Result<Option<u64>>;

    /// Nothing before `position` will be read again.
    fn release(&self, _position: u64) {}
}

/// What a merge must know of a source to plan its memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub entries: u64,
    /// The bytes of its blocks before compression.
    pub raw_bytes: u64,
    pub longest_key: usize,
    pub largest_block: usize,
}

/// A place where a merge can start: all keys before `position` are less than `key`, and no later one is.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub key: Vec<u8>,
    pub position: u64,
    /// The bytes of the block there, before compression.
    pub raw_bytes: u64,
}

impl Mark {
    /// The mark of a block whose `first` key shares `shared` bytes with the key before it, if a short one exists.
    pub fn new(first: &[u8], shared: usize, position: u64, raw_bytes: u64) -> Option<Self> {
        let key = &first[..first.len().min(MARK_BYTES)];
        (shared < key.len()).then(|| Self { key: key.to_vec(), position, raw_bytes })
    }
}

/// Appends the front-coded `key` of an entry, which its encoded value must follow.
#[inline(always)]
pub fn put_key(block: &mut Vec<u8>, key: Text<'_>, shared: usize) {
    let suffix = key.slice(shared..key.len());
    if shared | suffix.len() < 0x80 {
        block.extend_from_slice(&[shared as u8, suffix.len() as u8]);
    } else {
        varint::put(block, shared as u64);
        varint::put(block, suffix.len() as u64);
    }
    suffix.append_to(block);
}

/// Takes the shared length and the suffix length of an entry off the front of `block`.
#[inline(always)]
pub fn take_lengths(block: &mut &[u8]) -> Option<(usize, usize)> {
    if let [shared @ ..0x80, suffix @ ..0x80, rest @ ..] = *block {
        *block = rest;
        return Some((usize::from(*shared), usize::from(*suffix)));
    }
    let mut length = || u32::try_from(varint::take(block)?).ok().map(|length| length as usize);
    Some((length()?, length()?))
}

/// How many leading bytes two keys share, for code outside a kernel.
pub fn shared_prefix(left: Text<'_>, right: Text<'_>) -> usize {
    struct Shared<'a>(Text<'a>, Text<'a>);

    impl Kernel for Shared<'_> {
        type Output = usize;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> usize {
            simd.shared_prefix(self.0, self.1)
        }
    }
    dispatch(Shared(left, right))
}

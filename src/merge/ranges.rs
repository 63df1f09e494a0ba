//! Cutting a merge into ranges of keys, by merging the marks of its sources as it goes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::run::{Mark, Source, Unpacker};

/// The keys from `lower` up to, and without, `upper`.
pub struct KeyRange {
    pub lower: Vec<u8>,
    pub upper: Option<Vec<u8>>,
    /// For each source, a position with no key of the range before it.
    pub starts: Vec<u64>,
}

impl KeyRange {
    pub fn everything(sources: usize) -> Self {
        Self { lower: Vec::new(), upper: None, starts: vec![0; sources] }
    }
}

pub struct Ranges<'a> {
    sources: &'a [Arc<dyn Source>],
    /// The bytes of blocks in a range.
    size: u64,
    /// For each source, its unread marks with the next one last, and where to find more.
    unread: Vec<(Vec<Mark>, Option<u64>)>,
    heap: BinaryHeap<Reverse<(Mark, usize)>>,
    next: Option<KeyRange>,
    unpacker: Unpacker,
}

impl<'a> Ranges<'a> {
    pub fn new(sources: &'a [Arc<dyn Source>], size: u64) -> Result<Self> {
        let unread = sources.iter().map(|_| (Vec::new(), Some(0))).collect();
        let next = Some(KeyRange::everything(sources.len()));
        let mut ranges =
            Self { sources, size, unread, heap: BinaryHeap::new(), next, unpacker: Unpacker::default() };
        (0..sources.len()).try_for_each(|source| ranges.refill(source))?;
        Ok(ranges)
    }

    fn refill(&mut self, source: usize) -> Result<()> {
        let (marks, more) = &mut self.unread[source];
        while let Some(position) = more.filter(|_| marks.is_empty()) {
            *more = self.sources[source].marks(position, marks, &mut self.unpacker)?;
            marks.reverse();
        }
        self.heap.extend(marks.pop().map(|mark| Reverse((mark, source))));
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<KeyRange>> {
        let Some(mut range) = self.next.take() else { return Ok(None) };
        let (mut starts, mut bytes) = (range.starts.clone(), 0);
        while let Some(Reverse((mark, source))) = self.heap.pop() {
            self.refill(source)?;
            starts[source] = mark.position;
            bytes = mark.raw_bytes.saturating_add(bytes);
            if bytes >= self.size && mark.key > range.lower {
                range.upper = Some(mark.key.clone());
                self.next = Some(KeyRange { lower: mark.key, upper: None, starts });
                break;
            }
        }
        Ok(Some(range))
    }
}

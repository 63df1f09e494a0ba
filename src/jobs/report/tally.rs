//! The numbers that stand beside a key.

use crate::{Context, Value};

/// Whether a table has a `docs` column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Docs {
    Absent,
    Present,
    /// Only the input can tell: it has one if this counter is above zero once the input has been read.
    IfCounted(&'static str),
}

impl Docs {
    pub fn present(self, context: &Context) -> bool {
        match self {
            Self::IfCounted(name) => context.counter(name).get() > 0,
            known => known == Self::Present,
        }
    }
}

/// A count, or a count and the number of records that hold the key.
pub trait Tally: Value + Copy {
    const DOCS: bool;

    /// Drops `docs` if it has no place for them.
    fn new(count: u64, docs: u64) -> Self;

    fn count(self) -> u64;

    fn docs(self) -> Option<u64>;
}

impl Tally for u64 {
    const DOCS: bool = false;

    #[inline(always)]
    fn new(count: u64, _: u64) -> Self {
        count
    }

    #[inline(always)]
    fn count(self) -> u64 {
        self
    }

    #[inline(always)]
    fn docs(self) -> Option<u64> {
        None
    }
}

impl Tally for (u64, u64) {
    const DOCS: bool = true;

    #[inline(always)]
    fn new(count: u64, docs: u64) -> Self {
        (count, docs)
    }

    #[inline(always)]
    fn count(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn docs(self) -> Option<u64> {
        Some(self.1)
    }
}

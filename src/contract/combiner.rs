//! Folding the values of equal keys together, early and often.

use crate::base::error::{Error, Result};

/// Folds two values of one key into one. It runs in any order and any number of times, so it must be
/// associative and commutative.
pub trait Combiner<V>: Send + Sync + 'static {
    /// False for [`Uncombined`] alone.
    #[doc(hidden)]
    const COMBINES: bool = true;

    /// Folds `other` into `total`.
    fn combine(&self, total: &mut V, other: V) -> Result<()>;
}

impl<V, F: Fn(&mut V, V) + Send + Sync + 'static> Combiner<V> for F {
    #[inline(always)]
    fn combine(&self, total: &mut V, other: V) -> Result<()> {
        self(total, other);
        Ok(())
    }
}

/// No combiner: every value reaches the reducer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uncombined;

impl<V> Combiner<V> for Uncombined {
    const COMBINES: bool = false;

    fn combine(&self, _: &mut V, _: V) -> Result<()> {
        Err(Error::task("this job has no combiner"))
    }
}

/// Adds counts, or pairs of counts. A sum past 64 bits is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

#[cold]
fn overflow() -> Error {
    Error::data("overflow: a count does not fit 64 bits")
}

impl Combiner<u64> for Sum {
    #[inline(always)]
    fn combine(&self, total: &mut u64, other: u64) -> Result<()> {
        *total = total.checked_add(other).ok_or_else(overflow)?;
        Ok(())
    }
}

impl Combiner<(u64, u64)> for Sum {
    #[inline(always)]
    fn combine(&self, total: &mut (u64, u64), other: (u64, u64)) -> Result<()> {
        self.combine(&mut total.0, other.0)?;
        self.combine(&mut total.1, other.1)
    }
}

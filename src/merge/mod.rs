//! The k-way merge: sorted sources in, each key once with its values out.

mod code;
mod cursor;
mod ordered;
pub mod plan;
mod ranges;
mod tree;

use std::sync::Arc;

pub use code::MOST_SOURCES;
pub use ordered::OrderedWriter;
pub use ranges::{KeyRange, Ranges};
use tree::Tree;

use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, dispatch};
use crate::base::text::{OwnedText, Text};
use crate::contract::combiner::Combiner;
use crate::contract::reducer::{Reducer, Rows, Values};
use crate::contract::value::Value;
use crate::run::Source;

/// Keys reduced between two looks at the rest of the job.
const STRIDE: u64 = 8192;

/// One thread's merge.
pub struct Merger<V> {
    tree: Tree<V>,
    /// The key taken last, which outlives its cursor's next move.
    key: OwnedText,
}

/// What a call of [`Merger::reduce`] did.
#[derive(Default)]
pub struct Reduced {
    pub keys: u64,
    pub entries: u64,
}

impl<V: Value> Merger<V> {
    pub fn new(sources: &[Arc<dyn Source>]) -> Self {
        let longest = sources.iter().map(|source| source.shape().longest_key).max().unwrap_or(0);
        Self { tree: Tree::new(sources), key: OwnedText::with_room(longest) }
    }

    pub fn open(&mut self, range: &KeyRange) -> Result<()> {
        self.tree.open(range)
    }

    /// Reduces some more keys of the range; none once it is over.
    pub fn reduce<C: Combiner<V>, R: Reducer<V>>(
        &mut self,
        combiner: &C,
        reducer: &mut R,
        rows: &mut Rows<'_>,
    ) -> Result<Reduced> {
        dispatch(Reduce { merger: self, combiner, reducer, rows })
    }

    /// The next key of the range with its combined value; without a combiner, with one of its values.
    pub fn next<C: Combiner<V>>(&mut self, combiner: &C) -> Result<Option<(Text<'_>, V)>> {
        let value = dispatch(Take { merger: self, combiner })?;
        Ok(value.map(|value| (self.key.text(), value)))
    }

    #[inline(always)]
    fn take<S: Simd, C: Combiner<V>>(
        &mut self,
        simd: S,
        combiner: &C,
        entries: &mut u64,
    ) -> Result<Option<V>> {
        let Some(key) = self.tree.key() else { return Ok(None) };
        self.key.splice(0, key).expect("no cursor has more room");
        let mut total = None;
        loop {
            let value = self.tree.pop(simd)?;
            *entries += 1;
            match &mut total {
                Some(total) => combiner.combine(total, value)?,
                none => *none = Some(value),
            }
            if !(C::COMBINES && self.tree.repeats()) {
                return Ok(total);
            }
        }
    }
}

struct Take<'a, V, C> {
    merger: &'a mut Merger<V>,
    combiner: &'a C,
}

impl<V: Value, C: Combiner<V>> Kernel for Take<'_, V, C> {
    type Output = Result<Option<V>>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        self.merger.take(simd, self.combiner, &mut 0)
    }
}

struct Pop<'a, V>(&'a mut Tree<V>);

impl<V: Value> Kernel for Pop<'_, V> {
    type Output = Result<V>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<V> {
        self.0.pop(simd)
    }
}

struct Reduce<'a, 'b, V, C, R> {
    merger: &'a mut Merger<V>,
    combiner: &'a C,
    reducer: &'a mut R,
    rows: &'a mut Rows<'b>,
}

impl<V: Value, C: Combiner<V>, R: Reducer<V>> Kernel for Reduce<'_, '_, V, C, R> {
    type Output = Result<Reduced>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { merger, combiner, reducer, rows } = self;
        let mut done = Reduced::default();
        while done.keys < STRIDE
            && let first @ Some(_) = merger.take(simd, combiner, &mut done.entries)?
        {
            let key = merger.key.text();
            if !C::COMBINES && merger.tree.repeats() {
                done.entries += stream(&mut merger.tree, |rest| {
                    reducer.reduce(key, Values { first, rest: Some(rest) }, rows)
                })?;
            } else {
                reducer.reduce(key, Values { first, rest: None }, rows)?;
            }
            rows.end_row()?;
            done.keys += 1;
        }
        Ok(done)
    }
}

/// Lets `read` pull the other values of the key taken last, skips those it leaves, and returns their number.
fn stream<V: Value>(
    tree: &mut Tree<V>,
    read: impl FnOnce(&mut dyn FnMut() -> Option<V>) -> Result<()>,
) -> Result<u64> {
    let (mut count, mut failure) = (0, None);
    let mut next = || {
        if failure.is_some() || !tree.repeats() {
            return None;
        }
        count += 1;
        dispatch(Pop(tree)).map_err(|error| failure = Some(error)).ok()
    };
    let result = read(&mut next);
    while result.is_ok() && next().is_some() {}
    failure.map_or(result.map(|()| count), Err)
}

//! The loser tree.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::code::Code;
use super::cursor::Cursor;
use super::ranges::KeyRange;
use crate::base::error::Result;
use crate::base::simd::{Kernel, Simd, dispatch};
use crate::base::text::Text;
use crate::contract::value::Value;
use crate::run::{Source, Unpacker};

/// Merges sources within a range of keys.
///
/// The range's upper bound takes part as source 0, which wins ties, so the merge is over when that wins and no
/// key is ever compared with the bound on its own.
pub struct Tree<V> {
    cursors: Vec<Cursor<V>>,
    /// The loser at each node, coded relative to the winner there. The root is 1, and the leaves are not stored.
    losers: Vec<Code>,
    winner: Code,
    unpacker: Unpacker,
}

impl<V: Value> Tree<V> {
    pub fn new(sources: &[Arc<dyn Source>]) -> Self {
        let sources = std::iter::once(None).chain(sources.iter().cloned().map(Some));
        let cursors: Vec<_> =
            sources.enumerate().map(|(number, source)| Cursor::new(number, source)).collect();
        // Equally deep leaves make the climb to the root a loop that is never mispredicted.
        let losers = vec![Code::end(0); cursors.len().next_power_of_two()];
        Self { cursors, losers, winner: Code::end(0), unpacker: Unpacker::default() }
    }

    pub fn open(&mut self, range: &KeyRange) -> Result<()> {
        dispatch(Open { tree: self, range })
    }

    /// The smallest key left, unless the range is over.
    #[inline(always)]
    pub fn key(&self) -> Option<Text<'_>> {
        (self.winner.source() != 0).then(|| self.cursors[self.winner.source()].key())
    }

    /// Whether the smallest key left equals the last one taken.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.winner.is_repeat()
    }

    /// Takes the value of the smallest key.
    #[inline(always)]
    pub fn pop<S: Simd>(&mut self, simd: S) -> Result<V> {
        let source = self.winner.source();
        let cursor = &mut self.cursors[source];
        let value = cursor.value.take().expect("a cursor that wins stands at an entry");
        let mut code = cursor.advance(&mut self.unpacker)?;
        let losers = &mut self.losers[..];
        let mut node = (losers.len() + source) / 2;
        assert!(node < losers.len());
        while node > 0 {
            // SAFETY: `node` only falls.
            let loser = unsafe { losers.get_unchecked_mut(node) };
            (code, *loser) = play(simd, &self.cursors, code, *loser);
            node /= 2;
        }
        self.winner = code;
        Ok(value)
    }
}

/// The winner and the loser of two codes that are relative to the same key.
#[inline(always)]
fn play<S: Simd, V: Value>(simd: S, cursors: &[Cursor<V>], one: Code, two: Code) -> (Code, Code) {
    let (winner, loser) = one.order(two);
    if !one.ties(two) {
        return (winner, loser);
    }
    std::hint::cold_path();
    let Some(known) = winner.undecided_from() else {
        return (winner, if loser.is_end() { loser } else { Code::repeat(loser.source()) });
    };
    let (first, second) = (cursors[winner.source()].key(), cursors[loser.source()].key());
    // Only a malformed run can have a key that is shorter than its code says.
    let known = known.min(first.len()).min(second.len());
    let shared =
        known + simd.shared_prefix(first.slice(known..first.len()), second.slice(known..second.len()));
    let next =
        |key: Text<'_>| select_unpredictable(shared < key.len(), 1 + u32::from(key.load::<1>(shared)[0]), 0);
    let (winner, loser, key) =
        select_unpredictable(next(first) <= next(second), (winner, loser, second), (loser, winner, first));
    let source = loser.source();
    (winner, select_unpredictable(shared == key.len(), Code::repeat(source), Code::of(key, shared, source)))
}

struct Open<'a, V> {
    tree: &'a mut Tree<V>,
    range: &'a KeyRange,
}

impl<V: Value> Kernel for Open<'_, V> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { tree, range } = self;
        let mut lower = range.lower.clone();
        let (lower, leaves) = (Text::pad(&mut lower), tree.losers.len());
        let mut winners: Vec<_> = (0..2 * leaves).map(|node| Code::end(node % leaves)).collect();
        if let Some(upper) = &range.upper {
            winners[leaves] = tree.cursors[0].hold(upper);
        }
        for (index, &start) in range.starts.iter().enumerate() {
            winners[leaves + 1 + index] = tree.cursors[1 + index].seek(start, lower, &mut tree.unpacker)?;
        }
        for node in (1..leaves).rev() {
            (winners[node], tree.losers[node]) =
                play(simd, &tree.cursors, winners[2 * node], winners[2 * node + 1]);
        }
        tree.winner = winners[1];
        Ok(())
    }
}

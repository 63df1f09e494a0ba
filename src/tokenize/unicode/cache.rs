//! The library's answers for short pieces of text.

use super::library::Each;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::tokenize::buffer::Buffer;
use crate::tokenize::gather::Gather;

/// A piece and then its tokens, each behind a byte that gives its length, and a zero if there is room.
type Entry = [u8; 128];
const LONGEST_PIECE: usize = 62;

/// A cache of fixed size, in which each piece has one place and pushes out what was there.
pub(super) struct Cache {
    entries: Buffer<Entry>,
    capacity: usize,
    hasher: ahash::RandomState,
}

impl Cache {
    pub fn new(context: &Context) -> Self {
        let capacity = (8 * context.sizing().chunk_size / size_of::<Entry>()).next_power_of_two();
        Self { entries: Buffer::new(context.budget()), capacity, hasher: ahash::RandomState::new() }
    }

    /// Adds the tokens of `piece` to `out`, from memory or else by `find`. Neither it nor they are empty.
    pub fn tokens(
        &mut self,
        piece: &[u8],
        out: &mut Gather<'_>,
        find: impl FnOnce(&mut Each<'_>) -> Result<()>,
    ) -> Result<()> {
        if piece.len() > LONGEST_PIECE {
            return find(&mut |token| out.push(token));
        }
        self.entries.fill_to(self.capacity, [0; _])?;
        let entry = &mut self.entries[self.hasher.hash_one(piece) as usize & (self.capacity - 1)];
        let mut rest = &entry[..];
        let mut items = std::iter::from_fn(|| {
            let length = *rest.split_off_first().filter(|&&length| length > 0)?;
            rest.split_off(..length.into())
        });
        if items.next() == Some(piece) {
            return items.try_for_each(|token| out.push(token));
        }
        let (mut fresh, mut used): (Entry, _) = ([0; _], 0);
        let mut note = |item: &[u8]| {
            if let Some([length, bytes @ ..]) = fresh.get_mut(used..=used + item.len()) {
                *length = item.len() as u8;
                bytes.copy_from_slice(item);
            }
            used += item.len() + 1;
        };
        note(piece);
        find(&mut |token| {
            note(token);
            out.push(token)
        })?;
        if used <= fresh.len() {
            *entry = fresh;
        }
        Ok(())
    }
}

//! Turning sorted keys and their values into output.

use std::io;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::simd::prefetch;
use crate::base::text::Text;

/// Turns each key and its values into rows. Each thread works on a clone of its own.
///
/// A clone is given ranges of keys in ascending order. Rows reach the sink in key order all the same.
pub trait Reducer<V>: Clone + Send + 'static {
    /// Runs on each clone before its first key.
    fn setup(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Reduces one key. With a combiner there is one value; without, they come in no fixed order.
    fn reduce(&mut self, key: Text<'_>, values: Values<'_, V>, out: &mut Rows<'_>) -> Result<()>;

    /// Runs after each range: the next key that this clone sees may not be the next in the output.
    fn end_range(&mut self, _out: &mut Rows<'_>) -> Result<()> {
        Ok(())
    }

    /// Runs on each clone after its last key. What it writes follows the rows of all keys.
    fn cleanup(&mut self, _out: &mut Rows<'_>) -> Result<()> {
        Ok(())
    }
}

/// The values of one key, streamed from the merge, so they need not fit in memory. There is at least one.
pub struct Values<'a, V> {
    pub(crate) first: Option<V>,
    pub(crate) rest: Option<&'a mut dyn FnMut() -> Option<V>>,
}

impl<V> Iterator for Values<'_, V> {
    type Item = V;

    #[inline(always)]
    fn next(&mut self) -> Option<V> {
        if self.first.is_some() { self.first.take() } else { self.rest.as_mut()?() }
    }
}

/// Takes a reducer's output, and passes it to the sink in pieces.
///
/// A piece ends only at [`Rows::end_row`], after a call of `reduce`, or after a write through [`io::Write`].
pub struct Rows<'a> {
    bytes: Vec<u8>,
    piece_size: usize,
    pub(crate) range: usize,
    /// Takes a piece, and leaves an empty buffer in its place.
    pass_on: &'a mut dyn FnMut(&mut Vec<u8>) -> Result<()>,
}

impl<'a> Rows<'a> {
    /// Rows of your own. `pass_on` takes each piece that has reached `piece_size`, and leaves it empty.
    pub fn new(piece_size: usize, pass_on: &'a mut dyn FnMut(&mut Vec<u8>) -> Result<()>) -> Self {
        Self { bytes: Vec::new(), piece_size, range: 0, pass_on }
    }

    /// The number of the range of keys that is being reduced. A range of higher keys has a higher one.
    pub fn range(&self) -> usize {
        self.range
    }

    /// The piece so far, to append to.
    #[inline(always)]
    pub fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    /// Appends `number` in decimal.
    #[inline(always)]
    pub fn push_number(&mut self, number: u64) {
        if number < 10 {
            self.bytes.push(b'0' + number as u8);
        } else {
            self.bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        }
    }

    /// Allows the piece to end here. Call it between the rows of a key that has very many.
    #[inline(always)]
    pub fn end_row(&mut self) -> Result<()> {
        // A buffer that has waited its turn is out of the cache.
        prefetch(self.bytes.as_ptr_range().end.wrapping_add(1024));
        if self.bytes.len() < self.piece_size { Ok(()) } else { self.end_piece() }
    }

    pub(crate) fn end_piece(&mut self) -> Result<()> {
        if self.bytes.is_empty() { Ok(()) } else { (self.pass_on)(&mut self.bytes) }
    }
}

impl io::Write for Rows<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend_from_slice(bytes);
        self.end_row()?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

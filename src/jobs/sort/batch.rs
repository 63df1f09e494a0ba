//! The mapper that builds a key for each line.

use super::layout::{Layout, SLACK};
use crate::tokenize::{Buffer, Scanner};
use crate::{
    Chunk, Context, Cut, Emitter, Error, ErrorKind, Framing, Mapper, Result, Size, Span, Text, Value,
};

/// Keys go to the engine once they fill this much, while they are still in the cache.
const BATCH_BYTES: usize = 16 << 10;

/// Every line is part of a key. Where a record is a whole file, one mapper sees its lines in order.
pub(super) fn whole_lines() -> Framing {
    Framing { cut: Cut::KeyLine, keep_records_together: true, ..Framing::default() }
}

/// Where a line stands in the input. Positions ascend in input order.
pub(super) type Position = (u64, u64);

/// The position of the byte at `offset` in `chunk`.
#[inline(always)]
pub(super) fn position(chunk: &Chunk<'_>, offset: usize) -> Position {
    (chunk.split, chunk.offset + offset as u64)
}

/// One way to make keys and values of lines.
pub(super) trait Keying: Clone + Send + 'static {
    type Value: Value;

    /// Runs before the lines of each chunk.
    fn begin_chunk(&mut self, _chunk: &Chunk<'_>, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Appends the key of `line`, and leaves room for the padding behind it. Appending nothing drops the line.
    fn put(&mut self, layout: &Layout, line: Text<'_>, at: Position, key: &mut Buffer) -> Result<()>;

    /// Emits the `keys` that were put since the last call.
    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<Self::Value>) -> Result<()>;
}

/// Keys side by side in one buffer.
#[derive(Clone)]
pub(super) struct Batch {
    pub bytes: Buffer,
    keys: Vec<Span>,
    /// Where the key that is being built starts.
    start: usize,
    limit: usize,
}

impl Batch {
    pub fn new(context: &Context) -> Self {
        // The longest line fits with a sort key that is as long again.
        let limit = 2 * context.sizing().key_limit() + SLACK;
        Self { bytes: Buffer::new(context.budget()), keys: Vec::new(), start: 0, limit }
    }

    /// Ends the key, if any, of the line at `offset` in `chunk`, and says whether the batch is full.
    #[inline(always)]
    pub fn end_key(&mut self, chunk: &Chunk<'_>, offset: usize) -> Result<bool> {
        let key = std::mem::replace(&mut self.start, self.bytes.len())..self.bytes.len();
        if key.len() > self.limit {
            return Err(too_long(key.len()).at(chunk.place(offset)));
        }
        if !key.is_empty() {
            self.keys.push(Span::new(key));
        }
        Ok(self.bytes.len() >= BATCH_BYTES)
    }

    /// Hands the keys to `emit`, and starts afresh.
    pub fn drain(&mut self, emit: impl FnOnce(Text<'_>, &[Span]) -> Result<()>) -> Result<()> {
        emit(Text::pad(&mut self.bytes), &self.keys)?;
        self.keys.clear();
        self.bytes.reset();
        self.start = 0;
        Ok(())
    }
}

#[cold]
fn too_long(key: usize) -> Error {
    let (size, cap) = (Size(key as u64), Size((8 * key as u64).next_multiple_of(1 << 20)).as_flag());
    let cause = format_args!("a line takes {size} with its sort keys, more than 1/8 of the memory cap");
    Error::new(ErrorKind::Memory, format_args!("{cause}; --memory {cap} would do"))
}

/// Makes a key of each line, and emits them in batches.
#[derive(Clone)]
pub(super) struct Batcher<K> {
    layout: Layout,
    keying: K,
    scanner: Scanner,
    working: Option<(Context, Batch)>,
}

impl<K> Batcher<K> {
    pub fn new(layout: &Layout, keying: K) -> Self {
        Self { layout: layout.clone(), keying, scanner: Scanner::default(), working: None }
    }
}

impl<K: Keying> Mapper<K::Value> for Batcher<K> {
    fn framing(&self) -> Framing {
        whole_lines()
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.working = Some((context.clone(), Batch::new(context)));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<K::Value>) -> Result<()> {
        let Self { layout, keying, scanner, working } = self;
        let (context, batch) = working.as_mut().expect("setup runs before map");
        keying.begin_chunk(chunk, context)?;
        scanner.terminated(chunk.text, layout.terminator, |lines| {
            for line in lines {
                let at = position(chunk, line.range().start);
                keying.put(layout, chunk.text.slice(line.range()), at, &mut batch.bytes)?;
                if batch.end_key(chunk, line.range().start)? {
                    batch.drain(|text, keys| keying.emit(text, keys, out))?;
                }
            }
            batch.drain(|text, keys| keying.emit(text, keys, out))
        })
    }
}

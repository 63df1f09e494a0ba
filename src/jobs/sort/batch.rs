//! The mapper that builds a key for each line.

use super::layout::Layout;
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

/// One way to make a key and a value of each line.
pub(super) trait Keying: Clone + Send + 'static {
    type Value: Value;

    /// Runs before the lines of each chunk.
    fn begin_chunk(&mut self, _chunk: &Chunk<'_>, _context: &Context) {}

    /// Appends the key of `line`, and leaves room for the padding behind it.
    fn put(&mut self, layout: &Layout, line: Text<'_>, at: Position, key: &mut Buffer) -> Result<()>;

    /// Emits the `keys` that were put since the last call.
    fn emit(&mut self, text: Text<'_>, keys: &[Span], out: &mut Emitter<Self::Value>) -> Result<()>;
}

/// Builds keys side by side in one buffer, and emits them together.
#[derive(Clone)]
pub(super) struct Batcher<K> {
    layout: Layout,
    keying: K,
    scanner: Scanner,
    keys: Vec<Span>,
    working: Option<(Context, Buffer)>,
}

impl<K> Batcher<K> {
    pub fn new(layout: &Layout, keying: K) -> Self {
        Self { layout: layout.clone(), keying, scanner: Scanner::default(), keys: Vec::new(), working: None }
    }
}

impl<K: Keying> Mapper<K::Value> for Batcher<K> {
    fn framing(&self) -> Framing {
        whole_lines()
    }

    fn setup(&mut self, context: &Context) -> Result<()> {
        self.working = Some((context.clone(), Buffer::new(context.budget())));
        Ok(())
    }

    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<K::Value>) -> Result<()> {
        let Self { layout, keying, scanner, keys, working } = self;
        let (context, buffer) = working.as_mut().expect("setup runs before map");
        let limit = context.sizing().key_limit();
        keying.begin_chunk(chunk, context);
        scanner.terminated(chunk.text, layout.terminator, |lines| {
            for (index, line) in lines.iter().enumerate() {
                let start = buffer.len();
                let at = (chunk.split, chunk.offset + u64::from(line.start));
                keying.put(layout, chunk.text.slice(line.range()), at, buffer)?;
                if buffer.len() - start > limit {
                    return Err(too_long(line.range().len(), buffer.len() - start)
                        .at(chunk.place(line.range().start)));
                }
                keys.push(Span::new(start..buffer.len()));
                if buffer.len() >= BATCH_BYTES || index + 1 == lines.len() {
                    keying.emit(Text::pad(buffer), keys, out)?;
                    keys.clear();
                    buffer.reset();
                }
            }
            Ok(())
        })
    }
}

#[cold]
fn too_long(line: usize, key: usize) -> Error {
    let cap = Size((16 * key as u64).next_multiple_of(1 << 20)).as_flag();
    let (line, key) = (Size(line as u64), Size(key as u64));
    let cause =
        format_args!("a line of {line} takes {key} with its sort keys, more than 1/16 of the memory cap");
    Error::new(ErrorKind::Memory, format_args!("{cause}; --memory {cap} would do"))
}

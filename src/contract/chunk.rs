//! The piece of input that a mapper takes at a time.

use std::path::Path;

use crate::base::text::Text;

/// Where input may be cut into chunks. Each kind also allows a cut at the end of a record or field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cut {
    /// After a space, tab, LF, CR or form feed, but not inside CRLF. A stretch without one may reach the key limit.
    Blank,
    /// After a LF, where the line becomes a key and so may reach the key limit.
    KeyLine,
    /// After a LF. A line may reach the record limit.
    Line,
    /// Nowhere else. A record may reach the record limit.
    #[default]
    Record,
}

/// What a mapper needs of its chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Framing {
    /// Where input may be cut.
    pub cut: Cut,
    /// All the chunks of one record go to one mapper, one after another. When this is off, and `cut` is not
    /// [`Cut::Record`], the mapper must not rely on [`Chunk::records`] or [`Chunk::continues`].
    pub keep_records_together: bool,
    /// The mapper drops stretches between cuts that have this many bytes or more, so the input may shorten
    /// a longer one, to no less than this, instead of holding it.
    pub shorten_to: Option<usize>,
}

/// Where a field of a record ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    /// The offset in the chunk just past the field, and past its line end if it has one.
    pub end: u32,
    /// Whether the record ends here too.
    pub ends_record: bool,
}

/// How a chunk divides into records.
#[derive(Clone, Copy, Debug)]
pub enum Records<'a> {
    /// Each ends with this byte. A file's last record may lack it.
    Terminated(u8),
    /// Paragraphs, files or structured records, whose boundaries ascend. No token spans a boundary, because a
    /// field that is not empty and has text after it always ends with a LF.
    Listed(&'a [Boundary]),
}

/// Decoded text from one input. The end of a chunk always ends a token.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Chunk<'a> {
    /// The text.
    pub text: Text<'a>,
    /// How it divides into records.
    pub records: Records<'a>,
    /// Whether its last record and field go on in the next chunk, which may be empty.
    pub continues: bool,
    /// The file that it came from.
    pub path: &'a Path,
    /// The split that it came from. Splits are numbered in input order.
    pub split: u64,
    /// The bytes of the split before it. With `split`, it orders all the chunks of a job.
    pub offset: u64,
    pub(crate) source: &'a dyn Locate,
}

/// Knows where in its file a chunk lies.
pub(crate) trait Locate: Sync {
    /// Names the place just past `before`, the first bytes of the chunk.
    fn place(&self, before: &[u8]) -> String;
}

impl std::fmt::Debug for dyn Locate + '_ {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.place(&[]))
    }
}

/// For chunks that tests make up.
#[cfg(test)]
impl Locate for () {
    fn place(&self, before: &[u8]) -> String {
        format!("byte {}", before.len())
    }
}

impl<'a> Chunk<'a> {
    /// Names the file and the line of the byte at `offset` in the text, for [`Error::at`](crate::Error::at).
    /// It may read the file again, so call it only on the way to an error.
    pub fn place(&self, offset: usize) -> String {
        self.source.place(&self.text[..offset.min(self.text.len())])
    }

    /// Calls `each` with every record, without its last terminator (LF or CRLF for text).
    ///
    /// The fields of a structured record come as one text, a line or more each.
    #[inline]
    pub fn for_each_record<E>(&self, mut each: impl FnMut(Text<'a>) -> Result<(), E>) -> Result<(), E> {
        let terminator = if let Records::Terminated(byte) = self.records { byte } else { b'\n' };
        let mut start = 0;
        let mut close = |end: usize| {
            let record = self.text.slice(std::mem::replace(&mut start, end)..end);
            let dropped = match *record {
                [.., b'\r', b'\n'] if terminator == b'\n' => 2,
                [.., last] => usize::from(last == terminator),
                [] => 0,
            };
            each(record.slice(0..record.len() - dropped))
        };
        let mut last_end = 0;
        match self.records {
            Records::Terminated(byte) => {
                for at in memchr::memchr_iter(byte, &self.text) {
                    last_end = at + 1;
                    close(last_end)?;
                }
            }
            Records::Listed(boundaries) => {
                for boundary in boundaries.iter().filter(|boundary| boundary.ends_record) {
                    last_end = boundary.end as usize;
                    close(last_end)?;
                }
            }
        }
        if last_end < self.text.len() { close(self.text.len()) } else { Ok(()) }
    }
}

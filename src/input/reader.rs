//! One thread's end of a [`Feed`].

use std::sync::atomic::Ordering::Relaxed;

use super::buffer::Workspace;
use super::charset::first_oddity;
use super::feed::Feed;
use super::origin::Whence;
use super::records::{Body, Piece};
use super::stream::Stream;
use crate::base::error::Result;
use crate::contract::chunk::{Chunk, Records};

/// Yields chunks to one thread.
pub struct Reader<'a> {
    feed: &'a Feed,
    work: Workspace<'a>,
    /// The stream that it has borrowed. Between chunks, only while a record must stay with this reader.
    stream: Option<Box<Stream>>,
    last_split: Option<u64>,
    whence: Option<Whence>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(feed: &'a Feed) -> Self {
        let work = Workspace::new(&feed.rules.context, &feed.rules.lane);
        Self { feed, work, stream: None, last_split: None, whence: None }
    }

    /// The next chunk, or `None` when no input is left for any reader.
    pub fn next(&mut self) -> Result<Option<Chunk<'_>>> {
        let rules = &self.feed.rules;
        let Some((split, offset, Piece { origin, body, continues })) = self.cut()? else { return Ok(None) };
        let Workspace { raw, fields, .. } = &mut self.work;
        let verbatim = matches!(body, Body::Lines | Body::Blocks);
        if let Body::Unparsed(syntax) = &body {
            syntax.parse(raw.text(), fields, &mut |at, cause| {
                rules.lose("that record", format_args!("{}: {cause}", origin.after(&raw[..at])))
            })?;
        }
        let text = if verbatim { raw.text() } else { fields.text.text() };
        let records = match body {
            Body::Lines => Records::Terminated(origin.terminator),
            _ => Records::Listed(&fields.boundaries),
        };
        let whence = self.whence.insert(Whence { origin, verbatim });
        let chunk =
            Chunk { text, records, continues, path: &whence.origin.path, split, offset, source: whence };
        if rules.checks_charset.load(Relaxed)
            && let Some(at) = first_oddity(&text)
            && rules.checks_charset.swap(false, Relaxed)
        {
            let what = if text[at] == 0 { "NUL bytes" } else { "bytes that are not UTF-8" };
            rules.context.warn(format_args!(
                "{}: {what}, here and perhaps in other files; if it is text in another encoding, give --encoding",
                chunk.place(at)
            ));
        }
        Ok(Some(chunk))
    }

    /// Lets go of the last chunk for a checkpoint. False in the middle of a record that must stay whole.
    pub fn rest(&mut self) -> bool {
        self.work.clear();
        self.stream.is_none()
    }

    /// Cuts a piece from some stream, and returns it with its split and offset.
    fn cut(&mut self) -> Result<Option<(u64, u64, Piece)>> {
        let (feed, rules) = (self.feed, &self.feed.rules);
        loop {
            self.work.clear();
            rules.context.check_cancelled()?;
            if self.stream.is_none() {
                self.stream = feed.lend(self.last_split)?;
            }
            let Some(stream) = &mut self.stream else { return Ok(None) };
            let (split, offset) = (stream.split.number, stream.offset());
            if !stream.is_open() {
                stream.open(rules);
                if !feed.admit(stream) {
                    self.stream.take().into_iter().for_each(|stream| feed.give_back(stream));
                    continue;
                }
            }
            self.last_split = Some(split);
            let Some(piece) = stream.next(&mut self.work, rules)? else {
                self.stream.take().into_iter().for_each(|stream| feed.retire(stream));
                continue;
            };
            if !(piece.continues && rules.framing.keep_records_together) {
                self.stream.take().into_iter().for_each(|stream| feed.give_back(stream));
            }
            return Ok(Some((split, offset, piece)));
        }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if self.stream.is_some() {
            self.feed.abandon();
        }
    }
}

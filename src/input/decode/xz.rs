//! One xz stream.

use std::io::{self, BufRead, Read};

use liblzma::stream::{Action, Error, Status, Stream};

use super::Lookahead;
use super::compression::{Compression, Member};
use crate::base::size::KIB;

pub struct Xz {
    input: Lookahead,
    stream: Stream,
    ended: bool,
}

impl Xz {
    pub fn new(mut input: Lookahead) -> io::Result<Self> {
        let limit = Self::window_of(input.peek(Compression::HEAD)?);
        Ok(Self { input, stream: Stream::new_stream_decoder(limit as u64, 0)?, ended: false })
    }

    /// The memory that the first block needs. liblzma tells only by refusing any lower limit.
    pub fn window_of(head: &[u8]) -> usize {
        let mut limit = 64 * KIB;
        if let Ok(mut stream) = Stream::new_stream_decoder(1, 0)
            && stream.process(head, &mut [0], Action::Run) == Err(Error::MemLimit)
        {
            while stream.set_memlimit(limit as u64).is_err() && limit < usize::MAX / 2 {
                limit += limit / 64;
            }
        }
        limit
    }
}

impl Read for Xz {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.ended {
            let input = self.input.fill_buf()?;
            let (taken, given, starved) = (self.stream.total_in(), self.stream.total_out(), input.is_empty());
            self.ended = self.stream.process(input, buffer, Action::Run).map_err(|cause| match cause {
                Error::MemLimit => io::Error::other("a later block has a larger dictionary than the first"),
                cause => cause.into(),
            })? == Status::StreamEnd;
            self.input.consume((self.stream.total_in() - taken) as usize);
            match self.stream.total_out() - given {
                0 if starved && !self.ended => return Err(io::ErrorKind::UnexpectedEof.into()),
                0 => {}
                count => return Ok(count as usize),
            }
        }
        Ok(0)
    }
}

impl Member for Xz {
    fn into_input(self: Box<Self>) -> Lookahead {
        self.input
    }
}

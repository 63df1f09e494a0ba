//! The members of a tar archive. The crate's own reader lends members that cannot move between threads.

use std::ffi::OsString;
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tar::{EntryType, Header, PaxExtensions};

use super::{Lookahead, Members, Source, damage, discard};
use crate::base::error::{Error, Result};
use crate::base::size::KIB;
use crate::base::sys::lock;

const BLOCK: u64 = 512;
/// Long names and other attributes are read up to this size.
const LONGEST_ATTRIBUTES: u64 = 64 * KIB as u64;

#[derive(Clone)]
pub struct Tar(Arc<Mutex<State>>);

struct State {
    source: Lookahead,
    /// The unread bytes of the current member, and the padding after them.
    left: u64,
    padding: u64,
    is_sparse: bool,
    /// Damage has been reported, and nothing past it can be found.
    broken: bool,
}

impl Tar {
    pub fn new(source: Lookahead) -> Self {
        Self(Arc::new(Mutex::new(State { source, left: 0, padding: 0, is_sparse: false, broken: false })))
    }
}

impl State {
    /// The next header. Archives that were joined end to end are read as one.
    fn header(&mut self) -> io::Result<Option<Header>> {
        discard(&mut self.source, self.left.saturating_add(self.padding))?;
        let (mut header, mut may_end) = (Header::new_old(), false);
        (self.left, self.padding) = (0, 0);
        loop {
            if may_end && self.source.fill_buf()?.is_empty() {
                return Ok(None);
            }
            self.source.read_exact(header.as_mut_bytes())?;
            may_end = header.as_bytes().iter().all(|&byte| byte == 0);
            if !may_end {
                break;
            }
        }
        let mut expected = header.clone();
        expected.set_cksum();
        if header.cksum().ok() != expected.cksum().ok() {
            return Err(io::Error::other("a tar header fails its checksum"));
        }
        Ok(Some(header))
    }

    fn advance(&mut self) -> io::Result<Option<(PathBuf, bool)>> {
        let (mut name, mut size) = (None, None);
        self.is_sparse = false;
        while let Some(header) = self.header()? {
            let kind = header.entry_type();
            self.left = size.take().map_or_else(|| header.entry_size(), Ok)?;
            self.padding = self.left.wrapping_neg() % BLOCK;
            let mut attributes = Vec::new();
            if matches!(kind, EntryType::GNULongName | EntryType::XHeader) {
                self.take(LONGEST_ATTRIBUTES).read_to_end(&mut attributes)?;
            }
            match kind {
                EntryType::GNULongName => name = attributes.split(|&byte| byte == 0).next().map(Vec::from),
                EntryType::XHeader => {
                    for attribute in PaxExtensions::new(&attributes).flatten() {
                        match attribute.key_bytes() {
                            b"path" => name = Some(attribute.value_bytes().into()),
                            b"size" => size = attribute.value().ok().and_then(|size| size.parse().ok()),
                            key => self.is_sparse |= key.starts_with(b"GNU.sparse."),
                        }
                    }
                }
                EntryType::GNULongLink => {}
                _ if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() => {
                    self.is_sparse |= kind.is_gnu_sparse();
                    return Ok(Some((path(name, &header), false)));
                }
                EntryType::Link | EntryType::Symlink => return Ok(Some((path(name, &header), true))),
                _ => name = None,
            }
        }
        Ok(None)
    }
}

fn path(long_name: Option<Vec<u8>>, header: &Header) -> PathBuf {
    OsString::from_vec(long_name.unwrap_or_else(|| header.path_bytes().into())).into()
}

impl Read for State {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (buffer.len() as u64).min(self.left) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        self.broken = true;
        let count = self.source.read(&mut buffer[..wanted])?;
        (self.left, self.broken) = (self.left - count as u64, count == 0);
        if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(count) }
    }
}

impl Read for Tar {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        lock(&self.0).read(buffer)
    }
}

impl Members for Tar {
    fn advance(&mut self) -> Result<Option<(PathBuf, bool)>> {
        let mut state = lock(&self.0);
        if state.broken {
            return Ok(None);
        }
        state.advance().map_err(damage).inspect_err(|_| state.broken = true)
    }

    fn content(&mut self) -> Result<Source> {
        if lock(&self.0).is_sparse {
            return Err(Error::data("a sparse member cannot be read; unpack the archive first"));
        }
        Ok(Box::new(self.clone()))
    }
}

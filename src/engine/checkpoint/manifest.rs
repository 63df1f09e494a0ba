//! The file that says what a checkpoint holds. `docs/formats.md` describes the bytes.

use std::ops::Range;

use crate::base::varint;
use crate::contract::value::Value;
use crate::run::Shape;

const MAGIC: &[u8] = b"tallymill checkpoint\n";
const VERSION: u64 = 1;

#[derive(Debug, Default, PartialEq)]
pub struct Manifest {
    /// Lines of `name: value` that decide the result.
    pub identity: String,
    pub position: Box<[u8]>,
    pub tokens: u64,
    pub counters: Vec<(String, u64)>,
    pub runs: Vec<Listing>,
}

/// Where a run is.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub file: u64,
    pub place: Range<u64>,
    pub passes: u32,
    pub shape: Shape,
}

impl Value for Listing {
    fn encode(&self, out: &mut Vec<u8>) {
        let Shape { entries, raw_bytes, longest_key, largest_block } = self.shape;
        (self.file, self.place.start, self.place.end, self.passes).encode(out);
        (entries, raw_bytes, longest_key, largest_block).encode(out);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let (file, start, end, passes) = Value::decode(bytes)?;
        let (entries, raw_bytes, longest_key, largest_block) = Value::decode(bytes)?;
        let shape = Shape { entries, raw_bytes, longest_key, largest_block };
        let sound = start < end && longest_key.max(largest_block) <= u32::MAX as usize;
        sound.then_some(Self { file, place: start..end, passes, shape })
    }
}

impl Manifest {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        varint::put(&mut out, VERSION);
        self.identity.encode(&mut out);
        self.position.encode(&mut out);
        self.tokens.encode(&mut out);
        self.counters.encode(&mut out);
        self.runs.encode(&mut out);
        out.extend(crc32fast::hash(&out).to_le_bytes());
        out
    }

    /// The manifest, or what is wrong with it.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = || "its manifest is damaged".to_owned();
        let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let sound = crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        let mut rest = body.strip_prefix(MAGIC).filter(|_| sound).ok_or_else(damaged)?;
        let version = varint::take(&mut rest).ok_or_else(damaged)?;
        if version != VERSION {
            return Err(format!("it has format {version}, which needs a later tallymill"));
        }
        let fields = Value::decode(&mut rest).filter(|_| rest.is_empty());
        let ((identity, position), tokens, counters, runs) = fields.ok_or_else(damaged)?;
        Ok(Self { identity, position, tokens, counters, runs })
    }

    /// The first line of its identity that `identity` does not have, worded as a change.
    pub fn change_to(&self, identity: &str) -> Option<String> {
        let (mut old, mut new) = (self.identity.lines(), identity.lines());
        let (old, new) = std::iter::repeat_with(|| (old.next(), new.next()))
            .take_while(|pair| *pair != (None, None))
            .find(|(old, new)| old != new)?;
        // Of a line with many parts, such as the order of a sort, only those that differ are worth reading.
        let show = |line: Option<&str>, other: Option<&str>| {
            let Some(line) = line else { return "nothing more".to_owned() };
            let (mut parts, mut others) =
                (line.split(", ").collect::<Vec<_>>(), other.unwrap_or("").split(", "));
            if parts.len() > 4 && parts.len() == others.clone().count() {
                parts.retain(|&part| others.next() != Some(part));
            }
            format!("'{}'", parts.join(", "))
        };
        Some(format!("it was made with {}, and this job has {}", show(old, new), show(new, old)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_a_long_line_shows_the_part_that_differs() {
        let manifest = Manifest { identity: "a: 1, b: 2, c: 3, d: 4, e: 5".into(), ..Manifest::default() };
        let change = manifest.change_to("a: 1, b: 2, c: 0, d: 4, e: 5");
        assert_eq!(change.unwrap(), "it was made with 'c: 3', and this job has 'c: 0'");
    }

    #[test]
    fn a_later_format_is_named() {
        let mut bytes = [MAGIC, &[2]].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        assert!(Manifest::decode(&bytes).unwrap_err().contains("format 2"));
    }
}

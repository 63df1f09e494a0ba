//! How far a job has read, as a checkpoint stores it. docs/inputs.md gives the encoding.

use crate::base::varint;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// No split from this number on has been started.
    pub next_split: u64,
    pub input_bytes: u64,
    pub skipped_records: u64,
    /// The number of each earlier split that is unfinished, and its offset, by ascending number.
    pub unfinished: Vec<(u64, u64)>,
}

impl Position {
    pub fn encode(&self) -> Vec<u8> {
        let head = [self.next_split, self.input_bytes, self.skipped_records, self.unfinished.len() as u64];
        let mut bytes = Vec::new();
        for number in
            head.into_iter().chain(self.unfinished.iter().flat_map(|&(split, offset)| [split, offset]))
        {
            varint::put(&mut bytes, number);
        }
        bytes
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let mut take = || varint::take(&mut bytes);
        let (next_split, input_bytes, skipped_records) = (take()?, take()?, take()?);
        let unfinished: Vec<_> = (0..take()?).map(|_| Some((take()?, take()?))).collect::<Option<_>>()?;
        let numbers = unfinished.iter().map(|&(split, _)| split).chain([next_split]);
        let sound = bytes.is_empty() && numbers.is_sorted_by(|earlier, later| earlier < later);
        sound.then_some(Self { next_split, input_bytes, skipped_records, unfinished })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_encoding_is_stable_and_checked() {
        let position = Position {
            next_split: 7,
            input_bytes: 300,
            skipped_records: 1,
            unfinished: vec![(2, 128), (6, 0)],
        };
        let bytes = [7, 0xac, 2, 1, 2, 2, 0x80, 1, 6, 0];
        assert_eq!(position.encode(), bytes);
        assert_eq!(Position::decode(&bytes), Some(position));
        assert!((0..bytes.len()).all(|length| Position::decode(&bytes[..length]).is_none()));
        for unsound in [&[1, 0, 0, 0, 0][..], &[1, 0, 0, 1, 1, 0], &[9, 0, 0, 2, 3, 0, 3, 0]] {
            assert_eq!(Position::decode(unsound), None);
        }
    }
}

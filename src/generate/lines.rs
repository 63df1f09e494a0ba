//! The lines of each kind of corpus. Different ranks are always spelled differently.

use super::random::{Random, shuffle, unshuffle};
use super::zipf::Zipf;
use super::{Corpus, Kind};

/// More than the longest line, and the bytes that a write may leave beyond its end.
const LINE_ROOM: usize = 1024;
const KEYS_IN_LINE: u64 = 8;
const KEY_DIGITS: usize = 15;
const KEY_BITS: u32 = 4 * KEY_DIGITS as u32;

const ONSETS: &str = "b c d f g h j k l m n p r s t v w z th st ch sh tr pr br cl gr nd nt ll ss x";
const VOWELS: [&str; 8] = ["a", "e", "i", "o", "u", "y", "ea", "ou"];
const ENDINGS: [&str; 8] = ["", "", "", "", "s", "n", "r", "ng"];

/// Up to four letters, which are written with one store.
#[derive(Clone, Copy)]
struct Letters([u8; 4], u8);

impl Letters {
    fn new(text: &str) -> Self {
        Self(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0)), text.len() as u8)
    }
}

/// Text being written.
pub struct Page {
    bytes: Vec<u8>,
    length: usize,
}

impl Page {
    pub fn new(lines: usize) -> Self {
        Self { bytes: vec![0; lines * LINE_ROOM], length: 0 }
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[inline(always)]
    fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }
}

#[derive(Clone)]
pub struct Lines {
    kind: Kind,
    random: Random,
    salt: u64,
    ranks: Zipf,
    syllables: [Letters; 256],
    endings: [Letters; 8],
    /// The position of the next unique key, and the one at which they start again.
    position: u64,
    period: u64,
}

impl Lines {
    pub fn new(corpus: &Corpus) -> Self {
        let skew = corpus.skew.unwrap_or(if corpus.kind == Kind::Urls { 1.05 } else { 1.2 });
        let onsets: Vec<_> = ONSETS.split(' ').collect();
        Self {
            kind: corpus.kind,
            random: Random::new(corpus.seed),
            salt: salt(corpus.seed),
            ranks: Zipf::new(corpus.vocabulary.unwrap_or(1_000_000_000), skew),
            syllables: std::array::from_fn(|at| Letters::new(&[onsets[at / 8], VOWELS[at % 8]].concat())),
            endings: ENDINGS.map(Letters::new),
            position: 0,
            period: corpus.vocabulary.unwrap_or(1 << KEY_BITS),
        }
    }

    /// The number of words in the next line.
    fn draw_length(&mut self) -> u64 {
        6 + self.random.below(20)
    }

    /// Passes over `count` lines, at a small part of the cost of writing them.
    pub fn skip(&mut self, count: u64) {
        match self.kind {
            Kind::Zipf => {
                for _ in 0..count {
                    let words = self.draw_length();
                    self.random.skip(words * Zipf::NUMBERS);
                }
            }
            Kind::Unique => self.position = (self.position + count * KEYS_IN_LINE) % self.period,
            Kind::Urls => self.random.skip(count * Zipf::NUMBERS),
        }
    }

    pub fn write_next(&mut self, page: &mut Page) {
        match self.kind {
            Kind::Zipf => {
                for _ in 0..self.draw_length() {
                    let rank = self.ranks.draw(&mut self.random);
                    self.write_word(rank, b' ', page);
                }
            }
            Kind::Unique => (0..KEYS_IN_LINE).for_each(|_| self.write_key(page)),
            Kind::Urls => self.write_url(page),
        }
        page.bytes[page.length - 1] = b'\n';
    }

    /// A syllable for each byte of the rank, so rarer words are longer. Consonants and vowels take turns, so
    /// there is only one way to read a word back.
    #[inline(always)]
    fn write_word(&self, rank: u64, separator: u8, page: &mut Page) {
        let count = (rank | 1).ilog2() / 8 + 1;
        let digits = shuffle(rank ^ self.salt, 8 * count);
        // One check of bounds for the word: it is shorter than 32 bytes, which `% 32` tells the compiler.
        let (room, mut end) = (&mut page.bytes[page.length..][..36], 0);
        let mut put = |Letters(letters, length), wanted: bool| {
            room[end % 32..][..4].copy_from_slice(&letters);
            end += usize::from(length) * usize::from(wanted);
        };
        // Most words take the same four steps, whatever their length, so that no branch is mispredicted.
        let syllable = |at: u32| self.syllables[usize::from((digits >> (8 * at)) as u8)];
        for at in 0..4 {
            put(syllable(at), at < count);
        }
        for at in 4..count {
            put(syllable(at), true);
        }
        put(self.endings[(rank.wrapping_mul(self.salt | 1) >> 61) as usize], true);
        put(Letters([separator; 4], 1), true);
        page.length += end;
    }

    fn write_key(&mut self, page: &mut Page) {
        let key = shuffle(self.position.wrapping_add(self.salt), KEY_BITS);
        let mut text = [b' '; KEY_DIGITS + 1];
        for (at, digit) in text[..KEY_DIGITS].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(key >> (4 * at)) as usize % 16];
        }
        page.push(&text);
        self.position = if self.position + 1 == self.period { 0 } else { self.position + 1 };
    }

    /// The rank alone decides the site and the folders, so a page that comes up again is the same line.
    fn write_url(&mut self, page: &mut Page) {
        let rank = self.ranks.draw(&mut self.random);
        let mut traits = Random::new(rank ^ self.salt);
        let site = traits.next() >> (44 + traits.below(16));
        page.push(b"https://www.");
        self.write_word(site + (1 << 16), b'.', page);
        page.push(b"example/");
        for depth in 0..1 + traits.below(4) {
            let folder = shuffle(site << 16 | depth << 8 | traits.below(4 << (2 * depth)), 64);
            self.write_word(folder >> 44, b'/', page);
        }
        self.write_word(rank, b'.', page);
        page.push(b"html ");
    }
}

fn salt(seed: u64) -> u64 {
    Random::new(!seed).next()
}

pub fn position_of(key: &[u8], seed: u64) -> Option<u64> {
    let digit = |&byte: &u8| char::from(byte).to_digit(16).filter(|_| !byte.is_ascii_uppercase());
    let key: &[u8; KEY_DIGITS] = key.try_into().ok()?;
    let number = key.iter().try_fold(0, |number, byte| Some(number << 4 | u64::from(digit(byte)?)))?;
    Some(unshuffle(number, KEY_BITS).wrapping_sub(salt(seed)) % (1 << KEY_BITS))
}

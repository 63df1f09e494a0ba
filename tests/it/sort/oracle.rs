//! What POSIX says `sort` does, worked out by parsing both lines in every comparison.

use std::cmp::Ordering;

use tallymill::jobs::SortOrder;

/// A field, a character (0 if not given) and modifiers, as `-k` spells them.
pub type Place = (usize, usize, String);

#[derive(Clone, Debug)]
pub struct Flags {
    pub keys: Vec<(Place, Option<Place>)>,
    /// Some of `bfnrsuz`.
    pub letters: String,
    pub separator: Option<u8>,
}

fn is_blank(byte: &u8) -> bool {
    b" \t\n".contains(byte)
}

fn blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| is_blank(byte)).count()
}

/// A sign, and digits that compare as the magnitude does.
fn number(text: &[u8]) -> (i8, Vec<u8>) {
    let text = &text[blanks(text)..];
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let digits = |text: &[u8]| text.iter().copied().take_while(u8::is_ascii_digit).collect::<Vec<_>>();
    let whole = digits(text);
    let fraction = text[whole.len()..].strip_prefix(b".").map_or(Vec::new(), digits);
    let mut aligned = [vec![b'0'; 2000 - whole.len()], whole, fraction].concat();
    aligned.resize(4000, b'0');
    (if aligned == [b'0'; 4000] { 0 } else { sign }, aligned)
}

impl Flags {
    pub fn has(&self, letter: char) -> bool {
        self.letters.contains(letter)
    }

    pub fn terminator(&self) -> u8 {
        if self.has('z') { 0 } else { b'\n' }
    }

    fn spelled_keys(&self) -> Vec<String> {
        let spell = |(field, character, letters): &Place| match character {
            0 => format!("{field}{letters}"),
            _ => format!("{field}.{character}{letters}"),
        };
        let key = |(start, end): &(Place, Option<Place>)| {
            [start].into_iter().chain(end).map(spell).collect::<Vec<_>>()
        };
        self.keys.iter().map(|places| key(places).join(",")).collect()
    }

    pub fn arguments(&self) -> Vec<String> {
        let mut arguments: Vec<_> = self.letters.chars().map(|letter| format!("-{letter}")).collect();
        arguments.extend(self.spelled_keys().iter().map(|key| format!("-k{key}")));
        arguments.extend(self.separator.map(|byte| format!("-t{}", char::from(byte)).replace('\0', "\\0")));
        arguments
    }

    pub fn order(&self) -> SortOrder {
        SortOrder {
            keys: self.spelled_keys().iter().map(|key| key.parse().unwrap()).collect(),
            skip_blanks: self.has('b'),
            fold_case: self.has('f'),
            numeric: self.has('n'),
            reverse: self.has('r'),
            separator: self.separator,
            stable: self.has('s'),
            unique: self.has('u'),
            zero_terminated: self.has('z'),
        }
    }

    /// Where a field starts and ends.
    fn field(&self, line: &[u8], number: usize) -> (usize, usize) {
        let ends_field = |&at: &usize| match self.separator {
            Some(separator) => line[at] == separator,
            None => at > 0 && is_blank(&line[at]) && !is_blank(&line[at - 1]),
        };
        let end = |field: usize| (0..line.len()).filter(ends_field).nth(field - 1).unwrap_or(line.len());
        let start = if number == 1 { 0 } else { end(number - 1) + usize::from(self.separator.is_some()) };
        (start.min(line.len()), end(number))
    }

    fn by_key(&self, lines: [&[u8]; 2], start: &Place, end: Option<&Place>) -> Ordering {
        let (mut at_start, mut at_end) = (start.2.as_str(), end.map_or("", |end| &end.2));
        if at_start.is_empty() && at_end.is_empty() {
            (at_start, at_end) = (&self.letters, &self.letters);
        }
        let [left, right] = lines.map(|line| {
            let offset = |field, bytes: usize, letters: &str| {
                let from = self.field(line, field).0;
                (from + if letters.contains('b') { blanks(&line[from..]) } else { 0 } + bytes).min(line.len())
            };
            let to = match end {
                None => line.len(),
                Some(&(field, 0, _)) => self.field(line, field).1,
                Some(&(field, character, _)) => offset(field, character, at_end),
            };
            line.get(offset(start.0, start.1.max(1) - 1, at_start)..to).unwrap_or_default()
        });
        let has = |letter| at_start.contains(letter) || at_end.contains(letter);
        let ordering = if has('n') {
            match (number(left), number(right)) {
                ((-1, left), (-1, right)) => right.cmp(&left),
                (left, right) => left.cmp(&right),
            }
        } else if has('f') {
            left.to_ascii_uppercase().cmp(&right.to_ascii_uppercase())
        } else {
            left.cmp(right)
        };
        if has('r') { ordering.reverse() } else { ordering }
    }

    pub fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        let whole_line = [((1, 0, String::new()), None)];
        let keys = if self.keys.is_empty() { &whole_line[..] } else { &self.keys };
        let mut orderings = keys.iter().map(|(start, end)| self.by_key([left, right], start, end.as_ref()));
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(
            match (self.has('s') || self.has('u'), self.has('r')) {
                (true, _) => Ordering::Equal,
                (false, true) => right.cmp(left),
                (false, false) => left.cmp(right),
            },
        )
    }

    pub fn lines<'a>(&self, file: &'a [u8]) -> Vec<&'a [u8]> {
        let lines = file.split_inclusive(|&byte| byte == self.terminator());
        lines.map(|line| line.strip_suffix(&[self.terminator()]).unwrap_or(line)).collect()
    }

    fn written(&self, mut lines: Vec<&[u8]>) -> Vec<u8> {
        lines.dedup_by(|later, earlier| self.has('u') && self.compare(earlier, later).is_eq());
        lines.iter().flat_map(|line| [line, &[self.terminator()][..]].concat()).collect()
    }

    pub fn sort(&self, files: &[Vec<u8>]) -> Vec<u8> {
        let mut lines: Vec<_> = files.iter().flat_map(|file| self.lines(file)).collect();
        lines.sort_by(|left, right| self.compare(left, right));
        self.written(lines)
    }

    pub fn merge(&self, files: &[Vec<u8>]) -> Vec<u8> {
        let mut files: Vec<_> = files.iter().map(|file| self.lines(file)).collect();
        let least = || {
            let unread = files.iter_mut().filter(|lines| !lines.is_empty());
            Some(unread.min_by(|left, right| self.compare(left[0], right[0]))?.remove(0))
        };
        self.written(std::iter::from_fn(least).collect())
    }

    /// The number of the first line that is out of order.
    pub fn disorder(&self, file: &[u8]) -> Option<usize> {
        let least = if self.has('u') { Ordering::Equal } else { Ordering::Greater };
        Some(self.lines(file).windows(2).position(|pair| self.compare(pair[0], pair[1]) >= least)? + 2)
    }
}

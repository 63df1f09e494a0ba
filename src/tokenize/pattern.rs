//! Tokens that a regular expression finds.

use std::sync::{Arc, Mutex};

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, PatternID, util::syntax};
use regex_syntax::hir::{Class, HirKind, Repetition};

use super::gather::BATCH_KEYS;
use super::scan::Scanner;
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::memory::Reservation;
use crate::base::size::{KIB, MIB};
use crate::base::sys::lock;
use crate::base::text::{Span, Text};

/// What one thread's search may grow by before its reservation catches up.
const HEADROOM: usize = 128 << 10;
/// An automaton up to this size is built before there is a budget to charge.
const SMALL: usize = 256 * KIB;
const LARGEST: usize = 10 * MIB;
/// Compiling takes up to this many times the size of an automaton: there are two, and a draft.
const COMPILING: usize = 3;

/// A valid pattern. Clones share its compiled form.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    source: String,
    valid_text: bool,
    compiled: Arc<Mutex<Option<Regex>>>,
}

impl Pattern {
    /// Checks `pattern`. With `valid_text`, one that could match a part of a character is refused.
    pub fn new(pattern: &str, valid_text: bool) -> Result<Self> {
        let pattern = Self { source: pattern.into(), valid_text, compiled: Arc::default() };
        *lock(&pattern.compiled) = pattern.compile(SMALL)?;
        Ok(pattern)
    }

    /// `None` if an automaton would be larger than `limit`.
    fn compile(&self, limit: usize) -> Result<Option<Regex>> {
        let config = Regex::config().utf8_empty(false).hybrid_cache_capacity(MIB).nfa_size_limit(Some(limit));
        let syntax = syntax::Config::new().utf8(self.valid_text);
        Regex::builder().configure(config).syntax(syntax).build(&self.source).map(Some).or_else(|error| {
            error.syntax_error().map_or(Ok(None), |cause| Err(Error::usage(format_args!("--regex: {cause}"))))
        })
    }

    /// The ASCII ranges of a pattern like `\w+`, which is just a run of one class that no line ending is in.
    fn ascii_class(&self) -> Option<Vec<[u8; 2]>> {
        let parsed = syntax::parse_with(&self.source, &syntax::Config::new().utf8(self.valid_text)).ok()?;
        let HirKind::Repetition(Repetition { min: 1, max: None, greedy: true, sub }) = parsed.kind() else {
            return None;
        };
        let ranges: Vec<[u32; 2]> = match sub.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                class.iter().map(|range| [range.start().into(), range.end().into()]).collect()
            }
            HirKind::Class(Class::Bytes(class)) => {
                class.iter().map(|range| [range.start().into(), range.end().into()]).collect()
            }
            _ => return None,
        };
        let ascii = ranges
            .into_iter()
            .filter(|&[low, _]| low < 0x80)
            .map(|range| range.map(|end| end.min(0x7f) as u8));
        let ends_lines = |&[low, high]: &[u8; 2]| b"\r\n".iter().any(|end| (low..=high).contains(end));
        Some(ascii.collect::<Vec<_>>()).filter(|ranges| !ranges.iter().any(ends_lines))
    }

    /// Compiles in the memory that is free, or else asks for all that a pattern may take.
    fn compile_within(&self, context: &Context) -> Result<Regex> {
        let free = context.budget().available() / 8 * 7 / COMPILING;
        for limit in [free].into_iter().filter(|&free| free < LARGEST).chain([LARGEST]) {
            let _held = context.budget().reserve(COMPILING * limit, "compiling the pattern")?;
            if let Some(regex) = self.compile(limit)? {
                return Ok(regex);
            }
        }
        Err(Error::usage("--regex: the pattern is too large; use smaller counts in {}, or (?-u) for ASCII"))
    }

    pub fn matcher(&self, context: &Context) -> Result<Matcher> {
        let mut compiled = lock(&self.compiled);
        let regex = compiled.take().map_or_else(|| self.compile_within(context), Ok)?;
        *compiled = Some(regex.clone());
        context.reserve_once(regex.memory_usage(), "the pattern")?;
        let group = usize::from(regex.group_info().group_len(PatternID::ZERO) > 1);
        let (cache, held) = (regex.create_cache(), context.budget().empty());
        let class = self.ascii_class().map(|ranges| (ranges, Scanner::default()));
        Ok(Matcher { regex, cache, held, group, class, spans: Vec::new() })
    }
}

/// One thread's search.
pub(super) struct Matcher {
    regex: Regex,
    cache: Cache,
    held: Reservation,
    /// The group that is the token, where 0 is the whole match.
    group: usize,
    /// Where the pattern allows, lines of ASCII are scanned in vectors instead.
    class: Option<(Vec<[u8; 2]>, Scanner)>,
    spans: Vec<Span>,
}

impl Matcher {
    /// Gives `each` the tokens within `lines`, in batches.
    pub fn find(
        &mut self,
        text: Text<'_>,
        mut lines: &[Span],
        each: &mut impl FnMut(&[Span]) -> Result<()>,
    ) -> Result<()> {
        self.held.resize(self.cache.memory_usage() + HEADROOM, "searching with the pattern")?;
        self.spans.clear();
        while let Some((ranges, scanner)) = &mut self.class
            && let Some(first) = lines.first()
        {
            let count = lines.iter().take_while(|line| text[line.range()].is_ascii()).count();
            if let Some(last) = lines.split_off(..count).and_then(<[Span]>::last) {
                let stretch = text.slice(first.start as usize..last.end as usize);
                scanner
                    .class(stretch, ranges, |found| add_moved(found, first.start, &mut self.spans, each))?;
            }
            let other = lines.split_off(..lines.len().min(1)).unwrap_or_default();
            self.search(text, other, each)?;
        }
        self.search(text, lines, each)?;
        each(&self.spans)
    }

    fn search(
        &mut self,
        text: Text<'_>,
        lines: &[Span],
        each: &mut impl FnMut(&[Span]) -> Result<()>,
    ) -> Result<()> {
        let mut slots = [None; 4];
        let slots = &mut slots[..2 * self.group + 2];
        for line in lines {
            let mut input = Input::new(&text[line.range()]);
            let mut last_end = None;
            while !input.is_done() && self.regex.search_slots_with(&mut self.cache, &input, slots).is_some() {
                let offset = |slot: usize| slots[slot].map_or(0, NonMaxUsize::get);
                // An empty match where the last one ended would be found for ever.
                let stuck = last_end.replace(offset(1)) == Some(offset(1));
                input.set_start(if stuck { input.start() + 1 } else { offset(1) });
                let (start, end) = (offset(2 * self.group), offset(2 * self.group + 1));
                if start < end {
                    self.spans.push(Span::new(line.start as usize + start..line.start as usize + end));
                }
                pass_on_full(&mut self.spans, each)?;
            }
        }
        Ok(())
    }
}

/// Adds `found`, whose offsets count from `base`, to `spans`, and passes on each batch that fills.
fn add_moved(
    mut found: &[Span],
    base: u32,
    spans: &mut Vec<Span>,
    each: &mut impl FnMut(&[Span]) -> Result<()>,
) -> Result<()> {
    while !found.is_empty() {
        let (taken, rest) = found.split_at(found.len().min(BATCH_KEYS - spans.len()));
        spans.extend(taken.iter().map(|span| Span { start: base + span.start, end: base + span.end }));
        pass_on_full(spans, each)?;
        found = rest;
    }
    Ok(())
}

#[inline(always)]
fn pass_on_full(spans: &mut Vec<Span>, each: &mut impl FnMut(&[Span]) -> Result<()>) -> Result<()> {
    if spans.len() == BATCH_KEYS {
        each(spans)?;
        spans.clear();
    }
    Ok(())
}

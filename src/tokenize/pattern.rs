//! Tokens that a regular expression finds.

use std::sync::{Arc, Mutex};

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, PatternID, util::syntax};

use super::gather::BATCH_KEYS;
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
        Ok(Matcher { regex, cache, held, group, spans: Vec::new() })
    }
}

/// One thread's search.
pub(super) struct Matcher {
    regex: Regex,
    cache: Cache,
    held: Reservation,
    /// The group that is the token, where 0 is the whole match.
    group: usize,
    spans: Vec<Span>,
}

impl Matcher {
    /// Gives `each` the tokens within `lines`, in batches.
    pub fn find(
        &mut self,
        text: Text<'_>,
        lines: &[Span],
        each: &mut impl FnMut(&[Span]) -> Result<()>,
    ) -> Result<()> {
        self.held.resize(self.cache.memory_usage() + HEADROOM, "searching with the pattern")?;
        self.spans.clear();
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
                if self.spans.len() == BATCH_KEYS {
                    each(&self.spans)?;
                    self.spans.clear();
                }
            }
        }
        each(&self.spans)
    }
}

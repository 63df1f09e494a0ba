//! Tokens that a regular expression finds.

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, PatternID, util::syntax};

use super::gather::BATCH_KEYS;
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::memory::Reservation;
use crate::base::text::{Span, Text};

/// What one thread's search may grow by before its reservation catches up.
const HEADROOM: usize = 128 << 10;

/// A compiled pattern.
#[derive(Clone, Debug)]
pub(super) struct Pattern(Regex);

impl Pattern {
    /// Compiles `pattern`. With `valid_text`, one that could match a part of a character is refused.
    pub fn new(pattern: &str, valid_text: bool) -> Result<Self> {
        let config = Regex::config().utf8_empty(false).hybrid_cache_capacity(1 << 20);
        let built =
            Regex::builder().configure(config).syntax(syntax::Config::new().utf8(valid_text)).build(pattern);
        built.map(Self).map_err(|error| match error.syntax_error() {
            Some(cause) => Error::usage(format_args!("--regex: {cause}")),
            None => Error::usage(
                "--regex: the pattern is too large; use smaller counts in {}, or (?-u) for ASCII",
            ),
        })
    }

    pub fn matcher(&self, context: &Context) -> Result<Matcher> {
        context.reserve_once(self.0.memory_usage(), "the pattern")?;
        let group = usize::from(self.0.group_info().group_len(PatternID::ZERO) > 1);
        let (regex, cache, held) = (self.0.clone(), self.0.create_cache(), context.budget().empty());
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

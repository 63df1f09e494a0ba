//! The reducer that deals keys into groups by their count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::super::Tally;
use super::Shared;
use super::group::{Group, LONGEST_MEMBER, MEMBER_ROOM, Packed};
use crate::{Context, Reducer, Reservation, Result, Rows, Text, Values, Writer};

/// Counts below this have a group open. The few keys with a higher one each make a group by themselves.
const COMMON_COUNTS: usize = 64;
const WHAT: &str = "ordering by count";

pub struct Gatherer {
    sorter: Shared,
    top: Option<u64>,
    /// A key with a lower count is not in the table.
    floor: u64,
    work: Option<Work>,
}

/// What one thread holds from `setup` to `cleanup`.
struct Work {
    writer: Writer<Packed>,
    groups: Vec<Group>,
    lone: Group,
    leaders: Option<Leaders>,
    memory: Reservation,
}

/// The highest counts that this thread has seen, as many as the table has rows.
struct Leaders {
    counts: BinaryHeap<Reverse<u64>>,
    rows: usize,
}

impl Leaders {
    /// Adds a count that has reached the floor, and returns the new floor. A later key loses a tie.
    fn admit(&mut self, count: u64) -> u64 {
        if self.counts.len() < self.rows {
            self.counts.push(Reverse(count));
        } else if let Some(mut lowest) = self.counts.peek_mut() {
            *lowest = Reverse(count);
        }
        match self.counts.peek() {
            _ if self.counts.len() < self.rows => 0,
            Some(Reverse(lowest)) => lowest.saturating_add(1),
            None => u64::MAX,
        }
    }
}

impl Gatherer {
    pub(super) fn new(sorter: Shared, min_count: u64, top: Option<u64>) -> Self {
        Self { sorter, top, floor: min_count, work: None }
    }
}

impl Clone for Gatherer {
    fn clone(&self) -> Self {
        Self::new(self.sorter.clone(), self.floor, self.top)
    }
}

impl<T: Tally> Reducer<T> for Gatherer {
    fn setup(&mut self, context: &Context) -> Result<()> {
        let (budget, sizing) = (context.budget(), context.sizing());
        let group_size = sizing.chunk_size / 16 + MEMBER_ROOM;
        // Leaders merely save work: with too many to hold, every key is ranked.
        let most_leaders = budget.limit() / 16 / sizing.threads / size_of::<u64>();
        let rows = self.top.filter(|&top| top <= most_leaders as u64).map(|top| top as usize);
        let bytes = COMMON_COUNTS * (group_size + 2 * MEMBER_ROOM) + rows.unwrap_or(0) * size_of::<u64>();
        self.work = Some(Work {
            memory: budget.reserve(bytes, WHAT)?,
            writer: self.sorter.with(|sorter| Some(sorter.as_ref()?.writer()))?,
            groups: (0..COMMON_COUNTS).map(|_| Group::with_capacity(group_size)).collect(),
            lone: Group::default(),
            leaders: rows.map(|rows| Leaders { counts: BinaryHeap::with_capacity(rows), rows }),
        });
        Ok(())
    }

    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, mut values: Values<'_, T>, _: &mut Rows<'_>) -> Result<()> {
        let tally = values.next().filter(|tally| tally.count() >= self.floor);
        let (Some(tally), Some(work)) = (tally, &mut self.work) else { return Ok(()) };
        if let Some(leaders) = &mut work.leaders {
            self.floor = self.floor.max(leaders.admit(tally.count()));
        }
        if tally.count() >= COMMON_COUNTS as u64 || key.len() > LONGEST_MEMBER {
            return work.alone(key, tally);
        }
        let group = &mut work.groups[tally.count() as usize];
        if group.push(key, tally) { Ok(()) } else { group.close(&mut work.writer) }
    }

    fn end_range(&mut self, _: &mut Rows<'_>) -> Result<()> {
        let Some(Work { groups, writer, .. }) = &mut self.work else { return Ok(()) };
        groups.iter_mut().try_for_each(|group| group.close(writer))
    }

    fn cleanup(&mut self, _: &mut Rows<'_>) -> Result<()> {
        self.work.take().map_or(Ok(()), |work| work.writer.finish())
    }
}

impl Work {
    #[inline(never)]
    fn alone(&mut self, key: Text<'_>, tally: impl Tally) -> Result<()> {
        // The open group of this count must not reach past the key.
        if let Some(group) = usize::try_from(tally.count()).ok().and_then(|count| self.groups.get_mut(count))
        {
            group.close(&mut self.writer)?;
        }
        let held = self.memory.bytes();
        let long = key.len() > 16 * LONGEST_MEMBER;
        if long {
            self.memory.resize(held + key.len(), WHAT)?;
        }
        self.lone.start(key, tally);
        self.lone.close(&mut self.writer)?;
        if long {
            self.memory.shrink(held);
        }
        Ok(())
    }
}

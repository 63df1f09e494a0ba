//! The reducer that deals keys into groups by their count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::super::{Printer, Tally};
use super::Shared;
use super::group::{Group, Kind, LONGEST_MEMBER, MEMBER_ROOM, Outlet};
use crate::{Context, Reducer, Reservation, Result, Rows, Text, Values};

/// Counts below this have a group open. The few keys with a higher one each make a group by themselves.
const COMMON_COUNTS: usize = 64;
/// Within what the table of the smallest sorter takes as one entry.
const LARGEST_GROUP: usize = 4 << 10;
const WHAT: &str = "ordering by count";

pub struct Gatherer {
    sorter: Shared,
    printer: Printer,
    top: Option<u64>,
    /// A key with a lower count is not in the table.
    floor: u64,
    work: Option<Work>,
}

/// What one thread holds from `setup` to `cleanup`.
struct Work {
    outlet: Outlet,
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
    pub(super) fn new(sorter: Shared, printer: Printer, min_count: u64, top: Option<u64>) -> Self {
        Self { sorter, printer, top, floor: min_count, work: None }
    }
}

impl Clone for Gatherer {
    fn clone(&self) -> Self {
        Self::new(self.sorter.clone(), self.printer, self.floor, self.top)
    }
}

impl<T: Tally> Reducer<T> for Gatherer {
    fn setup(&mut self, context: &Context) -> Result<()> {
        Reducer::<T>::setup(&mut self.printer, context)?;
        let (budget, sizing) = (context.budget(), context.sizing());
        let group_size = (sizing.chunk_size / 16).min(LARGEST_GROUP) + MEMBER_ROOM;
        // Leaders merely save work: with too many to hold, every key is ranked.
        let most_leaders = budget.limit() / 16 / sizing.threads / size_of::<u64>();
        let rows = self.top.filter(|&top| top <= most_leaders as u64).map(|top| top as usize);
        let groups = (COMMON_COUNTS + 1) * (group_size + size_of::<Group>());
        self.work = Some(Work {
            memory: budget.reserve(groups + rows.unwrap_or(0) * size_of::<u64>(), WHAT)?,
            outlet: Outlet::new(self.sorter.with(|sorter| Some(sorter.as_ref()?.writer()))?),
            groups: (0..COMMON_COUNTS).map(|_| Group::with_capacity(group_size)).collect(),
            lone: Group::with_capacity(group_size),
            leaders: rows.map(|rows| Leaders { counts: BinaryHeap::with_capacity(rows), rows }),
        });
        Ok(())
    }

    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, mut values: Values<'_, T>, out: &mut Rows<'_>) -> Result<()> {
        let tally = values.next().filter(|tally| tally.count() >= self.floor);
        let (Some(tally), Some(work)) = (tally, &mut self.work) else { return Ok(()) };
        if let Some(leaders) = &mut work.leaders {
            self.floor = self.floor.max(leaders.admit(tally.count()));
        }
        if key.len() > LONGEST_MEMBER {
            return work.long(key, tally, &self.printer, out.range());
        }
        let common = tally.count() < COMMON_COUNTS as u64;
        let group = if common { &mut work.groups[tally.count() as usize] } else { &mut work.lone };
        if group.push(key, tally) & common {
            return Ok(());
        }
        group.close(tally.count(), out.range(), &mut work.outlet)
    }

    fn end_range(&mut self, out: &mut Rows<'_>) -> Result<()> {
        let Some(Work { groups, outlet, .. }) = &mut self.work else { return Ok(()) };
        (0..).zip(groups).try_for_each(|(count, group)| group.close(count, out.range(), outlet))
    }

    fn cleanup(&mut self, _: &mut Rows<'_>) -> Result<()> {
        self.work.take().map_or(Ok(()), |work| work.outlet.finish())
    }
}

impl Work {
    /// Formats the row of a long key now and passes it on in parts, so that the key is never copied whole.
    #[inline(never)]
    fn long(&mut self, key: Text<'_>, tally: impl Tally, printer: &Printer, range: usize) -> Result<()> {
        let (count, held) = (tally.count(), self.memory.bytes());
        // The open group of this count must not reach past the key.
        if count < COMMON_COUNTS as u64 {
            self.groups[count as usize].close(count, range, &mut self.outlet)?;
        }
        let part_size = if printer.splits_rows() { LARGEST_GROUP / 2 } else { usize::MAX };
        if !printer.splits_rows() && key.len() > LARGEST_GROUP {
            self.memory.resize(held + 2 * key.len(), WHAT)?;
        }
        let mut pass_on =
            |part: &mut Vec<u8>| self.outlet.send(count, range, Kind::RowPart, std::mem::take(part).into());
        let mut row = Rows::new(part_size, &mut pass_on);
        printer.row(key, tally, &mut row)?;
        let end = std::mem::take(row.bytes());
        self.outlet.send(count, range, Kind::RowEnd, end.into())?;
        self.memory.shrink(held);
        Ok(())
    }
}

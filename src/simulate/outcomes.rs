//! All that is kept of the fights so far. It is exact, so parts add up to the same in any order.

use std::collections::{BTreeMap, HashSet};

use super::shard::{BUSIEST, Tally, Totals};
use super::{Probe, Summary};
use crate::array::{Position, Shape};
use crate::game::Outcome;
use crate::game::battle::Counted;
use crate::source::Result;

/// The fight with the lowest score among those of one outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotableFight {
    pub score: i64,
    pub offset: u64,
    pub cell: usize,
}

#[derive(Clone)]
pub struct Outcomes {
    pub shape: Shape,
    pub totals: Vec<Totals>,
    pub probes: Vec<Probe>,
    /// By probe, over the shape without the probe's `over`.
    pub summaries: Vec<Vec<Summary>>,
    notable: [Option<NotableFight>; BUSIEST + 1],
    /// The things counted that have happened in any cell.
    happened: HashSet<u64>,
    /// The counts by cell and thing, if a metric asks.
    pub cell_counts: Option<BTreeMap<(usize, u64), u64>>,
}

impl Outcomes {
    pub fn new(shape: Shape, probes: &[Probe], counts_by_cell: bool) -> Outcomes {
        Outcomes {
            totals: vec![Totals::default(); shape.cells()],
            summaries: probes.iter().map(|probe| vec![Summary::default(); shape.without(probe.over).cells()]).collect(),
            probes: probes.to_vec(),
            notable: Default::default(),
            happened: HashSet::new(),
            cell_counts: counts_by_cell.then(BTreeMap::new),
            shape,
        }
    }

    pub fn summary(&self, probe: usize, position: &Position) -> &Summary {
        &self.summaries[probe][self.shape.without(self.probes[probe].over).index(position)]
    }

    pub fn notable(&self, outcome: Outcome) -> Option<NotableFight> {
        self.notable[outcome as usize]
    }

    pub fn busiest(&self) -> Option<NotableFight> {
        self.notable[BUSIEST]
    }

    pub fn games(&self) -> u64 {
        self.totals.iter().map(Totals::games).sum()
    }

    fn add_notable(&mut self, others: [Option<NotableFight>; BUSIEST + 1]) {
        self.notable.iter_mut().zip(others).for_each(|(mine, theirs)| *mine = mine.iter().copied().chain(theirs).min());
    }

    pub fn has_happened(&self, thing: &Counted) -> bool {
        self.happened.contains(&thing.key())
    }

    pub fn count(&self, cell: usize, thing: &Counted) -> u64 {
        self.cell_counts.as_ref().and_then(|counts| counts.get(&(cell, thing.key()))).copied().unwrap_or(0)
    }

    /// Each count of a cell that is not 0, by its thing's key.
    pub fn counts_in(&self, cell: usize) -> impl Iterator<Item = (u64, u64)> {
        let counts = self.cell_counts.iter().flat_map(move |counts| counts.range((cell, 0)..=(cell, u64::MAX)));
        counts.map(|((_, thing), count)| (*thing, *count))
    }

    /// Adds the outcomes of other seeds of the same cells.
    pub fn merge(&mut self, other: &Outcomes) {
        self.totals.iter_mut().zip(&other.totals).for_each(|(mine, theirs)| mine.merge(theirs));
        self.add_notable(other.notable);
        let summaries = self.summaries.iter_mut().flatten().zip(other.summaries.iter().flatten());
        summaries.for_each(|(mine, theirs)| mine.merge(theirs.clone()));
        self.happened.extend(&other.happened);
        if let Some((mine, theirs)) = self.cell_counts.as_mut().zip(other.cell_counts.as_ref()) {
            theirs.iter().for_each(|(key, count)| *mine.entry(*key).or_default() += count);
        }
    }

    pub(super) fn add_tally(&mut self, cell: usize, tally: &Tally) {
        self.totals[cell].merge(&tally.totals);
        self.add_notable(
            tally.notable.map(|notable| notable.map(|(score, offset)| NotableFight { score, offset, cell })),
        );
        for (&thing, &count) in tally.counted.iter().zip(&tally.counts).filter(|(_, count)| **count > 0) {
            self.happened.insert(thing);
            self.cell_counts.iter_mut().for_each(|cell_counts| *cell_counts.entry((cell, thing)).or_default() += count);
        }
    }

    pub(super) fn add_summary(&mut self, probe: usize, index: usize, summary: Summary) -> Result<()> {
        self.summaries[probe][index].merge(summary);
        self.probes[probe].check(&self.summaries[probe][index])
    }
}

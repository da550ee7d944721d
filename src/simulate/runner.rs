//! Cuts the cells and seeds into shards, plays them on all threads, and merges what they return.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::Simulator;
use super::probe::{Groups, Probe, Summary};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::Dims;
use crate::game::battle::Outcome;
use crate::source::{Fraction, Result};

const SHARD_SEEDS: u64 = 64;

/// Told how many more fights are done. An error from it stops the run.
pub type Progress<'a> = &'a (dyn Fn(u64) -> Result<()> + Sync);

pub const SILENT: Progress = &|_| Ok(());

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// By `Outcome`.
    pub outcomes: [u64; 4],
    /// Turns, cards played, damage dealt and final HP.
    pub sums: [i128; 4],
}

impl Totals {
    pub fn games(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    fn merge(&mut self, other: &Totals) {
        (0..4).for_each(|index| self.outcomes[index] += other.outcomes[index]);
        (0..4).for_each(|index| self.sums[index] += other.sums[index]);
    }
}

/// The fight with the lowest score among those of one outcome: HP left for a win, and otherwise damage dealt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Telling {
    pub score: i64,
    pub offset: u64,
    pub cell: usize,
}

const UNTOLD: Telling = Telling { score: i64::MAX, offset: u64::MAX, cell: usize::MAX };

pub struct Shard<'a> {
    probes: &'a [Probe],
    groups: &'a [Groups],
    totals: Vec<Totals>,
    telling: [Telling; 4],
    counts: Vec<Vec<u64>>,
    /// Otherwise it matters only whether each count is 0.
    counts_in_full: bool,
    /// By probe and cell, the number from the current seed.
    pub samples: Vec<Vec<Option<Fraction>>>,
    summaries: Vec<Vec<Summary>>,
    scratch: Vec<Option<Fraction>>,
}

impl Shard<'_> {
    /// A cell's counts, unless there is nothing more to learn from them.
    #[inline]
    pub fn counts(&mut self, cell: usize) -> Option<&mut [u64]> {
        Some(&mut self.counts[cell][..]).filter(|counts| self.counts_in_full || counts.contains(&0))
    }

    #[inline]
    pub fn record(&mut self, cell: usize, offset: u64, outcome: Outcome, finals: [i64; 4]) {
        let totals = &mut self.totals[cell];
        totals.outcomes[outcome as usize] += 1;
        totals.sums.iter_mut().zip(finals).for_each(|(sum, last)| *sum += i128::from(last));
        let (score, telling) = (finals[2 + usize::from(outcome == Outcome::Won)], &mut self.telling[outcome as usize]);
        if score < telling.score {
            *telling = Telling { score, offset, cell };
        }
    }

    #[inline]
    pub fn close_seed(&mut self) -> Result<()> {
        for (index, probe) in self.probes.iter().enumerate() {
            self.groups[index].add(probe, &self.samples[index], &mut self.scratch, &mut self.summaries[index])?;
            self.samples[index].fill(None);
        }
        Ok(())
    }

    fn games(&self) -> u64 {
        self.totals.iter().map(Totals::games).sum()
    }

    fn merge(mut self, other: Self) -> Self {
        self.totals.iter_mut().zip(&other.totals).for_each(|(mine, theirs)| mine.merge(theirs));
        self.telling.iter_mut().zip(other.telling).for_each(|(mine, theirs)| *mine = theirs.min(*mine));
        self.counts.iter_mut().flatten().zip(other.counts.iter().flatten()).for_each(|(mine, theirs)| *mine += theirs);
        self.summaries
            .iter_mut()
            .flatten()
            .zip(other.summaries.into_iter().flatten())
            .for_each(|(mine, theirs)| mine.merge(theirs));
        self
    }
}

/// All that is kept of the fights so far.
#[derive(Clone)]
pub struct Outcomes {
    pub shape: Shape,
    pub totals: Vec<Totals>,
    probes: Vec<Probe>,
    /// By probe, over the shape without the probe's `over`.
    pub summaries: Vec<Vec<Summary>>,
    telling: [Telling; 4],
    /// Whether each thing counted has happened in any cell.
    pub happened: Vec<bool>,
    /// The counts by cell and thing, if a metric asks.
    pub cell_counts: Option<BTreeMap<(usize, usize), u64>>,
}

impl Outcomes {
    pub fn new(shape: Shape, probes: &[Probe], counts_by_cell: bool) -> Outcomes {
        Outcomes {
            totals: vec![Totals::default(); shape.cells()],
            summaries: probes.iter().map(|probe| vec![Summary::default(); shape.without(probe.over).cells()]).collect(),
            probes: probes.to_vec(),
            telling: [UNTOLD; 4],
            happened: Vec::new(),
            cell_counts: counts_by_cell.then(BTreeMap::new),
            shape,
        }
    }

    pub fn summary(&self, probe: usize, position: &Position) -> &Summary {
        &self.summaries[probe][self.shape.without(self.probes[probe].over).index(position)]
    }

    pub fn telling(&self, outcome: Outcome) -> Option<Telling> {
        Some(self.telling[outcome as usize]).filter(|telling| *telling != UNTOLD)
    }

    /// Adds the outcomes of other seeds of the same cells.
    pub fn merge(&mut self, other: &Outcomes) {
        self.totals.iter_mut().zip(&other.totals).for_each(|(mine, theirs)| mine.merge(theirs));
        self.telling.iter_mut().zip(other.telling).for_each(|(mine, theirs)| *mine = theirs.min(*mine));
        let summaries = self.summaries.iter_mut().flatten().zip(other.summaries.iter().flatten());
        summaries.for_each(|(mine, theirs)| mine.merge(theirs.clone()));
        self.happened.resize(self.happened.len().max(other.happened.len()), false);
        self.happened.iter_mut().zip(&other.happened).for_each(|(mine, theirs)| *mine |= theirs);
        if let Some((mine, theirs)) = self.cell_counts.as_mut().zip(other.cell_counts.as_ref()) {
            theirs.iter().for_each(|(key, count)| *mine.entry(*key).or_default() += count);
        }
    }

    pub fn games(&self) -> u64 {
        self.totals.iter().map(Totals::games).sum()
    }

    /// Plays a range of each cell's seeds, and adds the results to those so far.
    pub fn play(&mut self, simulator: &dyn Simulator, offsets: Range<u64>, progress: Progress) -> Result<()> {
        let (probes, shape) = (self.probes.clone(), self.shape.clone());
        let linked: Dims = probes.iter().map(Probe::links).collect();
        let mut order = simulator.order();
        order.axes.sort_by_key(|axis| linked.has(axis.id));
        let block_size = simulator.block_cells().next_multiple_of(order.only(linked).cells());
        let counts_in_full = self.cell_counts.is_some();
        let merged = Mutex::new(self);
        (0..order.cells().div_ceil(block_size)).into_par_iter().try_for_each(|number| {
            let indices = number * block_size..order.cells().min((number + 1) * block_size);
            let cells: Vec<Position> = indices.map(|index| order.position(index, &ORIGIN)).collect();
            let block = simulator.prepare(&cells, &probes)?;
            let groups: Vec<Groups> = probes.iter().map(|probe| Groups::new(probe, &shape, &cells)).collect();
            let counted: Vec<Vec<usize>> = (0..cells.len()).map(|cell| block.counted(cell)).collect();
            let blank = || Shard {
                probes: &probes,
                groups: &groups,
                totals: vec![Totals::default(); cells.len()],
                telling: [UNTOLD; 4],
                counts: counted.iter().map(|things| vec![0; things.len()]).collect(),
                counts_in_full,
                samples: vec![vec![None; cells.len()]; probes.len()],
                summaries: groups.iter().map(|groups| vec![Summary::default(); groups.cells.len()]).collect(),
                scratch: Vec::new(),
            };
            let shards = (offsets.start / SHARD_SEEDS..offsets.end.div_ceil(SHARD_SEEDS)).into_par_iter().try_fold(
                blank,
                |mut shard, number| {
                    let before = shard.games();
                    block.play(
                        offsets.start.max(number * SHARD_SEEDS)..offsets.end.min((number + 1) * SHARD_SEEDS),
                        &mut shard,
                    )?;
                    progress(shard.games() - before).map(|()| shard)
                },
            );
            let Some(shard) = shards.try_reduce_with(|a, b| Ok(a.merge(b))) else { return Ok(()) };
            merged.lock().unwrap_or_else(PoisonError::into_inner).absorb(shard?, &cells, &counted)
        })
    }

    fn absorb(&mut self, shard: Shard, cells: &[Position], counted: &[Vec<usize>]) -> Result<()> {
        for (local, position) in cells.iter().enumerate() {
            let cell = self.shape.index(position);
            self.totals[cell].merge(&shard.totals[local]);
            for (&thing, &count) in counted[local].iter().zip(&shard.counts[local]) {
                self.happened.resize(self.happened.len().max(thing + 1), false);
                self.happened[thing] |= count > 0;
                if let Some(cell_counts) = &mut self.cell_counts {
                    *cell_counts.entry((cell, thing)).or_default() += count;
                }
            }
        }
        for (mine, theirs) in self.telling.iter_mut().zip(shard.telling).filter(|(_, theirs)| *theirs != UNTOLD) {
            *mine = Telling { cell: self.shape.index(&cells[theirs.cell]), ..theirs }.min(*mine);
        }
        for (probe, summaries) in shard.summaries.into_iter().enumerate() {
            for (&index, summary) in shard.groups[probe].cells.keys().zip(summaries) {
                self.summaries[probe][index].merge(summary);
                self.probes[probe].check(&self.summaries[probe][index])?;
            }
        }
        Ok(())
    }
}

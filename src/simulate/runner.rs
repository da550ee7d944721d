//! Cuts the cells into blocks, takes from the cache what it has of each, and has the rest played here or on a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::cache::{Batch, Cache};
use super::cluster::Cluster;
use super::fingerprint::Fingerprints;
use super::learning::Learning;
use super::probe::{Groups, Probe};
use super::shard::{Played, SHARD_SEEDS, Stage, Tally, Totals};
use super::{Outcomes, Simulator};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::Dims;
use crate::game::Key;
use crate::source::Result;

/// Seeds are played in spans that grow until one takes this long, and each is cached as it ends.
const SPAN: Duration = Duration::from_millis(400);

/// Cells with one baseline are played together up to about this many. Past it, memory counts for more than a replayed baseline.
const MOST_BLOCK_CELLS: usize = 1024;
/// A block has at least this many groups for a baseline that it replays.
const LEAST_BLOCK_GROUPS: usize = 16;

/// Told how many more fights are done. An error from it stops the run.
pub type Progress<'a> = &'a (dyn Fn(u64) -> Result<()> + Sync);

pub const SILENT: Progress = &|_| Ok(());

/// What a run has besides this machine's threads.
#[derive(Clone, Copy, Default)]
pub struct Help<'a> {
    pub cache: Option<(&'a Cache, &'a Fingerprints<'a>)>,
    /// With all that a worker needs to plan the experiment.
    pub cluster: Option<(&'a Cluster, &'a [u8])>,
}

/// What is cached by itself: a cell's tally, or a probe's summary, each by its index in the outcomes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Tally(usize),
    Summary(usize, usize),
}

/// Cells to play over some seeds, and the parts that are wanted of them, each with its key in the cache.
pub struct Job {
    pub cells: Vec<Position>,
    pub offsets: Range<u64>,
    wanted: Vec<(Part, Option<u128>)>,
}

pub struct Run<'a> {
    simulator: &'a dyn Simulator,
    pub shape: Shape,
    probes: Vec<Probe>,
    counts_in_full: bool,
    cache: Option<(&'a Cache, &'a Fingerprints<'a>)>,
    outcomes: Mutex<&'a mut Outcomes>,
    pub progress: Progress<'a>,
}

impl Outcomes {
    /// Plays a range of each cell's seeds, and adds the results to those so far.
    pub fn play(
        &mut self,
        simulator: &dyn Simulator,
        offsets: Range<u64>,
        help: Help,
        progress: Progress,
    ) -> Result<()> {
        let linked: Dims = self.probes.iter().map(Probe::links).collect();
        let averaged: Dims = self.probes.iter().map(|probe| probe.over).collect();
        let mut order = simulator.order();
        order.axes.sort_by_key(|axis| (linked.has(axis.id), averaged.has(axis.id)));
        let group = order.only(averaged).cells();
        let most = MOST_BLOCK_CELLS.next_multiple_of(group).max(LEAST_BLOCK_GROUPS * group);
        let size = simulator.block_cells().next_multiple_of(order.only(linked).cells()).min(most);
        let block = |number: usize| {
            (number * size..order.cells().min((number + 1) * size))
                .map(|index| order.position(index, &ORIGIN))
                .collect()
        };
        let (run, blocks) = (Run::new(self, simulator, help.cache, progress), 0..order.cells().div_ceil(size));
        match help.cluster {
            Some((cluster, recipe)) => {
                cluster.play(&run, recipe, blocks.len(), &mut blocks.map(|number| run.jobs(block(number), &offsets)))
            }
            None => blocks.into_par_iter().try_for_each(|number| {
                run.jobs(block(number), &offsets)?.iter().try_for_each(|job| run.play_here(job))
            }),
        }
    }

    /// Plays one cell, and keeps nothing.
    pub fn totals_of(&mut self, simulator: &dyn Simulator, cell: usize, offsets: Range<u64>) -> Result<Totals> {
        self.probes.clear();
        Ok(self.play_for_another(simulator, &[cell], offsets)?.tallies[0].totals)
    }

    /// Plays some cells, by their indices, for another machine.
    pub fn play_for_another(
        &mut self,
        simulator: &dyn Simulator,
        cells: &[usize],
        offsets: Range<u64>,
    ) -> Result<Played> {
        let cells: Vec<Position> = cells.iter().map(|cell| self.shape.position(*cell, &ORIGIN)).collect();
        Run::new(self, simulator, None, SILENT).stage(&cells)?.play(offsets, SILENT)
    }
}

impl<'a> Run<'a> {
    fn new(
        outcomes: &'a mut Outcomes,
        simulator: &'a dyn Simulator,
        cache: Option<(&'a Cache, &'a Fingerprints)>,
        progress: Progress<'a>,
    ) -> Self {
        let (shape, probes, counts_in_full) =
            (outcomes.shape.clone(), outcomes.probes.clone(), outcomes.cell_counts.is_some());
        Run { simulator, shape, probes, counts_in_full, cache, outcomes: Mutex::new(outcomes), progress }
    }

    fn outcomes(&self) -> MutexGuard<'_, &'a mut Outcomes> {
        self.outcomes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn groups(&self, cells: &[Position]) -> Vec<Groups> {
        self.probes.iter().map(|probe| Groups::new(probe, &self.shape, cells)).collect()
    }

    /// What a worker needs for a job, and would otherwise have to learn again.
    pub fn learnings(&self, job: &Job) -> Result<Vec<Learning>> {
        let Some(simulation) = self.simulator.card_game().filter(|game| game.block_cells() == 1) else {
            return Ok(Vec::new());
        };
        let all = job.cells.iter().map(|cell| simulation.learnings(cell)).collect::<Result<Vec<_>>>()?;
        Ok(BTreeMap::from_iter(all.concat()).into_iter().collect())
    }

    fn stage(&self, cells: &[Position]) -> Result<Stage<'_>> {
        let block = self.simulator.prepare(cells, &self.probes)?;
        Ok(Stage {
            block,
            cells: cells.len(),
            probes: &self.probes,
            groups: self.groups(cells),
            counts_in_full: self.counts_in_full,
        })
    }

    /// A block's own cells, and after them the baselines that lie outside it.
    fn with_baselines(&self, own: &[Position]) -> Vec<Position> {
        let mut seen: BTreeSet<usize> = own.iter().map(|cell| self.shape.index(cell)).collect();
        let baselines = self.probes.iter().flat_map(|probe| own.iter().map(|cell| probe.baseline_of(cell)));
        own.iter().copied().chain(baselines.filter(|cell| seen.insert(self.shape.index(cell)))).collect()
    }

    /// Adds what the cache has of a block, and gives the rest.
    fn jobs(&self, own: Vec<Position>, offsets: &Range<u64>) -> Result<Vec<Job>> {
        let cells = self.with_baselines(&own);
        let prints = self.cache.map(|(_, fingerprints)| fingerprints.of(&cells)).transpose()?;
        let key = |sources: &[usize], about: &[u64]| {
            let mut key = Key::default();
            about.iter().for_each(|word| key.add(*word));
            sources
                .iter()
                .try_for_each(|cell| prints.as_ref()?[*cell].map(|print| key.add_wide(print)))
                .map(|()| key.finish())
        };
        let mut gaps: BTreeMap<(u64, u64), (BTreeSet<usize>, Vec<_>)> = BTreeMap::new();
        let mut found = 0;
        let mut look_up = |part: Part, sources: &[usize], about: &[u64]| {
            let key = key(sources, about);
            let mut missing = |range: Range<u64>| {
                let (cells, wanted) = gaps.entry((range.start, range.end)).or_default();
                cells.extend(sources);
                wanted.push((part, key));
            };
            let Some(((cache, _), key)) = self.cache.zip(key) else {
                missing(offsets.clone());
                return Ok(());
            };
            match part {
                Part::Tally(cell) => cache.cover(key, offsets, missing, |tally: Tally| {
                    found += tally.totals.games();
                    self.outcomes().add_tally(cell, &tally);
                    Ok(())
                }),
                Part::Summary(probe, index) => {
                    cache.cover(key, offsets, missing, |summary| self.outcomes().add_summary(probe, index, summary))
                }
            }
        };
        let keeps_ledger = self.simulator.card_game().is_some_and(|game| game.keeps_ledger);
        for (local, position) in own.iter().enumerate() {
            look_up(
                Part::Tally(self.shape.index(position)),
                &[local],
                &[self.counts_in_full.into(), keeps_ledger.into()],
            )?;
        }
        for (index, (probe, groups)) in self.probes.iter().zip(self.groups(&cells)).enumerate() {
            let mut about = super::fingerprint::words(&probe.formula.text()).to_vec();
            about.extend([probe.counts_values.into(), probe.baseline.len() as u64]);
            let own_groups = groups.cells.iter().take_while(|(_, members)| members[0] < own.len());
            for (group, (&summary, _)) in own_groups.enumerate() {
                look_up(Part::Summary(index, summary), &groups.sources(group).collect::<Vec<_>>(), &about)?;
            }
        }
        (self.progress)(found)?;
        let job = |((start, end), (needed, wanted)): (_, (BTreeSet<usize>, _))| Job {
            cells: needed.into_iter().map(|cell| cells[cell]).collect(),
            offsets: start..end,
            wanted,
        };
        Ok(gaps.into_iter().map(job).collect())
    }

    fn play_here(&self, job: &Job) -> Result<()> {
        let (stage, mut from) = (self.stage(&job.cells)?, job.offsets.start);
        let mut span = if self.cache.is_some() { SHARD_SEEDS * rayon::current_num_threads() as u64 } else { u64::MAX };
        while from < job.offsets.end {
            let (start, offsets) = (Instant::now(), from..job.offsets.end.min(from.saturating_add(span)));
            self.deliver(job, &offsets, stage.play(offsets.clone(), self.progress)?)?;
            let growth = (SPAN.as_secs_f64() / start.elapsed().as_secs_f64()).clamp(1.0, 64.0);
            (from, span) = (offsets.end, span.saturating_mul(growth as u64));
        }
        Ok(())
    }

    /// Caches and adds what was wanted of a job's cells, over some of its seeds.
    pub fn deliver(&self, job: &Job, offsets: &Range<u64>, mut played: Played) -> Result<()> {
        let (groups, mut batch) = (self.groups(&job.cells), Batch::default());
        // Cells and tallies are in the same order, but a cell may be played only for a summary's sake.
        let mut tallies = job.cells.iter().map(|position| self.shape.index(position)).zip(&played.tallies);
        let mut outcomes = self.outcomes();
        for &(part, key) in &job.wanted {
            match part {
                Part::Tally(cell) => tallies.find(|(other, _)| *other == cell).into_iter().for_each(|(_, tally)| {
                    batch.add(key, offsets, tally);
                    outcomes.add_tally(cell, tally);
                }),
                Part::Summary(probe, index) => {
                    let summary = groups[probe]
                        .cells
                        .get_index_of(&index)
                        .map(|group| std::mem::take(&mut played.summaries[probe][group]));
                    batch.add(key, offsets, summary.as_ref().unwrap_or(&Default::default()));
                    outcomes.add_summary(probe, index, summary.unwrap_or_default())?;
                }
            }
        }
        drop(outcomes);
        self.cache.iter().for_each(|(cache, _)| cache.store(&batch, played.games()));
        Ok(())
    }
}

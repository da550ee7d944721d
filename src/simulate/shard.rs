//! Some cells over a range of seeds, and the exact sums that playing them leaves.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fights::Fight;
use super::probe::{Groups, Probe, Summary};
use super::{Block, Progress};
use crate::game::{Finals, Outcome};
use crate::source::{Fraction, Result};

/// The fewest seeds that one thread takes at a time.
pub const SHARD_SEEDS: u64 = 64;
/// Left to itself, rayon makes pieces so long that one core idles at the end.
const SHARDS_AT_ONCE: usize = 32;

/// After the outcomes comes the fight with most plays for its turns, of those that have far more than usual.
pub const BUSIEST: usize = Outcome::ALL.len();
const USUAL_PLAYS: i64 = 4;
const FAR_MORE: i64 = 8;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Totals {
    /// By `Outcome`.
    pub outcomes: [u64; Outcome::ALL.len()],
    /// By `Finals::NAMES`.
    pub sums: [i128; Finals::NAMES.len()],
}

impl Totals {
    pub fn games(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    pub fn merge(&mut self, other: &Totals) {
        self.outcomes.iter_mut().zip(other.outcomes).for_each(|(mine, theirs)| *mine += theirs);
        self.sums.iter_mut().zip(other.sums).for_each(|(mine, theirs)| *mine += theirs);
    }
}

/// What is kept of one cell.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Tally {
    pub totals: Totals,
    /// By outcome, the lowest score and its seed's offset. The score is the lead in a game with scores, or else the HP left for a win, and otherwise the damage dealt.
    /// The last is the `BUSIEST` fight's.
    pub notable: [Option<(i64, u64)>; BUSIEST + 1],
    /// What each count is about, and the counts.
    pub counted: Vec<u64>,
    pub counts: Vec<u64>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Played {
    pub tallies: Vec<Tally>,
    /// By probe and group.
    pub summaries: Vec<Vec<Summary>>,
}

pub struct Shard<'a> {
    probes: &'a [Probe],
    groups: &'a [Groups],
    played: Played,
    /// Otherwise it matters only whether each count is 0.
    counts_in_full: bool,
    /// By probe and cell, the number from the current seed.
    pub samples: Vec<Vec<Option<Fraction>>>,
    scratch: Vec<Option<Fraction>>,
    /// Each fight of its one cell, if they are being listed.
    fights: Option<Vec<Fight>>,
}

impl Shard<'_> {
    /// A cell's counts, unless there is nothing more to learn from them.
    #[inline]
    pub fn counts(&mut self, cell: usize) -> Option<&mut [u64]> {
        Some(&mut self.played.tallies[cell].counts[..]).filter(|counts| self.counts_in_full || counts.contains(&0))
    }

    #[inline]
    pub fn record(&mut self, cell: usize, offset: u64, outcome: Outcome, finals: Finals) {
        self.record_with_lead(cell, offset, outcome, finals, None);
    }

    /// `lead` is over the best of the others, in a game with scores.
    #[inline]
    pub fn record_with_lead(&mut self, cell: usize, offset: u64, outcome: Outcome, finals: Finals, lead: Option<i64>) {
        self.fights.iter_mut().for_each(|fights| fights.push(Fight { offset, outcome, finals, values: Vec::new() }));
        let Tally { totals, notable, .. } = &mut self.played.tallies[cell];
        totals.outcomes[outcome as usize] += 1;
        totals.sums.iter_mut().zip(finals.in_order()).for_each(|(sum, last)| *sum += i128::from(last));
        let mut keep_lowest = |at: usize, score: i64| {
            if notable[at].is_none_or(|(lowest, _)| score < lowest) {
                notable[at] = Some((score, offset));
            }
        };
        keep_lowest(outcome as usize, lead.unwrap_or(if outcome == Outcome::Won { finals.hp } else { finals.dealt }));
        let excess = finals.played.saturating_sub(finals.turns.saturating_mul(USUAL_PLAYS));
        if excess >= FAR_MORE {
            keep_lowest(BUSIEST, -excess);
        }
    }

    #[inline]
    pub fn close_seed(&mut self) -> Result<()> {
        if let Some(fight) = self.fights.iter_mut().flatten().last().filter(|fight| fight.values.is_empty()) {
            fight.values = self.samples.iter().map(|samples| samples[0].clone()).collect();
        }
        for (index, (probe, groups)) in self.probes.iter().zip(self.groups).enumerate() {
            groups.add(probe, &self.samples[index], &mut self.scratch, &mut self.played.summaries[index])?;
            self.samples[index].fill(None);
        }
        Ok(())
    }
}

impl Played {
    pub fn games(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.totals.games()).sum()
    }

    fn merge(mut self, other: Played) -> Played {
        for (mine, theirs) in self.tallies.iter_mut().zip(other.tallies) {
            mine.totals.merge(&theirs.totals);
            mine.notable
                .iter_mut()
                .zip(theirs.notable)
                .for_each(|(mine, theirs)| *mine = mine.iter().copied().chain(theirs).min());
            mine.counts.iter_mut().zip(theirs.counts).for_each(|(mine, theirs)| *mine += theirs);
        }
        self.summaries
            .iter_mut()
            .flatten()
            .zip(other.summaries.into_iter().flatten())
            .for_each(|(mine, theirs)| mine.merge(theirs));
        self
    }
}

/// Cells that are ready to play, and what is to be taken from them.
pub struct Stage<'a> {
    pub block: Box<dyn Block + 'a>,
    pub cells: usize,
    pub probes: &'a [Probe],
    pub groups: Vec<Groups>,
    pub counts_in_full: bool,
}

impl Stage<'_> {
    fn nothing_played(&self) -> Played {
        let tally = |cell: usize| {
            let counted = self.block.counted(cell);
            Tally { counts: vec![0; counted.len()], counted, ..Tally::default() }
        };
        Played {
            tallies: (0..self.cells).map(tally).collect(),
            summaries: self.groups.iter().map(|groups| vec![Summary::default(); groups.cells.len()]).collect(),
        }
    }

    fn blank(&self) -> Shard<'_> {
        Shard {
            probes: self.probes,
            groups: &self.groups,
            played: self.nothing_played(),
            counts_in_full: self.counts_in_full,
            samples: vec![vec![None; self.cells]; self.probes.len()],
            scratch: Vec::new(),
            fights: None,
        }
    }

    /// The fights of its one cell.
    pub fn list(&self, offsets: Range<u64>) -> Result<Vec<Fight>> {
        let mut shard = Shard { fights: Some(Vec::new()), ..self.blank() };
        self.block.play(offsets, &mut shard).map(|()| shard.fights.unwrap_or_default())
    }

    /// Plays on all threads.
    pub fn play(&self, offsets: Range<u64>, progress: Progress) -> Result<Played> {
        let numbers = (offsets.start / SHARD_SEEDS) as usize..offsets.end.div_ceil(SHARD_SEEDS) as usize;
        let numbers = numbers.into_par_iter().with_max_len(SHARDS_AT_ONCE).map(|number| number as u64);
        let shards = numbers.try_fold(
            || self.blank(),
            |mut shard, number| {
                let before = shard.played.games();
                self.block.play(
                    offsets.start.max(number * SHARD_SEEDS)..offsets.end.min((number + 1) * SHARD_SEEDS),
                    &mut shard,
                )?;
                progress(shard.played.games() - before).map(|()| shard)
            },
        );
        shards
            .map(|shard| shard.map(|shard| shard.played))
            .try_reduce_with(|a, b| Ok(a.merge(b)))
            .unwrap_or_else(|| Ok(self.nothing_played()))
    }
}

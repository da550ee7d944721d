//! Compiled cells, and the loops over their seeds.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::cards::{CardArena, Desk};
use super::turns::TurnArena;
use super::{Seating, Simulation};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::Checked;
use crate::game::battle::Battle;
use crate::game::battle::lanes::{Deal, LANES, LaneFight, Scratch};
use crate::policy::PolicySet;
use crate::simulate::{AnyGame, Block, Probe, Replay, Seeds, Shard, with_game};
use crate::source::{Error, Result};

/// A game, and the probes' formulas compiled for it.
pub trait Arena {
    fn players(&self) -> usize;

    fn formulas(&self) -> Vec<Checked>;

    fn battle(&self) -> Option<&Battle> {
        None
    }

    fn seat(self: Arc<Self>, set: &PolicySet, seating: &Seating) -> Result<Box<dyn Table>>;
}

/// A game with its players seated.
pub trait Table: Sync {
    fn counted(&self) -> Vec<u64> {
        Vec::new()
    }

    /// There are none unless its fights can be played side by side.
    fn lanes(&self) -> Option<(&Battle, &LaneFight)> {
        None
    }

    /// Plays one game, and records it.
    fn play(&self, round: Round, desk: &mut Desk, shard: &mut Shard) -> Result<()>;

    fn replay(&self, seed: u64) -> Result<Replay>;
}

/// One cell on one seed.
#[derive(Clone, Copy, Default)]
pub struct Round {
    pub cell: usize,
    pub offset: u64,
    pub seed: u64,
    /// Cells that have the same one are dealt the same piles.
    pub dealer: usize,
}

pub fn arena(game: AnyGame, probes: &[Probe], keeps_ledger: bool) -> Result<Arc<dyn Arena>> {
    match game {
        AnyGame::Battle(battle) => Ok(Arc::new(CardArena::new(*battle, probes, keeps_ledger)?)),
        other => with_game!(other, game => Ok(Arc::new(TurnArena::new(*game, probes)?))),
    }
}

struct Cell {
    table: Box<dyn Table>,
    dealer: usize,
    seeds: usize,
    index: usize,
}

pub struct Cells<'a> {
    shape: &'a Shape,
    seeds: Vec<Seeds>,
    cells: Vec<Cell>,
}

/// The index of what is kept under a key, which is made if it is not there yet.
fn cached<K: Hash + Eq, T>(cache: &mut IndexMap<K, T>, key: K, make: impl FnOnce() -> Result<T>) -> Result<usize> {
    match cache.get_index_of(&key) {
        Some(index) => Ok(index),
        None => Ok(cache.insert_full(key, make()?).0),
    }
}

impl Simulation<'_> {
    pub(super) fn block(&self, positions: &[Position], probes: &[Probe]) -> Result<Cells<'_>> {
        let (mut arenas, mut seeds, mut sets) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
        let [seed_shape, policy_shape] =
            ["seeds", "policies"].map(|section| self.shape.only(self.grid.dims_touching(&[section])));
        let (mut cells, mut dealers) = (Vec::new(), Vec::new());
        for position in positions {
            let at = cached(&mut arenas, self.game_shape.index(position), || {
                arena(self.game(position, &[])?, probes, self.keeps_ledger)
            })?;
            if at == dealers.len() {
                let battles = at.checked_sub(1).and_then(|before| arenas[before].battle().zip(arenas[at].battle()));
                dealers.push(if battles.is_some_and(|(before, next)| next.deals_like(before)) {
                    dealers[at - 1]
                } else {
                    at
                });
            }
            let set =
                cached(&mut sets, policy_shape.index(position), || self.grid.policies(policy_shape.dims(), position))?;
            if sets[set].metrics().next().is_some() {
                // What a metric has solved differs from one game to the next.
                sets[set] = self.grid.policies(policy_shape.dims(), position)?;
            }
            if arenas[at].battle().is_some() && sets[set].autos().next().is_some() {
                self.teach(&mut sets[set], position)?;
            }
            cells.push(Cell {
                table: arenas[at].clone().seat(&sets[set], &self.seating(position)?)?,
                seeds: cached(&mut seeds, seed_shape.index(position), || self.grid.seeds(position))?,
                index: self.shape.index(position),
                dealer: dealers[at],
            });
        }
        Ok(Cells { shape: &self.shape, seeds: seeds.into_values().collect(), cells })
    }
}

impl Cells<'_> {
    /// Of the first cell.
    pub fn replay(&self, seed: u64) -> Result<Replay> {
        self.cells[0].table.replay(seed)
    }

    fn play_in_lanes(&self, offsets: Range<u64>, shard: &mut Shard) {
        let (mut deal, mut scratch, mut piles) = (Deal(Vec::new()), Scratch::default(), Default::default());
        for first in offsets.clone().step_by(LANES) {
            let (mut dealt, mut count) = (None, 0);
            for (index, cell) in self.cells.iter().enumerate() {
                let Some((battle, lanes)) = cell.table.lanes() else { continue };
                if dealt.replace((cell.dealer, cell.seeds)) != dealt {
                    count = 0;
                    deal.0.clear();
                    for seed in (first..offsets.end).take(LANES).filter_map(|offset| self.seeds[cell.seeds].get(offset))
                    {
                        battle.deal(Some(seed), 0, &mut piles);
                        deal.set(count, battle, &piles);
                        count += 1;
                    }
                }
                let fights = lanes.play(battle, &deal, count, &mut scratch, shard.counts(index));
                (first..)
                    .zip(&fights[..count])
                    .for_each(|(offset, &(outcome, finals))| shard.record(index, offset, outcome, finals));
            }
        }
    }

    fn play_in_turns(
        &self,
        cells: &[(usize, &Cell)],
        offsets: Range<u64>,
        desk: &mut Desk,
        shard: &mut Shard,
    ) -> Result<()> {
        for offset in offsets {
            for &(index, cell) in cells {
                let Some(seed) = self.seeds[cell.seeds].get(offset) else { continue };
                let in_context = |error: Error| {
                    let position = self.shape.position(cell.index, &ORIGIN);
                    error.context(format!("{}, on seed {seed}", self.shape.in_cell(&position)))
                };
                cell.table
                    .play(Round { cell: index, offset, seed, dealer: cell.dealer }, desk, shard)
                    .map_err(in_context)?;
            }
            shard.close_seed()?;
        }
        Ok(())
    }
}

impl Block for Cells<'_> {
    fn counted(&self, cell: usize) -> Vec<u64> {
        self.cells[cell].table.counted()
    }

    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()> {
        self.play_in_lanes(offsets.clone(), shard);
        let others: Vec<_> = self.cells.iter().enumerate().filter(|(_, cell)| cell.table.lanes().is_none()).collect();
        let mut desk = Desk::default();
        // A processor gets used to one game. Cells take turns only where they share a deal, or a probe compares them.
        let are_apart = shard.samples.is_empty();
        let mut groups = others.chunk_by(|(_, one), (_, other)| !are_apart || one.dealer == other.dealer);
        groups.try_for_each(|cells| self.play_in_turns(cells, offsets.clone(), &mut desk, shard))
    }
}

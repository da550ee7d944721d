//! Compiled cells, and the loops over their seeds.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use indexmap::IndexMap;

use super::Battles;
use super::table::{Table, choose};
use crate::array::{Position, Shape};
use crate::game::battle::lanes::{Convoy, Deal, LANES, Scratch};
use crate::game::battle::{Battle, Code, Context, Frame, Log, View};
use crate::policy::Policy;
use crate::simulate::{Block, Probe, Replay, Seeds, Shard};
use crate::source::{Error, Errors, Result};

/// A battle, and the probes' formulas compiled for it.
struct Arena {
    battle: Battle,
    probes: Vec<Code>,
    /// The first of the neighbouring arenas that deal the same piles.
    dealer: usize,
    /// Where each kind of card is counted.
    card_counts: Vec<usize>,
}

struct Cell {
    arena: usize,
    /// By seat.
    policies: Vec<Policy>,
    seat: usize,
    seeds: usize,
    rule_counts: Range<usize>,
    index: usize,
    /// Set if its fights can go through the lanes.
    convoy: Option<Convoy>,
}

pub struct BattleBlock<'a> {
    shape: &'a Shape,
    arenas: Vec<Arena>,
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

pub fn compile_probes(battle: &Battle, probes: &[Probe]) -> Result<Vec<Code>> {
    Errors::all(probes.iter().map(|probe| {
        let code = battle.compile_formula(&probe.formula, Context::SEEN.and(Context::END))?;
        let hint = "a per-fight value is a number, or a condition that counts as 0 or 1";
        code.checked.clone().expect("a number", |ty| ty != crate::expr::Type::Text, hint).map(|_| code)
    }))
}

impl Battles<'_> {
    pub(super) fn block(&self, positions: &[Position], probes: &[Probe]) -> Result<BattleBlock<'_>> {
        let (mut arenas, mut seeds, mut sets) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
        let [seed_shape, policy_shape] =
            ["seeds", "policies"].map(|section| self.shape.only(self.grid.dims_touching(&[section])));
        let mut cells = Vec::new();
        for position in positions {
            let arena = cached(&mut arenas, self.battle_shape.index(position), || {
                let battle = self.battle(position, &[])?;
                let card_counts = battle
                    .cards
                    .iter()
                    .map(|card| self.card_count(&card.id))
                    .flat_map(|drawn| [drawn, drawn + 1])
                    .collect();
                Ok(Arena { probes: compile_probes(&battle, probes)?, battle, dealer: 0, card_counts })
            })?;
            let set =
                cached(&mut sets, policy_shape.index(position), || self.grid.policies(policy_shape.dims(), position))?;
            let (members, seat) = (self.members(position)?, self.seat(position));
            let policies: Vec<_> = members
                .iter()
                .map(|member| sets[set].compile(*member, &arenas[arena].battle))
                .collect::<Result<_>>()?;
            // The lanes leave no final state for a probe to read.
            let rules =
                if let ([Policy::Rules(rules)], []) = (&policies[..], probes) { rules.for_lanes() } else { None };
            cells.push(Cell {
                convoy: rules.and_then(|rules| Convoy::new(&arenas[arena].battle, rules)),
                policies,
                seeds: cached(&mut seeds, seed_shape.index(position), || self.grid.seeds(position))?,
                rule_counts: self.rule_counts(members[seat].entry),
                index: self.shape.index(position),
                arena,
                seat,
            });
        }
        let mut arenas: Vec<Arena> = arenas.into_values().collect();
        for next in 1..arenas.len() {
            let shares = arenas[next].battle.deals_like(&arenas[next - 1].battle);
            arenas[next].dealer = if shares { arenas[next - 1].dealer } else { next };
        }
        Ok(BattleBlock { shape: &self.shape, arenas, seeds: seeds.into_values().collect(), cells })
    }

    pub(super) fn retell(&self, position: &Position, seed: u64) -> Result<Replay> {
        let block = self.block(&[*position], &[])?;
        let (battle, cell) = (&block.arenas[0].battle, &block.cells[0]);
        super::survey::check_seed(battle, seed).map_err(|problem| problem.maybe_at(None))?;
        let (mut table, mut log) = (Table::default(), Log::default());
        table.deal(battle, seed, 0);
        let outcome =
            table.fight::<false, _>(battle, cell.seat, &mut log, |_, view, mind| choose(&cell.policies, view, mind))?;
        let finals @ [turns, played, dealt, hp] = table.finals(battle, cell.seat);
        let ending = format!(
            "{} after {turns} turns: {played} cards played, {dealt} damage dealt, {hp} HP left",
            outcome.name()
        );
        Ok(Replay { outcome, finals, entries: log.0, ending })
    }
}

impl Replay {
    /// The cards and statuses that the last round keeps going through.
    pub fn loop_members(&self) -> Vec<&str> {
        let last = self.entries.last().map(|entry| (entry.fight, entry.turn));
        let round = self.entries.iter().filter(|entry| Some((entry.fight, entry.turn)) == last);
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let acts = round.filter(|entry| matches!(entry.event, "play" | "trigger" | "move"));
        acts.filter_map(|entry| entry.id.as_deref()).for_each(|id| *counts.entry(id).or_default() += 1);
        let most = counts.values().copied().max().unwrap_or(0);
        let mut ids: Vec<&str> = counts.into_iter().filter(|(_, count)| count * 20 > most).map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }
}

impl BattleBlock<'_> {
    fn play_in_lanes(&self, offsets: Range<u64>, shard: &mut Shard) {
        let (mut deal, mut scratch, mut piles) = (Deal(Vec::new()), Scratch::default(), Default::default());
        for first in offsets.clone().step_by(LANES) {
            let (mut dealt, mut count) = (None, 0);
            for (index, cell) in self.cells.iter().enumerate() {
                let (Some(convoy), Arena { battle, dealer, .. }) = (&cell.convoy, &self.arenas[cell.arena]) else {
                    continue;
                };
                if dealt.replace((*dealer, cell.seeds)) != dealt {
                    count = 0;
                    deal.0.clear();
                    for seed in (first..offsets.end).take(LANES).filter_map(|offset| self.seeds[cell.seeds].get(offset))
                    {
                        battle.deal(Some(seed), 0, &mut piles);
                        deal.set(count, &piles[0]);
                        count += 1;
                    }
                }
                let fights = convoy.play(battle, &deal, count, &mut scratch, shard.counts(index));
                (first..)
                    .zip(&fights[..count])
                    .for_each(|(offset, &(outcome, finals))| shard.record(index, offset, outcome, finals));
            }
        }
    }
}

impl Block for BattleBlock<'_> {
    fn counted(&self, cell: usize) -> Vec<usize> {
        let cell = &self.cells[cell];
        self.arenas[cell.arena].card_counts.iter().copied().chain(cell.rule_counts.clone()).collect()
    }

    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()> {
        self.play_in_lanes(offsets.clone(), shard);
        let (mut table, others) = (
            Table::default(),
            self.cells.iter().enumerate().filter(|(_, cell)| cell.convoy.is_none()).collect::<Vec<_>>(),
        );
        for offset in offsets {
            for &(index, cell) in &others {
                let Some(seed) = self.seeds[cell.seeds].get(offset) else { continue };
                let Arena { battle, probes, dealer, card_counts } = &self.arenas[cell.arena];
                let in_context = |error: Error| {
                    let position = self.shape.position(cell.index, &crate::array::ORIGIN);
                    error.context(format!("{}, on seed {seed}", self.shape.in_cell(&position)))
                };
                table.deal(battle, seed, *dealer);
                let outcome = table
                    .counted_fight(battle, (&cell.policies, cell.seat), shard.counts(index), card_counts.len())
                    .map_err(in_context)?;
                shard.record(index, offset, outcome, table.finals(battle, cell.seat));
                for (probe, samples) in probes.iter().zip(&mut shard.samples) {
                    let (state, frame) = (&table.state, Frame::of(cell.seat, table.state.first_foe(cell.seat)));
                    samples[index] = probe.number(View { battle, state }, &frame).map_err(in_context)?.to_fraction();
                }
            }
            shard.close_seed()?;
        }
        Ok(())
    }
}

//! Compiled cells, and the loop that plays their fights.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use indexmap::IndexMap;

use super::Battles;
use crate::array::{Position, Shape};
use crate::game::battle::{
    Battle, Card, Choice, Code, Context, Frame, Log, Outcome, Play, Sight, State, View, Watcher,
};
use crate::game::{Agent, Seeded, Source, Stream, hash};
use crate::policy::{Mind, Policy};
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
}

impl Cell {
    #[inline(always)]
    fn choose(&self, View { battle, state }: View, mind: &mut Mind) -> Result<Choice> {
        self.policies[state.active].act(battle, state, mind).map(Choice::from)
    }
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
            cells.push(Cell {
                policies: members
                    .iter()
                    .map(|member| sets[set].compile(*member, &arenas[arena].battle))
                    .collect::<Result<_>>()?,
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
        let outcome = table.fight::<false, _>(battle, cell.seat, &mut log, |_, view, mind| cell.choose(view, mind))?;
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

/// Counts the draws and plays of each kind of card, and after those the uses of each rule.
struct Counter<'a> {
    counts: &'a mut [u64],
    seat: usize,
}

impl Counter<'_> {
    /// A knob may have given the policy more rules than there are counts.
    #[inline(always)]
    fn add(&mut self, view: View, index: usize) {
        if let Some(count) = self.counts.get_mut(index) {
            *count += u64::from(view.state.active == self.seat);
        }
    }
}

impl Watcher for Counter<'_> {
    #[inline(always)]
    fn see(&mut self, view: View, sight: Sight) {
        match sight {
            Sight::Drew(card) => self.add(view, 2 * usize::from(card.kind)),
            Sight::Played { card, .. } => self.add(view, 2 * usize::from(card.kind) + 1),
            _ => {}
        }
    }
}

/// What one thread needs to play fights. It is reused, so a fight allocates nothing.
#[derive(Default)]
struct Table {
    state: State,
    minds: [Mind; 2],
    /// The seed and the dealer that the rest was made for.
    dealt: Option<(u64, usize)>,
    piles: [Vec<Card>; 2],
    luck: Seeded,
    policy_streams: [Stream; 2],
}

impl Table {
    #[inline]
    fn deal(&mut self, battle: &Battle, seed: u64, dealer: usize) {
        if self.dealt != Some((seed, dealer)) {
            battle.deal(Some(seed), 0, &mut self.piles);
            self.luck = Seeded::new(seed);
            self.policy_streams = [seed, hash(seed, 1)].map(|seed| Stream::new(seed, Source::Policy as u64));
            self.dealt = Some((seed, dealer));
        }
    }

    /// Gives the outcome for a seat.
    #[inline(never)]
    fn fight<const BARE: bool, W: Watcher>(
        &mut self,
        battle: &Battle,
        seat: usize,
        watcher: &mut W,
        choose: impl Fn(&mut W, View, &mut Mind) -> Result<Choice>,
    ) -> Result<Outcome> {
        let mut chance = self.luck;
        self.minds.iter_mut().zip(self.policy_streams).for_each(|(mind, stream)| mind.begin(stream));
        let mut play = Play::<_, _, BARE>::on(battle, &mut self.state, &mut chance, watcher);
        play.start(&self.piles)?;
        loop {
            let (view, watcher) = play.watched();
            if let Some(outcome) = view.state.outcome {
                return Ok(outcome.seen_by(seat));
            }
            let choice = choose(watcher, view, &mut self.minds[view.state.active & 1])?;
            play.apply(choice)?;
        }
    }

    /// Plays a cell's fight, and adds to its counts if it is given any. Those of its rules start at `first_rule`.
    #[inline]
    fn counted_fight(
        &mut self,
        battle: &Battle,
        cell: &Cell,
        counts: Option<&mut [u64]>,
        first_rule: usize,
    ) -> Result<Outcome> {
        if let (None, [Policy::Rules(rules)]) = (&counts, &cell.policies[..]) {
            return if battle.is_bare {
                self.fight::<true, _>(
                    battle,
                    0,
                    &mut (),
                    #[inline(always)]
                    |_, view, mind| rules.choose(view, mind),
                )
            } else {
                self.fight::<false, _>(
                    battle,
                    0,
                    &mut (),
                    #[inline(always)]
                    |_, view, mind| rules.choose(view, mind),
                )
            };
        }
        let mut counter = Counter { counts: counts.unwrap_or_default(), seat: cell.seat };
        self.fight::<false, _>(
            battle,
            cell.seat,
            &mut counter,
            #[inline(always)]
            |counter, view, mind| {
                let choice = cell.choose(view, mind)?;
                mind.rule.inspect(|rule| counter.add(view, first_rule + rule));
                Ok(choice)
            },
        )
    }

    #[inline]
    fn finals(&self, battle: &Battle, seat: usize) -> [i64; 4] {
        let state = &self.state;
        [state.turns, View { battle, state }.side(seat).played, state.hp_lost[1 - seat], state.units[seat].hp]
    }
}

impl Block for BattleBlock<'_> {
    fn counted(&self, cell: usize) -> Vec<usize> {
        let cell = &self.cells[cell];
        self.arenas[cell.arena].card_counts.iter().copied().chain(cell.rule_counts.clone()).collect()
    }

    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()> {
        let mut table = Table::default();
        for offset in offsets {
            for (index, cell) in self.cells.iter().enumerate() {
                let Some(seed) = self.seeds[cell.seeds].get(offset) else { continue };
                let Arena { battle, probes, dealer, card_counts } = &self.arenas[cell.arena];
                let in_context = |error: Error| {
                    let position = self.shape.position(cell.index, &crate::array::ORIGIN);
                    error.context(format!("{}, on seed {seed}", self.shape.in_cell(&position)))
                };
                table.deal(battle, seed, *dealer);
                let outcome =
                    table.counted_fight(battle, cell, shard.counts(index), card_counts.len()).map_err(in_context)?;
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

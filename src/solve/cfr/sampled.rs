//! External-sampling Monte Carlo CFR with linear weights, for games too large to walk.
//!
//! Deals are sampled in batches, against a table that stands still. What they learn is added afterwards in the
//! order of the deals, so the result is the same on any number of threads.

use std::ops::Range;

use rayon::prelude::*;

use super::strategy::{Sets, name};
use super::{Recall, draw, normalise, size};
use crate::game::{Action, Game, KeyMap, MAX_PLAYERS, Seeded, Stream, hash};
use crate::source::{Error, Result, work};

/// The most deals in a batch.
pub const RUN: u64 = 1024;
/// A batch is cut into at most so many parts, whatever the number of threads.
const PARTS: u64 = 16;
/// A batch is kept to about so many changes, since they wait in memory.
const BATCH_CHANGES: u64 = 1 << 20;
/// Decisions in one traversal. A game that branches more cannot be sampled this way.
const MAX_VISITS: usize = 20_000_000;

/// Where an information set's data is.
#[derive(Clone, Copy)]
struct Slot {
    /// Into `numbers`.
    start: usize,
    /// Into `names`.
    index: u32,
    options: u32,
}

#[derive(Default)]
struct SetTable {
    slots: KeyMap<Slot>,
    /// For each set, the regret of each option, and then its sum for the average.
    numbers: Vec<f64>,
    /// Each set's key, its name, and those of its options.
    names: Vec<(u128, String, Vec<String>)>,
}

impl SetTable {
    fn add(&mut self, key: u128, name: String, actions: Vec<String>) -> Slot {
        *self.slots.entry(key).or_insert_with(|| {
            let slot =
                Slot { start: self.numbers.len(), index: self.names.len() as u32, options: actions.len() as u32 };
            self.numbers.resize(slot.start + 2 * actions.len(), 0.0);
            self.names.push((key, name, actions));
            slot
        })
    }

    /// The names of a set and of one of its options.
    fn step(&self, (key, option): (u128, usize)) -> Option<(&str, &str)> {
        let (_, name, actions) = &self.names[self.slots.get(&key)?.index as usize];
        Some((name, &actions[option]))
    }
}

/// What one part of a batch has to add to the table.
#[derive(Default)]
struct Changes {
    /// The sets that the table lacks.
    new_sets: SetTable,
    /// Each an index into the table's numbers, and what to add there.
    to_known: Vec<(usize, f64)>,
    /// The same for the numbers of `new_sets`, by key and offset.
    to_new: Vec<(u128, usize, f64)>,
    spare: Vec<(Vec<Action>, Vec<f64>)>,
}

pub struct Sampler<'a, G> {
    game: &'a G,
    table: SetTable,
    parts: Vec<Changes>,
    changes_per_deal: u64,
    megabytes: f64,
    /// How often the others act at random, so that there is an answer to poor play too.
    tremble: f64,
    pub done: u64,
}

struct Traversal<'a, G: Game> {
    sampler: &'a Sampler<'a, G>,
    changes: &'a mut Changes,
    player: usize,
    weight: f64,
    random: Stream,
    visits: usize,
}

impl<'a, G: Game> Sampler<'a, G> {
    pub fn new(game: &'a G, megabytes: f64, tremble: f64) -> Self {
        Sampler {
            game,
            table: SetTable::default(),
            parts: Vec::new(),
            changes_per_deal: 1,
            megabytes,
            tremble,
            done: 0,
        }
    }

    /// An iteration is one deal, traversed once for each player. With `in_batches`, it uses all threads.
    pub fn run_until(&mut self, iterations: u64, in_batches: bool) -> Result<()> {
        while self.done < iterations {
            // Regrets grow as the root of the deals, so a batch of that size moves the strategy by a steady share.
            let most = if in_batches { RUN.min(BATCH_CHANGES / self.changes_per_deal) } else { 1 };
            let size = self.done.isqrt().min(most).clamp(1, iterations - self.done);
            let deals = self.done + 1..self.done + 1 + size;
            self.changes_per_deal = 1;
            (0..self.game.players()).try_for_each(|player| self.run_batch(deals.clone(), player))?;
            self.done += size;
        }
        Ok(())
    }

    fn run_batch(&mut self, deals: Range<u64>, player: usize) -> Result<()> {
        let size = deals.end - deals.start;
        let count = size.min(PARTS);
        let mut parts = std::mem::take(&mut self.parts);
        parts.resize_with(parts.len().max(count as usize), Changes::default);
        let run_part = |(part, changes): (usize, &mut Changes)| {
            let edge = |part: usize| deals.start + size * part as u64 / count;
            (edge(part)..edge(part + 1)).try_for_each(|deal| self.traverse(deal, player, changes))
        };
        match &mut parts[..count as usize] {
            [only] => run_part((0, only))?,
            several => Vec::from_par_iter(several.par_iter_mut().enumerate().map(run_part))
                .into_iter()
                .collect::<Result<()>>()?,
        }
        let changes: usize = parts.iter().map(|part| part.to_known.len() + part.to_new.len()).sum();
        self.changes_per_deal = self.changes_per_deal.max(changes as u64 / size);
        parts[..count as usize].iter_mut().for_each(|part| self.absorb(part));
        self.parts = parts;
        Ok(())
    }

    fn traverse(&self, deal: u64, player: usize, changes: &mut Changes) -> Result<()> {
        let mut luck = Seeded::new(1 + (hash(0, deal) >> 34));
        let state = self.game.start(&mut luck)?;
        let random = Stream::new(deal, 16 + player as u64);
        let mut traversal = Traversal { sampler: self, changes, player, weight: deal as f64, random, visits: 0 };
        traversal.value(state, luck, Default::default()).map(drop)
    }

    fn absorb(&mut self, changes: &mut Changes) {
        let table = &mut self.table;
        for (key, name, actions) in std::mem::take(&mut changes.new_sets).names {
            table.add(key, name, actions);
        }
        for (key, offset, amount) in changes.to_new.drain(..) {
            // Two parts disagree on a set's options only in a game that is about to be refused for that.
            let slot = table.slots[&key];
            table.numbers[slot.start + offset.min(2 * slot.options as usize - 1)] += amount;
        }
        for (index, amount) in changes.to_known.drain(..) {
            table.numbers[index] += amount;
        }
    }

    /// The average strategy at a set, which is uniform where it has never been.
    pub fn odds(&self, key: u128, odds: &mut [f64]) {
        odds.fill(0.0);
        if let Some(slot) = self.table.slots.get(&key) {
            odds.copy_from_slice(&self.table.numbers[slot.start + odds.len()..][..odds.len()]);
        }
        normalise(odds);
    }

    pub fn finish(self) -> Sets {
        let SetTable { slots, numbers, names } = self.table;
        let mut sets = Sets::default();
        for (key, name, actions) in names {
            let sums = &numbers[slots[&key].start + actions.len()..][..actions.len()];
            sets.add(name, actions, sums);
        }
        sets.0.sort_unstable_by(|a, _, b, _| (a.len(), a).cmp(&(b.len(), b)));
        sets
    }
}

impl<G: Game> Traversal<'_, G> {
    /// A set that the table lacks, as this part of the batch knows it.
    fn new_set(
        &mut self,
        key: u128,
        state: &G::State,
        player: usize,
        options: &[Action],
        recall: Recall,
    ) -> Result<Slot> {
        let Sampler { game, table, megabytes, .. } = self.sampler;
        let new_sets = &mut self.changes.new_sets;
        if let Some(slot) = new_sets.slots.get(&key) {
            return Ok(*slot);
        }
        let count = table.names.len() + new_sets.names.len();
        if count as f64 * size::bytes_per_set::<G>() > megabytes * 1e6 {
            let cause = format!("{count} information sets so far fill the `memory` of {megabytes} MB");
            return Err(Error::new(cause, "raise that, or use a coarser `abstraction`"));
        }
        let past = recall.0.and_then(|step| table.step(step).or_else(|| new_sets.step(step)));
        let name = name(*game, state, player, past);
        Ok(new_sets.add(key, name, options.iter().map(|action| game.action_name(state, *action)).collect()))
    }

    /// Adds to a set's numbers, from an offset on. `known` is its slot in the table.
    fn change(&mut self, key: u128, known: Option<Slot>, offset: usize, amounts: impl Iterator<Item = f64>) {
        let amounts = (offset..).zip(amounts).filter(|(_, amount)| *amount != 0.0);
        match known {
            Some(slot) => self.changes.to_known.extend(amounts.map(|(at, amount)| (slot.start + at, amount))),
            None => self.changes.to_new.extend(amounts.map(|(at, amount)| (key, at, amount))),
        }
    }

    fn value(&mut self, mut state: G::State, mut luck: Seeded, mut recalls: [Recall; MAX_PLAYERS]) -> Result<f64> {
        let Sampler { game, ref table, tremble, .. } = *self.sampler;
        let weight = self.weight;
        let (mut options, mut odds) = self.changes.spare.pop().unwrap_or_default();
        let value = loop {
            let Some(player) = game.to_act(&state) else { break game.payoff(&state, self.player) };
            self.visits += 1;
            work::check_wanted()?;
            if self.visits > MAX_VISITS {
                return Err(Error::new(
                    format!("one player's choices in one deal are past the limit of {MAX_VISITS}"),
                    "shorten the game, or give it an `abstraction`",
                ));
            }
            game.options(&state, &mut options)?;
            let key = recalls[player].key(game, &state, player);
            let known = table.slots.get(&key).copied();
            let slot = known.map_or_else(|| self.new_set(key, &state, player, &options, recalls[player]), Ok)?;
            if slot.options as usize != options.len() {
                return Err(Error::new(
                    format!("the options depend on what is hidden, at: {}", game.describe(&state, player)),
                    "let costs read only what the player sees",
                ));
            }
            odds.clear();
            match known {
                Some(slot) => odds.extend(table.numbers[slot.start..][..options.len()].iter().map(|it| it.max(0.0))),
                None => odds.resize(options.len(), 0.0),
            }
            normalise(&mut odds);
            if player != self.player || game.players() == 1 {
                self.change(key, known, options.len(), odds.iter().map(|odds| weight * odds));
            }
            if player != self.player {
                let option = if self.random.unit() < tremble {
                    self.random.below(odds.len() as u64) as usize
                } else {
                    draw(&odds, self.random.unit())
                };
                recalls[player] = Recall::of(key, option);
                game.apply(&mut state, options[option], &mut luck)?;
                continue;
            }
            let mut value = 0.0;
            for (option, &action) in options.iter().enumerate() {
                let (mut next, mut luck) = (state.clone(), luck);
                game.apply(&mut next, action, &mut luck)?;
                recalls[player] = Recall::of(key, option);
                let worth = self.value(next, luck, recalls)?;
                value += std::mem::replace(&mut odds[option], worth) * worth;
            }
            self.change(key, known, 0, odds.iter().map(|worth| weight * (worth - value)));
            break value;
        };
        self.changes.spare.push((options, odds));
        Ok(value)
    }
}

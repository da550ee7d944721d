//! External-sampling Monte Carlo CFR with linear weights, for games too large to walk.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::strategy::{Sets, name};
use super::{Recall, draw, normalise, size};
use crate::game::{Action, Game, KeyMap, MAX_PLAYERS, Seeded, Stream, hash};
use crate::source::{Error, Result, work};

/// Deals sampled at once. Short runs keep the threads' weights close to each other.
pub const RUN: u64 = 1024;
const SHARDS: usize = 4096;
/// Decisions in one traversal. A game that branches more cannot be sampled this way.
const MAX_VISITS: usize = 20_000_000;

struct Entry {
    /// The regret of each option, and then its sum for the average.
    numbers: Box<[f64]>,
    name: String,
    actions: Vec<String>,
}

pub struct Sampler<'a, G> {
    game: &'a G,
    shards: Vec<Mutex<KeyMap<Entry>>>,
    sets: AtomicUsize,
    megabytes: f64,
    /// How often the others act at random, so that there is an answer to poor play too.
    tremble: f64,
    pub done: u64,
}

struct Traversal<'a, G: Game> {
    sampler: &'a Sampler<'a, G>,
    player: usize,
    weight: f64,
    random: Stream,
    visits: usize,
    spare: Vec<(Vec<Action>, Vec<f64>)>,
}

impl<'a, G: Game> Sampler<'a, G> {
    pub fn new(game: &'a G, megabytes: f64, tremble: f64) -> Self {
        Sampler {
            game,
            shards: (0..SHARDS).map(|_| Mutex::default()).collect(),
            sets: 0.into(),
            megabytes,
            tremble,
            done: 0,
        }
    }

    fn shard(&self, key: u128) -> MutexGuard<'_, KeyMap<Entry>> {
        self.shards[(key >> 64) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An iteration is one deal, traversed once for each player. On one thread it repeats exactly.
    pub fn run_until(&mut self, iterations: u64, on_all_threads: bool) -> Result<()> {
        let iterate = |spare: &mut Vec<_>, iteration: u64| {
            let mut luck = Seeded::new(1 + (hash(0, iteration) >> 34));
            let state = self.game.start(&mut luck)?;
            (0..self.game.players()).try_for_each(|player| {
                let (random, weight) = (Stream::new(iteration, 16 + player as u64), iteration as f64);
                let mut traversal =
                    Traversal { sampler: self, player, weight, random, visits: 0, spare: std::mem::take(spare) };
                traversal.value(state.clone(), luck, Default::default()).map(|_| *spare = traversal.spare)
            })
        };
        for start in (self.done + 1..=iterations).step_by(RUN as usize) {
            let (mut run, mut spare) = (start..(start + RUN).min(iterations + 1), Vec::new());
            match on_all_threads && rayon::current_num_threads() > 1 {
                true => run.into_par_iter().try_for_each_init(Vec::new, iterate)?,
                false => run.try_for_each(|iteration| iterate(&mut spare, iteration))?,
            }
        }
        self.done = iterations;
        Ok(())
    }

    pub fn information_sets(&self) -> usize {
        self.sets.load(Ordering::Relaxed)
    }

    /// The average strategy at a set, which is uniform where it has never been.
    pub fn odds(&self, key: u128, odds: &mut [f64]) {
        odds.fill(0.0);
        self.shard(key).get(&key).iter().for_each(|entry| odds.copy_from_slice(&entry.numbers[odds.len()..]));
        normalise(odds);
    }

    pub fn finish(self) -> Sets {
        let entries = self
            .shards
            .into_iter()
            .flat_map(|shard| shard.into_inner().unwrap_or_else(PoisonError::into_inner).into_values());
        let mut sets = Sets::default();
        entries.for_each(|entry| sets.add(entry.name, entry.actions, &entry.numbers[entry.numbers.len() / 2..]));
        sets.0.sort_unstable_by(|a, _, b, _| (a.len(), a).cmp(&(b.len(), b)));
        sets
    }

    fn entry(&self, state: &G::State, player: usize, options: &[Action], recall: Recall) -> Result<Entry> {
        if self.sets.fetch_add(1, Ordering::Relaxed) as f64 * size::bytes_per_set::<G>() > self.megabytes * 1e6 {
            let cause = format!(
                "{} information sets so far fill the `memory` of {} MB",
                self.information_sets(),
                self.megabytes
            );
            return Err(Error::new(cause, "raise that, or use a coarser `abstraction`"));
        }
        let past = recall.0.and_then(|(key, option)| {
            self.shard(key).get(&key).map(|entry| (entry.name.clone(), entry.actions[option].clone()))
        });
        let name = name(self.game, state, player, past.as_ref().map(|(name, action)| (name.as_str(), action.as_str())));
        let actions = options.iter().map(|action| self.game.action_name(state, *action)).collect();
        Ok(Entry { numbers: vec![0.0; 2 * options.len()].into(), name, actions })
    }
}

impl<G: Game> Traversal<'_, G> {
    fn value(&mut self, mut state: G::State, mut luck: Seeded, mut recalls: [Recall; MAX_PLAYERS]) -> Result<f64> {
        let (sampler, game) = (self.sampler, self.sampler.game);
        let (mut options, mut odds) = self.spare.pop().unwrap_or_default();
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
            let mut shard = sampler.shard(key);
            if !shard.contains_key(&key) {
                drop(shard);
                let entry = sampler.entry(&state, player, &options, recalls[player])?;
                shard = sampler.shard(key);
                shard.entry(key).or_insert(entry);
            }
            let Some(entry) = shard.get_mut(&key).filter(|entry| entry.actions.len() == options.len()) else {
                return Err(Error::new(
                    format!("the options depend on what is hidden, at: {}", game.describe(&state, player)),
                    "let costs read only what the player sees",
                ));
            };
            let (regrets, sums) = entry.numbers.split_at_mut(options.len());
            odds.clear();
            odds.extend(regrets.iter().map(|regret| regret.max(0.0)));
            normalise(&mut odds);
            if player != self.player || game.players() == 1 {
                sums.iter_mut().zip(&odds).for_each(|(sum, odds)| *sum += self.weight * odds);
            }
            drop(shard);
            if player != self.player {
                let option = if self.random.unit() < sampler.tremble {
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
            let mut shard = sampler.shard(key);
            let regrets = shard.get_mut(&key).into_iter().flat_map(|entry| entry.numbers.iter_mut());
            regrets.zip(&odds).for_each(|(regret, worth)| *regret += self.weight * (worth - value));
            break value;
        };
        self.spare.push((options, odds));
        Ok(value)
    }
}

//! Learning from self-play, in the manner of AlphaGo Zero.

mod adam;
mod games;

use std::collections::{BTreeMap, VecDeque};

use rayon::prelude::*;

use super::mcts::{Budget, RandomPlayout, Tree, UCT_EXPLORATION};
use super::network::{Matrix, Milestone, Network, PUCT_EXPLORATION};
use crate::game::{Game, Seeded, Stream};
use crate::source::Result;
use adam::Adam;
use games::Example;

const BATCH: usize = 128;
/// A batch is learnt from in so many parts, side by side.
const PARTS: usize = 4;
/// How often a position is learnt from, on average.
const REUSE: usize = 4;
const TEST_GAMES: u64 = 200;

pub struct Settings {
    pub iterations: usize,
    pub games: usize,
    pub simulations: u32,
    pub sampled_moves: u32,
    pub buffer: usize,
    pub learning_rate: f64,
    pub seed: u64,
}

pub struct Trainer<'a, G> {
    games: Vec<&'a G>,
    settings: Settings,
    pub network: Network,
    optimiser: Adam,
    buffer: VecDeque<Example>,
}

impl<'a, G: Game> Trainer<'a, G> {
    pub fn new(games: Vec<&'a G>, settings: Settings, network: Network) -> Self {
        Trainer { optimiser: Adam::new(&network.weights), games, settings, network, buffer: VecDeque::new() }
    }

    /// Plays, learns, and adds a milestone to the network's history.
    pub fn iterate(&mut self) -> Result<()> {
        let (settings, done) = (&self.settings, self.network.about.history.len());
        let mut random = Stream::new(settings.seed, 1 + done as u64);
        let seed = random.next();
        let threads = rayon::current_num_threads();
        let play = |thread: usize| {
            let edge = |thread: usize| (settings.games * thread / threads) as u64;
            let numbers = edge(thread)..edge(thread + 1);
            games::play(&self.games, &self.network, numbers, [settings.simulations, settings.sampled_moves], seed)
        };
        let fresh: Vec<Example> =
            (0..threads).into_par_iter().map(play).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let steps = (REUSE * fresh.len()).div_ceil(BATCH);
        self.buffer.extend(fresh);
        self.buffer.drain(..self.buffer.len().saturating_sub(settings.buffer));

        // The rate falls along half a cosine to a tenth, so that the last weights are settled.
        let progress = done as f64 / settings.iterations as f64;
        self.optimiser.rate = (settings.learning_rate * (0.55 + 0.45 * (std::f64::consts::PI * progress).cos())) as f32;
        let games = self.network.about.history.last().map_or(0, |last| last.games) + settings.games as u64;
        let mut losses = [0.0; 2];
        for _ in 0..steps {
            losses
                .iter_mut()
                .zip(self.learn(&mut random))
                .for_each(|(mean, loss)| *mean += f64::from(loss) / steps as f64);
        }
        let [policy_loss, value_loss] = losses.map(|loss| (loss * 1e4).round() / 1e4);
        let strength = self.strength()?;
        self.network.about.history.push(Milestone { games, strength, policy_loss, value_loss });
        Ok(())
    }

    /// One step on a batch from the buffer. Gives the two losses.
    fn learn(&mut self, random: &mut Stream) -> [f32; 2] {
        let streams = Vec::from_iter((0..PARTS).map(|_| Stream::new(random.next(), 0)));
        let parts: Vec<_> = streams.into_par_iter().map(|mut random| self.study_part(&mut random)).collect();
        let (mut slopes, mut losses) = parts[0].clone();
        for (more_slopes, more_losses) in &parts[1..] {
            slopes.iter_mut().zip(more_slopes).for_each(|(sum, more)| *sum += more);
            losses.iter_mut().zip(more_losses).for_each(|(sum, more)| *sum += more);
        }
        self.optimiser.step(&mut self.network.weights, &slopes);
        losses
    }

    /// Its share of the slopes and of the two losses. Each position is turned at random.
    fn study_part(&self, random: &mut Stream) -> (Vec<Matrix>, [f32; 2]) {
        let (layout, rows) = (&self.network.about.layout, BATCH / PARTS);
        let symmetries = self.games[0].encoder().map(|encoder| encoder.symmetries()).unwrap_or_default();
        let size = layout.width * layout.height * layout.planes;
        let (mut features, mut lessons) = (vec![0.0; rows * size], Vec::new());
        for row in features.chunks_mut(size) {
            let example = &self.buffer[random.below(self.buffer.len() as u64) as usize];
            let turning = symmetries.get(random.below(symmetries.len() as u64) as usize);
            let turned = |part: usize, index: usize| turning.map_or(index, |turning| turning[part][index]);
            for (cell, planes) in example.features.chunks(layout.planes).enumerate() {
                row[turned(0, cell) * layout.planes..][..layout.planes].copy_from_slice(planes);
            }
            let mut shares = BTreeMap::new();
            example.visits.iter().for_each(|&(slot, share)| *shares.entry(turned(1, slot)).or_insert(0.0) += share);
            lessons.push((shares, example.outcome));
        }
        let (pass, weight) = (self.network.forward(features), 1.0 / BATCH as f32);
        let (mut logits, mut values, mut losses) = (Matrix::zeros(pass.logits.dim()), pass.values.clone(), [0.0; 2]);
        for (row, (shares, outcome)) in lessons.into_iter().enumerate() {
            // The softmax is over the legal slots alone.
            let legal = || shares.keys().map(|slot| pass.logits[[row, *slot]]);
            let highest = legal().fold(f32::MIN, f32::max);
            let log_total = highest + legal().map(|logit| (logit - highest).exp()).sum::<f32>().ln();
            for (&slot, share) in &shares {
                let log_chance = pass.logits[[row, slot]] - log_total;
                logits[[row, slot]] = weight * (log_chance.exp() - share);
                losses[0] -= weight * share * log_chance;
            }
            let error = pass.values[[row, 0]] - outcome;
            (values[[row, 0]], losses[1]) = (2.0 * weight * error, losses[1] + weight * error * error);
        }
        (self.network.backward(&pass, &logits, &values), losses)
    }

    /// The score of the network's first choices, with no search: alone, or against plain MCTS from either seat.
    pub fn strength(&self) -> Result<f64> {
        let score = |seed: u64| {
            let (game, mut luck, mut tree) =
                (self.games[(seed / 2) as usize % self.games.len()], Seeded::new(seed), Tree::default());
            let (mut state, seat, mut playout) = (
                game.start(&mut luck)?,
                seed as usize % game.players(),
                RandomPlayout(Stream::new(seed, 0), Vec::new()),
            );
            while let Some(player) = game.to_act(&state) {
                let action = match player == seat {
                    true => tree.search(
                        game,
                        &state,
                        Budget { simulations: 0, exploration: PUCT_EXPLORATION },
                        0,
                        &mut &self.network,
                    )?,
                    false => tree.search(
                        game,
                        &state,
                        Budget { simulations: self.settings.simulations, exploration: UCT_EXPLORATION },
                        playout.0.next(),
                        &mut playout,
                    )?,
                };
                game.apply(&mut state, action, &mut luck)?;
            }
            let payoff = game.payoff(&state, seat);
            Result::<u64>::Ok(if payoff >= 1.0 { 2 } else { u64::from(payoff == 0.0 && game.players() > 1) })
        };
        Ok((1..=TEST_GAMES).into_par_iter().map(score).sum::<Result<u64>>()? as f64 / (2 * TEST_GAMES) as f64)
    }
}

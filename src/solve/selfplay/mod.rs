//! Learning from self-play, in the manner of AlphaGo Zero.

mod games;

use std::collections::VecDeque;

use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer};
use rayon::prelude::*;

use super::mcts::{Budget, RandomPlayout, Tree, UCT_EXPLORATION};
use super::network::{Milestone, Network, PUCT_EXPLORATION};
use crate::game::{Game, Seeded, Stream};
use crate::source::Result;
use games::Example;

const BATCH: usize = 128;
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
    /// Its weights are the variables' own memory, without their gradients.
    pub network: Network,
    variables: Vec<Var>,
    optimiser: AdamW,
    buffer: VecDeque<Example>,
}

impl<'a, G: Game> Trainer<'a, G> {
    pub fn new(games: Vec<&'a G>, settings: Settings, mut network: Network) -> Result<Self> {
        let variables = network.weights.iter().map(Var::from_tensor).collect::<Result<Vec<_>, _>>()?;
        network.weights = variables.iter().map(Var::as_detached_tensor).collect();
        Ok(Trainer {
            optimiser: AdamW::new_lr(variables.clone(), settings.learning_rate)?,
            games,
            settings,
            network,
            variables,
            buffer: VecDeque::new(),
        })
    }

    /// Plays, learns, and adds a milestone to the network's history.
    pub fn iterate(&mut self) -> Result<()> {
        let (settings, done) = (&self.settings, self.network.about.history.len());
        let mut random = Stream::new(settings.seed, 1 + done as u64);
        let threads = rayon::current_num_threads();
        let shares: Vec<_> =
            (0..threads).map(|thread| ((settings.games + thread) / threads, Stream::new(random.next(), 0))).collect();
        let play = |(count, random)| {
            games::play(&self.games, &self.network, count, [settings.simulations, settings.sampled_moves], random)
        };
        let fresh: Vec<Example> =
            shares.into_par_iter().map(play).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let steps = (REUSE * fresh.len()).div_ceil(BATCH);
        self.buffer.extend(fresh);
        self.buffer.drain(..self.buffer.len().saturating_sub(settings.buffer));

        // The rate falls along half a cosine to a tenth, so that the last weights are settled.
        let progress = done as f64 / settings.iterations as f64;
        self.optimiser
            .set_learning_rate(settings.learning_rate * (0.55 + 0.45 * (std::f64::consts::PI * progress).cos()));
        let games = self.network.about.history.last().map_or(0, |last| last.games) + settings.games as u64;
        let mut losses = [0.0; 2];
        for _ in 0..steps {
            losses
                .iter_mut()
                .zip(self.learn(&mut random)?)
                .for_each(|(mean, loss)| *mean += f64::from(loss) / steps as f64);
        }
        let [policy_loss, value_loss] = losses.map(|loss| (loss * 1e4).round() / 1e4);
        let strength = self.strength()?;
        self.network.about.history.push(Milestone { games, strength, policy_loss, value_loss });
        Ok(())
    }

    /// One step on a batch from the buffer, each position turned at random. Gives the two losses.
    fn learn(&mut self, random: &mut Stream) -> Result<[f32; 2]> {
        let layout = &self.network.about.layout;
        let (size, slots) = (layout.width * layout.height * layout.planes, layout.actions);
        let symmetries = self.games[0].encoder().map(|encoder| encoder.symmetries()).unwrap_or_default();
        let (mut features, mut outcomes) = (vec![0.0; BATCH * size], Vec::new());
        let (mut targets, mut masks) = (vec![0.0_f32; BATCH * slots], vec![-1e4_f32; BATCH * slots]);
        for row in 0..BATCH {
            let example = &self.buffer[random.below(self.buffer.len() as u64) as usize];
            let turning = symmetries.get(random.below(symmetries.len() as u64) as usize);
            let turned = |part: usize, index: usize| turning.map_or(index, |turning| turning[part][index]);
            for (cell, planes) in example.features.chunks(layout.planes).enumerate() {
                features[row * size + turned(0, cell) * layout.planes..][..layout.planes].copy_from_slice(planes);
            }
            for &(slot, share) in &example.visits {
                targets[row * slots + turned(1, slot)] += share;
                masks[row * slots + turned(1, slot)] = 0.0;
            }
            outcomes.push(example.outcome);
        }
        let mut tracked = self.network.clone();
        tracked.weights = self.variables.iter().map(|variable| variable.as_tensor().clone()).collect();
        let (logits, values) = tracked.forward(features)?;
        let [targets, masks] = [targets, masks].map(|numbers| Tensor::from_vec(numbers, (BATCH, slots), &Device::Cpu));
        let policy_loss = (candle_nn::ops::log_softmax(&(logits + masks?)?, 1)? * targets?)?
            .sum_all()?
            .affine(-1.0 / BATCH as f64, 0.0)?;
        let value_loss = candle_nn::loss::mse(&values, &Tensor::from_vec(outcomes, BATCH, &Device::Cpu)?)?;
        self.optimiser.backward_step(&(&policy_loss + &value_loss)?)?;
        Ok([policy_loss.to_scalar()?, value_loss.to_scalar()?])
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

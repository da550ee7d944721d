//! How a run's fight will go, from the deck, the relics and the foe. It stands in for most of the fights that a drafter learns from.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::course::Method;
use super::math::{logistic, rough_ln, soft_positive};
use super::network::{Head, Network, OUTPUTS, widened};
use super::trainer::Trainer;
use super::vocabulary::Vocabulary;
use crate::game::Stream;

const REMEMBERED_FIGHTS: usize = 100_000;
/// Before anything is learnt, in shares of full HP.
const USUAL_LOSS: f32 = 0.2;
const USUAL_ERROR: f32 = 0.15;
/// A logistic distribution's mean distance from its middle, in units of its scale.
const ERROR_PER_SCALE: f32 = 2.0 * std::f32::consts::LN_2;
/// How much one fight moves its kind's `Habits`.
const HABIT_RATE: f32 = 0.02;
/// A kind of fight that has never been played is taken to be full of surprises.
const UNTRIED: Habits = Habits { spending: 0.3, surprises: 1.0 };

#[derive(Clone, Deserialize, Serialize)]
pub struct DeckModel {
    pub network: Network,
    /// By the index of a fight.
    habits: Vec<Habits>,
}

/// What a kind of fight does besides costing HP.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Habits {
    /// The share of keepsakes that are used up.
    pub spending: f32,
    /// How often it changes something that the model cannot foretell, such as gold.
    pub surprises: f32,
}

/// A fight that is about to begin.
#[derive(Deserialize, Serialize)]
pub struct Matchup {
    pub lineup: u32,
    pub head: Head,
    pub features: Box<[(u32, f32)]>,
    /// As a share of full HP.
    pub hp: f32,
}

/// A fight that was really played.
#[derive(Deserialize, Serialize)]
pub struct Bout {
    pub matchup: Matchup,
    /// The share of full HP that was left. After a loss it is below 0, by the share of the foes' HP that was left.
    pub margin: f32,
    /// There is none after a loss, or with no keepsakes.
    pub spending: Option<f32>,
    pub was_surprising: bool,
}

/// A logistic distribution of a `Bout`'s margin.
#[derive(Clone, Copy)]
pub struct Forecast {
    mean: f32,
    /// Its mean distance from the mean.
    error: f32,
}

impl Forecast {
    fn of(matchup: &Matchup, [change, error]: [f32; OUTPUTS]) -> Forecast {
        Forecast {
            mean: matchup.hp - USUAL_LOSS + change,
            error: 0.25 * soft_positive(4.0 * USUAL_ERROR + error).0 + 0.005,
        }
    }

    pub fn risk(self) -> f32 {
        logistic(-self.mean * ERROR_PER_SCALE / self.error)
    }

    /// Roughly the share of the foes' HP that is left, if the fight is lost.
    pub fn shortfall(self) -> f32 {
        (USUAL_ERROR - self.mean).clamp(USUAL_ERROR, 1.0)
    }

    /// A margin at random, among those of wins.
    pub fn sample_win(self, random: &mut Stream) -> f32 {
        let above = ((1.0 - self.risk()) * (1.0 - random.unit() as f32)).clamp(1e-6, 0.999);
        self.mean + self.error / ERROR_PER_SCALE * (rough_ln(1.0 - above) - rough_ln(above))
    }
}

impl DeckModel {
    pub fn new(network: Network) -> DeckModel {
        DeckModel { network, habits: Vec::new() }
    }

    pub fn forecast(&self, matchup: &Matchup) -> Forecast {
        Forecast::of(matchup, self.network.evaluate(widened(&matchup.features), matchup.head))
    }

    pub fn habits(&self, lineup: u32) -> Habits {
        self.habits.get(lineup as usize).copied().unwrap_or(UNTRIED)
    }
}

#[derive(Deserialize, Serialize)]
pub struct Fitter {
    trainer: Trainer,
    habits: Vec<Habits>,
    memory: VecDeque<Bout>,
}

impl Fitter {
    pub fn new(model: &DeckModel, vocabulary: &Vocabulary, outdated: &[u32]) -> Fitter {
        Fitter {
            trainer: Trainer::new(&model.network, vocabulary, outdated),
            habits: model.habits.clone(),
            memory: VecDeque::new(),
        }
    }

    pub fn model(&self) -> DeckModel {
        DeckModel { network: self.trainer.network(), habits: self.habits.clone() }
    }

    fn note_habits(&mut self, bout: &Bout) {
        let lineup = bout.matchup.lineup as usize;
        self.habits.resize(self.habits.len().max(lineup + 1), UNTRIED);
        let Habits { spending, surprises } = &mut self.habits[lineup];
        *spending += HABIT_RATE * (bout.spending.unwrap_or(*spending) - *spending);
        *surprises += HABIT_RATE * (f32::from(bout.was_surprising) - *surprises);
    }

    /// `pace` is a share of the first rate.
    pub fn study(&mut self, fresh: Vec<Bout>, method: Method, pace: f32, random: &mut Stream) {
        let batches = (fresh.len() * method.replays).div_ceil(method.batch);
        fresh.iter().for_each(|bout| self.note_habits(bout));
        self.memory.extend(fresh);
        self.memory.drain(..self.memory.len().saturating_sub(REMEMBERED_FIGHTS));
        for _ in 0..batches {
            for _ in 0..method.batch {
                let Bout { matchup, margin, .. } = &self.memory[random.below(self.memory.len() as u64) as usize];
                self.trainer.add(&matchup.features, matchup.head, |outputs| {
                    let Forecast { mean, error } = Forecast::of(matchup, outputs);
                    [3.0 * (mean - margin), error - (mean - margin).abs()]
                });
            }
            self.trainer.step(pace * method.rate, method.decay);
        }
    }
}

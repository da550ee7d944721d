//! Fits the deck model's network to the latest fights that were really played.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::course::Method;
use super::deck_model::{Bout, DeckModel, Forecast};
use super::road::Meeting;
use super::trainer::{Outdated, Trainer};
use super::vocabulary::Vocabulary;
use crate::game::Stream;

const REMEMBERED_FIGHTS: usize = 250_000;
const RECENT_FIGHTS: usize = 5000;

#[derive(Deserialize, Serialize)]
pub struct Fitter {
    pub model: DeckModel,
    trainer: Trainer,
    memory: VecDeque<Bout>,
}

impl Fitter {
    pub fn new(model: &DeckModel, vocabulary: &Vocabulary, outdated: Outdated) -> Fitter {
        Fitter {
            model: model.clone(),
            trainer: Trainer::new(&model.network, vocabulary, outdated),
            memory: VecDeque::new(),
        }
    }

    /// `pace` is a share of the first rate.
    pub fn study(&mut self, runs: &[Vec<Meeting>], fresh: Vec<Bout>, method: Method, pace: f32, random: &mut Stream) {
        let count = fresh.len();
        if count == 0 {
            return;
        }
        fresh.iter().for_each(|bout| self.model.note_habits(bout));
        self.memory.extend(fresh);
        self.memory.drain(..self.memory.len().saturating_sub(REMEMBERED_FIGHTS));
        for _ in 0..(count * method.replays).div_ceil(method.batch) {
            for _ in 0..method.batch {
                let Bout { matchup, margin, .. } = &self.memory[random.below(self.memory.len() as u64) as usize];
                self.trainer.add(&matchup.features, matchup.head, |outputs| {
                    let Forecast { mean, error } = Forecast::of(matchup, outputs);
                    [3.0 * (mean - margin), error - (mean - margin).abs()]
                });
            }
            self.trainer.step(pace * method.rate, method.decay);
        }
        self.model.survey(self.trainer.network(), runs, self.memory.iter().rev().take(RECENT_FIGHTS));
    }
}

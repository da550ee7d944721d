//! Temporal-difference learning from the games of the latest rounds.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::course::{Method, Recall};
use super::judge::{Baseline, Outlook};
use super::network::{Head, Network, widened};
use super::trainer::Trainer;
use crate::game::Stream;

/// How much an error in the margin counts, against one in the odds of a win.
const MARGIN_WEIGHT: f32 = 3.0;

/// A position that a player left behind at the end of a turn or a floor.
#[derive(Deserialize, Serialize)]
pub struct Example {
    pub features: Box<[(u32, f32)]>,
    pub head: Head,
    pub baseline: Baseline,
    /// Where the deck model stood in for the next fight: the chance that it is lost, and what that is worth. The episode goes on as if it was won.
    pub risk: Option<(f32, Outlook)>,
    /// Whether the player next made a choice at random, so that what followed says little.
    pub has_strayed: bool,
}

/// One player's positions in one fight or run.
#[derive(Deserialize, Serialize)]
pub struct Episode {
    pub examples: Vec<Example>,
    /// There is none if it was cut short.
    pub result: Option<Outlook>,
    /// What each step costs in margin.
    pub charge: f32,
}

#[derive(Deserialize, Serialize)]
pub struct Learner {
    pub trainer: Trainer,
    /// By round, the latest first.
    memory: VecDeque<Vec<Episode>>,
    method: Method,
    recall: Recall,
}

impl Episode {
    /// Each example's target is the next one's worth, corrected in part by how that one turned out.
    fn add_targets<'a>(&'a self, network: &Network, trace: f32, targets: &mut Vec<(&'a Example, Outlook)>) {
        let mut next = self.result;
        for example in self.examples.iter().rev() {
            let judged = example.baseline.with(network.evaluate(widened(&example.features), example.head));
            let target =
                next.filter(|_| !example.has_strayed).map(|next| Outlook { margin: next.margin - self.charge, ..next });
            let target = target.map(|won| example.risk.map_or(won, |(risk, defeat)| won.towards(defeat, risk)));
            targets.extend(target.map(|target| (example, target)));
            next = Some(judged.towards(target.unwrap_or(judged), trace));
        }
    }
}

impl Learner {
    pub fn new(trainer: Trainer, method: Method, recall: Recall) -> Learner {
        Learner { trainer, memory: VecDeque::new(), method, recall }
    }

    /// Older games are judged afresh each time, so that they teach what has been learnt since. `pace` is a share of the first rate.
    pub fn study(&mut self, fresh: Vec<Episode>, pace: f32, random: &mut Stream) {
        let examples: usize = fresh.iter().map(|episode| episode.examples.len()).sum();
        self.memory.push_front(fresh);
        self.memory.truncate(self.recall.rounds);
        let mut targets = Vec::new();
        for episode in self.memory.iter().flatten() {
            episode.add_targets(self.trainer.in_training(), self.recall.trace, &mut targets);
        }
        for _ in 0..(examples.min(targets.len()) * self.method.replays).div_ceil(self.method.batch) {
            for _ in 0..self.method.batch {
                let (example, target) = targets[random.below(targets.len() as u64) as usize];
                self.trainer.add(&example.features, example.head, |outputs| {
                    example.baseline.slopes(outputs, target, MARGIN_WEIGHT)
                });
            }
            self.trainer.step(pace * self.method.rate, self.method.decay);
        }
    }
}

//! Temporal-difference learning from the games of the latest rounds.

use std::collections::VecDeque;

use super::judge::{Baseline, Outlook};
use super::network::{Network, Trainer};
use crate::game::Stream;

const BATCH: usize = 64;
const REMEMBERED_ROUNDS: usize = 20;
/// How often an example is studied, on average.
const REPLAYS: usize = 10;
/// How much an error in the margin counts, against one in the odds of a win.
const MARGIN_WEIGHT: f32 = 3.0;

/// A position that a player left behind at the end of a turn or a floor.
pub struct Example {
    pub features: Box<[(u32, f32)]>,
    pub baseline: Baseline,
    /// Whether the player next made a choice at random, so that what followed says little.
    pub has_strayed: bool,
}

/// One player's positions in one fight or run.
pub struct Episode {
    pub examples: Vec<Example>,
    /// There is none if it was cut short.
    pub result: Option<Outlook>,
    /// What each step costs in margin.
    pub charge: f32,
}

pub struct Learner {
    trainer: Trainer,
    /// By round, the latest first.
    memory: VecDeque<Vec<Episode>>,
    trace: f32,
}

impl Episode {
    /// Each example's target is the next one's worth, corrected in part by how that one turned out.
    fn add_targets<'a>(&'a self, network: &Network, trace: f32, targets: &mut Vec<(&'a Example, Outlook)>) {
        let mut next = self.result;
        for example in self.examples.iter().rev() {
            let judged = example
                .baseline
                .with(network.evaluate(example.features.iter().map(|&(at, value)| (at as usize, value))));
            let target =
                next.filter(|_| !example.has_strayed).map(|next| Outlook { margin: next.margin - self.charge, ..next });
            targets.extend(target.map(|target| (example, target)));
            let Outlook { win, margin } = target.unwrap_or(judged);
            next = Some(Outlook {
                win: judged.win + trace * (win - judged.win),
                margin: judged.margin + trace * (margin - judged.margin),
            });
        }
    }
}

impl Learner {
    pub fn new(network: Network, trace: f32) -> Learner {
        Learner { trainer: Trainer::new(network), memory: VecDeque::new(), trace }
    }

    pub fn network(&self) -> &Network {
        &self.trainer.network
    }

    /// Older games are judged afresh each time, so that they teach what has been learnt since.
    pub fn study(&mut self, fresh: Vec<Episode>, rate: f32, decay: f32, random: &mut Stream) {
        let examples: usize = fresh.iter().map(|episode| episode.examples.len()).sum();
        self.memory.push_front(fresh);
        self.memory.truncate(REMEMBERED_ROUNDS);
        let mut targets = Vec::new();
        for episode in self.memory.iter().flatten() {
            episode.add_targets(&self.trainer.network, self.trace, &mut targets);
        }
        for _ in 0..(examples.min(targets.len()) * REPLAYS).div_ceil(BATCH) {
            for _ in 0..BATCH {
                let (example, target) = targets[random.below(targets.len() as u64) as usize];
                self.trainer.add(&example.features, |outputs| example.baseline.slopes(outputs, target, MARGIN_WEIGHT));
            }
            self.trainer.step(rate, decay);
        }
    }
}

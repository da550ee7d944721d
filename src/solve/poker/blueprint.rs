//! A strategy for an abstraction, played in the real game.

use std::sync::Arc;

use super::super::cfr::{Strategy, normalise};
use super::Coarse;
use crate::game::poker::{Betting, CALL, FOLD, Hand, Poker};
use crate::game::{Action, Game};

/// The likeliest readings of a hand that are kept.
const MAX_SHADOWS: usize = 32;

pub struct Blueprint {
    pub real: Poker,
    pub coarse: Coarse,
    strategy: Arc<Strategy>,
}

pub fn legal(poker: &Poker, betting: &Betting) -> Vec<Action> {
    let mut actions = Vec::with_capacity(8);
    poker.legal(betting, &mut actions);
    actions
}

/// How often a bet between two sizes is taken for the smaller. All three are shares of the pot.
fn pseudo_harmonic(smaller: f64, larger: f64, bet: f64) -> f64 {
    (larger - bet) * (1.0 + smaller) / ((larger - smaller) * (1.0 + bet))
}

impl Blueprint {
    pub fn new(real: &Poker, strategy: Arc<Strategy>) -> Blueprint {
        Blueprint {
            coarse: Coarse::new(real, &strategy.abstraction.clone().unwrap_or_default()),
            real: real.clone(),
            strategy,
        }
    }

    /// What a real action is taken for in the abstraction, with the probabilities.
    fn translate(&self, real: &Betting, action: Action, shadow: &Betting) -> Vec<(Action, f64)> {
        let options = legal(&self.coarse.poker, shadow);
        let raises = &options[options.partition_point(|option| *option <= CALL)..];
        let (Some(&largest), true) = (raises.last(), action > CALL) else { return vec![(action.min(CALL), 1.0)] };
        let bet = if action == self.real.stacks[real.to_act.unwrap_or(0)] { f64::MAX } else { real.share(action) };
        match raises.iter().position(|raise| shadow.share(*raise) >= bet) {
            None => vec![(largest, 1.0)],
            Some(0) => vec![(raises[0], 1.0)],
            Some(above) => {
                let smaller = pseudo_harmonic(shadow.share(raises[above - 1]), shadow.share(raises[above]), bet);
                vec![(raises[above - 1], smaller), (raises[above], 1.0 - smaller)]
            }
        }
    }

    /// The index of the real option that is nearest to an action in the abstraction.
    fn realise(&self, shadow: &Betting, action: Action, real: &Betting, options: &[Action]) -> usize {
        let call = usize::from(options[0] == FOLD);
        if action <= CALL {
            return call.min(action as usize);
        }
        let share = if action == self.real.stacks[real.to_act.unwrap_or(0)] { 1e9 } else { shadow.share(action) };
        let miss = |index: &usize| (real.share(options[*index]) - share).abs();
        (call + 1..options.len()).min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(call)
    }

    /// Each option in the abstraction, with its probability. At a set that it never reached, it checks or calls.
    fn intentions(&self, shadow: &Hand, player: usize) -> Vec<(Action, f64)> {
        let options = legal(&self.coarse.poker, &shadow.betting);
        let odds = self.strategy.sets.get(&self.coarse.describe(shadow, player), options.len());
        odds.map_or(vec![(CALL, 1.0)], |odds| options.into_iter().zip(odds).collect())
    }

    /// The probability of each legal action. Every random translation is followed at once, and weighed by how well it explains
    /// the player's own actions so far. That plays as drawing one and keeping to it would, and can be evaluated exactly.
    pub fn odds(&self, hand: &Hand) -> Vec<f64> {
        let (player, mut real) = (hand.betting.to_act.unwrap_or(0), self.real.opening());
        let mut shadows = vec![(self.real.rewound(hand), 1.0)];
        let is_in_step =
            |shadow: &Hand, real: &Betting| (shadow.betting.to_act, shadow.betting.round) == (real.to_act, real.round);
        for &action in &hand.history {
            for (shadow, weight) in std::mem::take(&mut shadows) {
                if !is_in_step(&shadow, &real) {
                    shadows.push((shadow, weight));
                    continue;
                }
                let mut readings = Vec::new();
                if real.to_act == Some(player) {
                    let options = legal(&self.real, &real);
                    readings = self.intentions(&shadow, player);
                    readings.retain(|(meant, odds)| {
                        *odds > 0.0 && options[self.realise(&shadow.betting, *meant, &real, &options)] == action
                    });
                }
                let doubt = if real.to_act == Some(player) && readings.is_empty() { 1e-9 } else { 1.0 };
                if readings.is_empty() {
                    readings = self.translate(&real, action, &shadow.betting);
                }
                for (reading, odds) in readings.into_iter().filter(|(_, odds)| *odds > 0.0) {
                    let mut next = shadow.clone();
                    self.real.bet(&mut next, reading);
                    shadows.push((next, weight * odds * doubt));
                }
            }
            shadows.sort_by(|a, b| b.1.total_cmp(&a.1));
            shadows.truncate(MAX_SHADOWS);
            real = self.real.after(real, action);
        }
        let options = legal(&self.real, &real);
        let mut odds = vec![0.0; options.len()];
        for (shadow, weight) in &shadows {
            // Out of step, the abstraction takes it that the chips are in already.
            let intentions =
                if is_in_step(shadow, &real) { self.intentions(shadow, player) } else { vec![(CALL, 1.0)] };
            intentions.into_iter().for_each(|(action, share)| {
                odds[self.realise(&shadow.betting, action, &real, &options)] += weight * share
            });
        }
        normalise(&mut odds);
        odds
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pseudo_harmonic_rule_splits_evenly_at_its_known_median() {
        let (a, b) = (0.5, 2.0);
        assert_eq!(
            [a, (a + b + 2.0 * a * b) / (a + b + 2.0), b].map(|bet| super::pseudo_harmonic(a, b, bet)),
            [1.0, 0.5, 0.0]
        );
    }
}

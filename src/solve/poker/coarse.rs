//! Poker as an abstraction leaves it: fewer bets, and buckets in place of cards.

use std::sync::Arc;

use super::buckets::Buckets;
use crate::game::poker::{Hand, Poker};
use crate::game::{Action, Chance, Game, Key};
use crate::solve::abstraction::Abstraction;
use crate::source::Result;

#[derive(Clone)]
pub struct Coarse {
    pub poker: Poker,
    pub buckets: Option<Arc<Buckets>>,
    pub forgets: bool,
    /// The first round whose bucket a player recalls.
    pub recalls_from: usize,
}

const SITUATION: [&str; 7] = ["round", "players", "to act", "seats before", "raises", "price", "depth"];

impl Coarse {
    pub fn new(poker: &Poker, abstraction: &Abstraction) -> Coarse {
        let buckets = abstraction.centres.clone().map(|centres| Arc::new(Buckets::new(centres)));
        let forgets = abstraction.forgets && buckets.is_some();
        Coarse { poker: poker.with_bets(&abstraction.bets), forgets, buckets, recalls_from: 0 }
    }

    /// By `SITUATION`. The price is of calling, in tenths of the pot after it; the depth is how often the pot could still double.
    fn situation(&self, hand: &Hand, player: usize) -> [u32; 7] {
        let (betting, left) = (&hand.betting, self.poker.stacks[player] - hand.betting.spent[player]);
        let (before, to_call) = (betting.in_hand & ((1 << player) - 1), betting.owed().min(left));
        let (price, depth) = (
            (10 * u64::from(to_call)).div_ceil((betting.pot() + to_call).into()) as u32,
            (2 * (left - to_call) / betting.pot() + 1).ilog2(),
        );
        [
            betting.round as u32 + 1,
            betting.in_hand.count_ones(),
            betting.waiting.count_ones(),
            before.count_ones(),
            betting.raises.min(3),
            price,
            depth.min(6),
        ]
    }

    fn count_options(&self, hand: &Hand) -> usize {
        let mut options = Vec::with_capacity(8);
        self.poker.legal(&hand.betting, &mut options);
        options.len()
    }
}

impl Game for Coarse {
    type State = Hand;
    const RECALLS: bool = true;

    fn players(&self) -> usize {
        self.poker.players()
    }

    fn start(&self, chance: &mut impl Chance) -> Result<Hand> {
        self.poker.start(chance)
    }

    fn to_act(&self, hand: &Hand) -> Option<usize> {
        hand.betting.to_act
    }

    fn actions(&self, hand: &Hand, actions: &mut Vec<Action>) -> Result<()> {
        self.poker.actions(hand, actions)
    }

    fn apply(&self, hand: &mut Hand, action: Action, chance: &mut impl Chance) -> Result<()> {
        self.poker.apply(hand, action, chance)
    }

    fn payoff(&self, hand: &Hand, player: usize) -> f64 {
        self.poker.payoff(hand, player)
    }

    fn observe(&self, hand: &Hand, player: usize, key: &mut Key) {
        let Some(buckets) = &self.buckets else { return self.poker.observe(hand, player, key) };
        let (bucket, now) = (
            |round: usize| u64::from(buckets.of(&self.poker, round, hand.holes[player], hand.boards[round])),
            hand.betting.round,
        );
        if self.forgets {
            let situation = self.situation(hand, player).iter().fold(0, |packed, part| packed << 8 | u64::from(*part));
            [situation, bucket(now), self.count_options(hand) as u64].into_iter().for_each(|word| key.add(word));
        } else {
            (self.recalls_from..=now).map(bucket).chain([hand.trail]).for_each(|word| key.add(word));
        }
    }

    fn describe(&self, hand: &Hand, player: usize) -> String {
        let Some(buckets) = &self.buckets else { return self.poker.describe(hand, player) };
        let bucket = |round: usize| {
            format!("bucket {}", 1 + buckets.of(&self.poker, round, hand.holes[player], hand.boards[round]))
        };
        if !self.forgets {
            return self
                .poker
                .tell(hand, |round| if round < self.recalls_from { String::new() } else { bucket(round) });
        }
        let parts: String = SITUATION
            .iter()
            .zip(self.situation(hand, player))
            .map(|(name, number)| format!("{name} {number}, "))
            .collect();
        format!("{parts}options {}: {}", self.count_options(hand), bucket(hand.betting.round))
    }

    fn action_name(&self, hand: &Hand, action: Action) -> String {
        let name = self.poker.action_name(hand, action);
        if self.forgets && name.starts_with("raise") {
            format!("raise {:.1} pots", hand.betting.share(action))
        } else {
            name
        }
    }
}

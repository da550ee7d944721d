//! The rest of a hand as a game of its own: the cards are dealt from each player's range.

use std::collections::HashMap;

use super::super::cfr::{draw, normalise};
use super::super::mcts::{Values, payoffs};
use super::blueprint::legal;
use super::{Blueprint, Coarse};
use crate::game::poker::cards::Cards;
use crate::game::poker::{CALL, Hand, Poker};
use crate::game::{Action, Chance, Game, Key, MAX_PLAYERS, Source};
use crate::source::Result;

/// The ways to go on past the depth limit: the blueprint, and the blueprint with one kind of action made this much likelier.
const STYLES: [&str; 4] = ["as the blueprint", "folding more", "calling more", "raising more"];
const BIAS: f64 = 5.0;
const SCALE: u64 = 1_000_000;

/// Lets the opponent refuse the subgame with any hand, for what the blueprint would give it. The answer then cannot give it more.
pub struct Gate {
    pub opponent: usize,
    /// The share of the deals that follow its range instead, with no way out. They press for more than safety.
    pub forced: f64,
    /// By hand. With none, refusing plays the blueprint out.
    pub worth: Option<HashMap<Cards, f64>>,
}

pub struct Subgame<'a> {
    pub blueprint: &'a Blueprint,
    pub root: &'a Hand,
    /// Whom it is solved for.
    pub hero: usize,
    pub hands: &'a [Cards],
    /// By player and hand, running totals. Those of a player who has folded are empty.
    pub ranges: &'a [Vec<u64>],
    /// The cards and bets that players tell apart. In `hero`'s opponent's seat the bets are `opponents_bets`.
    pub rules: &'a Coarse,
    pub opponents_bets: &'a Poker,
    pub gate: Option<Gate>,
    /// The first round that is past the depth limit.
    pub horizon: usize,
}

#[derive(Clone)]
pub struct Position {
    pub hand: Hand,
    pub stage: Stage,
    is_forced: bool,
    styles: [u8; MAX_PLAYERS],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Gate,
    Betting,
    /// This player picks a style, unseen.
    Style(usize),
    Over(Values),
}

impl Subgame<'_> {
    fn play_out(&self, position: &mut Position, chance: &mut impl Chance) -> Result<()> {
        let (poker, hand) = (&self.blueprint.real, &mut position.hand);
        while let Some(player) = hand.betting.to_act {
            let (options, mut odds) = (legal(poker, &hand.betting), self.blueprint.odds(hand));
            let favoured = options
                .iter()
                .zip(&mut odds)
                .filter(|(action, _)| (**action).min(CALL + 1) + 1 == Action::from(position.styles[player]));
            favoured.for_each(|(_, odds)| *odds *= BIAS);
            normalise(&mut odds);
            poker.apply(
                hand,
                options[draw(&odds, chance.below(Source::Effects, SCALE) as f64 / SCALE as f64)],
                chance,
            )?;
        }
        position.stage = Stage::Over(payoffs(poker, hand));
        Ok(())
    }

    fn next_to_style(&self, position: &mut Position, from: usize, chance: &mut impl Chance) -> Result<()> {
        match (from..self.players()).find(|player| position.hand.betting.in_hand >> player & 1 == 1) {
            Some(player) => position.stage = Stage::Style(player),
            None => self.play_out(position, chance)?,
        }
        Ok(())
    }
}

impl Game for Subgame<'_> {
    type State = Position;
    const RECALLS: bool = true;

    fn players(&self) -> usize {
        self.rules.players()
    }

    /// Hands are dealt apart from each other, and a deal in which two share a card is worth nothing. That weighs the others rightly.
    fn start(&self, chance: &mut impl Chance) -> Result<Position> {
        let shares = |gate: &Gate| [(gate.forced * SCALE as f64) as u64, SCALE];
        let is_forced = self.gate.as_ref().is_none_or(|gate| chance.weighted(Source::Shuffles, &shares(gate)) == 0);
        let mut position = Position {
            hand: self.root.clone(),
            stage: if is_forced { Stage::Betting } else { Stage::Gate },
            is_forced,
            styles: [0; MAX_PLAYERS],
        };
        position.hand.holes = [0; MAX_PLAYERS];
        for (player, range) in self.ranges.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
            let is_any = !is_forced && self.gate.as_ref().is_some_and(|gate| gate.opponent == player);
            let hole = self.hands[if is_any {
                chance.below(Source::Shuffles, self.hands.len() as u64) as usize
            } else {
                chance.weighted(Source::Shuffles, range)
            }];
            if position.hand.holes.iter().any(|other| other & hole != 0) {
                return Ok(Position { stage: Stage::Over(Values::default()), ..position });
            }
            position.hand.holes[player] = hole;
        }
        Ok(position)
    }

    fn to_act(&self, position: &Position) -> Option<usize> {
        match position.stage {
            Stage::Gate => self.gate.as_ref().map(|gate| gate.opponent),
            Stage::Betting => position.hand.betting.to_act,
            Stage::Style(player) => Some(player),
            Stage::Over(_) => None,
        }
    }

    fn actions(&self, position: &Position, actions: &mut Vec<Action>) -> Result<()> {
        let is_opponent = self.gate.as_ref().map(|gate| gate.opponent) == position.hand.betting.to_act;
        match position.stage {
            Stage::Betting => {
                if is_opponent { self.opponents_bets } else { &self.rules.poker }.legal(&position.hand.betting, actions)
            }
            stage => *actions = (0..if stage == Stage::Gate { 2 } else { STYLES.len() as Action }).collect(),
        }
        Ok(())
    }

    fn apply(&self, position: &mut Position, action: Action, chance: &mut impl Chance) -> Result<()> {
        match (position.stage, &self.gate) {
            (Stage::Gate, _) if action == 1 => position.stage = Stage::Betting,
            (Stage::Gate, Some(Gate { opponent, worth: Some(worth), .. })) => {
                let worth = worth.get(&position.hand.holes[*opponent]).copied().unwrap_or(1.0) as f32;
                position.stage =
                    Stage::Over(std::array::from_fn(|player| if player == *opponent { worth } else { -worth }));
            }
            (Stage::Gate, _) => self.play_out(position, chance)?,
            (Stage::Style(player), _) => {
                position.styles[player] = action as u8;
                self.next_to_style(position, player + 1, chance)?;
            }
            _ => {
                self.rules.apply(&mut position.hand, action, chance)?;
                if position.hand.betting.round >= self.horizon && position.hand.betting.to_act.is_some() {
                    self.next_to_style(position, 0, chance)?;
                }
            }
        }
        Ok(())
    }

    fn payoff(&self, position: &Position, player: usize) -> f64 {
        if let Stage::Over(values) = position.stage {
            values[player].into()
        } else {
            self.rules.payoff(&position.hand, player)
        }
    }

    fn observe(&self, position: &Position, player: usize, key: &mut Key) {
        let knows_gate = self.gate.as_ref().is_some_and(|gate| gate.opponent == player) && !position.is_forced;
        self.rules.observe(&position.hand, player, key);
        key.add(u64::from(knows_gate) | u64::from(position.stage == Stage::Betting) << 1 | (player as u64) << 2);
    }

    /// Only the hero's betting is ever looked up, so the rest needs no name of its own.
    fn describe(&self, position: &Position, player: usize) -> String {
        let is_looked_up = position.stage == Stage::Betting && player == self.hero;
        if is_looked_up { self.rules.describe(&position.hand, player) } else { String::new() }
    }

    fn action_name(&self, _: &Position, _: Action) -> String {
        String::new()
    }
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::Mind;
use super::kinds::PolicyKind;
use crate::game::poker::{CALL, Hand, Poker};
use crate::game::{Action, Agent};
use crate::source::Result;

/// A poker player who goes by equity: the share of the pot that its hand would win against one random hand. With no keys, it always calls.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EquitySpec {
    /// It folds to a bet with less equity than this: 0 by default.
    #[serde(default)]
    fold_below: f32,
    /// It raises by about the pot with more equity than this: never, by default.
    raise_above: Option<f32>,
}

impl PolicyKind for EquitySpec {}

impl Agent<Poker> for EquitySpec {
    type Mind = Mind;

    fn act(&self, poker: &Poker, hand: &Hand, mind: &mut Mind) -> Result<Action> {
        if self.fold_below <= 0.0 && self.raise_above.is_none() {
            return Ok(CALL);
        }
        let (betting, equities) =
            (&hand.betting, poker.equities(hand.holes[hand.betting.to_act.unwrap_or(0)], hand.board()));
        let equity = equities.iter().sum::<f32>() / equities.len() as f32;
        poker.legal(betting, &mut mind.actions);
        let raises = mind
            .actions
            .iter()
            .copied()
            .filter(|action| *action > CALL && self.raise_above.is_some_and(|line| equity > line));
        let raise = raises.min_by(|a, b| (betting.share(*a) - 1.0).abs().total_cmp(&(betting.share(*b) - 1.0).abs()));
        Ok(raise.unwrap_or(if equity < self.fold_below { mind.actions[0] } else { CALL }))
    }
}

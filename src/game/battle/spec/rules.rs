use schemars::JsonSchema;
use serde::Deserialize;

use super::{AmountSpec, Passives, split};
use crate::expr::Formula;
use crate::source::{Many, deserialize_node};

/// How a turn goes, and when a fight ends. Its triggers and modifiers are every player's.
#[derive(Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RulesSpec {
    #[schemars(flatten)]
    pub settings: Settings,
    #[schemars(flatten)]
    pub passives: Passives,
}

impl<'de> Deserialize<'de> for RulesSpec {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| split(&node).map(|(passives, settings)| RulesSpec { settings, passives }))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Energy at the start of each turn: 3 by default.
    pub energy: Option<AmountSpec>,
    /// Cards drawn at the start of each turn: 5 by default.
    pub draw: Option<AmountSpec>,
    /// A turn starts with no block and just `energy`. By default, energy that came since the last turn and block that no foe has yet met are kept.
    #[serde(default)]
    pub refill_wipes: bool,
    /// Drawing stops at this many cards in hand. There is no limit by default.
    pub hand_limit: Option<Formula>,
    /// Surviving this many turns of a fight without a win is a timeout: 100 by default.
    pub turn_limit: Option<Formula>,
    /// Against an enemy that thinks: what the player gains and the enemy loses, as a formula on the final state. By default a win is 1, and all else -1.
    pub payoff: Option<Formula>,
    /// What becomes of the hand at the end of a turn: `discard` by default.
    #[serde(default)]
    pub unplayed: Unplayed,
    /// Whether the discards are shuffled into an empty draw pile: true by default.
    pub reshuffle: Option<bool>,
    /// `hash`, the default, keeps paired comparisons tight. `minstd` is a Fisher-Yates shuffle on that generator.
    #[serde(default)]
    pub shuffle: Shuffle,
    /// When a unit at 0 HP dies: `at_once` by default, or `after_action`, once the card, move or step in progress is over. With `sudden` it is at once, and the last death cuts a card short.
    #[serde(default)]
    pub deaths: Deaths,
    /// When both sides are at 0 HP. With `in_order`, the default, the side whose death is finished first loses. The player is the first seat.
    #[serde(default)]
    pub both_die: BothDie,
    /// A player loses as soon as this holds for them, once the action in progress is over.
    pub lost_if: Option<Formula>,
    /// From 2 to 6: so many copies of `player` play each other, with no enemies.
    pub seats: Option<Formula>,
    /// With `seats`: so many teams, which take the seats in turn. By default each seat plays for itself.
    pub teams: Option<Formula>,
    /// Each player's score, for `end = "score"`. In a list, the later ones break ties.
    #[serde(default)]
    pub score: Many<Formula>,
    /// Rolled once for each player and enemy. They all then take their turns from the highest down.
    pub initiative: Option<AmountSpec>,
    /// What searching policies want most of, as a formula on the final state. By default they want a win, and then HP.
    pub objective: Option<Formula>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Deaths {
    #[default]
    AtOnce,
    AfterAction,
    Sudden,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum BothDie {
    #[default]
    InOrder,
    Tie,
    PlayerLoses,
    PlayerWins,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Unplayed {
    #[default]
    Discard,
    Keep,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Shuffle {
    #[default]
    Hash,
    Minstd,
}

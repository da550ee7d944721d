//! The parts that give a game its shape. A spec that has none of them is a battle.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, Event, Map, TargetSpec, Word, split};
use crate::expr::Formula;
use crate::source::{Data, Many, Placed, either, from_node};

/// A number that every unit has, such as gold or attack. `gain`, `apply` and `set` change it, and formulas read it by its id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NumberSpec {
    /// The label shown to people.
    pub name: Option<String>,
    /// Its value when a unit appears: 0 by default. For a card in play, `card` is that card.
    pub start: Option<AmountSpec>,
    /// What it is set to as each of the unit's turns starts.
    pub each_turn: Option<AmountSpec>,
    /// The event at which it goes back to 0.
    pub ends: Option<Event>,
    /// The least that it can be: 0 by default.
    pub min: Option<Formula>,
    /// The most that it can be.
    pub max: Option<Formula>,
    /// A player keeps it from one fight to the next.
    #[serde(default)]
    pub kept: bool,
}

/// A place for cards. The ids `hand`, `draw`, `discard` and `exhaust` change the zones that every game has.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneSpec {
    /// The words for it in a replay.
    pub name: Option<String>,
    /// There is one for the whole table, and not one for each player.
    #[serde(default)]
    pub shared: bool,
    /// Who sees its cards: `all` by default. One that `nobody` sees starts shuffled.
    pub seen_by: Option<Audience>,
    /// The most cards that it holds.
    pub limit: Option<Formula>,
    /// What becomes of a card past the limit. By default it stays where it was, and cannot be played.
    pub when_full: Option<Overflow>,
    /// The zone that is shuffled into it when it runs out.
    pub refill: Option<Word>,
    /// The copies of each card that it starts with.
    #[serde(default)]
    pub cards: Map<Formula>,
    /// Its copies of a card lie in one stack, as in a market. `card.left` is how many there are.
    #[serde(default)]
    pub stacked: bool,
    /// A played card for which this holds comes here before its effects, and stays.
    pub takes: Option<Formula>,
    /// The triggers and modifiers of its cards work.
    #[serde(default)]
    pub listens: bool,
    /// In a run, its cards last from one fight to the next, as on a potion belt.
    #[serde(default)]
    pub kept: bool,
    /// Makes each of its cards a unit, with this much HP. It is discarded when it dies.
    pub hp: Option<AmountSpec>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    All,
    Owner,
    Nobody,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Overflow {
    Refuse,
    Discard,
    Lose,
    ReplaceOldest,
}

/// Something that a player can choose to do. The id `play` changes the ability that every game has.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbilitySpec {
    /// The words for it in a replay, such as `drinks`.
    pub name: Option<String>,
    /// The zone of the `card` that it is used with, or `units` for one of the player's units, which is then `self`.
    pub from: Option<Word>,
    /// It can be used only where this holds.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The number that a card's `cost` is paid from: `energy` by default.
    pub currency: Option<Word>,
    /// What else it takes of the player's numbers.
    #[serde(default)]
    pub pay: Map<Formula>,
    /// How often it can be used in a turn: by each unit, if it is `from` units.
    pub per_turn: Option<Formula>,
    /// While it can be used, the player cannot pass. A policy that tries to makes its first use.
    #[serde(default)]
    pub required: bool,
    /// A selector of the units that `do` can be aimed at.
    pub target: Option<Placed<TargetSpec>>,
    /// What it does. By default it pays the card's `cost` and runs the card's own action.
    #[serde(rename = "do")]
    pub body: Option<Many<ActionSpec>>,
    /// Without `do`: the zone that the card then goes to. By default it is discarded.
    pub to: Option<Word>,
}

/// A keyword has the keys of an action, and this.
#[derive(Deserialize, JsonSchema)]
pub struct KeywordSpec {
    /// The name by which its formulas read the amount that it is used with.
    pub takes: Option<String>,
}

pub struct Keyword {
    pub head: KeywordSpec,
    pub action: ActionSpec,
}

from_node!(Keyword, super::with_keys_of::<ActionSpec, KeywordSpec>, |node| {
    split(&node).map(|(head, action)| Keyword { head, action })
});

/// A built-in step or another phase by name, or an action.
pub enum PhaseStep {
    Named(Word),
    Action(Box<ActionSpec>),
}

from_node!(PhaseStep, either::<String, ActionSpec>, |node| match node.data {
    Data::Table(_) => node.read().map(PhaseStep::Action),
    _ => node.read().map(PhaseStep::Named),
});

//! Which cards or units an action is about.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, Word, split};
use crate::expr::Formula;
use crate::source::{Data, Errors, Many, Placed, either, from_node};

pub const SOURCES: [&str; 6] = ["units", "players", "adjacent", "target", "this", "it"];
pub const TARGET_WORDS: [&str; 6] = ["chosen", "self", "all", "random", "allies", "random_ally"];

/// Picks cards or units. In its formulas the candidate is `card`, and also `target` if it is a unit.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SelectorSpec {
    /// Zones; one of the spec's `selectors`; or `units`, `players`, `adjacent`, `target`, `this` or `it`, the card or unit of the event.
    #[serde(default)]
    pub from: Many<Word>,
    /// Whose: `foes` by default among `units` and `players`, and `own` in zones. `allies` includes oneself, and `target` is the player aimed at.
    pub side: Option<Side>,
    /// Leaves out this card or unit itself.
    #[serde(default)]
    pub others: bool,
    /// Only so many cards from the top of the zone, which are then known.
    pub top: Option<Formula>,
    /// Only those for which this holds.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// Of those, only the ones for which this is highest.
    pub highest: Option<Formula>,
    /// `chosen` asks the policy, and with `any` it may stop early. The default is `chosen`, but `all` for `each`, for `top` and for a single thing.
    pub pick: Option<Pick>,
    /// How many: 1 by default, and no limit for `all` and `any`.
    pub count: Option<AmountSpec>,
    /// As a card's `target`: with none to choose, the card is played anyway.
    #[serde(default)]
    pub optional: bool,
}

impl SelectorSpec {
    pub fn named(word: Word) -> SelectorSpec {
        SelectorSpec { from: Many(vec![word]), ..SelectorSpec::default() }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Own,
    Allies,
    Foes,
    Target,
    Any,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    Chosen,
    Any,
    Random,
    All,
}

#[derive(Clone)]
pub enum TargetSpec {
    Word(Word),
    Selector(Box<SelectorSpec>),
}

from_node!(TargetSpec, either::<String, SelectorSpec>, |node| match node.data {
    Data::Table(_) => node.read().map(TargetSpec::Selector),
    _ => node.read().map(TargetSpec::Word),
});

/// A selector, and what becomes of each thing that it picks.
#[derive(Clone, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct HandlingSpec {
    #[schemars(flatten)]
    pub selector: SelectorSpec,
    #[schemars(flatten)]
    pub steps: HandlingSteps,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct HandlingSteps {
    /// The zone that it goes to, which is that of whoever acts.
    pub to: Option<Word>,
    /// Where in that zone: `random` in one that nobody sees, and otherwise `top`, which is the far right of a row.
    pub at: Option<Placed<Spot>>,
    /// For `transform`: the card that it becomes.
    pub into: Option<Word>,
    /// For `copy`: how many copies of each, 1 by default.
    pub copies: Option<AmountSpec>,
    /// For `each`: the picked unit does `do`, and its target is whoever picked it.
    pub acts: Option<Placed<bool>>,
    /// What then happens for each. Here `card` is that card, or its new copy, and `target` is that unit.
    #[serde(default, rename = "do")]
    pub body: Many<ActionSpec>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Spot {
    Top,
    Bottom,
    Random,
    Beside,
}

/// A table, or one word that stands for its `from`.
#[derive(Clone)]
pub struct Handling(Box<Placed<HandlingSpec>>);

impl std::ops::Deref for Handling {
    type Target = Placed<HandlingSpec>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

from_node!(Handling, either::<String, HandlingSpec>, |node| {
    let (steps, selector) = match node.data {
        Data::Table(_) => split(&node)?,
        _ => Errors::both(Ok(HandlingSteps::default()), node.read().map(SelectorSpec::named))?,
    };
    Ok(Handling(Box::new(Placed::of(HandlingSpec { selector, steps }, &node))))
});

/// Which cards are discarded, exhausted or retrieved.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// How many: 1 by default, and no more than there are.
    pub count: Option<AmountSpec>,
    /// `chosen`, the default, asks the policy, and with `any` it may stop early. `all` and `any` need no `count`.
    pub pick: Option<Pick>,
    /// Only cards for which this holds. `card` is the candidate.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
}

#[derive(Clone)]
pub struct TransferSpec(pub Selection);

from_node!(TransferSpec, either::<Formula, Selection>, |node| match node.data {
    Data::Table(_) => node.read().map(TransferSpec),
    _ => Ok(TransferSpec(Selection { count: Some(node.read()?), ..Selection::default() })),
});

#[derive(Clone)]
pub enum Exhaust {
    ThisCard(bool),
    Others(Box<TransferSpec>),
}

from_node!(Exhaust, either::<Formula, Selection>, |node| match node.data {
    Data::Bool(exhausts) => Ok(Exhaust::ThisCard(exhausts)),
    _ => node.read().map(Exhaust::Others),
});

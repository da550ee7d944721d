//! Which cards or units an action is about.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, Word, split};
use crate::expr::Formula;
use crate::source::{Data, Error, Errors, Many, Placed, Table, either, from_node};

pub const SOURCES: [&str; 6] = ["units", "players", "adjacent", "target", "this", "it"];
pub const TARGET_WORDS: [&str; 6] = ["chosen", "self", "all", "random", "allies", "random_ally"];

/// Picks cards or units. In its formulas the candidate is `card`, and also `target` if it is a unit.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SelectorSpec {
    /// Zones; one of the spec's `selectors`; or `units`, `players`, `adjacent`, `target`, `this` or `it`, the card or unit of the event.
    #[serde(default)]
    pub from: Many<Word>,
    /// Whose: `foes` by default among `units` and `players`, and `own` in zones. `allies` includes oneself, `target` is the player aimed at, and `left` is the next to play.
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
    /// For `move`: no two cards come from one stack of a `stacked` zone.
    #[serde(default)]
    pub different: bool,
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
    Left,
    Right,
    Any,
}

impl Side {
    pub fn is_one_seat(self) -> bool {
        matches!(self, Side::Own | Side::Target | Side::Left | Side::Right)
    }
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
    /// The zone that it goes to.
    pub to: Option<Word>,
    /// Whose zone that is. It is one's own by default, and a `move` of cards that may be another's has to say.
    pub to_side: Option<Placed<Receiver>>,
    /// Where in that zone: `random` in one that nobody sees, and otherwise `top`, which is the far right of a row.
    pub at: Option<Placed<Spot>>,
    /// For `move`: they land in the opposite order, as cards that are put on a pile one at a time do.
    #[serde(default)]
    pub reversed: bool,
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

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Receiver {
    Own,
    Owner,
    Target,
    Left,
    Right,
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

/// Which cards are discarded, exhausted or retrieved. It has the keys of a selector, and this.
#[derive(Deserialize, JsonSchema)]
struct Timing {
    /// The pick is put off: until the action's other effects are over or, in a move or a trigger, until the player next acts.
    #[serde(default)]
    wait: bool,
}

/// A `move` whose zones go without saying.
#[derive(Clone)]
pub struct TransferSpec {
    pub handling: Handling,
    pub waits: bool,
    /// Whether it says no more than how many, who picks, and which qualify.
    pub is_plain: bool,
}

fn transfer_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let table = super::with_keys_of::<HandlingSpec, Timing>(generator);
    generator.definitions_mut().insert("Selection".into(), table.into());
    schemars::json_schema!({ "anyOf": [generator.subschema_for::<Formula>(), { "$ref": "#/definitions/Selection" }] })
}

from_node!(TransferSpec, transfer_schema, |mut node| {
    if node.table().is_none() {
        node.data = Data::Table(Table::from([("count".into(), node.clone())]).into());
    }
    let (Timing { wait }, handling) = split(&node)?;
    let is_plain = node.keys().all(|key| ["count", "pick", "if", "wait"].contains(&key));
    if wait && !is_plain {
        return Err(Error::at(node.key_place(), "a pick that waits has only `count`, `pick` and `if`", "use `later`"));
    }
    Ok(TransferSpec { handling, waits: wait, is_plain })
});

#[derive(Clone)]
pub enum Exhaust {
    ThisCard(bool),
    Others(TransferSpec),
}

from_node!(Exhaust, transfer_schema, |node| match node.data {
    Data::Bool(exhausts) => Ok(Exhaust::ThisCard(exhausts)),
    _ => node.read().map(Exhaust::Others),
});

use indexmap::IndexMap;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;

use super::Map;
use crate::expr::Formula;
use crate::source::{Data, Many, Placed, either, from_node};

/// What a card, a move or a trigger does. Its keys run in the order listed here, however they are written.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionSpec {
    /// Unless this holds, nothing here happens, `then` included.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The probability, from 0 to 1, that anything here happens, `then` included.
    pub chance: Option<Formula>,
    /// How many times the effects run, before `then`. A random target is picked anew each time.
    pub repeat: Option<AmountSpec>,
    /// Who gets `damage`, `plain_damage` and `apply`: `chosen` by default.
    #[serde(default)]
    pub target: Target,
    /// Who gets `lose_hp`, `heal`, `block` and `remove`: `self` by default.
    #[serde(default)]
    pub recipient: Recipient,
    /// In a `debuff_incoming` trigger: the debuff does not land.
    pub cancel: Option<Placed<bool>>,
    /// An attack. Modifiers apply, block absorbs it, and it fires `attacked`.
    pub damage: Option<AmountSpec>,
    /// How many times `damage` strikes: 1 by default.
    pub hits: Option<AmountSpec>,
    /// Damage that block absorbs, but that is no attack and takes no modifiers.
    pub plain_damage: Option<AmountSpec>,
    /// HP lost, whatever the block.
    pub lose_hp: Option<AmountSpec>,
    /// HP regained, up to the maximum.
    pub heal: Option<AmountSpec>,
    /// Block gained.
    pub block: Option<AmountSpec>,
    /// Stacks of statuses given to the target. They may be negative.
    #[serde(default)]
    pub apply: Map<AmountSpec>,
    /// Stacks of statuses given to oneself. They may be negative.
    #[serde(default)]
    pub gain: Map<AmountSpec>,
    /// Statuses that are removed whole.
    #[serde(default)]
    pub remove: Many<Placed<String>>,
    /// Adds to counters of this copy of the card, which start each fight at 0. Read one as `card.count.NAME`.
    #[serde(default)]
    pub count: Map<AmountSpec>,
    /// New cards for a pile, as in `create.discard.wound = 2`. In `draw` they go to random places.
    #[serde(default)]
    #[schemars(with = "Piles")]
    pub create: IndexMap<PileName, Map<AmountSpec>>,
    /// How many of each enemy join the fight. They first act in the next round.
    #[serde(default)]
    pub spawn: Map<AmountSpec>,
    /// Cards drawn.
    pub draw: Option<AmountSpec>,
    /// Energy gained.
    pub energy: Option<AmountSpec>,
    /// Cards moved from the discards to the hand: a number, or a table.
    pub retrieve: Option<TransferSpec>,
    /// Cards moved from the hand to the discards: a number, or a table.
    pub discard: Option<TransferSpec>,
    /// `true` exhausts the card being played. A number or a table exhausts cards from the hand.
    pub exhaust: Option<Placed<Exhaust>>,
    /// A further action, or a list of them.
    #[serde(default)]
    pub then: Many<ActionSpec>,
}

impl ActionSpec {
    /// Visits this action and those that follow it.
    pub fn walk(&self, visit: &mut impl FnMut(&ActionSpec)) {
        visit(self);
        self.then.iter().for_each(|next| next.walk(visit));
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Chosen,
    #[serde(rename = "self")]
    Oneself,
    All,
    Random,
    Allies,
    RandomAlly,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Recipient {
    #[default]
    #[serde(rename = "self")]
    Oneself,
    Target,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum PileName {
    Hand,
    Draw,
    Discard,
    Exhaust,
    /// Where a card goes that leaves play without being exhausted.
    #[serde(skip)]
    Gone,
}

struct Piles;

impl JsonSchema for Piles {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Piles".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let cards = generator.subschema_for::<Map<AmountSpec>>();
        let piles = serde_json::json!({ "hand": cards, "draw": cards, "discard": cards, "exhaust": cards });
        json_schema!({ "type": "object", "properties": piles, "additionalProperties": false })
    }
}

/// A whole number: written out, as a formula, or as a roll.
#[derive(Clone)]
pub enum AmountSpec {
    Formula(Formula),
    Roll(Box<Roll>),
}

impl AmountSpec {
    pub fn place(&self) -> &crate::source::Place {
        match self {
            AmountSpec::Formula(formula) => formula.place(),
            AmountSpec::Roll(roll) => roll.from.place(),
        }
    }
}

/// A uniform roll, with both ends included.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roll {
    /// The least result.
    pub from: Formula,
    /// The greatest result.
    pub to: Formula,
}

from_node!(AmountSpec, either::<Formula, Roll>, |node| match node.data {
    Data::Table(_) => node.read().map(AmountSpec::Roll),
    _ => node.read().map(AmountSpec::Formula),
});

/// Which cards move between piles.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// How many: 1 by default, and no more than there are.
    pub count: Option<AmountSpec>,
    /// `chosen`, the default, asks the policy. `all` needs no `count`.
    #[serde(default)]
    pub pick: Pick,
    /// Only cards for which this holds. `card` is the candidate.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    #[default]
    Chosen,
    Random,
    All,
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

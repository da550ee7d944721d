use indexmap::IndexMap;
use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::ActionSpec;
use crate::expr::Formula;
use crate::source::Placed;

/// A status. In its formulas `self` is its holder and `stacks` is how many they have. At 0 stacks it is gone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusSpec {
    /// The label shown to people.
    pub name: Option<String>,
    /// Starts from another status. An entry of the same name is replaced whole.
    #[serde(rename = "like")]
    _like: Option<String>,
    /// Gaining stacks of it fires `debuff_incoming`, which can cancel them.
    #[serde(default)]
    pub debuff: bool,
    /// The event at which it loses a stack, after that event's triggers.
    pub decay: Option<Event>,
    /// It skips its first decay when an enemy gave it to a player who lacked it.
    #[serde(default)]
    pub grace: bool,
    /// Its holder's block is not reset at the start of their turn.
    #[serde(default)]
    pub keep_block: bool,
    /// Changes the attacks that its holder makes.
    pub damage_dealt: Option<ModifierSpec>,
    /// Changes the attacks that its holder suffers.
    pub damage_taken: Option<ModifierSpec>,
    /// Changes the block that its holder gets from cards and moves.
    pub block_gained: Option<ModifierSpec>,
    /// The `hp_threshold` event fires when its holder's HP falls from above this to this or less.
    pub threshold: Option<Formula>,
    /// Triggers: an action for each event.
    #[serde(default)]
    #[schemars(schema_with = "triggers")]
    pub on: IndexMap<Event, Placed<ActionSpec>>,
}

/// Modifiers touch cards and moves, never triggers: every `add`, then every `times`, one floor, and at least 0.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModifierSpec {
    /// It applies only while this holds.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// A whole number to add.
    pub add: Option<Formula>,
    /// An exact factor, such as 0.75.
    pub times: Option<Formula>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    FightStart,
    FightEnd,
    RoundStart,
    RoundEnd,
    TurnStart,
    TurnEnd,
    CardPlayed,
    CardExhausted,
    Attacked,
    HpLost,
    HpThreshold,
    DebuffIncoming,
    Death,
}

impl Event {
    pub const COUNT: usize = Event::Death as usize + 1;
}

fn triggers(generator: &mut SchemaGenerator) -> schemars::Schema {
    let (events, action) = (Event::json_schema(generator), generator.subschema_for::<ActionSpec>());
    let names = events.as_value()["enum"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    let properties: serde_json::Value = names.map(|name| (name, action.clone())).collect();
    json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
}

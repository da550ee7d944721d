use schemars::JsonSchema;
use serde::Deserialize;

use super::{Event, Passives, split};
use crate::expr::Formula;
use crate::source::{Error, Node, Placed, Result};

/// A status. In its formulas `self` is its holder and `stacks` is how many they have. At 0 stacks it is gone.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StatusSpec {
    #[schemars(flatten)]
    pub face: StatusFace,
    #[schemars(flatten)]
    pub passives: Passives,
}

impl StatusSpec {
    pub fn read(node: &Node) -> Result<Placed<StatusSpec>> {
        let (passives, face): (_, StatusFace) = split(node)?;
        if let Some(lasts) = &face.lasts {
            return Err(Error::at(
                &lasts.key,
                "only a card's `lasting` has `lasts`",
                "a status counts down with `decay`",
            ));
        }
        if face.waits {
            return Err(Error::at(&node.place, "only a power that `lasts` can wait", "add `lasts`, or remove `waits`"));
        }
        Ok(Placed::of(StatusSpec { face, passives }, node))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusFace {
    /// The label shown to people.
    pub name: Option<String>,
    /// Its rule in words. Where keys say what it does, this is only its label.
    #[serde(rename = "text")]
    _text: Option<String>,
    /// Starts from another status. An entry of the same name is replaced whole.
    #[serde(rename = "like")]
    _like: Option<String>,
    /// Gaining stacks of it fires `debuff_incoming`, which can cancel them.
    #[serde(default)]
    pub debuff: bool,
    /// The event at which it loses a stack, after that event's triggers.
    pub decay: Option<Event>,
    /// The event at which it loses every stack, after that event's triggers.
    pub ends: Option<Event>,
    /// It decays or ends only at an event for which this holds, such as `card.type == 'attack'`.
    pub ends_if: Option<Formula>,
    /// For a card's `lasting`: each copy ends only at this many of its `ends` events, from 1 to 12.
    pub lasts: Option<Placed<u8>>,
    /// With `lasts`: its triggers wait for the last of those turns.
    #[serde(default)]
    pub waits: bool,
    /// For `card_resolved`, as a trigger or as its end: the card that gives it counts too. By default the next card is the first.
    #[serde(default)]
    pub counts_own_card: bool,
    /// Its stacks can go below 0, as strength's do. By default they stop there.
    #[serde(default)]
    pub signed: bool,
    /// Its triggers run once for each stack.
    #[serde(default)]
    pub each_stack: bool,
    /// It skips its first decay when an enemy gave it to a player who lacked it.
    pub grace: Option<Placed<bool>>,
    /// Its holder's block is not reset at the start of their turn.
    #[serde(default)]
    pub keep_block: bool,
    /// Foes cannot aim at its holder, and their `all`, `random` and selectors pass over it. It still takes its turns.
    #[serde(default)]
    pub untargetable: bool,
    /// While a player has it, enemies show no move: each picks one as it acts.
    #[serde(default)]
    pub hides_moves: bool,
    /// A player comes out of a fight with the stacks that they have then, and not with those that they brought.
    #[serde(default)]
    pub kept: bool,
    /// Changes the attacks that its holder makes.
    pub damage_dealt: Option<ModifierSpec>,
    /// Changes the attacks that its holder suffers.
    pub damage_taken: Option<ModifierSpec>,
    /// Changes the block that its holder gets from cards and moves.
    pub block_gained: Option<ModifierSpec>,
    /// The `hp_threshold` event fires when its holder's HP falls from above this to this or less.
    pub threshold: Option<Formula>,
}

/// These touch cards and moves, never triggers: every `add`, then every `times`, one floor, and at least 0.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModifierSpec {
    /// It applies only while this holds. `card` is the card that attacks or blocks, and is blank for a move.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// A whole number to add.
    pub add: Option<Formula>,
    /// An exact factor, such as 0.75.
    pub times: Option<Formula>,
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, Map};
use crate::expr::Formula;
use crate::source::{Placed, from_node};

/// An enemy. In its formulas `self` is the enemy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnemySpec {
    /// The label shown to people.
    pub name: Option<String>,
    /// Starts from another enemy. An entry of the same name is replaced whole.
    #[serde(rename = "like")]
    _like: Option<String>,
    /// It stands for one of these enemies, each as likely, and has no other keys but `name`.
    #[schemars(length(min = 1))]
    pub one_of: Option<Vec<Placed<String>>>,
    /// Its HP.
    pub hp: Option<AmountSpec>,
    /// Its block at the start.
    pub block: Option<AmountSpec>,
    /// Numbers rolled once when it appears. Formulas read them as `self.NAME`.
    #[serde(default)]
    pub rolls: Map<AmountSpec>,
    /// Stacks of each status at the start.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
    /// What it can do, by id.
    #[serde(default)]
    pub moves: Map<Move>,
    /// In place of `next`: it is a second player, who picks each move unseen.
    #[serde(default)]
    pub thinks: bool,
    /// As each round starts, the first of these rules that holds picks the move that it shows. One move needs no rule.
    #[serde(default)]
    pub next: Map<NextSpec>,
}

/// A move has the keys of an action, and these.
#[derive(Deserialize, JsonSchema)]
struct MoveSpec {
    /// The label shown to people.
    name: Option<String>,
    /// Its rule in words. Where keys say what it does, this is only its label.
    #[serde(rename = "text")]
    _text: Option<String>,
}

pub struct Move {
    pub name: Option<String>,
    pub action: Placed<ActionSpec>,
}

from_node!(Move, super::with_keys_of::<ActionSpec, MoveSpec>, |node| {
    super::split(&node).map(|(MoveSpec { name, .. }, action)| Move { name, action: Placed::of(action, &node) })
});

/// A rule for an enemy's next move. It has one of `move`, `odds` and `cycle`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NextSpec {
    /// The rule holds only if this does.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The rule holds only if these were the latest moves, oldest first.
    #[serde(default)]
    #[schemars(length(max = 8))]
    pub after: Vec<Placed<String>>,
    /// Picks this move.
    #[serde(rename = "move")]
    pub pick: Option<Placed<String>>,
    /// Picks at random, with these weights.
    pub odds: Option<Placed<Map<Formula>>>,
    /// Picks these in turn, a step for each use of the rule.
    #[schemars(length(min = 1))]
    pub cycle: Option<Vec<Placed<String>>>,
}

//! Runs: floors, the pools that things are drawn from, and the keys that draw on them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, Map, Word, split};
use crate::expr::Formula;
use crate::source::{Many, Placed, either, from_node};

/// A stretch of a run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActSpec {
    /// What happens before its first floor.
    #[serde(default)]
    pub start: Many<ActionSpec>,
    /// The shape of its map, which is made of the floors that have `rooms`.
    #[serde(default)]
    pub map: MapSpec,
    /// An action for each floor, in order.
    #[schemars(length(min = 1))]
    pub floors: Vec<Floor>,
}

/// Paths climb from floor to floor, each to the same column or the next one, and never cross. There is a room wherever one passes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapSpec {
    /// From 1 to 8 columns: 7 by default.
    pub width: Option<Formula>,
    /// 6 by default.
    pub paths: Option<Formula>,
    /// A number, of which 1 pays for a step to a room that no path leads to.
    pub jump_with: Option<Word>,
}

/// A floor has the keys of an action, and these.
#[derive(Deserialize, JsonSchema)]
pub struct FloorSpec {
    /// So many floors in a row are like this one: 1 by default.
    pub times: Option<Formula>,
    /// It is a floor of the act's map, with rooms from this pool. The player steps to one, before the floor's own action.
    pub rooms: Option<Word>,
}

pub struct Floor {
    pub head: FloorSpec,
    pub action: ActionSpec,
}

from_node!(Floor, super::with_keys_of::<ActionSpec, FloorSpec>, |node| split(&node)
    .map(|(head, action)| Floor { head, action }));

/// An entry of a pool has these keys, and those of an action, which runs when it is taken. It is drawn only while its `if` holds.
#[derive(Deserialize, JsonSchema)]
pub struct PoolEntrySpec {
    /// Its weight against the pool's other entries: 1 by default.
    pub odds: Option<Formula>,
    /// It stands for one of the spec's cards for which this holds, each as likely. Taking it puts that card in the zone `to`.
    pub cards: Option<Formula>,
    /// It stands for one of these statuses that the player lacks, each as likely. Taking it gives a stack.
    #[serde(default)]
    pub statuses: Vec<Word>,
    /// It stands for a draw from this other pool, at its own `price` if it has one.
    pub pool: Option<Word>,
    /// Where its card goes: `deck` by default, or `hand` in a spec with no `acts`.
    pub to: Option<Word>,
    /// What it costs, in an `offer` that has `pay`.
    pub price: Option<AmountSpec>,
    /// Once taken, it is not drawn again until the pool has nothing else.
    #[serde(default)]
    pub once: bool,
    /// Once taken, it is not drawn again until so many others of its pool have been. On a map, it never comes straight after itself.
    #[serde(default)]
    pub gap: u8,
    /// New values for the player's numbers, whenever it is drawn.
    #[serde(default)]
    pub when_drawn: Map<AmountSpec>,
}

pub struct PoolEntry {
    pub head: PoolEntrySpec,
    pub action: ActionSpec,
}

from_node!(PoolEntry, super::with_keys_of::<ActionSpec, PoolEntrySpec>, |node| {
    split(&node).map(|(head, action)| PoolEntry { head, action })
});

/// Things that are drawn from pools, for the policy to take from.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfferSpec {
    /// How many to draw from each pool. No two are the same.
    pub from: Map<AmountSpec>,
    /// How many are taken: 1 by default. With `pay` there is no limit by default.
    pub take: Option<AmountSpec>,
    /// The player may take fewer. With `pay` they always may.
    #[serde(default)]
    pub skip: bool,
    /// The number that each `price` is paid from.
    pub pay: Option<Word>,
}

/// The enemies of a run's fight.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FightSpec {
    /// Their ids, from left to right.
    pub enemies: Option<Placed<Vec<Word>>>,
    /// Only so many of `enemies` fight, drawn at random.
    pub pick: Option<Placed<u8>>,
    /// In place of `enemies`: lists of ids, of which one fights. Each is as likely.
    #[schemars(length(min = 1, max = 1000))]
    pub one_of: Option<Placed<Vec<Placed<Vec<Word>>>>>,
}

/// A table, or a list that stands for its `enemies`.
#[derive(Clone)]
pub struct Fight(pub FightSpec);

from_node!(Fight, either::<Vec<String>, FightSpec>, |node| match node.list() {
    Some(_) => Ok(Fight(FightSpec { enemies: Some(node.read()?), pick: None, one_of: None })),
    None => node.read().map(Fight),
});

impl FightSpec {
    /// The lists of which one fights.
    pub fn lists(&self) -> impl Iterator<Item = &Placed<Vec<Word>>> {
        self.enemies.iter().chain(self.one_of.iter().flat_map(|lists| lists.iter()))
    }
}

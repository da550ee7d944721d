//! Who the player meets, and the position that play starts from.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Map, Word, split};
use crate::source::{Error, Place, Placed, Result, Scalar, deserialize_node, either, from_node};

type Ids = Placed<Vec<Word>>;

/// What the player is up against. With any key of a position, play starts from there, in the middle of a turn.
#[derive(Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct EncounterSpec {
    #[schemars(flatten)]
    pub foes: Foes,
    #[schemars(flatten)]
    pub position: Position,
}

impl<'de> Deserialize<'de> for EncounterSpec {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| split(&node).map(|(position, foes)| EncounterSpec { foes, position }))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Foes {
    /// The label shown to people.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// Values that replace the spec's `params`.
    #[serde(default, rename = "params")]
    _params: Map<Scalar>,
    /// Only so many of `enemies` fight, drawn at random and standing in the order drawn.
    pub pick: Option<Placed<u8>>,
    /// In place of `enemies`: lists of enemy ids, of which one fights. Each is as likely.
    #[schemars(length(min = 1, max = 1000))]
    pub one_of: Option<Placed<Vec<Ids>>>,
    /// In place of `enemies`: a list of fights, each a list of enemy ids. HP carries over, and all else is reset.
    #[schemars(length(min = 1, max = 1000))]
    pub fights: Option<Placed<Vec<Ids>>>,
    /// Starts from the position of a rule test, without its plays.
    #[serde(rename = "from_test")]
    _from_test: Option<TestName>,
}

/// A rule test.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TestName {
    /// The `*.test.toml` file.
    #[serde(rename = "file")]
    _file: String,
    /// The test's id.
    #[serde(rename = "id")]
    _id: String,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Position {
    /// The enemies, from left to right: each an id, or a table with `id`. It may be left out if the spec has one enemy.
    pub enemies: Option<Placed<Vec<Listed>>>,
    /// What differs from the spec's player.
    pub player: Option<Setup>,
    /// In place of `enemies`: other players, each with what differs from the spec's player.
    pub opponents: Option<Placed<Vec<Setup>>>,
    /// Energy left: the spec's by default.
    pub energy: Option<Placed<i64>>,
    /// The turn: 1 by default.
    pub turn: Option<std::num::NonZeroU16>,
    /// Card ids, from slot 0. In a rule test it is the cards in `plays` by default.
    pub hand: Option<Ids>,
    /// Card ids, from the top. In an encounter it is the rest of the deck by default, shuffled.
    pub draw_pile: Option<Ids>,
    /// Card ids.
    pub discard_pile: Option<Ids>,
}

/// A unit in a position.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// For an enemy or a card: its id.
    pub id: Option<Word>,
    /// Its HP. The maximum rises to it if need be.
    pub hp: Option<Placed<i64>>,
    /// Its block.
    pub block: Option<Placed<i64>>,
    /// Stacks of statuses and values of numbers, over those that it starts with.
    #[serde(default)]
    pub statuses: Map<i64>,
    /// For an enemy: the move that it shows.
    #[serde(rename = "move")]
    pub shows: Option<Word>,
    /// For a player: the cards in each zone, from the left or from the top. Each is an id or, in a zone of units, a table with `id`.
    #[serde(default)]
    pub zones: Map<Vec<Listed>>,
}

/// An enemy or a card in a position.
#[derive(Clone)]
pub struct Listed {
    pub id: Word,
    /// There is none where only the id is written.
    pub setup: Option<Setup>,
}

from_node!(Listed, either::<String, Setup>, |node| {
    if node.table().is_none() {
        return Ok(Listed { id: node.read()?, setup: None });
    }
    let setup: Setup = node.read()?;
    let id = setup.id.clone().ok_or_else(|| Error::at(&node.place, "this has no `id`", "add `id = \"...\"`"))?;
    Ok(Listed { id, setup: Some(setup) })
});

impl Position {
    /// Whether it says more than who fights.
    pub fn is_arranged(&self) -> bool {
        let has_piles = [&self.hand, &self.draw_pile, &self.discard_pile].iter().any(|pile| pile.is_some());
        has_piles || self.energy.is_some() || self.turn.is_some() || self.setups().next().is_some()
    }

    /// Each with its unit's index.
    pub fn setups(&self) -> impl Iterator<Item = (usize, &Setup)> {
        let opponents = self.opponents.iter().flat_map(|all| all.iter().map(Some));
        let enemies = self.enemies.iter().flat_map(|all| all.iter().map(|enemy| enemy.setup.as_ref()));
        let all = [self.player.as_ref()].into_iter().chain(opponents).chain(enemies);
        all.enumerate().filter_map(|(unit, setup)| Some((unit, setup?)))
    }
}

impl EncounterSpec {
    /// The keys that say who fights.
    pub fn lineup_keys(&self) -> impl Iterator<Item = &Place> {
        let lists = [&self.foes.fights, &self.foes.one_of].into_iter().flatten().map(|list| &list.key);
        let opponents = self.position.opponents.iter().map(|opponents| &opponents.key);
        self.position.enemies.iter().map(|enemies| &enemies.key).chain(lists).chain(opponents)
    }

    /// For the families of game that have none.
    pub fn refuse_enemies(&self) -> Result<()> {
        let refusal = "use `params` instead";
        match self.lineup_keys().next() {
            Some(place) => Err(Error::at(place, "only a battle has enemies", refusal)),
            None if self.position.is_arranged() => Err(Error::new("only a battle has positions", refusal)),
            None => Ok(()),
        }
    }
}

//! A battle as a designer writes it. The doc comments here are the schema's descriptions.

mod action;
mod card;
mod enemy;
mod entries;
mod sheets;
mod status;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use action::{ActionSpec, AmountSpec, Exhaust, Pick, PileName, Recipient, Target, TransferSpec};
pub use card::CardSpec;
pub use enemy::{EnemySpec, NextSpec};
pub use entries::{Entries, resolve_like};
pub use sheets::{unknown_card_columns, with_sheets};
pub use status::{Event, ModifierSpec, StatusSpec};

use crate::expr::Formula;
use crate::source::{Format, Placed, Scalar};

pub type Map<T> = IndexMap<String, Placed<T>>;
type Lineup = Placed<Vec<Placed<String>>>;

/// A card battle: a player with a deck, against enemies or against another deck.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BattleSpec {
    #[serde(rename = "format")]
    _format: Format,
    /// The family of the game.
    #[serde(rename = "kind")]
    _kind: Family,
    /// The game's name.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// Named values that formulas read as `params.NAME`, and that encounters and knobs change.
    #[serde(default)]
    pub params: Entries<Scalar>,
    /// How a turn goes.
    #[serde(default)]
    pub rules: RulesSpec,
    /// The player, at the start of an encounter.
    pub player: Placed<PlayerSpec>,
    /// Card fields of your own, each with its default. Formulas read them as `card.NAME`.
    #[serde(default)]
    pub card_fields: Entries<Scalar>,
    /// The cards, by id.
    #[serde(default)]
    pub cards: Entries<CardSpec>,
    /// Buffs, debuffs, powers and relics, by id.
    #[serde(default)]
    pub statuses: Entries<StatusSpec>,
    /// The enemies, by id.
    #[serde(default)]
    pub enemies: Entries<EnemySpec>,
    /// Spreadsheets of further cards and enemies.
    #[serde(rename = "sheets")]
    #[schemars(with = "Option<sheets::SheetsSpec>")]
    _sheets: Option<serde::de::IgnoredAny>,
    /// Decks that duel each other, by id.
    #[serde(default)]
    pub decks: Entries<DeckSpec>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Family {
    Battle,
}

/// How a turn goes, and when a fight ends.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RulesSpec {
    /// Energy at the start of each turn: 3 by default.
    pub energy: Option<AmountSpec>,
    /// Cards drawn at the start of each turn: 5 by default.
    pub draw: Option<AmountSpec>,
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

/// What the player starts with.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlayerSpec {
    /// HP at the start of the encounter.
    pub hp: AmountSpec,
    /// Healing stops here. It is `hp` by default.
    pub max_hp: Option<AmountSpec>,
    /// Block at the start of each fight.
    pub block: Option<AmountSpec>,
    /// Copies of each card.
    #[serde(default)]
    pub deck: Map<Formula>,
    /// Stacks of each status at the start of each fight. A relic is a status listed here.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
}

/// One side of a duel. What it leaves out is the player's.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeckSpec {
    /// The label shown to people.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// Copies of each card.
    pub cards: Map<Formula>,
    /// HP, in place of the player's.
    pub hp: Option<AmountSpec>,
    /// Stacks of statuses, besides the player's.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
}

/// What the player is up against.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EncounterSpec {
    /// The label shown to people.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// Values that replace the spec's `params`.
    #[serde(default, rename = "params")]
    _params: Map<Scalar>,
    /// Enemy ids, from left to right. It may be left out if the spec has one enemy.
    pub enemies: Option<Lineup>,
    /// In place of `enemies`: a list of fights, each a list of enemy ids. HP carries over, and all else is reset.
    #[schemars(length(min = 1, max = 1000))]
    pub fights: Option<Placed<Vec<Lineup>>>,
}

impl EncounterSpec {
    /// For the families of game that have none.
    pub fn refuse_enemies(&self) -> crate::source::Result<()> {
        let place =
            self.enemies.as_ref().map(|enemies| &enemies.key).or(self.fights.as_ref().map(|fights| &fights.key));
        place.map_or(Ok(()), |place| {
            Err(crate::source::Error::at(place, "only a battle has enemies", "use `params` instead"))
        })
    }
}

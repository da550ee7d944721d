//! A game as a designer writes it. The doc comments here are the schema's descriptions.

mod action;
mod amount;
mod card;
mod effect;
mod encounter;
mod enemy;
mod entries;
pub mod order;
mod parts;
mod passive;
mod rules;
mod run;
mod selector;
mod sheets;
mod shorthand;
mod status;
mod table;
pub mod tree;
pub mod words;

use indexmap::IndexMap;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use action::{ActionSpec, Recipient, reads_target};
pub use amount::AmountSpec;
pub use card::{CardSpec, RESERVED_CARD_KEYS};
pub use effect::{Branches, EffectSpec, RepriceSpec, Verb, Verdict};
pub use encounter::{EncounterSpec, Listed, Position, Setup};
pub use enemy::{EnemySpec, Move, NextSpec};
pub use entries::{COLLECTIONS, Entries, inherit, resolve_like};
pub use parts::with_parts;
pub use passive::{Event, Heard, ModifySpec, Passives, Relation, Trigger};
pub use rules::{BothDie, Deaths, RulesSpec, Shuffle, Unplayed};
pub use run::{ActSpec, Fight, Floor, OfferSpec, PoolEntry, PoolEntrySpec};
pub use selector::{
    Exhaust, Handling, Pick, Receiver, SOURCES, SelectorSpec, Side, Spot, TARGET_WORDS, TargetSpec, TransferSpec,
};
pub use sheets::{
    FLAGS, SheetsSpec, UNPLAYABLE, WORDED, is_free_for_a_field, is_refused_column, sheet_keys, with_sheets,
};
pub use shorthand::{with_powers, with_upgrades, with_upgrades_of};
pub use status::{ModifierSpec, StatusFace, StatusSpec};
pub use table::{AbilitySpec, Audience, Keyword, NumberSpec, Overflow, PhaseStep, ZoneSpec};

use crate::expr::Formula;
use crate::source::{Data, Errors, Format, Node, Placed, Result, Scalar};

pub type Map<T> = IndexMap<String, Placed<T>>;
/// An id or a built-in word.
pub type Word = Placed<String>;

pub fn is_current(spec: &Node) -> bool {
    spec.get("format").is_none_or(|format| format.data != Data::Int(1))
}

/// Reads the keys that `Part` has, and all the others as `Rest`.
pub fn split<Part: DeserializeOwned, Rest: DeserializeOwned>(node: &Node) -> Result<(Part, Rest)> {
    let ((part, keys), mut rest) = (node.read_part()?, node.clone());
    for key in keys {
        rest.remove(key);
    }
    Errors::both(Ok(part), rest.read())
}

/// The schema of a `Base` that has the keys of `More` too.
fn with_keys_of<Base: JsonSchema, More: JsonSchema>(generator: &mut SchemaGenerator) -> schemars::Schema {
    let (mut schema, more) = (Base::json_schema(generator), More::json_schema(generator).to_value());
    if let Some(keys) = schema.get_mut("properties").and_then(|keys| keys.as_object_mut()) {
        keys.extend(more["properties"].as_object().cloned().unwrap_or_default());
    }
    schema.insert("description".into(), more["description"].clone());
    schema
}

/// A card game: players with decks, against enemies or against each other.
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
    /// `*.part.toml` files that hold more of this spec's sections. Their entries come first, in this order, and no id may be in two.
    #[serde(default, rename = "include")]
    _include: Vec<String>,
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
    /// Types and other words that formulas may look for, though no card has them yet.
    #[serde(default, rename = "words")]
    _words: Vec<String>,
    /// Sentences of your own for `text`, each with the keys that it stands for, as in `"Stoke {n}" = { gain.heat = "n" }`.
    #[serde(rename = "phrases")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    _phrases: Option<Map<Node>>,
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
    /// Decks that duel each other or make up a party, by id.
    #[serde(default)]
    pub decks: Entries<DeckSpec>,
    /// Resources and other numbers of your own, by id.
    #[serde(default)]
    pub numbers: Map<NumberSpec>,
    /// Zones of your own, by id.
    #[serde(default)]
    pub zones: Map<ZoneSpec>,
    /// What players can do besides playing a card, by id.
    #[serde(default)]
    pub abilities: Map<AbilitySpec>,
    /// Selectors that `target` and `from` can name, by id.
    #[serde(default)]
    pub selectors: Map<SelectorSpec>,
    /// Actions that `use` can name, by id.
    #[serde(default)]
    pub keywords: Map<Keyword>,
    /// Events of your own, which `emit` fires.
    #[serde(default)]
    pub events: Vec<Word>,
    /// Lists of steps, by id. `setup`, `round` and `turn` replace those of a battle. Each seat does an action of `setup`, and the first seat one of `round`.
    #[serde(default)]
    pub phases: Map<Vec<PhaseStep>>,
    /// The acts of a run, by id and in order. An encounter that names no enemies then plays the whole run.
    #[serde(default)]
    pub acts: Map<ActSpec>,
    /// What `roll` and `offer` draw from: each pool's entries, by id.
    #[serde(default)]
    pub pools: Map<Map<PoolEntry>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Family {
    Battle,
}

/// What the player starts with.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlayerSpec {
    /// The label shown to people.
    pub name: Option<String>,
    /// HP at the start of the encounter. A game with `rules.score` needs none.
    pub hp: Option<AmountSpec>,
    /// Healing stops here. It is `hp` by default.
    pub max_hp: Option<AmountSpec>,
    /// Block at the start of each fight.
    pub block: Option<AmountSpec>,
    /// Copies of each card.
    #[serde(default)]
    pub deck: Map<Formula>,
    /// Stacks of each status, or the value of a number, at the start of each fight. A relic is a status listed here.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
    /// Copies of each card in other zones, as in `zones.belt.potion = 2`.
    #[serde(default)]
    pub zones: Map<Map<Formula>>,
    /// Ids of `decks` that fight side by side in place of one player. One policy plays them all.
    #[serde(default)]
    pub party: Vec<Word>,
}

/// One side of a duel, or one of a party. What it leaves out is the player's.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeckSpec {
    /// The label shown to people.
    pub name: Option<String>,
    /// Copies of each card.
    #[serde(default)]
    pub cards: Map<Formula>,
    /// HP, in place of the player's.
    pub hp: Option<AmountSpec>,
    /// Stacks of statuses and values of numbers, besides the player's.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
    /// Copies of each card in other zones, in place of the player's in that zone.
    #[serde(default)]
    pub zones: Map<Map<Formula>>,
}

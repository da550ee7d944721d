use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, AmountSpec, EffectSpec, Entries, Exhaust, Map, Passives, Word};
use crate::expr::{Formula, Value};
use crate::source::{Error, Errors, Fraction, Node, Result, Scalar, either, from_node, suggest};

/// A card: its own keys, any field declared in `card_fields`, and the keys of an action.
#[derive(JsonSchema)]
pub struct CardSpec {
    #[schemars(flatten)]
    pub face: CardFace,
    #[schemars(flatten)]
    pub action: ActionSpec,
    #[schemars(flatten)]
    pub passives: Passives,
    /// Its own `exhaust = true`, which is a flag and no effect.
    #[schemars(skip)]
    pub exhausts: bool,
}

pub const BUILT_IN_FIELDS: [&str; 3] = ["id", "slot", "tag"];

/// The commonest keys. A sheet's column of one of these names always fills that key, and no field of a designer's own can have one.
/// Any other key gives way to such a field.
pub const RESERVED_CARD_KEYS: [&str; 35] = [
    "name",
    "like",
    "type",
    "tags",
    "cost",
    "unplayable",
    "playable_if",
    "ethereal",
    "retain",
    "innate",
    "vanish",
    "if",
    "chance",
    "repeat",
    "target",
    "recipient",
    "cancel",
    "damage",
    "hits",
    "plain_damage",
    "lose_hp",
    "heal",
    "block",
    "apply",
    "gain",
    "remove",
    "count",
    "create",
    "spawn",
    "draw",
    "energy",
    "retrieve",
    "discard",
    "exhaust",
    "then",
];

#[derive(Deserialize, JsonSchema)]
pub struct CardFace {
    /// The label shown to people.
    pub name: Option<String>,
    /// Its rule in words, such as "Deal 6 damage. Draw a card." Where keys say what it does, this is only its label.
    #[serde(rename = "text")]
    _text: Option<String>,
    /// Further sentences of its rule, such as `["Exhaust", "Retain"]`. They count beside keys too.
    #[serde(rename = "keywords", default)]
    _keywords: Vec<String>,
    /// Starts from another card. An entry of the same name is replaced whole. A new effect runs before the next one that both cards have, or else last.
    #[serde(rename = "like")]
    #[schemars(with = "Option<Like>")]
    _like: Option<Node>,
    /// Any word, such as `attack` or `skill`. Formulas read it as `card.type`.
    #[serde(rename = "type")]
    _kind: Option<String>,
    /// Any words. `card.tag.NAME` says whether a card has one.
    #[serde(rename = "tags", default)]
    _tags: Vec<String>,
    /// Numbers of its own, by name. Its formulas read them as `n.NAME`, and its upgrade and knobs can change them.
    #[serde(rename = "n", default)]
    _numbers: Map<Fraction>,
    /// What differs in its upgrade, at any depth. The upgrade is the card with a `+` after its id.
    #[serde(rename = "upgraded")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    _upgraded: Option<Map<Node>>,
    /// Energy to play it: 0 by default. `"X"` spends all energy, which the card's formulas read as `x`.
    pub cost: Option<Formula>,
    /// It can never be played.
    #[serde(default)]
    pub unplayable: bool,
    /// It can be played only while this holds.
    pub playable_if: Option<Formula>,
    /// It is exhausted if it is in the hand at the end of a turn.
    #[serde(default)]
    pub ethereal: bool,
    /// It stays in the hand at the end of a turn.
    #[serde(default)]
    pub retain: bool,
    /// It is in the opening hand.
    #[serde(default)]
    pub innate: bool,
    /// Once played it leaves the fight without being exhausted, as a power does.
    #[serde(default)]
    pub vanish: bool,
    /// The card that `upgrade` turns it into: by default the one with a `+` after its id, if there is one.
    pub upgrades_to: Option<Word>,
    /// Stacks of each status that it has when it becomes a unit.
    #[serde(default)]
    pub statuses: Map<AmountSpec>,
}

struct Like;

from_node!(Like, either::<String, Upgrade>, |_| Ok(Like));

/// What `upgraded` stands for.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Upgrade {
    /// The card that this one differs from. Their tables are merged at any depth, and its effects keep their order.
    #[schemars(rename = "upgrade_of")]
    _card: String,
}

impl CardSpec {
    pub fn read(node: &Node, own_fields: &Entries<Scalar>) -> Result<CardSpec> {
        let is_taken = |key: &str| RESERVED_CARD_KEYS.contains(&key) || BUILT_IN_FIELDS.contains(&key);
        let clashes = own_fields.iter().filter(|(key, _)| is_taken(key));
        Errors::all(clashes.map(|(key, field)| {
            Err::<(), _>(Error::at(
                field.key_place(),
                format!("cards already have a field `{key}`"),
                "give yours another name",
            ))
        }))?;
        let mut rules = node.clone();
        for field in own_fields.ids() {
            rules.remove(field);
        }
        let (((face, face_keys), (mut action, action_keys)), (passives, passive_keys)) =
            Errors::both(Errors::both(rules.read_part(), ActionSpec::read_part(&rules)), rules.read_part())?;
        let keys = || face_keys.iter().chain(&action_keys).chain(passive_keys).copied();
        let built_in = |key: &str| own_fields.raw(key).is_none() && keys().any(|known| known == key);
        Errors::all(node.entries().filter(|(key, _)| !built_in(key)).map(|(key, value)| {
            let Some(default) = own_fields.raw(key) else {
                let known = keys().chain(own_fields.ids());
                let hint = format!("{} (declare a field of your own in `[card_fields]`)", suggest(key, known));
                return Err(Error::at(value.key_place(), format!("unknown key `{key}`"), hint));
            };
            let wanted = Value::type_of_node(default);
            match Value::of_node(value).ty().and_then(|ty| ty.join(wanted)) {
                Some(ty) if ty == wanted => Ok(()),
                _ => {
                    let hint =
                        "a field has the type of its default in `[card_fields]`; write `0.0` there to allow decimals";
                    Err(Error::at(&value.place, format!("expected {wanted}, found {}", value.describe()), hint))
                }
            }
        }))?;
        let exhausts = action.has(|effect| matches!(effect, EffectSpec::Exhaust(Exhaust::ThisCard(true))));
        action.effects.retain(|effect| !matches!(effect.value, EffectSpec::Exhaust(Exhaust::ThisCard(_))));
        Ok(CardSpec { face, action, passives, exhausts })
    }
}

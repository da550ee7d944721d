use schemars::JsonSchema;
use serde::Deserialize;

use super::{ActionSpec, Entries};
use crate::expr::{Formula, Value};
use crate::source::{Error, Errors, Node, Result, Scalar, suggest};

/// A card: its own keys, any field declared in `card_fields`, and the keys of an action.
#[derive(JsonSchema)]
pub struct CardSpec {
    #[schemars(flatten)]
    pub face: CardFace,
    #[schemars(flatten)]
    pub action: ActionSpec,
}

#[derive(Deserialize, JsonSchema)]
pub struct CardFace {
    /// The label shown to people.
    pub name: Option<String>,
    /// Starts from another card, as an upgrade does. An entry of the same name is replaced whole.
    #[serde(rename = "like")]
    _like: Option<String>,
    /// Any word, such as `attack` or `skill`. Formulas read it as `card.type`.
    #[serde(rename = "type")]
    _kind: Option<String>,
    /// Any words. `card.tag.NAME` says whether a card has one.
    #[serde(rename = "tags", default)]
    _tags: Vec<String>,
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
}

impl CardSpec {
    pub fn read(node: &Node, own_fields: &Entries<Scalar>) -> Result<CardSpec> {
        let ((face, face_keys), (action, action_keys)) = Errors::both(node.read_part(), node.read_part())?;
        let built_in = |key: &str| face_keys.contains(&key) || action_keys.contains(&key);
        let clashes = own_fields.iter().filter(|(key, _)| built_in(key) || ["id", "slot", "tag"].contains(key));
        Errors::all(clashes.map(|(key, field)| {
            Err::<(), _>(Error::at(
                field.key_place(),
                format!("cards already have a field `{key}`"),
                "give yours another name",
            ))
        }))?;
        Errors::all(node.entries().filter(|(key, _)| !built_in(key)).map(|(key, value)| {
            let Some(default) = own_fields.raw(key) else {
                let known = face_keys.iter().chain(action_keys).copied().chain(own_fields.ids());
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
        Ok(CardSpec { face, action })
    }
}

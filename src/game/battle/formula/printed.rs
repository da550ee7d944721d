//! What is printed on a card: the fields that `card.NAME` reads, in a fight and in a manifest.

use super::names::{Names, tags_of};
use super::scope::Context;
use crate::expr::{Formula, Type, Value};
use crate::game::battle::migrate::spelt_out;
use crate::game::battle::spec::BattleSpec;
use crate::source::{Data, Node, Place, Problem, Result};

const NUMBERS: [&str; 13] = [
    "cost",
    "damage",
    "hits",
    "block",
    "plain_damage",
    "lose_hp",
    "heal",
    "draw",
    "energy",
    "repeat",
    "discard",
    "retrieve",
    "chance",
];
const FLAGS: [&str; 6] = ["exhaust", "ethereal", "retain", "innate", "unplayable", "vanish"];

/// A field of the cards.
#[derive(Clone, Debug)]
pub struct Field {
    pub ty: Type,
    /// Its keys inside a card.
    pub path: Vec<String>,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Id,
    Upgraded,
    Tag(String),
    /// A number or a formula.
    Amount,
    /// A plain value, and what stands for it where it is left out.
    Literal(Value),
}

/// The cards of a spec, outside any fight.
pub struct Printed(Names);

impl Printed {
    pub fn new(spec: &Node) -> Result<Printed> {
        Ok(Printed(Names::outside_fights(spelt_out(spec)?.read::<BattleSpec>()?)))
    }

    /// For a table of cards whose keys are all fields. One that a card leaves out is 0, false or empty.
    pub fn of_plain_table(cards: &Node) -> Result<Printed> {
        let mut fields = serde_json::Map::new();
        for (field, value) in cards.entries().flat_map(|(_, card)| card.entries()) {
            let blank = match value.data {
                Data::Int(_) if !fields.contains_key(field) => 0.into(),
                Data::Decimal(_) => 0.0.into(),
                Data::Bool(_) => false.into(),
                Data::Text(_) => "".into(),
                _ => continue,
            };
            fields.insert(field.into(), blank);
        }
        let mut spec = Node::from_json(
            &serde_json::json!({ "format": crate::source::TOML_FORMAT, "kind": "battle", "player": {}, "card_fields": fields }),
            &cards.place,
        );
        spec.insert("cards", cards.clone());
        Printed::new(&spec)
    }

    pub fn field(&self, name: &str) -> Result<Field, Problem> {
        self.0.field(name)
    }

    /// Missing where it is rolled, or computed during the fight.
    pub fn value(&self, field: &Field, id: &str, place: &Place) -> Result<Value> {
        Ok(self.0.printed(field, id, &self.0.spec.cards.node("card", id, place)?))
    }
}

impl Names {
    pub(super) fn field(&self, name: &str) -> Result<Field, Problem> {
        let field = |ty, form| Ok(Field { ty, form, path: name.splitn(2, '.').map(String::from).collect() });
        if let Some(default) = self.spec.card_fields.raw(name) {
            let ty = Value::type_of_node(default);
            return Ok(Field { ty, form: Form::Literal(Value::of_node(default)), path: vec![name.into()] });
        }
        match name.split_once('.').unwrap_or((name, "")) {
            ("id", "") => field(Type::Text, Form::Id),
            ("name" | "type", "") => field(Type::Text, Form::Literal("".into())),
            ("upgraded", "") => field(Type::Boolean, Form::Upgraded),
            ("n", number) if self.spec.cards.iter().any(|(_, card)| card.at(["n", number]).is_some()) => {
                let is_decimal =
                    |card: &Node| matches!(card.at(["n", number]).map(|it| &it.data), Some(Data::Decimal(_)));
                let has_decimals = self.spec.cards.iter().any(|(_, card)| is_decimal(card));
                field(if has_decimals { Type::Fraction } else { Type::Integer }, Form::Amount)
            }
            ("chance", "") => field(Type::Fraction, Form::Amount),
            (number, "") if NUMBERS.contains(&number) => field(Type::Integer, Form::Amount),
            (flag, "") if FLAGS.contains(&flag) => field(Type::Boolean, Form::Literal(false.into())),
            ("apply" | "gain", id) if self.spec.statuses.raw(id).is_some() || self.other_than_status(id).is_some() => {
                field(Type::Integer, Form::Amount)
            }
            ("apply" | "gain", status) => Err(Problem::unknown("status", status, self.spec.statuses.ids())),
            ("tag", tag) => {
                self.tag(tag)?;
                Ok(Field { ty: Type::Boolean, form: Form::Tag(tag.into()), path: vec!["tags".into()] })
            }
            _ => {
                let known = NUMBERS.into_iter().chain(FLAGS).chain(["id", "name", "type", "slot"]);
                Err(Problem::unknown("card field", name, known.chain(self.spec.card_fields.ids())))
            }
        }
    }

    pub(super) fn printed(&self, field: &Field, id: &str, card: &Node) -> Value {
        let written = card.at(&field.path);
        // A pick that waits has its number under `count`.
        match (&field.form, written.filter(|it| it.get("wait").is_some()).and_then(|it| it.get("count")).or(written)) {
            (Form::Id, _) => id.into(),
            (Form::Upgraded, _) => id.strip_suffix('+').is_some_and(|base| self.spec.cards.raw(base).is_some()).into(),
            (_, None) if field.path == ["name"] => id.into(),
            (Form::Tag(tag), _) => tags_of(card).any(|own| own == tag).into(),
            (Form::Literal(default), written) => {
                let fits = |value: &Value| value.ty().and_then(|ty| ty.join(field.ty)).is_some();
                written.map(Value::of_node).filter(fits).unwrap_or_else(|| default.clone())
            }
            (Form::Amount, None) => 0_i64.into(),
            (Form::Amount, Some(written)) if matches!(written.data, Data::Text(_)) => {
                let code = self.compile(&Formula(written.clone()), Context::SETUP, &[]);
                code.ok().and_then(|code| code.constant()).unwrap_or_default()
            }
            (Form::Amount, Some(written)) => written.number().into(),
        }
    }
}

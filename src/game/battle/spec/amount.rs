use schemars::JsonSchema;
use serde::Deserialize;

use crate::expr::Formula;
use crate::source::{Data, Place, either, from_node};

/// A whole number: written out, as a formula that may hold dice, or as a roll.
#[derive(Clone)]
pub enum AmountSpec {
    Formula(Formula),
    Roll(Box<Roll>),
}

impl AmountSpec {
    pub fn formula(&self) -> Option<&Formula> {
        if let AmountSpec::Formula(formula) = self { Some(formula) } else { None }
    }

    pub fn place(&self) -> &Place {
        match self {
            AmountSpec::Formula(formula) => formula.place(),
            AmountSpec::Roll(roll) => roll.from.place(),
        }
    }
}

/// A uniform roll, with both ends included.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roll {
    /// The least result.
    pub from: Formula,
    /// The greatest result.
    pub to: Formula,
}

from_node!(AmountSpec, either::<Formula, Roll>, |node| match node.data {
    Data::Table(_) => node.read().map(AmountSpec::Roll),
    _ => node.read().map(AmountSpec::Formula),
});

//! Ways of writing a value that several kinds of file share.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::{Data, Error, Errors, Fraction, Node, Placed, Result, deserialize_node, either, from_node};

/// The most labels that one dimension may have.
pub const MAX_LABELS: usize = 1_000_000;

/// A list, where one item may be written without brackets.
#[derive(Clone, Debug)]
pub struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Many(Vec::new())
    }
}

impl<T> Deref for Many<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| Errors::all(node.as_many().iter().map(Node::read)).map(Many))
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        either::<T, Vec<T>>(generator)
    }
}

/// A number, text, or true or false.
#[derive(Clone, Debug)]
pub struct Scalar(pub Node);

from_node!(Scalar, |_| json_schema!({ "type": ["number", "string", "boolean"] }), |node| match node.data {
    Data::List(_) | Data::Table(_) => {
        let cause = format!("expected a single value, found {}", node.describe());
        Err(Error::at(&node.place, cause, "write a number, text, or true or false"))
    }
    _ => Ok(Scalar(node)),
});

/// Numbers from one to another, both included.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Steps {
    /// The first number.
    from: Fraction,
    /// The last number, if the steps land on it.
    to: Fraction,
    /// The distance between neighbours: 1 by default, and negative to count down.
    step: Option<Placed<Fraction>>,
}

/// A list of distinct values, or an inclusive range.
#[derive(Clone, Debug)]
pub struct Values(pub Vec<Node>);

from_node!(Values, either::<Vec<Scalar>, Steps>, |node| {
    let values = match node.list() {
        Some(_) => node.read::<Vec<Scalar>>()?.into_iter().map(|scalar| scalar.0).collect(),
        None => expand(&node)?,
    };
    if values.is_empty() {
        return Err(Error::at(
            &node.place,
            "this list is empty",
            "give at least one value; a range runs from `from` to `to`",
        ));
    }
    Ok(Values(values))
});

fn expand(node: &Node) -> Result<Vec<Node>> {
    let Steps { from, to, step } = node.read()?;
    let (step, step_place) = step.map_or((Fraction::ONE, node.place.clone()), |step| (step.value, step.place));
    let Some(steps) = (&to - &from).checked_div(&step) else {
        return Err(Error::at(&step_place, "a step of 0 never arrives", "use a step such as 1"));
    };
    if steps >= Fraction::from(MAX_LABELS as i64) {
        let cause = format!("this range has more values than the limit of {MAX_LABELS}");
        return Err(Error::at(&node.place, cause, "use a larger step"));
    }
    let last = steps.floor().to_i64().unwrap_or(-1);
    Ok((0..=last).map(|index| Node::new_number(&from + &(&step * &index.into()), &node.place)).collect())
}

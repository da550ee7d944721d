use std::sync::Arc;

use indexmap::IndexMap;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;

use super::edit::{Edit, Operation};
use crate::array::Dimension;
use crate::expr::{Formula, Value};
use crate::source::{Error, Errors, Node, Place, Placed, Result, Values, from_node};

/// One dimension of the grid. It has one of `path`, `cases` and `each`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KnobSpec {
    /// The label shown to people.
    name: Option<String>,
    /// A dotted key into the spec, or into the manifest under `seeds.`, `policies.`, `encounters.`, `duel.` or `metrics.`.
    path: Option<Placed<String>>,
    /// Named cases, each with its own changes.
    cases: Option<IndexMap<String, CaseSpec>>,
    /// One case for each card. Its id fills `{this knob's name}` in any knob's paths.
    each: Option<Each>,
    /// With `each`: only the cards for which this holds.
    #[serde(rename = "if")]
    condition: Option<Formula>,
    /// With `each`: the label of a first case, which fills no path.
    baseline: Option<Placed<String>>,
    /// With `path`: the values to set, as a list or `{ from, to, step }`. With `each`: a table of paths and values.
    set: Option<Setting>,
    /// Like `set`, but added. It also shifts a formula or a roll, and an absent number starts at 0.
    add: Option<Setting>,
    /// Like `add`, but multiplied. A whole number is rounded down.
    times: Option<Setting>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Each {
    Cards,
}

/// A case of a knob. It sets, then adds, then multiplies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CaseSpec {
    /// The label shown to people.
    name: Option<String>,
    /// Paths, and the values to set.
    set: Option<Setting>,
    /// Paths, and the amounts to add.
    add: Option<Setting>,
    /// Paths, and the factors to multiply by.
    times: Option<Setting>,
}

struct Setting(Node);

from_node!(
    Setting,
    |generator| json_schema!({ "anyOf": [generator.subschema_for::<Values>(), { "type": "object" }] }),
    |node| Ok(Setting(node))
);

#[derive(Clone, Debug)]
pub struct Case {
    pub edits: Arc<[Edit]>,
    /// What stands for `{knob's name}`.
    pub fill: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Knob {
    pub dimension: Dimension,
    pub cases: Vec<Case>,
    pub is_each: bool,
    pub place: Place,
}

type Label = (Value, Option<String>);

fn given(settings: [&Option<Setting>; 3]) -> impl Iterator<Item = (Operation, &Node)> {
    [Operation::Set, Operation::Add, Operation::Times]
        .into_iter()
        .zip(settings)
        .filter_map(|(operation, setting)| Some((operation, &setting.as_ref()?.0)))
}

/// The edits in tables of paths, whether those are quoted whole or written as dotted keys.
fn edits(settings: [&Option<Setting>; 3]) -> Result<Arc<[Edit]>> {
    fn flatten(table: &Node, above: &[String], operation: Operation, edits: &mut Vec<Result<Edit>>) {
        for (key, value) in table.entries() {
            let path = [above, &[key.to_owned()]].concat();
            if value.table().is_some() && !key.contains('.') {
                flatten(value, &path, operation, edits);
            } else {
                edits.push(Edit::new(&path.join("."), value.key_place(), operation, value));
            }
        }
    }
    let mut edits = Vec::new();
    for (operation, table) in given(settings) {
        if table.table().is_none() {
            return Err(Error::at(
                &table.place,
                "expected a table of paths",
                "write `{ \"cards.strike.damage\" = 1 }`",
            ));
        }
        flatten(table, &[], operation, &mut edits);
    }
    Errors::all(edits).map(Arc::from)
}

impl KnobSpec {
    /// `cards` gives the labels of the cards for which a condition holds.
    pub fn build(
        &self,
        name: &str,
        place: &Place,
        cards: impl FnOnce(Option<&Formula>) -> Result<Vec<Label>>,
    ) -> Result<Knob> {
        let settings = [&self.set, &self.add, &self.times];
        let refuse = |cause: &str, hint: &str| Err(Error::at(place, format!("the knob `{name}` {cause}"), hint));
        if self.each.is_none() && (self.condition.is_some() || self.baseline.is_some()) {
            return refuse("has `if` or `baseline` without `each`", "add `each = \"cards\"`, or remove them");
        }
        let cases: Vec<(Label, Case)> =
            match (&self.path, &self.cases, &self.each, &given(settings).collect::<Vec<_>>()[..]) {
                (Some(path), None, None, [(operation, values)]) => {
                    Errors::all(values.read::<Values>()?.0.iter().map(|value| {
                        let edit = Edit::new(path, &path.place, *operation, value)?;
                        Ok(((Value::of_node(value), None), Case { edits: [edit].into(), fill: None }))
                    }))?
                }
                (Some(_), None, None, _) => {
                    return refuse("needs exactly one of `set`, `add` and `times`", "write `set = [1, 2, 3]`");
                }
                (None, Some(cases), None, []) => Errors::all(cases.iter().map(|(id, case)| {
                    let edits = edits([&case.set, &case.add, &case.times])?;
                    Ok(((id.as_str().into(), case.name.clone()), Case { edits, fill: None }))
                }))?,
                (None, None, Some(Each::Cards), _) => {
                    let edits = edits(settings)?;
                    let baseline = self
                        .baseline
                        .iter()
                        .map(|label| ((label.as_str().into(), None), Case { edits: [].into(), fill: None }));
                    let case =
                        |label: Label| (label.clone(), Case { edits: edits.clone(), fill: Some(label.0.to_string()) });
                    baseline.chain(cards(self.condition.as_ref())?.into_iter().map(case)).collect()
                }
                _ => {
                    return refuse(
                        "needs exactly one of `path`, `cases` and `each`",
                        "with `cases`, put `set`, `add` and `times` in each case",
                    );
                }
            };
        let (labels, cases): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        let mut dimension = Dimension::new(name, labels).map_err(|problem| problem.at(place))?;
        dimension.title = self.name.clone().unwrap_or(dimension.title);
        Ok(Knob { dimension, cases, is_each: self.each.is_some(), place: place.clone() })
    }
}

impl Knob {
    /// One edit for each path that it has.
    pub fn paths(&self) -> Vec<&Edit> {
        let mut edits: Vec<&Edit> = self.cases.iter().flat_map(|case| case.edits.iter()).collect();
        edits.dedup_by(|a, b| a.path == b.path);
        edits.sort_by_key(|edit| &edit.path);
        edits.dedup_by(|a, b| a.path == b.path);
        edits
    }

    pub fn placeholder(&self) -> String {
        format!("{{{}}}", self.dimension.name)
    }
}

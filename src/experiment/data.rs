//! `[data.D]`: dimensions and arrays that a manifest writes out, or reads from a sheet.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::plan::Planner;
use crate::array::{Array, Dimension, Shape};
use crate::expr::{Type, Value};
use crate::source::{Error, Node, Place, Placed, Result, Scalar, Values};

/// A dimension or an array. It has one of `values` and `rows`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataSpec {
    /// The label shown to people.
    name: Option<String>,
    /// The labels of a dimension: a list, or `{ from, to, step }`.
    values: Option<Values>,
    /// A row for each label. Column `c` becomes the array `D.c`, and `name` is what people are shown.
    rows: Option<IndexMap<String, Placed<IndexMap<String, Scalar>>>>,
}

impl DataSpec {
    pub fn add_to(&self, planner: &mut Planner, name: &str, place: &Place) -> Result<()> {
        match (&self.values, &self.rows) {
            (Some(values), None) => self.add_table(
                planner,
                name,
                place,
                values.0.iter().map(|label| (Value::of_node(label), IndexMap::new())).collect(),
            ),
            (None, Some(rows)) => {
                let row = |cells: &IndexMap<String, Scalar>| {
                    cells.iter().map(|(column, cell)| (column.clone(), cell.0.clone())).collect()
                };
                self.add_table(
                    planner,
                    name,
                    place,
                    rows.iter().map(|(id, cells)| (id.as_str().into(), row(cells))).collect(),
                )
            }
            _ => Err(Error::at(
                place,
                format!("`{name}` needs exactly one of `values` and `rows`"),
                "write `values = [1, 2, 3]`",
            )),
        }
    }

    fn add_table(
        &self,
        planner: &mut Planner,
        name: &str,
        place: &Place,
        rows: Vec<(Value, IndexMap<String, Node>)>,
    ) -> Result<()> {
        let labels = rows
            .iter()
            .map(|(label, cells)| (label.clone(), cells.get("name").map(|shown| Value::of_node(shown).to_string())));
        let mut dimension = Dimension::new(name, labels).map_err(|problem| problem.at(place))?;
        dimension.title = self.name.clone().unwrap_or(dimension.title);
        let kept = planner.overrides.narrow(&mut dimension)?;
        let shape = Shape { axes: vec![planner.push_own_axis(dimension, place)?] };
        for column in rows.iter().flat_map(|(_, cells)| cells.keys()).collect::<IndexSet<_>>() {
            let (array_name, cells) =
                (format!("{name}.{column}"), rows.iter().filter_map(|(_, cells)| cells.get(column)));
            let ty = column_type(cells)?;
            if let (Some((label, _)), true) =
                (rows.iter().find(|(_, cells)| !cells.contains_key(column)), ty != Type::Text)
            {
                planner.notes.push(format!("`{array_name}` is missing for `{label}`."));
            }
            let values =
                kept.iter().map(|&row| rows[row].1.get(column).map_or(Value::Missing, Value::of_node)).collect();
            let symbol = planner.names.define(&array_name, Array::new(shape.clone(), ty, values));
            planner.name_array(&array_name, symbol, place)?;
        }
        Ok(())
    }
}

fn column_type<'a>(mut cells: impl Iterator<Item = &'a Node>) -> Result<Type> {
    let Some(first) = cells.next() else { return Ok(Type::Integer) };
    cells.try_fold(Value::type_of_node(first), |ty, cell| {
        ty.join(Value::type_of_node(cell)).ok_or_else(|| {
            let error = Error::at(
                &cell.place,
                format!("this is {}, in a column that holds {ty}", cell.describe()),
                "a column has one type",
            );
            error.also(&first.place, "the column starts here")
        })
    })
}

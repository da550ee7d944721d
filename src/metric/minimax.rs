use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Binary, Formula, Type, Value};
use crate::source::{Problem, Result};

/// The pure-strategy bounds of a payoff matrix, where the row player wants more. Outputs: `row_min`, `column_max`,
/// `maximin`, `minimax`, `gap`, `saddle` (which cells are both their row's least and their column's greatest)
/// and `saddles` (how many). Wholly missing rows and columns are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Minimax {
    /// The row player's payoffs.
    of: Formula,
    /// The dimension that the maximising player picks from.
    rows: DimensionName,
    /// The dimension that the minimising player picks from.
    columns: DimensionName,
}

fn present<'a>(values: impl IntoIterator<Item = &'a Value>) -> impl Iterator<Item = Value> {
    values.into_iter().filter(|value| !value.is_missing()).cloned()
}

impl Metric for Minimax {
    const KIND: &'static str = "minimax";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let ty = plan.numbers(&self.of, &[&self.rows, &self.columns])?;
        plan.output("row_min", ty, &[&self.rows])?;
        plan.output("column_max", ty, &[&self.columns])?;
        ["maximin", "minimax", "gap"].iter().try_for_each(|name| plan.output(name, ty, &[]))?;
        plan.output("saddles", Type::Integer, &[])?;
        plan.output("saddle", Type::Boolean, &[&self.rows, &self.columns])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (cells, width) = (slice.input(0), slice.labels(&self.columns).len());
        let row_min: Vec<Value> = cells.chunks(width).map(|row| present(row).min().into()).collect();
        let column_max: Vec<Value> =
            (0..width).map(|column| present(cells.iter().skip(column).step_by(width)).max().into()).collect();
        let (maximin, minimax): (Value, Value) = (present(&row_min).max().into(), present(&column_max).min().into());
        let gap = Binary::Subtract.apply(&minimax, &maximin, Type::of_all(cells).unwrap_or(Type::Real))?;
        let is_saddle = |(index, cell): (usize, &Value)| {
            (!cell.is_missing()).then(|| *cell == row_min[index / width] && *cell == column_max[index % width]).into()
        };
        let saddle: Vec<Value> = cells.iter().enumerate().map(is_saddle).collect();
        let saddles = saddle.iter().filter(|cell| cell.is_true()).count();
        Ok(vec![row_min, column_max, vec![maximin], vec![minimax], vec![gap], vec![saddles.into()], saddle])
    }
}

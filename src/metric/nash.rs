use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::solve::matrix::{Matrix, dominated};
use crate::source::{Problem, Result};

const MAX_STRATEGIES: usize = 1000;

/// An exact equilibrium of a zero-sum game, where the row player wants more. There may be others of the same value.
/// Outputs: `value`; `row` and `column`, the probabilities; `row_shortfall` and `column_shortfall`, how much worse than the value
/// each strategy does against the other side's mix; `row_dominated` and `column_dominated`, which go when strategies that
/// another beats in every cell are removed, again and again. Wholly missing rows and columns are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nash {
    /// The row player's payoffs.
    of: Formula,
    /// The dimension that the maximising player picks from.
    rows: DimensionName,
    /// The dimension that the minimising player picks from.
    columns: DimensionName,
}

/// Values for some positions, spread over a dimension of this length.
pub fn spread<T: Into<Value>>(values: impl IntoIterator<Item = T>, positions: &[usize], length: usize) -> Vec<Value> {
    let mut all = vec![Value::Missing; length];
    positions.iter().zip(values).for_each(|(&position, value)| all[position] = value.into());
    all
}

impl Metric for Nash {
    const KIND: &'static str = "nash";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.numbers(&self.of, &[&self.rows, &self.columns])?;
        [&self.rows, &self.columns].into_iter().try_for_each(|side| plan.at_most(side, MAX_STRATEGIES))?;
        plan.output("value", Type::Fraction, &[])?;
        for (suffix, ty) in [("", Type::Fraction), ("_shortfall", Type::Fraction), ("_dominated", Type::Boolean)] {
            plan.output(&format!("row{suffix}"), ty, &[&self.rows])?;
            plan.output(&format!("column{suffix}"), ty, &[&self.columns])?;
        }
        Ok(())
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let labels = [&self.rows, &self.columns].map(|side| slice.labels(side));
        let [height, width] = labels.map(<[Value]>::len);
        let cell = |row: usize, column: usize| &slice.input(0)[row * width + column];
        let rows: Vec<usize> =
            (0..height).filter(|&row| (0..width).any(|column| !cell(row, column).is_missing())).collect();
        let columns: Vec<usize> =
            (0..width).filter(|&column| rows.iter().any(|&row| !cell(row, column).is_missing())).collect();
        if rows.is_empty() {
            return Ok(slice.missing_outputs());
        }
        let cells =
            rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column))).map(|(row, column)| {
                cell(row, column).to_fraction().ok_or_else(|| {
                    let cause =
                        format!("the payoff of `{}` against `{}` is missing", labels[0][row], labels[1][column]);
                    Problem::new(cause, format!("fill it, as in `of = \"default({}, 0)\"`", self.of.text()))
                })
            });
        let matrix = Matrix { cells: cells.collect::<Result<_, _>>()?, width: columns.len() };
        let solution = matrix.solve()?;
        fn both<T: Into<Value>>(
            values: [Vec<T>; 2],
            sides: [(&[usize], usize); 2],
        ) -> impl Iterator<Item = Vec<Value>> {
            values.into_iter().zip(sides).map(|(values, (positions, length))| spread(values, positions, length))
        }
        let sides = [(&rows[..], height), (&columns[..], width)];
        let outputs =
            both(solution.mixes, sides).chain(both(solution.shortfalls, sides)).chain(both(dominated(&matrix), sides));
        Ok(std::iter::once(vec![solution.value.into()]).chain(outputs).collect())
    }
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Metric, MetricPlan, Slice};
use crate::expr::{Type, Value};
use crate::source::{Problem, Result};

/// The win rate in permille: 1000 × wins // games. It has no interval; `wilson` has one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WinRate {}

impl Metric for WinRate {
    const KIND: &'static str = "win_rate";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.built_in("wins", &[])?;
        plan.built_in("games", &[])?;
        plan.output("", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let [wins, games] = [0, 1].map(|input| slice.input(input)[0].to_i64().unwrap_or(0));
        Ok(vec![vec![(1000 * wins).checked_div(games).into()]])
    }
}

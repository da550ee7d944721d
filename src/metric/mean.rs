use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Value};
use crate::source::{Many, Problem, Result};

/// The mean of a per-fight number, or the rate of a condition.
/// Outputs: `value`, `low`, `high`, `sd`, and `n`, the seeds counted. `low` and `high` are missing where the sample cannot support an interval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mean {
    /// A formula on a fight's final state, such as `player.hp` or `turns where won`, or on a row of a log, such as `log.turns`. A condition counts as 0 or 1.
    of: Formula,
    /// Dimensions to average over within each seed, such as `encounter`. For a log or a table: those whose rows are pooled.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often the interval holds the truth: 0.95 by default.
    level: Level,
    /// Dimensions for all of whose labels the intervals hold at once.
    #[serde(default)]
    simultaneous: Many<DimensionName>,
}

impl Metric for Mean {
    const KIND: &'static str = "mean";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.sample(&self.of, &self.over, false)?;
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.mean_outputs()
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        Ok(mean_outputs(slice, 0, &self.level))
    }
}

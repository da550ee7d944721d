use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs, tail};
use super::wilson::interval;
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Value};
use crate::source::{Many, Problem, Result};

/// The mean of a per-fight number, with Student's interval, or Wilson's where every value is 0 or 1.
/// Outputs: `value`, `low`, `high`, `sd`, and `n`, the seeds counted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mean {
    /// A formula on a fight's final state, such as `player.hp` or `turns where won`. A condition counts as 0 or 1.
    of: Formula,
    /// Dimensions to average over within each seed, such as `encounter`.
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
        plan.per_fight(&self.of, &self.over, Vec::new(), false)?;
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.student_outputs()
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (mut outputs, summary) = (mean_outputs(slice, 0, &self.level), slice.summary(0));
        // Student's interval has no width when every fight is won.
        if summary.count > 0 && summary.beyond_binary == 0 {
            let ends = interval(summary.sum.to_f64(), summary.count as f64, tail(&self.level, slice.comparisons()));
            [outputs[1], outputs[2]] = ends.map(|end| vec![end.into()]);
        }
        Ok(outputs)
    }
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Value};
use crate::source::{Error, Many, Problem, Result, Scalar};

/// The difference of a per-fight number from a baseline label, taken seed by seed, so that shared luck cancels.
/// Outputs: `value`, `low`, `high`, `sd`, and `n`, the seeds counted. `low` and `high` are missing where the sample cannot support an interval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paired {
    /// A formula on a fight's final state, such as `player.hp` or `won`. A condition counts as 0 or 1.
    of: Formula,
    /// The dimension to compare along, such as a knob or `policy`, or several.
    along: Many<DimensionName>,
    /// The label to compare with, or one for each dimension: the first by default.
    #[serde(default)]
    baseline: Many<Scalar>,
    /// Dimensions to average over within each seed, such as `encounter`.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often the interval holds the truth: 0.95 by default.
    level: Level,
    /// Dimensions for all of whose labels the intervals hold at once.
    #[serde(default)]
    simultaneous: Many<DimensionName>,
}

impl Metric for Paired {
    const KIND: &'static str = "paired";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let cells = plan.simulated()?;
        if self.along.is_empty() || !self.baseline.is_empty() && self.baseline.len() != self.along.len() {
            return Err(Error::at(
                plan.place(),
                "`along` and `baseline` do not pair up",
                "give a dimension, and a label for each",
            ));
        }
        let mut baseline = Vec::new();
        for (index, name) in self.along.iter().enumerate() {
            let axis = plan.namespace().axis_of(name, cells)?;
            if self.over.iter().any(|over| over.as_str() == axis.name) {
                return Err(Error::at(
                    &name.0.place,
                    "this dimension is also in `over`",
                    "it cannot be both compared and averaged",
                ));
            }
            let position = match self.baseline.get(index) {
                Some(Scalar(label)) => axis.find(&Value::of_node(label)).map_err(|problem| problem.at(&label.place))?,
                None => axis.first_written(),
            };
            let left_out =
                || Error::at(&name.0.place, "the baseline is not part of this run", "add its label to `--only`");
            baseline.push((axis.id, position.ok_or_else(left_out)?));
        }
        plan.per_fight(&self.of, &self.over, baseline, false)?;
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.mean_outputs()
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        Ok(mean_outputs(slice, 0, &self.level))
    }
}

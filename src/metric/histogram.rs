use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Many, Node, Placed, Problem, Result, Values};

/// How many seeds gave a per-fight number in each bin, over a new dimension.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Histogram {
    /// A formula on a fight's final state, or on a row of a log.
    of: Formula,
    /// Where each bin starts, rising: a list, or `{ from, to, step }`. The last has no end. Values below the first get a note.
    bins: Placed<Values>,
    /// Dimensions to average over within each seed.
    #[serde(default)]
    over: Many<DimensionName>,
    /// The name of the new dimension: `bin` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Histogram {
    const KIND: &'static str = "histogram";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let starts: Option<Vec<_>> = self.bins.0.iter().map(Node::number).collect();
        if !starts.is_some_and(|starts| starts.is_sorted()) {
            return Err(Error::at(
                &self.bins.place,
                "bins start at rising numbers",
                "write `{ from = 0, to = 80, step = 10 }`",
            ));
        }
        plan.sample(&self.of, &self.over, true)?;
        let dimension = plan.new_dimension(&self.dimension, "bin", self.bins.0.iter().map(Value::of_node))?;
        plan.output("", Type::Integer, &[&dimension])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let starts = &self.bins.0;
        let mut counts = vec![0; starts.len() + 1];
        for (value, count) in slice.summary(0).values {
            counts[starts.partition_point(|start| start.number().as_ref() <= Some(&value))] += count as i64;
        }
        if counts[0] > 0 {
            slice.note(format!("{} seeds fall below the first bin", counts[0]));
        }
        Ok(vec![counts[1..].iter().map(|&count| count.into()).collect()])
    }
}

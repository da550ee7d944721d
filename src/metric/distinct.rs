use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Many, Problem, Result};

/// The number of different tuples. One that is wholly missing is not counted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Distinct {
    /// The parts of the tuple.
    of: Many<Formula>,
    /// The dimension to count along.
    over: DimensionName,
}

impl Metric for Distinct {
    const KIND: &'static str = "distinct";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if self.of.is_empty() {
            return Err(Error::at(plan.place(), "`of` is empty", "list at least one array"));
        }
        self.of.iter().try_for_each(|part| plan.input(part, &[&self.over]).map(drop))?;
        plan.output("", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let tuple = |item: usize| (0..self.of.len()).map(|part| &slice.input(part)[item]).collect::<Vec<_>>();
        let present =
            (0..slice.labels(&self.over).len()).map(tuple).filter(|tuple| !tuple.iter().all(|part| part.is_missing()));
        Ok(vec![vec![present.collect::<std::collections::BTreeSet<_>>().len().into()]])
    }
}

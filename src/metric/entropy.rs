use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Problem, Result};

/// How evenly a total is spread, from 0 to 1000: the Shannon entropy of the values as shares of their sum,
/// over log2 of their number, rounded to nearest. It is 0 when the sum is 0.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entropy {
    /// Numbers of 0 or more.
    of: Formula,
    /// The dimension that they are spread over.
    over: DimensionName,
}

impl Metric for Entropy {
    const KIND: &'static str = "entropy";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.numbers(&self.of, &[&self.over])?;
        plan.output("", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let values: Vec<f64> = slice.input(0).iter().filter_map(Value::to_f64).collect();
        if let Some(negative) = values.iter().find(|value| **value < 0.0) {
            return Err(Problem::new(
                format!("entropy needs shares, and {negative} is negative"),
                "give it numbers of 0 or more",
            ));
        }
        let sum: f64 = values.iter().sum();
        let bits: f64 =
            values.iter().filter(|value| **value > 0.0).map(|value| -(value / sum) * (value / sum).log2()).sum();
        let evenness = if values.len() > 1 { bits / (values.len() as f64).log2() } else { 0.0 };
        Ok(vec![vec![(!values.is_empty()).then(|| (1000.0 * evenness).round() as i64).into()]])
    }
}

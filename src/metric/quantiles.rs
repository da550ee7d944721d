use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Fraction, Many, Placed, Problem, Result, Values};

/// Quantiles of a per-fight number, over a new dimension. Each is the least value that at least that share of the seeds do not exceed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quantiles {
    /// A formula on a fight's final state.
    of: Formula,
    /// The shares, from 0 to 1: 0.05, 0.25, 0.5, 0.75 and 0.95 by default.
    at: Option<Placed<Values>>,
    /// Dimensions to average over within each seed.
    #[serde(default)]
    over: Many<DimensionName>,
    /// The name of the new dimension: `quantile` by default.
    dimension: Option<DimensionName>,
}

impl Quantiles {
    fn shares(&self) -> Vec<Option<Fraction>> {
        let usual = || [5, 25, 50, 75, 95].map(|percent| Some(Fraction::ratio(percent, 100))).into();
        self.at.as_ref().map_or_else(usual, |at| at.0.iter().map(|share| share.number()).collect())
    }
}

impl Metric for Quantiles {
    const KIND: &'static str = "quantiles";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let shares = self.shares();
        if let (Some(at), true) =
            (&self.at, shares.iter().any(|share| *share < Some(Fraction::ZERO) || *share > Some(Fraction::ONE)))
        {
            return Err(Error::at(&at.place, "a quantile is a share", "use numbers from 0 to 1"));
        }
        plan.per_fight(&self.of, &self.over, Vec::new(), true)?;
        let dimension = plan.new_dimension(&self.dimension, "quantile", shares.into_iter().map(Value::from))?;
        plan.output("", Type::Fraction, &[&dimension])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let summary = slice.summary(0);
        let quantile = |share: Option<Fraction>| {
            let (needed, mut seen) = (&share? * &(summary.count as i64).into(), 0);
            summary.values.iter().find_map(|(value, count)| {
                seen += *count as i64;
                (Fraction::from(seen) >= needed).then(|| value.clone())
            })
        };
        Ok(vec![self.shares().into_iter().map(|share| quantile(share).into()).collect()])
    }
}

use schemars::JsonSchema;
use serde::Deserialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::intervals::{Level, tail};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Fraction, Many, Placed, Problem, Result, Values};

/// Quantiles of a per-fight number, over a new dimension. Each is the least value that at least that share of the seeds do not exceed.
/// For a log, or with a `level`, its outputs are `value`, `low` and `high`. An end is missing where the sample is too small to give it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quantiles {
    /// A formula on a fight's final state, or on a row of a log.
    of: Formula,
    /// The shares, from 0 to 1: 0.05, 0.25, 0.5, 0.75 and 0.95 by default.
    at: Option<Placed<Values>>,
    /// Dimensions to average over within each seed.
    #[serde(default)]
    over: Many<DimensionName>,
    /// The name of the new dimension: `quantile` by default.
    dimension: Option<DimensionName>,
    /// How often the interval holds the truth: 0.95 for a log by default.
    level: Level,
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
        let has_intervals = plan.sample(&self.of, &self.over, true)? || self.level.is_some();
        plan.confidence(&self.level, &[])?;
        let dimension = plan.new_dimension(&self.dimension, "quantile", shares.into_iter().map(Value::from))?;
        if has_intervals {
            plan.estimate("value", &[&dimension])
        } else {
            plan.output("", Type::Fraction, &[&dimension])
        }
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (summary, shares) = (slice.summary(0), Vec::from_iter(self.shares().into_iter().flatten()));
        let at_rank = |rank: Fraction| {
            let mut seen = 0;
            summary.values.iter().find_map(|(value, count)| {
                seen += *count as i64;
                (Fraction::from(seen) >= rank).then(|| value.clone())
            })
        };
        let values = shares.iter().map(|share| at_rank(share * &(summary.count as i64).into()).into()).collect();
        if !slice.is_gathered() && self.level.is_none() {
            return Ok(vec![values]);
        }
        // How many of the sample lie below the true quantile is binomial, whatever the distribution.
        let tail = tail(&self.level, slice.comparisons());
        let end = |share: &Fraction, is_high: bool| {
            let beyond =
                Binomial::new(if is_high { 1.0 - share.to_f64() } else { share.to_f64() }, summary.count).ok()?;
            let (mut low, mut high) = (0, summary.count);
            while low < high {
                let middle = (low + high) / 2;
                (low, high) = if beyond.cdf(middle) <= tail { (middle + 1, high) } else { (low, middle) };
            }
            let rank = if is_high { summary.count + 1 - low } else { low };
            at_rank((rank as i64).into()).filter(|_| low > 0).map(|end| end.to_f64())
        };
        let [low, high] = [false, true].map(|is_high| shares.iter().map(|share| end(share, is_high).into()).collect());
        Ok(vec![values, low, high])
    }
}

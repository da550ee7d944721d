use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, tail, wilson};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Value};
use crate::source::{Error, Fraction, Many, Problem, Result};

/// A rate from 0 to 1 with its Wilson interval: by default, the win rate. Outputs: `value`, `low` and `high`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wilson {
    /// The successes: `wins` by default. Or a condition or a result in a row of a log, such as `log.won`, where a draw is half a win.
    of: Option<Formula>,
    /// The trials: `games` by default.
    out_of: Option<Formula>,
    /// For a log: the dimensions whose rows are pooled.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often the interval holds the truth: 0.95 by default.
    level: Level,
    /// Dimensions for all of whose labels the intervals hold at once.
    #[serde(default)]
    simultaneous: Many<DimensionName>,
}

/// The 95% interval, widened to hold for that many comparisons at once.
pub fn wilson_interval(successes: f64, trials: f64, comparisons: usize) -> [f64; 2] {
    wilson(successes, trials, tail(&None, comparisons))
}

impl Metric for Wilson {
    const KIND: &'static str = "wilson";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if let (None, Some(out_of)) = (&self.of, &self.out_of) {
            return Err(Error::at(out_of.place(), "`out_of` needs `of` beside it", "say what is counted"));
        }
        if let Some(of) = self.of.as_ref().filter(|of| self.out_of.is_none() && plan.log_behind(of).is_some()) {
            plan.sample(of, &self.over, false)?;
            if plan.samples.as_ref().is_some_and(|samples| !samples.are_scores()) {
                return Err(Error::at(
                    of.place(),
                    "this is not a condition, nor from 0 to 1, in every row",
                    "compare it, or use `mean`",
                ));
            }
            return plan.confidence(&self.level, &self.simultaneous).and_then(|()| plan.estimate("value", &[]));
        }
        if let Some(name) = self.over.first() {
            return Err(Error::at(
                &name.0.place,
                "`over` is for a log",
                "add up `of` and `out_of` with `sum(... over d)`",
            ));
        }
        for (formula, default) in [(&self.of, "wins"), (&self.out_of, "games")] {
            match formula {
                Some(formula) => plan.numbers(formula, &[])?,
                None => plan.built_in(default, &[])?,
            };
        }
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.estimate("value", &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let counts = match slice.summary(0) {
            rows if slice.is_gathered() => Some((rows.sum, (rows.count as i64).into())),
            _ => slice.input(0)[0].to_fraction().zip(slice.input(1)[0].to_fraction()),
        };
        let Some((successes, trials)) = counts.filter(|(_, trials)| !trials.is_zero()) else {
            return Ok(vec![vec![Value::Missing]; 3]);
        };
        if successes < Fraction::ZERO || successes > trials {
            return Err(Problem::new(
                format!("{successes} out of {trials} is not a rate"),
                "`of` must be from 0 to `out_of`",
            ));
        }
        let [low, high] = wilson(successes.to_f64(), trials.to_f64(), tail(&self.level, slice.comparisons()));
        Ok(vec![vec![successes.checked_div(&trials).into()], vec![low.into()], vec![high.into()]])
    }
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::array::ORIGIN;
use crate::expr::{Dims, Formula, Value};
use crate::source::{Error, Fraction, Many, Problem, Result};

/// How far each policy falls below `auto`, seed by seed. It adds a policy `auto` to a manifest that has none of that kind.
/// Outputs: `value`, `low`, `high`, `sd` and `n`. A note names each policy and encounter where it is clear, and at least a tenth of what `auto` gets.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shortfall {
    /// A formula on a fight's final state, of which more is better: the game's own objective by default.
    of: Option<Formula>,
    /// Dimensions to average over within each seed, such as `encounter`.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often the interval holds the truth: 0.95 by default.
    level: Level,
}

const WORTH_A_NOTE: f64 = 0.1;

impl Metric for Shortfall {
    const KIND: &'static str = "shortfall";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.namespace().want_auto();
        let (cells, place) = (plan.simulated()?, plan.place().clone());
        let policy = plan.namespace().axis_of(&DimensionName::new("policy", &place), cells)?;
        let set = plan.namespace().grid().policies(Dims::NONE, &ORIGIN)?;
        let is_auto = |label: &Value| set.autos().any(|(entry, _)| label.text() == Some(set.id(entry)));
        let auto = policy.labels().iter().position(is_auto);
        let auto = auto.ok_or_else(|| {
            Error::at(&place, "`auto` is not part of this run", "add it to `--only` or `match.policies`")
        })?;
        let of = self.of.clone().map_or_else(|| plan.namespace().grid().objective(&place), Ok)?;
        plan.per_fight(&of, &self.over, vec![(policy.id, auto)], false)?;
        plan.per_fight(&of, &self.over, Vec::new(), false)?;
        plan.confidence(&self.level, &Many::default())?;
        plan.mean_outputs()
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let mut outputs = mean_outputs(slice, 0, &self.level);
        outputs.swap(1, 2);
        outputs[0][0] = slice.summary(0).mean().map(|gain| &Fraction::ZERO - &gain).into();
        (1..3).for_each(|end| outputs[end][0] = outputs[end][0].to_f64().map(|gain| 0.0 - gain).into());
        let own = slice.summary(1).mean().map(|mean| mean.to_f64());
        if let (Some(gap), Some(low), Some(own)) = (outputs[0][0].to_f64(), outputs[1][0].to_f64(), own)
            && low > 0.0
            && gap >= WORTH_A_NOTE * (own + gap).abs()
        {
            slice.note(format!("this policy gets {own:.2} where `auto` gets {:.2}, so its results measure the policy more than the game", own + gap));
        }
        Ok(outputs)
    }
}

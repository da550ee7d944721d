use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Value};
use crate::simulate::Family;
use crate::source::{Error, Many, Problem, Result};

/// What each seat of a card game is worth. Outputs: `share`, its share of first places, where a tie or a timeout splits one;
/// and `edge`, how far that is above an even share. Each has `_low` and `_high`.
/// An edge is the seat's own where `policy` and `opponent` are the same. With `over = "seat"` it is the policy's, over a full rotation on each seed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seats {
    /// Dimensions to average over within each seed.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often an interval holds the truth: 0.95 by default.
    level: Level,
    /// Dimensions for all of whose labels the intervals hold at once.
    #[serde(default)]
    simultaneous: Many<DimensionName>,
}

const PER_GAME: [&str; 2] = ["if(lost, 0, 1 / winners)", "if(lost, 0, 1 / winners) - 1 / teams"];

impl Metric for Seats {
    const KIND: &'static str = "seats";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (place, cells) = (plan.place().clone(), plan.simulated()?);
        let has_seats = plan.namespace().axis_of(&DimensionName::new("seat", &place), cells).is_ok();
        if !has_seats || plan.namespace().grid().family() != Some(Family::Battle) {
            return Err(Error::at(
                &place,
                "this is no card game with seats",
                "add `rules.seats` to the spec, or use `duel` or `mean`",
            ));
        }
        PER_GAME
            .iter()
            .try_for_each(|text| plan.per_fight(&Formula::new(text, &place), &self.over, Vec::new(), false))?;
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.estimate("share", &[])?;
        plan.estimate("edge", &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        Ok([0, 1].into_iter().flat_map(|probe| mean_outputs(slice, probe, &self.level).into_iter().take(3)).collect())
    }
}

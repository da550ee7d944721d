use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::{Level, mean_outputs};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Many, Problem, Result};

/// How each deck, or in a match each policy, does against each opponent, over all seats. Outputs: `score`, where a win is 1 and a draw is a half;
/// `first_edge`, how far above a half the first player scores; each with `_low` and `_high`; `draws`, their share of the games;
/// and `games`. A draw is a tie, a timeout or an endless game.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Duel {
    /// Further dimensions to average over within each seed: `deck` and `opponent` give the first player's edge overall.
    #[serde(default)]
    over: Many<DimensionName>,
    /// How often an interval holds the truth: 0.95 by default.
    level: Level,
    /// Dimensions for all of whose labels the intervals hold at once.
    #[serde(default)]
    simultaneous: Many<DimensionName>,
}

const PER_GAME: [&str; 3] =
    ["if(won, 1, if(lost, 0, 0.5))", "if(won or lost, if(won == goes_first, 0.5, -0.5), 0)", "not (won or lost)"];

impl Metric for Duel {
    const KIND: &'static str = "duel";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (place, cells) = (plan.place().clone(), plan.simulated()?);
        let seat = DimensionName::new("seat", &place);
        if plan.namespace().axis_of(&seat, cells).is_err() {
            return Err(Error::at(&place, "this manifest has no duel", "add a `[duel]` table"));
        }
        let over = [&self.over[..], &[seat]].concat();
        PER_GAME.iter().try_for_each(|text| plan.per_fight(&Formula::new(text, &place), &over, Vec::new(), false))?;
        plan.built_in("games", &over.iter().collect::<Vec<_>>())?;
        plan.confidence(&self.level, &self.simultaneous)?;
        plan.estimate("score", &[])?;
        plan.estimate("first_edge", &[])?;
        plan.output("draws", Type::Fraction, &[])?;
        plan.output("games", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let estimates =
            [0, 1].into_iter().flat_map(|probe| mean_outputs(slice, probe, &self.level).into_iter().take(3));
        let games: i64 = slice.input(0).iter().filter_map(Value::to_i64).sum();
        Ok(estimates.chain([vec![slice.summary(2).mean().into()], vec![games.into()]]).collect())
    }
}

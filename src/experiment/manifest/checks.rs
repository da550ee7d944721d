//! What a manifest asks of its results: thresholds, goals to tune for, and repeats.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::expr::Formula;
use crate::source::{Data, Many, Node, Placed, either, from_node};

/// A check. Each cell where its formula is true is one finding. It has one of `fail_if` and `warn_if`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ThresholdSpec {
    /// A hard check: a finding makes the exit status 1.
    pub fail_if: Option<Formula>,
    /// A soft check: a finding never changes the exit status.
    pub warn_if: Option<Formula>,
    /// A Tera string that sees the cell's labels and metrics. It is the formula by default.
    pub message: Option<Placed<String>>,
}

/// A search for the smallest change that meets some goals.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TuneSpec {
    /// Paths, each with the numbers that it may take: a list, or `{ from, to, step }`. By default, the knobs that `set` a number of the spec.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub vary: Option<Node>,
    /// Each a formula that has to hold in every cell, or the id of a threshold that must not fire. By default, every threshold.
    pub goals: Option<Many<Formula>>,
    /// The most points to try: 5,000 by default. A grid no larger than this is searched whole.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_points: Option<usize>,
}

/// How an experiment is repeated.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RobustnessSpec {
    /// Repeats on seeds that it has not used: 3 by default.
    #[schemars(range(max = 100))]
    pub shifts: Option<u8>,
    /// Repeats on half the seeds, then a quarter, and so on: 2 by default.
    #[schemars(range(max = 30))]
    pub halvings: Option<u8>,
    /// The parts that a knob's step is cut into where a threshold flips: 8 by default. Whole numbers stay whole.
    #[schemars(range(min = 1, max = 100))]
    pub refine: Option<u8>,
}

pub struct Robustness(pub Option<RobustnessSpec>);

from_node!(Robustness, either::<bool, RobustnessSpec>, |node| match node.data {
    Data::Bool(is_wanted) => Ok(Robustness(is_wanted.then(RobustnessSpec::default))),
    _ => node.read().map(Some).map(Robustness),
});

impl RobustnessSpec {
    /// In runs, the first included.
    pub fn cost(&self) -> f64 {
        2.0 + f64::from(self.shifts.unwrap_or(3)) - 0.5_f64.powi(self.halvings.unwrap_or(2).into())
    }
}

//! `[tune]`: what may be changed, and the goals to meet.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Experiment;
use super::manifest::Manifest;
use super::plan::{Job, Planner};
use super::threshold::Threshold;
use crate::array::{Margin, ORIGIN, Range, Store};
use crate::expr::{Checked, Formula, Op, Typed};
use crate::metric::Namespace;
use crate::source::{Errors, Many, Node, Result};

/// A search for the smallest change that meets some goals.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TuneSpec {
    /// Paths, each with the numbers that it may take: a list, or `{ from, to, step }`. By default, the knobs that `set` a number of the spec.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub vary: Option<Node>,
    /// Each a formula that has to hold in every cell, or the id of a threshold that must not fire. By default, every threshold.
    goals: Option<Many<Formula>>,
    /// The most points to try: 5,000 by default. A grid no larger than this is searched whole.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_points: Option<usize>,
}

pub struct Goal {
    pub name: String,
    condition: Checked,
    /// A threshold's condition has to be false.
    wanted: bool,
}

/// How a goal stands, in the cell where it does worst.
#[derive(Clone)]
pub struct Standing {
    /// Above 0 where it is not met.
    pub shortfall: f64,
    /// The value and the limit in the comparison that decides it.
    pub sides: Option<[f64; 2]>,
    pub cell: String,
    /// It holds, but its intervals leave that open.
    pub is_inconclusive: bool,
}

impl Standing {
    pub fn is_met(&self) -> bool {
        self.shortfall < 0.0 && !self.is_inconclusive
    }
}

impl Goal {
    pub(super) fn plan_all(manifest: &Manifest, thresholds: &[Threshold], planner: &mut Planner) -> Result<Vec<Goal>> {
        let of = |threshold: &Threshold| Goal {
            name: threshold.id.clone(),
            condition: threshold.condition.clone(),
            wanted: false,
        };
        let Some(written) = manifest.tune.as_ref().and_then(|tune| tune.goals.as_ref()) else {
            return Ok(thresholds.iter().map(of).collect());
        };
        let goal = |formula: &Formula| match manifest.thresholds.contains_key(&formula.text()) {
            true => Ok(thresholds.iter().find(|threshold| threshold.id == formula.text()).map(of)),
            false => {
                Ok(Some(Goal { name: formula.text(), condition: planner.check(formula)?.condition()?, wanted: true }))
            }
        };
        Ok(Errors::all(written.iter().map(goal))?.into_iter().flatten().collect())
    }

    /// The arrays that it names.
    pub fn reads(&self) -> Vec<usize> {
        let mut symbols = Vec::new();
        self.condition
            .root
            .walk(&mut |part| symbols.extend(if let Op::Name(symbol) = part.op { Some(symbol) } else { None }));
        symbols
    }
}

impl Experiment {
    /// The cell where a condition comes nearest to being `verdict`, or goes furthest past that.
    pub(super) fn extreme(&self, condition: &Typed, verdict: bool, store: &Store) -> Option<(Margin, String)> {
        let definition = |symbol: usize| match &self.names.steps.iter().find(|step| step.outputs == [symbol])?.jobs[..]
        {
            [Job::Formula(formula)] => Some(&*formula.root),
            _ => None,
        };
        let (shape, margins) = store.margins(condition, &definition);
        let signed = margins
            .into_iter()
            .enumerate()
            .filter_map(|(cell, margin)| Some((if verdict { margin? } else { margin?.negated() }, cell)));
        let (margin, cell) = signed.reduce(|best, next| if next.0.excess > best.0.excess { next } else { best })?;
        Some((margin, shape.describe(&shape.position(cell, &ORIGIN))))
    }

    /// By goal. A goal that is missing in every cell is not met.
    pub fn standings(&self, store: &Store, heeds_intervals: bool) -> Vec<Standing> {
        let bounds = heeds_intervals.then(|| self.names.bounds(store, 1.0));
        let standing = |goal: &Goal| {
            let root = &goal.condition.root;
            let (margin, cell) =
                self.extreme(root, !goal.wanted, store).unwrap_or((Margin { excess: 1.0, sides: None }, String::new()));
            let ranges = bounds
                .as_ref()
                .filter(|bounds| margin.excess < 0.0 && bounds.is_unsure(root))
                .map(|bounds| bounds.ranges(root));
            let is_inconclusive = ranges.iter().flatten().any(|range| matches!(range, Range::Between(..)));
            Standing { shortfall: margin.excess, sides: margin.sides, cell, is_inconclusive }
        };
        self.goals.iter().map(standing).collect()
    }
}

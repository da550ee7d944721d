//! `[tune]`: what may be changed, and the goals to meet.

use std::cell::LazyCell;

use schemars::JsonSchema;
use serde::Deserialize;

use super::manifest::Manifest;
use super::plan::{Job, Planner};
use super::threshold::Threshold;
use super::{Experiment, Trial};
use crate::array::{Margin, ORIGIN, Range, Store};
use crate::expr::{Checked, Formula, Typed};
use crate::metric::Namespace;
use crate::simulate::Outcomes;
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
        self.condition.symbols()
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

    /// By goal, taking every figure for exact. A goal that is missing in every cell is not met.
    pub fn standings(&self, store: &Store) -> Vec<Standing> {
        let standing = |goal: &Goal| {
            let worst = self.extreme(&goal.condition.root, !goal.wanted, store);
            let (margin, cell) = worst.unwrap_or((Margin { excess: 1.0, sides: None }, String::new()));
            Standing { shortfall: margin.excess, sides: margin.sides, cell, is_inconclusive: false }
        };
        self.goals.iter().map(standing).collect()
    }
}

impl Trial<'_> {
    /// By goal, heeding the doubt in all that is simulated. `store` has the metrics of all the groups together.
    pub fn standings(&self, store: &Store, groups: &[Outcomes]) -> Vec<Standing> {
        let (mut standings, doubt) = (self.experiment.standings(store), LazyCell::new(|| self.doubt(store, groups)));
        for (standing, goal) in
            standings.iter_mut().zip(&self.experiment.goals).filter(|(standing, _)| standing.is_met())
        {
            // No sample could prove a goal such as `timeouts == 0`, so it is enough that no seed goes against it.
            let is_on_the_line = standing.sides.is_some_and(|[value, limit]| value == limit);
            let (bounds, root) = (if is_on_the_line { &doubt.seen } else { &doubt.possible }, &goal.condition.root);
            standing.is_inconclusive =
                bounds.is_unsure(root) && bounds.ranges(root).iter().any(|range| matches!(range, Range::Between(..)));
        }
        standings
    }
}

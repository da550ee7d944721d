//! How far results are from meeting their goals.

use super::goal::Goal;
use super::plan::{Job, Names};
use super::{Experiment, Trial};
use crate::array::{Margin, ORIGIN, Range, Shape, Store};
use crate::expr::Typed;
use crate::simulate::Outcomes;
use std::cell::LazyCell;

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

impl Names {
    /// By cell, how firmly a condition holds.
    pub(super) fn margins(&self, condition: &Typed, store: &Store) -> (Shape, Vec<Option<Margin>>) {
        let definition = |symbol: usize| match &self.steps.iter().find(|step| step.outputs == [symbol])?.jobs[..] {
            [Job::Formula(formula)] => Some(&*formula.root),
            _ => None,
        };
        store.margins(condition, &definition)
    }
}

impl Experiment {
    /// The cell where a condition comes nearest to being `verdict`, or goes furthest past that.
    pub(super) fn extreme(&self, condition: &Typed, verdict: bool, store: &Store) -> Option<(Margin, String)> {
        let (shape, margins) = self.names.margins(condition, store);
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

//! The goals that `tune` has to meet.

use super::manifest::Manifest;
use super::plan::Planner;
use super::threshold::Threshold;
use crate::expr::{Checked, Formula};
use crate::metric::Namespace;
use crate::source::{Errors, Result};

pub struct Goal {
    pub name: String,
    pub(super) condition: Checked,
    /// A threshold's condition has to be false.
    pub(super) wanted: bool,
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

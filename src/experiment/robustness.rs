//! The B tier: an experiment repeated on other seeds, on fewer, and on a finer grid round each flip.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::manifest::RobustnessSpec;
use super::threshold::labels_at;
use super::{Experiment, Sample, Trial};
use crate::array::{ORIGIN, Store};
use crate::expr::{Dims, Value};
use crate::render::{Finding, Flip, Limit, Results, Severity, Stability, Survival};
use crate::simulate::{Progress, Reseeding};
use crate::source::{Data, Fraction, Node, Result};

/// Findings compared for each threshold, and those listed in all.
const MAX_COMPARED: usize = 10_000;
const MAX_LISTED: usize = 200;

impl RobustnessSpec {
    pub(super) fn check(
        &self,
        trial: &Trial,
        sample: &Sample,
        results: &mut Results,
        progress: Progress,
    ) -> Result<()> {
        let (experiment, lang) = (trial.experiment, trial.experiment.lang);
        let shifted = (1..=self.shifts.unwrap_or(3).into())
            .map(|shifts| (lang.phrase("shifted", &[&shifts]), Reseeding { shifts, at_most: None }));
        let counts = (1..=self.halvings.unwrap_or(2)).map(|halvings| sample.seeds.unbounded_shr(halvings.into()));
        let fewer = counts
            .filter(|count| *count > 0)
            .map(|count| (lang.phrase("fewer", &[&count]), Reseeding { shifts: 0, at_most: Some(count) }));

        let mut stability = Stability {
            limits: experiment.limits(&sample.store).into_iter().flatten().collect(),
            ..Stability::default()
        };
        let mut survivals: IndexMap<(String, String), Survival> = IndexMap::new();
        for finding in trial.findings(sample, MAX_COMPARED)? {
            survivals.insert((finding.id.clone(), finding.cell()), Survival::of(&finding, true));
        }
        for (name, reseeding) in shifted.chain(fewer).filter(|_| sample.seeds > 0) {
            let variant = experiment.variant(experiment.loaded.clone(), reseeding)?;
            let trial = variant.trial()?;
            let sample = trial.settle(progress)?;
            for finding in trial.findings(&sample, MAX_COMPARED)? {
                let survival = survivals
                    .entry((finding.id.clone(), finding.cell()))
                    .or_insert_with(|| Survival::of(&finding, false));
                survival.fired_in.push(name.clone());
            }
            for other in variant.limits(&sample.store).into_iter().flatten() {
                for limit in
                    stability.limits.iter_mut().filter(|limit| limit.id == other.id && limit.limit == other.limit)
                {
                    (limit.low, limit.high) = (limit.low.min(other.low), limit.high.max(other.high));
                }
            }
            stability.repeats.push(name);
        }
        for survival in survivals.values_mut() {
            survival.survives = survival.fired && survival.fired_in.len() == stability.repeats.len();
        }
        let fragile = survivals.values().filter(|survival| !survival.survives).count();
        if fragile > 0 {
            let message = lang.phrase("fragile", &[&fragile, &survivals.len()]);
            results.findings.push(Finding::new("FRAGILE", Severity::Soft, IndexMap::new(), message));
        }
        survivals.sort_by(|_, a, _, b| a.survives.cmp(&b.survives));
        stability.findings = survivals.into_values().take(MAX_LISTED).collect();
        for dim in 0..experiment.grid.knobs.len() {
            stability.flips.extend(self.refined_flips(experiment, &sample.store, dim, progress)?);
        }
        stability.flips.truncate(MAX_LISTED);
        results.stability = Some(stability);
        Ok(())
    }

    fn refined_flips(
        &self,
        experiment: &Experiment,
        store: &Store,
        dim: usize,
        progress: Progress,
    ) -> Result<Vec<Flip>> {
        let (axis, flips) = (&store.space.axes[dim], experiment.flips(store, dim)?);
        let mut values: BTreeSet<Fraction> = axis.labels().iter().filter_map(Value::to_fraction).collect();
        let (is_whole, parts) =
            (values.iter().all(|value| value.to_i64().is_some()), i64::from(self.refine.unwrap_or(8).max(1)));
        for [from, to] in flips.iter().map(|(_, ends)| ends).collect::<HashSet<_>>() {
            let between = (1..parts).map(|part| from + &(&(to - from) * &Fraction::ratio(part.into(), parts.into())));
            values.extend(between.map(|value| if is_whole { value.floor() } else { value }));
        }
        let mut loaded = experiment.loaded.clone();
        let knob = loaded.manifest.get_mut("knobs").and_then(|knobs| knobs.get_mut(axis.name()));
        let written = knob
            .and_then(|knob| knob.get_mut(["set", "add", "times"].into_iter().find(|key| knob.get(key).is_some())?));
        let (Some(written), true) = (written, values.len() > axis.len()) else {
            return Ok(flips.into_iter().map(|(flip, _)| flip).collect());
        };
        written.data = Data::List(
            values.into_iter().map(|value| Node::new_number(value, &written.place)).collect::<Vec<_>>().into(),
        );
        let finer = experiment.variant(loaded, Reseeding::default())?;
        Ok(finer.flips(&finer.trial()?.settle(progress)?.store, dim)?.into_iter().map(|(flip, _)| flip).collect())
    }
}

impl Experiment {
    /// By threshold, the value that its limit would have to pass for it to start or stop firing.
    fn limits(&self, store: &Store) -> Vec<Option<Limit>> {
        let limit = |threshold: &super::threshold::Threshold| {
            let [value, limit] = self.extreme(&threshold.condition.root, true, store)?.0.sides?;
            Some(Limit { id: threshold.id.clone(), limit, flips_at: value, low: value, high: value })
        };
        self.thresholds.iter().map(limit).collect()
    }

    /// Where a threshold's verdict differs between neighbouring values of a knob, with those two values.
    fn flips(&self, store: &Store, dim: usize) -> Result<Vec<(Flip, [Fraction; 2])>> {
        let axis = &store.space.axes[dim];
        let mut stops: Vec<(Fraction, usize)> = axis.labels().iter().filter_map(Value::to_fraction).zip(0..).collect();
        stops.sort();
        let mut flips = Vec::new();
        for threshold in self.thresholds.iter().filter(|threshold| threshold.condition.root.dims.has(dim)) {
            let verdicts = store.compute(&threshold.condition)?;
            let others = verdicts.shape.without(Dims::one(dim));
            for mut position in others.positions(&ORIGIN) {
                for pair in stops.windows(2) {
                    let fires = [0, 1].map(|side| {
                        position[dim] = pair[side].1;
                        verdicts.at(&position).is_true()
                    });
                    if fires[0] != fires[1] {
                        let [quiet_at, fires_at] =
                            [fires[0], fires[1]].map(|side| axis.labels()[pair[usize::from(side)].1].to_json());
                        let (id, knob, at) = (threshold.id.clone(), axis.name.clone(), labels_at(&others, &position));
                        flips.push((Flip { id, knob, at, quiet_at, fires_at }, [pair[0].0.clone(), pair[1].0.clone()]));
                    }
                }
            }
        }
        Ok(flips)
    }
}

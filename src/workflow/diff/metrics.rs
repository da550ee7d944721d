//! Which metrics moved beyond noise. Both versions play the same seeds in batches, each metric is computed on every batch,
//! and the batches' differences get Student's test, with Holm's correction for the number of cells.
//! An audit plays the same seeds too, but learns each version anew, so its figures are tested by their intervals, which hold that luck.

use serde::Serialize;
use serde_json::Value as Json;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::array::{ORIGIN, Position, Shape, Store};
use crate::experiment::{Sample, Trial};
use crate::expr::Value;
use crate::simulate::Progress;
use crate::source::Result;

const BATCHES: u64 = 32;
const LEVEL: f64 = 0.05;

#[derive(Serialize)]
pub struct Movement {
    pub metric: String,
    pub cell: String,
    pub old: Json,
    pub new: Json,
    /// Corrected. There is none for a metric that no chance enters.
    pub p: Option<f64>,
}

#[derive(Default, Serialize)]
pub struct Movements {
    pub moved: Vec<Movement>,
    /// Cells that differ by no more than noise explains.
    pub within_noise: usize,
    pub cells: usize,
    pub seeds: u64,
    /// The metrics that have cells in only one of the versions.
    pub unmatched: Vec<String>,
    /// Whether the versions' audits scaled their foes differently, so that their figures were not compared.
    pub is_rescaled: bool,
}

/// One version: its metrics on all the seeds, and on each batch.
pub struct Played<'a> {
    pub trial: &'a Trial<'a>,
    pub whole: Sample,
    batches: Vec<Store>,
}

impl<'a> Played<'a> {
    pub fn of(trial: &'a Trial, seeds: u64, progress: Progress) -> Result<Played<'a>> {
        let mut groups = vec![trial.blank(); seeds.min(BATCHES) as usize];
        trial.play_apart(&mut groups, 0..seeds, progress)?;
        let batches = groups.iter().map(|group| trial.rough(group)).collect();
        Ok(Played { whole: trial.sample(trial.pooled(&groups), seeds)?, batches, trial })
    }

    /// How an audit scaled the foes that it weighed the cards against.
    fn foes(&self, name: &str) -> Option<Vec<&Value>> {
        let names = &self.trial.experiment.names;
        let is_a_scale = [".foe_hp", ".foe_damage"].iter().any(|part| name.ends_with(part));
        let (_, symbol) = names.metrics.iter().find(|(own, _)| is_a_scale && own == name)?;
        let array = &self.whole.store.arrays[*symbol];
        Some(array.shape.positions(&ORIGIN).map(|position| array.at(&position)).collect())
    }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Boolean(flag) = value { Some(f64::from(*flag)) } else { value.to_f64() }
}

/// The chance of differences this one-sided, were the two versions alike.
fn p_value(differences: &[f64]) -> f64 {
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let Some(student) = StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| mean != 0.0) else { return 1.0 };
    let by_student = if variance > 0.0 { 2.0 * student.sf(mean.abs() / (variance / count).sqrt()) } else { 0.0 };
    // Batches that all agree are no surer than that many coins that all agree.
    by_student.max(2_f64.powf(1.0 - count))
}

/// The same for two estimates with these 95% intervals. A figure that has none cannot be said to have moved.
fn p_of_intervals(intervals: [Option<[f64; 2]>; 2]) -> f64 {
    let [Some(old), Some(new)] = intervals else { return 1.0 };
    let error = f64::hypot(old[1] - old[0], new[1] - new[0]) / 2.0 / 1.96;
    2.0 * Normal::standard().sf((new[0].midpoint(new[1]) - old[0].midpoint(old[1])).abs() / error)
}

/// The cell of `other` that has the same labels.
fn twin(shape: &Shape, position: &Position, other: &Shape) -> Option<Position> {
    let mut twin = ORIGIN;
    for axis in &shape.axes {
        let namesake = other.axes.iter().find(|namesake| namesake.name == axis.name)?;
        twin[namesake.id] = namesake.find(&axis.labels()[position[axis.id]]).ok()??;
    }
    (shape.axes.len() == other.axes.len()).then_some(twin)
}

pub fn compare(old: &Played, new: &Played) -> Movements {
    let [old_names, names] = [old, new].map(|played| &played.trial.experiment.names);
    let (mut movements, mut tested, mut candidates) =
        (Movements { seeds: new.whole.seeds, ..Movements::default() }, 0_usize, Vec::new());
    movements.is_rescaled =
        names.metrics.iter().any(|(name, _)| old.foes(name).zip(new.foes(name)).is_some_and(|(was, is)| was != is));
    let (old_bounds, bounds) = (old_names.bounds(&old.whole.store, 1.0), names.bounds(&new.whole.store, 1.0));
    let is_spread = |name: &str| [".sd", ".n"].iter().any(|part| name.ends_with(part));
    for (name, symbol) in names.shown_metrics().filter(|(name, _)| !is_spread(name)) {
        let Some((_, old_symbol)) = old_names.metrics.iter().find(|(old_name, _)| old_name == name) else {
            movements.unmatched.push(name.clone());
            continue;
        };
        let (before, after) = (&old.whole.store.arrays[*old_symbol], &new.whole.store.arrays[*symbol]);
        let (is_sampled, is_audited) = (names.about[*symbol].is_sampled, names.about[*symbol].is_audited);
        if is_audited && movements.is_rescaled {
            continue;
        }
        let cells_before = movements.cells;
        for position in after.shape.positions(&ORIGIN) {
            let Some(twin) = twin(&after.shape, &position, &before.shape) else { continue };
            movements.cells += 1;
            let intervals = [old_bounds.interval(*old_symbol, &twin), bounds.interval(*symbol, &position)];
            tested += usize::from(is_sampled || is_audited && intervals[1].is_some());
            let (was, is) = (before.at(&twin), after.at(&position));
            if was == is {
                continue;
            }
            let difference = |(old, new): (&Store, &Store)| {
                Some(number(new.arrays[*symbol].at(&position))? - number(old.arrays[*old_symbol].at(&twin))?)
            };
            let by_batches = || p_value(&Vec::from_iter(old.batches.iter().zip(&new.batches).filter_map(difference)));
            let p = if is_audited { Some(p_of_intervals(intervals)) } else { is_sampled.then(by_batches) };
            let cell = after.shape.describe(&position);
            candidates.push(Movement { metric: name.clone(), cell, old: was.to_json(), new: is.to_json(), p });
        }
        if movements.cells - cells_before < before.shape.cells().max(after.shape.cells()) {
            movements.unmatched.push(name.clone());
        }
    }
    let is_gone = |name: &&String| !is_spread(name) && !names.metrics.iter().any(|(new_name, _)| new_name == *name);
    movements.unmatched.extend(old_names.shown_metrics().map(|(name, _)| name).filter(is_gone).cloned());
    candidates.sort_by(|a, b| a.p.unwrap_or(-1.0).total_cmp(&b.p.unwrap_or(-1.0)));
    let mut corrected = 0.0_f64;
    for mut movement in candidates {
        if let Some(p) = &mut movement.p {
            corrected = corrected.max(*p * tested.max(1) as f64);
            (*p, tested) = (corrected, tested.saturating_sub(1));
        }
        if corrected <= LEVEL { movements.moved.push(movement) } else { movements.within_noise += 1 }
    }
    movements
}

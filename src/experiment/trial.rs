//! An experiment under way: any range of its seeds can be played, and its metrics computed from any outcomes.

use std::ops::Range;

use rayon::prelude::*;

use super::Experiment;
use super::plan::Step;
use super::threshold::Evidence;
use crate::array::{Array, ORIGIN, Shape, Store};
use crate::expr::Value;
use crate::game::Outcome;
use crate::metric::{Fights, wilson_interval};
use crate::render::Finding;
use crate::simulate::{Fingerprints, Help, Outcomes, Precision, Progress, Simulator};
use crate::source::{Errors, Result};

pub struct Trial<'a> {
    pub experiment: &'a Experiment,
    simulator: Option<Box<dyn Simulator + 'a>>,
    recipe: Option<Vec<u8>>,
    /// With the metrics that need no fight.
    fixed: Store,
    /// By step.
    fixed_notes: Vec<Vec<String>>,
}

/// The metrics after some seeds.
pub struct Sample {
    pub outcomes: Outcomes,
    pub store: Store,
    pub notes: Vec<String>,
    /// It is 0 where nothing is simulated.
    pub seeds: u64,
}

impl Experiment {
    pub fn trial(&self) -> Result<Trial<'_>> {
        let recipe = self.recipe()?;
        if let Some(cluster) = self.overrides.cluster.clone().zip(recipe.clone()) {
            self.grid.cluster.get_or_init(|| cluster);
        }
        let (mut fixed, mut errors) = (self.names.store.clone(), Errors::default());
        let notes =
            |step: &Step| if step.is_sampled { Vec::new() } else { self.step(step, &mut fixed, None, &mut errors) };
        let fixed_notes = self.names.steps.iter().map(notes).collect();
        errors.check()?;
        let simulator = self.survey.as_ref().map(|_| self.simulator()).transpose()?;
        Ok(Trial { experiment: self, simulator, recipe, fixed, fixed_notes })
    }

    /// What reads a failed metric sees missing cells, so the errors after it are errors of their own.
    fn step(&self, step: &Step, store: &mut Store, fights: Option<Fights>, errors: &mut Errors) -> Vec<String> {
        errors.keep(self.names.compute(step, store, self.world(fights))).unwrap_or_else(|| {
            for symbol in step.outputs.iter().map(|output| self.names.about[*output].symbol) {
                store.arrays[symbol.id] = Array::from_fn(store.space.only(symbol.dims), symbol.ty, |_| Value::Missing);
            }
            Vec::new()
        })
    }

    /// Whether every cell has the precision that its seeds ask for.
    fn is_precise(&self, store: &Store, outcomes: &Outcomes, looks: usize) -> Result<bool> {
        let seed_shape = store.space.only(self.grid.dims_touching(&["seeds"]));
        let mut is_precise = true;
        for point in seed_shape.positions(&ORIGIN) {
            match self.grid.seeds(&point)?.precision {
                None => is_precise = false,
                Some(Precision::WinRate(width)) => {
                    is_precise &= outcomes.shape.without(seed_shape.dims()).positions(&point).all(|cell| {
                        let totals = &outcomes.totals[outcomes.shape.index(&cell)];
                        let [low, high] = wilson_interval(
                            totals.outcomes[Outcome::Won as usize] as f64,
                            totals.games() as f64,
                            looks,
                        );
                        high - low <= 2.0 * width.to_f64()
                    });
                }
                Some(Precision::Named(widths)) => {
                    for (id, width) in &widths {
                        let symbol = self.names.estimate_named(id, &width.key)?;
                        let [value, low, high] = [0, 1, 2].map(|end| &store.arrays[symbol + end]);
                        // A missing mean is an event that has yet to happen. Any other missing estimate was left out on purpose.
                        let is_mean =
                            self.names.steps.iter().any(|step| step.outputs.contains(&symbol) && step.has_probes());
                        is_precise &= value.shape.without(seed_shape.dims()).positions(&point).all(|cell| {
                            let ends = low.at(&cell).to_f64().zip(high.at(&cell).to_f64());
                            let is_left_out = !is_mean && value.at(&cell).is_missing();
                            ends.map_or(is_left_out, |(low, high)| high - low <= 2.0 * width.to_f64())
                        });
                    }
                }
            }
        }
        Ok(is_precise)
    }
}

impl Trial<'_> {
    pub fn simulator(&self) -> Option<&dyn Simulator> {
        self.simulator.as_deref()
    }

    /// The outcomes of no seeds.
    pub fn blank(&self) -> Outcomes {
        self.experiment.blank(self.simulator().map_or_else(Shape::default, |simulator| simulator.shape().clone()))
    }

    pub fn play(&self, outcomes: &mut Outcomes, offsets: Range<u64>, progress: Progress) -> Result<()> {
        let Experiment { grid, lineup, overrides, .. } = self.experiment;
        let Some((simulator, lineup)) = self.simulator().zip(lineup.as_ref()) else { return Ok(()) };
        let fingerprints = Fingerprints { grid, lineup, shape: simulator.shape() };
        let help = Help {
            cache: overrides.cache.as_deref().zip(Some(&fingerprints)),
            cluster: overrides.cluster.as_deref().zip(self.recipe.as_deref()),
        };
        outcomes.play(simulator, offsets, help, progress)
    }

    /// Plays a range of seeds in as many even parts as there are `groups`, and adds one to each.
    pub fn play_apart(&self, groups: &mut [Outcomes], offsets: Range<u64>, progress: Progress) -> Result<()> {
        let parts = groups.len() as u64;
        let edge = |part: u64| offsets.start + (offsets.end - offsets.start) * part / parts;
        groups
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(part, group)| self.play(group, edge(part as u64)..edge(part as u64 + 1), progress))
    }

    pub fn pooled<'a>(&self, groups: impl IntoIterator<Item = &'a Outcomes>) -> Outcomes {
        let mut all = self.blank();
        groups.into_iter().for_each(|group| all.merge(group));
        all
    }

    fn compute(&self, outcomes: &Outcomes, errors: &mut Errors) -> (Store, Vec<String>) {
        let mut store = self.counted(outcomes, errors);
        let notes = self.add_metrics(&mut store, outcomes, errors);
        (store, notes)
    }

    /// With the simulated arrays, and none of the metrics that rest on them.
    pub(super) fn counted(&self, outcomes: &Outcomes, errors: &mut Errors) -> Store {
        let (experiment, mut store) = (self.experiment, self.fixed.clone());
        for &(symbol, what) in &experiment.names.simulated {
            let shape = store.space.only(experiment.names.about[symbol].symbol.dims);
            let array = experiment.simulated_array(
                what,
                shape.clone(),
                self.simulator().and_then(Simulator::card_game),
                outcomes,
            );
            store.arrays[symbol] = errors
                .keep(array)
                .unwrap_or_else(|| Array::sparse(shape, store.arrays[symbol].ty, Value::Missing, Default::default()));
        }
        store
    }

    /// Gives their notes.
    pub(super) fn add_metrics(&self, store: &mut Store, outcomes: &Outcomes, errors: &mut Errors) -> Vec<String> {
        let (experiment, mut notes) = (self.experiment, Vec::new());
        let surveyed = self.simulator().zip(experiment.survey.as_ref());
        let fights = surveyed.map(|(simulator, survey)| Fights { outcomes, simulator, formulas: &survey.formulas });
        for (step, fixed_notes) in experiment.names.steps.iter().zip(&self.fixed_notes) {
            notes.extend(if step.is_sampled {
                experiment.step(step, store, fights, errors)
            } else {
                fixed_notes.clone()
            });
        }
        notes
    }

    /// For a part of the seeds, on which a metric may well divide by zero. It is then missing.
    pub fn rough(&self, outcomes: &Outcomes) -> Store {
        self.compute(outcomes, &mut Errors::default()).0
    }

    pub fn sample(&self, outcomes: Outcomes, seeds: u64) -> Result<Sample> {
        let mut errors = Errors::default();
        let (store, notes) = self.compute(&outcomes, &mut errors);
        errors.check().map(|()| Sample { outcomes, store, notes, seeds })
    }

    /// Plays all the seeds, or as many as the precision needs.
    pub fn settle(&self, progress: Progress) -> Result<Sample> {
        let (experiment, mut outcomes) = (self.experiment, self.blank());
        let Some(seeds) = experiment.survey.as_ref().map(|survey| &survey.seeds) else {
            return self.sample(outcomes, 0);
        };
        let rounds = seeds.rounds(seeds.count);
        let mut ahead = rounds.iter();
        loop {
            let round = ahead.next().cloned().unwrap_or_default();
            self.play(&mut outcomes, round.clone(), progress)?;
            let mut sample = self.sample(outcomes, round.end)?;
            let is_precise = experiment.is_precise(&sample.store, &sample.outcomes, rounds.len())?;
            if is_precise || ahead.len() == 0 {
                let phrase = if is_precise { "precise" } else { "imprecise" };
                sample.notes.extend(seeds.precision.as_ref().map(|_| experiment.lang.phrase(phrase, &[&round.end])));
                return Ok(sample);
            }
            outcomes = sample.outcomes;
        }
    }

    /// How many seeds a run plays. With a precision, finding that out takes a run.
    pub fn seed_count(&self, progress: Progress) -> Result<u64> {
        match &self.experiment.survey {
            Some(survey) if survey.seeds.precision.is_some() => Ok(self.settle(progress)?.seeds),
            survey => Ok(survey.as_ref().map_or(0, |survey| survey.seeds.count)),
        }
    }

    /// At most `cap` for each threshold.
    pub fn findings(&self, sample: &Sample, cap: usize) -> Result<Vec<Finding>> {
        let Experiment { names, thresholds, lang, .. } = self.experiment;
        let bounds = names.bounds(&sample.store, 1.0);
        let evidence = Evidence { names, store: &sample.store, bounds: &bounds, seeds: sample.seeds, lang: *lang };
        let mut findings = Errors::all(thresholds.iter().map(|threshold| threshold.judge(&evidence, cap)))?.concat();
        if let Some(simulator) = self.simulator() {
            findings.extend(self.experiment.endless_fights(simulator, &sample.outcomes)?);
        }
        findings.extend(self.experiment.reviewed_findings());
        Ok(findings)
    }
}

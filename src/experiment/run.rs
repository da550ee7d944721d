//! The pipeline: simulate, compute the metrics, judge the thresholds, and draw the figures.

use std::sync::Arc;

use super::Experiment;
use super::plan::{Job, Names, Step};
use super::threshold::Evidence;
use crate::array::{Array, Bounds, ORIGIN, Store};
use crate::expr::{Op, Value};
use crate::game::battle::Outcome;
use crate::metric::wilson_interval;
use crate::render::Results;
use crate::simulate::{Outcomes, Precision, Progress, Survey};
use crate::source::{Errors, Result};

const MAX_NOTES_PER_METRIC: usize = 10;

impl Names {
    /// The doubt in every array, with each estimate's interval narrowed by the factor `scale`.
    pub fn bounds<'a>(&self, store: &'a Store, scale: f64) -> Bounds<'a> {
        let mut bounds = Bounds::new(store);
        self.estimates
            .iter()
            .for_each(|&symbol| bounds.estimate(symbol, &store.arrays[symbol + 1], &store.arrays[symbol + 2], scale));
        for step in self.steps.iter().filter(|_| !self.estimates.is_empty()) {
            let formulas =
                step.jobs.iter().map(|job| if let Job::Formula(formula) = job { Some(&*formula.root) } else { None });
            if let Some(formulas) = formulas.collect::<Option<Vec<_>>>() {
                bounds.derive(step.outputs[0], &step.over, &formulas);
            }
        }
        bounds
    }

    /// Fills in a metric's outputs, and gives its notes.
    fn compute(&self, step: &Step, store: &mut Store, outcomes: Option<&Outcomes>) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        let jobs = step.jobs.iter().zip(step.over.positions(&ORIGIN)).map(|(job, position)| {
            let arrays = match job {
                Job::Formula(formula) => store.compute(formula).map(|array| vec![array]),
                Job::Kernel(kernel) => kernel.run(store, outcomes, step.over.dims(), &position, &mut notes),
            };
            arrays.map_err(|error| {
                error.context(step.over.in_cell(&position)).context(format!("in the metric `{}`", step.id))
            })
        });
        let by_job = jobs.collect::<Result<Vec<_>>>()?;
        for (index, &output) in step.outputs.iter().enumerate() {
            let symbol = self.about[output].symbol;
            store.arrays[output] = match step.over.axes.is_empty() {
                true => by_job[0][index].clone(),
                false => Array::from_fn(store.space.only(symbol.dims), symbol.ty, |cell| {
                    by_job[step.over.index(cell)][index].at(cell).clone()
                }),
            };
        }
        let more =
            notes.len().checked_sub(MAX_NOTES_PER_METRIC + 1).map(|more| format!("and {} more like these", more + 1));
        Ok(notes
            .into_iter()
            .take(MAX_NOTES_PER_METRIC)
            .chain(more)
            .map(|note| format!("{}: {note}", step.id))
            .collect())
    }
}

impl Experiment {
    pub fn run(&self, progress: Progress) -> Result<Arc<Results>> {
        let mut store = self.names.store.clone();
        let sets = self.sets.iter().map(|flag| format!("--set {flag}"));
        let mut results = Results {
            title: self.title.clone(),
            lang: self.lang,
            manifest: self.name.clone(),
            flags: sets.chain(self.only.iter().map(|flag| format!("--only {flag}"))).collect(),
            dimensions: store.space.only(self.names.used),
            notes: self.notes.clone(),
            ..Results::default()
        };
        match &self.survey {
            Some(survey) => self.simulate(survey, &mut store, &mut results, progress)?,
            None => results.notes.extend(self.compute_metrics(&mut store, None)?),
        }
        results.notes.extend(self.grid.has_rounded().then(|| self.lang.word("rounded").into()));
        let bounds = self.names.bounds(&store, 1.0);
        let evidence =
            Evidence { names: &self.names, store: &store, bounds: &bounds, seeds: results.seeds, lang: self.lang };
        let findings = Errors::all(self.thresholds.iter().map(|threshold| threshold.judge(&evidence)));
        let (findings, figures) = Errors::both(
            findings,
            Errors::all(self.figures.iter().map(|figure| figure.draw(&store, &bounds, self.lang))),
        )?;
        results.findings.splice(0..0, findings.concat());
        results.figures = figures;
        let named = self.names.metrics.iter().map(|(name, symbol)| {
            (name.clone(), (store.arrays[*symbol].clone(), self.names.about[*symbol].style.clone()))
        });
        results.metrics = named.collect();
        Ok(Arc::new(results))
    }

    /// Finds the errors that show only in computing, as far as that takes no fight.
    pub fn rehearse(&self) -> Result<()> {
        if self.survey.is_none() {
            let results = self.run(&|_| {})?;
            return Errors::all(self.reports.iter().map(|report| report.render(&results, None))).map(drop);
        }
        let mut store = self.names.store.clone();
        let (mut errors, mut unknown): (_, Vec<usize>) =
            (Errors::default(), self.names.simulated.iter().map(|(symbol, _)| *symbol).collect());
        for step in &self.names.steps {
            let is_known = |job: &Job| matches!(job, Job::Formula(formula) if !formula.root.any(&|part| matches!(part.op, Op::Name(symbol) if unknown.contains(&symbol))));
            if !step.jobs.iter().all(is_known) || errors.keep(self.names.compute(step, &mut store, None)).is_none() {
                unknown.extend(&step.outputs);
            }
        }
        errors.check()
    }

    fn compute_metrics(&self, store: &mut Store, outcomes: Option<&Outcomes>) -> Result<Vec<String>> {
        let (mut errors, mut notes) = (Errors::default(), Vec::new());
        for step in &self.names.steps {
            match errors.keep(self.names.compute(step, store, outcomes)) {
                Some(more) => notes.extend(more),
                // What reads a failed metric sees missing cells, so the errors after it are errors of their own.
                None => step.outputs.iter().map(|output| self.names.about[*output].symbol).for_each(|symbol| {
                    store.arrays[symbol.id] =
                        Array::from_fn(store.space.only(symbol.dims), symbol.ty, |_| Value::Missing);
                }),
            }
        }
        errors.check().map(|()| notes)
    }

    fn simulate(&self, survey: &Survey, store: &mut Store, results: &mut Results, progress: Progress) -> Result<()> {
        self.rehearse()?;
        let battles = self.battles()?;
        let counts_by_cell = self.names.simulated.iter().any(|(_, what)| what.counted_by().is_some());
        let mut outcomes = Outcomes::new(battles.shape.clone(), &self.names.probes, counts_by_cell);
        let (rounds, mut notes, mut is_precise) = (survey.seeds.rounds(survey.seeds.count), Vec::new(), false);
        for round in &rounds {
            outcomes.play(&battles, round.clone(), progress)?;
            for &(symbol, what) in &self.names.simulated {
                store.arrays[symbol] = self.simulated_array(
                    what,
                    store.space.only(self.names.about[symbol].symbol.dims),
                    &battles,
                    &outcomes,
                )?;
            }
            (notes, results.seeds) = (self.compute_metrics(store, Some(&outcomes))?, round.end);
            is_precise = self.is_precise(store, &outcomes, rounds.len())?;
            if is_precise {
                break;
            }
        }
        if survey.seeds.precision.is_some() {
            notes.push(self.lang.phrase(if is_precise { "precise" } else { "imprecise" }, &[&results.seeds]));
        }
        results.fights = outcomes.totals.iter().map(|totals| totals.games()).sum();
        results.notes.extend(notes.into_iter().chain(self.advice(survey, &battles, &outcomes)));
        let (replays, endless) = self.telling_fights(&battles, &outcomes)?;
        results.replays = replays;
        results.findings.extend(endless);
        Ok(())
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
                        is_precise &= value.shape.without(seed_shape.dims()).positions(&point).all(|cell| {
                            let ends = low.at(&cell).to_f64().zip(high.at(&cell).to_f64());
                            ends.map_or(value.at(&cell).is_missing(), |(low, high)| high - low <= 2.0 * width.to_f64())
                        });
                    }
                }
            }
        }
        Ok(is_precise)
    }
}

//! The pipeline: simulate, compute the metrics, judge the thresholds, and draw the figures.

use std::collections::HashSet;
use std::sync::Arc;

use super::Experiment;
use super::plan::{Job, Names, Step};
use crate::array::{Array, Bounds, ORIGIN, Store};
use crate::expr::Op;
use crate::metric::{Fights, World};
use crate::render::Results;
use crate::simulate::{Progress, SILENT};
use crate::source::{Errors, Node, Result};

/// For each threshold.
const MAX_FINDINGS: usize = 100;
const MAX_NOTES_PER_METRIC: usize = 10;

impl Names {
    /// The doubt in every array, with each estimate's interval narrowed by the factor `scale`.
    pub fn bounds<'a>(&self, store: &'a Store, scale: f64) -> Bounds<'a> {
        self.with_estimates(Bounds::new(store), store, scale)
    }

    /// Adds the doubt of the estimates to that of some other arrays, and carries both through the formulas.
    pub(super) fn with_estimates<'a>(&self, mut bounds: Bounds<'a>, store: &Store, scale: f64) -> Bounds<'a> {
        for &symbol in &self.estimates {
            bounds.estimate(symbol, &store.arrays[symbol + 1], &store.arrays[symbol + 2], scale);
            (symbol + 1..=symbol + 2).for_each(|end| bounds.interval_end(end, symbol));
        }
        for step in &self.steps {
            let formulas =
                step.jobs.iter().map(|job| if let Job::Formula(formula) = job { Some(&*formula.root) } else { None });
            if let Some(formulas) = formulas.collect::<Option<Vec<_>>>() {
                bounds.derive(step.outputs[0], &step.over, &formulas);
            }
        }
        bounds
    }

    /// Fills in a metric's outputs, and gives its notes.
    pub(super) fn compute(&self, step: &Step, store: &mut Store, world: World) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        let jobs = step.jobs.iter().zip(step.over.positions(&ORIGIN)).map(|(job, position)| {
            let arrays = match job {
                Job::Formula(formula) => store.compute(formula).map(|array| vec![array]),
                Job::Kernel(kernel) => {
                    kernel.run(store, World { id: &step.id, ..world }, step.over.dims(), &position, &mut notes)
                }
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
        let notes: indexmap::IndexSet<String> = notes.into_iter().collect();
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
        let trial = self.trial()?;
        let sample = trial.settle(progress)?;
        let named = self.names.metrics.iter().map(|(name, symbol)| {
            (name.clone(), (sample.store.arrays[*symbol].clone(), self.names.about[*symbol].style.clone()))
        });
        let mut results = Results {
            title: self.title.clone(),
            lang: self.lang,
            manifest: self.name.clone(),
            game: self.game_name(),
            players: self.player_names(),
            unread: self.loaded.remarks.unread.names().map(String::from).collect(),
            has_estimates: !self.names.estimates.is_empty(),
            flags: self.overrides.flags(),
            dimensions: sample.store.space.only(self.names.used),
            notes: [self.changed_by_flags().as_slice(), &self.overridden(), &self.notes, &sample.notes].concat(),
            metrics: named.collect(),
            seeds: sample.seeds,
            fights: sample.outcomes.games(),
            has_default_figures: self.grid.manifest.get("figures").is_none(),
            ..Results::default()
        };
        if let Some((survey, simulator)) = self.survey.as_ref().zip(trial.simulator()) {
            results.notes.extend(self.many_timeouts(simulator, &sample.outcomes));
            results.notes.extend(simulator.unrepeatable_seed()?.map(|seed| self.lang.phrase("unrepeatable", &[&seed])));
            let advice = simulator.card_game().map(|battles| self.advice(&survey.reached, battles, &sample.outcomes));
            results.notes.extend(advice.into_iter().flatten());
            let relearning = simulator.card_game().map(|battles| self.relearning(battles, sample.seeds));
            results.notes.extend(relearning.transpose()?.flatten());
            results.replays = self.notable_fights(simulator, &sample.outcomes)?;
        }
        results.notes.extend(self.grid.has_rounded().then(|| self.lang.word("rounded").into()));
        let bounds = self.names.bounds(&sample.store, 1.0);
        let figures = Errors::all(self.figures.iter().map(|figure| figure.draw(&sample.store, &bounds, self.lang)));
        (results.findings, results.figures) = Errors::both(trial.findings(&sample, MAX_FINDINGS), figures)?;
        self.add_reviews(&mut results);
        self.add_strategies(&mut results)?;
        self.robustness.iter().try_for_each(|wanted| wanted.check(&trial, &sample, &mut results, progress))?;
        Ok(Arc::new(results))
    }

    fn game_name(&self) -> Option<String> {
        let file = self.grid.manifest.get("spec")?.text()?;
        Some(
            self.grid
                .spec
                .as_ref()?
                .get("name")
                .and_then(Node::text)
                .map_or(file.into(), |name| format!("{name} ({file})")),
        )
    }

    /// Those that have a seat in some cell. An audit seats its own.
    fn player_names(&self) -> Option<String> {
        let policies = self.grid.manifest.get("policies").into_iter().flat_map(Node::entries).enumerate();
        let seated = self.lineup.as_ref().filter(|_| self.survey.is_some()).map(|lineup| {
            let (axes, mut entries) = (lineup.axes(), HashSet::new());
            let seatings = axes.positions(&ORIGIN).flat_map(|position| lineup.seating(&self.grid, &position));
            seatings.for_each(|seating| entries.extend(seating.members.iter().map(|member| member.entry)));
            entries
        });
        let policies = policies.filter(|(entry, _)| seated.as_ref().is_none_or(|seated| seated.contains(entry)));
        super::advice::listed(
            policies.map(|(_, (id, policy))| policy.get("name").and_then(Node::text).unwrap_or(id).into()),
        )
    }

    pub(super) fn world<'a>(&'a self, fights: Option<Fights<'a>>) -> World<'a> {
        World { id: "", grid: &self.grid, lineup: self.lineup.as_ref(), fights, notebook: &self.notebook }
    }

    pub fn solves_games(&self) -> bool {
        self.names.steps.iter().any(Step::is_costly)
    }

    /// Finds the errors that show only in computing, as far as that takes no fight.
    pub fn rehearse(&self) -> Result<()> {
        if self.survey.is_none() && !self.solves_games() {
            let results = self.run(SILENT)?;
            return Errors::all(self.reports.iter().map(|report| report.render(&results, None))).map(drop);
        }
        let mut store = self.names.store.clone();
        let (mut errors, mut unknown): (_, Vec<usize>) =
            (Errors::default(), self.names.simulated.iter().map(|(symbol, _)| *symbol).collect());
        for step in &self.names.steps {
            let is_known = |job: &Job| matches!(job, Job::Formula(formula) if !formula.root.any(&|part| matches!(part.op, Op::Name(symbol) if unknown.contains(&symbol))));
            if !step.jobs.iter().all(is_known)
                || errors.keep(self.names.compute(step, &mut store, self.world(None))).is_none()
            {
                unknown.extend(&step.outputs);
            }
        }
        errors.check()
    }
}

impl Experiment {
    /// Renders every report, so that an error in any shows, and gives `report.html`.
    pub fn page(&self, results: &Arc<Results>) -> Result<Vec<u8>> {
        let pages = Errors::all(self.reports.iter().map(|report| Ok((&report.file, report.render(results, None)?))))?;
        Ok(pages.into_iter().find(|(file, _)| *file == "report.html").map(|(_, page)| page).unwrap_or_default())
    }
}

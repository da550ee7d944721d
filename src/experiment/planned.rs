//! An experiment: a manifest with every part of it planned. Nothing is simulated here.

use std::path::{Path, PathBuf};

use super::defaults::default_figures;
use super::file_names::{check_file_names, manifest_name};
use super::goal::Goal;
use super::load::Loaded;
use super::manifest::Manifest;
use super::manifest::RobustnessSpec;
use super::plan::{self, Names, Planner};
use super::threshold::Threshold;
use super::{Lab, Overrides};
use crate::array::Position;
use crate::metric::Metrics;
use crate::render::{Figure, Lang, Renderers, Report};
use crate::simulate::{External, Family, Grid, Lineup, Precision, Reseeding, Simulation, Simulator, Survey};
use crate::source::{Errors, Node, Problem, Result};

/// A manifest that is known to make sense, and is ready to run.
pub struct Experiment {
    pub path: PathBuf,
    /// What results and replay commands call the manifest.
    pub name: String,
    pub title: String,
    pub lang: Lang,
    /// What it was planned from, after `--set`.
    pub loaded: Loaded,
    pub(super) overrides: Overrides,
    kinds: Metrics,
    /// Whether its files and flags are all that it takes to plan it again.
    pub(super) is_as_written: bool,
    pub grid: Grid,
    pub(super) lineup: Option<Lineup>,
    pub names: Names,
    /// There is none if no metric needs a fight.
    pub(super) survey: Option<Survey>,
    pub(super) thresholds: Vec<Threshold>,
    pub goals: Vec<Goal>,
    pub(super) robustness: Option<RobustnessSpec>,
    pub(super) figures: Vec<Figure>,
    pub(super) reports: Vec<Report>,
    pub(super) notes: Vec<String>,
    pub(super) notebook: crate::audit::Notebook,
}

#[derive(Clone, Copy)]
enum Depth<'a> {
    Whole(&'a Renderers),
    /// With no figures or reports.
    Numbers,
    /// And with no look at its cells.
    Unchecked,
}

fn plan_output(
    manifest: &Manifest,
    renderers: &Renderers,
    planner: &mut Planner,
    errors: &mut Errors,
) -> (Vec<Figure>, Vec<Report>) {
    let place = &planner.grid.manifest.place.clone();
    let written: Vec<(String, Node)> =
        manifest.figures.iter().map(|(id, figure)| (id.clone(), figure.0.clone())).collect();
    let figures = if written.is_empty() {
        default_figures(&planner.names, &planner.data_axes, manifest.lang, place)
    } else {
        written
    };
    let figures: Vec<_> = figures
        .iter()
        .filter_map(|(id, node)| planner.attempt(errors, |planner| renderers.plan(id, node, planner)))
        .collect();
    let built_in = ["report.md", "report.html"].into_iter().filter(|file| !manifest.reports.contains_key(*file));
    let reports = manifest.reports.iter().map(|(file, template)| Report::load(file, template));
    let reports: Vec<_> = built_in
        .map(|file| Report::built_in(file, place))
        .chain(reports)
        .filter_map(|report| errors.keep(report))
        .collect();
    errors.keep(check_file_names(&figures, &reports));
    (figures, reports)
}

impl Experiment {
    pub fn load(lab: &Lab, path: &Path, overrides: &Overrides) -> Result<Experiment> {
        Experiment::of(lab, path, lab.load(path, &overrides.origin)?, overrides)
    }

    /// For a command with one manifest, to which every flag has to apply.
    pub fn load_alone(lab: &Lab, path: &Path, overrides: &Overrides) -> Result<Experiment> {
        let experiment = Experiment::load(lab, path, overrides)?;
        overrides.check_used(std::slice::from_ref(&experiment)).map(|()| experiment)
    }

    pub fn of(lab: &Lab, path: &Path, mut loaded: Loaded, overrides: &Overrides) -> Result<Experiment> {
        loaded.override_with(&overrides.edits)?;
        Experiment::plan(&lab.metrics, Depth::Whole(&lab.renderers), path, loaded, overrides, Reseeding::default())
    }

    /// The same experiment on other files or seeds, with no figures or reports.
    pub fn variant(&self, loaded: Loaded, reseeding: Reseeding) -> Result<Experiment> {
        let is_as_written =
            self.is_as_written && (&loaded.manifest, &loaded.spec) == (&self.loaded.manifest, &self.loaded.spec);
        Ok(Experiment {
            is_as_written,
            ..Experiment::plan(&self.kinds, Depth::Numbers, &self.path, loaded, &self.overrides, reseeding)?
        })
    }

    /// If `auto` is not to learn again, its variants are played as it has learnt this game.
    pub fn teaching_its_variants(mut self) -> Result<Experiment> {
        let set =
            self.has_auto().then(|| self.grid.policies(crate::expr::Dims::NONE, &crate::array::ORIGIN)).transpose()?;
        if set.is_some_and(|set| set.autos().all(|(_, auto)| !auto.relearns())) {
            self.overrides.teacher = Some(self.variant(self.loaded.clone(), Reseeding::default())?.grid.into());
        }
        Ok(self)
    }

    /// Whether it has a metric of this kind.
    pub fn has_metric(&self, kind: &str) -> bool {
        let metrics = self.loaded.manifest.get("metrics").into_iter().flat_map(Node::children);
        metrics.filter_map(|metric| metric.get("kind")?.text()).any(|own| own == kind)
    }

    /// The same on a few seeds and with no repeats. Unless it `learns`, `auto` plays by what it sees at once.
    pub fn rough(&self, lab: &Lab, seeds: u64, learns: bool) -> Result<Experiment> {
        let mut loaded = self.loaded.clone();
        loaded.manifest.remove("robustness");
        let policies =
            loaded.manifest.get_mut("policies").and_then(Node::table_mut).into_iter().flat_map(|all| all.values_mut());
        for policy in policies.filter(|policy| !learns && crate::policy::is_auto(policy)) {
            policy.insert("effort", Node::new_number(0.into(), &policy.place));
        }
        let reseeding = Reseeding { shifts: 0, at_most: Some(seeds) };
        Experiment::plan(&self.kinds, Depth::Whole(&lab.renderers), &self.path, loaded, &self.overrides, reseeding)
    }

    pub fn has_auto(&self) -> bool {
        self.grid
            .manifest
            .get("policies")
            .into_iter()
            .flat_map(Node::entries)
            .any(|(_, policy)| crate::policy::is_auto(policy))
    }

    /// For a worker, which plays a few cells of what another machine has checked.
    pub(super) fn unchecked(lab: &Lab, path: &Path, overrides: &Overrides, reseeding: Reseeding) -> Result<Experiment> {
        let mut loaded = lab.load(path, &overrides.origin)?;
        loaded.override_with(&overrides.edits)?;
        Experiment::plan(&lab.metrics, Depth::Unchecked, path, loaded, overrides, reseeding)
    }

    fn plan(
        kinds: &Metrics,
        depth: Depth,
        path: &Path,
        loaded: Loaded,
        overrides: &Overrides,
        reseeding: Reseeding,
    ) -> Result<Experiment> {
        let renderers = if let Depth::Whole(renderers) = depth { Some(renderers) } else { None };
        let Loaded { manifest: root, spec, starting_points, remarks } = loaded.clone();
        let (manifest, _): (Manifest, _) =
            Errors::both(root.read(), spec.as_ref().map(|spec| Family::check(spec, None)).transpose())?;
        let mut errors = Errors::default();
        let mut grid = plan::grid(&manifest, root, spec, overrides)?;
        (grid.reseeding, grid.cache, grid.teacher) = (reseeding, overrides.cache.clone(), overrides.teacher.clone());
        grid.starting_points = starting_points;
        errors.keep(plan::try_knobs(&grid));
        if let (Some(spec), Some(policies), Some(_)) = (&grid.spec, &manifest.policies, renderers) {
            errors.keep(Family::check(spec, Some(policies)));
        }

        let mut planner = Planner::new(&grid, &manifest, overrides)?;
        planner.plan_metrics(kinds, &manifest, &mut errors);
        let thresholds: Vec<_> = manifest
            .thresholds
            .iter()
            .filter_map(|(id, spec)| planner.attempt(&mut errors, |planner| spec.plan(id, &spec.key, planner)))
            .collect();
        let goals =
            planner.attempt(&mut errors, |planner| Goal::plan_all(&manifest, &thresholds, planner)).unwrap_or_default();
        let (figures, reports) =
            renderers.map(|renderers| plan_output(&manifest, renderers, &mut planner, &mut errors)).unwrap_or_default();
        if let Some(Precision::Named(widths)) = manifest.seeds.as_ref().and_then(|seeds| seeds.precision.as_ref()) {
            widths.iter().for_each(|(id, width)| {
                _ = planner.attempt(&mut errors, |planner| planner.names.estimate_named(id, &width.key))
            });
        }

        let lacks_duellers = manifest.duel.is_some() && manifest.policies.is_none();
        if let Some(loaded) = (planner.wants_auto || lacks_duellers).then(|| loaded.with_auto()).flatten() {
            return Experiment::plan(kinds, depth, path, loaded, overrides, reseeding);
        }
        let Planner { names, lineup, notes, .. } = planner;
        let mut experiment = Experiment {
            path: path.into(),
            name: manifest_name(path),
            title: manifest.title.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            lang: manifest.lang,
            overrides: overrides.clone(),
            kinds: kinds.clone(),
            is_as_written: true,
            robustness: manifest.robustness.and_then(|wanted| wanted.0),
            survey: None,
            notebook: Default::default(),
            loaded,
            grid,
            lineup,
            names,
            thresholds,
            goals,
            figures,
            reports,
            notes: [remarks.notes, notes].concat(),
        };
        // Encounters and duels are checked even where no metric plays them yet.
        let could_fight = experiment.lineup.is_some() && manifest.seeds.is_some() && experiment.grid.spec.is_some();
        if (experiment.names.needs_fights() || could_fight) && !matches!(depth, Depth::Unchecked) {
            let survey = experiment
                .simulator()
                .and_then(|simulator| Survey::of(&*simulator, &experiment.grid, &experiment.names.probes));
            experiment.survey = errors.keep(survey).filter(|_| experiment.names.needs_fights());
        }
        errors.check().map(|()| experiment)
    }

    pub fn simulator(&self) -> Result<Box<dyn Simulator + '_>> {
        let (grid, space, probes) = (&self.grid, &self.names.store.space, &self.names.probes);
        let lineup = self.lineup.as_ref().ok_or_else(|| plan::no_lineup().at(&grid.manifest.place))?;
        if grid.family() == Some(Family::External) {
            let (shape, programs) = (lineup.cells(grid, space, probes), self.overrides.programs.as_ref());
            return Ok(Box::new(External { grid, lineup, shape, programs }));
        }
        let mut simulation = Simulation::new(grid, lineup, space, probes);
        simulation.keeps_ledger = self.names.simulated.iter().any(|(_, what)| what.needs_ledger());
        Ok(Box::new(simulation))
    }

    /// One for each encounter, at each point of the knobs that change the game.
    pub fn games(&self) -> Result<Vec<crate::simulate::AnyGame>> {
        let (space, encounter) = (&self.names.store.space, self.names.encounter);
        let shape = space.only(self.grid.game_dims() | encounter.into_iter().collect());
        let game = |position: Position| {
            self.grid
                .game(&position, encounter.map(|dim| space.axes[dim].labels()[position[dim]].to_string()).as_deref())
        };
        shape.positions(&crate::array::ORIGIN).map(game).collect()
    }

    /// Whether a figure or a metric has this id.
    pub fn has_output(&self, id: &str) -> bool {
        self.figures.iter().any(|figure| figure.id == id) || self.names.metrics.iter().any(|(name, _)| name == id)
    }

    /// The cells and the fights that a run has. With a precision, it may need fewer fights.
    pub fn size(&self) -> (usize, u64) {
        let simulated = self.survey.as_ref().zip(self.simulator().ok());
        simulated.map_or((0, 0), |(survey, simulator)| (simulator.shape().cells(), survey.fights))
    }

    /// With those of the repeats, unless a finer grid adds more.
    pub fn planned_fights(&self) -> u64 {
        (self.size().1 as f64 * self.robustness.as_ref().map_or(1.0, RobustnessSpec::cost)) as u64
    }

    pub fn first_seed(&self, position: &Position) -> Result<u64> {
        Ok(self.grid.seeds(position)?.get(0).unwrap_or(1))
    }
}

impl Overrides {
    /// Refuses an `--only` that none of the experiments has a dimension for.
    pub fn check_used(&self, experiments: &[Experiment]) -> Result<()> {
        let known = || experiments.iter().flat_map(|experiment| experiment.names.store.space.names());
        let unused = self.only.iter().find(|(name, ..)| !known().any(|known| known == name));
        unused.map_or(Ok(()), |(name, _, place)| Err(Problem::unknown("dimension", name, known()).at(place)))
    }
}

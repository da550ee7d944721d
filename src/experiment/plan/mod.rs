//! Checks a manifest for meaning, and lays out the work. Nothing is simulated here.

mod built_in;
mod dimensions;
mod metrics;
mod scope;

use std::path::{Path, PathBuf};

pub use built_in::Simulated;
pub use metrics::{Job, Step};
pub use scope::{Names, Planner};

use super::Lab;
use super::defaults::default_figures;
use super::load::Loaded;
use super::manifest::Manifest;
use super::output::check_file_names;
use super::threshold::Threshold;
use crate::game::battle::{Battle, Cast};
use crate::render::{Figure, Lang, Report};
use crate::simulate::{Battles, Edit, Grid, Lineup, Precision, Survey};
use crate::source::{Error, Errors, Node, Place, Problem, Result};

/// What the command line changes in a manifest.
#[derive(Default)]
pub struct Overrides {
    edits: Vec<Edit>,
    only: Vec<(String, Vec<String>, Place)>,
    /// As they were typed, for results and replay commands.
    sets: Vec<String>,
}

impl Overrides {
    pub fn parse(sets: &[String], only: &[String]) -> Result<Overrides> {
        let only = Errors::all(only.iter().map(|flag| {
            let place = Place::of_text("--only", flag);
            let (dimension, labels) = flag
                .split_once('=')
                .ok_or_else(|| Error::at(&place, "there is no `=` here", "write `DIMENSION=LABEL,...`"))?;
            Ok((dimension.trim().into(), labels.split(',').map(|label| label.trim().into()).collect(), place))
        }));
        let (edits, only) = Errors::both(Errors::all(sets.iter().map(|flag| Edit::from_flag(flag))), only)?;
        Ok(Overrides { edits, only, sets: sets.to_vec() })
    }

    /// Refuses an `--only` that none of the experiments has a dimension for.
    pub fn check_used(&self, experiments: &[Experiment]) -> Result<()> {
        let known = || experiments.iter().flat_map(|experiment| experiment.names.store.space.names());
        let unused = self.only.iter().find(|(name, ..)| !known().any(|known| known == name));
        unused.map_or(Ok(()), |(name, _, place)| Err(Problem::unknown("dimension", name, known()).at(place)))
    }
}

/// A manifest that is known to make sense, and is ready to run.
pub struct Experiment {
    pub path: PathBuf,
    /// What results and replay commands call the manifest.
    pub(super) name: String,
    pub(super) title: String,
    pub(super) lang: Lang,
    pub(super) sets: Vec<String>,
    pub(super) only: Vec<String>,
    pub(super) grid: Grid,
    pub(super) lineup: Option<Lineup>,
    pub(super) names: Names,
    /// There is none if no metric needs a fight.
    pub(super) survey: Option<Survey>,
    pub(super) thresholds: Vec<Threshold>,
    pub(super) figures: Vec<Figure>,
    pub(super) reports: Vec<Report>,
    pub(super) notes: Vec<String>,
}

impl Experiment {
    pub fn load(lab: &Lab, path: &Path, overrides: &Overrides) -> Result<Experiment> {
        let Loaded { manifest: mut root, mut spec } = lab.load(path)?;
        Errors::all(overrides.edits.iter().map(|edit| match &mut spec {
            Some(spec) if edit.is_in_spec() => edit.apply(spec),
            None if edit.is_in_spec() => {
                Err(Error::at(&edit.place, format!("`{}` names no spec", path.display()), "add `spec = ...`"))
            }
            _ => edit.apply(&mut root),
        }))?;
        let whole_spec = spec.as_ref().map(|spec| Battle::compile_whole(spec, Cast::Nobody)).transpose();
        let (manifest, whole_spec): (Manifest, _) = Errors::both(root.read(), whole_spec)?;
        let mut errors = Errors::default();
        let grid = dimensions::grid(&manifest, root, spec, overrides)?;
        errors.keep(dimensions::try_knobs(&grid));
        if let Some((policies, battle)) = manifest.policies.as_ref().zip(whole_spec.as_ref()) {
            errors.keep(crate::policy::PolicySet::read(policies).and_then(|set| set.check(battle)));
        }
        let mut planner = Planner::new(&grid, &manifest, overrides)?;
        planner.plan_metrics(lab, &manifest, &mut errors);

        let thresholds = manifest
            .thresholds
            .iter()
            .filter_map(|(id, spec)| planner.attempt(&mut errors, |planner| spec.plan(id, &spec.key, planner)))
            .collect();
        let written: Vec<(String, Node)> =
            manifest.figures.iter().map(|(id, figure)| (id.clone(), figure.0.clone())).collect();
        let figures = if written.is_empty() {
            default_figures(&planner.names, manifest.lang, &grid.manifest.place)
        } else {
            written
        };
        let figures: Vec<_> = figures
            .iter()
            .filter_map(|(id, node)| planner.attempt(&mut errors, |planner| lab.renderers.plan(id, node, planner)))
            .collect();
        let built_in = ["report.md", "report.html"].into_iter().filter(|file| !manifest.reports.contains_key(*file));
        let reports = manifest.reports.iter().map(|(file, template)| Report::load(file, template));
        let reports: Vec<_> = built_in
            .map(|file| Report::built_in(file, &grid.manifest.place))
            .chain(reports)
            .filter_map(|report| errors.keep(report))
            .collect();
        errors.keep(check_file_names(&figures, &reports));
        if let Some(Precision::Named(widths)) = manifest.seeds.as_ref().and_then(|seeds| seeds.precision.as_ref()) {
            widths.iter().for_each(|(id, width)| {
                _ = planner.attempt(&mut errors, |planner| planner.names.estimate_named(id, &width.key))
            });
        }

        let Planner { names, lineup, notes, .. } = planner;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut experiment = Experiment {
            path: path.into(),
            name: super::output::manifest_name(path),
            title: manifest.title.unwrap_or_else(|| stem.into()),
            lang: manifest.lang,
            sets: overrides.sets.clone(),
            only: overrides.only.iter().map(|(.., place)| place.text().into()).collect(),
            survey: None,
            grid,
            lineup,
            names,
            thresholds,
            figures,
            reports,
            notes,
        };
        // Encounters and duels are checked even where no metric plays them yet.
        if experiment.names.needs_fights()
            || experiment.lineup.is_some() && manifest.seeds.is_some() && experiment.grid.spec.is_some()
        {
            let survey = errors.keep(experiment.battles().and_then(|battles| battles.survey(&experiment.names.probes)));
            experiment.survey = survey.filter(|_| experiment.names.needs_fights());
        }
        errors.check().map(|()| experiment)
    }

    pub fn battles(&self) -> Result<Battles<'_>> {
        let lineup = self.lineup.as_ref().ok_or_else(|| built_in::no_lineup().at(&self.grid.manifest.place))?;
        Battles::new(&self.grid, lineup, &self.names.store.space, &self.names.probes)
    }

    /// The cells and the fights that a run has. With a precision, it may need fewer fights.
    pub fn size(&self) -> (usize, u64) {
        self.survey
            .as_ref()
            .zip(self.battles().ok())
            .map_or((0, 0), |(survey, battles)| (battles.shape.cells(), survey.fights))
    }

    pub fn first_seed(&self, position: &crate::array::Position) -> Result<u64> {
        Ok(self.grid.seeds(position)?.get(0).unwrap_or(1))
    }
}

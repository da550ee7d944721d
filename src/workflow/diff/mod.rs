//! Two versions of a game, side by side: rules, metrics and findings.

mod markdown;
mod metrics;
mod past;
mod rules;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::experiment::{Experiment, FileKind, Lab, Loaded, Overrides, discover};
use crate::render::{Finding, Severity};
use crate::simulate::{Family, Progress};
use crate::source::{Error, Node, Result, is_same_file};
use metrics::{Movements, Played};
use past::Past;
use rules::Change;

/// For each threshold.
const MAX_COMPARED: usize = 10_000;

/// What the command line asks to compare.
pub struct Sides<'a> {
    /// Manifests, folders of them, and up to two specs.
    pub paths: &'a [PathBuf],
    pub revision: Option<&'a str>,
}

#[derive(Default, Serialize)]
pub struct Comparison {
    rules: Vec<Change>,
    experiments: Vec<Compared>,
    /// What was renamed, and what could not be compared.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Compared {
    manifest: String,
    title: String,
    #[serde(flatten)]
    metrics: Movements,
    came: Vec<Finding>,
    went: Vec<Finding>,
    /// The hard findings of the new version.
    failing: Vec<Finding>,
    /// What keeps a value of the new version from being played.
    notes: Vec<String>,
}

impl Comparison {
    pub fn of(lab: &Lab, sides: Sides, overrides: &Overrides, progress: Progress) -> Result<Comparison> {
        let (specs, named): (Vec<PathBuf>, Vec<PathBuf>) =
            sides.paths.iter().cloned().partition(|path| FileKind::of(path) == FileKind::Spec);
        let mut comparison = Comparison::default();
        let past = |file: &Path| Past::of(lab, sides.revision.unwrap_or("HEAD"), file);
        let read = |path: &Path| lab.read_spec(path, None).map(Some);
        let (old_spec, new_spec) = match (&specs[..], sides.revision) {
            ([], _) => (None, None),
            ([old], None) if !named.is_empty() => (read(old)?, None),
            ([both], _) => {
                let new = read(both)?;
                (past(both)?.spec(both, &mut comparison.notes)?.or(new.clone()), new)
            }
            ([old, new], None) => (read(old)?, read(new)?),
            _ => return Err(Error::new("there is more than one old version here", "give two specs, or `--rev`")),
        };
        if new_spec.is_some() {
            comparison.add_rules("", old_spec.as_ref(), new_spec.as_ref());
        }
        // Specs alone are judged by the manifests here that name one of them, if there are any.
        let is_search = named.is_empty() && !specs.is_empty();
        let here = [PathBuf::from(".")];
        let manifests = discover(if named.is_empty() { &here } else { &named[..] }, &[FileKind::Manifest]);
        let mut judges = Vec::new();
        for path in if is_search { manifests.unwrap_or_default() } else { manifests? } {
            let loaded = lab.load(&path, &overrides.origin);
            let names_one = |loaded: &Loaded| {
                loaded.spec.iter().any(|own| specs.iter().any(|spec| is_same_file(spec, &own.place.file.path)))
            };
            if is_search && !loaded.as_ref().is_ok_and(names_one) {
                continue;
            }
            let mut new = loaded?;
            new.spec = new_spec.clone().or(new.spec);
            let old = match &old_spec {
                Some(spec) => Loaded { spec: Some(spec.clone()), ..new.clone() },
                None => past(&path)?.manifest(&path, &new, &mut comparison.notes)?,
            };
            comparison.add_rules("", old.spec.as_ref(), new.spec.as_ref());
            for section in ["policies", "encounters", "duel"] {
                comparison.add_rules(section, old.manifest.get(section), new.manifest.get(section));
            }
            let new = Experiment::of(lab, &path, new, overrides)?;
            let old = Experiment::of(lab, &path, old, overrides)
                .map_err(|error| error.context("in the old version".into()))?;
            let compared = compare(&old, &new, progress)?;
            let unmatched = compared.metrics.unmatched.join("`, `");
            comparison.notes.extend((!unmatched.is_empty()).then(|| {
                format!(
                    "In `{}`, some or all cells of `{unmatched}` are in one version alone, and were not compared.",
                    new.name
                )
            }));
            comparison.notes.extend(compared.metrics.is_rescaled.then(|| {
                let name = &new.name;
                format!("In `{name}`, the two audits scaled the foes differently, so their figures were not compared.")
            }));
            comparison.experiments.push(compared);
            judges.push(new);
        }
        overrides.check_used(&judges)?;
        let mut seen = HashSet::new();
        comparison.notes.retain(|note| seen.insert(note.clone()));
        Ok(comparison)
    }

    fn add_rules(&mut self, path: &str, old: Option<&Node>, new: Option<&Node>) {
        rules::compare(path, old, new, &mut self.rules);
        let tree = |spec: Option<&Node>| {
            spec.filter(|spec| Family::of(spec) == Family::Tree)
                .map(|spec| format!("text {:.8}", blake3::hash(spec.place.file.text.as_bytes()).to_hex()))
        };
        self.rules.extend((tree(old) != tree(new)).then(|| Change {
            path: "the tree".into(),
            old: tree(old),
            new: tree(new),
        }));
        let mut seen = HashSet::new();
        self.rules.retain(|change| seen.insert((change.path.clone(), change.old.clone(), change.new.clone())));
    }

    pub fn has_hard_finding(&self) -> bool {
        self.experiments.iter().any(|compared| !compared.failing.is_empty())
    }
}

fn compare(old: &Experiment, new: &Experiment, progress: Progress) -> Result<Compared> {
    let (old_trial, new_trial) = (old.trial()?, new.trial()?);
    let seeds = new_trial.seed_count(progress)?;
    let (before, after) = (Played::of(&old_trial, seeds, progress)?, Played::of(&new_trial, seeds, progress)?);
    let (were, are) =
        (old_trial.findings(&before.whole, MAX_COMPARED)?, new_trial.findings(&after.whole, MAX_COMPARED)?);
    let only_in = |these: &[Finding], those: &[Finding]| {
        let known: HashSet<_> = those.iter().map(|finding| (&finding.id, finding.cell())).collect();
        these.iter().filter(|finding| !known.contains(&(&finding.id, finding.cell()))).cloned().collect()
    };
    Ok(Compared {
        manifest: new.name.clone(),
        title: new.title.clone(),
        metrics: metrics::compare(&before, &after),
        notes: new.overridden(),
        came: only_in(&are, &were),
        went: only_in(&were, &are),
        failing: are.iter().filter(|finding| finding.severity == Severity::Hard).cloned().collect(),
    })
}

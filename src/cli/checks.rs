//! `ashlab validate`, `ashlab test` and `ashlab sync`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::disk::{is_current, write_atomically};
use crate::experiment::{Experiment, FileKind, Lab, Overrides, discover};
use crate::game::battle::text::Unread;
use crate::policy::PolicySet;
use crate::simulate::Family;
use crate::source::{Error, Errors, Result, read_document};
use crate::workflow::run_rule_tests;

fn with_advice(mut warnings: Vec<String>, unread: &Unread) -> Vec<String> {
    warnings.extend(Some(unread.advice(usize::MAX).join("\n")).filter(|advice| !advice.is_empty()));
    warnings
}

/// Gives the warnings.
fn validate_one(lab: &Lab, path: &Path) -> Result<Vec<String>> {
    match FileKind::of(path) {
        FileKind::Spec => {
            let (spec, remarks) = lab.read_spec_and_remarks(path, None)?;
            let warnings = Family::check(&spec, None)?;
            return Ok(with_advice([remarks.notes, warnings].concat(), &remarks.unread));
        }
        FileKind::Manifest => {
            let experiment = Experiment::load(lab, path, &Overrides::default())?;
            return experiment
                .rehearse()
                .map(|()| with_advice(experiment.warnings(), &experiment.loaded.remarks.unread));
        }
        FileKind::Test => _ = run_rule_tests(lab, path)?,
        FileKind::Policies => {
            _ = lab.read(FileKind::Policies, path, None)?.get("policies").map(PolicySet::read).transpose()?
        }
        // Only the spec that includes it can tell more.
        FileKind::Part => _ = read_document(path, None)?,
        FileKind::Encounters | FileKind::Protocol | FileKind::Results => {
            _ = lab.read(FileKind::Encounters, path, None)?
        }
    }
    Ok(Vec::new())
}

pub fn validate(lab: &Lab, paths: &[PathBuf]) -> Result<()> {
    let mut warned = HashSet::new();
    let validate = |path: &PathBuf| {
        let warnings = Bar::during(|_| validate_one(lab, path))?;
        warnings
            .into_iter()
            .filter(|text| warned.insert(text.clone()))
            .for_each(|text| remark(format!("warning: {text}")));
        print(format!("ok {}", path.display()));
        Ok(())
    };
    Errors::all(discover(paths, &FileKind::ALL)?.iter().map(validate)).map(drop)
}

pub fn test(lab: &Lab, paths: &[PathBuf]) -> Result<Passed> {
    let files = discover(paths, &[FileKind::Test])?;
    let runs = Errors::all(files.iter().map(|path| run_rule_tests(lab, path)))?;
    let (mut passed, mut all, mut untested) = (0, 0, IndexMap::new());
    for (path, run) in files.iter().zip(runs) {
        let (_, subjects) =
            untested.entry(run.spec.canonicalize().unwrap_or_default()).or_insert((run.spec, run.subjects));
        for (id, verdict) in run.verdicts {
            subjects.retain(|subject| !verdict.covered.contains(subject));
            match verdict.failure {
                Some(failure) => print(format!(
                    "FAILED {id} in {}{}\n\n{failure}\n",
                    path.display(),
                    crate::render::tell(&Vec::from_iter(&verdict.log.0), Default::default())
                )),
                None => passed += 1,
            }
            all += 1;
        }
    }
    for (spec, subjects) in untested.values().filter(|(_, subjects)| !subjects.is_empty()) {
        let ids: Vec<String> = subjects.iter().map(|(section, id)| format!("{}.{id}", section.key())).collect();
        print(format!("note: no test of {} covers {}", spec.display(), ids.join(", ")));
    }
    print(format!("{passed} passed, {} failed", all - passed));
    Ok(all == passed)
}

pub fn sync(lab: &Lab, base: &Overrides, documents: &[PathBuf], figures: &str, check: bool) -> Result<Passed> {
    let saved_at = |path: &PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    let saves = Vec::from_iter(documents.iter().map(saved_at));
    let mut synced = Bar::during(|progress| crate::workflow::sync(lab, base, documents, figures, progress))?;
    // The runs may take minutes, and an edit that was saved meanwhile would be lost.
    if let Some((path, _)) = documents.iter().zip(saves).find(|(path, save)| saved_at(path) != *save) {
        return Err(Error::new(format!("`{}` changed while it was being synced", path.display()), "sync it again"));
    }
    let stale: Vec<_> = synced.files.iter().filter(|(path, bytes)| !is_current(path, bytes)).collect();
    if !check {
        synced.foreign_pictures.check()?;
    }
    for (path, bytes) in &stale {
        if !check {
            write_atomically(path, bytes)?;
        }
        remark(format!("{} {}", if check { "stale:" } else { "wrote" }, path.display()));
    }
    let failed: Vec<_> = synced.results.values().filter(|results| results.has_hard_finding()).collect();
    failed.iter().flat_map(|results| super::run::findings(results)).for_each(print);
    Ok(failed.is_empty() && (stale.is_empty() || !check))
}

//! `ashlab tune`.

use std::collections::BTreeSet;
use std::path::Path;

use super::arguments::Tune;
use super::iterate::one_manifest;
use super::progress::Bar;
use super::run::run_in_steps;
use super::{Passed, print, remark};
use crate::experiment::{Experiment, FileKind, Lab, Overrides};
use crate::render::{Format, escape};
use crate::simulate::Edit;
use crate::source::{Error, Errors, Origin, Result};
use crate::workflow::{Patch, Tuning, passing_rule_tests, tune_path, write_tune};

pub fn tune(lab: &Lab, arguments: &Tune, base: &Overrides) -> Result<Passed> {
    let Tune { path, flags, .. } = arguments;
    let (is_spec, may_write) = (FileKind::of(path) == FileKind::Spec, !flags.check && !flags.dry_run);
    let manifest = if is_spec { tune_path(path) } else { one_manifest(path)? };
    if is_spec && write_tune(lab, path, may_write)? {
        if !may_write {
            print(format!("{} is yet to be written", manifest.display()));
            return Ok(flags.dry_run);
        }
        remark(format!("wrote {}", manifest.display()));
    }
    let experiment = Experiment::load_alone(lab, &manifest, &flags.on(base)?)?;
    if experiment.has_metric("patch") && experiment.loaded.manifest.get("tune").is_none() {
        return patch_the_pool(lab, &experiment, arguments, base);
    }
    if !may_write {
        return Err(Error::new("a search for goals writes no report to check or to plan", "leave out that flag"));
    }
    meet_goals(lab, &experiment.teaching_its_variants()?, arguments)
}

fn meet_goals(lab: &Lab, experiment: &Experiment, Tune { apply, flags, .. }: &Tune) -> Result<Passed> {
    let tuning = Bar::during(|progress| Tuning::of(experiment, progress))?;
    print(if flags.json { tuning.to_json().to_string() } else { tuning.text() });
    if *apply && !tuning.is_met {
        remark("nothing was written, since the goals are not met");
    } else if *apply {
        return write_patch(lab, &experiment.path, &tuning.patch?);
    }
    Ok(tuning.is_met)
}

/// It is an ordinary run, whose findings carry the changes.
fn patch_the_pool(
    lab: &Lab,
    experiment: &Experiment,
    Tune { apply, flags, .. }: &Tune,
    base: &Overrides,
) -> Result<Passed> {
    let (passed, finished) = run_in_steps(lab, std::slice::from_ref(&experiment.path), flags, base, false)?;
    let findings = || finished.iter().flat_map(|results| &results.findings);
    let passed = passed && findings().all(|finding| finding.id != "UNMENDED");
    let fixes = Vec::from_iter(findings().filter_map(|finding| finding.fix.as_ref()));
    if fixes.is_empty() {
        return Ok(passed);
    }
    let changes = fixes.iter().flat_map(|fix| [&fix.change].into_iter().chain(&fix.upgrades));
    let edits = Errors::all(changes.map(|change| Edit::from_flag(&change.setting())))?;
    let patch = match edits.iter().map(|edit| &edit.path).collect::<BTreeSet<_>>().len() == edits.len() {
        true => Patch::of(&experiment.loaded, &edits),
        false => Err(Error::new("there are several patches here, one for each cell", "pick one with `--only`")),
    };
    if let (Ok(patch), false) = (&patch, flags.json) {
        print(format!("\n{}", patch.diff().trim_end()));
    }
    Ok(if *apply { write_patch(lab, &experiment.path, &patch?)? && passed } else { passed })
}

/// Writes nothing if it would break a rule test under the working folder, the manifest's or a changed file's.
fn write_patch(lab: &Lab, manifest: &Path, patch: &Patch) -> Result<Passed> {
    let folders = patch.paths().chain([manifest]).filter_map(Path::parent).chain([Path::new("")]);
    let folders = Vec::from_iter(BTreeSet::from_iter(folders.map(|folder| Path::new(".").join(folder))));
    let [before, after] = [Origin::default(), patch.outcome()].map(|files| passing_rule_tests(lab, &folders, files));
    for (file, id) in before.difference(&after) {
        remark(escape(&format!("this change breaks the rule test `{id}` in {}", file.display()), Format::Text));
    }
    if !before.is_subset(&after) {
        remark("nothing was written; if the change is right, put its numbers in those tests, and apply it again");
        return Ok(false);
    }
    patch.write(lab, manifest)?;
    patch.paths().for_each(|path| remark(format!("wrote {}", path.display())));
    Ok(true)
}

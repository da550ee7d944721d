//! `ashlab tune`, `ashlab diff` and `ashlab watch`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::{Experiment, FileKind, Lab, Overrides, discover};
use crate::render::{Format, escape};
use crate::source::{Error, FORMAT, Origin, Result};
use crate::workflow::{Comparison, Patch, Sides, Tuning, Watch, audit_path, passing_rule_tests, write_audit};

/// A folder will do if it holds just one.
pub fn one_manifest(path: &Path) -> Result<PathBuf> {
    let mut found = discover(&[path.into()], &[FileKind::Manifest])?;
    let several = format!("`{}` holds {} manifests", path.display(), found.len());
    found.pop().filter(|_| found.is_empty()).ok_or_else(|| Error::new(several, "name one"))
}

pub fn tune(lab: &Lab, manifest: &Path, overrides: &Overrides, apply: bool, json: bool) -> Result<Passed> {
    let experiment = Experiment::load_alone(lab, &one_manifest(manifest)?, overrides)?;
    let tuning = Bar::during(|progress| Tuning::of(&experiment, progress))?;
    print(if json { tuning.to_json().to_string() } else { tuning.text() });
    if apply && !tuning.is_met {
        remark("nothing was written, since the goals are not met");
    } else if apply {
        return write_patch(lab, &experiment.path, &tuning.patch?);
    }
    Ok(tuning.is_met)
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

pub fn diff(lab: &Lab, sides: Sides, overrides: &Overrides, json: bool) -> Result<Passed> {
    let comparison = Bar::during(|progress| Comparison::of(lab, sides, overrides, progress))?;
    let mut whole = serde_json::json!(comparison);
    whole["format"] = FORMAT.into();
    print(if json { whole.to_string() } else { comparison.markdown() });
    Ok(!comparison.has_hard_finding())
}

/// A spec stands for its audit.
pub fn watch(lab: &Lab, path: &Path, overrides: &Overrides, port: Option<u16>) -> Result<Passed> {
    let is_spec = FileKind::of(path) == FileKind::Spec;
    if is_spec && write_audit(lab, path, true)? {
        remark(format!("wrote {}", audit_path(path).display()));
    }
    let manifest = if is_spec { audit_path(path) } else { one_manifest(path)? };
    crate::source::read_bytes(&manifest, None)?;
    // A save can mend a broken file, but not a flag.
    if Experiment::load(lab, &manifest, &overrides.with_flags(&[], &[])?).is_ok() {
        Experiment::load_alone(lab, &manifest, overrides)?;
    }
    let watch = Watch::serve(lab, &manifest, port)?;
    print(&watch.address);
    let run = |experiment: &Experiment, listener| {
        let bar = Bar::heard_by(experiment.planned_fights(), listener);
        experiment.run(&|fights| bar.advance(fights))
    };
    watch.follow(overrides, &run, |ran| match ran {
        Ok(time) => remark(format!("updated in {:.2} s", time.as_secs_f64())),
        Err(error) => remark(error),
    })
}

//! `ashlab tune`, `ashlab diff` and `ashlab watch`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::disk::replace_files;
use crate::experiment::{Experiment, FileKind, Lab, Overrides, discover};
use crate::render::{Format, escape};
use crate::source::{Error, FORMAT, Result};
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
        write_patch(lab, &experiment.path, &tuning.patch?)?;
    }
    Ok(tuning.is_met)
}

/// Names the rule tests that it breaks: those under the working folder, and under the folders of the manifest and of the changed files.
fn write_patch(lab: &Lab, manifest: &Path, patch: &Patch) -> Result<()> {
    let changed = patch.files();
    let files = changed.iter().map(|(path, _)| path.as_path()).chain([manifest]);
    let folders = files.filter_map(Path::parent).chain([Path::new("")]).map(|folder| Path::new(".").join(folder));
    let folders: Vec<PathBuf> = folders.collect::<BTreeSet<_>>().into_iter().collect();
    let passed = passing_rule_tests(lab, &folders);
    replace_files(&changed.iter().map(|(path, bytes)| (*path, &bytes[..])).collect::<Vec<_>>(), &[], None)?;
    changed.iter().for_each(|(path, _)| remark(format!("wrote {}", path.display())));
    for (file, id) in passed.difference(&passing_rule_tests(lab, &folders)) {
        let warning = format!("warning: this change breaks the rule test `{id}` in {}", file.display());
        remark(escape(&warning, Format::Text));
    }
    Ok(())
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
    print(format!("http://{}/", watch.address));
    let run = |experiment: &Experiment, listener| {
        let bar = Bar::heard_by(experiment.planned_fights(), listener);
        experiment.run(&|fights| bar.advance(fights))
    };
    watch.follow(overrides, &run, |ran| match ran {
        Ok(time) => remark(format!("updated in {:.2} s", time.as_secs_f64())),
        Err(error) => remark(error),
    })
}

//! `ashlab diff` and `ashlab watch`.

use std::path::{Path, PathBuf};

use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::{Experiment, FileKind, Lab, Overrides, discover};
use crate::source::{Error, FORMAT, Result};
use crate::workflow::{Comparison, Sides, Watch, audit_path, write_audit};

/// A folder will do if it holds just one.
pub fn one_manifest(path: &Path) -> Result<PathBuf> {
    let mut found = discover(&[path.into()], &[FileKind::Manifest])?;
    let several = format!("`{}` holds {} manifests", path.display(), found.len());
    found.pop().filter(|_| found.is_empty()).ok_or_else(|| Error::new(several, "name one"))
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

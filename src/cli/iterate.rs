//! `ashlab tune`, `ashlab diff` and `ashlab watch`.

use std::path::{Path, PathBuf};

use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::disk::write_atomically;
use crate::experiment::{Experiment, FileKind, Lab, Overrides, discover};
use crate::source::{Error, FORMAT, Result};
use crate::workflow::{Comparison, Sides, Tuning, Watch};

/// A folder will do if it holds just one.
pub fn one_manifest(path: &Path) -> Result<PathBuf> {
    let mut found = discover(&[path.into()], &[FileKind::Manifest])?;
    let several = format!("`{}` holds {} manifests", path.display(), found.len());
    found.pop().filter(|_| found.is_empty()).ok_or_else(|| Error::new(several, "name one"))
}

pub fn tune(lab: &Lab, manifest: &Path, overrides: &Overrides, apply: bool, json: bool) -> Result<Passed> {
    let (experiment, bar) = (Experiment::load(lab, &one_manifest(manifest)?, overrides)?, Bar::new(0));
    overrides.check_used(std::slice::from_ref(&experiment))?;
    bar.name(&experiment.path);
    let tuning = Tuning::of(&experiment, &|fights| bar.advance(fights))?;
    drop(bar);
    print(if json { tuning.to_json().to_string() } else { tuning.text() });
    if apply && !tuning.is_met {
        remark("nothing was written, since the goals are not met");
    } else if apply {
        for (path, [_, changed]) in &tuning.patch?.0 {
            write_atomically(path, changed.as_bytes())?;
            remark(format!("wrote {}", path.display()));
        }
    }
    Ok(tuning.is_met)
}

pub fn diff(lab: &Lab, sides: Sides, overrides: &Overrides, json: bool) -> Result<Passed> {
    let bar = Bar::new(0);
    let comparison = Comparison::of(lab, sides, overrides, &|fights| bar.advance(fights))?;
    drop(bar);
    let mut whole = serde_json::json!(comparison);
    whole["format"] = FORMAT.into();
    print(if json { whole.to_string() } else { comparison.markdown() });
    Ok(!comparison.has_hard_finding())
}

pub fn watch(lab: &Lab, manifest: &Path, overrides: &Overrides, port: u16) -> Result<Passed> {
    let manifest = one_manifest(manifest)?;
    crate::source::read_bytes(&manifest, None)?;
    let watch = Watch::serve(port)?;
    print(format!("http://{}/", watch.address));
    watch.follow(lab, &manifest, overrides, |ran| match ran {
        Ok(time) => remark(format!("updated in {:.2} s", time.as_secs_f64())),
        Err(error) => remark(error),
    })
}

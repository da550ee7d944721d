//! Manifests and specs as a git revision has them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::experiment::{Lab, Loaded};
use crate::simulate::Family;
use crate::source::{Commit, Node, Origin, Place, Result};

pub struct Past<'a> {
    lab: &'a Lab,
    revision: &'a str,
    commit: Arc<Commit>,
    origin: Arc<Origin>,
}

impl<'a> Past<'a> {
    /// A revision of the repository that holds a file.
    pub fn of(lab: &'a Lab, revision: &'a str, file: &Path) -> Result<Past<'a>> {
        let commit = Arc::new(Commit::find(revision, file)?);
        Ok(Past { lab, revision, origin: Origin::of_commit(commit.clone()).into(), commit })
    }

    /// Notes a file that is new, or that was renamed.
    fn path_of(&self, path: &Path, notes: &mut Vec<String>) -> Result<Option<PathBuf>> {
        let (earlier, name) = (self.commit.earlier_path(path)?, path.display());
        match &earlier {
            None => {
                notes.push(format!("`{name}` is not in {}, so it has no old version to compare with.", self.revision))
            }
            Some(old) if old != path => notes.push(format!("`{name}` is taken for the renamed `{}`.", old.display())),
            Some(_) => {}
        }
        Ok(earlier)
    }

    pub fn spec(&self, path: &Path, notes: &mut Vec<String>) -> Result<Option<Node>> {
        self.path_of(path, notes)?.map(|old| self.lab.read_spec(&old, Some(&Place::outside(&self.origin)))).transpose()
    }

    /// The old manifest, on today's seeds. One that is new since then gets the old spec, if there is one.
    pub fn manifest(&self, path: &Path, new: &Loaded, notes: &mut Vec<String>) -> Result<Loaded> {
        if let Some(spec) = new.spec.as_ref().filter(|spec| Family::of(spec) == Family::External) {
            let spec = spec.place.file.path.display();
            notes.push(format!("Both versions run today's program of `{spec}`, so a change to that does not show."));
        }
        let Some(old_path) = self.path_of(path, notes)? else {
            let spec = new.spec.as_ref().map(|spec| self.spec(&spec.place.file.path, notes)).transpose()?.flatten();
            return Ok(Loaded { spec: spec.or(new.spec.clone()), ..new.clone() });
        };
        let mut old =
            self.lab.load(&old_path, &self.origin).map_err(|error| error.context("in the old version".into()))?;
        if let Some(seeds) = new.manifest.get("seeds") {
            old.manifest.insert("seeds", seeds.clone());
        }
        Ok(old)
    }
}

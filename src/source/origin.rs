//! Where an experiment's files come from, and which of them were read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::Commit;

/// It differs once a file has been saved again. A file that is not there has none.
pub type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok()
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The disk, a git commit, or a bundle of files. A file passes its origin on to the files that it names.
#[derive(Debug, Default)]
pub struct Origin {
    commit: Option<Arc<Commit>>,
    /// Whether it has no files but those that it was made with.
    is_sealed: bool,
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// A file is read once, so that a run sees one version of it.
    files: Mutex<Files>,
}

pub(super) fn read_from_disk(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

impl Origin {
    pub fn of_commit(commit: Arc<Commit>) -> Origin {
        Origin { commit: Some(commit), ..Origin::default() }
    }

    pub fn sealed(files: Files) -> Origin {
        Origin { is_sealed: true, files: Mutex::new(files), ..Origin::default() }
    }

    /// All that has been read so far.
    pub fn files(&self) -> Files {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// At most `limit` bytes of a file.
    pub(super) fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        match files.get(path) {
            Some(bytes) => return Ok(bytes[..bytes.len().min(limit as usize)].to_vec()),
            None if self.is_sealed => return Err(io::ErrorKind::NotFound.into()),
            None => self.stamps.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into(), stamp(path)),
        };
        let bytes =
            self.commit.as_ref().map_or_else(|| read_from_disk(path, limit), |commit| commit.read(path, limit))?;
        if (bytes.len() as u64) < limit {
            files.insert(path.into(), bytes.clone());
        }
        Ok(bytes)
    }

    /// Whether any file has been saved, made or removed since it was asked for.
    pub fn has_changed(&self) -> bool {
        self.stamps.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|(path, then)| stamp(path) != *then)
    }
}

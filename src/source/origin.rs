//! Where an experiment's files come from, and which of them were read.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::{Commit, real_path};

/// It differs once a file has been saved again. A file that is not there has none.
pub type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok()
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The disk, a git commit, or a bundle of files. A file passes its origin on to the files that it names.
#[derive(Debug, Default)]
pub struct Origin {
    commit: Option<Arc<Commit>>,
    /// Whether it has no files but those that it was made with.
    is_sealed: bool,
    /// By their real paths, files that are read as an edit would leave them.
    edited: Files,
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

    /// The disk, as it would be if these files were written.
    pub fn with_edits(files: Files) -> Origin {
        let edited = files.into_iter().map(|(path, bytes)| (real_path(&path).unwrap_or(path), bytes)).collect();
        Origin { edited, ..Origin::default() }
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.is_sealed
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
        let edited = (!self.edited.is_empty()).then(|| self.edited.get(&real_path(path).ok()?)).flatten();
        let bytes = match (edited, &self.commit) {
            (Some(bytes), _) => bytes.clone(),
            (_, Some(commit)) => commit.read(path, limit)?,
            _ => read_from_disk(path, limit)?,
        };
        if (bytes.len() as u64) < limit {
            files.insert(path.into(), bytes.clone());
        }
        Ok(bytes)
    }

    /// The files under a folder in order of name, but for hidden ones. There is no list if the path is no folder.
    pub(super) fn list(&self, folder: &Path) -> io::Result<Option<Vec<PathBuf>>> {
        let mut below = match &self.commit {
            _ if self.is_sealed => {
                let files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
                files.keys().filter_map(|file| Some(file.strip_prefix(folder).ok()?.to_owned())).collect()
            }
            Some(commit) => commit.files_below(folder)?,
            None if folder.is_dir() => return self.list_on_disk(folder).map(Some),
            None => Vec::new(),
        };
        below.retain(|file: &PathBuf| !file.as_os_str().is_empty() && !file.iter().any(is_hidden));
        Ok((!below.is_empty()).then(|| below.iter().map(|file| folder.join(file)).collect()))
    }

    fn list_on_disk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let walk = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
            let path = entry?.into_path();
            if path.is_dir() {
                // A folder's stamp changes when a file is added to it.
                self.stamps.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone(), stamp(&path));
            } else {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// Whether any file has been saved, made or removed since it was asked for.
    pub fn has_changed(&self) -> bool {
        self.stamps.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|(path, then)| stamp(path) != *then)
    }
}

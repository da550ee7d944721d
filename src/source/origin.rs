//! Where an experiment's files come from, and which of them were read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::{Error, Result};

/// It differs once a file has been saved again. A file that is not there has none.
pub type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok()
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The disk, a git commit, or a bundle of files. A file passes its origin on to the files that it names.
#[derive(Debug, Default)]
pub struct Origin {
    commit: Option<String>,
    /// Whether it has no files but those that it was made with.
    is_sealed: bool,
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// A file is read once, so that a run sees one version of it.
    files: Mutex<Files>,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).stdin(Stdio::null());
    git
}

/// The nearest folder above a file that still exists, and the file's path from there.
fn anchored(path: &Path) -> (&Path, String) {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
    let rest = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
    (folder, format!("./{}", rest.replace('\\', "/")))
}

impl Origin {
    /// A revision of the repository that holds a file.
    pub fn revision(revision: &str, file: &Path) -> Result<Origin> {
        let asked = git(anchored(file).0)
            .args(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .output()
            .map_err(|error| Error::new(format!("cannot start git: {error}"), "install it, or compare two specs"))?;
        if !asked.status.success() {
            let said = String::from_utf8_lossy(&asked.stderr);
            let cause = format!("git has no revision `{revision}` for `{}`: {}", file.display(), said.trim());
            return Err(Error::new(cause, "name a commit with `--rev`, or compare two specs"));
        }
        Ok(Origin { commit: Some(String::from_utf8_lossy(&asked.stdout).trim().into()), ..Origin::default() })
    }

    pub fn sealed(files: Files) -> Origin {
        Origin { is_sealed: true, files: Mutex::new(files), ..Origin::default() }
    }

    /// All that has been read so far.
    pub fn files(&self) -> Files {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// At most `limit` bytes of a file.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        match files.get(path) {
            Some(bytes) => return Ok(bytes[..bytes.len().min(limit as usize)].to_vec()),
            None if self.is_sealed => return Err(io::ErrorKind::NotFound.into()),
            None => self.stamps.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into(), stamp(path)),
        };
        let bytes = self.fetch(path, limit)?;
        if (bytes.len() as u64) < limit {
            files.insert(path.into(), bytes.clone());
        }
        Ok(bytes)
    }

    fn fetch(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let Some(commit) = &self.commit else {
            return std::fs::File::open(path)?.take(limit).read_to_end(&mut bytes).map(|_| bytes);
        };
        let (folder, rest) = anchored(path);
        let mut child = git(folder)
            .args(["cat-file", "--filters", &format!("{commit}:{rest}")])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        child.stdout.take().map(|out| out.take(limit).read_to_end(&mut bytes)).transpose()?;
        if child.wait()?.success() || bytes.len() as u64 == limit {
            return Ok(bytes);
        }
        Err(io::Error::new(io::ErrorKind::NotFound, format!("it is not in the commit {commit:.10}")))
    }

    /// Whether any file has been saved, made or removed since it was asked for.
    pub fn has_changed(&self) -> bool {
        self.stamps.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|(path, then)| stamp(path) != *then)
    }
}

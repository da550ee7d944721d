//! The files of a git commit. Only git's object store is read, so that no filter, hook or other program of a project runs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::file::MAX_FILE_BYTES;
use super::git::{self, git, rev_parse};
use super::origin::read_from_disk;
use super::paths::{real_path, resolve};
use super::{Error, Result, check_inside_root};

const MAX_LINK_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    File,
    Link,
    Submodule,
}

#[derive(Clone, Debug)]
struct Entry {
    mode: Mode,
    object: String,
    /// The top folder of the repository that has the object.
    repository: Arc<Path>,
}

#[derive(Debug)]
pub struct Commit {
    id: String,
    /// By where a checkout would put them. A submodule's join them when a path first enters it.
    entries: Mutex<BTreeMap<PathBuf, Entry>>,
}

/// The repository that a revision is meant for: the file's own or, for a submodule, the one that the user stands in.
fn repository_of(file: &Path) -> io::Result<PathBuf> {
    let (here, file) = (real_path(Path::new("."))?, std::path::absolute(file)?);
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&here);
    let own = PathBuf::from(rev_parse(folder, &["--show-toplevel"])?);
    let mut top = own.clone();
    while !here.starts_with(&top) {
        top = rev_parse(&top, &["--show-superproject-working-tree"])?.into();
        if top.as_os_str().is_empty() {
            return Ok(own);
        }
    }
    Ok(top)
}

fn list(repository: &Path, commit: &str) -> io::Result<Vec<(PathBuf, Entry)>> {
    let listing = git(repository, &["ls-tree", "-r", "-z", "--full-tree", commit], u64::MAX)?;
    let repository: Arc<Path> = repository.into();
    let entry = |line: &str| {
        let (about, path) = line.split_once('\t')?;
        let mode = match about.split(' ').next()? {
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        let object = about.rsplit(' ').next()?.into();
        Some((repository.join(path), Entry { mode, object, repository: repository.clone() }))
    };
    Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(entry).collect())
}

/// The hash in a Git LFS pointer. `git lfs smudge` would fetch, and run programs that the project names.
fn large_file_id(bytes: &[u8]) -> Option<&str> {
    let pointer = str::from_utf8(bytes.strip_prefix(b"version https://git-lfs.github.com/spec/v1\n")?).ok()?;
    let id = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
}

impl Entry {
    fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let bytes = git(&self.repository, &["cat-file", "blob", &self.object], limit)?;
        let Some(id) = large_file_id(&bytes) else { return Ok(bytes) };
        let store = self.repository.join(rev_parse(&self.repository, &["--git-common-dir"])?).join("lfs/objects");
        let stored = store.join(&id[..2]).join(&id[2..4]).join(id);
        read_from_disk(&stored, limit)
            .map_err(|_| io::Error::other("Git LFS holds its old version, which `git lfs fetch --all` would bring"))
    }
}

/// What follows the first dot of a file's name, such as `spec.toml`.
fn ending(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.split_once('.').map(|(_, ending)| ending)
}

impl Commit {
    /// A revision of the repository that holds a file.
    pub fn find(revision: &str, file: &Path) -> Result<Commit> {
        let find = || {
            let top = repository_of(file)?;
            let id = rev_parse(&top, &["--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
            io::Result::Ok(Commit { entries: Mutex::new(list(&real_path(&top)?, &id)?.into_iter().collect()), id })
        };
        find().map_err(|error| {
            let cause = format!("git has no revision `{revision}` for `{}`: {error}", file.display());
            Error::new(cause, "name a commit with `--rev`, or compare two specs")
        })
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Follows the commit's links and submodules and, where it knows nothing of a path, the disk's links.
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let mut entries = self.entries();
        let real = resolve(path, |path| {
            let first_below = entries.range(path.to_owned()..).next().filter(|(known, _)| known.starts_with(path));
            match first_below.map(|(known, entry)| (known == path).then(|| entry.clone())) {
                None => Ok(path.read_link().ok()),
                Some(Some(link @ Entry { mode: Mode::Link, .. })) => {
                    Ok(Some(String::from_utf8_lossy(&link.read(MAX_LINK_BYTES)?).into_owned().into()))
                }
                Some(Some(Entry { mode: Mode::Submodule, object, .. })) => {
                    entries.extend(list(path, &object).map_err(|_| {
                        let name = path.file_name().unwrap_or_default().display();
                        io::Error::other(format!(
                            "the submodule `{name}` lacks its commit {object:.10}; fetch it there"
                        ))
                    })?);
                    entries.remove(path);
                    Ok(None)
                }
                Some(_) => Ok(None),
            }
        })?;
        check_inside_root(&real).map_err(|problem| io::Error::other(problem.cause))?;
        Ok(entries.get(&real).cloned())
    }

    /// At most `limit` bytes of a file.
    pub(super) fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let absent = || io::Error::new(io::ErrorKind::NotFound, format!("it is not in the commit {:.10}", self.id));
        self.entry(path)?.ok_or_else(absent)?.read(limit)
    }

    /// Where a file of the working copy was: at the same path, or else at that of the most like file that has gone since.
    pub fn earlier_path(&self, path: &Path) -> Result<Option<PathBuf>> {
        let find = || if self.entry(path)?.is_some() { Ok(Some(path.into())) } else { self.renamed_from(path) };
        find().map_err(|error| {
            Error::new(format!("cannot read the old `{}`: {error}", path.display()), "mend that, or compare two specs")
        })
    }

    /// From the folder.
    pub(super) fn files_below(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let folder = real_path(folder)?;
        Ok(self.entries().keys().filter_map(|file| Some(file.strip_prefix(&folder).ok()?.to_owned())).collect())
    }

    fn renamed_from(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let entries = self.entries();
        let is_gone = |old: &Path| ending(old) == ending(path) && !old.exists() && check_inside_root(old).is_ok();
        let gone = entries.iter().filter(|(old, entry)| entry.mode == Mode::File && is_gone(old));
        let gone =
            gone.map(|(old, entry)| Ok((&**old, entry.read(MAX_FILE_BYTES)?))).collect::<io::Result<Vec<_>>>()?;
        let found = git::renamed_from(&gone, (path, read_from_disk(path, MAX_FILE_BYTES)?))?;
        let here = real_path(Path::new("."))?;
        Ok(found
            .and_then(|index| gone.get(index))
            .map(|(old, _)| pathdiff::diff_paths(old, here).unwrap_or(old.into())))
    }
}

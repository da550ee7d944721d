//! The one place that writes a user's files. Each is replaced whole or not at all, and only where ashlab may replace it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::{fs, io};

use tempfile::TempPath;

use crate::source::{Error, Errors, Result, check_inside_root, real_path};

/// Held for reading by all that write, so that an interrupt can wait for them.
static WRITERS: RwLock<()> = RwLock::new(());

/// Lets what is being written finish, and then does something that never returns.
pub fn after_writing(then: fn() -> !) -> ! {
    let _alone = WRITERS.write().unwrap_or_else(PoisonError::into_inner);
    then()
}

/// Windows's `ERROR_SHARING_VIOLATION` and `ERROR_LOCK_VIOLATION`.
fn is_held_open(error: &io::Error) -> bool {
    cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33))
}

fn disk_error(path: &Path, error: io::Error) -> Error {
    let hint = match is_held_open(&error) {
        true => "close it in the program that has it open, such as Excel, and run again",
        false => "check the folder's permissions and the free space",
    };
    Error::failure(format!("cannot write `{}`: {error}", path.display()), hint)
}

/// Windows cannot replace a file that is open elsewhere, and would say so only once others had been replaced.
fn check_not_held_open(path: &Path) -> Result<()> {
    match cfg!(windows).then(|| fs::File::options().append(true).open(path)) {
        Some(Err(error)) if is_held_open(&error) => Err(disk_error(path, error)),
        _ => Ok(()),
    }
}

/// Moving a new file into its place would succeed, whatever its permissions.
fn check_not_read_only(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.permissions().readonly()) {
        return Err(Error::new(
            format!("`{}` is read-only, so it is not replaced", path.display()),
            "make it writable",
        ));
    }
    Ok(())
}

/// Waits until no other run has locked this folder, and keeps others waiting until the result is dropped.
pub fn lock_folder(folder: &Path) -> Result<fs::File> {
    // Some network drives have no locks, and are still worth writing to.
    lock_of(folder).inspect(|lock| _ = lock.lock())
}

/// The same, but there is none if another has it.
pub fn lock_folder_at_once(folder: &Path) -> Result<Option<fs::File>> {
    lock_of(folder).map(|lock| (!matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(lock))
}

fn lock_of(folder: &Path) -> Result<fs::File> {
    let open = || {
        fs::create_dir_all(folder)?;
        if cfg!(windows) {
            // Windows locks only files.
            let name = crate::game::hash_text(&real_path(folder)?.to_string_lossy().to_lowercase());
            return fs::File::create(std::env::temp_dir().join(format!("ashlab-{name:x}.lock")));
        }
        fs::File::open(folder)
    };
    open().map_err(|error| disk_error(folder, error))
}

/// A hidden file in `folder`, with the permissions of `target`, to take its place.
fn stage(folder: &Path, target: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().prefix(".ashlab-").make_in(folder, |path| fs::File::create_new(path))?;
    staged.write_all(bytes)?;
    if let Ok(old) = fs::metadata(target) {
        staged.as_file().set_permissions(old.permissions())?;
    }
    Ok(staged.into_temp_path())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// Writes all the files aside, so that a full disk changes none. Then it removes some others, and moves the new ones into place in order.
/// They wait beside their places, or in the folder `aside`.
pub fn replace_files(files: &[(impl AsRef<Path>, &[u8])], outdated: &[PathBuf], aside: Option<&Path>) -> Result<()> {
    let _writing = WRITERS.read().unwrap_or_else(PoisonError::into_inner);
    let mut moves = Vec::new();
    for (path, bytes) in files.iter().map(|(path, bytes)| (path.as_ref(), bytes)) {
        check_inside_root(path).map_err(|problem| problem.maybe_at(None))?;
        check_not_read_only(path)?;
        let staged = real_path(path)
            .and_then(|target| Ok((stage(aside.unwrap_or(folder_of(&target)), &target, bytes)?, target, path)));
        moves.push(staged.map_err(|error| disk_error(path, error))?);
    }
    let replaced = moves.iter().map(|(_, _, path)| *path).chain(outdated.iter().map(PathBuf::as_path));
    Errors::all(replaced.map(check_not_held_open))?;
    for path in outdated {
        fs::remove_file(path).map_err(|error| disk_error(path, error))?;
    }
    moves.into_iter().try_for_each(|(staged, target, path)| {
        let moved = fs::create_dir_all(folder_of(&target)).and_then(|()| Ok(staged.persist(&target)?));
        moved.map_err(|error| disk_error(path, error))
    })
}

/// Replaces one file, keeping its permissions, and following a link to it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_files(&[(path, bytes)], &[], None)
}

/// Refuses a file of `folder` that lies outside the root, or that is reached through a link.
pub fn check_no_link(folder: &Path, file: &Path) -> Result<()> {
    check_inside_root(folder).map_err(|problem| problem.maybe_at(None))?;
    let mut steps = file.ancestors().filter(|step| !step.as_os_str().is_empty()).map(|step| folder.join(step));
    steps.find(|step| step.is_symlink()).map_or(Ok(()), |link| {
        let cause = format!("`{}` is a link, and ashlab writes its output through none", link.display());
        Err(Error::new(cause, "remove the link, or choose another folder for the output"))
    })
}

/// Refuses to replace what is at a path, if anything is, unless `is_ours` knows it for ashlab's own.
pub fn check_replaceable(path: &Path, is_ours: impl FnOnce() -> bool) -> Result<()> {
    if path.symlink_metadata().is_err() || path.is_file() && is_ours() {
        return Ok(());
    }
    Err(Error::new(
        format!("`{}` was not written by ashlab, so it is not replaced", path.display()),
        "move it away, or write somewhere else",
    ))
}

/// The folder for a manifest's output is named after its stem, which has to be able to name one.
pub fn folder_name(manifest: &Path) -> Result<&Path> {
    let stem = manifest.file_stem().unwrap_or_default();
    if stem.to_string_lossy().trim_matches(['.', ' ']).is_empty() || stem == crate::simulate::cache::FOLDER {
        let cause = format!("the stem of `{}` cannot name a folder for its output", manifest.display());
        return Err(Error::new(cause, "rename the manifest"));
    }
    Ok(Path::new(stem))
}

/// Whether a file holds these bytes, but for the line endings that git may have changed.
pub fn is_current(path: &Path, bytes: &[u8]) -> bool {
    fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        bytes.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line))
    }
    check_inside_root(path).is_ok() && fs::read(path).is_ok_and(|saved| lines(&saved).eq(lines(bytes)))
}

//! Where a project may read and write: inside its own repository or folder, or else where `--root` says.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use super::{Error, Problem, Result, real_path};

/// They hold for the whole process, so that no way of reading or writing can forget to pass them on.
static ROOTS: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());

/// From now on, nothing outside these folders is read or written. With none, each project keeps to its own.
pub fn confine_to(folders: &[PathBuf]) -> Result<()> {
    let real = |folder: &PathBuf| {
        let missing = || Error::new(format!("`{}` is not a folder", folder.display()), "give `--root` one that exists");
        real_path(folder).ok().filter(|real| real.is_dir()).ok_or_else(missing)
    };
    *ROOTS.write().unwrap_or_else(PoisonError::into_inner) = folders.iter().map(real).collect::<Result<_>>()?;
    Ok(())
}

/// Refuses a path that leaves every `--root`, by `..`, by being absolute, or through a link.
pub fn check_inside_root(path: &Path) -> Result<(), Problem> {
    let roots = ROOTS.read().unwrap_or_else(PoisonError::into_inner);
    if roots.is_empty() || real_path(path).is_ok_and(|real| roots.iter().any(|root| real.starts_with(root))) {
        return Ok(());
    }
    let roots = Vec::from_iter(roots.iter().map(|root| root.display().to_string())).join("` and `");
    Err(Problem::new(
        format!("`{}` leads outside the `--root`, which is `{roots}`", path.display()),
        "keep every file and `--out` inside that or, if you trust the project, add another `--root`",
    ))
}

/// The folder that the paths written in a project's files have to stay in.
#[derive(Clone, Debug)]
pub struct ProjectFolder(Arc<Path>);

impl ProjectFolder {
    /// The repository that a folder is in, or else that folder.
    pub fn around(folder: &Path) -> ProjectFolder {
        let folder = real_path(folder).unwrap_or_else(|_| folder.into());
        // People keep their settings in a repository at the top of their home folder, which is no project.
        let home = std::env::home_dir().and_then(|home| real_path(&home).ok()).unwrap_or_default();
        let mut below_home = folder.ancestors().take_while(|above| !home.starts_with(above));
        ProjectFolder(below_home.find(|above| above.join(".git").exists()).unwrap_or(&folder).into())
    }

    pub fn of_file(file: &Path) -> ProjectFolder {
        ProjectFolder::around(file.parent().unwrap_or(Path::new("")))
    }

    /// Refuses a path that the project may not reach. Git's own files are no part of it, since they can hold passwords.
    pub fn check(&self, path: &Path) -> Result<(), Problem> {
        check_inside_root(path)?;
        let has_roots = !ROOTS.read().unwrap_or_else(PoisonError::into_inner).is_empty();
        let real = real_path(path).unwrap_or_default();
        if real.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".git")) {
            return Err(Problem::new(format!("`{}` is one of git's own files", path.display()), "name another file"));
        }
        if has_roots || real.starts_with(&self.0) {
            return Ok(());
        }
        Err(Problem::new(
            format!("`{}` leads outside the project, which is `{}`", path.display(), self.0.display()),
            "move the file into the project or, if you trust the project, give `--root` a folder that holds both",
        ))
    }
}

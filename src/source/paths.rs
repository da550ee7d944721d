//! Where a path really leads.

use std::io;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// An absolute path with no link and no `..` in it, which need not exist. `link_at` says where a link points.
pub(super) fn resolve(
    path: &Path,
    mut link_at: impl FnMut(&Path) -> io::Result<Option<PathBuf>>,
) -> io::Result<PathBuf> {
    let (mut real, mut rest, mut links) = (PathBuf::new(), std::path::absolute(Path::new(".").join(path))?, 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Ok(real) };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => match link_at(&real.join(name))? {
                Some(_) if links == MAX_LINKS => return Err(io::Error::other("its links go round in a circle")),
                Some(target) => (after, links) = (target.join(after), links + 1),
                None => real.push(name),
            },
        }
        rest = after;
    }
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    resolve(path, |path| Ok(path.read_link().ok()))
}

/// The way from a folder to a file, with `/` on every system. Neither need exist.
pub fn path_between(folder: &Path, file: &Path) -> String {
    // On Windows `canonicalize` adds a prefix that no other path has, so both ends go through `real_path`.
    let [folder, file] = [folder, file].map(|path| real_path(path).unwrap_or_else(|_| path.into()));
    let is_on_one_drive = folder.components().next() == file.components().next();
    let way = pathdiff::diff_paths(&file, &folder).filter(|_| is_on_one_drive).unwrap_or(file);
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

//! The files that paths on the command line stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::FileKind;
use crate::source::{Error, Errors, File, Result, check_inside_root, parse_toml};

/// Whether a TOML file in a folder is one of ours. One that is broken counts if it looks so, and is then reported.
fn has_format(path: &Path) -> bool {
    let looks_so =
        |text: &str| text.lines().any(|line| line.trim_start_matches(['\u{feff}', ' ', '"']).starts_with("format"));
    match File::read(path, None).and_then(|file| parse_toml(&file)) {
        Ok(root) => root.get("format").is_some(),
        Err(_) => {
            crate::source::read_bytes(path, None).map_or(true, |bytes| looks_so(&String::from_utf8_lossy(&bytes)))
        }
    }
}

/// A folder stands for every file of the wanted kinds under it, in order of name. Hidden folders are skipped.
pub fn discover(paths: &[PathBuf], wanted: &[FileKind]) -> Result<Vec<PathBuf>> {
    let noun = if let [only] = wanted { format!("{} file", only.name()) } else { "ashlab file".into() };
    let found = Errors::all(paths.iter().map(|path| {
        check_inside_root(path).map_err(|problem| problem.maybe_at(None))?;
        if !path.is_dir() {
            if wanted.contains(&FileKind::of(path)) {
                return Ok(vec![path.clone()]);
            }
            let cause = format!("`{}` is a {} file, by its name", path.display(), FileKind::of(path).name());
            return Err(Error::new(cause, format!("give a {noun}, or a folder")));
        }
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let file = entry
                .map_err(|error| Error::new(format!("cannot list a folder: {error}"), "check its permissions"))?
                .into_path();
            let is_toml =
                file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && file.is_file();
            if is_toml && wanted.contains(&FileKind::of(&file)) && has_format(&file) {
                files.push(file.strip_prefix(".").map_or(file.clone(), PathBuf::from));
            }
        }
        if files.is_empty() {
            let hint = "our files start with `format = 2`; `ashlab new` writes a project to start from";
            return Err(Error::new(format!("there is no {noun} under `{}`", path.display()), hint));
        }
        Ok(files)
    }))?;
    let mut seen = HashSet::new();
    Ok(found
        .into_iter()
        .flatten()
        .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())))
        .collect())
}

//! What the files of an output folder may be called.

use crate::render::{Figure, Format, Report};
use crate::source::{Error, Errors, Place, Result};
use std::collections::HashMap;
use std::path::Path;

pub const RESULTS: &str = "results.json";
pub const RUN: &str = "run.json";
const MAX_NAME_BYTES: usize = 200;

/// The manifest's path from the working folder or, if it is not under that, its file name.
pub fn manifest_name(path: &Path) -> String {
    let inside = || Some(path.canonicalize().ok()?.strip_prefix(Path::new(".").canonicalize().ok()?).ok()?.to_owned());
    let name = slashed(&inside().unwrap_or_else(|| path.file_name().unwrap_or_default().into()));
    if name.starts_with('-') { format!("./{name}") } else { name }
}

pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub fn stays_inside(file: &str) -> bool {
    let is_plain = |part: &str| !part.trim_matches(['.', ' ']).is_empty() && part.len() <= MAX_NAME_BYTES;
    file.split('/').all(is_plain) && !file.contains(|mark: char| mark.is_control() || "\\:*?\"<>|".contains(mark))
}

fn is_device_name(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    )
}

pub fn figure_file(id: &str, format: Format) -> Option<String> {
    Some(format!("{id}.{}", format.extension()?))
}

/// Refuses a file that would leave the output folder, or that would overwrite another on any system.
pub fn check_file_names(figures: &[Figure], reports: &[Report]) -> Result<()> {
    let of_figures = figures.iter().flat_map(|figure| {
        figure.formats.iter().filter_map(|format| Some((figure_file(&figure.id, *format)?, &figure.place, false)))
    });
    let mut taken: HashMap<String, Option<&Place>> = [RESULTS, RUN].map(|file| (file.into(), None)).into();
    let checks = reports.iter().map(|report| (report.file.clone(), &report.place, true)).chain(of_figures).map(
        |(file, place, may_nest)| {
            if !stays_inside(&file) || !may_nest && file.contains('/') {
                let hint = "use a plain name, with no `..`, no leading `/`, and none of \\ : * ? \" < > |";
                return Err(Error::at(place, format!("`{file}` cannot be a file inside the output folder"), hint));
            }
            if cfg!(windows) && file.split('/').any(is_device_name) {
                return Err(Error::at(place, format!("Windows keeps the name of `{file}` for a device"), "rename it"));
            }
            let folded = file.to_lowercase();
            let holds = |outer: &str, inner: &str| {
                inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            if let Some((_, other)) = taken.iter().find(|(other, _)| holds(other, &folded) || holds(&folded, other)) {
                let error = Error::at(place, format!("two outputs would be written to `{file}`"), "rename this one");
                return Err(other
                    .filter(|other| !other.span.is_empty())
                    .map_or(error.clone(), |other| error.also(other, "the other is here")));
            }
            taken.insert(folded, Some(place));
            Ok(())
        },
    );
    Errors::all(checks).map(drop)
}

//! The one place that writes files. An experiment's folder is replaced whole, or not at all.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;
use std::{fs, io};

use serde_json::{Value as Json, json};

use super::Experiment;
use crate::render::{Figure, Format, Report, Results};
use crate::source::{Error, Errors, FORMAT, Place, Result};

const RESULTS: &str = "results.json";
const RUN: &str = "run.json";
const MAX_NAME_BYTES: usize = 200;

/// The manifest's path from the working folder or, if it is not under that, its file name.
pub fn manifest_name(path: &Path) -> String {
    let inside = || Some(path.canonicalize().ok()?.strip_prefix(Path::new(".").canonicalize().ok()?).ok()?.to_owned());
    let name = slashed(&inside().unwrap_or_else(|| path.file_name().unwrap_or_default().into()));
    if name.starts_with('-') { format!("./{name}") } else { name }
}

fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn stays_inside(file: &str) -> bool {
    let is_plain = |part: &str| !part.trim_matches(['.', ' ']).is_empty() && part.len() <= MAX_NAME_BYTES;
    file.split('/').all(is_plain) && !file.contains(|mark: char| mark.is_control() || "\\:*?\"<>|".contains(mark))
}

fn figure_file(id: &str, format: Format) -> Option<String> {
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

fn disk_error(path: &Path, error: io::Error) -> Error {
    Error::failure(
        format!("cannot write `{}`: {error}", path.display()),
        "check the folder's permissions and the free space",
    )
}

/// Replaces one file, keeping its permissions, and following a link to it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut staged =
            tempfile::Builder::new().prefix(".ashlab-").make_in(folder, |path| fs::File::create_new(path))?;
        staged.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| disk_error(path, error))
}

/// An experiment's output folder, and what is to be in it.
pub struct Output {
    pub folder: PathBuf,
    manifest: PathBuf,
    /// What the last run wrote. Any other file there is the user's, and is kept.
    earlier: Vec<String>,
    files: BTreeMap<String, Vec<u8>>,
    started: Instant,
    /// The fights that were not in the cache.
    pub played: u64,
}

impl Output {
    /// Refuses a folder that holds another manifest's results.
    pub fn claim(out: &Path, experiment: &mut Experiment) -> Result<Output> {
        let folder = out.join(experiment.path.file_stem().unwrap_or_default());
        let manifest = experiment.path.canonicalize().unwrap_or_else(|_| experiment.path.clone());
        let read = |file: &str| {
            fs::read(folder.join(file))
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Json>(&bytes).ok())
                .unwrap_or_default()
        };
        let (results, run) = (read(RESULTS), read(RUN));
        let refuse =
            |cause: String| Err(Error::new(cause, "use another `--out`, rename the manifest, or delete that folder"));
        if results["format"].as_i64() > Some(FORMAT) {
            return refuse(format!("`{}` holds results of a newer format", folder.display()));
        }
        if let Some(name) = results["manifest"].as_str() {
            // `run.json` knows the very file. Without it, as in a fresh clone, the name has to do.
            let last_run = run["manifest"].as_str().and_then(|path| folder.join(path).canonicalize().ok());
            let fits_name = manifest.ends_with(name.trim_start_matches("./"));
            let other_exists = Path::new(name).canonicalize().is_ok_and(|other| other != manifest);
            if !last_run.map_or(name == experiment.name || fits_name && !other_exists, |last_run| last_run == manifest)
            {
                return refuse(format!(
                    "`{}` holds the results of a different manifest of the same stem, `{name}`",
                    folder.display()
                ));
            }
            // The same manifest keeps its name, from whichever folder it is run.
            if fits_name {
                experiment.name = name.into();
            }
        }
        let listed = results["files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .filter(|file| stays_inside(file));
        Ok(Output {
            earlier: listed.map(String::from).collect(),
            folder,
            manifest,
            files: BTreeMap::new(),
            started: Instant::now(),
            played: 0,
        })
    }

    pub fn start_clock(&mut self) {
        self.started = Instant::now();
    }

    pub fn render(&mut self, experiment: &Experiment, results: &Arc<Results>) -> Result<()> {
        let page = Report::built_in("figure.html", &experiment.grid.manifest.place)?;
        for figure in &results.figures {
            for (format, bytes) in &figure.bytes {
                let bytes = if *format == Format::Html { page.render(results, Some(figure))? } else { bytes.clone() };
                self.files.extend(figure_file(&figure.id, *format).map(|file| (file, bytes)));
            }
        }
        self.files.extend(Errors::all(
            experiment.reports.iter().map(|report| Ok((report.file.clone(), report.render(results, None)?))),
        )?);
        self.files.extend(results.strategies.iter().map(|(file, _, strategy)| (file.clone(), strategy.to_bytes())));
        self.files.insert(RESULTS.into(), crate::render::lay_out(&self.json(results)).into());
        Ok(())
    }

    /// `results.json`, which lists the files beside it.
    pub fn json(&self, results: &Results) -> Json {
        let mut json = results.to_json();
        json["files"] = self.files.keys().filter(|file| *file != RESULTS).map(String::as_str).collect();
        json
    }

    /// The files on disk that differ from what a run would leave.
    pub fn stale(&self) -> Vec<PathBuf> {
        let differs = self
            .files
            .iter()
            .filter(|(file, bytes)| fs::read(self.folder.join(file)).ok().as_ref() != Some(bytes))
            .map(|(file, _)| file);
        let left_over =
            self.earlier.iter().filter(|file| !self.files.contains_key(*file) && self.folder.join(file).exists());
        differs.chain(left_over).map(|file| self.folder.join(file)).collect()
    }

    pub fn write(&self) -> Result<()> {
        self.replace_folder().map_err(|error| disk_error(&self.folder, error))
    }

    fn replace_folder(&self) -> io::Result<()> {
        let out = self.folder.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(out)?;
        let target = self
            .folder
            .canonicalize()
            .or_else(|_| Ok::<_, io::Error>(out.canonicalize()?.join(self.folder.file_name().unwrap_or_default())))?;
        if target.exists() && !target.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let staging = tempfile::Builder::new().prefix(".ashlab-").tempdir_in(target.parent().unwrap_or(out))?;
        let new = staging.path().join("new");
        let run = json!({
            "ashlab": crate::simulate::ENGINE,
            "played": self.played,
            "manifest": pathdiff::diff_paths(&self.manifest, &target).unwrap_or_else(|| self.manifest.clone()).to_string_lossy(),
            "seconds": self.started.elapsed().as_secs_f64(),
            "threads": rayon::current_num_threads(),
        });
        let run = format!("{run:#}\n").into_bytes();
        for (file, bytes) in self.files.iter().map(|(file, bytes)| (file.as_str(), bytes)).chain([(RUN, &run)]) {
            let path = new.join(file);
            fs::create_dir_all(path.parent().unwrap_or(&new))?;
            fs::write(path, bytes)?;
        }
        if !target.exists() {
            return fs::rename(new, target);
        }
        self.carry_over(&target, &new)?;
        exchange(&new, &target)
    }

    /// Links the user's own files into the new folder.
    fn carry_over(&self, old: &Path, new: &Path) -> io::Result<()> {
        for entry in walkdir::WalkDir::new(old).min_depth(1) {
            let entry = entry?;
            let file = slashed(entry.path().strip_prefix(old).unwrap_or(entry.path()));
            let copy = new.join(entry.path().strip_prefix(old).unwrap_or(entry.path()));
            if !entry.file_type().is_dir() && !copy.is_file() && !self.earlier.contains(&file) {
                fs::create_dir_all(copy.parent().unwrap_or(new))?;
                fs::hard_link(entry.path(), &copy).or_else(|_| fs::copy(entry.path(), &copy).map(drop))?;
            }
        }
        Ok(())
    }
}

/// Puts `new` where `old` is: in one step where the system can, and otherwise in two.
fn exchange(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    if rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, old, rustix::fs::RenameFlags::EXCHANGE).is_ok()
    {
        return Ok(());
    }
    let aside = new.with_file_name("old");
    fs::rename(old, &aside)?;
    fs::rename(new, old).inspect_err(|_| _ = fs::rename(&aside, old))
}

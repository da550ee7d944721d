//! An experiment's output folder. Only the files that ashlab wrote there are ever touched.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::disk::{check_no_link, check_replaceable, folder_name, is_current, lock_folder, replace_files};
use super::file_names::{RESULTS, RUN, figure_file, slashed, stays_inside};
use super::{Experiment, Lab, Overrides};
use crate::render::{Format, Report, Results};
use crate::source::{Error, Errors, FORMAT, Result, is_same_file, path_between};

/// What a folder's `results.json` holds, if ashlab wrote it.
fn stored_results(folder: &Path) -> Option<Json> {
    let is_ours = |json: &Json| json["format"].is_i64() && json["manifest"].is_string() && json["files"].is_array();
    stored(folder, RESULTS).filter(|json| is_ours(json) || json["format"].as_i64() > Some(FORMAT))
}

fn stored(folder: &Path, file: &str) -> Option<Json> {
    check_no_link(folder, Path::new(file)).ok()?;
    serde_json::from_slice(&fs::read(folder.join(file)).ok()?).ok()
}

/// What the last run wrote. Any other file there is the user's.
fn written_earlier(folder: &Path) -> Vec<String> {
    let Some(results) = stored_results(folder) else { return Vec::new() };
    let listed = results["files"].as_array().into_iter().flatten().filter_map(Json::as_str).chain([RESULTS, RUN]);
    let is_there = |file: &&str| {
        stays_inside(file) && check_no_link(folder, Path::new(file)).is_ok() && folder.join(file).is_file()
    };
    listed.filter(is_there).map(String::from).collect()
}

/// An experiment's output folder, and what is to be in it.
pub struct Output {
    pub folder: PathBuf,
    manifest: PathBuf,
    files: BTreeMap<String, Vec<u8>>,
    started: Instant,
    /// The fights that were not in the cache.
    pub played: u64,
}

impl Output {
    /// Refuses a folder that is a link, or that holds the results of another manifest.
    pub fn claim(out: &Path, experiment: &mut Experiment) -> Result<Output> {
        let stem = folder_name(&experiment.path)?;
        check_no_link(out, stem)?;
        let folder = out.join(stem);
        let manifest = experiment.path.canonicalize().unwrap_or_else(|_| experiment.path.clone());
        let (results, run) = (stored_results(&folder).unwrap_or_default(), stored(&folder, RUN).unwrap_or_default());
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
        Ok(Output {
            folder,
            manifest: experiment.path.clone(),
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
        json!(results.stored(self.files.keys().filter(|file| *file != RESULTS).map(String::as_str).collect()))
    }

    /// The last run's files that this one does not write.
    fn outdated(&self) -> Vec<PathBuf> {
        let earlier = written_earlier(&self.folder).into_iter();
        earlier
            .filter(|file| file != RUN && !self.files.contains_key(file))
            .map(|file| self.folder.join(file))
            .collect()
    }

    /// The files on disk that differ from what a run would leave.
    pub fn stale(&self) -> Vec<PathBuf> {
        let files = self.files.iter().map(|(file, bytes)| (self.folder.join(file), bytes));
        files.filter(|(path, bytes)| !is_current(path, bytes)).map(|(path, _)| path).chain(self.outdated()).collect()
    }

    /// Refuses to write through a link, or over a file of the user's.
    pub fn check_writable(&self) -> Result<()> {
        let _alone = self.lock()?;
        self.check_each_file()
    }

    /// Two runs at once take turns, so that the folder is wholly one's.
    fn lock(&self) -> Result<fs::File> {
        lock_folder(&Path::new(".").join(self.folder.parent().unwrap_or(&self.folder)))
    }

    fn check_each_file(&self) -> Result<()> {
        let earlier = written_earlier(&self.folder);
        // Where the list of files is lost or damaged, `run.json` still shows whose folder this is.
        let has_lost_its_list = stored(&self.folder, RESULTS).is_none()
            && stored(&self.folder, RUN).is_some_and(|run| run["ashlab"].is_string() && run["manifest"].is_string());
        // Some systems take two names that differ in case for one file.
        let is_same = |ours: &String, file: &Path| {
            ours.to_lowercase() == slashed(file).to_lowercase()
                && is_same_file(&self.folder.join(ours), &self.folder.join(file))
        };
        let is_ours = |file: &Path| has_lost_its_list || earlier.iter().any(|ours| is_same(ours, file));
        let check = |file: &Path| {
            check_no_link(&self.folder, file)?;
            let mut in_the_way = file.ancestors().filter(|step| *step == file || self.folder.join(step).is_file());
            in_the_way.try_for_each(|step| check_replaceable(&self.folder.join(step), || is_ours(step)))
        };
        Errors::all(self.files.keys().map(String::as_str).chain([RUN]).map(Path::new).map(check)).map(drop)
    }

    pub fn write(&self) -> Result<()> {
        let _alone = self.lock()?;
        self.check_each_file()?;
        let folder = crate::source::real_path(&self.folder).unwrap_or_else(|_| self.folder.clone());
        let run = json!({
            "ashlab": crate::simulate::ENGINE,
            "played": self.played,
            "manifest": path_between(&folder, &self.manifest),
            "seconds": self.started.elapsed().as_secs_f64(),
            "threads": rayon::current_num_threads(),
        });
        let run = format!("{run:#}\n");
        let mut files: Vec<_> = self.files.iter().map(|(file, bytes)| (self.folder.join(file), &bytes[..])).collect();
        files.push((self.folder.join(RUN), run.as_bytes()));
        // The list of files goes first, so that even after a power cut none of them passes for the user's.
        files.sort_by_key(|(path, _)| *path != self.folder.join(RESULTS));
        let outdated = self.outdated();
        let in_folder = format!("this run cannot write `{}`", self.folder.display());
        replace_files(&files, &outdated, folder.parent()).map_err(|error| error.context(in_folder))?;
        for path in &outdated {
            let mut above = path.ancestors().skip(1).take_while(|above| *above != self.folder);
            _ = above.try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

impl Lab {
    /// Runs a manifest on all cores, writes its output to `out/<its stem>/`, and gives its `results.json`.
    pub fn run(&self, manifest: impl AsRef<Path>, out: impl AsRef<Path>) -> Result<serde_json::Value> {
        let (manifest, out) = (manifest.as_ref(), out.as_ref());
        Lab::on_threads(0, || {
            let mut experiment = Experiment::load(self, manifest, &Overrides::default())?;
            let mut output = Output::claim(out, &mut experiment)?;
            let results = experiment.run(crate::simulate::SILENT)?;
            output.played = results.fights;
            output.render(&experiment, &results)?;
            output.write().map(|()| output.json(&results))
        })
    }
}

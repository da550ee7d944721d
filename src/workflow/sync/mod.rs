//! Fills the marked regions of a user's Markdown, LaTeX or Typst, and leaves every other byte alone.

mod regions;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::experiment::disk::{check_no_link, check_replaceable, folder_name};
use crate::experiment::{Experiment, Lab, Overrides};
use crate::render::{Format, Results, SVG_START, escape};
use crate::simulate::Progress;
use crate::source::{Error, Errors, File, Node, Problem, Result, read_bytes};
use regions::{Region, regions};

/// The hidden metric that a marker's formula becomes.
fn metric_for(formula: &str) -> String {
    format!("_sync_{:x}", crate::game::hash_text(formula))
}

/// With a margin on each line but the first. The last line is that of the closing marker.
fn indented(content: &str, margin: &str) -> String {
    let mut lines = content.split('\n').peekable();
    let mut text = lines.next().unwrap_or_default().to_owned();
    while let Some(line) = lines.next() {
        let is_blank = line.is_empty() && lines.peek().is_some();
        text.extend(["\n", if is_blank { margin.trim_end() } else { margin }, line]);
    }
    text
}

/// What the documents and their pictures should hold.
#[derive(Default)]
pub struct Synced {
    overrides: Overrides,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// Those that would replace a file of the user's.
    pub foreign_pictures: Errors,
    pub results: HashMap<PathBuf, Arc<Results>>,
}

/// `figures` is the folder for pictures, from each document's own.
pub fn sync(
    lab: &Lab,
    overrides: &Overrides,
    documents: &[PathBuf],
    figures: &str,
    progress: Progress,
) -> Result<Synced> {
    let mut synced = Synced { overrides: overrides.clone(), ..Synced::default() };
    Errors::all(documents.iter().map(|document| synced.fill(lab, document, figures, progress)))?;
    Ok(synced)
}

impl Synced {
    fn fill(&mut self, lab: &Lab, document: &Path, figures: &str, progress: Progress) -> Result<()> {
        let file = File::read_exactly(document)?;
        let format = Some(Format::of_file(&document.to_string_lossy()))
            .filter(|format| matches!(format, Format::Latex | Format::Typst));
        let format = format.unwrap_or(Format::Markdown);
        let regions = regions(&file, format)?;
        let content = |region| {
            self.results_for(lab, region, &regions, progress)
                .and_then(|results| self.content(&results, region, format, figures))
        };
        let contents = Errors::all(regions.iter().map(content))?;
        let mut text = file.text.clone();
        for (region, content) in regions.iter().zip(contents).rev() {
            let content = if format == Format::Markdown { indented(&content, &region.margin()) } else { content };
            let ends_in_crlf = file.text[region.content.start..]
                .split_once('\n')
                .map_or(file.text.contains('\r'), |(line, _)| line.ends_with('\r'));
            text.replace_range(
                region.content.clone(),
                &if ends_in_crlf { content.replace('\n', "\r\n") } else { content },
            );
        }
        self.files.insert(document.into(), text.into());
        Ok(())
    }

    /// Runs a region's manifest, with the formulas of all the regions that name it, unless an earlier run will do.
    fn results_for(&mut self, lab: &Lab, region: &Region, all: &[Region], progress: Progress) -> Result<Arc<Results>> {
        let (path, marker) = (region.marker.resolve(&region.manifest), &region.marker);
        marker.check_reach(&path)?;
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        let has_it = |results: &&Arc<Results>| {
            results.figures.iter().any(|figure| figure.id == region.name)
                || [&region.name, &metric_for(&region.name)].iter().any(|id| results.metrics.contains_key(*id))
        };
        if let Some(results) = self.results.get(&key).filter(has_it) {
            return Ok(results.clone());
        }
        let plain = Experiment::load(lab, &path, &self.overrides).map_err(|error| error.or_at(marker))?;
        let mut loaded = plain.loaded.clone();
        // A single word may yet be the id of a figure that only the run makes.
        let is_formula = |name: &String| {
            !plain.has_output(name)
                && (name.contains('.') || !name.chars().all(|mark| mark.is_alphanumeric() || "_-".contains(mark)))
        };
        for Region { name, marker, .. } in
            all.iter().filter(|other| other.manifest == region.manifest && is_formula(&other.name))
        {
            let mut metrics =
                loaded.manifest.get("metrics").cloned().unwrap_or_else(|| Node::new_table(Default::default(), marker));
            metrics.insert(&metric_for(name), Node::new_text(name, marker));
            loaded.manifest.insert("metrics", metrics);
        }
        let experiment = if loaded.manifest == plain.loaded.manifest {
            plain
        } else {
            Experiment::of(lab, &path, loaded, &self.overrides)?
        };
        let results = experiment.run(progress)?;
        self.results.insert(key, results.clone());
        Ok(results)
    }

    fn content(
        &mut self,
        results: &Results,
        Region { manifest, name, marker, content }: &Region,
        format: Format,
        figures: &str,
    ) -> Result<String> {
        let (path, is_markdown) = (marker.resolve(manifest), format == Format::Markdown);
        let Some(figure) = results.figures.iter().find(|figure| figure.id == *name) else {
            if let Some((array, _)) =
                results.metrics.get(&metric_for(name)).filter(|(array, _)| !array.shape.axes.is_empty())
            {
                let cause = format!("this has a value for each {}", array.shape.names().join(" and "));
                return Err(Error::at(marker, cause, "pick a label with `[d = ...]`, or reduce over it"));
            }
            let known = results
                .figures
                .iter()
                .map(|figure| &figure.id)
                .chain(results.metrics.keys().filter(|id| results.scalar(id).is_some()));
            let value = results
                .scalar(name)
                .or_else(|| results.scalar(&metric_for(name)))
                .ok_or_else(|| Problem::unknown("figure or single-valued metric", name, known).at(marker))?;
            let value = escape(&value, format);
            if !is_markdown {
                return Ok(value + "\n");
            }
            return Ok(if marker.file.text[content.clone()].contains('\n') { format!("\n{value}\n") } else { value });
        };
        let stem = folder_name(&path).map_err(|error| error.or_at(marker))?;
        let folder = format!("{}/{}/", figures.trim_end_matches('/'), stem.display());
        let hint = if format == Format::Latex { "give a chart `png = true`" } else { "pick another" };
        let text = figure
            .embedded(format, &folder)
            .ok_or_else(|| Error::at(marker, "this figure cannot be put in this kind of file", hint))?;
        if let Some((extension, bytes)) = figure.picture_for(format) {
            let (pictures, picture) = (marker.resolve(figures), stem.join(format!("{name}.{extension}")));
            check_no_link(&pictures, &picture).map_err(|error| error.or_at(marker))?;
            let (file, bytes) = (pictures.join(picture), bytes.to_vec());
            let is_ours = || {
                let link = text.rsplit_once("](").map_or(&*text, |(_, link)| link);
                marker.file.text[content.clone()].contains(link)
                    || read_bytes(&file, None).is_ok_and(|old| old == bytes || old.starts_with(SVG_START.as_bytes()))
            };
            self.foreign_pictures.keep(check_replaceable(&file, is_ours).map_err(|error| error.or_at(marker)));
            if self.files.insert(file, bytes.clone()).is_some_and(|other| other != bytes) {
                return Err(Error::at(
                    marker,
                    "another manifest of the same stem has a picture of this name",
                    "rename one of them",
                ));
            }
        }
        Ok(if is_markdown { format!("\n\n{text}\n\n") } else { text + "\n" })
    }
}

//! Fills the marked regions of a user's Markdown, and leaves every other byte alone.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::experiment::{Experiment, Lab, Overrides};
use crate::render::{Format, Results, escape};
use crate::source::{Error, Errors, File, Place, Problem, Result, read_bytes};

struct Region {
    manifest: String,
    name: String,
    marker: Place,
    content: Range<usize>,
}

/// What the documents and their pictures should hold.
#[derive(Default)]
pub struct Synced {
    overrides: Overrides,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    pub results: HashMap<PathBuf, Arc<Results>>,
}

/// `figures` is the folder for pictures, from each document's own.
pub fn sync(lab: &Lab, overrides: &Overrides, documents: &[PathBuf], figures: &str) -> Result<Synced> {
    let mut synced = Synced { overrides: overrides.clone(), ..Synced::default() };
    Errors::all(documents.iter().map(|document| synced.fill(lab, document, figures)))?;
    Ok(synced)
}

impl Synced {
    fn fill(&mut self, lab: &Lab, document: &Path, figures: &str) -> Result<()> {
        let text = String::from_utf8(read_bytes(document, None)?);
        let file = File::new(
            document,
            text.map_err(|_| Error::new(format!("`{}` is not UTF-8", document.display()), "save it as UTF-8"))?,
        );
        let regions = regions(&file)?;
        let contents = Errors::all(regions.iter().map(|region| self.content(lab, region, figures)))?;
        let mut text = file.text.clone();
        for (region, content) in regions.iter().zip(contents).rev() {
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

    fn content(
        &mut self,
        lab: &Lab,
        Region { manifest, name, marker, content }: &Region,
        figures: &str,
    ) -> Result<String> {
        let path = marker.resolve(manifest);
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        if !self.results.contains_key(&key) {
            let experiment = Experiment::load(lab, &path, &self.overrides).map_err(|error| error.or_at(marker))?;
            self.results.insert(key.clone(), experiment.run(crate::simulate::SILENT)?);
        }
        let results = &self.results[&key];
        let Some(figure) = results.figures.iter().find(|figure| figure.id == *name) else {
            let known = results
                .figures
                .iter()
                .map(|figure| &figure.id)
                .chain(results.metrics.keys().filter(|id| results.scalar(id).is_some()));
            let value = results
                .scalar(name)
                .ok_or_else(|| Problem::unknown("figure or single-valued metric", name, known).at(marker))?;
            let value = escape(&value, Format::Markdown);
            return Ok(if marker.file.text[content.clone()].contains('\n') { format!("\n{value}\n") } else { value });
        };
        let folder =
            format!("{}/{}/", figures.trim_end_matches('/'), path.file_stem().unwrap_or_default().to_string_lossy());
        if let (None, Some(svg)) = (figure.text(Format::Markdown), figure.text(Format::Svg)) {
            let (file, bytes) = (marker.resolve(&format!("{folder}{name}.svg")), (svg + "\n").into_bytes());
            if self.files.insert(file, bytes.clone()).is_some_and(|other| other != bytes) {
                return Err(Error::at(
                    marker,
                    "another manifest of the same stem has a picture of this name",
                    "rename one of them",
                ));
            }
        }
        let markdown = figure.embedded(Format::Markdown, &folder);
        Ok(format!(
            "\n\n{}\n\n",
            markdown.ok_or_else(|| Error::at(marker, "this figure cannot be put in Markdown", "pick another"))?
        ))
    }
}

/// The HTML comments of a document, leaving out those that are shown as code.
fn comments(text: &str) -> Vec<(Range<usize>, &str)> {
    let (mut found, mut fence, mut start) = (Vec::new(), None::<&str>, 0);
    for line in text.split_inclusive('\n') {
        let (offset, bare) = (start, line.trim_start_matches([' ', '>', '\u{feff}']));
        start += line.len();
        let run = |mark: char| &bare[..bare.len() - bare.trim_start_matches(mark).len()];
        let marks =
            [run('`'), run('~')].into_iter().find(|marks| marks.len() >= 3 && !bare[marks.len()..].contains('`'));
        match (fence, marks) {
            (Some(open), Some(close)) if close.starts_with(open) && bare.trim_end() == close => fence = None,
            (None, Some(_)) => fence = marks,
            _ => {}
        }
        let mut at = 0;
        while let Some(next) = line[at..].find(['`', '<', '\\']).filter(|_| fence.is_none() && marks.is_none()) {
            at += next;
            let rest = &line[at..];
            let ticks = &rest[..rest.len() - rest.trim_start_matches('`').len()];
            at += match rest.strip_prefix("<!--").and_then(|inner| inner.split_once("-->")) {
                Some((inner, _)) => {
                    found.push((offset + at..offset + at + inner.len() + 7, inner.trim()));
                    inner.len() + 7
                }
                None if ticks.is_empty() => 1 + usize::from(rest.starts_with("\\`")),
                None => ticks.len() + rest[ticks.len()..].find(ticks).map_or(0, |inner| inner + ticks.len()),
            };
        }
    }
    found
}

fn regions(file: &Arc<File>) -> Result<Vec<Region>> {
    const FORM: &str = "write `<!-- ashlab: MANIFEST NAME -->`, and later `<!-- /ashlab -->`";
    let (mut regions, mut open) = (Vec::new(), None::<Region>);
    let unclosed = |region: &Region| Error::at(&region.marker, "this region is never closed", FORM);
    for (span, inner) in comments(&file.text) {
        let marker = Place::new(file, span.clone());
        if let Some(words) = inner.strip_prefix("ashlab:").or(inner.strip_prefix("ashlab：")) {
            open.as_ref().map_or(Ok(()), |region| Err(unclosed(region)))?;
            let (manifest, name) = words
                .trim()
                .rsplit_once(char::is_whitespace)
                .ok_or_else(|| Error::at(&marker, "this marker needs a manifest and a name", FORM))?;
            open = Some(Region {
                manifest: manifest.trim().trim_matches('"').into(),
                name: name.into(),
                marker,
                content: span.end..span.end,
            });
        } else if inner == "/ashlab" {
            let region = open.take().ok_or_else(|| Error::at(&marker, "no region is open here", FORM))?;
            regions.push(Region { content: region.content.start..span.start, ..region });
        }
    }
    open.map_or(Ok(regions), |region| Err(unclosed(&region)))
}

//! Fills the marked regions of a user's Markdown, and leaves every other byte alone.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pulldown_cmark::{Event, Parser, Tag};

use crate::experiment::disk::{check_no_link, check_replaceable, folder_name};
use crate::experiment::{Experiment, Lab, Overrides};
use crate::render::{Format, Results, SVG_START, escape};
use crate::simulate::Progress;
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
        let text = String::from_utf8(read_bytes(document, None)?);
        let file = File::new(
            document,
            text.map_err(|_| Error::new(format!("`{}` is not UTF-8", document.display()), "save it as UTF-8"))?,
        );
        let regions = regions(&file)?;
        let contents = Errors::all(regions.iter().map(|region| self.content(lab, region, figures, progress)))?;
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
        progress: Progress,
    ) -> Result<String> {
        let path = marker.resolve(manifest);
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        if !self.results.contains_key(&key) {
            let experiment = Experiment::load(lab, &path, &self.overrides).map_err(|error| error.or_at(marker))?;
            self.results.insert(key.clone(), experiment.run(progress)?);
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
        let stem = folder_name(&path).map_err(|error| error.or_at(marker))?;
        let folder = format!("{}/{}/", figures.trim_end_matches('/'), stem.display());
        let markdown = figure.embedded(Format::Markdown, &folder);
        let markdown =
            markdown.ok_or_else(|| Error::at(marker, "this figure cannot be put in Markdown", "pick another"))?;
        if let (None, Some(svg)) = (figure.text(Format::Markdown), figure.text(Format::Svg)) {
            let (pictures, picture) = (marker.resolve(figures), stem.join(format!("{name}.svg")));
            check_no_link(&pictures, &picture).map_err(|error| error.or_at(marker))?;
            let (file, bytes) = (pictures.join(picture), (svg + "\n").into_bytes());
            let is_ours = || {
                let link = markdown.rsplit_once("](").map_or(&*markdown, |(_, link)| link);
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
        Ok(format!("\n\n{markdown}\n\n"))
    }
}

/// The HTML comments of a document, each with what it says. What CommonMark shows as code is no HTML.
fn comments(text: &str) -> Vec<(Range<usize>, &str)> {
    let body = text.trim_start_matches('\u{feff}');
    let (mut found, body_start) = (Vec::new(), text.len() - body.len());
    for (event, html) in Parser::new(body).into_offset_iter() {
        if !matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)) {
            continue;
        }
        let (mut at, end) = (body_start + html.start, body_start + html.end);
        while let Some((before, rest)) = text[at..end].split_once("<!--")
            && let Some((inner, after)) = rest.split_once("-->")
        {
            found.push((at + before.len()..end - after.len(), inner.trim()));
            at = end - after.len();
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

//! The markers in a document, and what lies between them.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::render::Format;
use crate::source::{Error, File, Place, Result};

pub struct Region {
    pub manifest: String,
    /// A figure's id, or a formula.
    pub name: String,
    pub marker: Place,
    pub content: Range<usize>,
}

impl Region {
    /// What starts a new line inside the quotes, list items and footnote that the region is in.
    /// After `> 1. <!-- ashlab` it is `>` and four spaces.
    pub fn margin(&self) -> String {
        let before = &self.marker.file.text[..self.marker.span.start];
        let mut rest = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let mut margin = String::new();
        loop {
            let text = rest.trim_start_matches([' ', '\t', '>']);
            margin += &rest[..rest.len() - text.len()];
            let Some((word, _)) = text.split_once([' ', '\t']) else { return margin };
            let is_number = word.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
            if is_number || matches!(word, "-" | "+" | "*") {
                margin += &" ".repeat(word.len());
            } else if word.starts_with("[^") && word.ends_with("]:") {
                margin += "   ";
            } else {
                return margin;
            }
            rest = &text[word.len()..];
        }
    }
}

/// In LaTeX and Typst a marker stands alone on a comment's line, all of which it takes up.
fn commented_lines<'a>(text: &'a str, comment: &str) -> Vec<(Range<usize>, &'a str)> {
    let mut at = 0;
    let marker = |line: &'a str| {
        at += line.len();
        let inner = line
            .trim_start_matches('\u{feff}')
            .trim()
            .strip_prefix(comment)?
            .trim_start()
            .strip_prefix("<!--")?
            .strip_suffix("-->")?;
        Some((at - line.len()..at, inner.trim()))
    };
    text.split_inclusive('\n').filter_map(marker).collect()
}

/// The HTML comments of a document, each with what it says. What CommonMark shows as code is no HTML.
fn comments(text: &str) -> Vec<(Range<usize>, &str)> {
    let body = text.trim_start_matches('\u{feff}');
    let (mut found, body_start) = (Vec::new(), text.len() - body.len());
    for (event, html) in Parser::new_ext(body, Options::ENABLE_FOOTNOTES).into_offset_iter() {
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

pub fn regions(file: &Arc<File>, format: Format) -> Result<Vec<Region>> {
    const FORM: &str = "write `<!-- ashlab: MANIFEST NAME -->`, and later `<!-- /ashlab -->`";
    let (mut regions, mut open) = (Vec::new(), None::<Region>);
    let unclosed = |region: &Region| Error::at(&region.marker, "this region is never closed", FORM);
    let markers = match format {
        Format::Latex => commented_lines(&file.text, "%"),
        Format::Typst => commented_lines(&file.text, "//"),
        _ => comments(&file.text),
    };
    for (span, inner) in markers {
        let marker = Place::new(file, span.clone());
        if let Some(words) = inner.strip_prefix("ashlab:").or(inner.strip_prefix("ashlab：")) {
            open.as_ref().map_or(Ok(()), |region| Err(unclosed(region)))?;
            let words = words.trim();
            let after_manifest =
                [".toml ", ".toml\" "].iter().find_map(|end| Some(words.split_at(words.find(end)? + end.len())));
            let (manifest, name) = after_manifest
                .or(words.rsplit_once(char::is_whitespace))
                .ok_or_else(|| Error::at(&marker, "this marker needs a manifest and a name", FORM))?;
            open = Some(Region {
                manifest: manifest.trim().trim_matches('"').into(),
                name: name.trim().into(),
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

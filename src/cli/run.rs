//! `ashlab run`. Every manifest is checked, run and rendered before any file is written.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::arguments::RunFlags;
use super::progress::Bar;
use super::{Passed, print, remark};
use crate::experiment::{Experiment, FileKind, Lab, Output, Overrides, discover};
use crate::render::{Finding, Format, Results, Severity, escape};
use crate::source::{Error, Errors, Result};

const MAX_PRINTED_FINDINGS: usize = 30;

pub fn run(lab: &Lab, paths: &[PathBuf], arguments: &RunFlags, base: &Overrides) -> Result<Passed> {
    run_in_steps(lab, paths, arguments, base, false).map(|(passed, _)| passed)
}

/// An audit `writes_partial` reports as soon as it has weighed the cards once.
pub fn run_in_steps(
    lab: &Lab,
    paths: &[PathBuf],
    arguments: &RunFlags,
    base: &Overrides,
    writes_partial: bool,
) -> Result<(Passed, Vec<Arc<Results>>)> {
    let overrides = arguments.on(base)?;
    let paths = discover(paths, &[FileKind::Manifest])?;
    let mut experiments =
        Bar::during(|_| Errors::all(paths.iter().map(|path| Experiment::load(lab, path, &overrides))))?;
    overrides.check_used(&experiments)?;
    if arguments.dry_run {
        for experiment in &experiments {
            let ((cells, fights), path) = (experiment.size(), experiment.path.to_string_lossy());
            print(if arguments.json {
                json!({ "manifest": path, "cells": cells, "fights": fights }).to_string()
            } else {
                format!("{path}: {cells} cells, {fights} fights")
            });
        }
        return Ok((true, Vec::new()));
    }
    let mut stems = HashMap::new();
    for path in &paths {
        if let Some(other) = stems.insert(path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase(), path) {
            let cause = format!(
                "`{}` and `{}` have the same stem, so they would share an output folder",
                other.display(),
                path.display()
            );
            return Err(Error::new(cause, "rename one, or run them with different `--out`"));
        }
    }
    let mut outputs = Errors::all(experiments.iter_mut().map(|experiment| Output::claim(&arguments.out, experiment)))?;

    let bar = Bar::new(experiments.iter().map(Experiment::planned_fights).sum());
    let finished = experiments.iter().zip(&mut outputs).map(|(experiment, output)| {
        bar.name(&experiment.path);
        output.start_clock();
        if writes_partial {
            output.render(experiment, &experiment.run_hurried()?)?;
            output.check_writable().and_then(|()| output.write())?;
            bar.remark(format!("wrote a partial {}", output.folder.join("report.html").display()));
        }
        let results = experiment.run(&|fights| bar.advance(fights))?;
        output.played = overrides.cache.as_ref().map_or(results.fights, |cache| cache.take_played());
        output.render(experiment, &results).map(|()| results)
    });
    let finished = finished.collect::<Result<Vec<_>>>();
    drop(bar);
    overrides
        .cache
        .iter()
        .flat_map(|cache| cache.failure())
        .for_each(|cause| remark(format!("warning: {cause}; the run went on without its cache")));

    let (finished, mut passed) = (finished?, true);
    if !arguments.check {
        Errors::all(outputs.iter().map(Output::check_writable))?;
    }
    for (results, output) in finished.iter().zip(&outputs) {
        let stale = if arguments.check { output.stale() } else { output.write().map(|()| Vec::new())? };
        if arguments.json {
            print(output.json(results));
            remarks(results).iter().for_each(remark);
        } else if !arguments.check || results.has_hard_finding() {
            print(summary(results));
        }
        stale.iter().for_each(|file| remark(format!("stale: {}", file.display())));
        match (arguments.check, stale.is_empty()) {
            (false, _) => remark(format!("wrote {}", output.folder.join("report.html").display())),
            (true, true) => remark(format!("up to date: {}", output.folder.display())),
            (true, false) => remark("hint: run the same command without `--check`"),
        }
        passed &= stale.is_empty() && !results.has_hard_finding();
    }
    Ok((passed, finished))
}

pub fn findings(results: &Results) -> Vec<String> {
    let mut shown = results.ranked_findings();
    shown.truncate(MAX_PRINTED_FINDINGS);
    let all: usize = results.findings.iter().map(|finding| 1 + finding.more.unwrap_or(0)).sum();
    let more = (all > shown.len()).then(|| format!("and {} more findings", all - shown.len()));
    shown.into_iter().map(finding_line).chain(more).collect()
}

fn finding_line(finding: &Finding) -> String {
    let Finding { id, message, at, .. } = finding;
    let severity = if finding.severity == Severity::Hard { "FAIL" } else { "warn" };
    let line = match finding.rank {
        Some(rank) if at.len() < 2 => format!("{rank}. {id}: {message}"),
        _ if at.is_empty() => format!("{severity} {id}: {message}"),
        _ => format!("{severity} {id}: {message} ({})", finding.cell()),
    };
    escape(&line, Format::Text)
}

/// The first table. Where the manifest chose none, a few short ones follow it.
fn main_tables(results: &Results) -> String {
    const MAX_MORE: usize = 3;
    const MAX_LINES: usize = 16;
    let mut tables = results.figures.iter().filter_map(|figure| Some((&figure.title, figure.text(Format::Text)?)));
    let first = tables.next().map(|(_, table)| table);
    let short = tables.filter(|(_, table)| results.has_default_figures && table.lines().count() <= MAX_LINES);
    let more = short.take(MAX_MORE).map(|(title, table)| format!("{}\n{table}", escape(title, Format::Text)));
    first.into_iter().chain(more).collect::<Vec<_>>().join("\n\n")
}

/// The findings and the notes.
fn remarks(results: &Results) -> Vec<String> {
    let notes = results.shown_notes().into_iter().map(|note| format!("note: {}", escape(&note, Format::Text)));
    let all_clear = (results.is_review && results.findings.is_empty()).then(|| results.lang.word("no_problems").into());
    findings(results).into_iter().chain(all_clear).chain(notes).collect()
}

fn summary(results: &Results) -> String {
    let title = format!("== {}", escape(&results.title, Format::Text));
    let parts = [title, main_tables(results), remarks(results).join("\n")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

//! What an experiment's audit metrics have found, as findings, replays and notes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexSet;

use super::Experiment;
use super::threshold::labels_at;
use crate::array::Position;
use crate::audit::{Advice, Discovery, Filed, Mend, Shown, Words};
use crate::render::{Change, Finding, Fix, Results, Severity, Size, Suggestion, excerpt, for_shell, outline, steps};
use crate::simulate::SILENT;
use crate::source::{Error, Result, dotted_path};

impl Experiment {
    /// From the one that matters most, each with the game that shows it.
    fn ranked<T>(&self, make: impl Fn(usize, Finding, Option<(&Shown, &Position)>) -> T) -> Vec<T> {
        let reviews = self.notebook.reviews();
        let all = reviews
            .values()
            .flat_map(|filed| filed.discoveries.iter().map(move |(found, shown)| (filed, found, shown)));
        let mut all = Vec::from_iter(all.map(|(filed, found, shown)| {
            (found.weight, self.finding(filed, found), shown.as_ref().map(|shown| (shown, &filed.cell)))
        }));
        all.sort_by(|one, other| other.0.total_cmp(&one.0));
        // Every method says why the game cannot be judged.
        let mut seen = IndexSet::new();
        all.retain(|(_, finding, _)| seen.insert((finding.cell(), finding.message.clone())));
        all.into_iter()
            .zip(1..)
            .map(|((_, finding, shown), rank)| make(rank, Finding { rank: Some(rank), ..finding }, shown))
            .collect()
    }

    fn finding(&self, filed: &Filed, found: &Discovery) -> Finding {
        let mut at = labels_at(&self.names.store.space.only(filed.dims), &filed.cell);
        at.extend(found.at.iter().map(|(dimension, label)| (dimension.clone(), label.as_str().into())));
        let rounded = |number: f64| (number * 1e6).round() / 1e6;
        let fix = found.advice.as_ref().map(|Advice { mend, upgrades, summary }| {
            let number = |mend: &Mend| Change { path: dotted_path(&mend.path), from: mend.from, to: mend.to };
            let (change, upgrades) = (number(mend), Vec::from_iter(upgrades.iter().map(number)));
            let flags = [&change].into_iter().chain(&upgrades).map(|it| format!("--set {}", for_shell(&it.setting())));
            Fix { flag: Vec::from_iter(flags).join(" "), summary: self.lang.say(summary), change, upgrades }
        });
        let advice = fix.as_ref().map(|fix| self.lang.phrase("audit_mend", &[&fix.summary, &fix.flag]));
        let (first, rest) = found.sentences.split_at(1);
        let sentences = first.iter().chain(&found.sureness).chain(rest).cloned().chain(advice.map(Words::Text));
        Finding {
            size: found.size.map(|it| Size {
                value: rounded(it.mean),
                low: rounded(it.low()),
                high: rounded(it.high()),
                games: it.games,
            }),
            fix,
            inconclusive: found.is_inconclusive,
            ..Finding::new(found.id, Severity::Soft, at, self.lang.sentences(&Vec::from_iter(sentences)))
        }
    }

    pub(super) fn reviewed_findings(&self) -> Vec<Finding> {
        self.ranked(|_, finding, _| finding)
    }

    /// The game of the finding with this rank, and its cell, once the metrics have been computed.
    pub fn shown_finding(&self, wanted: usize) -> Result<(Shown, Position)> {
        let found =
            self.ranked(|rank, _, shown| shown.filter(|_| rank == wanted).map(|(it, cell)| (it.clone(), *cell)));
        let none = || Error::new(format!("no audit finding {wanted} has a replay"), "the report numbers those that do");
        found.into_iter().flatten().next().ok_or_else(none)
    }

    /// A first report of an audit, which says that it is partial. What it plays is not played again.
    pub fn run_hurried(&self) -> Result<Arc<Results>> {
        self.notebook.is_hurried.store(true, Ordering::Relaxed);
        let results = self.run(SILENT);
        self.notebook.is_hurried.store(false, Ordering::Relaxed);
        results
    }

    pub(super) fn add_reviews(&self, results: &mut Results) {
        let suggestion = |rank: usize, finding: Finding, shown: Option<(&Shown, &Position)>| {
            let mut words =
                vec!["ashlab".into(), "replay".into(), self.name.clone(), "--finding".into(), rank.to_string()];
            words.extend(self.overrides.words());
            let (shown, cell) = shown?;
            let wording = self.wording(cell);
            Some(Suggestion {
                why: self.lang.say(&shown.caption),
                at: finding.at,
                seed: shown.seed,
                command: Vec::from_iter(words.iter().map(|word| for_shell(word))).join(" "),
                log: excerpt(&shown.entries, shown.fight, self.lang)
                    + &self.legend(wording.as_ref(), &outline(&shown.entries, shown.fight)),
                beside: excerpt(&shown.beside, shown.fight, self.lang),
                steps: wording.and_then(|wording| steps(&shown.entries, shown.fight, &wording, self.lang)),
                finding: Some(rank),
            })
        };
        results.replays.extend(self.ranked(suggestion).into_iter().flatten());
        let reviews = self.notebook.reviews();
        let remarks = reviews.values().flat_map(|filed| {
            let cell = self.names.store.space.only(filed.dims).describe(&filed.cell);
            let place = if filed.dims.is_empty() { String::new() } else { format!(" ({cell})") };
            filed.remarks.iter().map(move |remark| self.lang.say(remark) + &place)
        });
        results.notes.extend(IndexSet::<String>::from_iter(remarks));
        results.is_review = !reviews.is_empty();
    }
}

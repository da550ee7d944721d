//! Notes on what shaped a result without showing in it: flags, values that never got played, and fights that timed out.

use indexmap::IndexSet;

use super::Experiment;
use super::advice::listed;
use crate::array::ORIGIN;
use crate::expr::Value;
use crate::game::Outcome;
use crate::game::battle::Section;
use crate::simulate::{AnyGame, Edit, Family, Knob, Operation, Outcomes, Simulator};
use crate::source::{Fraction, Node};

/// Timeouts are many from this percentage of all the fights, or from this of one cell's.
const MANY_TIMEOUTS: u64 = 5;
const MANY_TIMEOUTS_IN_A_CELL: u64 = 50;

/// Whether `later` throws away what `earlier` did.
fn overwrites(later: &Edit, earlier: &Edit) -> bool {
    // An encounter's parameter takes its turn among the edits of the spec's.
    let path = match &earlier.path[..] {
        [section, _, params, _] if section == "encounters" && params == "params" && later.is_in_spec() => {
            &earlier.path[2..]
        }
        path => path,
    };
    let may_be_same = |(a, b): (&String, &String)| a == b || a.contains('{') || b.contains('{');
    later.operation == Operation::Set && later.path.len() <= path.len() && later.path.iter().zip(path).all(may_be_same)
}

fn changes(edit: &Edit, own: &Node) -> bool {
    match (edit.operation, edit.value.number()) {
        (Operation::Set, None) => edit.value != *own,
        (Operation::Set, number) => number != own.number(),
        (Operation::Add, number) => number != Some(Fraction::ZERO),
        (Operation::Times, number) => number != Some(Fraction::ONE),
    }
}

/// Never 0 or 100 unless it is exactly that.
fn percent(part: u64, whole: u64) -> u64 {
    let rounded = (100.0 * part as f64 / whole as f64).round() as u64;
    if part == 0 || part == whole { rounded } else { rounded.clamp(1, 99) }
}

impl Experiment {
    pub(super) fn changed_by_flags(&self) -> Option<String> {
        let flags: Vec<String> = self.overrides.flags().into_iter().filter(|flag| flag.starts_with("--set")).collect();
        (!flags.is_empty()).then(|| self.lang.phrase("flags", &[&flags.join(" ")]))
    }

    /// The values that were written, in a flag, a knob or the spec, and that something later keeps from being played.
    pub fn overridden(&self) -> Vec<String> {
        let unplayed = listed(self.grid.knobs.iter().flat_map(|knob| self.own_values_left_out(knob)));
        self.overwritten().into_iter().chain(unplayed.map(|list| self.lang.phrase("own_value", &[&list]))).collect()
    }

    /// Why a change to the spec at this path may move nothing.
    pub fn why_idle(&self, path: &[String]) -> String {
        let place = self.grid.manifest.place.clone();
        let (edit, name) = (
            Edit { path: path.into(), operation: Operation::Set, value: self.grid.manifest.clone(), place },
            path.join("."),
        );
        let hides =
            |knob: &&Knob| knob.cases.iter().all(|case| case.edits.iter().any(|later| overwrites(later, &edit)));
        let is_unread = |(section, id): (Section, &str)| match &self.survey {
            Some(survey) if section != Section::Enemies => {
                !survey.reached.entries.contains(&(section.key(), id.to_owned()))
            }
            // An audit tries every card.
            _ => {
                let meets = |game: &AnyGame| !matches!(game, AnyGame::Battle(battle) if !battle.reaches(section, id));
                section == Section::Enemies && self.games().is_ok_and(|games| !games.iter().any(meets))
            }
        };
        let knob = self.grid.knobs.iter().find(hides).map(|knob| self.lang.phrase("the_knob", &[&knob.dimension.name]));
        let mut flags = self.overrides.edits.iter().zip(&self.overrides.sets);
        let flag = flags.find(|(later, _)| overwrites(later, &edit) && self.grid.teacher.is_none());
        let mut encounters = self.grid.manifest.get("encounters").into_iter().flat_map(Node::children).peekable();
        let is_in_all = encounters.peek().is_some()
            && encounters.all(|encounter| Edit::of_encounter(encounter).any(|later| overwrites(&later, &edit)));
        let by_all = is_in_all.then(|| self.lang.word("every_encounter").into());
        match knob.or(by_all).or(flag.map(|(_, typed)| format!("`--set {typed}`"))) {
            Some(culprit) => self.lang.phrase("live_hidden", &[&name, &culprit]),
            None => self
                .lang
                .phrase(if edit.entry().is_some_and(is_unread) { "live_unread" } else { "live_small" }, &[&name]),
        }
    }

    fn overwritten(&self) -> IndexSet<String> {
        let flags = self.overrides.edits.iter().zip(&self.overrides.sets);
        let flags = flags.map(|(edit, typed)| (format!("`--set {typed}`"), vec![edit.clone()]));
        let encounters = self.grid.manifest.get("encounters").into_iter().flat_map(Node::entries);
        let encounters = encounters.map(|(id, encounter)| {
            (self.lang.phrase("the_encounter", &[&id]), Edit::of_encounter(encounter).collect::<Vec<_>>())
        });
        let knobs = self.grid.knobs.iter().map(|knob| {
            let mut edits: Vec<&Edit> = knob.cases.iter().flat_map(|case| case.edits.iter()).collect();
            edits.dedup_by(|a, b| (&a.path, a.operation) == (&b.path, b.operation));
            (self.lang.phrase("the_knob", &[&knob.dimension.name]), edits.into_iter().cloned().collect())
        });
        // In the order that they apply. That an encounter gives way to a knob is what the knob is for.
        let (flags, knobs): (Vec<_>, Vec<_>) = (flags.collect(), knobs.collect());
        let all: Vec<_> = flags.iter().cloned().chain(encounters).chain(knobs.iter().cloned()).collect();
        let mut notes = IndexSet::new();
        for index in (0..flags.len()).chain(all.len() - knobs.len()..all.len()) {
            let (victim, edits) = &all[index];
            for edit in edits {
                let culprits =
                    all[index + 1..].iter().filter(|(_, later)| later.iter().any(|later| overwrites(later, edit)));
                let culprits = listed(culprits.map(|(name, _)| name.clone()));
                notes.extend(
                    culprits
                        .map(|culprits| self.lang.phrase("overwritten", &[victim, &edit.path.join("."), &culprits])),
                );
            }
        }
        notes
    }

    /// The spec's values that every case of a knob changes.
    fn own_values_left_out(&self, knob: &Knob) -> Vec<String> {
        let is_narrowed = self.overrides.only.iter().any(|(name, ..)| *name == knob.dimension.name);
        let left_out = |path: &Vec<String>| {
            let own = self.grid.spec.as_ref()?.at(path)?;
            let changes_it = |edit: &Edit| edit.path == *path && changes(edit, own);
            let is_flags = self.overrides.edits.iter().any(|edit| edit.path == *path);
            let value = if own.table().is_some() || own.list().is_some() {
                own.place.text().into()
            } else {
                Value::of_node(own).to_string()
            };
            (!is_flags && knob.cases.iter().all(|case| case.edits.iter().any(changes_it)))
                .then(|| format!("{} = {value} ({})", path.join("."), knob.dimension.name))
        };
        knob.paths()
            .into_iter()
            .filter(|edit| edit.is_in_spec() && !is_narrowed)
            .filter_map(|edit| left_out(&edit.path))
            .collect()
    }

    /// In a match, a timeout is only a draw.
    pub(super) fn many_timeouts(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Option<String> {
        let phrase = match self.grid.family() {
            Some(Family::External) => "timeouts_or_draws",
            _ => simulator.card_game().map(|_| "timeouts")?,
        };
        let cells = outcomes.totals.iter().map(|totals| (totals.outcomes[Outcome::Timeout as usize], totals.games()));
        let cells = cells.enumerate().rev().filter(|(_, (timeouts, _))| *timeouts > 0);
        let (worst, most) =
            cells.map(|(cell, (timeouts, games))| (cell, percent(timeouts, games))).max_by_key(|(_, share)| *share)?;
        let share = |outcome: Outcome| {
            percent(outcomes.totals.iter().map(|totals| totals.outcomes[outcome as usize]).sum(), outcomes.games())
        };
        if share(Outcome::Timeout) < MANY_TIMEOUTS && most < MANY_TIMEOUTS_IN_A_CELL {
            return None;
        }
        let lost = match share(Outcome::Lost) {
            0 => self.lang.word("none_lost").into(),
            lost => self.lang.phrase("some_lost", &[&lost]),
        };
        let mut note = self.lang.phrase(phrase, &[&share(Outcome::Timeout), &lost]);
        if outcomes.shape.cells() > 1 {
            note += &self
                .lang
                .phrase("most_timeouts", &[&outcomes.shape.in_words(&outcomes.shape.position(worst, &ORIGIN)), &most]);
        }
        Some(note)
    }
}

//! What an audit has to say, in no language yet.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::measure::{Bar, Measure};
use super::mend::Mend;
use super::scene::Scene;
use super::showing::{Showing, Shown};

#[derive(Clone, Debug, PartialEq)]
pub enum Words {
    Text(String),
    /// The key of a phrase, and what fills it.
    Phrase(String, Vec<Words>),
}

pub fn say<const FILLS: usize>(key: &str, fills: [Words; FILLS]) -> Words {
    Words::Phrase(key.into(), fills.into())
}

pub fn text(shown: impl ToString) -> Words {
    Words::Text(shown.to_string())
}

pub fn percent(share: f64) -> Words {
    text(format!("{:.*}%", usize::from(share > 0.0 && share < 0.095), 100.0 * share))
}

/// The first few names, and a count of the rest.
pub fn listing<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> Words {
    let names: Vec<&str> = names.into_iter().collect();
    match names.split_at_checked(most) {
        Some((first, rest @ [_, _, ..])) => say("audit_and_more", [text(first.join(", ")), text(rest.len())]),
        _ => text(names.join(", ")),
    }
}

/// Why something should change.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Fault,
    /// A card is only outside the band that the designer has given.
    Band,
    /// It is only that nobody takes it.
    DeadCard,
}

impl Need {
    pub fn is_a_wish(self) -> bool {
        self != Need::Fault
    }
}

pub struct Discovery {
    pub id: &'static str,
    /// A dimension and a label.
    pub at: Option<(String, String)>,
    pub sentences: Vec<Words>,
    /// How sure it is. A naive player's findings go without.
    pub sureness: Option<Words>,
    /// About what share of all that is at stake in a game it moves.
    pub weight: f64,
    pub size: Option<Measure>,
    /// Whether it only says what is not known.
    pub is_inconclusive: bool,
    pub advice: Option<Advice>,
    pub(super) need: Need,
    pub(super) showing: Option<Showing>,
}

/// A number that mends a finding.
pub struct Advice {
    pub mend: Mend,
    /// What its card's upgrades change with it.
    pub upgrades: Vec<Mend>,
    /// What it changes, and what that was measured to do.
    pub summary: Words,
}

impl Discovery {
    pub fn new(id: &'static str, at: Option<(&str, &str)>, sentence: Words, weight: f64) -> Discovery {
        Discovery {
            id,
            at: at.map(|(dimension, label)| (dimension.into(), label.into())),
            sentences: vec![sentence],
            sureness: None,
            weight,
            size: None,
            is_inconclusive: false,
            advice: None,
            need: Need::Fault,
            showing: None,
        }
    }

    /// Its first sentence alone.
    pub(super) fn headline(&self) -> Discovery {
        let bare = Discovery::new(self.id, None, self.sentences[0].clone(), self.weight);
        Discovery { at: self.at.clone(), need: self.need, ..bare }
    }

    /// For a size that lies so many errors past its line.
    pub(super) fn measured(self, size: Measure, bar: Bar, errors: f64) -> Discovery {
        let odds =
            [("10,000", 1e-4), ("1,000", 1e-3), ("100", 1e-2)].into_iter().find(|(_, risk)| bar.risk(errors) < *risk);
        let key = if odds.is_some() { "audit_sure" } else { "audit_likely" };
        let sureness = say(key, [text(size.games), text(odds.map_or("20", |(odds, _)| odds))]);
        Discovery { size: Some(size), sureness: Some(sureness), ..self }
    }

    pub(super) fn shown_by(self, showing: Showing) -> Discovery {
        Discovery { showing: Some(showing), ..self }
    }
}

#[derive(Default)]
pub struct Review {
    pub discoveries: Vec<Discovery>,
    pub remarks: Vec<Words>,
}

impl Review {
    /// A remark that lists some names, if there are any.
    pub(super) fn remark_on<'a>(&mut self, key: &str, names: impl IntoIterator<Item = &'a str>) {
        let names = Vec::from_iter(names);
        self.remarks.extend((!names.is_empty()).then(|| say(key, [listing(names, 12)])));
    }
}

/// A review, with the game that shows each discovery.
pub struct Filed {
    /// It holds at this position on `dims`.
    pub cell: crate::array::Position,
    pub dims: crate::expr::Dims,
    pub discoveries: Vec<(Discovery, Option<Shown>)>,
    pub remarks: Vec<Words>,
}

/// What an experiment's audit metrics share.
#[derive(Default)]
pub struct Notebook {
    /// While this is set, only the first and quickest games are played, for a report that says it is partial.
    pub is_hurried: AtomicBool,
    /// Each step's results, by a hash of all that they depend on.
    steps: Mutex<HashMap<u128, Vec<u8>>>,
    /// Likewise, the groups of scenes that are met again and again.
    scenes: Mutex<HashMap<u128, Vec<Scene>>>,
    /// By metric and cell.
    reviews: Mutex<BTreeMap<(String, Vec<usize>), Filed>>,
}

impl Notebook {
    pub(super) fn steps(&self) -> MutexGuard<'_, HashMap<u128, Vec<u8>>> {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn scenes(&self) -> MutexGuard<'_, HashMap<u128, Vec<Scene>>> {
        self.scenes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reviews(&self) -> MutexGuard<'_, BTreeMap<(String, Vec<usize>), Filed>> {
        self.reviews.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! What an audit has to say, in no language yet.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::games::{Purpose, Stage, Trial};
use super::measure::{Bar, Measure};
use super::mend::Mend;
use crate::game::battle::Entry;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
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

/// A game that shows a finding.
#[derive(Clone, Deserialize, Serialize)]
pub enum Showing {
    Game {
        stage: Stage,
        trial: Trial,
        purpose: Purpose,
        offset: u64,
        fight: Option<usize>,
    },
    /// A deck of only these items.
    Loop(Vec<usize>),
}

/// A `Showing`, played.
#[derive(Clone)]
pub struct Shown {
    pub caption: Words,
    pub seed: u64,
    pub entries: Vec<Entry>,
    /// The one fight of a run that matters.
    pub fight: Option<usize>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Discovery {
    pub id: String,
    /// A dimension and a label.
    pub at: Option<(String, String)>,
    pub sentences: Vec<Words>,
    /// About what share of all that is at stake in a game it moves.
    pub weight: f64,
    pub size: Option<Measure>,
    pub mend: Option<Mend>,
    pub(super) showing: Option<Showing>,
}

impl Discovery {
    pub fn new(id: &str, at: Option<(&str, &str)>, sentence: Words, weight: f64) -> Discovery {
        let at = at.map(|(dimension, label)| (dimension.into(), label.into()));
        Discovery { id: id.into(), at, sentences: vec![sentence], weight, size: None, mend: None, showing: None }
    }

    /// For a size that lies so many errors past its line.
    pub(super) fn measured(mut self, size: Measure, bar: Bar, errors: f64) -> Discovery {
        let odds =
            [("10,000", 1e-4), ("1,000", 1e-3), ("100", 1e-2)].into_iter().find(|(_, risk)| bar.risk(errors) < *risk);
        let key = if odds.is_some() { "audit_sure" } else { "audit_likely" };
        self.sentences.push(say(key, [text(size.games), text(odds.map_or("20", |(odds, _)| odds))]));
        Discovery { size: Some(size), ..self }
    }

    pub(super) fn shown_by(self, showing: Showing) -> Discovery {
        Discovery { showing: Some(showing), ..self }
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Review {
    pub discoveries: Vec<Discovery>,
    pub remarks: Vec<Words>,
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
    /// Each step's results, by a hash of all that they depend on.
    steps: Mutex<HashMap<u128, Vec<u8>>>,
    /// By metric and cell.
    reviews: Mutex<BTreeMap<(String, Vec<usize>), Filed>>,
}

impl Notebook {
    pub(super) fn steps(&self) -> MutexGuard<'_, HashMap<u128, Vec<u8>>> {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reviews(&self) -> MutexGuard<'_, BTreeMap<(String, Vec<usize>), Filed>> {
        self.reviews.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

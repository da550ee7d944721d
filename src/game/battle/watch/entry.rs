//! What a replay is made of.

use std::sync::Arc;

use serde::Serialize;

use crate::game::battle::observe::Row;

/// One line of a replay.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    /// In a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<u16>,
    /// It is 0 between a run's fights.
    pub fight: usize,
    pub turn: i64,
    pub event: &'static str,
    /// Who it is about: the players count from 0, and then the others as they appear.
    pub unit: usize,
    /// The id of the card, status, move or enemy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<i64>,
    pub text: String,
    /// What people are also shown, after the text.
    #[serde(skip)]
    pub aside: String,
    /// The text and the aside in Chinese, where the game can be told in it.
    #[serde(skip)]
    pub chinese: String,
    /// In a match, every action that was legal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub legal: Vec<String>,
    /// The decisions between it and the next entry.
    #[serde(skip)]
    pub moments: Vec<Arc<Moment>>,
}

/// The whole table, as somebody has to decide or as the game ends.
#[derive(Debug)]
pub struct Moment {
    /// There are none past a limit on cards.
    pub rows: Vec<Row>,
    /// The cards of this moment and of all before it.
    pub(super) cards_so_far: usize,
    /// The action that was taken, and its name.
    pub choice: Option<(u32, String)>,
}

impl Entry {
    /// `text` is what follows the unit's name.
    pub(super) fn new(event: &'static str, unit: usize, text: impl Into<String>) -> Entry {
        Entry { event, unit, text: text.into(), ..Entry::default() }
    }

    pub(super) fn about(self, id: &str) -> Entry {
        Entry { id: Some(id.into()), ..self }
    }

    pub(super) fn of(self, amount: i64) -> Entry {
        Entry { amount: Some(amount), ..self }
    }
}

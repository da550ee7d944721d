//! What a card, a status or an enemy does, as the compiler saw it. Its words are the spec's own keys and ids.

use std::collections::{BTreeMap, BTreeSet};

pub type Words = BTreeSet<String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// A card's type, tags and other words.
    pub labels: Words,
    /// The numbers, zones, cards and labels that its formulas read.
    pub reads: Words,
    /// Its effects, and the numbers that it changes. Each has its sum over one use, unless a formula or a roll decides that.
    pub writes: BTreeMap<String, Option<i64>>,
    /// The statuses and numbers that it takes away whole.
    pub removes: Words,
    /// What it changes for as long as it lasts, such as `damage_dealt`, `cost` or a number.
    pub modifies: Words,
    /// The cards that it creates, or turns others into.
    pub makes: Words,
    /// Of the spec's own events.
    pub emits: Words,
    pub listens_for: Words,
}

impl Profile {
    pub fn write(&mut self, word: &str, amount: Option<i64>) {
        let sum = self.writes.entry(word.into()).or_insert(Some(0));
        *sum = sum.zip(amount).map(|(sum, amount)| sum.saturating_add(amount));
    }
}

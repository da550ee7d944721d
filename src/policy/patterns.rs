use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Mind;
use crate::game::battle::{Choice, View};
use crate::source::{Error, MAX_LABELS, Place, Result};

const MAX_TURNS: u32 = 1000;

/// Stands for every string of its patterns, one for each turn. Their labels are like `id.AABDCA`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternsSpec {
    /// The length of the strings. Past its last pattern, a policy ends each turn at once.
    #[schemars(range(min = 1, max = MAX_TURNS))]
    turns: u32,
    /// For each pattern, the hand slots to try in order, from 0. A slot that is empty or too dear is skipped.
    patterns: IndexMap<String, Arc<[usize]>>,
}

impl PatternsSpec {
    pub fn checked(self, place: &Place) -> Result<Self> {
        if (1..=MAX_LABELS).contains(&self.count()) && (1..=MAX_TURNS).contains(&self.turns) {
            return Ok(self);
        }
        let cause = format!("{} patterns over {} turns make no policy, or too many", self.patterns.len(), self.turns);
        Err(Error::at(place, cause, format!("the limit is {MAX_LABELS} policies")))
    }

    pub fn count(&self) -> usize {
        self.patterns.len().saturating_pow(self.turns)
    }

    fn digits(&self, variant: usize) -> impl Iterator<Item = usize> {
        let base = self.patterns.len();
        (0..self.turns).rev().map(move |place| variant / base.pow(place) % base)
    }

    pub fn spell(&self, variant: usize) -> String {
        self.digits(variant).filter_map(|digit| self.patterns.get_index(digit)).map(|(name, _)| name.as_str()).collect()
    }

    pub fn compile(&self, variant: usize) -> Pattern {
        Pattern(self.digits(variant).map(|digit| self.patterns[digit].clone()).collect())
    }
}

pub struct Pattern(Vec<Arc<[usize]>>);

impl Pattern {
    #[inline]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let (state, frame) = (view.state, view.frame());
        if !state.side.asks.is_empty() {
            return super::rules::first_asked(view);
        }
        if mind.cursor.0 != state.turns {
            mind.cursor = (state.turns, 0);
        }
        let slots = self.0.get(state.turn as usize - 1).map_or(&[][..], |slots| slots);
        while let Some(&slot) = slots.get(mind.cursor.1) {
            mind.cursor.1 += 1;
            if let Some(&card) = state.side.hand.get(slot)
                && view.can_play(&frame.with_card(card, slot))?
            {
                return Ok(Choice::Card { slot, target: frame.target });
            }
        }
        Ok(Choice::EndTurn)
    }
}

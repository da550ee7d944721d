use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::{Mind, Policy, by_default};
use crate::game::battle::{Battle, Choice, PLAY, Question, View};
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
    fn digits(&self, variant: usize) -> impl Iterator<Item = usize> {
        let base = self.patterns.len();
        (0..self.turns).rev().map(move |place| variant / base.pow(place) % base)
    }
}

impl PolicyKind for PatternsSpec {
    fn check(&self, place: &Place) -> Result<()> {
        if (1..=MAX_LABELS).contains(&self.variants()) && (1..=MAX_TURNS).contains(&self.turns) {
            return Ok(());
        }
        let cause = format!("{} patterns over {} turns make no policy, or too many", self.patterns.len(), self.turns);
        Err(Error::at(place, cause, format!("the limit is {MAX_LABELS} policies")))
    }

    fn variants(&self) -> usize {
        self.patterns.len().saturating_pow(self.turns)
    }

    fn suffix(&self, variant: usize) -> String {
        let names = self.digits(variant).filter_map(|digit| self.patterns.get_index(digit));
        std::iter::once(".").chain(names.map(|(name, _)| name.as_str())).collect()
    }

    fn for_cards(&self, setting: Setting, _: &Battle) -> Result<Option<Policy>> {
        let turns = self.digits(setting.variant).map(|digit| self.patterns[digit].clone());
        Ok(Some(Policy::Pattern(Pattern(turns.collect()))))
    }
}

pub struct Pattern(Vec<Arc<[usize]>>);

impl Pattern {
    #[inline]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let now = &view.state.now;
        if !matches!(view.question(), Question::Act(offered) if offered >> PLAY & 1 == 1) {
            return by_default(view, mind);
        }
        if mind.cursor.0 != now.turns {
            mind.cursor = (now.turns, 0);
        }
        let slots = self.0.get((now.turn as usize).wrapping_sub(1)).map_or(&[][..], |slots| slots);
        while let Some(&slot) = slots.get(mind.cursor.1) {
            mind.cursor.1 += 1;
            if slot < view.cards_for(PLAY).len()
                && let Some(target) = view.usable(PLAY, slot)?.and_then(|targets| view.each_target(targets).next())
            {
                return Ok(Choice::Take { ability: PLAY, slot, target });
            }
        }
        view.passing()
    }
}

//! Choosing with no search: the network says at a glance how much each choice appeals.
//! What a card adds to a deck is too slight for a search to see through the noise of its leaves.

use std::ops::Range;

use super::network::{Network, Row, widened};
use super::plans::Core;
use super::reader::Reader;
use crate::game::battle::{Choice, Observation, Question, View};
use crate::source::Result;

/// Before anything is learnt, the dearest card on sale appeals so much more than one that is free: a designer's prices say what they think good.
const PRICE_APPEAL: f32 = 4.0;
/// And to use an ability appeals so much more than to pass.
const USE_APPEAL: f32 = 2.0;

/// A card of the core may be passed over for one that costs more than so many times as much.
const FAR_DEARER: f32 = 1.5;

/// One decision, as the network saw it. Its memory is reused.
#[derive(Default)]
pub struct Glance {
    pub choices: Vec<Choice>,
    /// By choice.
    pub appeals: Vec<f32>,
    pub spans: Vec<Range<usize>>,
    /// Those of the position, and then each choice's span.
    pub features: Vec<(u32, f32)>,
    pub position_features: usize,
    /// By kind, the copies that the player has.
    owned: Vec<u16>,
    wanted: Vec<u16>,
    seen: Observation,
}

impl Glance {
    /// Whether any of the choices adds a card to the deck.
    pub fn is_about_gains(&self, view: View, reader: &Reader) -> bool {
        self.choices.iter().any(|choice| reader.stock().gained(view, *choice).is_some())
    }

    /// The hidden units for a position as `player` sees it.
    pub fn take_in(&mut self, view: View, player: usize, core: &Core, reader: &Reader, network: &Network) -> Row {
        let is_deciding = !self.choices.is_empty();
        self.wanted.clear();
        if !core.cards.is_empty() || self.is_about_gains(view, reader) {
            reader.stock().count_owned(view, player, &mut self.owned);
            let lacking = reader.kinds_of(core).filter(|(kind, copy)| *copy >= self.owned[usize::from(*kind)]);
            self.wanted.extend(lacking.map(|(kind, _)| kind));
        }
        self.seen.sees_whole_hand = is_deciding;
        reader.observe_aims(view, is_deciding, &self.wanted, core.is_narrow, &mut self.seen);
        self.features.clear();
        self.features.extend(narrowed(reader.features(view, player, &mut self.seen)));
        self.position_features = self.features.len();
        network.hidden(widened(&self.features))
    }

    /// Drops the choices that a core rules out.
    fn keep_to(&mut self, view: View, core: &Core, reader: &Reader) -> Result<()> {
        let gained = |choice: &Choice| reader.stock().gained(view, *choice);
        let is_allowed = |choice: &Choice| gained(choice).is_none_or(|kind| reader.allows(core, kind));
        if core.is_narrow && self.choices.iter().any(is_allowed) {
            self.choices.retain(is_allowed);
        }
        let is_wanted = |choice: &Choice| gained(choice).is_some_and(|kind| self.wanted.contains(&kind));
        let Some(wanted) = self.choices.iter().copied().find(|choice| !self.wanted.is_empty() && is_wanted(choice))
        else {
            return Ok(());
        };
        let far_dearer = FAR_DEARER * view.outlay(wanted)? as f32;
        for nth in (0..self.choices.len()).rev() {
            let choice = self.choices[nth];
            if !is_wanted(&choice) && (gained(&choice).is_none() || view.outlay(choice)? as f32 <= far_dearer) {
                self.choices.remove(nth);
            }
        }
        Ok(())
    }

    /// Fills in the appeal of each of `choices` that the core allows.
    pub fn weigh(&mut self, view: View, hidden: &Row, core: &Core, reader: &Reader, network: &Network) -> Result<()> {
        self.keep_to(view, core, reader)?;
        let is_gain = |choice: Choice| reader.stock().gained(view, choice).is_some();
        self.appeals.clear();
        for &choice in &self.choices {
            self.appeals.push(if is_gain(choice) { view.outlay(choice)?.max(0) as f32 } else { 0.0 });
        }
        let dearest = self.appeals.iter().copied().fold(1.0, f32::max);
        let is_use = matches!(view.question(), Question::Act(_));
        self.spans.clear();
        for (&choice, appeal) in self.choices.iter().zip(&mut self.appeals) {
            let (start, dearness) = (self.features.len(), *appeal / dearest);
            self.features.extend(narrowed(reader.choice_features(view, choice, &self.owned, dearness, &mut self.seen)));
            self.spans.push(start..self.features.len());
            let is_plain_use = is_use && choice != Choice::Pass && !is_gain(choice);
            let at_first = if is_plain_use { USE_APPEAL } else { PRICE_APPEAL * dearness };
            *appeal = at_first + network.appeal(hidden, &self.features[start..]);
        }
        Ok(())
    }
}

fn narrowed(features: impl Iterator<Item = (usize, f32)>) -> impl Iterator<Item = (u32, f32)> {
    features.map(|(feature, value)| (feature as u32, value))
}

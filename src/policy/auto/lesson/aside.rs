//! Fights on the side of a run, which only teach. So they can try decks that the drafter would never build.

use super::{Lesson, Pilots, Table};
use crate::game::Seeded;
use crate::game::battle::{Change, Tamper};
use crate::policy::auto::plans::Trial;
use crate::source::Result;

/// The chance that a fight is played: so much for any, and more by its risk and by the doubt of its result.
const LEAST_PLAYED: f32 = 0.2;
const PLAYED_FOR_RISK: f32 = 0.2;
const PLAYED_FOR_DOUBT: f32 = 3.0;
/// The share of risky fights that try a plan's core. An easy one is over before a plan pays.
const TRIALS: f32 = 0.3;
const RISKY: f32 = 0.1;
/// In the others, the chance of each further change to the deck, and that the fight is played in earnest.
const ANOTHER_CHANGE: f32 = 0.6;
const IN_EARNEST: f32 = 0.04;

impl Lesson<'_> {
    pub(super) fn play_aside(&mut self, lineup: u32, risk: f32, run: &Table, pilots: &mut Pilots) -> Result<()> {
        if !self.happens(LEAST_PLAYED + risk * (PLAYED_FOR_RISK + PLAYED_FOR_DOUBT * (1.0 - risk))) {
            return Ok(());
        }
        let table = &mut Table { luck: Seeded::new(self.random.next()), ..run.clone() };
        if risk > RISKY
            && self.happens(TRIALS)
            && let Some(trial) = self.learnt.plans.draw_trial(self.left, &mut self.random)
        {
            return self.play_trial(trial, lineup, table, pilots);
        }
        while self.happens(ANOTHER_CHANGE) {
            let edit = self.odd_edit(table);
            self.edit_deck(table, edit)?;
        }
        let is_in_earnest = self.happens(IN_EARNEST);
        self.play_bout(lineup, is_in_earnest, table, pilots).map(drop)
    }

    fn edit_deck(&self, table: &mut Table, edits: impl IntoIterator<Item = Tamper>) -> Result<()> {
        let changes = edits.into_iter().map(|edit| Change { seat: 0, zone: self.battle.home_zone(), edit });
        table.play(self.battle).change_cards(&Vec::from_iter(changes))
    }

    /// Mostly any card that a pool can give, at times in place of another; or an upgrade. Bolder changes would bend the model to decks that no run has.
    fn odd_edit(&mut self, table: &Table) -> Option<Tamper> {
        let (battle, rewards, random) = (self.battle, &self.reader.rewards, &mut self.random);
        let deck = table.view(battle).zone(battle.home_zone(), 0);
        let (slot, reward) = (random.below(deck.len() as u64), random.below(rewards.len() as u64));
        let (card, reward) = (deck.get(slot as usize), rewards.get(reward as usize).copied());
        Some(match random.below(6) {
            0 => Tamper::Swap(slot, battle.face(*card?).upgrade?),
            1 => Tamper::Swap(slot, reward?),
            _ => Tamper::Add(reward?),
        })
    }

    fn play_trial(&mut self, mut trial: Trial, lineup: u32, table: &mut Table, pilots: &mut Pilots) -> Result<()> {
        let core = Vec::from_iter(self.reader.kinds_of(&trial.core).map(|(kind, _)| Tamper::Add(kind)));
        let mut forecast_with = |card: Option<Tamper>| -> Result<f32> {
            let table = &mut table.clone();
            self.edit_deck(table, card)?;
            let matchup = self.reader.matchup(table.view(self.battle), lineup, false, &mut pilots[0].space.seen);
            Ok(self.learnt.deck_model.forecast(&matchup).mean)
        };
        let plain = forecast_with(None)?;
        let apart = core.iter().map(|card| Ok(forecast_with(Some(*card))? - plain)).sum::<Result<f32>>()?;
        self.edit_deck(table, core)?;
        if let Some(margin) = self.play_bout(lineup, false, table, pilots)? {
            trial.surplus = margin - plain - apart;
            self.gained.trials.push(trial);
        }
        Ok(())
    }
}

//! A run that is played to learn from. Fights are dear, so the deck model stands in for most of them.

use super::{Lesson, Pilots, Table};
use crate::game::Outcome;
use crate::game::battle::{Change, Choice, Interlude, Tamper};
use crate::policy::auto::deck_model::Bout;
use crate::policy::auto::judge::Level;
use crate::policy::auto::plans::Attempt;
use crate::policy::auto::road::Meeting;
use crate::source::Result;

/// The share of runs that follow a plan with a core.
const PLANNERS: f32 = 0.2;
/// A run is dropped once it has less chance than this of having come so far.
const LEAST_HOPE: f32 = 0.003;

impl Lesson<'_> {
    pub(super) fn play_run(&mut self, table: &mut Table, pilots: &mut Pilots) -> Result<()> {
        // A core would seldom be offered whole, so it is handed out on the way.
        let (plan, core) = self.learnt.plans.draw(PLANNERS, self.left, |_| true, &mut self.random);
        let gift = |(kind, _)| Change { seat: 0, zone: self.battle.home_zone(), edit: Tamper::Add(kind) };
        // A changed card is also tried in place of the picks that the player is used to.
        if plan.is_none() && !core.cards.is_empty() && self.random.below(2) == 0 {
            self.wishes.extend(self.reader.kinds_of(&core).map(|(kind, _)| kind));
        } else {
            self.gifts.extend(self.reader.kinds_of(&core).map(gift));
        }
        self.random.shuffle(&mut self.gifts);
        let floors_per_gift = (self.battle.floors() / (2 * self.gifts.len().max(1))).max(1) as u64;
        while self.can_go_on(table, pilots) {
            let view = table.view(self.battle);
            let Some(interlude) = view.interlude() else {
                self.step(table, pilots)?;
                continue;
            };
            if interlude != Interlude::Won {
                self.note(view, 0, Level::Run, &mut pilots[0]);
            }
            self.gained.positions += 1;
            if interlude == Interlude::Floor && self.survival < LEAST_HOPE {
                break;
            }
            match (
                interlude,
                self.gifts.pop_if(|_| interlude == Interlude::Floor && self.random.below(floors_per_gift) == 0),
            ) {
                (Interlude::Fight(lineup), _) => self.meet_fight(lineup, table, pilots)?,
                (_, Some(gift)) => {
                    self.open[Level::Run as usize][0].last_mut().into_iter().for_each(|last| last.has_strayed = true);
                    table.play(self.battle).tamper(&[gift])?
                }
                (_, None) => table.play(self.battle).apply(Choice::Pass)?,
            }
        }
        let view = table.view(self.battle);
        self.gained.cleared =
            if view.state.is_over() && view.outcome(0) == Some(Outcome::Won) { self.survival } else { 0.0 };
        let result = self.reader.result(view, 0, Level::Run, &self.learnt.yardstick)?.unwrap_or_default();
        let worth = self.worth_of_defeats + self.survival * result.worth(self.reader.weights(view, Level::Run));
        let mut owned = Vec::new();
        self.reader.stock().count_owned(view, 0, &mut owned);
        self.gained.attempt = Some(Attempt { plan, core, worth, owned });
        self.close(view, Level::Run)
    }

    /// Where the model stands in, the run goes on as if the fight was won, and its risk is counted in.
    fn meet_fight(&mut self, lineup: u32, table: &mut Table, pilots: &mut Pilots) -> Result<()> {
        let (view, reader, model) = (table.view(self.battle), self.reader, &self.learnt.deck_model);
        let matchup = reader.matchup(view, lineup, true, &mut pilots[0].space.seen);
        let (habits, forecast) = (model.habits(lineup), model.forecast(&matchup));
        self.gained.meetings.push(Meeting { floor: matchup.floor, lineup, stake: forecast.stake() });
        if !reader.is_for_survival() || self.happens(habits.surprises) {
            return self.play_bout(lineup, false, table, pilots).map(drop);
        }
        let (risk, defeat) = (forecast.risk(), self.learnt.yardstick.defeat(view, forecast.shortfall()));
        self.worth_of_defeats += self.survival * risk * defeat.worth(reader.weights(view, Level::Run));
        if let Some(example) = self.open[Level::Run as usize][0].last_mut() {
            example.risk = Some((risk, defeat));
        }
        self.play_aside(lineup, risk, table, pilots)?;
        let hp_left = (forecast.sample_win(&mut self.random) * reader.full_hp + 0.5) as i64;
        self.survival *= 1.0 - risk;
        table.play(self.battle).skip_fight(hp_left, || self.happens(habits.spending))
    }

    /// Plays a run's fight from its `Interlude`, and tells the deck model how it went. It gives the margin, unless that says little.
    pub(super) fn play_bout(
        &mut self,
        lineup: u32,
        is_in_earnest: bool,
        table: &mut Table,
        pilots: &mut Pilots,
    ) -> Result<Option<f32>> {
        if table.state.is_over() {
            return Ok(None);
        }
        let before = table.view(self.battle);
        let matchup = self.reader.matchup(before, lineup, is_in_earnest, &mut pilots[0].space.seen);
        let (keepsakes, estate) = (before.keepsakes(), before.estate());
        self.is_in_earnest = is_in_earnest;
        self.take_a_fancy();
        table.play(self.battle).apply(Choice::Pass)?;
        self.play_fight(table, pilots)?;
        self.is_in_earnest = false;
        let view = table.view(self.battle);
        let is_decided = view.state.is_over() || view.interlude().is_some();
        if !is_decided || self.favourite.is_some() {
            return Ok(None);
        }
        let is_won = !view.state.is_over() || view.outcome(0) == Some(Outcome::Won);
        let spent = keepsakes.saturating_sub(view.keepsakes()) as f32;
        let margin = match is_won {
            true => view.health(0).0 as f32 / self.reader.full_hp,
            false => -self.learnt.yardstick.foes_left(view, 0, self.reader.fight(view)),
        };
        self.gained.bouts.push(Bout {
            matchup,
            margin,
            spending: (is_won && keepsakes > 0).then(|| spent / keepsakes as f32),
            was_surprising: is_won && view.estate() != estate,
        });
        Ok(Some(margin))
    }
}

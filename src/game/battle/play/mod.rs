//! The rules in motion.

mod cards;
mod effects;
mod rounds;
mod units;

use super::rules::Amount;
use super::spec::Event;
use super::{Battle, Card, Choice, Frame, Outcome, Sight, State, View, Watcher};
use crate::game::{Chance, Source};
use crate::source::{Error, Result};

/// Why play stops short: the fight is over, or else there is an error.
struct Stop(Option<Error>);

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop(Some(error))
    }
}

type Flow<T = ()> = Result<T, Stop>;

/// `BARE` promises `Battle::is_bare`, so that the checks for all that it lacks are compiled away.
pub struct Play<'a, C, W, const BARE: bool = false> {
    battle: &'a Battle,
    state: &'a mut State,
    chance: &'a mut C,
    watcher: &'a mut W,
    trigger_depth: u32,
}

impl<'a, C: Chance, W: Watcher> Play<'a, C, W> {
    #[inline]
    pub fn new(battle: &'a Battle, state: &'a mut State, chance: &'a mut C, watcher: &'a mut W) -> Self {
        Play::on(battle, state, chance, watcher)
    }
}

impl<'a, C: Chance, W: Watcher, const BARE: bool> Play<'a, C, W, BARE> {
    #[inline]
    pub fn on(battle: &'a Battle, state: &'a mut State, chance: &'a mut C, watcher: &'a mut W) -> Self {
        debug_assert!(battle.is_bare || !BARE);
        Play { battle, state, chance, watcher, trigger_depth: 0 }
    }

    #[inline(always)]
    fn is_hooked(&self, event: Event) -> bool {
        !BARE && self.battle.hooked >> event as u32 & 1 == 1
    }

    #[inline(always)]
    fn is_duel(&self) -> bool {
        !BARE && self.battle.is_duel()
    }

    #[inline(always)]
    fn active(&self) -> usize {
        if BARE { 0 } else { self.state.active }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { battle: self.battle, state: self.state }
    }

    #[inline(always)]
    pub fn watched(&mut self) -> (View<'_>, &mut W) {
        (View { battle: self.battle, state: self.state }, self.watcher)
    }

    /// Begins an encounter from the piles of `Battle::deal`, and goes on to the first decision.
    #[inline]
    pub fn start(&mut self, piles: &[Vec<Card>; 2]) -> Result<()> {
        (self.state.fight, self.state.turns, self.state.hp_lost) = (0, 0, [0; 2]);
        (self.state.side.played, self.state.waiting.played) = (0, 0);
        let flow = self.set_up(piles).and_then(|()| self.open_fight());
        self.conclude(flow)
    }

    /// Puts the units on the table, with empty piles and nothing triggered, for a rule test to arrange.
    pub fn stage(&mut self) -> Result<()> {
        let flow = self.set_up(&Default::default());
        self.conclude(flow)
    }

    /// Goes on from a staged position: from the start of its fight, or from the middle of a turn.
    pub fn resume(&mut self, from_start: bool) -> Result<()> {
        let flow = if from_start { self.open_fight() } else { self.show_intents() };
        self.conclude(flow)
    }

    /// Plays a legal choice, and goes on to the next decision.
    #[inline(always)]
    pub fn apply(&mut self, choice: Choice) -> Result<()> {
        let flow = match choice {
            Choice::EndTurn => self.end_turn(),
            Choice::Card { slot, target } if BARE || self.state.side.asks.is_empty() => self.play_card(slot, target),
            Choice::Card { slot, .. } => self.answer(slot),
        };
        match flow {
            Ok(()) if BARE || self.state.side.asks.is_empty() && self.state.paused.is_none() => Ok(()),
            flow => self.conclude(flow),
        }
    }

    /// Clears what needs no decision, and leads from a won fight into the next.
    fn conclude(&mut self, mut flow: Flow) -> Result<()> {
        loop {
            match flow.and_then(|()| self.settle_asks()) {
                Ok(()) => return Ok(()),
                Err(Stop(Some(error))) => return Err(error),
                Err(Stop(None)) => self.drop_paused_card(),
            }
            if self.state.outcome != Some(Outcome::Won) || self.is_duel() {
                return Ok(());
            }
            if let Err(Stop(Some(error))) = self.fire(Event::FightEnd, 1, || Frame::of(0, 0)) {
                return Err(error);
            }
            if self.state.outcome != Some(Outcome::Won) || self.state.fight + 1 == self.battle.fights.len() {
                return Ok(());
            }
            flow = self.next_fight();
        }
    }

    #[cold]
    fn finish(&mut self, outcome: Outcome) -> Stop {
        self.state.outcome = Some(outcome);
        Stop(None)
    }

    /// Counts a step of the round, and stops a fight that would never end.
    #[inline(always)]
    fn spend_step(&mut self) -> Flow {
        self.state.steps_left -= 1;
        if self.state.steps_left < 0 { Err(self.finish(Outcome::Endless)) } else { Ok(()) }
    }

    #[inline(always)]
    fn see(&mut self, sight: Sight) {
        self.watcher.see(View { battle: self.battle, state: self.state }, sight);
    }

    fn source(&self, frame: &Frame) -> Source {
        if frame.me < self.battle.heroes.len() { Source::Effects } else { Source::Enemies }
    }

    #[inline(always)]
    fn roll(&mut self, amount: &Amount, frame: &Frame) -> Result<i64> {
        let Amount::Roll(roll) = amount else { return self.view().amount(amount, frame) };
        let (low, high) = self.view().ends(roll, frame)?;
        Ok(low + self.chance.below(self.source(frame), (high - low + 1) as u64) as i64)
    }
}

//! The rules in motion.
//!
//! Everything here is plain calls. When a player has to be asked, `Stop::Paused` unwinds them, and each leaves
//! the rest of its work in `State::tasks`, to be taken up once there is an answer.

mod abilities;
mod cards;
mod changes;
mod drawing;
mod effects;
mod endings;
mod events;
mod map;
mod offers;
mod picking;
mod preview;
mod program;
mod rounds;
mod run;
mod setup;
mod tampering;
mod units;
mod waking;
mod watcher;

pub use watcher::{Attention, Happening, Watcher};

use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{ENEMY_TEAM, RESOLVING};
use crate::game::battle::rules::{Amount, Battle};
use crate::game::battle::state::{Choice, Ending, Frame, Interlude, Picking, State, Task, Work};
use crate::game::battle::view::{OVERFLOW, View, bounded};
use crate::game::{Chance, Source};
use crate::source::{Error, Result};

/// An overflow after so many plays in one turn is taken for a loop.
const PLAYS_IN_A_LOOP: i64 = 12;

/// Why play stops short.
enum Stop {
    Paused,
    Over,
    Failed(Error),
}

impl From<Error> for Stop {
    #[inline]
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

type Flow<T = ()> = Result<T, Stop>;

/// What a preview tries. No one dies in it, so that overkill counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Rehearsal {
    Use,
    /// No trigger fires.
    Move,
}

pub struct Play<'a> {
    battle: &'a Battle,
    state: &'a mut State,
    chance: &'a mut dyn Chance,
    watcher: &'a mut dyn Watcher,
    is_seeded: bool,
    attention: Attention,
    /// Of triggers and cards inside each other.
    depth: u32,
    rehearsal: Option<Rehearsal>,
}

impl<'a> Play<'a> {
    #[inline(always)]
    pub fn new(
        battle: &'a Battle,
        state: &'a mut State,
        chance: &'a mut dyn Chance,
        watcher: &'a mut dyn Watcher,
    ) -> Self {
        let (is_seeded, attention) = (chance.seed().is_some(), watcher.attention());
        Play { battle, state, chance, watcher, is_seeded, attention, depth: 0, rehearsal: None }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { battle: self.battle, state: self.state }
    }

    /// Plays a legal choice, and goes on to the next decision.
    #[inline(always)]
    pub fn apply(&mut self, choice: Choice) -> Result<()> {
        let waiting = self.state.tasks.len();
        if self.attention == Attention::Full {
            self.show_table(Some(choice));
        }
        match (choice, self.state.now.offered != 0 && self.state.now.undecided == 0) {
            (Choice::Take { ability, slot, target }, true) => match self.take(ability, slot, target) {
                Ok(()) if self.is_tidy() => {}
                flow => self.advance(flow, waiting)?,
            },
            _ => self.answer(choice)?,
        }
        if cfg!(debug_assertions) {
            self.view().check();
        }
        if self.attention == Attention::Full && self.state.is_over() {
            self.show_table(None);
        }
        Ok(())
    }

    #[cold]
    fn show_table(&mut self, choice: Option<Choice>) {
        self.watcher.pause(View { battle: self.battle, state: self.state }, choice);
    }

    fn answer(&mut self, choice: Choice) -> Result<()> {
        if let (undecided @ 1.., Choice::Take { slot, .. }) = (self.state.now.undecided, choice) {
            self.think(undecided.trailing_zeros() as usize, slot);
            return Ok(());
        }
        let Some(Task { work, frame }) = &mut self.state.tasks.pop() else { return Ok(()) };
        let waiting = self.state.tasks.len();
        let slot = if let Choice::Take { slot, .. } = choice { Some(slot) } else { None };
        let flow = match (*work, slot) {
            (Work::Decide(_, next), _) => {
                self.state.seats[frame.seat()].foreseen = u16::MAX;
                self.run(next, frame)
            }
            (Work::Ask(picking), Some(_)) => self.pick(picking, slot, frame),
            (Work::Ask(picking), None) => self.pick(Picking { due: 0, ..picking }, None, frame),
            (Work::Choose(op), Some(slot)) => self.take_branch(op, slot, frame),
            (Work::Offer(picking), _) => self.take_offered(picking, slot, frame),
            (work, _) => self.perform(work, frame),
        };
        self.advance(flow, waiting)
    }

    /// Takes up the tasks that wait, until there is a question or none is left. `waiting` of them are older than `flow`.
    fn advance(&mut self, mut flow: Flow, mut waiting: usize) -> Result<()> {
        loop {
            match flow {
                Ok(()) => {}
                // The innermost call left its task first, and that is the question.
                Err(Stop::Paused) => {
                    if let left @ [_, _, ..] = &mut self.state.tasks[waiting..] {
                        left.reverse();
                    }
                    if self.state.now.run.pauses || self.view().interlude().is_none() {
                        break;
                    }
                }
                Err(Stop::Over) => self.abandon_fight(),
                Err(Stop::Failed(ref error)) => {
                    self.end_runaway(error.clone())?;
                    self.abandon_fight();
                }
            }
            let Some(task) = self.state.tasks.last() else { return Ok(()) };
            let seat = task.frame.seat();
            if matches!(task.work, Work::Decide(..)) && self.state.is_alive(seat) {
                (waiting, flow) = (self.state.tasks.len(), self.tidy(seat));
                if flow.is_ok() && self.state.is_alive(seat) {
                    break;
                }
            } else if let Some(Task { work, frame }) = &mut self.state.tasks.pop() {
                (waiting, flow) = (self.state.tasks.len(), self.perform(*work, frame));
            }
        }
        self.pose_question();
        Ok(())
    }

    /// A number that a long chain of plays in one turn takes past its limit shows a loop. Any other error stands.
    #[cold]
    fn end_runaway(&mut self, error: Error) -> Result<()> {
        let seat = self.state.now.deciding;
        let plays = self.state.seats[seat].played - self.state.seats[seat].played_before_turn;
        if error.has_cause(OVERFLOW) && plays >= PLAYS_IN_A_LOOP {
            self.finish(Ending::Endless);
            return Ok(());
        }
        let playing = self.view().zone(RESOLVING, seat).last();
        Err(error.context(
            playing.map_or_else(String::new, |card| format!("while playing `{}`", self.battle.face(*card).id)),
        ))
    }

    /// Whether a glance shows that the player can act again at once.
    #[inline(always)]
    fn is_tidy(&self) -> bool {
        let is_settled = || self.is_settled() && self.state.is_alive(self.state.now.deciding);
        self.state.asks.is_empty() && (!self.battle.traits.settles || is_settled())
    }

    /// What has to be over before a player acts again.
    #[inline]
    fn tidy(&mut self, seat: usize) -> Flow {
        let frame = || Frame::of(seat, seat, seat);
        if self.battle.traits.settles {
            let flow = self.settle().map(drop);
            self.or_later(flow, || (Work::AwaitAsks, frame()))?;
        }
        if self.state.asks.is_empty() { Ok(()) } else { self.await_asks(&frame()) }
    }

    #[inline]
    fn pose_question(&mut self) {
        let (view, now) = (View { battle: self.battle, state: self.state }, &self.state.now);
        let is_new_round = self.battle.has_thinkers && now.thought_on != now.turns && self.rehearsal.is_none();
        if is_new_round {
            (self.state.now.undecided, self.state.now.thought_on) = (view.thinkers(), self.state.now.turns);
        }
        if let Some(Task { work, frame }) = self.state.tasks.last() {
            self.state.now.deciding = frame.seat();
            self.state.now.offered = if let Work::Decide(offered, _) = work { *offered } else { 0 };
        }
    }

    #[inline(never)]
    fn perform(&mut self, work: Work, frame: &mut Frame) -> Flow {
        match work {
            Work::Run(next) | Work::Decide(_, next) => self.run(next, frame),
            Work::Affect(op, units) => self.affect_each(op, units, frame),
            Work::Repeat { op, left, base } => self.repeat_effect(op, left, base, frame),
            Work::Draw(count) => self.draw(count, frame),
            Work::Pick(picking) => self.pick(picking, None, frame),
            Work::Change(underway) => self.resume_change(underway, frame),
            Work::Dispatch(dispatch) => self.go_round(dispatch, frame),
            Work::Play => self.play_for_free(frame),
            Work::AwaitAsks => self.await_asks(frame),
            Work::Settle => self.settle().map(drop),
            Work::ClearHand(left) => self.sort_hand(left, frame),
            Work::CountTheFallen => self.count_the_fallen(frame.target()),
            Work::FinishCard => self.finish_card(),
            Work::Fire(hook) => self.fire(hook, (1 << self.battle.seats.len()) - 1, frame),
            Work::CloseFight => self.close_fight(),
            Work::NextFight => self.next_fight(),
            Work::Browse(picking) => self.browse(picking, frame),
            Work::Enact(entry) => self.enact(entry, frame),
            Work::Interlude(Interlude::Fight(lineup)) => self.enter_fight(lineup),
            Work::Ask(_) | Work::Choose(_) | Work::Offer(_) | Work::Interlude(_) => Ok(()),
        }
    }

    /// If `flow` has stopped for a question, leaves the rest of the caller's work for later.
    #[inline(always)]
    fn or_later(&mut self, flow: Flow, rest: impl FnOnce() -> (Work, Frame)) -> Flow {
        if let Err(Stop::Paused) = flow {
            let (work, frame) = rest();
            self.state.tasks.push(Task { work, frame });
        }
        flow
    }

    #[inline(always)]
    fn ask(&mut self, question: Work, frame: &Frame) -> Flow {
        self.or_later(Err(Stop::Paused), || (question, *frame))
    }

    /// Tries what a frame is about, taking the first answer to every question. The state is of no further use.
    pub(super) fn rehearse(&mut self, what: Rehearsal, frame: &Frame) -> Result<()> {
        self.rehearsal = Some(what);
        self.state.tasks.clear();
        self.state.asks.clear();
        self.state.later.clear();
        (self.state.now.undecided, self.state.now.ending) = (0, None);
        (self.state.now.run.marks.tasks, self.state.now.run.pauses) = (0, false);
        self.refresh_listeners();
        self.state.tasks.push(Task { work: Work::Settle, frame: *frame });
        let flow = if what == Rehearsal::Move { self.make_move(frame.me()) } else { self.use_ability(&mut { *frame }) };
        self.advance(flow, 1)?;
        while !self.state.is_over() {
            let mut first = None;
            self.view().answers(|slot| first = first.or(Some(slot)))?;
            self.answer(first.map_or(Choice::Pass, Choice::answer))?;
        }
        Ok(())
    }

    #[cold]
    fn finish(&mut self, ending: Ending) -> Stop {
        // A loop that has already decided the fight is no stalemate.
        if ending == Ending::Endless
            && let Err(decided) = self.knock_out_the_fallen()
        {
            return decided;
        }
        self.state.now.ending = Some(ending);
        Stop::Over
    }

    /// Counts a step of the round, and stops a fight that would never end.
    #[inline(always)]
    fn spend_step(&mut self) -> Flow {
        self.state.now.steps_left -= 1;
        if self.state.now.steps_left < 0 { Err(self.finish(Ending::Endless)) } else { Ok(()) }
    }

    #[inline(always)]
    fn see(&mut self, happening: Happening) {
        if self.attention >= happening.needs() {
            std::hint::cold_path();
            self.watcher.see(View { battle: self.battle, state: self.state }, happening);
        }
    }

    /// The stream that an actor's luck comes from.
    #[inline]
    fn stream(&self, frame: &Frame) -> Source {
        if self.state.team_of(frame.me()) == ENEMY_TEAM { Source::Enemies } else { Source::Effects }
    }

    #[inline(always)]
    fn roll(&mut self, amount: &Amount, frame: &Frame) -> Result<i64> {
        if let Amount::Fixed(number) = amount { Ok(*number) } else { self.work_out(amount, frame) }
    }

    fn work_out(&mut self, amount: &Amount, frame: &Frame) -> Result<i64> {
        match amount {
            Amount::Fixed(number) => Ok(*number),
            Amount::Computed(code) => {
                if !code.dice.is_empty() {
                    self.roll_dice(code, frame);
                }
                bounded(code.whole(self.view(), frame)?, code.checked.formula.place())
            }
            Amount::Roll(roll) => {
                let (low, high) = self.view().ends(roll, frame)?;
                Ok(low + self.chance.below(self.stream(frame), (high - low + 1) as u64) as i64)
            }
        }
    }

    #[inline(always)]
    fn holds(&mut self, condition: &Code, frame: &Frame) -> Result<bool> {
        if !condition.dice.is_empty() {
            self.roll_dice(condition, frame);
        }
        condition.holds(self.view(), frame)
    }

    #[inline(never)]
    fn roll_dice(&mut self, code: &Code, frame: &Frame) {
        for (index, dice) in code.dice.iter().enumerate() {
            let stream = self.stream(frame);
            self.state.rolled[index] = dice.roll(self.chance, stream);
        }
    }
}

//! The card battle: `spec` is compiled into the `Battle` of `rules`, which `play` applies to a `State`.

mod code;
mod compile;
mod encode;
mod exchange;
pub mod lanes;
mod log;
mod names;
mod observe;
mod play;
mod printed;
mod rule_test;
mod rules;
mod shuffle;
pub mod spec;
mod state;
mod view;

pub use code::Code;
pub use compile::{Cast, Section};
pub use exchange::Exchange;
pub use log::{Entry, Log, Sight, Watcher};
pub use names::{Context, Gauge, Var};
pub use play::Play;
pub use printed::Printed;
pub use rule_test::{RuleTest, TestFile, Verdict};
pub use rules::{Battle, Cost};
pub use state::{Card, Choice, Frame, Outcome, State};
pub use view::View;

use super::{Action, Chance, Encoder, Game, Key, Stream};
use crate::source::Result;

impl Game for Battle {
    type State = State;

    fn start(&self, chance: &mut impl Chance) -> Result<State> {
        let (mut state, mut opening) = (State::default(), Default::default());
        self.deal(chance.seed(), 0, &mut opening);
        Play::new(self, &mut state, chance, &mut ()).start(&opening)?;
        Ok(state)
    }

    #[inline]
    fn to_act(&self, state: &State) -> Option<usize> {
        state.outcome.is_none().then_some(state.active)
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) -> Result<()> {
        actions.clear();
        View { battle: self, state }.choices(|choice| actions.push(choice.into()))
    }

    fn options(&self, state: &State, options: &mut Vec<Action>) -> Result<()> {
        self.actions(state, options)?;
        if !self.matters.order {
            options.sort_unstable_by_key(|action| self.likeness(state, *action));
            options.dedup_by_key(|action| self.likeness(state, *action));
        }
        Ok(())
    }

    fn option_of(&self, state: &State, options: &[Action], action: Action) -> Option<usize> {
        let is_twin =
            |option: &Action| !self.matters.order && self.likeness(state, *option) == self.likeness(state, action);
        options.iter().position(|option| *option == action || is_twin(option))
    }

    fn players(&self) -> usize {
        self.heroes.len()
    }

    fn observe(&self, state: &State, player: usize, key: &mut Key) {
        View { battle: self, state }.observe(player, key)
    }

    fn describe(&self, state: &State, player: usize) -> String {
        View { battle: self, state }.describe(player)
    }

    fn action_name(&self, state: &State, action: Action) -> String {
        View { battle: self, state }.choice_name(action.into())
    }

    fn encoder(&self) -> Option<&dyn Encoder<State>> {
        (!self.is_duel()).then_some(self)
    }

    #[inline]
    fn apply(&self, state: &mut State, action: Action, chance: &mut impl Chance) -> Result<()> {
        Play::new(self, state, chance, &mut ()).apply(action.into())
    }

    /// A win is worth 1, and up to a tenth more for the HP kept. Anything else is worth up to a tenth for the harm done.
    fn payoff(&self, state: &State, player: usize) -> f64 {
        let share = |units: std::ops::Range<usize>| {
            let (hp, max) = state.units[units].iter().fold((0, 0), |(hp, max), unit| (hp + unit.hp, max + unit.max_hp));
            hp as f64 / max.max(1) as f64
        };
        if state.outcome.map(|outcome| outcome.seen_by(player)) == Some(Outcome::Won) {
            return 1.0 + share(player..player + 1) / 10.0;
        }
        (state.fight as f64 + 1.0 - share(state.foes(player))) / (10 * self.fights.len()) as f64
    }

    fn resample(&self, state: &mut State, player: usize, random: &mut Stream) {
        for seat in 0..self.heroes.len() {
            let side = if seat == state.active { &mut state.side } else { &mut state.waiting };
            let hidden = if seat == player { 0 } else { side.hand.len() };
            side.draw.extend(side.hand.drain(..hidden));
            side.draw.sort_unstable();
            random.shuffle(&mut side.draw);
            side.hand.extend(side.draw.drain(..hidden));
        }
    }
}

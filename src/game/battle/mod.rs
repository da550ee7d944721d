//! The engine for card games: a `spec` is compiled into a `Battle`, whose programs `play` runs on a `State`.

mod compile;
mod forgetting;
mod formula;
pub mod lanes;
mod links;
pub mod migrate;
mod observe;
mod pieces;
mod play;
#[cfg(all(test, feature = "property-tests"))]
pub mod properties;
mod rule_test;
mod rules;
mod snapshot;
pub mod spec;
mod state;
mod tamper;
pub mod text;
mod view;
mod watch;

pub use compile::{Cast, Options, Section, Thinkers};
pub use forgetting::Forgetting;
pub use formula::{Code, Context, Printed, Variable};
pub use links::{Links, themes};
pub use observe::{Features, HORIZONS, Move, Observation, Part, Row, Sight, Stock, Viewer};
pub use pieces::{NOBODY, PLAY, Piles, each_bit};
pub use play::{Play, Watcher};
pub use rule_test::{RuleTest, TestFile, Verdict, position_of, with_defaults};
pub use rules::{Battle, Profile};
pub use state::{Change, Choice, Frame, Interlude, State, Tamper, Tampering};
pub use tamper::Reward;
pub use view::{Question, View, all_hold};
pub use watch::{Counted, Counter, Entry, Journal, Ledger, Log, RunCount, RunLayout, RunTally};

use super::{Action, Chance, Encoder, Game, Key, Stream};
use crate::source::Result;

impl Battle {
    fn start_state(
        &self,
        chance: &mut dyn Chance,
        pauses: bool,
        tampering: Option<Tampering>,
        watcher: &mut dyn Watcher,
    ) -> Result<State> {
        let (mut state, mut dealt) =
            (State { tampering: tampering.map(Into::into), ..State::default() }, Piles::default());
        self.deal(chance.seed(), 0, &mut dealt);
        Play::new(self, &mut state, chance, watcher).start_with(&dealt, pauses)?;
        Ok(state)
    }

    pub fn start_watched(&self, chance: &mut dyn Chance, watcher: &mut dyn Watcher) -> Result<State> {
        self.start_state(chance, false, None, watcher)
    }

    /// A run then stops at each `Interlude` too.
    pub fn start_pausing(
        &self,
        chance: &mut dyn Chance,
        tampering: Option<Tampering>,
        watcher: &mut dyn Watcher,
    ) -> Result<State> {
        self.start_state(chance, true, tampering, watcher)
    }
}

impl Game for Battle {
    type State = State;

    fn start(&self, chance: &mut impl Chance) -> Result<State> {
        self.start_state(chance, false, None, &mut ())
    }

    #[inline]
    fn to_act(&self, state: &State) -> Option<usize> {
        View { battle: self, state }.to_act()
    }

    #[inline]
    fn actions(&self, state: &State, actions: &mut Vec<Action>) -> Result<()> {
        actions.clear();
        View { battle: self, state }.choices(|choice| actions.push(choice.into()))
    }

    fn options(&self, state: &State, options: &mut Vec<Action>) -> Result<()> {
        self.actions(state, options)?;
        if !self.traits.order_matters {
            let likeness = |action: &Action| View { battle: self, state }.likeness_of((*action).into());
            options.sort_unstable_by_key(likeness);
            options.dedup_by_key(|action| likeness(action));
        }
        Ok(())
    }

    fn option_of(&self, state: &State, options: &[Action], action: Action) -> Option<usize> {
        let likeness = |action: Action| View { battle: self, state }.likeness_of(action.into());
        options
            .iter()
            .position(|option| *option == action || !self.traits.order_matters && likeness(*option) == likeness(action))
    }

    fn players(&self) -> usize {
        self.players
    }

    fn observe(&self, state: &State, player: usize, key: &mut Key) {
        View { battle: self, state }.observe(player, key)
    }

    fn describe(&self, state: &State, player: usize) -> String {
        View { battle: self, state }.describe(player)
    }

    fn action_name(&self, state: &State, action: Action) -> String {
        View { battle: self, state }.choice_name(action.into(), self.traits.order_matters)
    }

    fn encoder(&self) -> Option<&dyn Encoder<State>> {
        (self.traits.is_only_cards && !self.has_thinkers).then_some(self)
    }

    #[inline]
    fn apply(&self, state: &mut State, action: Action, chance: &mut impl Chance) -> Result<()> {
        Play::new(self, state, chance, &mut ()).apply(action.into())
    }

    fn payoff(&self, state: &State, player: usize) -> f64 {
        View { battle: self, state }.payoff(player)
    }

    fn resample(&self, state: &mut State, player: usize, random: &mut Stream) {
        self.deal_unseen(state, player, random);
    }
}

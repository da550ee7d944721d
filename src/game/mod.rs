//! What a game is to a simulator or a solver, and the families that implement it.

pub mod battle;
mod random;

pub use random::{Chance, Seeded, Source, Stream, hash, hash_text};

use crate::source::Result;

/// A move. Each game numbers its own.
pub type Action = u32;

/// The fixed rules of a game. All that changes in play is in the state.
pub trait Game: Sync {
    type State: Clone + Send;

    #[cfg_attr(not(test), expect(dead_code, reason = "the simulator deals ahead instead"))]
    fn start(&self, chance: &mut impl Chance) -> Result<Self::State>;

    /// Who decides next, or `None` once the game is over.
    fn to_act(&self, state: &Self::State) -> Option<usize>;

    /// Replaces `actions` with the legal ones. There is at least one until the game is over.
    fn actions(&self, state: &Self::State, actions: &mut Vec<Action>) -> Result<()>;

    /// Keeps the first of any actions that differ only in which of two like things they use.
    fn drop_twins(&self, state: &Self::State, actions: &mut Vec<Action>);

    /// Plays a legal action, and goes on to the next decision.
    fn apply(&self, state: &mut Self::State, action: Action, chance: &mut impl Chance) -> Result<()>;

    /// How well a finished game went for a player. Higher is better.
    fn payoff(&self, state: &Self::State, player: usize) -> f64;

    /// Deals afresh all that `player` cannot see. The result depends only on what they can.
    fn resample(&self, state: &mut Self::State, player: usize, random: &mut Stream);
}

/// A way of playing a game.
pub trait Agent<G: Game>: Sync {
    /// What the agent carries from one decision to the next.
    type Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Self::Mind) -> Result<Action>;
}

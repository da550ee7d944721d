//! What a game is to a simulator or a solver, and the families that implement it.

pub mod battle;
pub mod board;
mod branches;
#[cfg(all(test, feature = "property-tests"))]
pub mod conformance;
mod key;
mod outcome;
pub mod poker;
mod random;
pub mod tree;

pub use branches::Branches;
pub use key::{Key, KeyMap};
pub use outcome::{Finals, Outcome, payoff_as_fraction};
pub use random::{Chance, Seeded, Source, Stream, hash, hash_text};

use crate::source::Result;

/// A move. Each game numbers its own.
pub type Action = u32;

pub const MAX_PLAYERS: usize = 6;
pub const SEATS: [&str; MAX_PLAYERS] = ["first", "second", "third", "fourth", "fifth", "sixth"];

/// The fixed rules of a game. All that changes in play is in the state.
pub trait Game: Sync {
    type State: Clone + Send + Sync;

    /// Whether it has no chance and hides nothing.
    const IS_OPEN: bool = false;

    /// Whether what a player sees includes all that they have seen and done before.
    const RECALLS: bool = false;

    fn players(&self) -> usize;

    fn start(&self, chance: &mut impl Chance) -> Result<Self::State>;

    /// Who decides next, or `None` once the game is over.
    fn to_act(&self, state: &Self::State) -> Option<usize>;

    /// Replaces `actions` with the legal ones. There is at least one until the game is over.
    fn actions(&self, state: &Self::State, actions: &mut Vec<Action>) -> Result<()>;

    /// Like `actions`, with one of any that do the same. States that look alike to the player give theirs in the same order.
    fn options(&self, state: &Self::State, options: &mut Vec<Action>) -> Result<()> {
        self.actions(state, options)
    }

    /// Which of a state's options a legal action comes to.
    fn option_of(&self, _state: &Self::State, options: &[Action], action: Action) -> Option<usize> {
        options.iter().position(|option| *option == action)
    }

    /// What a player with no skill does. `scratch` is lent for its memory.
    #[inline]
    fn random_action(&self, state: &Self::State, random: &mut Stream, scratch: &mut Vec<Action>) -> Result<Action> {
        self.actions(state, scratch).map(|()| scratch[random.below(scratch.len() as u64) as usize])
    }

    /// Plays a legal action, and goes on to the next decision.
    fn apply(&self, state: &mut Self::State, action: Action, chance: &mut impl Chance) -> Result<()>;

    /// How well a finished game went for a player. Higher is better.
    fn payoff(&self, state: &Self::State, player: usize) -> f64;

    /// Deals afresh all that `player` cannot see. The result depends only on what they can.
    fn resample(&self, _state: &mut Self::State, _player: usize, _random: &mut Stream) {}

    /// Adds to a key all that a player sees and that can matter.
    fn observe(&self, state: &Self::State, player: usize, key: &mut Key);

    /// What a player sees, in one line.
    fn describe(&self, state: &Self::State, player: usize) -> String;

    fn action_name(&self, state: &Self::State, action: Action) -> String;

    /// There is none if a network cannot learn this game.
    fn encoder(&self) -> Option<&dyn Encoder<Self::State>> {
        None
    }

    #[inline]
    fn key(&self, state: &Self::State, player: usize) -> u128 {
        let mut key = Key::default();
        self.observe(state, player, &mut key);
        key.finish()
    }
}

/// What a network reads and writes. A game with no board has one cell.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Layout {
    pub width: usize,
    pub height: usize,
    pub planes: usize,
    pub actions: usize,
    /// What the numbers stand for, in words.
    pub meaning: String,
}

/// A game as numbers.
pub trait Encoder<State>: Sync {
    fn layout(&self) -> Layout;

    /// Appends what the player to act sees, a cell's planes at a time.
    fn encode(&self, state: &State, features: &mut Vec<f32>);

    /// Which of the network's outputs an action is.
    fn slot(&self, state: &State, action: Action) -> usize;

    /// For each way of turning the board that changes nothing, where every cell and every slot goes.
    fn symmetries(&self) -> Vec<[Vec<usize>; 2]> {
        Vec::new()
    }
}

/// A way of playing a game.
pub trait Agent<G: Game>: Sync {
    /// What the agent carries from one decision to the next.
    type Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Self::Mind) -> Result<Action>;

    /// The actions that it takes here, each as often, unless that depends on more than the state.
    fn habits(&self, _game: &G, _state: &G::State, _mind: &mut Self::Mind) -> Result<Option<Vec<Action>>> {
        Ok(None)
    }
}

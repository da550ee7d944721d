//! What both the rules and the state are made of: cards, piles, hooks, and the limits and indices that every game has.

mod card;
mod fixed;
mod hook;
mod ids;
mod piles;

pub use card::{Card, Offered};
pub use fixed::FixedVec;
pub use hook::*;
pub use ids::*;
pub use piles::{Piles, SLACK};

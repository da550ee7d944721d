//! Solvers. They know a game only through `Game`, and nothing of manifests or files.

pub mod abstraction;
pub mod cfr;
pub mod cmaes;
pub mod dice;
pub mod draws;
pub mod exact;
pub mod fit;
mod forecast;
pub mod matrix;
pub mod mcts;
#[cfg(feature = "network")]
pub mod network;
pub mod open_duel;
pub mod poker;
pub mod review;
#[cfg(feature = "network")]
pub mod selfplay;

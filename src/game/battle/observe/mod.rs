//! What a seat sees of a game: as a key, in words, and as numbers for a learner.

mod describe;
mod encode;
mod features;
mod key;
mod route;

pub use features::{Features, Observation};

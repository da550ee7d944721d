//! What a seat sees of a game: as a key, in words, and as numbers for a learner.

mod choices;
mod describe;
mod encode;
mod features;
mod key;
mod layout;
mod route;
mod run;
mod stock;

pub use features::{Features, Observation};
pub use layout::{Move, Row, Sight, Viewer};
pub use run::{HORIZONS, Part};
pub use stock::Stock;

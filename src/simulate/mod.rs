//! From a grid of knobs, policies, encounters and seeds to exact sums.

mod battles;
mod edit;
mod external;
mod family;
mod games;
mod grid;
mod knob;
mod matches;
mod probe;
#[cfg(test)]
mod properties;
mod record;
mod runner;
mod seeds;
mod simulator;

pub use battles::{Battles, Reached};
pub use edit::{Edit, Operation};
pub use external::{Exchange, External, Programs, end_all_programs};
pub use family::Family;
pub use games::AnyGame;
pub(crate) use games::with_game;
pub use grid::{Grid, Solution};
pub use knob::{Knob, KnobSpec};
pub use matches::{Matches, SEATS};
pub use probe::{Probe, Summary};
pub use runner::{Outcomes, Progress, SILENT, Shard};
pub use seeds::{Precision, Reseeding, Seeds};
pub use simulator::{Block, Lineup, Replay, Simulator, Survey};

//! From a grid of knobs, policies, encounters and seeds to exact sums.

pub mod cache;
mod certainty;
pub mod cluster;
mod edit;
mod external;
mod family;
mod fights;
mod fingerprint;
mod games;
mod grid;
pub mod homework;
mod knob;
pub mod learning;
mod outcomes;
mod probe;
#[cfg(all(test, feature = "property-tests"))]
mod properties;
mod record;
mod runner;
mod seating;
mod seeds;
mod shard;
mod simulation;
mod simulator;

pub use certainty::Certainty;
pub use edit::{Edit, Operation};
pub use external::{Exchange, External, Programs, end_all_programs, read_response};
pub use family::Family;
pub use fights::each_fight;
pub use fingerprint::{ENGINE, Fingerprints, add_node, add_text};
pub use games::AnyGame;
pub(crate) use games::with_game;
pub use grid::{Grid, Solution};
pub use knob::{Knob, KnobSpec};
pub use outcomes::{NotableFight, Outcomes};
pub use probe::{Probe, Summary};
pub use runner::{Help, Progress, SILENT};
pub use seeds::{Precision, Reseeding, Seeds};
pub use shard::Shard;
pub use simulation::{Reached, Simulation};
pub use simulator::{Block, Lineup, Replay, Simulator, Survey};

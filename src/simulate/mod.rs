//! From a grid of knobs, policies, encounters and seeds to exact sums.

mod battles;
mod edit;
mod grid;
mod knob;
mod probe;
#[cfg(test)]
mod properties;
mod runner;
mod seeds;

pub use battles::{Battles, Lineup, Survey};
pub use edit::Edit;
pub use grid::Grid;
pub use knob::{Knob, KnobSpec};
pub use probe::{Probe, Summary};
pub use runner::{Block, Outcomes, Progress, Shard, Simulator};
pub use seeds::{Precision, Seeds};

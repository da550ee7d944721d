//! Checks a manifest's dimensions, data and metrics for meaning, and lays out the work.

mod built_in;
mod data;
mod dimensions;
mod metrics;
mod scope;
mod simulated;
mod step;

pub use built_in::no_lineup;
pub use dimensions::{grid, try_knobs};
pub use scope::{Names, Planner};
pub use simulated::Simulated;
pub use step::{Job, Step};

//! A manifest, from its file to its output: load, validate, plan, simulate, judge, render and write.

mod advice;
mod data;
mod defaults;
mod discover;
pub mod disk;
mod doubt;
mod goal;
mod lab;
mod load;
mod manifest;
mod output;
mod overrides;
mod plan;
mod relearning;
mod reviews;
mod robustness;
mod run;
mod schemas;
mod shaping;
mod simulated;
mod strategies;
mod threshold;
pub mod training;
mod trial;
mod worker;

pub use discover::discover;
pub use doubt::{GROUPS, jackknife_error};
pub use goal::{Standing, TuneSpec};
pub use lab::Lab;
pub use load::Loaded;
pub use output::Output;
pub use overrides::Overrides;
pub use plan::Experiment;
pub use schemas::FileKind;
pub use trial::{Sample, Trial};

//! A manifest, from its file to its output: load, validate, plan, simulate, judge, render and write.

mod advice;
mod data;
mod defaults;
mod discover;
mod lab;
mod load;
mod manifest;
mod output;
mod plan;
mod run;
mod schemas;
mod simulated;
mod threshold;

pub use discover::discover;
pub use lab::Lab;
pub use output::{Output, write_atomically};
pub use plan::{Experiment, Overrides};
pub use schemas::FileKind;

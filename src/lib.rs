//! A game-balance lab. Experiments are TOML manifests, and need no Rust.
//!
//! This library is for adding a kind of metric or figure: implement [`Metric`] or [`Renderer`], register it
//! with a [`Lab`], and run manifests with [`Lab::run`], or offer the whole command line with [`Lab::main`].
//!
//! ```no_run
//! let results = ashlab::Lab::new().run("balance.toml", "out")?;
//! println!("{}", results["findings"]);
//! # Ok::<(), ashlab::Error>(())
//! ```

#![cfg_attr(not(feature = "network"), allow(dead_code, reason = "games still say how a network would see them"))]

mod array;
mod audit;
mod cli;
mod experiment;
mod expr;
#[doc(hidden)]
pub mod fuzz;
mod game;
mod metric;
mod policy;
mod render;
mod sheet;
mod simulate;
mod solve;
mod source;
mod workflow;

pub use array::{Array, Dimension};
pub use experiment::Lab;
pub use expr::{Formula, Type, Value};
pub use metric::{DimensionName, Metric, MetricPlan, Slice};
pub use render::{FigureData, FigurePlan, Format, Renderer};
pub use source::{Error, Fraction, Problem};

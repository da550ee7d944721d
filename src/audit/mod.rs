//! Finding what is broken in a card game, by changing one thing at a time in games that `auto` plays.
//!
//! A `Study` plays the games. Each method turns them into figures and a `Review`, and is a metric kind of its own.

mod catalogue;
pub mod difficulty;
mod drafting;
mod drill;
mod games;
pub mod loops;
mod market;
mod measure;
mod mend;
pub mod pairs;
mod review;
mod rivals;
pub mod seats;
pub mod skill;
mod study;
mod subject;
mod survey;
pub mod ways;
pub mod worth;

pub use catalogue::{Catalogue, Genre};
pub use measure::Measure;
pub use review::{Discovery, Filed, Notebook, Review, Shown, Words};
pub use study::Study;
pub use subject::Subject;

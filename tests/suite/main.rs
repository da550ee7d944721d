//! The product as a user meets it. One binary keeps the build short.
//! Tests marked `#[ignore]` need `../shared` or git, and CI runs them too.

mod authoring;
mod bad_input;
mod best_play;
mod book;
mod caching;
mod comparing;
mod compatibility;
mod duels;
mod engine;
mod equilibria;
mod extending;
mod external;
mod fast_paths;
mod formulas;
mod fresh;
mod hidden;
mod knobs;
mod output;
mod project;
mod reference_battle;
mod sheets;
mod spire;
mod statistics;
mod sync;
mod tuning;

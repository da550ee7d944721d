//! The product as a user meets it. One binary keeps the build short.
//! Tests marked `#[ignore]` need `../shared` or git, and CI runs them too.

mod act1;
mod act1_reference;
mod authoring;
mod bad_input;
mod best_play;
mod book;
mod caching;
mod card_rules;
mod comparing;
mod compatibility;
mod duels;
mod engine;
mod equilibria;
mod extending;
mod external;
mod fast_paths;
mod files;
mod format_1_specs;
mod formulas;
mod fresh;
mod hidden;
mod knobs;
mod notes;
mod output;
mod project;
mod rare_events;
mod reference_battle;
mod revisions;
mod runaways;
mod sheets;
mod spire;
mod statistics;
mod stored_fights;
mod sync;
mod tuning;

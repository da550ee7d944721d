//! What is built from whole experiments and specs.

mod from_sheet;
mod reference;
mod rule_tests;
mod scaffold;
mod sync;

pub use reference::{Topic, reference};
pub use rule_tests::run_rule_tests;
pub use scaffold::{Starter, scaffold};
pub use sync::sync;

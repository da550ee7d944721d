//! What is built from whole experiments and specs.

mod audit;
mod diff;
mod export;
mod from_sheet;
mod migrate;
mod play;
mod reference;
mod rule_tests;
mod scaffold;
mod server;
mod sync;
#[cfg(feature = "network")]
mod train;
mod tune;
mod watch;

pub use audit::{audit_path, tune_path, write_audit, write_tune};
pub use diff::{Comparison, Sides};
pub use export::export;
pub use from_sheet::{Request, TableKind};
pub use migrate::migrate_file;
pub use play::{Handover, Session, Source};
pub use reference::{Topic, reference};
pub use rule_tests::{passing_rule_tests, run_rule_tests};
pub use scaffold::{Genre, scaffold, scaffold_from, write_schemas};
pub use sync::sync;
#[cfg(feature = "network")]
pub use train::Training;
pub use tune::{Patch, Tuning};
pub use watch::{Listener, Watch};

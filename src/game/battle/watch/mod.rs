//! Watchers, which turn what happens into a replay or into counts.

mod counted;
mod journal;
mod ledger;
mod replay;
mod run_counts;

pub use counted::{Counted, RunCount};
pub use journal::Journal;
pub use ledger::{Counter, Ledger};
pub use replay::{Entry, Log};
pub use run_counts::{RunLayout, RunTally};

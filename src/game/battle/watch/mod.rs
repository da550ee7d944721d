//! Watchers, which turn what happens into a replay or into counts.

mod counted;
mod entry;
mod journal;
mod ledger;
mod replay;
mod run_counts;
mod teller;

pub use counted::{Counted, RunCount};
pub use entry::Entry;
pub use journal::Journal;
pub use ledger::{Counter, Ledger};
pub use replay::Log;
pub use run_counts::{RunLayout, RunTally};

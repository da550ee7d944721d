//! The names of the arrays that a simulation fills.

use std::sync::Arc;

use crate::game::Outcome;
use crate::game::battle::{Counted, RunCount};

#[derive(Clone, Copy, Debug)]
pub enum Simulated {
    Games,
    Ended(Outcome),
    /// By its index in `Totals::sums`.
    Total(usize),
    /// A count for each label of a dimension.
    Counted(&'static [&'static str; 1], fn(Arc<str>) -> Counted),
    Gained,
    Fired,
    Run(RunCount),
}

pub const SIMULATED: [(&str, Simulated); 34] = [
    ("games", Simulated::Games),
    ("wins", Simulated::Ended(Outcome::Won)),
    ("losses", Simulated::Ended(Outcome::Lost)),
    ("timeouts", Simulated::Ended(Outcome::Timeout)),
    ("endless", Simulated::Ended(Outcome::Endless)),
    ("ties", Simulated::Ended(Outcome::Tied)),
    ("total.turns", Simulated::Total(0)),
    ("total.played", Simulated::Total(1)),
    ("total.dealt", Simulated::Total(2)),
    ("total.hp", Simulated::Total(3)),
    ("usage.drawn", Simulated::Counted(&["card"], Counted::Drawn)),
    ("usage.played", Simulated::Counted(&["card"], Counted::Played)),
    ("usage.fired", Simulated::Fired),
    ("usage.dealt", Simulated::Counted(&["source"], Counted::Dealt)),
    ("usage.taken", Simulated::Counted(&["source"], Counted::Taken)),
    ("usage.block", Simulated::Counted(&["source"], Counted::Block)),
    ("usage.healed", Simulated::Counted(&["source"], Counted::Healed)),
    ("usage.gained", Simulated::Gained),
    ("usage.uptime", Simulated::Counted(&["status"], Counted::Uptime)),
    ("usage.foe_uptime", Simulated::Counted(&["status"], Counted::FoeUptime)),
    ("usage.events", Simulated::Counted(&["event"], Counted::Events)),
    ("run.reached", Simulated::Run(RunCount::Reached)),
    ("run.hp", Simulated::Run(RunCount::Hp)),
    ("run.deck", Simulated::Run(RunCount::Deck)),
    ("run.held", Simulated::Run(RunCount::Held)),
    ("run.met", Simulated::Run(RunCount::Met)),
    ("run.hp_lost", Simulated::Run(RunCount::HpLost)),
    ("run.ended", Simulated::Run(RunCount::Ended)),
    ("run.offered", Simulated::Run(RunCount::Offered)),
    ("run.picked", Simulated::Run(RunCount::Picked)),
    ("run.picked_in", Simulated::Run(RunCount::PickedIn)),
    ("run.cleared_with", Simulated::Run(RunCount::ClearedWith)),
    ("run.drawn", Simulated::Run(RunCount::Drawn)),
    ("run.taken", Simulated::Run(RunCount::Taken)),
];

/// In their order among an experiment's dimensions.
pub const LEDGER_DIMENSIONS: [&str; 4] = ["source", "number", "status", "event"];
pub const RUN_DIMENSIONS: [&str; 4] = ["floor", "fight", "kept", "entry"];

impl Simulated {
    pub fn named(name: &str) -> Option<Simulated> {
        SIMULATED.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// The dimensions that it has after the simulation's.
    pub fn counted_by(self) -> &'static [&'static str] {
        match self {
            Simulated::Counted(dimension, _) => dimension,
            Simulated::Gained => &["source", "number"],
            Simulated::Fired => &["rule"],
            Simulated::Run(count) => count.dimensions(),
            _ => &[],
        }
    }

    pub fn needs_ledger(self) -> bool {
        self.counted_by().iter().any(|dimension| LEDGER_DIMENSIONS.contains(dimension))
    }
}

/// The label that a count gives to one of `LEDGER_DIMENSIONS`.
pub fn label_on(dimension: &str, counted: Counted) -> Option<Arc<str>> {
    match (dimension, counted) {
        ("source", Counted::Dealt(id))
        | ("number", Counted::Gained(_, id))
        | ("status", Counted::Uptime(id))
        | ("event", Counted::Events(id)) => Some(id),
        _ => None,
    }
}

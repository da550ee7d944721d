//! Formulas inside a game: their names, what those read, and how they are evaluated.

mod code;
mod compiled;
mod dice;
mod fast;
mod gauge;
mod names;
mod printed;
mod scope;

pub use code::{Code, all_hold, allows};
pub use dice::MAX_DICE_TERMS;
pub use gauge::{ALLIES, CardStat, ENEMIES, EventStat, FIRST_ZONE, Gauge, Stat, Which, Who};
pub use names::{Names, RULES_SOURCE};
pub use printed::Printed;
pub use scope::{Context, Local, UNIT_FIELDS};

//! Formulas inside a game: their names, what those read, and their compiled form. `view` evaluates them.

mod code;
mod dice;
mod empties;
mod expr;
mod names;
mod printed;
mod scope;
mod variable;

pub use code::{Code, Table, as_whole};
pub use expr::{Expr, Test};
pub use names::{Names, RULES_SOURCE, tags_of};
pub use printed::Printed;
pub use scope::{Context, Local, UNIT_FIELDS};
pub use variable::{ALLIES, Binding, CardStat, Copied, ENEMIES, EventStat, FIRST_ZONE, Stat, Variable, Which, Who};

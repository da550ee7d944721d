//! How a poker game was shrunk, which a strategy has to remember.

use serde::{Deserialize, Serialize};

/// The mean equity in each quarter of the ways that the board may end.
pub type Shape = [f32; 4];

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Abstraction {
    pub bets: Option<Vec<f64>>,
    /// By round.
    pub centres: Option<Vec<Vec<Shape>>>,
    /// Whether a player knows only the present situation, and not how it came about.
    pub forgets: bool,
}

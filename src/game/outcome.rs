//! How a finished game is summed up, whatever its family.

use crate::source::Fraction;

/// How a game went for one player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Won,
    Lost,
    Timeout,
    Endless,
    Tied,
}

impl Outcome {
    pub const ALL: [Outcome; 5] = [Outcome::Won, Outcome::Lost, Outcome::Timeout, Outcome::Endless, Outcome::Tied];

    /// Where only the payoff tells. A draw counts among the timeouts.
    pub fn of_payoff(payoff: f64) -> Outcome {
        match payoff {
            _ if payoff > 0.0 => Outcome::Won,
            _ if payoff < 0.0 => Outcome::Lost,
            _ => Outcome::Timeout,
        }
    }

    pub fn chinese_name(self) -> &'static str {
        match self {
            Outcome::Won => "获胜",
            Outcome::Lost => "落败",
            Outcome::Timeout => "超时",
            Outcome::Tied => "打平",
            Outcome::Endless => "陷入循环",
        }
    }

    pub fn name(self) -> &'static str {
        ["won", "lost", "timeout", "endless", "tied"][self as usize]
    }
}

/// A player's figures at the end of a game. Those that a game lacks are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Finals {
    pub turns: i64,
    pub played: i64,
    pub dealt: i64,
    pub hp: i64,
}

impl Finals {
    /// In the order of the fields.
    pub const NAMES: [&str; 4] = ["turns", "played", "dealt", "hp"];

    #[inline]
    pub fn in_order(self) -> [i64; 4] {
        [self.turns, self.played, self.dealt, self.hp]
    }
}

/// A split pot is a simple fraction, which this keeps exact.
pub fn payoff_as_fraction(payoff: f64) -> Fraction {
    Fraction::ratio((payoff * 6e7).round() as i128, 60_000_000)
}

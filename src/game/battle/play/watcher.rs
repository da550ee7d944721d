//! Watching a game.

use crate::game::battle::pieces::{Card, Hook, Offered, Quantity};
use crate::game::battle::state::Choice;
use crate::game::battle::view::View;

/// Something that has just happened. A `source` is an index in `Names::sources`.
#[derive(Clone, Copy, Debug)]
pub enum Happening {
    /// The table has been set to a position.
    Arranged,
    Appeared(usize),
    Shows(usize),
    Turn(usize),
    Drew {
        seat: usize,
        card: Card,
    },
    Reshuffled(usize),
    Played {
        seat: usize,
        card: Card,
        target: usize,
        is_automatic: bool,
    },
    Used {
        ability: usize,
        unit: usize,
        card: Card,
        target: usize,
    },
    Chose {
        seat: usize,
        option: usize,
    },
    Acts(usize),
    Triggered {
        unit: usize,
        source: u16,
        card: Card,
    },
    Hurt {
        unit: usize,
        damage: i64,
        blocked: i64,
        lost: i64,
        source: u16,
    },
    Healed {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Blocked {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Changed {
        unit: usize,
        number: usize,
        change: i64,
        source: u16,
        by: usize,
    },
    Energy {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Set {
        unit: usize,
        quantity: Quantity,
    },
    Moved {
        seat: usize,
        card: Card,
        zone: usize,
    },
    Created {
        seat: usize,
        card: Card,
        zone: usize,
    },
    Transformed {
        seat: usize,
        old: Card,
        card: Card,
    },
    Repriced {
        seat: usize,
        card: Card,
        cost: i64,
    },
    Looked {
        seat: usize,
        card: Card,
    },
    Floor,
    FightBegins,
    /// A run's fight has been won.
    FightEnds,
    Offered {
        seat: usize,
        offered: Offered,
        is_roll: bool,
    },
    Took {
        seat: usize,
        offered: Offered,
        is_roll: bool,
    },
    Died(usize),
    /// The rules' `lost_if` holds for a seat.
    Out(usize),
    Fled(usize),
    /// Only events that something listens for are seen, unless the game shuns shortcuts.
    Event(Hook),
}

/// How much of a game a watcher wants to see.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Attention {
    None,
    /// Draws, plays, and a run's floors, fights and offers.
    Outline,
    Full,
}

impl Happening {
    #[inline(always)]
    pub fn needs(&self) -> Attention {
        use Happening::{Drew, FightBegins, FightEnds, Floor, Offered, Played, Took, Used};
        match self {
            Drew { .. } | Played { .. } | Used { .. } => Attention::Outline,
            Floor | FightBegins | FightEnds | Offered { .. } | Took { .. } => Attention::Outline,
            _ => Attention::Full,
        }
    }
}

pub trait Watcher {
    fn see(&mut self, view: View, happening: Happening);

    /// A decision is about to be made or, with none, the game has ended.
    fn pause(&mut self, _: View, _: Option<Choice>) {}

    fn attention(&self) -> Attention {
        Attention::Full
    }
}

impl Watcher for () {
    fn see(&mut self, _: View, _: Happening) {}

    fn attention(&self) -> Attention {
        Attention::None
    }
}

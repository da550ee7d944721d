//! What a formula can read off the table.

use std::sync::Arc;

use crate::expr::Value;
use crate::game::Outcome;
pub use crate::game::battle::pieces::Who;

/// The dimensions of a game: foes, one's own side, and then the zones.
pub const ENEMIES: usize = 0;
pub const ALLIES: usize = 1;
pub const FIRST_ZONE: usize = 2;

/// A whole number, a boolean as 0 or 1, or the index of a label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    Turn,
    Turns,
    OwnTurns,
    Fight,
    Floor,
    Act,
    Price,
    GoesFirst,
    IsOwnTurn,
    Incoming,
    Played,
    PlayedThisTurn,
    Dealt,
    HpLost,
    Score,
    Place,
    Winners,
    Ended(Outcome),
    Stacks,
    Local(u16),
    Die(u8),
    Event(EventStat),
    PlayDamage,
    PlayBlock,
    PlayCost,
    Verb,
    Choice,
    Option,
    Asker,
    Size(usize),
    /// In a zone, or in all of the player's own.
    Copies(Copied, Option<u8>),
    Unit(Who, Stat),
    Card(Which, CardStat),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Copied {
    Kind(u16),
    /// By its index in `Names::tags`.
    Tag(u16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stat {
    Hp,
    MaxHp,
    Block,
    Slot,
    Incoming,
    IsCard,
    IsAlly,
    IsAttacking,
    Kind,
    Move,
    /// By where a unit keeps it.
    Number(usize),
    /// A number, and the bonus that modifiers give it.
    Boosted(u16, u16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Which {
    /// The frame's card.
    Bound,
    Item,
    Of(Who),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CardStat {
    Kind,
    Slot,
    CostNow,
    Upgradable,
    /// By where a card keeps it.
    Number(usize),
    /// One of `Names::modified_fields`, with what modifiers add.
    Modified(usize),
    Left,
    Owned,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventStat {
    Amount,
    HpLost,
    Own,
    IsAttack,
    IsDirect,
    IsAutomatic,
    IsRepeated,
    Number,
    Source,
    From,
    To,
}

impl Variable {
    /// Whether it differs from one card on offer to the next, whatever their kinds.
    pub fn tells_copies_apart(self) -> bool {
        matches!(self, Variable::Card(Which::Bound, stat) if stat != CardStat::Kind && stat != CardStat::Upgradable)
    }

    /// Whether it can differ between the choices on offer.
    pub fn varies_by_choice(self) -> bool {
        use Variable::{Card, Option, PlayBlock, PlayCost, PlayDamage, Price, Unit, Verb};
        let is_about_the_user = matches!(self, Unit(Who::Me, _) | Card(Which::Of(Who::Me), _));
        is_about_the_user
            || self.is_about_target()
            || matches!(self, Card(Which::Bound, _) | PlayDamage | PlayBlock | PlayCost | Verb | Option | Price)
    }

    pub fn is_about_card(self) -> bool {
        matches!(self, Variable::Card(Which::Bound, _))
    }

    pub fn is_about_target(self) -> bool {
        matches!(self, Variable::Unit(Who::Target, _) | Variable::Card(Which::Of(Who::Target), _))
    }
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    Constant(Value),
    Whole(Variable),
    Boolean(Variable),
    /// The value at a variable's index. An index past the end gives the last.
    Lookup(Variable, Arc<[Value]>, Option<Vocabulary>),
    Payoff,
}

/// The texts that a name can have, against which a misspelling is caught.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vocabulary {
    Cards,
    Units,
    Moves,
    Numbers,
    Sources,
    Options,
    /// Those of its own table.
    Listed,
}

impl Binding {
    pub fn variable(&self) -> Option<Variable> {
        match self {
            Binding::Constant(_) => None,
            Binding::Whole(variable) | Binding::Boolean(variable) | Binding::Lookup(variable, ..) => Some(*variable),
            Binding::Payoff => Some(Variable::Ended(Outcome::Won)),
        }
    }
}

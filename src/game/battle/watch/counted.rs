//! What can be counted over many games.

use std::sync::Arc;

use crate::game::{hash, hash_text};

/// What a count is about. Each is the measured player's, or their side's.
#[derive(Clone, Debug)]
pub enum Counted {
    Drawn(Arc<str>),
    Played(Arc<str>),
    /// A rule of a policy: the policy's id, and the rule's index.
    Fired(Arc<str>, usize),
    /// By source: HP that foes lost, HP that the side lost, block that it gained and HP that it regained.
    Dealt(Arc<str>),
    Taken(Arc<str>),
    Block(Arc<str>),
    Healed(Arc<str>),
    /// What a source added to a number or a status, whoever got it.
    Gained(Arc<str>, Arc<str>),
    /// Rounds in which the side, or any foe, had a status.
    Uptime(Arc<str>),
    FoeUptime(Arc<str>),
    Events(Arc<str>),
    /// With its label on each of its dimensions.
    Run(RunCount, Arc<str>, Arc<str>),
}

impl Counted {
    /// It means the same in every game and on every machine.
    pub fn key(&self) -> u64 {
        let (tag, id, detail) = match self {
            Counted::Drawn(id) => (0, id, 0),
            Counted::Played(id) => (1, id, 0),
            Counted::Fired(id, rule) => (2, id, *rule as u64),
            Counted::Dealt(id) => (3, id, 0),
            Counted::Taken(id) => (4, id, 0),
            Counted::Block(id) => (5, id, 0),
            Counted::Healed(id) => (6, id, 0),
            Counted::Gained(id, number) => (7, id, hash_text(number)),
            Counted::Uptime(id) => (8, id, 0),
            Counted::FoeUptime(id) => (9, id, 0),
            Counted::Events(id) => (10, id, 0),
            Counted::Run(count, row, column) => (11 + *count as u64, row, hash_text(column)),
        };
        hash(hash(hash_text(id), tag), detail)
    }
}

/// The arrays `run.NAME`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunCount {
    Reached,
    Hp,
    Deck,
    Held,
    Met,
    HpLost,
    Ended,
    Offered,
    Picked,
    PickedIn,
    ClearedWith,
    Drawn,
    Taken,
}

impl RunCount {
    pub const ALL: [RunCount; 13] = {
        use RunCount::*;
        [Reached, Hp, Deck, Held, Met, HpLost, Ended, Offered, Picked, PickedIn, ClearedWith, Drawn, Taken]
    };

    pub fn dimensions(self) -> &'static [&'static str] {
        match self {
            RunCount::Reached | RunCount::Hp | RunCount::Deck => &["floor"],
            RunCount::Held => &["floor", "kept"],
            RunCount::Met | RunCount::HpLost | RunCount::Ended => &["floor", "fight"],
            RunCount::Offered | RunCount::Picked | RunCount::PickedIn | RunCount::ClearedWith => &["card"],
            RunCount::Drawn | RunCount::Taken => &["entry"],
        }
    }
}

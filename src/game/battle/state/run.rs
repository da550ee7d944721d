//! How far a run has come, and what is on offer.

use crate::game::battle::pieces::MAX_MAP_WIDTH;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Whether it stops at each `Interlude`, and not only for decisions.
    pub pauses: bool,
    pub is_between_fights: bool,
    pub act: u16,
    pub floor: u16,
    /// How many fights have begun, and the index of the latest in `Battle::fights`.
    pub fights: u16,
    pub lineup: u32,
    /// The stretches of this floor so far, each of which has its own luck.
    pub scene: u32,
    pub marks: Marks,
    /// A bit for each column of the map's next floor that a path leads to.
    pub exits: u8,
}

/// A place on a map. There is a room only where it has exits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Room {
    /// An index in `Battle::pool_entries`.
    pub entry: u16,
    /// A bit for each column of the floor above that it leads to.
    pub exits: u8,
}

pub type MapFloor = [Room; MAX_MAP_WIDTH];

/// How much of each of a state's lists is the run's, under what is the fight's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks {
    pub tasks: u32,
    pub locals: u32,
    pub candidates: u32,
    pub offers: u32,
    pub card_ids: u16,
}

/// A moment at which a run can be weighed. Passing goes on from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interlude {
    Floor,
    /// A room of the map has been picked, by its index in `Battle::pool_entries`, and is about to be entered.
    Room(u16),
    /// It is about to begin.
    Fight(u32),
    Won,
}

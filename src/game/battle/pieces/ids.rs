//! Limits, the indices that are the same in every game, and sets of indices as bits.

use crate::game::MAX_PLAYERS;

/// Units in a fight, the players included.
pub const MAX_UNITS: usize = 32;
/// Cards that one player may start with, and again that they may create.
pub const MAX_CARDS: usize = 10_000;
/// Zones, those that every game has included.
pub const MAX_ZONES: usize = 32;
/// The size of any HP, block, amount or stack count.
pub const MAX_AMOUNT: i64 = 1_000_000_000_000;
/// Plays, triggers, hits and repeats in one round. A fight that needs more is endless.
pub const MAX_STEPS_PER_ROUND: i32 = 10_000;
/// Triggers and cards inside each other. A fight that needs more is endless.
pub const MAX_DEPTH: u32 = 64;
/// The numbers that a player keeps from fight to fight.
pub const MAX_KEPT: usize = 32;
pub const MAX_MAP_WIDTH: usize = 8;
/// Rolls of dice in one formula.
pub const MAX_DICE_TERMS: usize = 8;

pub const HAND: usize = 0;
pub const DRAW: usize = 1;
pub const DISCARD: usize = 2;
pub const EXHAUST: usize = 3;
/// Where a card goes that leaves the fight without being exhausted.
pub const GONE: usize = 4;
/// Where a card is while its action runs.
pub const RESOLVING: usize = 5;
/// The ids of the zones above.
pub const BUILT_IN_ZONES: [&str; 6] = ["hand", "draw", "discard", "exhaust", "gone", "resolving"];

/// The first of a unit's numbers.
pub const ENERGY: usize = 0;
/// The first ability.
pub const PLAY: usize = 0;
/// The players' teams count from 0.
pub const ENEMY_TEAM: usize = MAX_PLAYERS;

/// In place of a unit, a move, and a zone or a pile.
pub const NOBODY: usize = MAX_UNITS;
pub const NO_MOVE: u8 = u8::MAX;
pub const NO_ZONE: u8 = u8::MAX;

/// An index in `Battle::ops`.
pub type Pc = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Number(usize),
    Block,
    Hp,
    MaxHp,
}

/// What a program has done so far, which formulas read as `result.NAME`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tally {
    HpLost,
    Kills,
    Healed,
    Drawn,
    Picked,
}

pub const TALLIES: [(&str, Tally); 5] = [
    ("hp_lost", Tally::HpLost),
    ("kills", Tally::Kills),
    ("healed", Tally::Healed),
    ("drawn", Tally::Drawn),
    ("picked", Tally::Picked),
];

/// What a policy reads as `choice`.
pub const CHOICES: [&str; 14] = [
    "discard",
    "exhaust",
    "retrieve",
    "move",
    "copy",
    "generate",
    "upgrade",
    "transform",
    "play",
    "look",
    "each",
    "target",
    "offer",
    "choose",
];

/// A unit, by its part in what is going on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Player,
    Me,
    Target,
    /// The unit that an event is about.
    Subject,
    /// The one that a reduction has come to.
    Item,
    FirstEnemy,
}

/// It is 0 for `NOBODY`.
#[inline(always)]
pub fn bit(index: usize) -> u32 {
    1_u64.wrapping_shl(index as u32) as u32
}

/// The indices whose bits are set in one word of a longer set.
#[inline(always)]
pub fn each_index(word: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (bits != 0).then(|| 64 * word + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        first
    })
}

/// The indices whose bits are set, from the lowest.
#[inline(always)]
pub fn each_bit(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        first
    })
}

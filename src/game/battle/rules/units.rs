//! Heroes and enemies, their numbers, and how enemies pick their moves.

use std::sync::Arc;

use num_integer::Integer;

use super::program::{Amount, Program, Ratio};
use crate::game::battle::formula::Code;
use crate::source::{Error, Place, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Resource,
    Status,
    /// It marks a unit as having the passives of a card, or those of the rules.
    Text,
}

pub struct NumberKind {
    pub id: Arc<str>,
    pub name: String,
    pub role: Role,
    pub debuff: bool,
    /// Where a unit keeps whether the next decay is skipped.
    pub grace: Option<usize>,
    /// Where a unit keeps the stacks that the card being played has given, and that outlast it.
    pub spared: Option<usize>,
    pub carry: Option<Carry>,
    pub range: std::ops::RangeInclusive<i64>,
    pub is_kept: bool,
    /// Whether its holders listen for its own coming.
    pub hears_gains: bool,
    pub place: Place,
}

/// For a number that each turn sets anew.
#[derive(Clone, Copy)]
pub struct Carry {
    /// Where a unit keeps what is added to the next turn's.
    pub at: usize,
    /// A currency keeps all that comes outside its holder's turn, and any other number what comes between turns.
    pub is_currency: bool,
}

pub struct UnitKind {
    pub id: Arc<str>,
    pub name: String,
    pub source: u16,
    /// If there are any, the unit is one of these kinds instead.
    pub one_of: Vec<usize>,
    pub hp: Amount,
    pub max_hp: Option<Amount>,
    pub block: Amount,
    /// Rolls and starting statuses, by where a unit keeps them.
    pub numbers: Vec<(usize, Amount)>,
    pub moves: Vec<Move>,
    /// The index of its first move among those of all kinds.
    pub first_move: usize,
    pub next: Vec<Next>,
    /// The part of a unit's history that any of those reads.
    pub memory: u64,
    pub thinks: bool,
    pub place: Place,
}

pub struct Move {
    pub id: Arc<str>,
    pub name: String,
    pub program: Program,
    pub shows: Shown,
    /// It has a `damage`, even if that comes to 0.
    pub attacks: bool,
    /// For a thinking enemy, the block that is up from the moment it is picked.
    pub guard: i64,
}

/// How to find the damage that a move shows.
#[derive(Clone, Copy)]
pub enum Shown {
    Nothing,
    /// It is all in the attack that the move opens with.
    Opening,
    Rehearsed,
}

pub struct Next {
    pub condition: Option<Code>,
    /// Of the first 64 turns, those on which the condition is known to fail.
    pub closed_turns: u64,
    /// The rule holds if the unit's history, masked, equals `after`.
    pub mask: u64,
    pub after: u64,
    pub moves: Vec<u8>,
    pub order: Order,
}

pub enum Order {
    Single,
    Weighted(Weights),
    /// Where the unit keeps its place in the cycle.
    Cycle(usize),
}

pub enum Weights {
    /// Running totals.
    Fixed(Vec<u64>),
    Computed(Vec<Ratio>, Place),
}

/// Turns weights into the running totals of whole numbers.
pub fn running_totals(
    weights: impl Iterator<Item = (i64, i64)> + Clone,
    totals: &mut [u64],
    place: &Place,
) -> Result<()> {
    let mut fill = || {
        let mut bottoms = weights.clone().map(|(_, bottom)| bottom).filter(|bottom| *bottom != 1);
        let common = bottoms.try_fold(1_i64, |common, bottom| (common / common.gcd(&bottom)).checked_mul(bottom))?;
        let mut total = 0_u64;
        for ((top, bottom), running) in weights.clone().zip(&mut *totals) {
            total = total.checked_add(u64::try_from(top.checked_mul(common / bottom)?).ok()?)?;
            *running = total;
        }
        (total > 0).then_some(())
    };
    let hint = "use weights of 0 or more, not all 0, with at most 18 digits";
    fill().ok_or_else(|| Error::at(place, "these odds cannot be drawn from", hint))
}

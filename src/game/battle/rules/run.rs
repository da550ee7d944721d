//! The compiled parts of a run: its floors, and the pools that offers draw from.

use std::ops::Range;
use std::sync::Arc;

use super::program::{Amount, Program, Ratio};
use crate::game::battle::formula::Code;
use crate::source::Place;

pub const MAX_FLOORS: usize = 1000;
/// A run that needs more is endless.
pub const MAX_FIGHTS: u16 = 1000;
/// Of all pools together.
pub const MAX_POOL_ENTRIES: usize = 10_000;
/// Things drawn from one pool for one offer.
pub const MAX_DRAWS: i64 = 1000;

pub struct Run {
    pub program: Program,
    pub floors: usize,
    /// The id of each act.
    pub acts: Vec<String>,
}

pub struct MapPlan {
    pub width: usize,
    pub paths: usize,
    /// Each of its floors: its number, and the entries of its pool.
    pub floors: Vec<(u16, Range<usize>)>,
}

pub struct PoolEntry {
    /// Its pool's id and its own, with a dot between.
    pub id: Arc<str>,
    /// An index in `Names::options`.
    pub option: u16,
    pub odds: Ratio,
    pub condition: Option<Code>,
    pub goods: Goods,
    pub price: Option<Amount>,
    pub is_once: bool,
    pub gap: usize,
    /// Whether its pool has to know when it was taken.
    pub is_remembered: bool,
    pub when_drawn: Vec<(usize, Amount)>,
    pub program: Program,
    pub source: u16,
    pub place: Place,
}

/// What an entry stands for, besides its action.
pub enum Goods {
    Nothing,
    /// One of these kinds, which are in order, for which the conditions hold.
    Card {
        kinds: Vec<u16>,
        conditions: Vec<Code>,
        zone: usize,
    },
    /// One of these numbers.
    Status(Vec<u16>),
    /// A draw from these entries.
    Pool(Range<usize>),
}

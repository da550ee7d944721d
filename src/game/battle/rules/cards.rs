//! Cards, the zones that they lie in, and the abilities that use them.

use std::sync::Arc;

use super::passives::PassiveSet;
use super::program::{Amount, Program, Selector};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::MAX_ZONES;
use crate::game::battle::spec::{Audience, Overflow, Spot};

pub struct CardKind {
    pub id: Arc<str>,
    pub name: String,
    pub source: u16,
    /// Indices in `Names::tags`.
    pub tags: Vec<u16>,
    /// A hash of its id, which gives it the same place in a shuffle whatever else is in the deck.
    pub identity: u64,
    /// There is none if it costs all that the player has.
    pub cost: Option<Amount>,
    pub unplayable: bool,
    pub condition: Option<Code>,
    /// What it costs while nothing modifies it, if that never varies. No one can pay for an unplayable card.
    pub price: Option<i64>,
    /// Those that may apply to it.
    pub modifiers: PassiveSet,
    pub program: Program,
    pub aim: Aim,
    pub ethereal: bool,
    pub retain: bool,
    pub innate: bool,
    /// The zone that takes it before its effects.
    pub enters: Option<usize>,
    pub after_play: usize,
    pub is_upgradable: bool,
    /// There is none unless the game can upgrade it.
    pub upgrade: Option<u16>,
    /// The numbers that it starts with as a unit.
    pub numbers: Vec<(usize, Amount)>,
    /// What it has printed for each of `Names::modified_fields`.
    pub fields: Vec<i64>,
}

/// What listing a hand needs of a kind of card, packed close.
pub struct PriceTag {
    /// It is 0 where it varies.
    pub price: i64,
    pub modifiers: PassiveSet,
    /// What there is to check besides a fixed price.
    pub hurdles: Hurdles,
    /// Whether it can be aimed at any foe.
    pub aims: bool,
}

/// A bit for each zone in which a card needs room, and those below.
pub type Hurdles = u64;
/// The ability that uses the card may ask for more.
pub const ABILITY: Hurdles = 1 << MAX_ZONES;
/// The card has a formula for its price, or a selector for its target.
pub const FORMULAS: Hurdles = 2 << MAX_ZONES;

impl CardKind {
    pub fn price_tag(&self) -> PriceTag {
        let has_formulas = self.price.is_none() || matches!(self.aim, Aim::Selected { .. });
        PriceTag {
            price: self.price.unwrap_or(0),
            modifiers: self.modifiers,
            hurdles: ABILITY | self.enters.map_or(0, |zone| 1 << zone) | if has_formulas { FORMULAS } else { 0 },
            aims: matches!(self.aim, Aim::AnyFoe),
        }
    }
}

/// What a player points a card or an ability at.
pub enum Aim {
    Nothing,
    AnyFoe,
    Selected { selector: Box<Selector>, is_optional: bool },
}

/// Where each copy of a card keeps its numbers. Its counters come first.
#[derive(Default)]
pub struct CardNumbers {
    pub stride: usize,
    /// One more than its cost for the fight, and next to it the same for this turn. 0 is the printed cost.
    pub cost: Option<usize>,
    /// The size of its stack.
    pub left: Option<usize>,
    /// How many card ids a fight starts with, and their numbers.
    pub ids: u16,
    pub at_start: Vec<i64>,
}

pub struct Zone {
    pub id: Arc<str>,
    pub name: String,
    pub is_shared: bool,
    pub seen_by: Audience,
    pub limit: usize,
    pub when_full: Overflow,
    pub refill: Option<usize>,
    pub is_stacked: bool,
    pub is_kept: bool,
    /// Set if its cards are units.
    pub hp: Option<Amount>,
}

impl Zone {
    /// Where a new card goes, unless the spec says.
    pub fn usual_spot(&self) -> Spot {
        if self.seen_by == Audience::Nobody { Spot::Random } else { Spot::Top }
    }
}

pub struct Ability {
    pub id: Arc<str>,
    pub name: String,
    pub source: u16,
    pub from: Origin,
    pub condition: Option<Code>,
    pub currency: usize,
    pub pay: Vec<(usize, Amount)>,
    /// One part of `pay` that depends on the kind of card alone: the number, and what each kind asks.
    pub price_list: Option<(usize, Vec<i64>)>,
    /// Where a unit keeps its uses this turn, and their limit.
    pub per_turn: Option<(usize, Amount)>,
    /// There is none if it runs the card's own.
    pub body: Option<(Program, Aim)>,
    pub to: Option<usize>,
    /// Whether it has the same targets whichever of a player's units uses it.
    pub has_one_aim: bool,
    /// Whether it asks for nothing but the card's cost.
    pub is_unconditional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Nothing,
    Zone(usize),
    Units,
}

//! A compiled battle. Names have become indices, and it holds only what this encounter can reach.

use std::sync::Arc;

use super::names::Names;
use super::spec::{Event, Pick, PileName, Shuffle, Target};
use super::{Card, Code};
use crate::source::Place;

/// Units in a fight, the player included.
pub const MAX_UNITS: usize = 32;
/// Cards that one player may have, created ones included.
pub const MAX_CARDS: usize = 10_000;
/// The size of any HP, block, amount or stack count.
pub const MAX_AMOUNT: i64 = 1_000_000_000_000;
/// Plays, triggers, hits and repeats in one round. A fight that needs more is endless.
pub const MAX_STEPS_PER_ROUND: i32 = 10_000;
/// Triggers inside triggers. A fight that needs more is endless.
pub const MAX_TRIGGER_DEPTH: u32 = 64;

pub struct Battle {
    pub(super) energy: Amount,
    pub(super) draw: Amount,
    pub(super) hand_limit: usize,
    pub(super) turn_limit: i64,
    pub(super) keep_hand: bool,
    pub(super) reshuffle: bool,
    pub shuffle: Shuffle,
    pub cards: Vec<CardKind>,
    pub(super) statuses: Vec<StatusKind>,
    pub(super) kinds: Vec<UnitKind>,
    /// One in a battle, and two in a duel.
    pub(super) heroes: Vec<Hero>,
    /// The enemies of each fight, by kind.
    pub(super) fights: Vec<Vec<usize>>,
    pub(super) hooks: [Hooks; Event::COUNT],
    /// A bit for each event that any status waits for.
    pub(super) hooked: u32,
    pub(super) damage_dealt: Vec<Modifier>,
    pub(super) damage_taken: Vec<Modifier>,
    pub(super) block_gained: Vec<Modifier>,
    pub(super) block_keepers: Vec<usize>,
    pub(super) transfers: Vec<Transfer>,
    /// Whether a card's cost or effect can depend on its counters or its slot.
    pub copies_differ: bool,
    /// Whether it is one player against one enemy, with no statuses, and only fixed costs, attacks and block.
    pub is_bare: bool,
    pub(super) matters: super::observe::Matters,
    pub(super) has_innate: bool,
    /// Whether any card is ethereal or retained.
    pub(super) sorts_hand: bool,
    /// How many numbers a unit keeps: its stacks by status, its rolls, its graces and its places in cycles.
    pub(super) stride: usize,
    pub(super) names: Names,
    /// Blamed for a number that grows past its limit.
    pub(super) place: Place,
}

pub struct CardKind {
    pub id: Arc<str>,
    pub(super) name: String,
    /// A hash of its id, which gives it the same place in a shuffle whatever else is in the deck.
    pub(super) identity: u64,
    pub cost: Cost,
    pub(super) program: Program,
    /// Whether the player picks an enemy for it.
    pub aimed: bool,
    pub(super) ethereal: bool,
    pub(super) retain: bool,
    pub(super) innate: bool,
    pub(super) after_play: PileName,
}

pub enum Cost {
    Fixed(i64),
    Unplayable,
    Varying(Box<VaryingCost>),
}

pub struct VaryingCost {
    /// `None` is all the energy there is.
    pub(super) amount: Option<Amount>,
    pub(super) condition: Option<Code>,
}

pub struct StatusKind {
    pub id: Arc<str>,
    pub name: String,
    pub debuff: bool,
    /// Where a unit keeps whether the next decay is skipped.
    pub grace: Option<usize>,
    pub threshold: Option<Amount>,
    pub place: Place,
}

#[derive(Default)]
pub struct Hooks {
    pub triggers: Vec<(usize, Program)>,
    pub decays: Vec<usize>,
}

pub struct Modifier {
    pub status: usize,
    pub condition: Option<Code>,
    pub add: Option<Amount>,
    pub times: Option<Ratio>,
    /// Set when it only adds so much for each stack and multiplies by a small fraction, as most do.
    pub plain: Option<[i64; 3]>,
}

pub struct Hero {
    pub kind: usize,
    pub deck: Vec<Card>,
}

pub struct UnitKind {
    pub id: Arc<str>,
    pub name: String,
    /// If there are any, the unit is one of these kinds instead.
    pub one_of: Vec<usize>,
    pub hp: Amount,
    pub max_hp: Option<Amount>,
    pub block: Amount,
    /// Rolls and starting statuses, by where a unit keeps them.
    pub numbers: Vec<(usize, Amount)>,
    pub moves: Vec<Move>,
    pub next: Vec<Next>,
    pub thinks: bool,
    pub place: Place,
}

pub struct Move {
    pub id: Arc<str>,
    pub program: Program,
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

pub enum Amount {
    Fixed(i64),
    Computed(Box<Code>),
    Roll(Box<(Amount, Amount, Place)>),
}

pub enum Ratio {
    Fixed(i64, i64),
    Computed(Box<Code>),
}

/// An action and its `then`s, laid flat so that a card can pause for a choice.
#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// Set when the whole program is a fixed attack, fixed block and fixed stacks of one status, as most are.
    pub plain: Option<Plain>,
}

#[derive(Clone, Copy, Default)]
pub struct Plain {
    pub damage: Option<i64>,
    pub block: Option<i64>,
    /// The status, the change, and whether it goes to the target and not to oneself.
    pub stacks: Option<(usize, i64, bool)>,
}

pub struct Step {
    pub condition: Option<Code>,
    pub chance: Option<Ratio>,
    pub repeat: Option<Amount>,
    pub target: Target,
    /// Each effect, and whether it goes to the targets and not to oneself.
    pub effects: Vec<(Effect, bool)>,
    /// The step after this one's `then`s.
    pub end: usize,
}

pub enum Effect {
    Cancel,
    Attack { damage: Amount, hits: Amount },
    Damage(Amount),
    LoseHp(Amount),
    Heal(Amount),
    Block(Amount),
    Status(usize, Amount),
    Remove(usize),
    Count(usize, Amount),
    Create(PileName, usize, Amount),
    Spawn(usize, Amount),
    Draw(Amount),
    Energy(Amount),
    Transfer(usize, Amount),
    ExhaustThis,
}

pub struct Transfer {
    /// What a policy reads as `choice`.
    pub name: Arc<str>,
    pub from: PileName,
    pub to: PileName,
    pub pick: Pick,
    pub condition: Option<Code>,
}

impl Battle {
    pub fn is_duel(&self) -> bool {
        self.heroes.len() == 2
    }

    pub fn cards_in_decks(&self) -> impl Iterator<Item = Arc<str>> {
        let first_copies = self.heroes.iter().flat_map(|hero| &hero.deck).filter(|card| card.copy == 0);
        first_copies.map(|card| self.cards[usize::from(card.kind)].id.clone())
    }
}

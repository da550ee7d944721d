//! A compiled game. Names have become indices, and it holds only what its fights can reach.

use std::sync::Arc;

use super::formula::{Code, Names};
use super::program::{Amount, Pc, Program, Ratio, Selector};
use super::spec::{Audience, BothDie, Deaths, Event, Overflow, Relation, Shuffle, Side, Spot};
use super::state::{Card, Piles};
use crate::game::MAX_PLAYERS;
use crate::source::Place;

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

pub struct Battle {
    pub(super) seats: Vec<Seat>,
    /// How many policies it takes. A party has one, and thinking enemies have one between them.
    pub(super) players: usize,
    /// A bit for each team that takes part.
    pub(super) teams: u8,
    pub(super) has_thinkers: bool,
    /// An encounter's fights, and then those that a run can call.
    pub(super) fights: Vec<Lineup>,
    pub(super) fights_in_a_row: usize,
    pub(super) start: Option<Arrangement>,
    pub(super) run: Option<super::run::Run>,
    pub(super) pool_entries: Vec<super::run::PoolEntry>,
    /// The zone that a run's fights draw their cards from.
    pub(super) deck: Option<usize>,

    pub cards: Vec<CardKind>,
    pub(super) kinds: Vec<UnitKind>,
    pub(super) numbers: Vec<NumberKind>,
    pub(super) zones: Vec<Zone>,
    pub abilities: Vec<Ability>,
    /// By seat and zone, the index of its pile.
    pub(super) piles: [[u8; MAX_ZONES]; 8],
    /// Every pile as a fight starts, before any shuffle.
    pub(super) unshuffled: Piles,
    /// How many numbers a unit keeps: those of `numbers`, and then its rolls, bonuses, graces and places in cycles.
    pub(super) stride: usize,
    /// How many of them come before those that only time gains.
    pub(super) seen_numbers: usize,
    pub(super) card_numbers: CardNumbers,

    /// Every program, end to end.
    pub(super) ops: Vec<super::program::Op>,
    pub(super) phases: Phases,
    /// By `Hook::index`.
    pub(super) hooks: Vec<Hooks>,
    /// What is listened for, whichever statuses are held.
    pub(super) always_heard: Heard,
    /// The numbers whose holders listen for harm, and whether it may be another's.
    pub(super) harm_listeners: Vec<(usize, bool)>,
    pub(super) damage_dealt: Vec<Modifier>,
    pub(super) damage_taken: Vec<Modifier>,
    pub(super) block_gained: Vec<Modifier>,
    pub(super) card_modifiers: Vec<CardModifier>,
    pub(super) boosts: Vec<Boost>,
    pub(super) block_keepers: Vec<usize>,
    /// The statuses that pass over the card that gives them.
    pub(super) sparing: Vec<usize>,
    /// The numbers that are set as any unit appears, and as each of its turns starts.
    pub(super) starting: Vec<(usize, Amount)>,
    pub(super) renewed: Vec<(usize, Amount)>,

    pub settings: Settings,
    pub traits: Traits,
    pub(super) names: Names,
    /// Each source that can add to a number, with that number.
    pub(super) gains: indexmap::IndexSet<(u16, usize)>,
    /// Keys that do nothing where they stand, and the like.
    pub warnings: Vec<String>,
    /// Blamed for a number that grows past its limit.
    pub(super) place: Place,
}

pub struct Settings {
    pub(super) energy: Amount,
    pub(super) draw: Amount,
    pub(super) turn_limit: i64,
    pub(super) keep_hand: bool,
    pub shuffle: Shuffle,
    pub(super) deaths: Deaths,
    pub(super) both_die: BothDie,
    pub(super) lost_if: Option<Code>,
    pub(super) score: Vec<Code>,
    /// Where a unit keeps its initiative.
    pub(super) initiative: Option<usize>,
    /// What a finished game is worth, if the spec says.
    pub(super) payoff: Option<Code>,
}

/// What the compiler saw that the game uses, so that it pays for nothing else.
#[derive(Default)]
pub struct Traits {
    /// Whether every action takes the general path, and every event is fired.
    pub(super) shuns_shortcuts: bool,
    /// Whether anything can be left to settle once an action is over.
    pub(super) settles: bool,
    /// Whether a refill keeps what has come since the last turn, and anything can come.
    pub(super) keeps_gains: bool,
    /// Whether a fight goes on until the card that decided it is over.
    pub(super) finishes_cards: bool,
    /// Whether the ability `play` only takes a card from the hand, and pays its cost.
    pub plays_from_hand: bool,
    /// A fused program cannot wait for an answer, so it gives way to its ops while any of these is listened for.
    pub(super) unfuses_cards: Heard,
    pub(super) unfuses_moves: Heard,
    /// A bit for each ability that has to be used while it can be.
    pub(super) required_abilities: u32,
    pub(super) has_innate: bool,
    pub(super) starts_with_units: bool,
    /// Whether any card can be ethereal or retained.
    pub(super) sorts_hand: bool,
    /// Whether a card's cost or effect can depend on its own numbers or its slot.
    pub copies_differ: bool,
    /// Whether the order of the hand and the discards can change what happens.
    pub order_matters: bool,
    /// Whether a rule reads a count of what has happened, such as `played`.
    pub(super) tallies_matter: bool,
    /// Whether any card can be picked out of a pile.
    pub(super) picks_cards: bool,
    /// Whether a trigger or a modifier can tell one drawn card from another.
    pub(super) passives_see_cards: bool,
    /// Whether every decision is a card to play or a card to pick, in the zones that every game has.
    pub(super) is_only_cards: bool,
}

/// A place at the table. Its hero is the unit of the same index.
pub struct Seat {
    pub kind: usize,
    pub team: usize,
    pub player: usize,
}

/// The enemies of a fight, by kind: one of `options`, or so many picked from it.
pub struct Lineup {
    pub options: Vec<Vec<usize>>,
    pub pick: Option<usize>,
    /// What a run's figures call it.
    pub name: Arc<str>,
    pub place: Place,
}

/// A position to start from.
#[derive(Default)]
pub struct Arrangement {
    pub units: Vec<(usize, ArrangedUnit)>,
    /// A seat, a zone, and its cards from the bottom.
    pub piles: Vec<(usize, usize, Vec<ArrangedCard>)>,
    /// Whether the players know the order of the piles listed.
    pub is_known: bool,
    /// There is none if the fight is yet to open.
    pub turn: Option<i64>,
    pub energy: Option<i64>,
}

/// A kind of card, and what differs in the unit that it is.
pub type ArrangedCard = (u16, Option<ArrangedUnit>);

pub struct ArrangedUnit {
    pub hp: Option<i64>,
    pub block: Option<i64>,
    pub numbers: Vec<(usize, i64)>,
    pub intent: Option<u8>,
}

pub struct Phases {
    pub fight: Program,
    pub seat_turn: Pc,
    /// All that is done with a card that another card could not play.
    pub put_away: Pc,
    /// There is none if all that an enemy does is make its move.
    pub enemy_turn: Option<Pc>,
    /// Where a turn first waits for its player, and where the round goes on once the seats have had their turns.
    pub first_decision: Option<Pc>,
    pub after_turns: Option<Pc>,
}

pub struct CardKind {
    pub id: Arc<str>,
    pub(super) name: String,
    pub(super) source: u16,
    /// A hash of its id, which gives it the same place in a shuffle whatever else is in the deck.
    pub(super) identity: u64,
    /// There is none if it costs all that the player has.
    pub(super) cost: Option<Amount>,
    pub(super) unplayable: bool,
    pub(super) condition: Option<Code>,
    /// What it costs while nothing modifies it, if that never varies. No one can pay for an unplayable card.
    pub price: Option<i64>,
    /// Whether any modifier can apply to it, and whether one can change what it costs or forbid it.
    pub(super) is_modifiable: bool,
    pub(super) has_modifiable_price: bool,
    pub(super) program: Program,
    pub(super) aim: Aim,
    pub(super) ethereal: bool,
    pub(super) retain: bool,
    pub(super) innate: bool,
    /// The zone that takes it before its effects.
    pub(super) enters: Option<usize>,
    pub(super) after_play: usize,
    pub(super) is_upgradable: bool,
    /// There is none unless the game can upgrade it.
    pub(super) upgrade: Option<u16>,
    /// The numbers that it starts with as a unit.
    pub(super) numbers: Vec<(usize, Amount)>,
    /// What it has printed for each of `Names::modified_fields`.
    pub(super) fields: Vec<i64>,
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
    /// What its holders listen for.
    pub heard: Heard,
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
    pub(super) name: String,
    pub(super) source: u16,
    pub from: Origin,
    pub(super) condition: Option<Code>,
    pub(super) currency: usize,
    pub(super) pay: Vec<(usize, Amount)>,
    /// Where a unit keeps its uses this turn, and their limit.
    pub(super) per_turn: Option<(usize, Amount)>,
    /// There is none if it runs the card's own.
    pub(super) body: Option<(Program, Aim)>,
    pub(super) to: Option<usize>,
    /// Whether it has the same targets whichever of a player's units uses it.
    pub(super) has_one_aim: bool,
    /// Whether it asks for nothing but the card's cost.
    pub is_unconditional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Nothing,
    Zone(usize),
    Units,
}

/// An event, or the moment before it. The spec's own events come after the built-in ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook(u8);

/// A bit for each hook, and one for the modifiers of cards.
pub type Heard = u128;
pub const MAX_EVENTS: usize = 63;
pub const CARD_MODIFIERS: Heard = 1 << 126;
pub const OWN_EVENTS: Heard = !Hook::around(Event::ALL) & !CARD_MODIFIERS;

impl Hook {
    pub const fn new(event: usize, is_before: bool) -> Hook {
        Hook(2 * event as u8 + is_before as u8)
    }

    pub const fn on(event: Event) -> Hook {
        Hook::new(event as usize, false)
    }

    pub const fn before(event: Event) -> Hook {
        Hook::new(event as usize, true)
    }

    /// Both hooks of each of some events.
    pub const fn around(events: &[Event]) -> Heard {
        match events {
            [] => 0,
            [first, rest @ ..] => Hook::on(*first).bit() | Hook::before(*first).bit() | Hook::around(rest),
        }
    }

    pub const fn bit(self) -> Heard {
        1 << self.0
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn event(self) -> usize {
        self.0 as usize / 2
    }

    pub const fn is_before(self) -> bool {
        self.0 % 2 == 1
    }
}

#[derive(Default)]
pub struct Hooks {
    pub triggers: Vec<Trigger>,
    /// They come after the triggers.
    pub decays: Vec<Decay>,
    /// Whether a trigger listens for what happens to others.
    pub is_wide: bool,
    /// A bit for each zone where a card that is no unit listens.
    pub zones: u32,
    /// Whether a card waits for this to happen to itself.
    pub awaits_own_card: bool,
}

/// A number loses a stack, or all of them.
pub struct Decay {
    pub number: usize,
    pub is_whole: bool,
    pub condition: Option<Code>,
}

/// What has a trigger or a modifier.
#[derive(Clone, Copy)]
pub struct Holder {
    /// Units that have this number.
    pub number: Option<usize>,
    /// Cards of this kind, in the zones whose bits are set.
    pub card: Option<(u16, u32)>,
    pub source: u16,
}

pub struct Trigger {
    pub holder: Holder,
    pub whose: Option<Relation>,
    pub by: Option<Relation>,
    /// It is a card's, and fires when the event is about that very card.
    pub is_about_itself: bool,
    pub threshold: Option<Amount>,
    pub program: Program,
}

pub struct Modifier {
    pub status: usize,
    pub condition: Option<Code>,
    pub add: Option<Amount>,
    pub times: Option<Ratio>,
    /// Set when it only adds so much for each stack and multiplies by a small fraction, as most do.
    pub linear: Option<Linear>,
}

#[derive(Clone, Copy)]
pub struct Linear {
    pub per_stack: i64,
    pub numerator: i64,
    pub denominator: i64,
}

pub struct CardModifier {
    pub holder: Holder,
    pub side: Side,
    /// By kind of card, whether the parts of its `if` that read only the card hold. `conditions` are the other parts.
    pub kinds: Vec<bool>,
    pub conditions: Vec<Code>,
    pub cost: Option<Amount>,
    pub add_cost: Option<Amount>,
    pub add_x: Option<Amount>,
    /// By index in `Names::modified_fields`.
    pub add_fields: Vec<(usize, Amount)>,
    pub playable: Option<bool>,
    pub exhaust: bool,
    pub retain: bool,
    pub ethereal: bool,
}

/// All that adds to one number of units. The sums are worked out whenever play settles.
pub struct Boost {
    /// Where a unit keeps its sum.
    pub bonus: usize,
    pub is_max_hp: bool,
    pub auras: Vec<Aura>,
}

pub struct Aura {
    pub holder: Holder,
    /// There is none if it is for the holder.
    pub of: Option<Selector>,
    pub condition: Option<Code>,
    pub add: Amount,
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
    pub thinks: bool,
    pub place: Place,
}

pub struct Move {
    pub id: Arc<str>,
    pub program: Program,
    pub shows: Shown,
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

impl Battle {
    /// Whether players face each other, and not enemies.
    pub fn is_versus(&self) -> bool {
        self.teams >> ENEMY_TEAM == 0
    }

    pub fn ability(&self, id: &str) -> Result<usize, crate::source::Problem> {
        self.names.ability(id)
    }

    /// There is none for a card of the spec that this game cannot reach.
    pub fn kind_of_card(&self, id: &super::spec::Word) -> crate::source::Result<Option<usize>> {
        self.names.spec.cards.index("card", id, &id.place).map(|_| self.names.cards.get_index_of(id.as_str()))
    }

    pub fn could_have_thinkers(&self) -> bool {
        self.kinds.iter().any(|kind| kind.thinks)
    }

    pub fn has_thinkers(&self) -> bool {
        self.has_thinkers
    }

    pub fn card_kinds(&self) -> usize {
        self.cards.len()
    }

    pub fn has_scores(&self) -> bool {
        !self.settings.score.is_empty()
    }

    pub fn has_objective(&self) -> bool {
        self.settings.payoff.is_some()
    }

    #[inline(always)]
    pub(super) fn pile(&self, zone: usize, seat: usize) -> usize {
        self.piles[seat % 8][zone % MAX_ZONES].into()
    }

    /// The seat and the zone of a pile.
    pub(super) fn whereabouts(&self, pile: usize) -> (usize, usize) {
        (pile / self.zones.len(), pile % self.zones.len())
    }

    #[inline(always)]
    pub(super) fn face(&self, card: Card) -> &CardKind {
        &self.cards[usize::from(card.kind)]
    }

    /// Gives a thinking enemy the move that it has picked.
    pub(super) fn commit(&self, enemy: &mut super::state::Unit, index: usize) {
        (enemy.intent, enemy.block) = (index as u8, self.kinds[usize::from(enemy.kind)].moves[index].guard);
    }

    /// The policy that decides for a seat.
    #[inline(always)]
    pub fn player_of(&self, seat: usize) -> usize {
        self.seats[seat].player
    }

    #[inline]
    pub fn team_of_player(&self, player: usize) -> usize {
        self.seats.iter().find(|seat| seat.player == player).map_or(ENEMY_TEAM, |seat| seat.team)
    }

    pub fn cards_in_decks(&self) -> impl Iterator<Item = Arc<str>> {
        let zone = self.deck.filter(|_| self.is_run()).unwrap_or(DRAW);
        let decks = (0..self.seats.len()).flat_map(move |seat| self.unshuffled.get(self.pile(zone, seat)));
        decks.filter(|card| card.copy == 0).map(|card| self.face(*card).id.clone())
    }
}

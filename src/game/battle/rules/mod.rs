//! A compiled game. Names have become indices, and it holds only what its fights can reach.

mod cards;
mod passives;
mod profile;
mod program;
mod run;
mod units;

use std::sync::Arc;

pub use cards::*;
pub use passives::*;
pub use profile::{Profile, Words};
pub use program::*;
pub use run::*;
pub use units::*;

use super::formula::{Code, Context, Names};
use super::pieces::{Card, DRAW, ENEMY_TEAM, MAX_ZONES, Offered, Pc, Piles};
use super::spec::{BothDie, Deaths, Shuffle, Word};
use crate::expr::Formula;
use crate::source::{Place, Result};

pub struct Battle {
    pub seats: Vec<Seat>,
    /// How many policies it takes. A party has one, and thinking enemies have one between them.
    pub players: usize,
    /// A bit for each team that takes part.
    pub teams: u8,
    pub has_thinkers: bool,
    /// An encounter's fights, and then those that a run can call.
    pub fights: Vec<Lineup>,
    pub fights_in_a_row: usize,
    /// As in `Options`.
    pub foe_hp: Option<i64>,
    pub start: Option<Arrangement>,
    pub run: Option<Run>,
    pub pool_entries: Vec<PoolEntry>,
    /// The zone that a run's fights draw their cards from.
    pub deck: Option<usize>,

    pub cards: Vec<CardKind>,
    pub price_tags: Vec<PriceTag>,
    pub kinds: Vec<UnitKind>,
    pub numbers: Vec<NumberKind>,
    pub zones: Vec<Zone>,
    pub abilities: Vec<Ability>,
    /// By seat and zone, the index of its pile.
    pub piles: [[u8; MAX_ZONES]; 8],
    /// By pile, its seat and its zone.
    pub owners: [(u8, u8); 256],
    /// Every pile as a fight starts, before any shuffle.
    pub unshuffled: Piles,
    /// How many numbers a unit keeps: those of `numbers`, and then its rolls, bonuses, graces and places in cycles.
    pub columns: usize,
    /// How many of them come before those that only time gains.
    pub seen_numbers: usize,
    pub card_numbers: CardNumbers,

    /// Every program, end to end.
    pub ops: Vec<Op>,
    pub phases: Phases,
    /// By `Hook::index`.
    pub listeners: Vec<Listeners>,
    pub damage_dealt: Passives<Modifier>,
    pub damage_taken: Passives<Modifier>,
    pub block_gained: Passives<Modifier>,
    pub card_modifiers: Modifiers<CardModifier>,
    pub modifiers_of: ModifiersByEffect,
    pub auras: Modifiers<Aura>,
    pub boosts: Vec<Boost>,
    pub block_keepers: Passives<usize>,
    /// The statuses that are `untargetable`, and those that have `hides_moves`.
    pub shelters: Vec<usize>,
    pub blindfolds: Vec<usize>,
    pub wakes: Wakes,
    /// The numbers that are set as any unit appears, and as each of its turns starts.
    pub starting: Vec<(usize, Amount)>,
    pub renewed: Vec<(usize, Amount)>,

    pub settings: Settings,
    pub traits: Traits,
    pub names: Names,
    /// Each source that can add to a number, with that number.
    pub gains: indexmap::IndexSet<(u16, usize)>,
    /// By source.
    pub profiles: Vec<Profile>,
    /// Keys that do nothing where they stand, and the like.
    pub warnings: Vec<String>,
    /// Blamed for a number that grows past its limit.
    pub place: Place,
}

pub struct Settings {
    pub energy: Amount,
    pub draw: Amount,
    pub turn_limit: i64,
    pub keep_hand: bool,
    pub shuffle: Shuffle,
    pub deaths: Deaths,
    pub both_die: BothDie,
    pub lost_if: Option<Code>,
    /// By seat, the piles that have to be empty for `lost_if` to hold.
    pub lost_if_empty: Vec<Vec<usize>>,
    pub score: Vec<Code>,
    /// Where a unit keeps its initiative.
    pub initiative: Option<usize>,
    /// What a finished game is worth, if the spec says.
    pub payoff: Option<Code>,
}

/// What the compiler saw that the game uses, so that it pays for nothing else.
#[derive(Default)]
pub struct Traits {
    /// Whether every action takes the general path, and every event is fired.
    pub shuns_shortcuts: bool,
    /// Whether anything can be left to settle once an action is over.
    pub settles: bool,
    /// Whether a refill keeps what has come since the last turn, and anything can come.
    pub keeps_gains: bool,
    /// Whether a fight goes on until the card that decided it is over.
    pub finishes_cards: bool,
    /// Whether the ability `play` only takes a card from the hand, and pays its cost.
    pub plays_from_hand: bool,
    /// Whether a rule reads `card.slot`.
    pub reads_slots: bool,
    /// A bit for each ability that has to be used while it can be.
    pub required_abilities: u32,
    /// A bit for each zone that takes played cards, and refuses them when it is full.
    pub crowded_zones: u32,
    /// The number that marks a creature whose turn has been cancelled.
    pub resting: Option<usize>,
    pub has_innate: bool,
    pub starts_with_units: bool,
    /// Whether any card can be ethereal or retained.
    pub sorts_hand: bool,
    /// Whether a card's cost or effect can depend on its own numbers or its slot.
    pub copies_differ: bool,
    /// Whether the order of the hand and the discards can change what happens.
    pub order_matters: bool,
    /// Whether a rule reads a count of what has happened, such as `played`.
    pub tallies_matter: bool,
    /// Whether a rule reads `turn`, and whether one reads a number of any unit but its own.
    pub reads_turn: bool,
    pub reads_others_numbers: bool,
    /// Whether any card can be picked out of a pile.
    pub picks_cards: bool,
    /// Whether a trigger or a modifier can tell one drawn card from another.
    pub passives_see_cards: bool,
    /// Whether every decision is a card to play or a card to pick, in the zones that every game has.
    pub is_only_cards: bool,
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
    /// All that is done with a card that another card could not play.
    pub put_away: Pc,
    /// Where a turn first waits for its player.
    pub first_decision: Option<Pc>,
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
    pub fn kind_of_card(&self, id: &Word) -> crate::source::Result<Option<usize>> {
        self.names.spec.cards.index("card", id, &id.place).map(|_| self.names.cards.get_index_of(id.as_str()))
    }

    pub fn compile_formula(&self, formula: &Formula, context: Context) -> Result<Code> {
        let mut code = self.names.compile(formula, context, &[])?;
        if self.traits.shuns_shortcuts {
            code.forgo_shortcut();
        }
        Ok(code)
    }

    /// That of all that has an id, as a card and the status that it gives may. There is none for what this game cannot reach.
    pub fn profile(&self, id: &str) -> Option<&Profile> {
        self.names.sources.get_index_of(id).map(|source| &self.profiles[source])
    }

    pub fn profiles(&self) -> impl Iterator<Item = (&str, &Profile)> {
        self.names.sources.iter().map(|id| &**id).zip(&self.profiles)
    }

    pub fn read_by_score(&self) -> Words {
        self.settings.score.iter().flat_map(|score| self.names.read_by(score)).collect()
    }

    /// The field of the designer's own that sets what an ability costs, if one does.
    pub fn price_field(&self, ability: &Ability) -> Option<String> {
        let formulas = ability
            .pay
            .iter()
            .filter_map(|(_, amount)| if let Amount::Computed(code) = amount { Some(code) } else { None });
        formulas.flat_map(|code| self.names.read_by(code)).find(|word| self.names.spec.card_fields.raw(word).is_some())
    }

    pub fn could_have_thinkers(&self) -> bool {
        self.kinds.iter().any(|kind| kind.thinks)
    }

    pub fn has_thinkers(&self) -> bool {
        self.has_thinkers
    }

    /// All but the enemies who think.
    pub fn seated_players(&self) -> usize {
        self.players - usize::from(self.has_thinkers)
    }

    pub fn card_kinds(&self) -> usize {
        self.cards.len()
    }

    pub fn has_scores(&self) -> bool {
        !self.settings.score.is_empty()
    }

    /// Whether it is played for something other than a win.
    pub fn has_objective(&self) -> bool {
        let written = &self.names.spec.rules.settings;
        if self.has_thinkers { written.payoff.is_some() } else { written.objective.is_some() }
    }

    #[inline(always)]
    pub fn pile(&self, zone: usize, seat: usize) -> usize {
        self.piles[seat % 8][zone % MAX_ZONES].into()
    }

    /// The seat and the zone of a pile.
    #[inline(always)]
    pub fn whereabouts(&self, pile: usize) -> (usize, usize) {
        let (seat, zone) = self.owners[pile % 256];
        (seat.into(), zone.into())
    }

    #[inline(always)]
    pub fn face(&self, card: Card) -> &CardKind {
        &self.cards[usize::from(card.kind)]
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

    pub fn offer(&self, op: Pc) -> &Offer {
        let Op::Offer(offer) = &self.ops[op as usize] else { unreachable!("it is an offer's op") };
        offer
    }

    pub fn branches(&self, op: Pc) -> &[Branch] {
        if let Op::Choose(branches) = &self.ops[op as usize] { branches } else { &[] }
    }

    /// What modifiers add counts too, since that is worked out afresh as play settles.
    pub fn outlasts_fights(&self, number: usize) -> bool {
        self.numbers.get(number).is_some_and(|kind| kind.is_kept) || self.boosts.iter().any(|it| it.bonus == number)
    }

    /// Those that are kept from fight to fight, other than the deck.
    pub fn keepsake_piles(&self) -> impl Iterator<Item = usize> {
        let zones = (0..self.zones.len()).filter(|zone| self.zones[*zone].is_kept && Some(*zone) != self.deck);
        zones.flat_map(move |zone| (0..self.seats.len()).map(move |seat| self.pile(zone, seat)))
    }

    pub fn is_run(&self) -> bool {
        self.run.is_some()
    }

    /// It is 0 for a game that is no run.
    pub fn floors(&self) -> usize {
        self.run.as_ref().map_or(0, |run| run.floors)
    }

    pub fn entry(&self, offered: Offered) -> &PoolEntry {
        &self.pool_entries[usize::from(offered.entry)]
    }

    /// The kind of card that is on offer, if it is a card.
    pub fn offered_card(&self, offered: Offered) -> Option<u16> {
        matches!(self.entry(offered).goods, Goods::Card { .. }).then_some(offered.item)
    }

    /// The status that is on offer, if it is one.
    pub fn offered_status(&self, offered: Offered) -> Option<usize> {
        matches!(self.entry(offered).goods, Goods::Status(_)).then_some(offered.item.into())
    }

    /// The id and the name of what is on offer.
    pub fn offered_name(&self, offered: Offered) -> (&str, &str) {
        let (entry, item) = (self.entry(offered), usize::from(offered.item));
        match entry.goods {
            Goods::Card { .. } => (&self.cards[item].id, &self.cards[item].name),
            Goods::Status(_) => (&self.numbers[item].id, &self.numbers[item].name),
            Goods::Nothing | Goods::Pool(_) => [self.names.options[usize::from(entry.option)].as_str(); 2].into(),
        }
    }
}

//! Changes that an experimenter makes to one game, and what they have to know of it.

use crate::game::battle::pieces::{Card, DRAW, HAND, PLAY, each_bit};
use crate::game::battle::rules::{Battle, Goods, Origin, Role};
use crate::game::battle::state::{Choice, State, Tampering};
use crate::game::battle::view::View;

/// Something that a pool can give.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reward {
    Card { kind: u16, zone: usize },
    Status(usize),
}

impl State {
    /// Heals the first seat's foes, and gives their leaders more HP than any fight takes.
    pub fn make_foes_sturdy(&mut self) {
        const STURDY: i64 = 1_000_000_000;
        for foe in each_bit(self.foes(0)) {
            let unit = &mut self.units[foe];
            unit.max_hp = if self.now.leaders >> foe & 1 == 1 { STURDY } else { unit.max_hp };
            unit.hp = unit.max_hp;
        }
    }
}

impl Battle {
    /// Where a seat keeps the cards that it plays.
    pub fn home_zone(&self) -> usize {
        match self.abilities[PLAY].from {
            Origin::Zone(zone) if zone != HAND => zone,
            _ => self.deck.filter(|_| self.is_run()).unwrap_or(DRAW),
        }
    }

    /// Whether a second copy of a card there is worth having, as it is not among skills that are always at hand.
    pub fn plays_from_a_deck(&self) -> bool {
        self.home_zone() == DRAW || Some(self.home_zone()) == self.deck
    }

    pub fn zone_count(&self) -> usize {
        self.zones.len()
    }

    pub fn is_shared(&self, zone: usize) -> bool {
        self.zones[zone].is_shared
    }

    /// The shared zones that an ability takes cards from.
    pub fn market_zones(&self) -> impl Iterator<Item = usize> {
        let zone = |origin| if let Origin::Zone(zone) = origin { Some(zone) } else { None };
        self.abilities.iter().filter_map(move |ability| zone(ability.from)).filter(|zone| self.is_shared(*zone))
    }

    pub fn starting_cards(&self, seat: usize, zone: usize) -> &[Card] {
        self.unshuffled.get(self.pile(zone, seat))
    }

    pub fn seats_of(&self, player: usize) -> impl Iterator<Item = usize> {
        (0..self.seats.len()).filter(move |seat| self.player_of(*seat) == player)
    }

    /// A card that a pool puts into the hand for one fight is none.
    pub fn rewards(&self) -> impl Iterator<Item = Reward> {
        self.pool_entries.iter().flat_map(|entry| match &entry.goods {
            Goods::Card { kinds, zone, .. } if self.zones[*zone].is_kept => {
                kinds.iter().map(|&kind| Reward::Card { kind, zone: *zone }).collect()
            }
            Goods::Nothing | Goods::Pool(_) | Goods::Card { .. } => Vec::new(),
            Goods::Status(numbers) => numbers.iter().map(|&number| Reward::Status(number.into())).collect(),
        })
    }

    /// The statuses that the first player's seats start with, as written or as a run gives them before its first floor.
    pub fn starting_statuses<'a>(&'a self, start: &'a State) -> impl Iterator<Item = &'a str> {
        let of_seat = move |seat: usize| {
            let written = self.kinds[self.seats[seat].kind].numbers.iter().map(|(at, _)| *at);
            let is_given = move |at: &usize| self.is_run() && self.has_status(start, seat, *at);
            written.chain((0..self.numbers.len()).filter(is_given))
        };
        let ids = self.seats_of(0).flat_map(of_seat).filter_map(|at| Some(&*self.numbers.get(at)?.id));
        ids.filter(|id| self.names.statuses.contains(*id))
    }

    /// Whether a word of a profile is something that a run keeps from fight to fight, besides HP.
    pub fn is_lasting(&self, word: &str) -> bool {
        word == "max_hp" || self.number_index(word).is_some_and(|at| self.numbers[at].is_kept)
    }

    pub fn has_status(&self, state: &State, seat: usize, status: usize) -> bool {
        View { battle: self, state }.number(seat, status) != 0
    }

    /// A kind of card and its upgrades.
    pub fn with_upgrades(&self, kind: u16) -> impl Iterator<Item = u16> {
        // Upgrades may go round in a circle.
        std::iter::successors(Some(kind), |kind| self.cards[usize::from(*kind)].upgrade).take(self.cards.len())
    }

    pub fn card_index(&self, id: &str) -> Option<u16> {
        self.names.cards.get_index_of(id).map(|kind| kind as u16)
    }

    /// The kind that a card is an upgrade of, however many steps away.
    pub fn base_of(&self, kind: usize) -> Option<usize> {
        let before = |kind: &usize| self.cards.iter().position(|card| card.upgrade == Some(*kind as u16));
        // Upgrades may go round in a circle.
        let line = Vec::from_iter(std::iter::successors(before(&kind), before).take(self.cards.len()));
        line.last().copied().filter(|_| line.len() < self.cards.len())
    }

    /// The `card_fields` for which a card has a number of its own.
    pub fn printed_numbers(&self, kind: usize) -> impl Iterator<Item = (&str, f64)> {
        let fields = self.names.cards[kind].entries().filter(|(key, _)| self.names.spec.card_fields.raw(key).is_some());
        fields.filter_map(|(key, value)| Some((key, value.number()?.to_f64())))
    }

    pub fn number_index(&self, id: &str) -> Option<usize> {
        self.numbers.iter().position(|number| *number.id == *id)
    }

    /// The id and the name of each that a designer can set.
    pub fn settable_numbers(&self) -> impl Iterator<Item = [&str; 2]> {
        self.numbers.iter().filter(|kind| kind.role != Role::Text).map(|kind| [&*kind.id, &*kind.name])
    }

    /// Whether a state of one is a state of the other, given that their specs differ only in their numbers.
    pub fn has_the_layout_of(&self, other: &Battle) -> bool {
        let sizes = |it: &Battle| {
            let lists = [it.seats.len(), it.cards.len(), it.kinds.len(), it.pool_entries.len(), it.wakes.hooks.len()];
            (lists, it.columns, it.card_numbers.stride, it.card_numbers.ids, it.floors())
        };
        let kinds = |it: &Battle| Vec::from_iter(it.ops.iter().map(std::mem::discriminant));
        sizes(self) == sizes(other) && kinds(self) == kinds(other)
    }

    pub fn number_id(&self, number: usize) -> &str {
        &self.numbers[number].id
    }

    pub fn fight_name(&self, lineup: u32) -> &str {
        &self.fights[lineup as usize].name
    }

    /// The ids of the enemies that a fight may start with.
    pub fn enemies_of(&self, lineup: u32) -> impl Iterator<Item = &str> {
        let listed = self.fights.get(lineup as usize).into_iter().flat_map(|lineup| &lineup.options).flatten();
        let each = listed.flat_map(|kind| std::iter::once(kind).chain(&self.kinds[*kind].one_of));
        each.map(|kind| &*self.kinds[*kind].id)
    }

    /// How many fights it can start, of an encounter or of a run.
    pub fn lineups(&self) -> u32 {
        self.fights.len() as u32
    }
}

impl View<'_> {
    /// The kind of card that a choice is about, and whether it lies in a shared zone.
    pub fn card_of(self, choice: Choice) -> Option<(u16, bool)> {
        let subject = self.subject_of(choice).filter(|subject| subject.card.is_card())?;
        let zone = self.battle.whereabouts(subject.pile.into()).1;
        Some((subject.card.kind, self.battle.is_shared(zone)))
    }

    /// How many cards a card in a zone stands for: 1, unless it is a stack.
    pub fn stands_for(self, zone: usize, card: Card) -> i64 {
        if self.battle.zones[zone].is_stacked { self.left_in_stack(card) } else { 1 }
    }

    pub(super) fn is_closed_to(self, player: usize, kind: u16) -> bool {
        self.state.tampering.as_deref().is_some_and(|Tampering { reserved: (owner, own), closed, .. }| {
            closed.contains(&kind) && !(*owner == player && own.contains(&kind))
        })
    }

    /// A player who has no other choice is let off.
    pub(super) fn drop_banned(self, choices: &mut Vec<Choice>) {
        let has_bans = self.state.tampering.as_deref().is_some_and(|it| !it.closed.is_empty());
        let Some(player) = self.to_act().filter(|_| has_bans) else { return };
        let is_banned = |choice: &Choice| {
            // A draft comes before the first turn.
            let is_draft = self.state.now.turn == 0;
            let offered = if let Choice::Take { slot, .. } = *choice { self.offered(slot) } else { None };
            let kind = match offered {
                Some(it) => matches!(self.battle.entry(it).goods, Goods::Card { .. }).then_some(it.item),
                None => self.card_of(*choice).filter(|(_, is_shared)| *is_shared || is_draft).map(|(kind, _)| kind),
            };
            kind.is_some_and(|kind| self.is_closed_to(player, kind))
        };
        if !choices.iter().all(is_banned) {
            choices.retain(|choice| !is_banned(choice));
        }
    }
}

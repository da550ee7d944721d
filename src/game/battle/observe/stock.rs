//! Where the cards come from that players add to their decks: a market, a pack that is passed round, or an offer.

use crate::game::battle::pieces::{BUILT_IN_ZONES, EXHAUST, GONE, Pc, bit};
use crate::game::battle::rules::{Among, Battle, Destination, Effect, Goods, Op, Origin, Picker};
use crate::game::battle::spec::{Pick, Receiver};
use crate::game::battle::state::{Choice, Work};
use crate::game::battle::view::{Question, View};

#[derive(Default)]
pub struct Stock {
    /// A bit for each zone whose cards are nobody's yet, and for each ability that takes one.
    zones: u32,
    abilities: u32,
    /// The picks that take one for good, in order.
    picks: Vec<Pc>,
    has_offers: bool,
}

impl Battle {
    pub(super) fn pickers(&self) -> impl Iterator<Item = (Pc, &Picker)> {
        (0..).zip(&self.ops).filter_map(|(at, op)| if let Op::Pick(picker) = op { Some((at, &**picker)) } else { None })
    }

    /// Where a pick puts its cards, if that is the first thing that it does with them.
    pub(super) fn destination(&self, picker: &Picker) -> Option<Destination> {
        match self.ops[picker.body as usize..].iter().find(|op| matches!(op, Op::Affect(..) | Op::Return))? {
            Op::Affect(Effect::Move(to) | Effect::Place(to), _) => Some(*to),
            _ => None,
        }
    }
}

impl Picker {
    pub(super) fn is_asked(&self) -> bool {
        matches!(self.pick, Pick::Chosen | Pick::Any)
    }

    fn takes_from(&self, zones: u32) -> bool {
        self.selector.sources.iter().any(|among| matches!(among, Among::Zone(zone) if zones & bit(*zone) != 0))
    }
}

impl Stock {
    pub fn of(battle: &Battle) -> Stock {
        let is_card = |goods: &Goods| matches!(goods, Goods::Card { .. });
        let mut stock =
            Stock { has_offers: battle.pool_entries.iter().any(|entry| is_card(&entry.goods)), ..Stock::default() };
        if battle.is_run() {
            return stock;
        }
        let own_zones = (BUILT_IN_ZONES.len()..battle.zones.len()).filter(|zone| battle.zones[*zone].hp.is_none());
        let possible: u32 = own_zones.clone().map(bit).sum();
        let moves =
            Vec::from_iter(battle.pickers().filter_map(|(at, picker)| Some((at, picker, battle.destination(picker)?))));
        stock.zones = own_zones.filter(|zone| battle.zones[*zone].is_shared).map(bit).sum();
        // A zone is stock too if it is filled from stock with no choice, or by another player.
        for _ in 0..battle.zones.len() {
            for (_, picker, to) in moves.iter().filter(|(_, picker, _)| !picker.is_asked()) {
                let is_new = picker.selector.sources.iter().any(|among| matches!(among, Among::Pool(_)));
                if is_new || picker.takes_from(stock.zones) || matches!(to.receiver, Receiver::Left | Receiver::Right) {
                    stock.zones |= bit(to.zone) & possible;
                }
            }
        }
        let is_kept = |to: &Destination| to.receiver == Receiver::Own && stock.is_own_zone(to.zone);
        let takes =
            moves.iter().filter(|(_, picker, to)| picker.is_asked() && picker.takes_from(stock.zones) && is_kept(to));
        stock.picks = takes.map(|(at, ..)| *at).collect();
        for (index, ability) in battle.abilities.iter().enumerate() {
            if matches!(ability.from, Origin::Zone(zone) if stock.has_zone(zone)) {
                stock.abilities |= bit(index);
            }
        }
        stock
    }

    pub fn is_empty(&self) -> bool {
        self.abilities == 0 && self.picks.is_empty() && !self.has_offers
    }

    pub fn has_zone(&self, zone: usize) -> bool {
        self.zones & bit(zone) != 0
    }

    fn is_own_zone(&self, zone: usize) -> bool {
        !self.has_zone(zone) && zone != GONE && zone != EXHAUST
    }

    /// The kind of card that a choice would add to the player's deck.
    pub fn gained(&self, view: View, choice: Choice) -> Option<u16> {
        let Choice::Take { ability, slot, .. } = choice else { return None };
        let is_from_stock = match (view.question(), view.state.tasks.last()?.work) {
            (Question::Act(_), _) => self.abilities & bit(ability) != 0,
            (_, Work::Ask(picking)) => self.picks.binary_search(&picking.op).is_ok(),
            (_, Work::Offer(_)) => {
                let (battle, offered) = (view.battle, view.offered(slot)?);
                let Goods::Card { zone, .. } = battle.entry(offered).goods else { return None };
                return (!battle.is_run() || battle.deck == Some(zone)).then_some(offered.item);
            }
            _ => false,
        };
        if is_from_stock { view.subject_of(choice).map(|subject| subject.card.kind) } else { None }
    }

    /// By kind, the copies in a player's deck, wherever they are now.
    pub fn count_owned(&self, View { battle, state }: View, player: usize, owned: &mut Vec<u16>) {
        owned.clear();
        owned.resize(battle.cards.len(), 0);
        let is_counted = |zone: &usize| match battle.deck.filter(|_| battle.is_run()) {
            Some(deck) => *zone == deck,
            None => !self.has_zone(*zone) && *zone != GONE && !battle.zones[*zone].is_shared,
        };
        for seat in (0..battle.seats.len()).filter(|seat| battle.player_of(*seat) == player) {
            for zone in (0..battle.zones.len()).filter(is_counted) {
                state.piles.get(battle.pile(zone, seat)).iter().for_each(|card| owned[usize::from(card.kind)] += 1);
            }
        }
    }
}

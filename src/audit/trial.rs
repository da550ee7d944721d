//! What it means for a player to have a card, or to go without it.

use serde::{Deserialize, Serialize};

use super::catalogue::{FILLER_COPIES, Supply};
use super::scene::Scene;
use super::study::Study;
use crate::game::battle::{Change, Tamper, Tampering};
use crate::game::hash;

/// A gift is a tenth of a duel's deck, since one card of many would hardly show.
const CARDS_PER_DOSE: usize = 10;
/// Of one card, where decks are drafted.
const DRAFTED_DOSE: usize = 2;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub enum Skill {
    #[default]
    Good,
    /// It takes what looks best in HP or, in a market, what costs most.
    Naive,
    Random,
}

/// How a copy comes into a deck.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub enum Gift {
    #[default]
    Added,
    /// It takes the place of another card, so that the deck keeps its size.
    Swapped,
    /// It is drawn just when any other card would have been, so two cards' games differ only by what they do.
    Disguised,
}

/// What is done to the measured player. Its numbers are items of the catalogue.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Trial {
    /// Their deck loses every copy of these. In a market or a draft nobody may take them.
    pub without: Vec<usize>,
    /// Then they get a copy for each of these, and they alone may take more. In a market they have to buy even the first.
    pub with: Vec<usize>,
    pub gift: Gift,
    /// Theirs, and that of the other players.
    pub skills: [Skill; 2],
}

impl Trial {
    /// What it is held against.
    pub fn control(&self) -> Trial {
        Trial { with: Vec::new(), ..self.clone() }
    }
}

impl Study<'_> {
    /// The kinds of card, in one game, of an item and its twins, with their upgrades.
    pub(super) fn kinds(&self, bench: usize, item: usize) -> impl Iterator<Item = u16> {
        let twins = self.catalogue.items.iter().zip(&self.slots[bench]).skip(item);
        let slots =
            twins.filter(move |(twin, _)| twin.twin == item && twin.zone.is_some()).filter_map(|(_, slot)| *slot);
        slots.flat_map(move |kind| self.battles[bench].with_upgrades(kind as u16))
    }

    /// How many copies of a card one gift is.
    pub(super) fn dose(&self) -> usize {
        let decks = || self.battles.iter().map(|battle| battle.starting_cards(0, self.catalogue.home));
        let most = || decks().flatten().map(|card| usize::from(card.copy) + 1).max().unwrap_or(1);
        match self.catalogue.supply {
            Supply::Decks => (decks().map(<[_]>::len).max().unwrap_or(0) / CARDS_PER_DOSE).clamp(1, most()),
            Supply::Draft => DRAFTED_DOSE,
            Supply::Rewards | Supply::Unsaid | Supply::Market => 1,
        }
    }

    /// To a deck that has a broken card, one more adds little, so what is weighed is the first. A deck keeps its filler, and a duel's its list.
    pub(super) fn trial_of(&self, item: usize) -> Trial {
        let stays =
            self.catalogue.supply == Supply::Decks || self.catalogue.items[item].starting_copies >= FILLER_COPIES;
        let without = Vec::from_iter((!stays).then_some(item));
        Trial { without, with: vec![item; self.dose()], gift: Gift::Disguised, ..Trial::default() }
    }

    /// The kinds of card that a seat has in a zone as a scene begins.
    fn held(&self, scene: &Scene, seat: usize, zone: usize) -> Vec<u16> {
        let battle = &self.battles[scene.bench];
        let cards = scene
            .fork
            .as_ref()
            .map_or(battle.starting_cards(seat, zone), |(state, _)| state.piles.get(battle.pile(zone, seat)));
        let drafted = scene.drafted.iter().filter(|change| change.seat == seat);
        let drafted = drafted.filter_map(|change| if let Tamper::Add(kind) = change.edit { Some(kind) } else { None });
        cards.iter().map(|card| card.kind).chain(drafted).collect()
    }

    pub(super) fn give(&self, scene: &Scene, item: usize, gift: Gift, changes: &mut Vec<Change>) {
        let (battle, zone) = (&self.battles[scene.bench], self.catalogue.items[item].zone);
        let (Some(slot), seats) = (self.slots[scene.bench][item], Vec::from_iter(battle.seats_of(scene.player))) else {
            return;
        };
        let Some(zone) = zone else {
            return changes.push(Change { seat: seats[0], zone: 0, edit: Tamper::Give(slot) });
        };
        let (kind, is_deck) = (slot as u16, battle.plays_from_a_deck());
        let has_it = |seat: usize| {
            let has_done = |edit| changes.contains(&Change { seat, zone, edit });
            has_done(Tamper::Add(kind))
                || self.held(scene, seat, zone).contains(&kind) && !has_done(Tamper::Remove(kind))
        };
        // A skill is no use to a hero who has it already.
        let mut in_turn = seats.iter().copied().cycle().skip(scene.seed as usize % seats.len()).take(seats.len());
        let Some(seat) = in_turn.find(|seat| is_deck || !has_it(*seat)) else { return };
        let copies = changes.iter().filter(|change| matches!(change.edit, Tamper::Swap(_, own) if own == kind)).count();
        let disguised = changes.iter().filter(|change| matches!(change.edit, Tamper::Disguise(_))).count();
        let (name, nth) = if gift == Gift::Disguised { (u64::MAX, disguised) } else { (item as u64, copies) };
        let swaps = match self.catalogue.supply {
            Supply::Decks => true,
            Supply::Draft => false,
            _ => gift == Gift::Swapped,
        };
        let edit = if is_deck && swaps {
            Tamper::Swap(hash(hash(scene.seed, name), nth as u64), kind)
        } else {
            Tamper::Add(kind)
        };
        let disguise = (gift == Gift::Disguised).then_some(Tamper::Disguise(nth as u8));
        changes.extend([edit].into_iter().chain(disguise).map(|edit| Change { seat, zone, edit }));
    }

    /// A card that a deck starts with gives way to another at random, or the hole that it left would count for it.
    fn take_away(&self, scene: &Scene, item: usize, trial: &Trial, changes: &mut Vec<Change>) {
        let (battle, own, mut removed) = (&self.battles[scene.bench], &self.catalogue.items[item], 0);
        for seat in battle.seats_of(scene.player) {
            let Some(zone) = own.zone else {
                let status = self.slots[scene.bench][item].filter(|_| !trial.with.contains(&item));
                let is_held = |status: &usize| {
                    scene.fork.as_ref().is_none_or(|(state, _)| battle.has_status(state, seat, *status))
                };
                changes.extend(status.filter(is_held).map(|status| Change {
                    seat,
                    zone: 0,
                    edit: Tamper::Take(status),
                }));
                continue;
            };
            let held = self.held(scene, seat, zone);
            for kind in self.kinds(scene.bench, item).filter(|kind| held.contains(kind)) {
                removed += held.iter().filter(|other| **other == kind).count();
                changes.push(Change { seat, zone, edit: Tamper::Remove(kind) });
            }
        }
        let holes = if battle.plays_from_a_deck() { removed.min(own.starting_copies) } else { 0 };
        let mut others = if holes > 0 { self.catalogue.draftable() } else { Vec::new() };
        others.retain(|other| !trial.without.contains(other));
        for nth in (0..holes as u64).filter(|_| !others.is_empty()) {
            let other = others[(hash(scene.seed, nth) % others.len() as u64) as usize];
            let added = self.kinds(scene.bench, other).next().zip(battle.seats_of(scene.player).next());
            changes.extend(added.map(|(kind, seat)| Change {
                seat,
                zone: self.catalogue.home,
                edit: Tamper::Add(kind),
            }));
        }
    }

    /// Two trials that come to the same in a scene give the same.
    pub(super) fn tampering(&self, scene: &Scene, trial: &Trial) -> Tampering {
        let (mut tampering, supply) = (Tampering::default(), self.catalogue.supply);
        if matches!(supply, Supply::Market | Supply::Draft) {
            let kinds = |items: &[usize]| Vec::from_iter(items.iter().flat_map(|item| self.kinds(scene.bench, *item)));
            tampering.closed = [scene.closed.clone(), kinds(&trial.without), kinds(&trial.with)].concat();
            tampering.closed.sort_unstable();
            tampering.closed.dedup();
            tampering.reserved = (scene.player, kinds(&trial.with));
        }
        if supply != Supply::Market {
            let changes = &mut tampering.changes;
            changes.extend(&scene.drafted);
            trial.without.iter().for_each(|item| self.take_away(scene, *item, trial, changes));
            trial.with.iter().for_each(|item| self.give(scene, *item, trial.gift, changes));
        }
        tampering
    }
}

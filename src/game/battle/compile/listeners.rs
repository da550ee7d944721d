//! Indexes triggers and modifiers by what holds them, so that play looks only at those on the table.

use super::Compiler;
use crate::game::battle::pieces::{
    ACQUIRED, CARD_EVENTS, CARD_MODIFIERS, Hook, HookSet, OWN_EVENTS, UNIT_EVENTS, each_bit,
};
use crate::game::battle::rules::{
    Boost, CardKind, CardModifier, Holder, Modifiers, ModifiersByEffect, PassiveSet, Passives, Trigger, UnitKind, Wake,
    Wakes, passive_bit,
};
use crate::game::battle::spec::Event;

fn those<T>(passives: &[T], test: impl Fn(&T) -> bool) -> PassiveSet {
    passives.iter().enumerate().filter(|(_, it)| test(it)).fold(0, |set, (index, _)| set | passive_bit(index))
}

/// What can hold a passive: the units that have a number, or a kind of card.
pub enum HeldBy {
    Nothing,
    Number(usize),
    Card(u16),
}

impl Wakes {
    pub(super) fn new(numbers: usize, cards: usize) -> Wakes {
        let (of_numbers, of_cards) = (vec![Vec::new(); numbers], vec![Vec::new(); cards]);
        Wakes { of_numbers, of_cards, hooks: vec![0], always: 0, between_fights: OWN_EVENTS }
    }

    /// Gives a list a set in the state, and has each of its passives woken by what holds it.
    pub(super) fn enrol<T>(&mut self, all: Vec<T>, hooks: HookSet, held_by: impl Fn(&T) -> HeldBy) -> Passives<T> {
        self.enrol_triggers(all, hooks, |passive| (held_by(passive), false))
    }

    /// `describe` also says whether it listens for what happens to others.
    fn enrol_triggers<T>(
        &mut self,
        all: Vec<T>,
        hooks: HookSet,
        describe: impl Fn(&T) -> (HeldBy, bool),
    ) -> Passives<T> {
        if all.is_empty() {
            return Passives::default();
        }
        let list = self.hooks.len();
        self.hooks.push(hooks);
        for (index, (held_by, is_wide)) in all.iter().map(describe).enumerate() {
            let bit = passive_bit(index);
            let wake = Wake { list, bit, hooks, sleeps: bit != passive_bit(usize::MAX), is_wide };
            match held_by {
                HeldBy::Nothing => {}
                HeldBy::Number(number) => self.of_numbers[number].push(wake),
                HeldBy::Card(kind) => self.of_cards[usize::from(kind)].push(wake),
            }
        }
        Passives { all, list }
    }

    pub(super) fn hooks_of(&self, number: usize) -> HookSet {
        self.of_numbers[number].iter().fold(0, |hooks, wake| hooks | wake.hooks)
    }
}

impl Compiler<'_> {
    /// The piles of some zones, each with its zone.
    fn piles_of(&self, zones: u32) -> Vec<(usize, usize)> {
        let seats = &self.pile_indices()[..self.names.seats];
        let mut piles =
            Vec::from_iter(each_bit(zones).flat_map(|zone| seats.iter().map(move |it| (it[zone].into(), zone))));
        piles.dedup();
        piles
    }

    pub(super) fn index_modifiers<T>(
        &self,
        all: Vec<T>,
        hooks: HookSet,
        holder: impl Fn(&T) -> Holder,
        wakes: &mut Wakes,
    ) -> Modifiers<T> {
        let (mut by_kind, mut zones) = (vec![0; self.names.cards.len()], 0);
        for (index, modifier) in all.iter().enumerate() {
            if let Some((kind, own_zones @ 1..)) = holder(modifier).card {
                by_kind[usize::from(kind)] |= passive_bit(index);
                zones |= own_zones;
            }
        }
        let kinds = (0..).zip(&by_kind).filter(|(_, set)| **set != 0).map(|(kind, _)| kind).collect();
        Modifiers {
            numbers: all.iter().map(|modifier| holder(modifier).number.unwrap_or(0)).collect(),
            of_units: wakes
                .enrol(all, hooks, |modifier| holder(modifier).number.map_or(HeldBy::Nothing, HeldBy::Number)),
            in_piles: wakes.enrol(kinds, hooks, |kind| HeldBy::Card(*kind)),
            piles: self.piles_of(zones).into_iter().map(|(pile, _)| pile).collect(),
            by_kind,
        }
    }

    pub(super) fn index_card_modifiers(
        &mut self,
        cards: &mut [CardKind],
        wakes: &mut Wakes,
    ) -> (Modifiers<CardModifier>, ModifiersByEffect) {
        let all = std::mem::take(&mut self.card_modifiers);
        for (kind, card) in cards.iter_mut().enumerate() {
            card.modifiers = those(&all, |it| it.kinds[kind]);
        }
        let by_effect = ModifiersByEffect {
            price: those(&all, |it| it.cost.is_some() || it.add_cost.is_some() || it.playable.is_some()),
            x: those(&all, |it| it.add_x.is_some()),
            exhaust: those(&all, |it| it.exhaust),
            turn_end: those(&all, |it| it.retain || it.ethereal),
            fields: those(&all, |it| !it.add_fields.is_empty()),
        };
        (self.index_modifiers(all, CARD_MODIFIERS, |it| it.holder, wakes), by_effect)
    }

    pub(super) fn boosts(&self) -> Vec<Boost> {
        let boost = |(index, id): (usize, &String)| Boost {
            bonus: self.names.first_bonus() + index,
            number: self.names.resource(id).filter(|_| self.names.spec.numbers.contains_key(id)),
            auras: those(&self.auras, |aura| aura.boost == index),
        };
        self.names.boosted.iter().enumerate().map(boost).collect()
    }

    pub(super) fn index_triggers(&mut self, wakes: &mut Wakes) {
        let mut all = std::mem::take(&mut self.listeners);
        for (index, listeners) in all.iter_mut().enumerate() {
            let (hook, event) = (Hook::from_index(index), Event::ALL.get(index / 2).copied());
            listeners.has_card = event.is_some_and(Event::has_card);
            listeners.has_number = matches!(event, Some(Event::DebuffIncoming | Event::Gained));
            listeners.is_for_its_status = event == Some(Event::Acquired);
            wakes.between_fights |= if listeners.triggers.iter().all(|it| it.is_deaf[1]) { 0 } else { hook.bit() };
            listeners.is_farewell = [Event::Death, Event::Fled].map(Hook::on).contains(&hook);
            let (mut of_units, mut in_piles, mut about_itself, mut all_zones) = (vec![], vec![], vec![], 0);
            for (index, trigger) in listeners.triggers.iter().enumerate() {
                of_units.extend(trigger.holder.number.map(|number| (number, index)));
                let card = trigger.holder.card.filter(|(_, zones)| *zones != 0 || trigger.is_about_itself);
                if let Some((kind, zones)) = card {
                    listeners.by_kind.resize(self.names.cards.len(), None);
                    listeners.by_kind[usize::from(kind)] = Some(index as u16);
                    if zones == 0 { &mut about_itself } else { &mut in_piles }.push(kind);
                    all_zones |= zones;
                }
            }
            listeners.is_wide = listeners.triggers.iter().any(Trigger::is_wide);
            listeners.piles = self.piles_of(all_zones);
            let of_a_unit = |&(number, at): &(usize, usize)| (HeldBy::Number(number), listeners.triggers[at].is_wide());
            listeners.of_units = wakes.enrol_triggers(of_units, hook.bit(), of_a_unit);
            let of_a_card = |kind: &u16| (HeldBy::Card(*kind), listeners.is_wide);
            [listeners.in_piles, listeners.about_itself] =
                [in_piles, about_itself].map(|kinds| wakes.enrol_triggers(kinds, hook.bit(), of_a_card));
            let decays = std::mem::take(&mut listeners.decays.all);
            listeners.decays = wakes.enrol(decays, hook.bit(), |decay| HeldBy::Number(decay.number));
            let spared = std::mem::take(&mut listeners.spared.all);
            listeners.spared = wakes.enrol(spared, hook.bit(), |at| HeldBy::Number(*at));
        }
        self.listeners = all;
    }
}

/// A program is not plain if it gives a status that may listen for the rest of it.
pub fn drop_heeded_summaries(cards: &mut [CardKind], kinds: &mut [UnitKind], wakes: &Wakes) {
    let moves = kinds.iter_mut().flat_map(|kind| &mut kind.moves).map(|known| &mut known.program);
    for program in cards.iter_mut().map(|card| &mut card.program).chain(moves) {
        program.plain.take_if(|plain| {
            plain
                .status
                .is_some_and(|(number, ..)| wakes.hooks_of(number) & (UNIT_EVENTS | CARD_EVENTS | ACQUIRED) != 0)
        });
    }
}

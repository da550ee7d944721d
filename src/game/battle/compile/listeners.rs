//! Indexes triggers and modifiers by what holds them, so that play looks only at those on the table.

use super::Compiler;
use crate::game::battle::pieces::{CARD_MODIFIERS, Hook, HookSet, PLAIN_EVENTS, each_bit};
use crate::game::battle::rules::{
    Aura, Boost, CardKind, CardModifier, Holder, ModifierSet, Modifiers, ModifiersByEffect, NumberKind, UnitKind,
    modifier_bit,
};
use crate::game::battle::spec::Event;

fn those<T>(modifiers: &[T], test: impl Fn(&T) -> bool) -> ModifierSet {
    modifiers.iter().enumerate().filter(|(_, it)| test(it)).fold(0, |set, (index, _)| set | modifier_bit(index))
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

    fn indexed<T>(&self, all: Vec<T>, holder: impl Fn(&T) -> Holder) -> Modifiers<T> {
        let (mut by_number, mut by_kind) = (indexmap::IndexMap::new(), vec![0; self.names.cards.len()]);
        let mut zones = 0;
        for (index, Holder { number, card, .. }) in all.iter().map(holder).enumerate() {
            if let Some(number) = number {
                *by_number.entry(number).or_default() |= modifier_bit(index);
            }
            if let Some((kind, own_zones @ 1..)) = card {
                by_kind[usize::from(kind)] |= modifier_bit(index);
                zones |= own_zones;
            }
        }
        let piles = self.piles_of(zones).into_iter().map(|(pile, _)| pile).collect();
        Modifiers { all, by_number: by_number.into_iter().collect(), piles, by_kind }
    }

    pub(super) fn index_card_modifiers(
        &mut self,
        cards: &mut [CardKind],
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
        (self.indexed(all, |it| it.holder), by_effect)
    }

    pub(super) fn index_auras(&mut self) -> (Modifiers<Aura>, Vec<Boost>) {
        let all = std::mem::take(&mut self.auras);
        let boost = |(index, id): (usize, &String)| Boost {
            bonus: self.names.first_bonus() + index,
            is_max_hp: !self.names.spec.numbers.contains_key(id),
            auras: those(&all, |aura| aura.boost == index),
        };
        let boosts = self.names.boosted.iter().enumerate().map(boost).collect();
        (self.indexed(all, |aura| aura.holder), boosts)
    }

    pub(super) fn index_triggers(&mut self, is_any_spared: bool) {
        let mut all = std::mem::take(&mut self.listeners);
        for (index, listeners) in all.iter_mut().enumerate() {
            let mut all_zones = 0;
            let (hook, event) = (Hook::from_index(index), Event::ALL.get(index / 2).copied());
            listeners.has_card = event.is_some_and(Event::has_card);
            listeners.has_number = matches!(event, Some(Event::DebuffIncoming | Event::Gained));
            listeners.is_farewell = [Event::Death, Event::Fled].map(Hook::on).contains(&hook);
            listeners.spares = is_any_spared && hook == Hook::on(Event::CardResolved);
            for (index, trigger) in listeners.triggers.iter().enumerate() {
                listeners.is_wide |= trigger.whose.is_some() || trigger.by.is_some();
                listeners.of_units.extend(trigger.holder.number.map(|number| (number, index)));
                let card = trigger.holder.card.filter(|(_, zones)| *zones != 0 || trigger.is_about_itself);
                if let Some((kind, zones)) = card {
                    listeners.of_cards.resize(self.names.cards.len(), None);
                    listeners.of_cards[usize::from(kind)] = Some(index as u16);
                    all_zones |= zones;
                }
            }
            listeners.piles = self.piles_of(all_zones);
        }
        self.listeners = all;
    }

    /// Gives `Battle::always_listening` and `Battle::listening_numbers`.
    pub(super) fn index_hooks(
        &self,
        numbers: &mut [NumberKind],
        modifiers: &Modifiers<CardModifier>,
    ) -> (HookSet, Vec<Vec<usize>>) {
        let mut always = if self.traits.shuns_shortcuts { HookSet::MAX } else { 0 };
        for (index, listeners) in self.listeners.iter().enumerate() {
            let hook = Hook::from_index(index).bit();
            let triggering = listeners.of_units.iter().map(|(number, _)| *number);
            triggering
                .chain(listeners.decays.iter().map(|decay| decay.number))
                .for_each(|at| numbers[at].hooks |= hook);
            always |= if listeners.spares || !listeners.of_cards.is_empty() { hook } else { 0 };
        }
        modifiers.by_number.iter().for_each(|(number, _)| numbers[*number].hooks |= CARD_MODIFIERS);
        always |= if modifiers.piles.is_empty() { 0 } else { CARD_MODIFIERS };
        let listening = |bit| (0..numbers.len()).filter(|at| numbers[*at].hooks >> bit & 1 == 1).collect();
        (always, (0..HookSet::BITS).map(listening).collect())
    }
}

/// A program is not plain if it gives a status that may listen for the rest of it.
pub fn drop_heeded_summaries(cards: &mut [CardKind], kinds: &mut [UnitKind], numbers: &[NumberKind]) {
    let moves = kinds.iter_mut().flat_map(|kind| &mut kind.moves).map(|known| &mut known.program);
    for program in cards.iter_mut().map(|card| &mut card.program).chain(moves) {
        program
            .plain
            .take_if(|plain| plain.status.is_some_and(|(number, ..)| numbers[number].hooks & PLAIN_EVENTS != 0));
    }
}

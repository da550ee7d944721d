//! When play may take a shorter way, and still do the same.

use super::Compiler;
use crate::game::battle::pieces::{CARD_EVENTS, PLAIN_EVENTS};
use crate::game::battle::pieces::{CARD_MODIFIERS, HARM_EVENTS, Hook};
use crate::game::battle::rules::{CardKind, NumberKind, UnitKind};
use crate::game::battle::spec::Event;

impl Compiler<'_> {
    pub(super) fn limit_shortcuts(&mut self, cards: &mut [CardKind], kinds: &mut [UnitKind], numbers: &[NumberKind]) {
        let needs_ops = self.triggers_need_ops || self.traits.shuns_shortcuts;
        self.traits.unfuses_moves = if needs_ops { PLAIN_EVENTS } else { 0 };
        // A trigger may bring in a status that has a say in how the card is put away.
        let has_afterlife = self.listened_for & Hook::on(Event::CardResolved).bit() != 0
            || self.card_modifiers.iter().any(|modifier| modifier.exhaust);
        self.traits.unfuses_cards =
            self.traits.unfuses_moves | if has_afterlife { PLAIN_EVENTS & !CARD_MODIFIERS } else { CARD_EVENTS };
        for (kind, card) in cards.iter_mut().enumerate() {
            let mut modifiers = self.card_modifiers.iter().filter(|modifier| modifier.kinds[kind]).peekable();
            card.is_modifiable = modifiers.peek().is_some();
            card.has_modifiable_price =
                modifiers.any(|it| it.cost.is_some() || it.add_cost.is_some() || it.playable.is_some());
        }
        // So may the card or the move itself.
        let moves = kinds.iter_mut().flat_map(|kind| &mut kind.moves).map(|known| &mut known.program);
        for program in cards.iter_mut().map(|card| &mut card.program).chain(moves) {
            program
                .plain
                .take_if(|plain| plain.stacks.is_some_and(|(number, ..)| numbers[number].hooks & PLAIN_EVENTS != 0));
        }
    }

    /// The numbers whose holders listen for harm or death, and whether it may be another's.
    pub(super) fn harm_listeners(&self, numbers: &[NumberKind]) -> Vec<(usize, bool)> {
        let is_wide = |number: usize| {
            let mut triggers = self.hooks.iter().flat_map(|hooks| &hooks.triggers);
            triggers.any(|it| it.holder.number == Some(number) && (it.whose.is_some() || it.by.is_some()))
        };
        let listens = |number: &usize| numbers[*number].hooks & (HARM_EVENTS | Hook::around(&[Event::Death])) != 0;
        (0..numbers.len()).filter(listens).map(|number| (number, is_wide(number))).collect()
    }
}

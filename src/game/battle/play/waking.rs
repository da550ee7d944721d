//! Keeps track of which triggers and modifiers have a holder on the table.

use super::{Play, Rehearsal};
use crate::game::battle::pieces::HookSet;
use crate::game::battle::rules::Wake;

impl Play<'_> {
    #[inline(always)]
    pub(super) fn write_number(&mut self, unit: usize, number: usize, value: i64) {
        if self.state.numbers.set(unit, number, value) {
            self.wake_or_sleep(number);
        }
        if !self.battle.shelters.is_empty() {
            self.state.now.untargetable = self.view().holders_of_any(&self.battle.shelters);
        }
    }

    fn wake_or_sleep(&mut self, number: usize) {
        let wakes = &self.battle.wakes.of_numbers[number];
        if self.state.numbers.holders(number) != 0 {
            return self.wake(wakes);
        }
        for Wake { list, bit, hooks, .. } in wakes.iter().filter(|wake| wake.sleeps) {
            self.state.awake[*list] &= !bit;
            if self.state.awake[*list] == 0 && *hooks != 0 {
                let lists = self.battle.wakes.hooks.iter().zip(&*self.state.awake);
                let heard = lists.fold(0, |heard, (hooks, awake)| heard | if *awake == 0 { 0 } else { *hooks });
                self.state.now.listening &= heard | self.battle.wakes.always;
            }
        }
    }

    #[inline(always)]
    fn wake(&mut self, wakes: &[Wake]) {
        for Wake { list, bit, hooks, .. } in wakes {
            self.state.awake[*list] |= bit;
            self.state.now.listening |= hooks & self.audible();
        }
    }

    /// A kind of card stays awake for the rest of the fight, wherever its copies go.
    #[inline(always)]
    pub(super) fn wake_card(&mut self, kind: u16) {
        self.wake(&self.battle.wakes.of_cards[usize::from(kind)]);
    }

    /// Works it all out afresh.
    pub(super) fn refresh_listeners(&mut self) {
        let (wakes, audible, state) = (&self.battle.wakes, self.audible(), &mut *self.state);
        state.awake.refill(wakes.hooks.len(), 0);
        let mut listening = wakes.always;
        let mut wake = |wake: &Wake| {
            state.awake[wake.list] |= wake.bit;
            listening |= wake.hooks;
        };
        state.numbers.held().for_each(|number| wakes.of_numbers[number].iter().for_each(&mut wake));
        for pile in 0..state.piles.count() {
            state.piles.get(pile).iter().flat_map(|card| &wakes.of_cards[usize::from(card.kind)]).for_each(&mut wake);
        }
        state.now.listening = listening & audible;
    }

    #[inline(always)]
    fn audible(&self) -> HookSet {
        match (self.rehearsal, self.state.now.run.is_between_fights) {
            (Some(Rehearsal::Move), _) => 0,
            (_, true) => self.battle.wakes.between_fights,
            (_, false) => HookSet::MAX,
        }
    }
}

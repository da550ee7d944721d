//! Keeps track of which triggers and modifiers have a holder on the table.

use super::{Play, Rehearsal};
use crate::game::battle::pieces::{HookSet, MAX_UNITS, bit, each_bit};
use crate::game::battle::rules::{Wake, Wakes};

impl Play<'_> {
    #[inline(always)]
    pub(super) fn write_number(&mut self, unit: usize, number: usize, value: i64) {
        if self.state.numbers.set(unit, number, value) {
            self.turn_holder(unit, number);
        }
    }

    #[inline(never)]
    fn turn_holder(&mut self, unit: usize, number: usize) {
        let holders = self.state.numbers.turn_holder(unit, number);
        let wakes = &self.battle.wakes.of_numbers[number];
        if !wakes.is_empty() || !self.battle.shelters.is_empty() {
            self.wake_or_sleep(wakes, unit, holders);
        }
    }

    #[inline(never)]
    fn wake_or_sleep(&mut self, wakes: &[Wake], unit: usize, holders: u32) {
        if holders & bit(unit) != 0 {
            self.wake(wakes, bit(unit));
        } else if holders == 0 {
            wakes.iter().filter(|wake| wake.sleeps).for_each(|wake| self.put_to_sleep(wake));
        }
        self.state.now.untargetable = self.view().holders_of_any(&self.battle.shelters);
    }

    /// `holders` has a bit for each unit whose passives they are.
    #[inline(always)]
    fn wake(&mut self, wakes: &[Wake], holders: u32) {
        for &Wake { list, bit, hooks, is_wide, .. } in wakes {
            self.state.awake[list] |= bit;
            self.state.now.listening |= hooks & self.audible();
            match is_wide {
                true => self.state.heeded.iter_mut().for_each(|heeded| *heeded |= hooks),
                false => each_bit(holders).for_each(|unit| self.state.heeded[unit] |= hooks),
            }
        }
    }

    #[inline(always)]
    fn put_to_sleep(&mut self, &Wake { list, bit, hooks, .. }: &Wake) {
        let (Wakes { hooks: lists, always, .. }, awake) = (&self.battle.wakes, &mut self.state.awake);
        awake[list] &= !bit;
        let is_fellow = |other: &usize| lists[*other] == hooks;
        let is_heard = || {
            (list..lists.len()).take_while(is_fellow).any(|other| awake[other] != 0)
                || (0..list).rev().take_while(is_fellow).any(|other| awake[other] != 0)
        };
        if hooks != 0 && !is_heard() {
            self.state.now.listening &= !hooks | always;
        }
    }

    /// A kind of card stays awake for the rest of the fight, wherever its copies go.
    #[inline(always)]
    pub(super) fn wake_card(&mut self, kind: u16) {
        self.wake(&self.battle.wakes.of_cards[usize::from(kind)], bit(self.battle.seats.len()) - 1);
    }

    /// Works it all out afresh.
    pub(super) fn refresh_listeners(&mut self) {
        let wakes = &self.battle.wakes;
        self.state.awake.refill(wakes.hooks.len(), 0);
        (self.state.now.listening, self.state.heeded) = (wakes.always & self.audible(), [wakes.always; MAX_UNITS]);
        self.each_held_number(|this, number| this.wake(&wakes.of_numbers[number], this.state.numbers.holders(number)));
        for pile in 0..self.state.piles.count() {
            for slot in 0..self.state.piles.len(pile) {
                self.wake_card(self.state.piles.get(pile)[slot].kind);
            }
        }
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

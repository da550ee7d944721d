//! An event goes round the table: to the units from left to right, then to the cards that listen, and then statuses decay.

use super::{Flow, Happening, Play};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::NO_ZONE;
use crate::game::battle::pieces::{Card, Hook, MAX_DEPTH, bit, each_bit};
use crate::game::battle::rules::Listeners;
use crate::game::battle::rules::{Decay, Trigger};
use crate::game::battle::spec::{Event, Relation};
use crate::game::battle::state::{Candidate, Dispatch, Flags, Frame, NO_LOCALS, Work};
use crate::source::Result;

/// What has a trigger: a unit or a card's seat, its stacks, and the card whose text it is.
#[derive(Clone, Copy)]
struct Listener {
    unit: usize,
    stacks: i64,
    card: Card,
}

impl Play<'_> {
    /// Makes room for what the triggers before an event make of it.
    #[inline]
    pub(super) fn open_reply(&mut self, amount: i64) -> u32 {
        self.state.locals.extend([amount, 0]);
        self.state.locals.len() as u32 - 2
    }

    /// Gives the event's amount, unless it was cancelled.
    pub(super) fn close_reply(&mut self) -> Option<i64> {
        let (cancelled, amount) = (self.state.locals.pop(), self.state.locals.pop());
        amount.filter(|_| cancelled == Some(0))
    }

    #[inline(always)]
    pub(super) fn is_cancelled(&self, frame: &Frame) -> bool {
        frame.reply != NO_LOCALS && self.state.locals[frame.reply as usize + 1] != 0
    }

    /// Of some stacks, those that an event passes over, since its own card has given them.
    #[inline(always)]
    fn spared(&self, listeners: &Listeners, unit: usize, number: usize) -> i64 {
        let at = (self.state.awake[listeners.spared.list] != 0).then(|| self.battle.numbers[number].spared).flatten();
        at.map_or(0, |at| self.view().number(unit, at).min(self.view().number(unit, number).max(0)))
    }

    /// Those whom an event about a seat's card is about.
    #[inline(always)]
    pub(super) fn audience_of_card(&self, hook: Hook, seat: usize) -> u32 {
        let is_public = hook == Hook::on(Event::CardPlayed) || hook == Hook::on(Event::CardExhausted);
        self.state.now.living & if is_public { u32::MAX } else { self.state.now.owned[seat] }
    }

    /// In the occasion, `cause` is who caused the event and `target` whom it is about.
    #[inline(always)]
    pub(super) fn fire(&mut self, hook: Hook, subjects: u32, occasion: &Frame) -> Flow {
        if self.state.listens_for(hook.bit()) { self.dispatch(hook, subjects, occasion) } else { Ok(()) }
    }

    #[inline(never)]
    pub(super) fn dispatch(&mut self, hook: Hook, subjects: u32, occasion: &Frame) -> Flow {
        self.see(Happening::Event(hook));
        let (listeners, cards) = (&self.battle.listeners[hook.index()], self.state.candidates.len() as u32);
        if self.state.awake[listeners.in_piles.list] | self.state.awake[listeners.about_itself.list] != 0 {
            self.gather_listening_cards(listeners, occasion);
        }
        let units = if listeners.is_wide { subjects | self.state.now.living } else { subjects };
        self.go_round(Dispatch { hook, subjects, units, cards, trigger: 0 }, occasion)
    }

    /// The first to be reached comes last.
    #[inline(always)]
    fn gather_listening_cards(&mut self, listeners: &Listeners, occasion: &Frame) {
        let state = &mut *self.state;
        for &(pile, zone) in listeners.piles.iter().rev().filter(|_| state.awake[listeners.in_piles.list] != 0) {
            for (slot, &card) in state.piles.get(pile).iter().enumerate().rev() {
                if listeners.of_card(card).is_some_and(|trigger| trigger.holder.listens_in(zone)) {
                    state.candidates.push(Candidate { card, pile: pile as u8, slot: slot as u16 });
                }
            }
        }
        if listeners.of_card(occasion.card).is_some_and(|trigger| trigger.is_about_itself) {
            state.candidates.push(Candidate { card: occasion.card, pile: NO_ZONE, slot: occasion.slot });
        }
    }

    #[inline(always)]
    pub(super) fn go_round(&mut self, dispatch: Dispatch, occasion: &Frame) -> Flow {
        let listeners = &self.battle.listeners[dispatch.hook.index()];
        if self.state.awake[listeners.of_units.list] != 0 {
            self.go_round_units(listeners, dispatch, occasion)?;
        }
        if self.state.candidates.len() > dispatch.cards as usize {
            self.go_round_cards(listeners, Dispatch { units: 0, trigger: 0, ..dispatch }, occasion)?;
        }
        let has_decays = self.state.awake[listeners.decays.list] | self.state.awake[listeners.spared.list] != 0;
        if has_decays && !self.state.now.run.is_between_fights {
            self.run_decays(listeners, dispatch.subjects, occasion)?;
        }
        Ok(())
    }

    /// A bit for each unit that has any of the triggers.
    #[inline(always)]
    fn holders_of(&self, listeners: &Listeners) -> u32 {
        let awake = self.view().awake(&listeners.of_units);
        awake.fold(0, |units, (number, _)| units | self.state.numbers.holders(*number))
    }

    #[inline(never)]
    fn go_round_units(&mut self, listeners: &Listeners, mut dispatch: Dispatch, occasion: &Frame) -> Flow {
        while dispatch.units != 0 {
            if dispatch.trigger == 0 && !dispatch.units.is_power_of_two() {
                // Those after the first that has any of the triggers may yet gain one.
                let holders @ 1.. = self.holders_of(listeners) & dispatch.units else { break };
                dispatch.units = self.state.ranked_from(self.state.leftmost(holders), dispatch.units);
            }
            let unit = self.state.leftmost(dispatch.units);
            self.reach_unit(listeners, unit, &mut dispatch, occasion)?;
            (dispatch.units, dispatch.trigger) = (dispatch.units & !bit(unit), 0);
        }
        Ok(())
    }

    #[inline(always)]
    fn reach_unit(&mut self, listeners: &Listeners, unit: usize, dispatch: &mut Dispatch, occasion: &Frame) -> Flow {
        let of_units = &listeners.of_units;
        while let Some(index) = of_units.next_of(self.state.awake[of_units.list], dispatch.trigger as usize) {
            let (number, trigger) = of_units.all[index];
            dispatch.trigger = index as u32 + 1;
            let stacks = self.view().number(unit, number);
            if stacks == 0 {
                continue;
            }
            let stacks = stacks - self.spared(listeners, unit, number);
            let is_there = self.state.is_alive(unit) || listeners.is_farewell && dispatch.subjects == bit(unit);
            if stacks != 0 && is_there {
                let holder = Listener { unit, stacks, card: self.state.units[unit].card };
                self.trigger(listeners, trigger, holder, dispatch, occasion)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn go_round_cards(&mut self, listeners: &Listeners, dispatch: Dispatch, occasion: &Frame) -> Flow {
        while self.state.candidates.len() > dispatch.cards as usize
            && let Some(found) = self.state.candidates.pop()
        {
            let Some(trigger) = listeners.by_kind[usize::from(found.card.kind)] else { continue };
            if let Some(unit) = self.seat_holding(found, occasion) {
                self.trigger(
                    listeners,
                    trigger.into(),
                    Listener { unit, stacks: 1, card: found.card },
                    &dispatch,
                    occasion,
                )?;
            }
        }
        Ok(())
    }

    /// There is none if the card has moved since the event began.
    #[inline(always)]
    fn seat_holding(&self, found: Candidate, occasion: &Frame) -> Option<usize> {
        if found.pile == NO_ZONE {
            return Some(occasion.seat());
        }
        let (seat, zone) = self.battle.whereabouts(found.pile.into());
        let seat = if self.battle.zones[zone].is_shared { self.state.now.active } else { seat };
        (self.state.is_alive(seat) && self.view().find_in_pile(found).is_some()).then_some(seat)
    }

    #[inline(never)]
    fn trigger(
        &mut self,
        listeners: &Listeners,
        index: usize,
        holder: Listener,
        dispatch: &Dispatch,
        occasion: &Frame,
    ) -> Flow {
        let trigger = &listeners.triggers[index];
        let is_for_another = listeners.is_for_its_status && trigger.holder.number != Some(occasion.number.into());
        if is_for_another || trigger.is_deaf[usize::from(self.state.now.run.is_between_fights)] {
            return Ok(());
        }
        if self.is_cancelled(occasion) || !self.concerns(trigger, holder.unit, dispatch.subjects, occasion) {
            return Ok(());
        }
        if trigger.ignores.get(usize::from(occasion.card.kind)) == Some(&true) && self.depth < MAX_DEPTH {
            return self.spend_step();
        }
        let flow = self.run_trigger(listeners, trigger, holder, occasion);
        self.or_later(flow, || (Work::Dispatch(*dispatch), *occasion))
    }

    #[inline(always)]
    fn run_trigger(&mut self, listeners: &Listeners, trigger: &Trigger, holder: Listener, occasion: &Frame) -> Flow {
        let frame = &mut self.frame_for_trigger(listeners, trigger, holder, occasion);
        if let Some(threshold) = &trigger.threshold {
            let line = self.view().amount(threshold, &frame.at(occasion.cause.into()))?;
            if occasion.hp_left > line || occasion.hp_left + occasion.hp_lost <= line {
                return Ok(());
            }
        }
        self.call_nested(&trigger.program, frame)
    }

    #[inline(always)]
    fn concerns(&self, trigger: &Trigger, holder: usize, subjects: u32, occasion: &Frame) -> bool {
        let stands = |relation: Relation, other: u8| {
            let (other, allies) = (bit(other.into()), self.state.allies(holder));
            match relation {
                Relation::Oneself => other == bit(holder),
                Relation::Allies => other & allies != 0,
                Relation::OtherAllies => other & allies & !bit(holder) != 0,
                Relation::Foes => other & !allies != 0,
                Relation::Anyone => true,
            }
        };
        match (trigger.whose, trigger.by) {
            (None, None) => trigger.is_about_itself || subjects & bit(holder) != 0,
            (whose, by) => {
                whose.is_none_or(|whose| stands(whose, occasion.target))
                    && by.is_none_or(|by| stands(by, occasion.cause))
            }
        }
    }

    #[inline(always)]
    fn frame_for_trigger(&self, listeners: &Listeners, trigger: &Trigger, holder: Listener, occasion: &Frame) -> Frame {
        let (state, Listener { unit, stacks, card }) = (&*self.state, holder);
        let is_about_another = trigger.is_wide() && occasion.target() != unit && occasion.target() < state.units.len();
        let target = match (is_about_another, state.living_foes(unit) & bit(occasion.cause.into()) != 0) {
            (true, _) => occasion.target(),
            (false, true) => occasion.cause.into(),
            (false, false) => state.first_foe(unit),
        };
        let mut frame = *occasion;
        if !listeners.has_card {
            frame.card = card;
        }
        if !listeners.has_number {
            frame.number = trigger.holder.number.unwrap_or(0) as u16;
        }
        if occasion.reply != NO_LOCALS {
            frame.amount = state.locals[occasion.reply as usize];
        }
        (frame.this, frame.stacks, frame.source, frame.origin) = (card, stacks, trigger.holder.source, occasion.source);
        (frame.me, frame.target, frame.seat) = (unit as u8, target as u8, state.units[unit].seat);
        (frame.subject, frame.flags) = (occasion.target, occasion.flags.with(Flags::IN_TRIGGER));
        frame
    }

    #[inline(never)]
    fn run_decays(&mut self, listeners: &Listeners, subjects: u32, occasion: &Frame) -> Result<()> {
        let awake = || listeners.decays.among(self.state.awake[listeners.decays.list]);
        let decaying = awake().fold(0, |units, decay| units | self.state.numbers.holders(decay.number));
        for unit in each_bit(subjects & decaying) {
            for Decay { number, is_whole, condition } in listeners.decays.among(self.state.awake[listeners.decays.list])
            {
                let (stacks, spared) = (self.view().number(unit, *number), self.spared(listeners, unit, *number));
                let holds = |condition: &Code| {
                    let Frame { me, target, seat, .. } = self.view().frame_of(unit);
                    let frame = Frame { me, target, seat, stacks, subject: occasion.target, ..*occasion };
                    condition.holds(self.view(), &Frame { origin: occasion.source, ..frame })
                };
                match condition.as_ref().map_or(Ok(true), holds)? {
                    true if *is_whole => self.set_number(unit, *number, spared, &Frame::of(unit, unit, 0)),
                    true if spared == 0 || spared < stacks => self.decay(unit, *number),
                    _ => {}
                }
            }
        }
        for at in listeners.spared.among(self.state.awake[listeners.spared.list]) {
            each_bit(subjects).for_each(|unit| self.write_number(unit, *at, 0));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn decay(&mut self, unit: usize, number: usize) {
        let stacks = self.view().number(unit, number);
        if self.battle.numbers[number].grace.is_none_or(|at| self.take_number(unit, at) == 0) {
            self.set_number(unit, number, stacks - stacks.signum(), &Frame::of(unit, unit, 0));
        }
    }
}

//! An event goes round the table: to the units from left to right, then to the cards that listen, and then statuses decay.

use super::{Flow, Play, Rehearsal};
use super::{Happening, Watcher};
use crate::game::Chance;
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{Card, Hook, HookSet, OWN_EVENTS, bit, each_bit};
use crate::game::battle::rules::{Decay, Trigger};
use crate::game::battle::spec::{Event, Relation};
use crate::game::battle::state::{Candidate, Dispatch, Flags, Frame, NO_LOCALS, Work};
use crate::source::Result;

impl<C: Chance + ?Sized, W: Watcher + ?Sized> Play<'_, C, W> {
    /// Makes room for what the triggers before an event make of it.
    pub(super) fn open_reply(&mut self, amount: i64) -> u32 {
        self.state.locals.extend([amount, 0]);
        self.state.locals.len() as u32 - 2
    }

    /// Gives the event's amount, unless it was cancelled.
    pub(super) fn close_reply(&mut self) -> Option<i64> {
        let (cancelled, amount) = (self.state.locals.pop(), self.state.locals.pop());
        amount.filter(|_| cancelled == Some(0))
    }

    pub(super) fn is_cancelled(&self, frame: &Frame) -> bool {
        frame.reply != NO_LOCALS && self.state.locals[frame.reply as usize + 1] != 0
    }

    /// Of some stacks, those that an event passes over, since its own card has given them.
    #[inline(always)]
    fn spared(&self, hook: Hook, unit: usize, number: usize) -> i64 {
        let at = self.battle.numbers[number].spared.filter(|_| hook == Hook::on(Event::CardResolved));
        at.map_or(0, |at| self.view().number(unit, at).min(self.view().number(unit, number).max(0)))
    }

    /// Works out what is listened for, once a status that listens has come or gone.
    pub(super) fn refresh_listeners(&mut self) {
        let held = self.battle.numbers.iter().zip(&self.state.holders).filter(|(_, holders)| **holders != 0);
        let heard = held.fold(self.battle.always_listening, |heard, (number, _)| heard | number.hooks);
        self.state.now.listening = heard & self.audible();
    }

    /// Between a run's fights, only the spec's own events are heard.
    #[inline]
    pub(super) fn audible(&self) -> HookSet {
        match (self.rehearsal, self.state.now.run.is_between_fights) {
            (Some(Rehearsal::Move), _) => 0,
            (_, true) => OWN_EVENTS,
            (_, false) => HookSet::MAX,
        }
    }

    /// Those whom an event about a seat's card is about.
    pub(super) fn audience_of_card(&self, hook: Hook, seat: usize) -> u32 {
        let is_public = hook == Hook::on(Event::CardPlayed) || hook == Hook::on(Event::CardExhausted);
        self.state.now.living & if is_public { u32::MAX } else { self.state.now.owned[seat] }
    }

    /// In the occasion, `cause` is who caused the event and `target` whom it is about.
    pub(super) fn fire(&mut self, hook: Hook, subjects: u32, occasion: &Frame) -> Flow {
        if !self.state.listens_for(hook.bit()) {
            return Ok(());
        }
        self.see(Happening::Event(hook));
        let hooks = &self.battle.hooks[hook.index()];
        if hooks.triggers.is_empty() {
            return Ok(self.run_decays(hook, subjects, occasion)?);
        }
        let cards = self.state.candidates.len();
        if hooks.zones != 0 || hooks.awaits_own_card {
            self.gather_listening_cards(hook, occasion);
        }
        let units = if hooks.is_wide { subjects | self.state.now.living } else { subjects };
        self.hear(Dispatch { hook, subjects, units, cards: cards as u32, trigger: 0 }, occasion)
    }

    fn gather_listening_cards(&mut self, hook: Hook, occasion: &Frame) {
        let (battle, first) = (self.battle, self.state.candidates.len());
        let hooks = &battle.hooks[hook.index()];
        let has = |card: Card, wanted: &dyn Fn(&Trigger, u32) -> bool| {
            let is_its = |trigger: &Trigger| {
                trigger.holder.card.is_some_and(|(kind, zones)| kind == card.kind && wanted(trigger, zones))
            };
            hooks.triggers.iter().any(is_its)
        };
        if hooks.awaits_own_card && has(occasion.card, &|trigger, _| trigger.is_about_itself) {
            self.state.candidates.push(Candidate { card: occasion.card, pile: u8::MAX, slot: occasion.slot });
        }
        for zone in each_bit(hooks.zones) {
            for seat in self.view().seats_with_own(zone) {
                let pile = battle.pile(zone, seat);
                for (slot, &card) in self.state.piles.get(pile).iter().enumerate() {
                    if has(card, &|_, zones| zones & bit(zone) != 0) {
                        self.state.candidates.push(Candidate { card, pile: pile as u8, slot: slot as u16 });
                    }
                }
            }
        }
        self.state.candidates[first..].reverse();
    }

    pub(super) fn hear(&mut self, mut hearing: Dispatch, occasion: &Frame) -> Flow {
        let triggers = &self.battle.hooks[hearing.hook.index()].triggers;
        loop {
            if hearing.trigger == 0 {
                self.skip_the_deaf(triggers, &mut hearing);
            }
            let unit = self.state.leftmost(hearing.units);
            let card = self.state.candidates[hearing.cards as usize..].last().copied().filter(|_| hearing.units == 0);
            if hearing.units == 0 && card.is_none() {
                break;
            }
            while let Some(trigger) = triggers.get(hearing.trigger as usize) {
                hearing.trigger += 1;
                let holder = match card {
                    None => self.unit_holding(trigger, unit, &hearing),
                    Some(card) => self.card_holding(trigger, card, occasion),
                };
                let Some((holder, stacks, this)) = holder else { continue };
                if self.is_cancelled(occasion) || !self.concerns(trigger, holder, &hearing, occasion) {
                    continue;
                }
                let frame = self.frame_for_trigger(trigger, hearing.hook, (holder, stacks, this), occasion);
                if self.crosses_threshold(trigger, &frame, occasion)? {
                    let flow = self.call_nested(&trigger.program, frame);
                    self.or_later(flow, || (Work::Hear(hearing), *occasion))?;
                }
            }
            (hearing.units, hearing.trigger) = (hearing.units & !bit(unit), 0);
            self.state.candidates.pop_if(|_| card.is_some());
        }
        Ok(self.run_decays(hearing.hook, hearing.subjects, occasion)?)
    }

    /// Passes over the units up to the first that has any of the triggers. Those after it may yet gain one.
    #[inline(always)]
    fn skip_the_deaf(&self, triggers: &[Trigger], hearing: &mut Dispatch) {
        let holders = triggers
            .iter()
            .filter_map(|trigger| trigger.holder.number)
            .fold(0, |units, number| units | self.state.holders[number]);
        if holders & hearing.units == 0 {
            hearing.units = 0;
        } else if hearing.units & !holders != 0 {
            let rank = |unit: usize| self.state.units[unit].rank;
            let first = rank(self.state.leftmost(holders & hearing.units));
            hearing.units =
                each_bit(hearing.units).filter(|unit| rank(*unit) >= first).fold(0, |units, unit| units | bit(unit));
        }
    }

    /// The holder, its stacks, and the card whose text it is.
    #[inline(always)]
    fn unit_holding(&self, trigger: &Trigger, unit: usize, hearing: &Dispatch) -> Option<(usize, i64, Card)> {
        let number = trigger.holder.number?;
        let stacks = self.view().number(unit, number) - self.spared(hearing.hook, unit, number);
        let is_leaving =
            hearing.subjects == bit(unit) && [Event::Death, Event::Fled].map(Hook::on).contains(&hearing.hook);
        (stacks != 0 && (self.state.is_alive(unit) || is_leaving)).then(|| (unit, stacks, self.state.units[unit].card))
    }

    fn card_holding(&self, trigger: &Trigger, listener: Candidate, occasion: &Frame) -> Option<(usize, i64, Card)> {
        let (_, zones) = trigger.holder.card.filter(|(kind, _)| *kind == listener.card.kind)?;
        if listener.pile == u8::MAX {
            return trigger.is_about_itself.then_some((occasion.seat(), 1, listener.card));
        }
        let (seat, zone) = self.battle.whereabouts(listener.pile.into());
        let seat = if self.battle.zones[zone].is_shared { self.state.now.active } else { seat };
        let listens = zones & bit(zone) != 0 && self.state.is_alive(seat);
        (listens && self.view().find_in(listener.card, listener.pile).is_some()).then_some((seat, 1, listener.card))
    }

    #[inline(always)]
    fn concerns(&self, trigger: &Trigger, holder: usize, hearing: &Dispatch, occasion: &Frame) -> bool {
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
            (None, None) => trigger.is_about_itself || hearing.subjects & bit(holder) != 0,
            (whose, by) => {
                whose.is_none_or(|whose| stands(whose, occasion.target))
                    && by.is_none_or(|by| stands(by, occasion.cause))
            }
        }
    }

    fn frame_for_trigger(
        &self,
        trigger: &Trigger,
        hook: Hook,
        (holder, stacks, this): (usize, i64, Card),
        occasion: &Frame,
    ) -> Frame {
        let (state, event) = (&*self.state, Event::ALL.get(hook.event()).copied());
        let is_about_another = (trigger.whose.is_some() || trigger.by.is_some())
            && occasion.target() != holder
            && occasion.target() < state.units.len();
        let target = match (is_about_another, state.living_foes(holder) & bit(occasion.cause.into()) != 0) {
            (true, _) => occasion.target(),
            (false, true) => occasion.cause.into(),
            (false, false) => state.first_foe(holder),
        };
        let is_about_number = matches!(event, Some(Event::DebuffIncoming | Event::Gained));
        Frame {
            card: if event.is_some_and(Event::has_card) { occasion.card } else { this },
            this,
            stacks,
            amount: if occasion.reply == NO_LOCALS { occasion.amount } else { state.locals[occasion.reply as usize] },
            number: if is_about_number { occasion.number } else { trigger.holder.number.unwrap_or(0) as u16 },
            source: trigger.holder.source,
            origin: occasion.source,
            me: holder as u8,
            target: target as u8,
            seat: state.units[holder].seat,
            subject: occasion.target,
            flags: occasion.flags.with(Flags::IN_TRIGGER),
            ..*occasion
        }
    }

    /// The occasion's `stacks` is the HP that was left.
    #[inline(always)]
    fn crosses_threshold(&self, trigger: &Trigger, frame: &Frame, occasion: &Frame) -> Result<bool> {
        let Some(threshold) = &trigger.threshold else { return Ok(true) };
        let line = self.view().amount(threshold, &frame.at(occasion.cause.into()))?;
        Ok(occasion.stacks <= line && occasion.stacks + occasion.hp_lost > line)
    }

    #[inline]
    fn run_decays(&mut self, hook: Hook, subjects: u32, occasion: &Frame) -> Result<()> {
        let decays = &self.battle.hooks[hook.index()].decays;
        let holders = decays.iter().fold(0, |holders, decay| holders | self.state.holders[decay.number]);
        for unit in each_bit(subjects & holders) {
            for Decay { number, is_whole, condition } in decays {
                let stacks = self.view().number(unit, *number);
                let spared = self.spared(hook, unit, *number);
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
        if hook == Hook::on(Event::CardResolved) {
            for at in self.battle.sparing.iter().filter_map(|number| self.battle.numbers[*number].spared) {
                each_bit(subjects).for_each(|unit| *self.number(unit, at) = 0);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn decay(&mut self, unit: usize, number: usize) {
        let stacks = self.view().number(unit, number);
        let grace = self.battle.numbers[number].grace.map(|at| self.number(unit, at));
        if grace.is_none_or(|grace| std::mem::take(grace) == 0) {
            self.set_number(unit, number, stacks - stacks.signum(), &Frame::of(unit, unit, 0));
        }
    }
}

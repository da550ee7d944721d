//! Drawing, revealing and reshuffling.

use super::changes::Stages;
use super::{Attention, Flow, Happening, Play};
use crate::game::Source;
use crate::game::battle::pieces::{Card, DRAW, HAND, Hook, HookSet, MAX_CARDS, Tally};
use crate::game::battle::rules::Amount;
use crate::game::battle::spec::{Audience, Event, Overflow, Side};
use crate::game::battle::state::{ChangeKind, Frame, Work};

const DRAW_EVENTS: HookSet = Hook::around(&[Event::CardDrawn, Event::Shuffled, Event::NothingToDraw]);

impl Play<'_> {
    #[inline]
    pub(super) fn draw_hand(&mut self, seat: usize) -> Flow {
        let mut due = self.per_turn(&self.battle.settings.draw, seat)?;
        let (piles, deck) = (&self.state.piles, self.battle.pile(DRAW, seat));
        let known_on_top = piles.len(deck) - piles.unknown(deck).end;
        self.state.seats[seat].foreseen = (piles.len(self.battle.pile(HAND, seat)) + known_on_top) as u16;
        if self.state.now.turn == 1 && self.battle.traits.has_innate {
            due -= self.draw_innate(seat);
        }
        self.draw(due, &Frame::of(seat, seat, seat))
    }

    pub(super) fn draw(&mut self, count: i64, frame: &Frame) -> Flow {
        let (battle, seat) = (self.battle, frame.seat());
        let (hand, deck, rules) = (battle.pile(HAND, seat), battle.pile(DRAW, seat), &battle.zones[HAND]);
        let (count, room) = (count.max(0) as usize, rules.limit.saturating_sub(self.state.piles.len(hand)));
        if self.state.listens_for(DRAW_EVENTS) || count > room && rules.when_full == Overflow::Lose {
            return self.draw_one_by_one(count as i64, frame);
        }
        let mut due = count.min(room);
        while due > 0 && (self.state.piles.len(deck) > 0 || self.reshuffle(DRAW, seat)) {
            let (held, at_once) = (self.state.piles.len(hand), self.settle_the_top(deck, due));
            self.state.piles.deal(deck, hand, at_once);
            for slot in held..held + if self.attention == Attention::None { 0 } else { at_once } {
                self.see(Happening::Drew { seat, card: self.state.piles.get(hand)[slot] });
            }
            self.tally(frame, Tally::Drawn, at_once as i64);
            due -= at_once;
        }
        Ok(())
    }

    #[inline(never)]
    fn draw_one_by_one(&mut self, mut due: i64, frame: &Frame) -> Flow {
        let (rules, seat) = (&self.battle.zones[HAND], frame.seat());
        while due > 0 && (rules.when_full == Overflow::Lose || self.view().zone(HAND, seat).len() < rules.limit) {
            let has_cards = |zone: Option<usize>| zone.is_some_and(|zone| !self.view().zone(zone, seat).is_empty());
            let is_dry = !has_cards(Some(DRAW)) && !has_cards(self.battle.zones[DRAW].refill);
            // So that a draw of a trillion cards ends.
            if is_dry && self.battle.listeners[Hook::on(Event::NothingToDraw).index()].triggers.is_empty() {
                break;
            }
            due = due.min(MAX_CARDS as i64 * 2) - 1;
            let flow = self
                .draw_in_stages(Stages::of(ChangeKind::Draw), &mut Frame { cause: frame.seat, ..frame.doing(seat, 0) });
            self.or_later(flow, || (Work::Draw(due), *frame))?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn refill_for_draw(&mut self, frame: &Frame) -> Flow {
        let seat = frame.seat();
        if !self.view().zone(DRAW, seat).is_empty() {
            return Ok(());
        }
        let event = if self.reshuffle(DRAW, seat) { Event::Shuffled } else { Event::NothingToDraw };
        self.fire(Hook::on(event), self.state.now.owned[seat] & self.state.now.living, frame)
    }

    /// Says whether a card has come into the hand.
    #[inline(always)]
    pub(super) fn draw_one(&mut self, frame: &mut Frame) -> Flow<bool> {
        let (seat, deck) = (frame.seat(), self.battle.pile(DRAW, frame.seat()));
        if self.state.piles.len(deck) == 0 {
            return Ok(false);
        }
        let Some(zone) = self.make_room(HAND, seat) else { return Ok(false) };
        let pile = self.battle.pile(zone, seat);
        self.settle_the_top(deck, 1);
        self.state.piles.deal(deck, pile, 1);
        let slot = self.state.piles.len(pile) - 1;
        let card = self.state.piles.get(pile)[slot];
        (frame.card, frame.pile, frame.slot) = (card, pile as u8, slot as u16);
        self.see(if zone == HAND { Happening::Drew { seat, card } } else { Happening::Moved { seat, card, zone } });
        self.tally(frame, Tally::Drawn, (zone == HAND).into());
        Ok(zone == HAND)
    }

    /// Gives how many cards at the top of a pile can be taken as they lie: at least one, and up to `count`.
    #[inline(always)]
    fn settle_the_top(&mut self, pile: usize, count: usize) -> usize {
        let count = count.min(self.state.piles.len(pile));
        if self.is_seeded {
            return count;
        }
        // With no seed, what is not known has no order, so chance puts cards on top.
        let (unknown, len) = (self.state.piles.unknown(pile), self.state.piles.len(pile));
        if unknown.is_empty() || unknown.end < len {
            return count.min(if unknown.is_empty() { len } else { len - unknown.end });
        }
        let is_unordered = !self.chance.cares_for_order() && !self.battle.traits.order_matters;
        // These limits keep the count of the ways to pick within 64 bits.
        let at_once = if is_unordered && unknown.len() <= 1000 { count.min(unknown.len()).min(5) } else { 1 };
        self.pick_for_the_top(pile, at_once);
        at_once
    }

    /// Picks among a pile's unknown cards as from a bag. Chance decides only how many of each likeness, so a solver has few cases.
    fn pick_for_the_top(&mut self, pile: usize, mut due: usize) {
        let (unknown, numbers) = (self.state.piles.unknown(pile), &self.state.card_numbers);
        let bag = &mut self.state.piles.get_mut(pile)[unknown];
        let likeness = |card: &Card| self.battle.card_likeness(numbers, *card);
        bag.sort_unstable_by_key(likeness);
        let ways = |among: usize, count: usize| {
            (0..count).fold(1, |ways, taken| ways * among.saturating_sub(taken) as u64 / (taken as u64 + 1))
        };
        let (mut unseen, mut top) = (bag.len(), bag.len());
        while due > 0 {
            let alike =
                bag[..unseen].iter().rev().take_while(|card| likeness(card) == likeness(&bag[unseen - 1])).count();
            unseen -= alike;
            let (mut totals, mut total) = ([0; 6], 0);
            for (taken, running) in totals.iter_mut().enumerate().take(due.min(alike) + 1) {
                total += ways(alike, taken) * ways(unseen, due - taken);
                *running = total;
            }
            let taken = self.chance.weighted(Source::Shuffles, &totals[..=due.min(alike)]);
            for index in (unseen..unseen + taken).rev() {
                top -= 1;
                bag.swap(index, top);
            }
            due -= taken;
        }
    }

    /// Shuffles a zone's refill, and puts it under what is left there. Says whether it had any cards.
    #[inline(never)]
    fn reshuffle(&mut self, zone: usize, seat: usize) -> bool {
        let Some(refill) = self.battle.zones[zone].refill else { return false };
        let (pile, refill) = (self.battle.pile(zone, seat), self.battle.pile(refill, seat));
        if self.state.piles.len(refill) == 0 {
            return false;
        }
        let (shuffles, left) = (&mut self.state.seats[seat].shuffles, self.state.piles.len(pile));
        *shuffles += 1;
        if let Some(key) = self.chance.shuffle_key() {
            self.battle.shuffle_pile(key, *shuffles, self.state.piles.get_mut(refill));
        }
        if self.battle.is_versus() {
            self.state.piles.get_mut(refill).iter_mut().for_each(|card| card.known_to = 0);
        }
        self.state.piles.pour(pile, refill);
        self.state.piles.swap(pile, refill);
        self.state.piles.know_top(pile, left);
        self.see(Happening::Reshuffled(seat));
        true
    }

    pub(super) fn reveal(&mut self, zone: usize, side: Side, count: &Amount, frame: &Frame) -> Flow {
        let count = self.view().amount(count, frame)?.max(0) as usize;
        let Some(frame) = &self.view().at_seat_on(side, frame) else { return Ok(()) };
        let seat = frame.seat();
        let pile = self.battle.pile(zone, seat);
        self.make_top_known(zone, pile, count);
        if self.state.piles.len(pile) >= count || !self.reshuffle(zone, seat) {
            return Ok(());
        }
        self.make_top_known(zone, pile, count);
        self.fire(Hook::on(Event::Shuffled), self.state.now.owned[seat] & self.state.now.living, &frame.doing(seat, 0))
    }

    fn make_top_known(&mut self, zone: usize, pile: usize, count: usize) {
        while self.battle.zones[zone].seen_by == Audience::Nobody {
            let (unknown, len) = (self.state.piles.unknown(pile), self.state.piles.len(pile));
            if unknown.is_empty() || len - unknown.end >= count {
                return;
            }
            if !self.is_seeded {
                self.pick_for_the_top(pile, 1);
            }
            self.state.piles.know_top(pile, len - unknown.end + 1);
        }
    }

    /// Gives how many it drew.
    fn draw_innate(&mut self, seat: usize) -> i64 {
        let (battle, limit) = (self.battle, self.battle.zones[HAND].limit);
        let (hand, deck) = (battle.pile(HAND, seat), battle.pile(DRAW, seat));
        if !self.is_seeded {
            let unknown = self.state.piles.unknown(deck);
            let bag = &mut self.state.piles.get_mut(deck)[unknown];
            bag.sort_by_key(|card| !battle.face(*card).innate);
            let innate = bag.iter().filter(|card| battle.face(**card).innate).count();
            let order_counts = self.chance.cares_for_order() || battle.traits.order_matters || innate > limit;
            for last in (1..innate).rev().filter(|_| order_counts) {
                bag.swap(last, self.chance.below(Source::Shuffles, last as u64 + 1) as usize);
            }
        }
        let mut drawn = 0;
        for slot in (0..self.state.piles.len(deck)).rev() {
            if battle.face(self.state.piles.get(deck)[slot]).innate && self.state.piles.len(hand) < limit {
                let card = self.state.piles.remove(deck, slot);
                self.state.piles.push(hand, card);
                self.see(Happening::Drew { seat, card });
                drawn += 1;
            }
        }
        drawn
    }
}

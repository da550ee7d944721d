//! Cards moving between piles: drawn, played, created, picked and put away.

use super::super::rules::{Cost, MAX_CARDS};
use super::super::spec::{Event, Pick, PileName};
use super::super::state::{Ask, Progress};
use super::super::{Card, Frame, Outcome, Sight, Watcher};
use super::{Flow, Play};
use crate::game::{Chance, Source};

/// Takes a card out, and closes the gap. A loop beats `memmove` on a hand this small.
#[inline(always)]
fn take(pile: &mut Vec<Card>, slot: usize) -> Card {
    let card = pile[slot];
    let mut carried = pile.pop().unwrap_or(card);
    for (index, held) in pile.iter_mut().enumerate().rev() {
        let before = *held;
        *held = std::hint::select_unpredictable(index >= slot, carried, before);
        carried = before;
    }
    card
}

impl<C: Chance, W: Watcher, const BARE: bool> Play<'_, C, W, BARE> {
    #[inline(always)]
    pub(super) fn draw(&mut self, count: i64) {
        let mut count = (count.max(0) as usize).min(self.battle.hand_limit.saturating_sub(self.state.side.hand.len()));
        while count > 0 && (!self.state.side.draw.is_empty() || self.battle.reshuffle && self.reshuffle()) {
            let size = self.state.side.draw.len();
            let at_once = if self.chance.seed().is_some() { count.min(size) } else { self.stack_the_top(count) };
            let side = &mut self.state.side;
            let held = side.hand.len();
            side.hand.extend(side.draw[size - at_once..].iter().rev());
            side.draw.truncate(size - at_once);
            for slot in held..held + at_once {
                self.see(Sight::Drew(self.state.side.hand[slot]));
            }
            count -= at_once;
        }
    }

    /// With no seed the pile has no order, so chance puts cards on top. Gives how many, up to `count`.
    fn stack_the_top(&mut self, count: usize) -> usize {
        let size = self.state.side.draw.len();
        let is_unordered = !self.chance.cares_for_order() && !self.battle.matters.order;
        // These limits keep the count of the ways to pick within 64 bits.
        let at_once = if is_unordered && size <= 1000 { count.min(size).min(5) } else { 1 };
        self.pick_for_the_top(at_once);
        at_once
    }

    /// Picks cards from the draw pile as from a bag. Chance decides only how many of each likeness, so a solver has few cases.
    fn pick_for_the_top(&mut self, mut due: usize) {
        let mut pile = std::mem::take(&mut self.state.side.draw);
        let likeness = |card: &Card| self.battle.card_likeness(&self.state.side, *card);
        pile.sort_unstable_by_key(likeness);
        let ways = |among: usize, count: usize| {
            (0..count).fold(1, |ways, taken| ways * among.saturating_sub(taken) as u64 / (taken as u64 + 1))
        };
        let (mut unseen, mut top) = (pile.len(), pile.len());
        while due > 0 {
            let alike =
                pile[..unseen].iter().rev().take_while(|card| likeness(card) == likeness(&pile[unseen - 1])).count();
            unseen -= alike;
            let (mut totals, mut total) = ([0; 6], 0);
            for (taken, running) in totals.iter_mut().enumerate().take(due.min(alike) + 1) {
                total += ways(alike, taken) * ways(unseen, due - taken);
                *running = total;
            }
            let taken = self.chance.weighted(Source::Shuffles, &totals[..=due.min(alike)]);
            for index in (unseen..unseen + taken).rev() {
                top -= 1;
                pile.swap(index, top);
            }
            due -= taken;
        }
        self.state.side.draw = pile;
    }

    /// Says whether there is now a card to draw.
    fn reshuffle(&mut self) -> bool {
        let side = &mut self.state.side;
        if side.discard.is_empty() {
            return false;
        }
        std::mem::swap(&mut side.draw, &mut side.discard);
        side.shuffles += 1;
        if let Some(key) = self.chance.shuffle_key() {
            self.battle.shuffle_pile(key, side.shuffles, &mut side.draw);
        }
        self.see(Sight::Reshuffled);
        true
    }

    /// Gives how many it drew.
    pub(super) fn draw_innate(&mut self) -> i64 {
        let mut drawn = 0;
        if self.chance.seed().is_none() {
            let pile = &mut self.state.side.draw;
            pile.sort_by_key(|card| !self.battle.cards[usize::from(card.kind)].innate);
            let innate = pile.iter().filter(|card| self.battle.cards[usize::from(card.kind)].innate).count();
            let order_counts =
                self.chance.cares_for_order() || self.battle.matters.order || innate > self.battle.hand_limit;
            for last in (1..innate).rev().filter(|_| order_counts) {
                pile.swap(last, self.chance.below(Source::Shuffles, last as u64 + 1) as usize);
            }
        }
        for slot in (0..self.state.side.draw.len()).rev() {
            let side = &mut self.state.side;
            if self.battle.cards[usize::from(side.draw[slot].kind)].innate && side.hand.len() < self.battle.hand_limit {
                let card = side.draw.remove(slot);
                side.hand.push(card);
                self.see(Sight::Drew(card));
                drawn += 1;
            }
        }
        drawn
    }

    #[inline(always)]
    pub(super) fn play_card(&mut self, slot: usize, target: usize) -> Flow {
        self.spend_step()?;
        let (me, card) = (self.active(), self.state.side.hand[slot]);
        let (kind, target) = (&self.battle.cards[usize::from(card.kind)], if BARE { 1 } else { target });
        let frame = || Frame::of(me, target).with_card(card, slot);
        let cost = match kind.cost {
            Cost::Fixed(cost) => cost,
            _ if BARE => 0,
            _ => self.view().cost(&frame())?.unwrap_or(0),
        };
        let side = &mut self.state.side;
        take(&mut side.hand, slot);
        side.energy -= cost;
        side.played += 1;
        self.see(Sight::Played { card, target });
        if let (Some(plain), false) = (&kind.program.plain, self.is_hooked(Event::CardPlayed)) {
            let flow = self.run_plain(plain, me, target);
            if BARE || self.state.side.asks.is_empty() {
                self.state.side.pile_mut(kind.after_play).push(card);
            } else {
                // A trigger asks for cards, and this one is in no pile until they are picked.
                self.state.paused = Some(Progress { step: 1, ..Progress::new(frame()) });
            }
            return flow;
        }
        self.play_in_full(Frame { strength: cost, amount: cost, ..frame() })
    }

    #[inline(never)]
    fn play_in_full(&mut self, frame: Frame) -> Flow {
        // While it is in no pile, the state still holds it, in case the fight ends.
        self.state.paused = Some(Progress::new(frame));
        self.fire(Event::CardPlayed, self.state.living, || frame)?;
        self.continue_card()
    }

    fn continue_card(&mut self) -> Flow {
        let Some(mut progress) = self.state.paused else { return Ok(()) };
        let card = progress.frame.card;
        let kind = &self.battle.cards[usize::from(card.kind)];
        if !self.run(&kind.program, &mut progress, true)? {
            self.state.paused = Some(progress);
            return Ok(());
        }
        self.state.paused = None;
        if progress.exhausts {
            return self.put(card, PileName::Exhaust);
        }
        self.state.side.pile_mut(kind.after_play).push(card);
        Ok(())
    }

    pub(super) fn drop_paused_card(&mut self) {
        if let Some(progress) = self.state.paused.take() {
            let card = progress.frame.card;
            self.state.side.pile_mut(self.battle.cards[usize::from(card.kind)].after_play).push(card);
        }
    }

    fn put(&mut self, card: Card, to: PileName) -> Flow {
        let to = self.unless_full(to);
        self.state.side.pile_mut(to).push(card);
        self.see(Sight::Moved { card, to });
        let me = self.state.active;
        let holders = if to == PileName::Exhaust { self.state.living } else { 0 };
        self.fire(Event::CardExhausted, holders, || Frame::of(me, me).with_card(card, 0))
    }

    /// A card meant for a full hand goes to the discards.
    fn unless_full(&self, pile: PileName) -> PileName {
        if pile == PileName::Hand && self.state.side.hand.len() >= self.battle.hand_limit {
            PileName::Discard
        } else {
            pile
        }
    }

    pub(super) fn create(&mut self, kind: usize, to: PileName) -> Flow {
        let to = self.unless_full(to);
        let side = &mut self.state.side;
        if usize::from(side.created) == MAX_CARDS {
            return Err(self.finish(Outcome::Endless));
        }
        // Created copies count down from the top, clear of the deck's own.
        let card = Card { kind: kind as u16, copy: u16::MAX - side.created };
        side.created += 1;
        let pile = side.pile_mut(to);
        let shuffled_in = to == PileName::Draw && self.chance.seed().is_some();
        let slot =
            if shuffled_in { self.chance.below(Source::Shuffles, pile.len() as u64 + 1) as usize } else { pile.len() };
        pile.insert(slot, card);
        self.see(Sight::Created { card, to });
        Ok(())
    }

    #[inline(always)]
    pub(super) fn clear_hand(&mut self) -> Flow {
        let side = &mut self.state.side;
        if self.battle.sorts_hand {
            return self.sort_hand();
        }
        if !self.battle.keep_hand {
            side.hand.iter().for_each(|&card| side.discard.push(card));
            side.hand.clear();
        }
        Ok(())
    }

    fn sort_hand(&mut self) -> Flow {
        let (battle, side) = (self.battle, &mut self.state.side);
        let kind = |card: &Card| &battle.cards[usize::from(card.kind)];
        // Exhausting may draw more ethereal cards, and those are not waited for.
        for _ in 0..side.hand.iter().filter(|card| kind(card).ethereal).count() {
            if let Some(slot) = self.state.side.hand.iter().position(|card| kind(card).ethereal) {
                let card = self.state.side.hand.remove(slot);
                self.put(card, PileName::Exhaust)?;
            }
        }
        let side = &mut self.state.side;
        side.discard.extend(side.hand.extract_if(.., |card| !battle.keep_hand && !kind(card).retain));
        Ok(())
    }

    fn count_movable(&self, transfer: usize) -> Flow<i64> {
        let mut count = 0;
        self.view().movable(&self.battle.transfers[transfer], |_, _| count += 1)?;
        Ok(count)
    }

    pub(super) fn begin_transfer(&mut self, index: usize, count: i64) -> Flow {
        let transfer = &self.battle.transfers[index];
        if transfer.pick == Pick::Chosen {
            self.state.side.asks.push(Ask { transfer: index, count });
            return Ok(());
        }
        for _ in 0..count.min(self.count_movable(index)?) {
            let options = self.count_movable(index)? as u64;
            let mut skip = if transfer.pick == Pick::Random && options > 1 {
                self.chance.below(Source::Effects, options)
            } else {
                0
            };
            let mut picked = None;
            self.view().movable(transfer, |slot, _| {
                picked = picked.or((skip == 0).then_some(slot));
                skip = skip.saturating_sub(1);
            })?;
            picked.map_or(Ok(()), |slot| self.transfer(index, slot))?;
        }
        Ok(())
    }

    fn transfer(&mut self, index: usize, slot: usize) -> Flow {
        self.spend_step()?;
        let transfer = &self.battle.transfers[index];
        let card = self.state.side.pile_mut(transfer.from).remove(slot);
        self.put(card, transfer.to)
    }

    pub(super) fn answer(&mut self, slot: usize) -> Flow {
        self.state.side.asks[0].count -= 1;
        self.transfer(self.state.side.asks[0].transfer, slot)
    }

    /// Drops the asks that are done or have nothing to pick from, and lets a paused card go on.
    pub(super) fn settle_asks(&mut self) -> Flow {
        loop {
            match self.state.side.asks.first() {
                Some(ask) if ask.count > 0 && self.count_movable(ask.transfer)? > 0 => return Ok(()),
                Some(_) => _ = self.state.side.asks.remove(0),
                None if self.state.paused.is_some() => self.continue_card()?,
                None => return Ok(()),
            }
        }
    }
}

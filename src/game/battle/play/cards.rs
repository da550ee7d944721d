//! Cards coming into being, changing, and moving between zones.

use super::changes::Stages;
use super::{Flow, Happening, Play};
use crate::game::Source;
use crate::game::battle::pieces::{Card, DISCARD, EXHAUST, GONE, HAND, Hook, MAX_CARDS, NO_ZONE, NOBODY};
use crate::game::battle::rules::{Amount, Destination};
use crate::game::battle::spec::{Audience, Event, Overflow, Receiver, Side, Spot};
use crate::game::battle::state::{Candidate, ChangeKind, Ending, Flags, Frame, Work};

impl Play<'_> {
    #[inline]
    pub(super) fn set_card_number(&mut self, card: Card, index: usize, value: i64) {
        self.state.card_numbers[usize::from(card.id) * self.battle.card_numbers.stride + index] = value;
        self.state.now.numbered |= if value == 0 { 0 } else { card.mark() };
    }

    /// For a card that is about to be.
    pub(super) fn new_id(&mut self, kind: u16) -> Flow<u16> {
        self.wake_card(kind);
        let id = self.state.now.card_ids;
        if id == Card::NONE.id {
            return Err(self.finish(Ending::Endless));
        }
        self.state.now.card_ids += 1;
        self.state.card_numbers.resize(usize::from(id + 1) * self.battle.card_numbers.stride, 0);
        Ok(id)
    }

    /// The number of one more copy of a kind in a deck.
    pub(super) fn next_copy(&self, kind: u16, pile: usize) -> u16 {
        self.state.piles.get(pile).iter().filter(|card| card.kind == kind && !card.is_disguised()).count() as u16
    }

    /// Created copies count down from the top, clear of the deck's own.
    fn new_copy_number(&mut self, seat: usize) -> Flow<u16> {
        if usize::from(self.state.seats[seat].created) == MAX_CARDS {
            return Err(self.finish(Ending::Endless));
        }
        self.state.seats[seat].created += 1;
        Ok(u16::MAX - (self.state.seats[seat].created - 1))
    }

    /// A new card, which is nowhere yet.
    pub(super) fn mint(&mut self, kind: u16, seat: usize) -> Flow<Card> {
        Ok(Card { kind, copy: self.new_copy_number(seat)?, id: self.new_id(kind)?, ..Card::NONE })
    }

    /// The copy names the original's unit until it has one of its own.
    pub(super) fn mint_copy(&mut self, frame: &Frame) -> Flow<Card> {
        let original = frame.card;
        if !original.is_card() {
            return Ok(Card::NONE);
        }
        let copy = Card { unit: original.unit, ..self.mint(original.kind, frame.seat())? };
        for at in (0..self.battle.card_numbers.stride).filter(|at| Some(*at) != self.battle.card_numbers.left) {
            self.set_card_number(copy, at, self.view().card_number(original, at));
        }
        Ok(copy)
    }

    pub(super) fn send(&mut self, kind: ChangeKind, to: Destination, frame: &Frame) -> Flow {
        let view = self.view();
        let receiving = match to.receiver {
            Receiver::Own => return self.do_to_card(kind, to.zone, frame),
            Receiver::Owner => Some(Frame { seat: view.owner_of(frame) as u8, ..*frame }),
            Receiver::Target => view.at_seat_on(Side::Target, frame),
            Receiver::Left => view.at_seat_on(Side::Left, frame),
            Receiver::Right => view.at_seat_on(Side::Right, frame),
        };
        match receiving {
            Some(frame) => self.do_to_card(kind, to.zone, &frame),
            None if matches!(kind, ChangeKind::Create(_)) => self.discard_unborn(frame),
            None => Ok(()),
        }
    }

    /// Sends the frame's card to a zone of the frame's seat.
    pub(super) fn do_to_card(&mut self, kind: ChangeKind, zone: usize, by: &Frame) -> Flow {
        let found = match kind {
            ChangeKind::Create(_) => Some(Candidate { card: by.card, pile: NO_ZONE, slot: 0 }),
            _ => self.view().find(by.candidate()),
        };
        let Some(Candidate { card, pile, slot }) = found else { return Ok(()) };
        let from = if pile == NO_ZONE { NO_ZONE } else { self.battle.whereabouts(pile.into()).1 as u8 };
        let frame = &mut Frame { card, pile, from, to: zone as u8, cause: by.seat, ..by.doing(by.seat(), 0) };
        self.move_in_stages(Stages::of(kind), slot, frame)
    }

    /// The change itself. Says whether the card has moved.
    pub(super) fn relocate(&mut self, kind: ChangeKind, slot: u16, frame: &mut Frame) -> Flow<bool> {
        let (seat, is_new) = (frame.seat(), matches!(kind, ChangeKind::Create(_)));
        let spot = if let ChangeKind::Move(spot) | ChangeKind::Create(spot) = kind { spot } else { Spot::Top };
        let is_within_zone = usize::from(frame.pile) == self.battle.pile(frame.to.into(), seat);
        let Some(zone) = is_within_zone.then_some(frame.to.into()).or_else(|| self.make_room(frame.to.into(), seat))
        else {
            return if is_new { self.discard_unborn(frame).map(|()| false) } else { Ok(false) };
        };
        let mut card = frame.card;
        if !is_new {
            let Some(found) = self.view().find(Candidate { card, pile: frame.pile, slot }) else { return Ok(false) };
            card = match found.card.is_unit() && self.battle.zones[zone].hp.is_some() {
                true => self.state.piles.remove(found.pile.into(), found.slot.into()),
                false => self.lift(found)?,
            };
            let is_in_view = self.battle.zones[self.battle.whereabouts(found.pile.into()).1].seen_by == Audience::All;
            card.known_to = if is_in_view { u8::MAX } else { 0 };
        }
        let placed = self.place(card, zone, spot, frame)?;
        if placed.card.is_unit() && placed.card.unit != card.unit {
            frame.flags = frame.flags.with(Flags::ARRIVED);
        }
        (frame.card, frame.pile, frame.to) = (placed.card, placed.pile, zone as u8);
        let card = placed.card;
        self.see(if is_new { Happening::Created { seat, card, zone } } else { Happening::Moved { seat, card, zone } });
        Ok(true)
    }

    /// A new card that was cancelled, or found no room.
    pub(super) fn discard_unborn(&mut self, frame: &Frame) -> Flow {
        self.state.piles.push(self.battle.pile(GONE, frame.seat()), Card { unit: NOBODY as u8, ..frame.card });
        Ok(())
    }

    /// The zone where a card that is meant for one can go.
    #[inline(always)]
    pub(super) fn make_room(&mut self, zone: usize, seat: usize) -> Option<usize> {
        let (rules, pile) = (&self.battle.zones[zone], self.battle.pile(zone, seat));
        match rules.when_full {
            _ if self.state.piles.len(pile) < rules.limit => Some(zone),
            Overflow::Refuse => None,
            Overflow::Discard => Some(DISCARD),
            Overflow::Lose => Some(GONE),
            Overflow::ReplaceOldest => {
                self.discard_oldest(pile, seat);
                Some(zone)
            }
        }
    }

    #[inline(never)]
    fn discard_oldest(&mut self, pile: usize, seat: usize) {
        let oldest = self.state.piles.remove(pile, 0);
        let card = if oldest.is_unit() { self.disembody(oldest, 0) } else { oldest };
        self.state.piles.push(self.battle.pile(DISCARD, seat), card);
        self.see(Happening::Moved { seat, card, zone: DISCARD });
    }

    /// Takes a card from where it is. One from a stack is a new card.
    #[inline(always)]
    pub(super) fn lift(&mut self, Candidate { card, pile, slot }: Candidate) -> Flow<Card> {
        if let Some(left) = self.battle.card_numbers.left
            && self.battle.zones[self.battle.whereabouts(pile.into()).1].is_stacked
        {
            self.set_card_number(card, left, (self.view().card_number(card, left) - 1).max(0));
            return self.mint(card.kind, self.state.now.active);
        }
        self.state.piles.remove(pile.into(), slot.into());
        if card.is_unit() { Ok(self.disembody(card, slot.into())) } else { Ok(card) }
    }

    /// Puts a card that is nowhere in a zone of the frame's seat.
    pub(super) fn place(&mut self, mut card: Card, mut zone: usize, spot: Spot, by: &Frame) -> Flow<Candidate> {
        let (battle, seat) = (self.battle, by.seat());
        let is_own_unit = card.is_unit() && self.state.units[usize::from(card.unit)].card.id == card.id;
        match &battle.zones[zone].hp {
            Some(_) if is_own_unit => self.change_sides(card.unit.into(), zone, seat),
            Some(_) => match self.embody(card, zone, seat)? {
                Some(body) => card = body,
                None => (zone, card.unit) = (GONE, NOBODY as u8),
            },
            None => card.unit = NOBODY as u8,
        }
        let (rules, pile) = (&battle.zones[zone], battle.pile(zone, seat));
        if let Some(left) = battle.card_numbers.left.filter(|_| rules.is_stacked) {
            let stack = self.state.piles.get(pile).iter().position(|stack| stack.kind == card.kind);
            let stack = stack.map(|slot| Candidate {
                card: self.state.piles.get(pile)[slot],
                pile: pile as u8,
                slot: slot as u16,
            });
            let top = stack.map_or(card, |stack| stack.card);
            self.set_card_number(top, left, self.view().card_number(top, left) + 1);
            if let Some(stack) = stack {
                return Ok(stack);
            }
        }
        let (len, unknown, is_hidden) =
            (self.state.piles.len(pile), self.state.piles.unknown(pile), rules.seen_by == Audience::Nobody);
        let slot = match spot {
            Spot::Bottom => 0,
            Spot::Random if is_hidden && !self.is_seeded => unknown.end,
            Spot::Random => unknown.start + self.chance.below(Source::Shuffles, unknown.len() as u64 + 1) as usize,
            Spot::Beside if usize::from(self.state.units[by.me()].pile) == pile => {
                (self.view().slot_of_unit(by.me()) + usize::from(self.state.is_alive(by.me()))).min(len)
            }
            Spot::Top | Spot::Beside => len,
        };
        card.known_to &= if spot == Spot::Random { 0 } else { u8::MAX };
        self.state.piles.insert(pile, slot, card);
        match spot {
            Spot::Top | Spot::Beside if is_hidden => self.state.piles.know_top(pile, len - unknown.end + 1),
            Spot::Bottom if is_hidden => self.state.piles.know_one_more_at_the_bottom(pile),
            _ => {}
        }
        Ok(Candidate { card, pile: pile as u8, slot: slot as u16 })
    }

    pub(super) fn look(&mut self, frame: &Frame) {
        if let Some(Candidate { card, pile, slot }) = self.view().find(frame.candidate()) {
            self.state.piles.get_mut(pile.into())[usize::from(slot)].known_to |=
                1 << self.battle.player_of(frame.seat());
            self.see(Happening::Looked { seat: frame.seat(), card });
        }
    }

    pub(super) fn transform(&mut self, into: Option<u16>, by: &Frame) -> Flow {
        let Some(Candidate { card: old, pile, slot }) = self.view().find(by.candidate()) else { return Ok(()) };
        let Some(kind) = into.or(self.battle.face(old).upgrade) else { return Ok(()) };
        let (seat, zone) = self.battle.whereabouts(pile.into());
        let mut card = Card { kind, copy: self.new_copy_number(seat)?, unit: NOBODY as u8, ..old };
        self.wake_card(kind);
        if old.is_unit() {
            self.disembody(old, slot.into());
            card = self.embody(card, zone, seat)?.unwrap_or(card);
        }
        self.state.piles.get_mut(pile.into())[usize::from(slot)] = card;
        let printed = |card: Card| {
            self.battle.face(card).cost.as_ref().map(|cost| if let Amount::Fixed(cost) = cost { *cost } else { -1 })
        };
        if let Some(at) = self.battle.card_numbers.cost.filter(|_| printed(old) != printed(card)) {
            [at, at + 1].into_iter().for_each(|at| self.set_card_number(card, at, 0));
        }
        self.see(Happening::Transformed { seat, old, card });
        let (hook, occasion) =
            (Hook::on(Event::CardTransformed), Frame { card, pile, seat: seat as u8, ..by.doing(seat, 0) });
        self.fire(hook, self.audience_of_card(hook, seat), &occasion)
    }

    pub(super) fn reprice(&mut self, frame: &Frame, amount: i64, is_change: bool, this_turn: bool) -> Flow {
        let (card, face) = (frame.card, self.battle.face(frame.card));
        let (Some(at), Some(printed), false) = (self.battle.card_numbers.cost, &face.cost, face.unplayable) else {
            return Ok(());
        };
        let stored = |at: usize| Some(self.view().card_number(card, at) - 1).filter(|cost| *cost >= 0);
        let (lasting, fleeting) = (stored(at).map_or_else(|| self.view().amount(printed, frame), Ok)?, stored(at + 1));
        let changed = |cost: i64| if is_change { cost + amount } else { amount }.max(0);
        let cost = changed(if this_turn { fleeting.unwrap_or(lasting) } else { lasting });
        if !this_turn {
            self.set_card_number(card, at + 1, fleeting.filter(|_| is_change).map_or(0, |cost| changed(cost) + 1));
        }
        self.set_card_number(card, at + usize::from(this_turn), cost + 1);
        self.state.now.is_repriced = true;
        self.see(Happening::Repriced { seat: frame.seat(), card, cost });
        Ok(())
    }

    #[inline(always)]
    pub(super) fn clear_hand(&mut self, frame: &Frame) -> Flow {
        if self.battle.traits.sorts_hand {
            // Exhausting may draw more ethereal cards, and those are not waited for.
            let mut ethereal = 0;
            for slot in 0..self.view().zone(HAND, frame.seat()).len() {
                ethereal += u32::from(self.fate_in_hand(slot, frame)?.is_ethereal);
            }
            return self.sort_hand(ethereal, frame);
        }
        if !self.battle.settings.keep_hand {
            self.state.piles.pour(self.battle.pile(HAND, frame.seat()), self.battle.pile(DISCARD, frame.seat()));
        }
        Ok(())
    }

    #[inline(always)]
    fn fate_in_hand(&self, slot: usize, frame: &Frame) -> Flow<Fate> {
        let (card, modifiers) = (self.view().zone(HAND, frame.seat())[slot], self.battle.modifiers_of.turn_end);
        let face = self.battle.face(card);
        let terms = match face.modifiers & modifiers {
            0 => Default::default(),
            _ => self.view().terms(modifiers, &Frame { card, slot: slot as u16, ..*frame })?,
        };
        Ok(Fate { is_ethereal: face.ethereal || terms.is_ethereal, is_retained: face.retain || terms.is_retained })
    }

    pub(super) fn sort_hand(&mut self, mut ethereal: u32, frame: &Frame) -> Flow {
        let (hand, discard) = (self.battle.pile(HAND, frame.seat()), self.battle.pile(DISCARD, frame.seat()));
        while ethereal > 0 {
            ethereal -= 1;
            let mut first = None;
            for slot in (0..self.state.piles.len(hand)).rev() {
                first = self.fate_in_hand(slot, frame)?.is_ethereal.then_some(slot).or(first);
            }
            let Some(card) = first.map(|slot| self.state.piles.get(hand)[slot]) else { break };
            let flow = self.do_to_card(ChangeKind::Exhaust, EXHAUST, &Frame { card, pile: hand as u8, ..*frame });
            self.or_later(flow, || (Work::ClearHand(ethereal), *frame))?;
        }
        if self.battle.settings.keep_hand {
            return Ok(());
        }
        let mut kept = 0;
        for slot in 0..self.state.piles.len(hand) {
            let card = self.state.piles.get(hand)[slot];
            if self.fate_in_hand(slot, frame)?.is_retained {
                self.state.piles.get_mut(hand).swap(kept, slot);
                kept += 1;
            } else {
                self.state.piles.push(discard, card);
            }
        }
        self.state.piles.truncate(hand, kept);
        Ok(())
    }
}

/// What the end of a turn does to a card in the hand.
struct Fate {
    is_ethereal: bool,
    is_retained: bool,
}

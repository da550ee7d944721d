//! What a selector finds.

use super::View;
use super::all_hold;
use crate::game::battle::pieces::{Card, NO_ZONE, Who, bit, each_bit};
use crate::game::battle::rules::{Among, Selector};
use crate::game::battle::spec::Side;
use crate::game::battle::state::{Candidate, Frame};
use crate::source::Result;

impl View<'_> {
    /// Adds the candidates to a list: units from left to right, and cards by seat from one's own and then by slot.
    pub fn select(self, selector: &Selector, frame: &Frame, found: &mut Vec<Candidate>) -> Result<()> {
        let start = found.len();
        selector.sources.iter().try_for_each(|among| self.list(among, selector, frame, found))?;
        if selector.takes_all() { Ok(()) } else { self.keep_the_best(selector, frame, found, start) }
    }

    #[inline(never)]
    fn list(self, among: &Among, selector: &Selector, frame: &Frame, found: &mut Vec<Candidate>) -> Result<()> {
        self.each_of(among, selector, frame, |candidate| {
            found.push(candidate);
            Ok(())
        })
    }

    /// Of the candidates from `start` on.
    #[inline(never)]
    fn keep_the_best(self, selector: &Selector, frame: &Frame, found: &mut Vec<Candidate>, start: usize) -> Result<()> {
        let (mut kept, mut best) = (start, i64::MIN);
        for index in start..found.len() {
            if let Some(value) = self.rank(selector, frame, found[index])?.filter(|value| *value >= best) {
                kept = if value > best { start } else { kept };
                (found[kept], best) = (found[index], value);
                kept += 1;
            }
        }
        found.truncate(kept);
        Ok(())
    }

    /// A bit for each candidate that is a unit.
    pub fn select_units(self, selector: &Selector, frame: &Frame) -> Result<u32> {
        let (mut units, mut best) = (0, i64::MIN);
        let mut enter = |unit: usize, rank: Option<i64>| {
            if let Some(value) = rank.filter(|value| *value >= best) {
                (units, best) = (if value > best { 0 } else { units } | bit(unit), value);
            }
        };
        let Some(mut fit) = self.units_of(selector, frame) else {
            for among in &selector.sources {
                self.each_of(among, selector, frame, |candidate| {
                    self.rank(selector, frame, candidate).map(|rank| enter(candidate.card.unit.into(), rank))
                })?;
            }
            return Ok(units);
        };
        let about = &mut { *frame };
        for condition in &selector.conditions {
            fit = condition.holds_for(self, Who::Target, fit, about)?;
        }
        let Some(highest) = &selector.highest else { return Ok(fit) };
        if highest.is_condition() {
            return highest.holds_for(self, Who::Target, fit, about).map(|first| if first == 0 { fit } else { first });
        }
        for unit in each_bit(fit) {
            self.put_in_frame(unit, Who::Target, about);
            enter(unit, Some(highest.whole(self, about)?));
        }
        Ok(units)
    }

    /// All that a selector starts from, if that is a set of units and their order does not matter.
    #[inline(always)]
    fn units_of(self, selector: &Selector, frame: &Frame) -> Option<u32> {
        match selector.sources[..] {
            [Among::Units] => Some(self.units_on(selector, frame)),
            [Among::Adjacent] => Some(self.adjacent(frame.me()) & self.state.now.living),
            _ => None,
        }
    }

    /// There is none for a candidate that fails the conditions.
    #[inline(never)]
    fn rank(self, selector: &Selector, frame: &Frame, candidate: Candidate) -> Result<Option<i64>> {
        let about = &frame.about(candidate);
        if !all_hold(&selector.conditions, self, about)? {
            return Ok(None);
        }
        selector.highest.as_ref().map_or(Ok(0), |highest| highest.whole(self, about)).map(Some)
    }

    #[inline(always)]
    fn each_of(
        self,
        among: &Among,
        selector: &Selector,
        frame: &Frame,
        mut offer: impl FnMut(Candidate) -> Result<()>,
    ) -> Result<()> {
        let state = self.state;
        let units = match among {
            Among::Zone(zone) => return self.offer_zone(*zone, selector, frame, &mut offer),
            Among::Pool(kinds) => {
                let unminted = |&kind| Candidate { card: Card { kind, ..Card::NONE }, pile: NO_ZONE, slot: 0 };
                return kinds.iter().map(unminted).try_for_each(offer);
            }
            Among::Players => {
                let seats = self.seats_on(selector.side, frame).filter(|seat| state.is_alive(*seat));
                let mut seats = seats.filter(|seat| !selector.others || *seat != frame.seat());
                return seats.try_for_each(|seat| offer(self.candidate_of(seat)));
            }
            Among::Card | Among::This if frame.card.is_card() || frame.this.is_card() => {
                let card = if matches!(among, Among::Card) { frame.card } else { frame.this };
                return match self.find(Candidate { card, ..frame.candidate() }) {
                    Some(found) => offer(found),
                    None if !card.is_card() => offer(self.candidate_of(frame.me())),
                    None => Ok(()),
                };
            }
            Among::Card => 0,
            Among::This => bit(frame.me()),
            Among::Units => self.units_on(selector, frame),
            Among::Target => bit(frame.target()),
            Among::Subject => bit(frame.subject.into()),
            Among::Adjacent => self.adjacent(frame.me()),
        };
        state.left_to_right(units & state.now.living).try_for_each(|unit| offer(self.candidate_of(unit)))
    }

    #[inline(always)]
    fn offer_zone(
        self,
        zone: usize,
        selector: &Selector,
        frame: &Frame,
        offer: &mut impl FnMut(Candidate) -> Result<()>,
    ) -> Result<()> {
        let (rules, top) =
            (&self.battle.zones[zone], selector.top.as_ref().map(|top| self.amount(top, frame)).transpose()?);
        let side = if rules.is_shared { Side::Own } else { selector.side };
        for seat in self.seats_on(side, frame) {
            let pile = self.battle.pile(zone, seat);
            let cards = self.state.piles.get(pile);
            for nth in 0..top.map_or(cards.len(), |top| cards.len().min(top.max(0) as usize)) {
                let slot = if top.is_some() { cards.len() - 1 - nth } else { nth };
                let card = cards[slot];
                if !(selector.others && card.id == frame.this.id || rules.is_stacked && self.left_in_stack(card) == 0) {
                    offer(Candidate { card, pile: pile as u8, slot: slot as u16 })?;
                }
            }
        }
        Ok(())
    }

    /// Round the table, from the frame's own seat.
    #[inline(always)]
    pub fn seats_on(self, side: Side, frame: &Frame) -> impl Iterator<Item = usize> + use<> {
        let (own, allies) = (frame.seat(), self.state.allies(frame.me()));
        let on_side = match side {
            Side::Own => bit(own),
            Side::Allies => allies,
            Side::Foes => !allies,
            Side::Target => self.seat_of_target(frame).map_or(0, bit),
            Side::Left | Side::Right => bit(self.neighbour(own, side)),
            Side::Any => u32::MAX,
        };
        let seats = on_side & (bit(self.battle.seats.len()) - 1);
        each_bit(seats.rotate_right(own as u32)).map(move |step| (own + step) % u32::BITS as usize)
    }

    /// The nearest living seat. The one to the left plays next, and a player who is alone is their own neighbour.
    pub fn neighbour(self, seat: usize, side: Side) -> usize {
        let seats = self.battle.seats.len();
        let step = if side == Side::Left { 1 } else { seats - 1 };
        (1..seats).map(|steps| (seat + steps * step) % seats).find(|other| self.state.is_alive(*other)).unwrap_or(seat)
    }

    /// The frame, for handling the cards of the one seat on a side.
    pub fn at_seat_on(self, side: Side, frame: &Frame) -> Option<Frame> {
        self.seats_on(side, frame).next().map(|seat| Frame { seat: seat as u8, ..*frame })
    }

    /// The seat in whose zone the frame's card was found, or else the frame's own.
    pub fn owner_of(self, frame: &Frame) -> usize {
        let found = (frame.pile != NO_ZONE).then(|| self.battle.whereabouts(frame.pile.into()));
        found.filter(|(_, zone)| !self.battle.zones[*zone].is_shared).map_or(frame.seat(), |(seat, _)| seat)
    }

    #[inline(always)]
    pub fn is_stack(self, pile: u8) -> bool {
        let battle = self.battle;
        battle.card_numbers.left.is_some()
            && pile != NO_ZONE
            && battle.zones[battle.whereabouts(pile.into()).1].is_stacked
    }

    #[inline]
    /// An enemy has none.
    fn seat_of_target(self, frame: &Frame) -> Option<usize> {
        self.state.now.owned.iter().position(|units| units & bit(frame.target()) != 0)
    }

    fn units_on(self, selector: &Selector, frame: &Frame) -> u32 {
        let (now, allies) = (&self.state.now, self.state.allies(frame.me()));
        let on_side = match selector.side {
            Side::Own if now.owned[frame.seat()] & bit(frame.me()) != 0 => now.owned[frame.seat()],
            Side::Own | Side::Allies => allies,
            Side::Foes => !allies,
            Side::Target => self.seat_of_target(frame).map_or(0, |seat| now.owned[seat]),
            Side::Left | Side::Right => now.owned[self.neighbour(frame.seat(), selector.side)],
            Side::Any => u32::MAX,
        };
        on_side & now.living & !(now.untargetable & !allies) & if selector.others { !bit(frame.me()) } else { u32::MAX }
    }

    /// The neighbours of a unit: in its zone if it is a card, and otherwise among the living of its team.
    fn adjacent(self, unit: usize) -> u32 {
        let (state, body) = (self.state, &self.state.units[unit]);
        fn neighbours(unit: usize, row: impl Iterator<Item = usize>) -> u32 {
            let (mut before, mut found) = (0, 0);
            for next in row {
                found |= if next == unit { before } else { u32::from(before == bit(unit)) * bit(next) };
                before = bit(next);
            }
            found
        }
        match body.card.is_card() {
            true => neighbours(unit, state.piles.get(body.pile.into()).iter().map(|card| card.unit.into())),
            false => neighbours(unit, state.left_to_right(state.allies(unit) & state.now.living & state.now.leaders)),
        }
    }

    #[inline]
    pub fn candidate_of(self, unit: usize) -> Candidate {
        let body = &self.state.units[unit];
        let slot = if body.card.is_card() { self.slot_of_unit(unit) } else { 0 };
        Candidate { card: body.card, pile: body.pile, slot: slot as u16 }
    }

    /// A card, if it is still in the pile where it was seen.
    #[inline(always)]
    pub fn find_in_pile(self, Candidate { card, pile, slot }: Candidate) -> Option<Candidate> {
        let cards = (usize::from(pile) < self.state.piles.count()).then(|| self.state.piles.get(pile.into()))?;
        let slot = match cards.get(usize::from(slot)) {
            Some(there) if there.id == card.id => usize::from(slot),
            _ => cards.iter().rposition(|other| other.id == card.id)?,
        };
        Some(Candidate { card: cards[slot], pile, slot: slot as u16 })
    }

    /// Where a card is now. It looks first where it was seen.
    #[inline(always)]
    pub fn find(self, seen: Candidate) -> Option<Candidate> {
        seen.card.is_card().then(|| self.find_in_pile(seen).or_else(|| self.find_anywhere(seen.card)))?
    }

    #[cold]
    fn find_anywhere(self, card: Card) -> Option<Candidate> {
        (0..self.state.piles.count()).find_map(|pile| self.find_in_pile(Candidate { card, pile: pile as u8, slot: 0 }))
    }
}

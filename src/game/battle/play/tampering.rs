//! Making an experimenter's changes.

use super::{Flow, Play};
use crate::game::battle::pieces::{Card, HAND, MAX_AMOUNT, PLAY};
use crate::game::battle::rules::{Origin, Role};
use crate::game::battle::state::{Change, Choice, Ending, Tamper};
use crate::game::battle::view::Question;
use crate::game::hash;
use crate::source::{Error, Result};

impl Play<'_> {
    /// Goes on from a run's `Interlude`, with these changes.
    pub fn tamper(&mut self, changes: &[Change]) -> Result<()> {
        let waiting = self.state.tasks.len();
        let flow = self.make_changes(changes);
        self.advance(flow, waiting)
    }

    /// Makes changes to the cards at a run's `Interlude`, and stays there.
    pub fn change_cards(&mut self, changes: &[Change]) -> Result<()> {
        match self.make_changes(changes) {
            Ok(()) => Ok(()),
            stop => self.advance(stop, self.state.tasks.len()),
        }
    }

    /// Goes on from a run's `Interlude::Fight` to the end of that fight, as if it had been won with this much HP left.
    /// It is opened and closed, so that what counts fights counts this one. `spends` says whether each keepsake was used up.
    pub fn skip_fight(&mut self, hp_left: i64, mut spends: impl FnMut() -> bool) -> Result<()> {
        let (battle, before) = (self.battle, self.view().health(0).0.max(1));
        let heroes: Vec<i64> = self.state.units.iter().map(|hero| hero.hp).collect();
        self.apply(Choice::Pass)?;
        if !self.state.is_over() && !self.state.now.run.is_between_fights {
            let won = self.finish(Ending::Winners(1));
            self.advance(Err(won), self.state.tasks.len())?;
        }
        for (hero, hp) in self.state.units.iter_mut().zip(heroes).filter(|(hero, _)| hero.hp > 0) {
            hero.hp = (hp.saturating_mul(hp_left) / before).clamp(1, hero.max_hp.max(1));
        }
        for pile in battle.keepsake_piles() {
            for slot in (0..self.state.piles.len(pile)).rev().filter(|_| spends()) {
                self.state.piles.remove(pile, slot);
            }
        }
        self.refresh_listeners();
        Ok(())
    }

    /// For a designer, while a seat has to act: a new card where that seat plays its cards from.
    pub fn put_in_hand(&mut self, id: &str) -> Result<()> {
        let (battle, seat) = (self.battle, self.acting_seat()?);
        let kind = battle.cards.iter().position(|card| &*card.id == id);
        let kind = kind.ok_or_else(|| Error::new(format!("this game has no card `{id}`"), "pick another"))?;
        let zone = if let Origin::Zone(zone) = battle.abilities[PLAY].from { zone } else { HAND };
        let (pile, waiting) = (battle.pile(zone, seat), self.state.tasks.len());
        if self.state.piles.len(pile) >= battle.zones[zone].limit || battle.zones[zone].hp.is_some() {
            return Err(Error::new("there is no room for another card", "play one first"));
        }
        if let stop @ Err(_) = self.bring_in(kind as u16, pile, self.state.piles.len(pile)) {
            self.advance(stop, waiting)?;
        }
        self.refresh_listeners();
        Ok(())
    }

    /// The same for a unit's `hp`, `block`, or any number or status. Nothing triggers.
    pub fn set_by_hand(&mut self, unit: usize, what: &str, value: i64) -> Result<()> {
        self.acting_seat()?;
        let number = self.battle.numbers.iter().position(|kind| &*kind.id == what && kind.role != Role::Text);
        let range = match (what, number) {
            _ if unit >= self.state.units.len() || !self.state.is_alive(unit) => None,
            ("hp", _) => Some(1..=MAX_AMOUNT),
            ("block", _) => Some(0..=MAX_AMOUNT),
            _ => number
                .map(|at| &self.battle.numbers[at].range)
                .map(|it| (*it.start()).max(-MAX_AMOUNT)..=(*it.end()).min(MAX_AMOUNT)),
        };
        let range = range.ok_or_else(|| Error::new(format!("nothing there has `{what}`"), "pick another"))?;
        if !range.contains(&value) {
            let hint = format!("the limit is {} to {}", range.start(), range.end());
            return Err(Error::new("this number is out of range", hint));
        }
        let body = &mut self.state.units[unit];
        match (what, number) {
            ("hp", _) => (body.hp, body.max_hp) = (value, body.max_hp.max(value)),
            ("block", _) => (body.block, body.fresh_block) = (value, body.fresh_block.min(value)),
            (_, number) => number.into_iter().for_each(|number| self.write_number(unit, number, value)),
        }
        Ok(())
    }

    fn acting_seat(&self) -> Result<usize> {
        let is_acting = !self.state.is_over() && matches!(self.view().question(), Question::Act(_));
        let refusal =
            || Error::new("a position can be changed only in a turn, with no pick open", "answer the pick first");
        is_acting.then_some(self.state.now.deciding).ok_or_else(refusal)
    }

    /// For a state that was another battle's, of the same layout.
    pub fn take_up_new_rules(&mut self) {
        self.refresh_listeners();
    }

    #[cold]
    pub(super) fn make_changes(&mut self, changes: &[Change]) -> Flow {
        let luck = hash(self.chance.seed().unwrap_or(0), self.state.now.fight as u64);
        let first_new_id = self.state.now.card_ids;
        for (nth, &Change { seat, zone, edit }) in (0..).zip(changes) {
            let pile = self.battle.pile(zone, seat);
            let cards = self.state.piles.get(pile);
            let old_slot = |pick: u64| {
                let mut slots = (0..cards.len()).map(|step| (pick as u16 as usize + step) % cards.len());
                slots.find(|slot| cards[*slot].id < first_new_id)
            };
            match edit {
                Tamper::Swap(pick, kind) if let Some(slot) = old_slot(pick) => {
                    self.state.piles.remove(pile, slot);
                    self.bring_in(kind, pile, slot)?;
                }
                Tamper::Add(kind) | Tamper::Swap(_, kind) if cards.len() < self.battle.zones[zone].limit => {
                    self.bring_in(kind, pile, (hash(luck, nth) % (cards.len() as u64 + 1)) as usize)?;
                }
                Tamper::Disguise(nth) => {
                    let next_id = self.state.now.card_ids;
                    let is_the_last = |card: &&mut Card| card.id >= first_new_id && card.id + 1 == next_id;
                    let last = self.state.piles.get_mut(pile).iter_mut().find(is_the_last);
                    last.into_iter().for_each(|card| card.copy = Card::DISGUISES + u16::from(nth));
                }
                Tamper::Remove(kind) => {
                    while let Some(slot) = self.state.piles.get(pile).iter().position(|card| card.kind == kind) {
                        self.state.piles.remove(pile, slot);
                    }
                }
                Tamper::Empty => self.state.piles.truncate(pile, 0),
                Tamper::Give(status) if self.view().number(seat, status) == 0 => {
                    self.give(seat, status, 1, &self.view().frame_of(seat))?;
                }
                Tamper::Take(status) => self.write_number(seat, status, 0),
                Tamper::Add(_) | Tamper::Swap(..) | Tamper::Give(_) => {}
            }
        }
        Ok(())
    }

    fn bring_in(&mut self, kind: u16, pile: usize, slot: usize) -> Flow {
        let card = Card { kind, copy: self.next_copy(kind, pile), id: self.new_id(kind)?, ..Card::NONE };
        self.state.piles.insert(pile, slot, card);
        Ok(())
    }
}

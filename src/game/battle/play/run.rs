//! A run's floors, and the way into and out of its fights.

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{Card, DRAW, ENEMY_TEAM, MAX_STEPS_PER_ROUND, bit, each_bit};
use crate::game::battle::rules::{MAX_FIGHTS, Run};
use crate::game::battle::spec::Audience;
use crate::game::battle::state::{Ending, Frame, Interlude, Marks, SeatState, Work};
use crate::source::Error;

impl Play<'_> {
    pub(super) fn start_run(&mut self, run: &Run) -> Flow {
        self.clear_fight_zones();
        self.refresh_listeners();
        self.call(&run.program, &mut self.view().frame_of(0))
    }

    pub(super) fn new_floor(&mut self, frame: &Frame) -> Flow {
        let now = &mut self.state.now;
        (now.run.floor, now.run.scene, now.steps_left) = (now.run.floor + 1, 0, MAX_STEPS_PER_ROUND);
        self.state.seats.iter_mut().for_each(|seat| seat.created = 0);
        self.next_scene();
        self.see(Happening::Floor);
        self.pause(Interlude::Floor, frame)
    }

    /// A floor's luck, before, in and after each fight, depends on nothing that came earlier.
    pub(super) fn next_scene(&mut self) {
        let run = &mut self.state.now.run;
        run.scene += 1;
        self.chance.enter(u64::from(run.floor) << 32 | u64::from(run.scene));
    }

    pub(super) fn pause(&mut self, interlude: Interlude, frame: &Frame) -> Flow {
        if self.state.now.run.pauses { self.ask(Work::Interlude(interlude), frame) } else { Ok(()) }
    }

    /// It always stops, so that the rest of the run is left as tasks under those of the fight.
    pub(super) fn call_fight(&mut self, lineup: u32, frame: &Frame) -> Flow {
        if !self.state.now.run.is_between_fights {
            let place = &self.battle.fights[lineup as usize].place;
            let hint = "draw on this pool only from a floor; `spawn` adds enemies to a fight";
            return Err(Error::at(place, "a fight cannot start inside another", hint).into());
        }
        if self.state.now.run.fights == MAX_FIGHTS {
            return Err(self.finish(Ending::Endless));
        }
        self.ask(Work::Interlude(Interlude::Fight(lineup)), frame)
    }

    pub(super) fn enter_fight(&mut self, lineup: u32) -> Flow {
        let (battle, state) = (self.battle, &mut *self.state);
        let (run, now) = (state.now.run, &mut state.now);
        now.run.marks = Marks {
            tasks: state.tasks.len() as u32,
            locals: state.locals.len() as u32,
            candidates: state.candidates.len() as u32,
            offers: state.offers.len() as u32,
            card_ids: now.card_ids,
        };
        (now.fight, now.steps_left) = (run.fights.into(), MAX_STEPS_PER_ROUND);
        (now.run.fights, now.run.lineup, now.run.is_between_fights) = (run.fights + 1, lineup, false);
        state.numbers.each_value(u32::MAX, |hero, at, value| {
            state.resting_numbers.extend((!battle.outlasts_fights(at)).then_some((hero as u8, at as u32, value)));
        });
        self.refresh_listeners();
        self.next_scene();
        self.see(Happening::FightBegins);
        for (index, seat) in battle.seats.iter().enumerate() {
            let (played, hero) = (self.state.seats[index].played, &battle.kinds[seat.kind]);
            let shuffles = crate::game::battle::view::first_shuffle(0, index);
            self.state.seats[index] =
                SeatState { shuffles, played, played_before_turn: played, ..SeatState::default() };
            let frame = &Frame::of(index, 0, index);
            self.state.units[index].block += self.roll(&hero.block, frame)?.max(0);
            for (at, roll) in hero.numbers.iter().filter(|(at, _)| Some(*at) == battle.settings.initiative) {
                let initiative = self.roll(roll, frame)?;
                self.write_number(index, *at, initiative);
            }
        }
        self.lay_out_fight_zones()?;
        self.seat_enemies(lineup as usize)?;
        self.embody_starting_cards()?;
        self.open_fight()
    }

    /// The zones that are not kept start as the spec has them, and the draw pile as a copy of the deck.
    fn lay_out_fight_zones(&mut self) -> Flow {
        let (battle, stride) = (self.battle, self.battle.card_numbers.stride);
        self.clear_fight_zones();
        for pile in 0..battle.unshuffled.count() {
            let (seat, zone) = battle.whereabouts(pile);
            if battle.zones[zone].is_kept {
                continue;
            }
            for &card in battle.unshuffled.get(pile) {
                let own = usize::from(card.id) * stride..usize::from(card.id + 1) * stride;
                self.state.card_numbers[own.clone()].copy_from_slice(&battle.card_numbers.at_start[own]);
                self.state.piles.push(pile, card);
                self.wake_card(card.kind);
            }
            if let Some(deck) = battle.deck.filter(|_| zone == DRAW && battle.pile(DRAW, seat) == pile) {
                self.copy_deck(battle.pile(deck, seat), pile)?;
            }
            if let Some(key) = self.chance.shuffle_key().filter(|_| battle.zones[zone].seen_by == Audience::Nobody) {
                battle.shuffle_pile(key, (pile as u64 + 1) << 32, self.state.piles.get_mut(pile));
            }
        }
        Ok(())
    }

    fn copy_deck(&mut self, deck: usize, draw: usize) -> Flow {
        for slot in 0..self.state.piles.len(deck) {
            let original = self.state.piles.get(deck)[slot];
            let copy = if original.is_disguised() { original.copy } else { self.next_copy(original.kind, draw) };
            let card = Card { kind: original.kind, copy, id: self.new_id(original.kind)?, ..Card::NONE };
            for at in 0..if self.state.may_have_numbers(original) { self.battle.card_numbers.stride } else { 0 } {
                self.set_card_number(card, at, self.view().card_number(original, at));
            }
            self.state.piles.push(draw, card);
        }
        Ok(())
    }

    fn clear_fight_zones(&mut self) {
        for pile in 0..self.state.piles.count() {
            if !self.battle.zones[self.battle.whereabouts(pile).1].is_kept {
                self.state.piles.truncate(pile, 0);
            }
        }
    }

    /// After a win. Only HP, kept numbers and kept zones come out of the fight.
    pub(super) fn leave_fight(&mut self) -> Flow {
        self.see(Happening::FightEnds);
        let (battle, seats) = (self.battle, self.battle.seats.len());
        self.clear_fight_zones();
        let (state, heroes) = (&mut *self.state, bit(seats) - 1);
        let now = &mut state.now;
        state.units.truncate(seats);
        state.asks.clear();
        let sets = now.members.iter_mut().chain(&mut now.owned);
        sets.chain([&mut now.living, &mut now.leaders]).for_each(|units| *units &= heroes);
        (now.ending, now.fallen, now.turn, now.active, now.steps_left) = (None, 0, 0, 0, MAX_STEPS_PER_ROUND);
        now.spender = None;
        (now.next_rank, now.in_order, now.run.is_between_fights) = (seats as u32, u32::MAX, true);

        let kept_ids = (0..state.piles.count()).flat_map(|pile| state.piles.get(pile)).map(|card| card.id + 1);
        now.card_ids = kept_ids.fold(std::mem::take(&mut now.run.marks).card_ids, u16::max);
        state.card_numbers.truncate(usize::from(now.card_ids) * battle.card_numbers.stride);
        for seat in 0..seats {
            let hero = &mut self.state.units[seat];
            (hero.block, hero.fresh_block, hero.rank) = (0, 0, seat as u32);
        }
        self.each_held_number(|this, at| {
            let lasting = if battle.outlasts_fights(at) { heroes } else { 0 };
            each_bit(this.state.numbers.holders(at) & !lasting).for_each(|unit| this.write_number(unit, at, 0));
        });
        while let Some((hero, at, value)) = self.state.resting_numbers.pop() {
            self.write_number(hero.into(), at as usize, value);
        }
        if battle.card_numbers.left.is_none() {
            let cards = (0..).zip(self.state.card_numbers.chunks(battle.card_numbers.stride.max(1)));
            let numbered = cards.filter(|(_, numbers)| numbers.iter().any(|number| *number != 0));
            self.state.now.numbered = numbered.fold(0, |marks, (id, _)| marks | Card { id, ..Card::NONE }.mark());
        }
        self.state.now.is_repriced &= self.state.now.numbered != 0;
        self.refresh_listeners();
        self.next_scene();
        if each_bit(self.state.now.living).all(|hero| self.state.units[hero].hp == 0) {
            return Err(self.finish(Ending::Winners(1 << ENEMY_TEAM)));
        }
        self.pause(Interlude::Won, &Frame::of(0, 0, 0))
    }
}

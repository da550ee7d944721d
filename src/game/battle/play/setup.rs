//! Laying the table for a fight, or for a position.

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::MAX_KEPT;
use crate::game::battle::pieces::{
    Card, DRAW, ENEMY_TEAM, ENERGY, MAX_CARDS, MAX_STEPS_PER_ROUND, MAX_UNITS, NO_MOVE, Piles, bit, each_bit,
};
use crate::game::battle::rules::{ArrangedUnit, Arrangement};
use crate::game::battle::spec::{Audience, Spot};
use crate::game::battle::state::{Frame, Now, Outset, Progress, SeatState, Task, Work};
use crate::game::battle::view::first_shuffle;
use crate::game::{MAX_PLAYERS, Source};
use crate::source::Result;

/// What a hero brings from the last fight.
#[derive(Clone, Copy, Default)]
struct Carried {
    hp: i64,
    max_hp: i64,
    numbers: [i64; MAX_KEPT],
}

impl Play<'_> {
    /// Begins a game from the piles of `Battle::deal`, and goes on to the first decision.
    #[inline]
    pub fn start(&mut self, dealt: &Piles) -> Result<()> {
        self.start_with(dealt, false)
    }

    /// With `pauses`, a run also stops at each `Interlude`.
    #[inline]
    pub fn start_with(&mut self, dealt: &Piles, pauses: bool) -> Result<()> {
        self.state.piles.clone_from(dealt);
        self.state.tasks.clear();
        self.state.spent.clear();
        self.state.map.clear();
        (self.state.now.fight, self.state.now.turns) = (0, 0);
        self.state.now.run = Progress { pauses, is_between_fights: self.battle.is_run(), ..Progress::default() };
        (self.state.hp_lost, self.state.seats) = Default::default();
        let flow = self.set_up(&[]).and_then(|()| match (&self.battle.run, &self.battle.start) {
            (_, Some(position)) => self.start_from(position),
            (Some(run), None) => self.start_run(run),
            (None, None) => self.open_fight(),
        });
        self.advance(flow, 0)
    }

    #[inline(never)]
    pub(super) fn start_next_fight(&mut self) -> Flow {
        let (seats, mut carried) = (self.battle.seats.len(), [Carried::default(); MAX_PLAYERS]);
        for (seat, (hero, carried)) in self.state.units.iter().zip(&mut carried[..seats]).enumerate() {
            let boost = self.battle.boosts.iter().find(|boost| boost.number.is_none());
            let max_hp = hero.max_hp - boost.map_or(0, |boost| self.view().number(seat, boost.bonus));
            (carried.hp, carried.max_hp) = (hero.hp.min(max_hp), max_hp);
            self.kept_numbers().zip(&mut carried.numbers).for_each(|(at, kept)| *kept = self.view().number(seat, at));
        }
        self.state.now.fight += 1;
        self.battle.deal(self.chance.seed(), self.state.now.fight, &mut self.state.piles);
        self.set_up(&carried[..seats])?;
        self.open_fight()
    }

    fn kept_numbers(&self) -> impl Iterator<Item = usize> + use<'_> {
        self.battle.numbers.iter().enumerate().filter(|(_, number)| number.is_kept).map(|(at, _)| at)
    }

    #[inline]
    fn set_up(&mut self, carried: &[Carried]) -> Flow {
        let (battle, state) = (self.battle, &mut *self.state);
        let Now { fight, turns, run, .. } = state.now;
        let card_ids = battle.card_numbers.ids;
        state.now = Now {
            fight,
            turns,
            run,
            thought_on: turns,
            in_order: u32::MAX,
            card_ids,
            numbered: if battle.card_numbers.left.is_some() { u64::MAX } else { 0 },
            steps_left: MAX_STEPS_PER_ROUND,
            ..Now::default()
        };
        state.units.truncate(0);
        state.numbers.reset(battle.columns);
        state.resting_numbers.clear();
        state.locals.clear();
        state.candidates.clear();
        state.asks.clear();
        state.later.clear();
        state.offers.clear();
        state.card_numbers.clone_from(&battle.card_numbers.at_start);
        self.refresh_listeners();
        for (index, seat) in battle.seats.iter().enumerate() {
            let played = self.state.seats[index].played;
            let shuffles = first_shuffle(fight, index);
            self.state.seats[index] =
                SeatState { shuffles, played, played_before_turn: played, ..SeatState::default() };
            self.seat_unit(seat.kind, Some(index), carried.get(index).map(|hero| (hero.hp, hero.max_hp)))?;
            if let Some(hero) = carried.get(index) {
                self.restore(index, hero);
            }
            self.show_arrival(Some(index));
        }
        if !battle.is_run() {
            if let Some(tampering) = self.state.tampering.clone() {
                self.make_changes(&tampering.changes)?;
            }
            self.seat_enemies(fight)?;
            self.embody_starting_cards()?;
        }
        Ok(())
    }

    fn restore(&mut self, seat: usize, hero: &Carried) {
        let kept = self.battle.numbers.iter().enumerate().filter(|(_, number)| number.is_kept);
        kept.zip(hero.numbers).for_each(|((at, _), value)| self.write_number(seat, at, value));
        // One of a party who has died stays dead.
        if hero.hp == 0 && self.battle.seats.len() > 1 {
            self.state.now.living &= !bit(seat);
        }
    }

    /// A position's units are not shown arriving, since they are then changed.
    #[inline]
    fn show_arrival(&mut self, unit: Option<usize>) {
        if let Some(unit) = unit.filter(|_| self.battle.start.is_none() || self.state.now.fight > 0) {
            self.see(Happening::Appeared(unit));
        }
    }

    #[inline]
    pub(super) fn seat_enemies(&mut self, lineup: usize) -> Result<()> {
        let lineup = &self.battle.fights[lineup];
        let options = lineup.options.len() as u64;
        let kinds = &lineup.options[if options > 1 { self.chance.below(Source::Enemies, options) as usize } else { 0 }];
        let mut left = bit(kinds.len().min(MAX_UNITS)).wrapping_sub(1);
        for _ in 0..lineup.pick.unwrap_or(kinds.len()) {
            let nth = lineup.pick.map_or(0, |_| self.chance.below(Source::Enemies, left.count_ones().into()));
            let next = each_bit(left).nth(nth as usize).unwrap_or(0);
            left &= !bit(next);
            let unit = self.seat_unit(kinds[next], None, None)?;
            self.show_arrival(unit);
        }
        self.size_up_enemies();
        Ok(())
    }

    #[inline]
    fn size_up_enemies(&mut self) {
        self.state.now.outset = Outset { enemies_hp: self.view().enemies_hp(), dealt: self.state.hp_lost[ENEMY_TEAM] };
    }

    #[inline]
    pub(super) fn embody_starting_cards(&mut self) -> Result<()> {
        for pile in 0..if self.battle.traits.starts_with_units { self.state.piles.count() } else { 0 } {
            let (seat, zone) = self.battle.whereabouts(pile);
            for slot in (0..self.state.piles.len(pile)).filter(|_| self.battle.zones[zone].hp.is_some()) {
                let card = self.state.piles.get(pile)[slot];
                self.state.piles.get_mut(pile)[slot] = self.embody(card, zone, seat)?.unwrap_or(card);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn open_fight(&mut self) -> Flow {
        self.call(&self.battle.phases.fight, &mut self.view().frame_of(0))
    }

    fn start_from(&mut self, position: &Arrangement) -> Flow {
        let creatures = self.arrange_piles(position)?;
        if let Some(turn) = position.turn {
            (self.state.now.turn, self.state.now.turns, self.state.seats[0].turns) = (turn, turn, turn);
            (self.state.now.thought_on, self.state.now.spender) = (0, Some(0));
            self.renew(self.state.now.living)?;
        }
        for (index, arranged) in position.units.iter().map(|(unit, arranged)| (*unit, arranged)).chain(creatures) {
            let unit = &mut self.state.units[index];
            (unit.hp, unit.block) = (arranged.hp.unwrap_or(unit.hp), arranged.block.unwrap_or(unit.block));
            (unit.max_hp, unit.intent) = (unit.max_hp.max(unit.hp), arranged.intent.unwrap_or(NO_MOVE));
            arranged.numbers.iter().for_each(|&(at, value)| self.write_number(index, at, value));
        }
        self.size_up_enemies();
        self.see(Happening::Arranged);
        if let Some(run) = &self.battle.run {
            return self.start_run(run);
        }
        let (phases, Some(_)) = (&self.battle.phases, position.turn) else { return self.open_fight() };
        let usual = || self.view().amount(&self.battle.settings.energy, &self.view().frame_of(0));
        self.write_number(0, ENERGY, position.energy.map_or_else(usual, Ok)?);
        for enemy in each_bit(self.enemies()) {
            if self.state.units[enemy].intent == NO_MOVE {
                self.pick_intent(enemy)?;
            }
        }
        // The first seat's turn is under way, and waits for its player.
        let frame = Frame { locals: self.make_locals(phases.fight.locals), ..self.view().frame_of(0) };
        let is_mixed = self.battle.settings.initiative.is_some();
        self.state.now.unmoved = (bit(self.battle.seats.len()) - 2) | if is_mixed { self.enemies() } else { 0 };
        self.state.tasks.extend(phases.first_decision.map(|decision| Task { work: Work::Run(decision), frame }));
        Ok(())
    }

    /// Gives the units that its cards have become, of those that differ from what is printed.
    fn arrange_piles<'p>(&mut self, position: &'p Arrangement) -> Flow<Vec<(usize, &'p ArrangedUnit)>> {
        let (battle, mut creatures) = (self.battle, Vec::new());
        for &(seat, zone, _) in &position.piles {
            let pile = battle.pile(zone, seat);
            while let Some(&card) = self.state.piles.get(pile).last() {
                self.state.piles.truncate(pile, self.state.piles.len(pile) - 1);
                if card.is_unit() {
                    self.disembody(card, 0);
                }
            }
        }
        let mut copies = if position.is_known { MAX_CARDS as u16.. } else { 0.. };
        for (seat, zone, kinds) in &position.piles {
            let deck = battle.pile(DRAW, *seat);
            for &(kind, ref arranged) in kinds {
                // What is listed comes out of the deck, if the deck is not listed too.
                let in_deck = self.state.piles.get(deck).iter().enumerate().filter(|(_, card)| card.kind == kind);
                let in_deck =
                    in_deck.filter(|(_, card)| card.id < battle.card_numbers.ids).min_by_key(|(_, card)| card.copy);
                let card = match in_deck.map(|(slot, _)| slot) {
                    Some(slot) => self.state.piles.remove(deck, slot),
                    None => Card { kind, copy: copies.next().unwrap_or(0), id: self.new_id(kind)?, ..Card::NONE },
                };
                match battle.zones[*zone].seen_by == Audience::Nobody && !position.is_known {
                    true => self.state.piles.push(battle.pile(*zone, *seat), card),
                    false => {
                        let card = self.place(card, *zone, Spot::Top, &Frame::of(*seat, *seat, *seat))?.card;
                        creatures.extend(arranged.as_ref().filter(|_| card.is_unit()).map(|it| (card.unit.into(), it)));
                    }
                }
            }
        }
        Ok(creatures)
    }
}

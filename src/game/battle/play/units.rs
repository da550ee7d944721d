//! What happens to a unit: appearing, its numbers, and leaving.

use super::{Flow, Happening, Play};
use crate::game::Source;
use crate::game::battle::pieces::{
    Card, DISCARD, ENEMY_TEAM, ENERGY, Hook, MAX_UNITS, NO_MOVE, NO_ZONE, NOBODY, Quantity, Tally, bit, each_bit,
    each_index,
};
use crate::game::battle::rules::{Role, Stand};
use crate::game::battle::spec::Event;
use crate::game::battle::state::{Frame, Unit, Work};
use crate::game::battle::view::bounded;
use crate::source::Result;

impl Play<'_> {
    /// Finds a place at the far right for a unit that is not yet alive, unless the table is full.
    #[inline]
    fn admit(&mut self, card: Card, kind: usize, team: usize, seat: usize) -> Option<usize> {
        let state = &mut *self.state;
        let (index, rank) = (state.units.len(), state.now.next_rank);
        let (kind, intent, team, seat) = (kind as u16, NO_MOVE, team as u8, seat as u8);
        let mut unit = Unit {
            hp: 0,
            max_hp: 0,
            block: 0,
            fresh_block: 0,
            history: 0,
            card,
            rank,
            kind,
            intent,
            team,
            seat,
            pile: NO_ZONE,
            last_slot: 0,
            attacker: 0,
        };
        let index = if index < MAX_UNITS {
            state.units.push(unit);
            index
        } else {
            // A full table reuses the place of one who is long dead. An enemy also takes its place in the row.
            let free = state.lowest_rank(!state.now.living & u32::MAX << self.battle.seats.len());
            let dead = state.units.get(free)?;
            unit.rank = if card.is_card() || dead.card.is_card() { rank } else { dead.rank };
            state.units[free] = unit;
            state.now.members.iter_mut().chain(&mut state.now.owned).for_each(|units| *units &= !bit(free));
            self.each_held_number(|this, at| this.write_number(free, at, 0));
            free
        };
        let state = &mut *self.state;
        state.units[index].card.unit = index as u8;
        state.now.next_rank += 1;
        if unit.rank as usize != index {
            state.now.in_order = self.battle.seats.len() as u32;
        }
        state.now.leaders = state.now.leaders & !bit(index) | u32::from(!card.is_card()) << index;
        self.enlist(index, team.into(), seat.into());
        Some(index)
    }

    #[inline]
    fn enlist(&mut self, unit: usize, team: usize, seat: usize) {
        self.state.now.members[team] |= bit(unit);
        self.state.now.owned[seat] |= if team == ENEMY_TEAM { 0 } else { bit(unit) };
    }

    /// Brings a hero or an enemy to the table. `hp` and its maximum replace its own.
    #[inline]
    pub(super) fn seat_unit(
        &mut self,
        mut kind: usize,
        seat: Option<usize>,
        hp: Option<(i64, i64)>,
    ) -> Result<Option<usize>> {
        let battle = self.battle;
        while let options @ [_, ..] = &battle.kinds[kind].one_of[..] {
            kind = options[self.chance.below(Source::Enemies, options.len() as u64) as usize];
        }
        let team = seat.map_or(ENEMY_TEAM, |seat| battle.seats[seat].team);
        let Some(unit) = self.admit(Card::NONE, kind, team, seat.unwrap_or(0)) else { return Ok(None) };
        let (kind, frame) = (&battle.kinds[kind], &Frame::of(unit, 0, seat.unwrap_or(0)));
        self.start_numbers(&battle.starting, frame)?;
        self.start_numbers(&kind.numbers, frame)?;
        let (hp, max_hp) = match hp {
            Some(given) => given,
            None => {
                let hp = self.roll(&kind.hp, frame)?.max(1);
                let max_hp = kind.max_hp.as_ref().map_or(Ok(hp), |max_hp| self.roll(max_hp, frame))?.max(hp);
                let scale = battle.foe_hp.filter(|_| seat.is_none());
                [hp, max_hp].map(|hp| scale.map_or(hp, |percent| (hp.saturating_mul(percent) / 100).max(1))).into()
            }
        };
        (self.state.units[unit].hp, self.state.units[unit].max_hp) = (hp, max_hp);
        self.state.units[unit].block = self.roll(&kind.block, frame)?.max(0);
        self.state.now.living |= bit(unit);
        Ok(Some(unit))
    }

    #[inline]
    fn start_numbers(&mut self, numbers: &[(usize, super::Amount)], frame: &Frame) -> Result<()> {
        for (at, amount) in numbers {
            let value = self.roll(amount, frame)?;
            self.write_number(frame.me(), *at, value);
        }
        Ok(())
    }

    pub(super) fn spawn(&mut self, kind: usize, hp: Option<i64>, stand: Stand, by: &Frame) -> Flow {
        let Some(unit) = self.seat_unit(kind, None, hp.map(|hp| (hp.max(1), hp.max(1))))? else { return Ok(()) };
        match stand {
            Stand::Leftmost => self.stand_at(unit, self.battle.seats.len() as u32),
            Stand::Beside if self.state.team_of(by.me()) == ENEMY_TEAM => {
                self.stand_at(unit, self.state.units[by.me()].rank + 1)
            }
            Stand::Beside | Stand::Rightmost => {}
        }
        self.see(Happening::Appeared(unit));
        self.fire(Hook::on(Event::Appeared), bit(unit), &by.doing(unit, 0))
    }

    /// Moves a new enemy leftwards to a rank. Others that have just come there stay to its left.
    fn stand_at(&mut self, unit: usize, mut rank: u32) {
        let (last, state) = (self.state.units[unit].rank, &mut *self.state);
        let is_newcomer = |other: &Unit, rank| other.rank == rank && other.history == 0 && other.intent == NO_MOVE;
        while rank < last && state.units.iter().any(|other| is_newcomer(other, rank)) {
            rank += 1;
        }
        state.units.iter_mut().filter(|other| (rank..last).contains(&other.rank)).for_each(|other| other.rank += 1);
        (state.units[unit].rank, state.now.in_order) = (rank.min(last), self.battle.seats.len() as u32);
    }

    /// Makes a unit of a card that comes into a zone, or a copy of the unit that it was copied from. There may be no room.
    pub(super) fn embody(&mut self, card: Card, zone: usize, seat: usize) -> Result<Option<Card>> {
        let (battle, original) = (self.battle, usize::from(card.unit));
        let Some(unit) = self.admit(card, 0, battle.seats[seat].team, seat) else { return Ok(None) };
        let card = self.state.units[unit].card;
        self.state.units[unit].pile = battle.pile(zone, seat) as u8;
        if original == NOBODY {
            let frame = &Frame { card, this: card, ..self.view().frame_of(unit) };
            self.start_numbers(&battle.starting, frame)?;
            self.start_numbers(&battle.face(card).numbers, frame)?;
            let hp = battle.zones[zone].hp.as_ref().map_or(Ok(1), |hp| self.roll(hp, frame))?.max(1);
            (self.state.units[unit].hp, self.state.units[unit].max_hp) = (hp, hp);
        } else {
            self.each_held_number(|this, at| this.write_number(unit, at, this.view().number(original, at)));
            let (Unit { hp, max_hp, block, .. }, copy) = (self.state.units[original], &mut self.state.units[unit]);
            (copy.hp, copy.max_hp, copy.block) = (hp.max(1), max_hp, block);
        }
        self.state.now.living |= bit(unit);
        Ok(Some(card))
    }

    /// A unit goes from one zone of units to another, where it is the latest to arrive.
    pub(super) fn change_sides(&mut self, unit: usize, zone: usize, seat: usize) {
        let (team, now) = (self.battle.seats[seat].team, &mut self.state.now);
        now.members.iter_mut().chain(&mut now.owned).for_each(|units| *units &= !bit(unit));
        let body = &mut self.state.units[unit];
        (body.team, body.seat, body.pile) = (team as u8, seat as u8, self.battle.pile(zone, seat) as u8);
        self.send_to_the_back(unit);
        self.enlist(unit, team, seat);
    }

    fn send_to_the_back(&mut self, unit: usize) {
        let now = &mut self.state.now;
        self.state.units[unit].rank = now.next_rank;
        (now.next_rank, now.in_order) = (now.next_rank + 1, self.battle.seats.len() as u32);
    }

    /// A card stops being a unit. Its place is among the last to be reused.
    #[inline(never)]
    pub(super) fn disembody(&mut self, card: Card, slot: usize) -> Card {
        let unit = usize::from(card.unit);
        self.state.now.living &= !bit(unit);
        self.state.now.doomed &= !bit(unit);
        self.state.units[unit].last_slot = slot.min(u8::MAX.into()) as u8;
        self.send_to_the_back(unit);
        Card { unit: NOBODY as u8, ..card }
    }

    /// Takes a unit off the table, if it is on it.
    pub(super) fn fall(&mut self, unit: usize) -> bool {
        let was_alive = self.state.is_alive(unit);
        let (body, slot) = (self.state.units[unit], || self.view().slot_of_unit(unit));
        if was_alive && body.card.is_card() {
            let slot = slot();
            self.state.piles.remove(body.pile.into(), slot);
            let card = self.disembody(body.card, slot);
            self.state.piles.push(self.battle.pile(DISCARD, body.seat.into()), card);
        }
        self.state.now.living &= !bit(unit);
        was_alive
    }

    /// Once its death's triggers are over. They may have healed it, or brought in others.
    pub(super) fn bury(&mut self, frame: &Frame) -> Flow {
        let unit = frame.target();
        if self.state.units[unit].hp > 0 && !self.state.units[unit].card.is_card() {
            self.state.now.living |= bit(unit);
            return Ok(());
        }
        self.see(Happening::Died(unit));
        self.count_the_fallen(unit)
    }

    pub(super) fn flee(&mut self, unit: usize, by: &Frame) -> Flow {
        if !self.fall(unit) {
            return Ok(());
        }
        self.see(Happening::Fled(unit));
        let flow = self.fire(Hook::on(Event::Fled), bit(unit), &by.doing(unit, 0));
        self.or_later(flow, || (Work::CountTheFallen, by.doing(unit, 0)))?;
        self.count_the_fallen(unit)
    }

    /// Gives the HP regained.
    pub(super) fn heal(&mut self, unit: usize, amount: i64, by: &Frame) -> i64 {
        let patient = &mut self.state.units[unit];
        let amount = amount.min(patient.max_hp - patient.hp).max(0);
        patient.hp += amount;
        self.state.now.doomed &= if amount > 0 { !bit(unit) } else { u32::MAX };
        self.tally(by, Tally::Healed, amount);
        self.see(Happening::Healed { unit, amount, source: by.source });
        amount
    }

    #[inline(always)]
    pub(super) fn add_block(&mut self, unit: usize, amount: i64, source: u16) -> Flow {
        let body = &mut self.state.units[unit];
        body.block = bounded(body.block + amount, &self.battle.place)?;
        body.fresh_block = body.fresh_block.saturating_add(amount);
        self.see(Happening::Blocked { unit, amount, source });
        Ok(())
    }

    /// Leaves 0, and gives what was there.
    #[inline(always)]
    pub(super) fn take_number(&mut self, unit: usize, number: usize) -> i64 {
        let value = self.view().number(unit, number);
        if value != 0 {
            self.write_number(unit, number, 0);
        }
        value
    }

    pub(super) fn each_held_number(&mut self, mut visit: impl FnMut(&mut Self, usize)) {
        for word in 0..self.battle.columns.div_ceil(64) {
            each_index(word, self.state.numbers.held_word(word)).for_each(|number| visit(self, number));
        }
    }

    #[inline(always)]
    pub(super) fn set_number(&mut self, unit: usize, number: usize, value: i64, by: &Frame) {
        let change = value - self.view().number(unit, number);
        if change != 0 {
            self.write_number(unit, number, value);
            self.see(Happening::Changed { unit, number, change, source: by.source, by: by.me() });
        }
    }

    pub(super) fn add_to_number(&mut self, unit: usize, number: usize, change: i64, by: &Frame) -> Flow {
        let (kind, before) = (&self.battle.numbers[number], self.view().number(unit, number));
        // A position may have set a status below where it would stop.
        let least = if kind.role == Role::Status && !kind.debuff { before } else { 0 }.min(*kind.range.start());
        let after = bounded(before + change, &kind.place)?.clamp(least, *kind.range.end());
        if let Some(carry) = kind.carry.filter(|carry| self.is_for_next_turn(unit, *carry)) {
            self.write_number(unit, carry.at, bounded(self.view().number(unit, carry.at) + change, &kind.place)?);
        }
        if number == ENERGY {
            self.write_number(unit, ENERGY, after);
            self.see(Happening::Energy { unit, amount: change, source: by.source });
            return Ok(());
        }
        if let (Some(at), 0) = (kind.grace, before) {
            let is_from_enemy = self.state.team_of(unit) != ENEMY_TEAM && self.state.team_of(by.me()) == ENEMY_TEAM;
            self.write_number(unit, at, is_from_enemy.into());
        }
        self.set_number(unit, number, after, by);
        Ok(())
    }

    /// More maximum HP brings as much HP with it.
    pub(super) fn adjust(&mut self, unit: usize, quantity: Quantity, change: i64, by: &Frame) -> Flow {
        let Unit { hp, max_hp, block, .. } = self.state.units[unit];
        match quantity {
            Quantity::Number(number) => self.give(unit, number, change, by),
            Quantity::Block if change > 0 => self.give_block(unit, change, by),
            Quantity::Block => self.set(unit, quantity, block + change, by),
            Quantity::Hp => self.set(unit, quantity, hp + change, by),
            Quantity::MaxHp => {
                self.set(unit, quantity, max_hp + change, by)?;
                if change > 0 { self.set(unit, Quantity::Hp, hp + change, by) } else { Ok(()) }
            }
        }
    }

    pub(super) fn set(&mut self, unit: usize, quantity: Quantity, value: i64, by: &Frame) -> Flow {
        let (value, body) = (bounded(value, &self.battle.place)?, &mut self.state.units[unit]);
        // Only a creature can shrink to nothing.
        let has_shrunk = quantity == Quantity::MaxHp && value <= 0 && body.hp > 0 && body.card.is_card();
        match quantity {
            Quantity::Number(number) => {
                let range = &self.battle.numbers[number].range;
                self.set_number(unit, number, value.clamp(*range.start(), *range.end()), by);
                return Ok(());
            }
            Quantity::Block => body.block = value.max(0),
            Quantity::Hp => (body.hp, body.attacker) = (value.clamp(0, body.max_hp), by.me),
            Quantity::MaxHp if has_shrunk => (body.max_hp, body.hp, body.attacker) = (1, 0, by.me),
            Quantity::MaxHp => (body.max_hp, body.hp) = (value.max(1), body.hp.min(value.max(1))),
        }
        let is_dying = body.hp == 0;
        self.state.now.doomed &= if is_dying { u32::MAX } else { !bit(unit) };
        self.see(Happening::Set { unit, quantity });
        if is_dying && (quantity == Quantity::Hp || has_shrunk) { self.succumb(&by.doing(unit, 0)) } else { Ok(()) }
    }

    /// Works out afresh what modifiers add to each unit's numbers, and says whether that has changed any.
    pub(super) fn refresh_boosts(&mut self) -> Result<bool> {
        let (held, sums, mut has_changed) = (self.view().held(&self.battle.auras), &mut [0; MAX_UNITS], false);
        for (index, boost) in self.battle.boosts.iter().enumerate() {
            let reached =
                if held & boost.auras == 0 { 0 } else { self.view().sum_auras(held & boost.auras, index, sums)? };
            for unit in each_bit((reached | self.state.numbers.holders(boost.bonus)) & self.state.now.living) {
                let sum = if reached & bit(unit) == 0 { 0 } else { sums[unit] };
                let change = sum - self.view().number(unit, boost.bonus);
                if change == 0 {
                    continue;
                }
                self.write_number(unit, boost.bonus, sum);
                has_changed = true;
                if boost.number.is_none() {
                    let body = &mut self.state.units[unit];
                    body.max_hp += change;
                    body.hp = (body.hp + change.max(0)).min(body.max_hp).max(0);
                    self.state.now.doomed = self.state.now.doomed & !bit(unit) | u32::from(body.hp == 0) << unit;
                }
            }
        }
        Ok(has_changed)
    }
}

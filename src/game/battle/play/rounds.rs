//! The built-in steps of a phase: rounds, turns and the enemies' intents.

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{Card, ENEMY_TEAM, ENERGY, MAX_STEPS_PER_ROUND, NO_MOVE, bit, each_bit};
use crate::game::battle::rules::NumberKind;
use crate::game::battle::rules::{Actors, Carry, Next, Order, Ratio, Weights, running_totals};
use crate::game::battle::state::Frame;
use crate::game::battle::view::allows;
use crate::source::{Error, Place, Result};

const FEW_MOVES: usize = 8;

impl Play<'_> {
    #[inline(always)]
    pub(super) fn new_round(&mut self) -> Flow {
        let now = &mut self.state.now;
        (now.turn, now.turns, now.steps_left) = (now.turn + 1, now.turns + 1, MAX_STEPS_PER_ROUND);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn enemies(&self) -> u32 {
        self.state.now.living & self.state.now.members[ENEMY_TEAM]
    }

    #[inline(always)]
    pub(super) fn line_up(&mut self, actors: Actors) -> Flow {
        let (seats, enemies) = (bit(self.battle.seats.len()) - 1, self.enemies());
        self.state.now.unmoved = match actors {
            Actors::Seats => seats,
            Actors::ByInitiative => seats | enemies,
            Actors::Enemies => {
                each_bit(enemies).for_each(|enemy| self.reset_block(enemy));
                enemies
            }
        };
        Ok(())
    }

    /// Hands the frame to the unit whose turn is next or, if there is none, back to the first seat.
    #[inline(always)]
    pub(super) fn next_turn(&mut self, frame: &mut Frame) -> Option<usize> {
        let waiting = self.state.now.unmoved & self.state.now.living;
        let next = match self.battle.settings.initiative {
            Some(at) => self.quickest(waiting, at),
            None => (waiting != 0).then(|| self.state.leftmost(waiting)),
        };
        let unit = next.unwrap_or(0);
        let (body, is_enemy) = (&self.state.units[unit], unit >= self.battle.seats.len());
        let source = if is_enemy { self.battle.kinds[usize::from(body.kind)].source } else { 0 };
        *frame = Frame { source, locals: frame.locals, ..Frame::of(unit, unit, body.seat.into()) };
        self.state.now.unmoved = waiting & !bit(unit);
        next
    }

    #[inline(never)]
    fn quickest(&self, units: u32, initiative: usize) -> Option<usize> {
        self.state.left_to_right(units).min_by_key(|unit| -self.view().number(*unit, initiative))
    }

    #[inline(always)]
    pub(super) fn begin_turn(&mut self, seat: usize) -> Flow {
        self.state.now.active = seat;
        let uses = self.battle.abilities.iter().filter_map(|ability| Some(ability.per_turn.as_ref()?.0));
        for number in uses.chain(self.battle.traits.resting) {
            each_bit(self.state.now.owned[seat]).for_each(|unit| self.write_number(unit, number, 0));
        }
        let seat = &mut self.state.seats[seat];
        (seat.played_before_turn, seat.turns) = (seat.played, seat.turns + 1);
        Ok(())
    }

    #[inline(always)]
    fn reset_block(&mut self, unit: usize) {
        if !self.view().awake(&self.battle.block_keepers).any(|&status| self.view().number(unit, status) != 0) {
            let body = &mut self.state.units[unit];
            body.block = if self.battle.traits.keeps_gains { body.block.min(body.fresh_block) } else { 0 };
        }
    }

    pub(super) fn turn_over(&mut self, actors: Actors, frame: &Frame) {
        let state = &mut *self.state;
        let foes = if actors == Actors::Enemies { !state.now.members[ENEMY_TEAM] } else { !state.allies(frame.me()) };
        each_bit(foes & state.now.living).for_each(|unit| state.units[unit].fresh_block = 0);
        state.now.spender = None;
    }

    #[inline(always)]
    pub(super) fn is_for_next_turn(&self, unit: usize, carry: Carry) -> bool {
        let Some(spender) = self.state.now.spender.map(usize::from) else { return true };
        let is_spending =
            spender == unit || spender < self.battle.seats.len() && self.state.now.owned[spender] & bit(unit) != 0;
        carry.is_currency && !is_spending
    }

    #[inline(always)]
    fn take_carried(&mut self, unit: usize, number: &NumberKind) -> i64 {
        number.carry.map_or(0, |carry| self.take_number(unit, carry.at))
    }

    #[inline]
    pub(super) fn refill(&mut self, unit: usize) -> Flow {
        let (is_first, is_seat) = (self.state.now.turn == 1, unit < self.battle.seats.len());
        self.state.now.spender = Some(unit as u8);
        if !is_first && (is_seat || self.battle.settings.initiative.is_some()) {
            self.reset_block(unit);
        }
        if !self.battle.renewed.is_empty() {
            self.renew(if is_seat { self.state.now.owned[unit] } else { bit(unit) })?;
        }
        if is_seat {
            // What a trigger gave at the start of the fight is there to spend on the first turn.
            let carried = self.take_carried(unit, &self.battle.numbers[ENERGY]);
            let kept = if is_first && carried >= 0 { self.view().number(unit, ENERGY) } else { carried };
            let energy = kept + self.per_turn(&self.battle.settings.energy, unit)?.max(0);
            self.write_number(unit, ENERGY, energy.max(0));
            self.see(Happening::Turn(unit));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn per_turn(&mut self, amount: &super::Amount, unit: usize) -> Result<i64> {
        if let super::Amount::Fixed(number) = amount {
            Ok(*number)
        } else {
            self.work_out(amount, &self.view().frame_of(unit))
        }
    }

    /// Sets the numbers that start each turn anew.
    pub(super) fn renew(&mut self, units: u32) -> Result<()> {
        for unit in each_bit(units & self.state.now.living) {
            for (at, amount) in &self.battle.renewed {
                let kind = &self.battle.numbers[*at];
                let value = self.per_turn(amount, unit)? + self.take_carried(unit, kind);
                self.write_number(unit, *at, value.max(*kind.range.start()).min(*kind.range.end()));
            }
        }
        Ok(())
    }

    /// Costs that were for this turn alone are over.
    pub(super) fn end_turn(&mut self) {
        if let Some(at) = self.battle.card_numbers.cost.filter(|_| self.state.now.is_repriced) {
            self.state.card_numbers.chunks_mut(self.battle.card_numbers.stride).for_each(|card| card[at + 1] = 0);
        }
    }

    #[inline(never)]
    pub(super) fn act(&mut self, enemy: usize) -> Flow {
        if self.state.now.unpicked & self.state.now.living & bit(enemy) != 0 {
            self.pick_intent(enemy)?;
        }
        let unit = &mut self.state.units[enemy];
        if unit.intent == NO_MOVE || self.state.now.living & bit(enemy) == 0 {
            return Ok(());
        }
        unit.history = unit.history << 8 | u64::from(unit.intent + 1);
        self.see(Happening::Acts(enemy));
        self.make_move(enemy)
    }

    #[inline(always)]
    pub(super) fn make_move(&mut self, enemy: usize) -> Flow {
        let unit = &self.state.units[enemy];
        let kind = &self.battle.kinds[usize::from(unit.kind)];
        let (program, target) = (&kind.moves[usize::from(unit.intent)].program, self.state.first_foe(enemy));
        match program.plain.as_ref().filter(|_| self.state.is_plain_between(enemy, target)) {
            Some(plain) => self.run_plain(plain, Card::NONE, kind.source, enemy, target),
            None => self.call(program, &mut self.view().frame_for_move(enemy)),
        }
    }

    /// A thinking enemy picks its move, whose block is up at once.
    pub(super) fn think(&mut self, enemy: usize, index: usize) {
        self.battle.commit(self.state, enemy, index);
        self.see(Happening::Shows(enemy));
    }

    #[inline]
    pub(super) fn pick_intents(&mut self) -> Flow {
        let mut enemies = self.enemies();
        if self.view().holders_of_any(&self.battle.blindfolds) & !enemies & self.state.now.living != 0 {
            each_bit(enemies).for_each(|enemy| self.state.units[enemy].intent = NO_MOVE);
            self.state.now.unpicked = std::mem::take(&mut enemies);
        }
        while let Some(enemy) = self.state.take_leftmost(&mut enemies) {
            self.pick_intent(enemy)?;
        }
        Ok(())
    }

    /// The move that it showed counts as made.
    pub(super) fn rethink(&mut self, enemy: usize) -> Result<()> {
        if self.enemies() & bit(enemy) == 0 || self.view().is_secretive(enemy) {
            return Ok(());
        }
        let unit = &mut self.state.units[enemy];
        if unit.intent != NO_MOVE {
            unit.history = unit.history << 8 | u64::from(unit.intent + 1);
        }
        self.pick_intent(enemy)
    }

    #[inline]
    pub(super) fn pick_intent(&mut self, enemy: usize) -> Result<()> {
        self.state.now.unpicked &= !bit(enemy);
        let kind = &self.battle.kinds[usize::from(self.state.units[enemy].kind)];
        self.state.units[enemy].intent = match kind.next.is_empty() {
            true if kind.moves.is_empty() => NO_MOVE,
            true => 0,
            false => self.follow_rules(enemy)?,
        };
        if !(kind.thinks && self.battle.has_thinkers) {
            self.see(Happening::Shows(enemy));
        }
        Ok(())
    }

    fn follow_rules(&mut self, enemy: usize) -> Result<u8> {
        let unit = &self.state.units[enemy];
        let (kind, history) = (&self.battle.kinds[usize::from(unit.kind)], unit.history);
        let turn = 1_u64.unbounded_shl(self.state.now.turn as u32);
        for Next { condition, closed_turns, mask, after, moves, order } in &kind.next {
            if (history & mask != *after) | (closed_turns & turn != 0)
                || condition.is_some() && !allows(condition, self.view(), &self.view().frame_for_move(enemy))?
            {
                continue;
            }
            return Ok(moves[match order {
                Order::Single => 0,
                Order::Weighted(Weights::Fixed(totals)) => self.chance.next_move(totals),
                Order::Weighted(Weights::Computed(weights, place)) => match weights.len() {
                    ..=FEW_MOVES => self.weigh::<FEW_MOVES>(enemy, weights, place)?,
                    _ => self.weigh::<{ NO_MOVE as usize }>(enemy, weights, place)?,
                },
                Order::Cycle(at) => {
                    let step = self.view().number(enemy, *at) as usize;
                    self.write_number(enemy, *at, if step + 1 < moves.len() { step as i64 + 1 } else { 0 });
                    step
                }
            }]);
        }
        let cause = format!("no `next` rule of `{}` holds on turn {}", kind.id, self.state.now.turn);
        Err(Error::at(&kind.place, cause, "end its rules with one that has no `if` or `after`"))
    }

    #[inline(never)]
    fn weigh<const MOST: usize>(&mut self, enemy: usize, weights: &[Ratio], place: &Place) -> Result<usize> {
        let (ratios, totals) = (&mut [(0, 1); MOST][..weights.len()], &mut [0; MOST][..weights.len()]);
        for (ratio, weight) in ratios.iter_mut().zip(weights) {
            *ratio = self.view().ratio(weight, &self.view().frame_for_move(enemy))?;
        }
        running_totals(ratios.iter().copied(), totals, place)?;
        Ok(self.chance.next_move(totals))
    }
}

//! What attacks, block and numbers come to, once all that changes them is counted.

use super::{View, allows, bounded, too_large};
use crate::game::battle::pieces::{Card, MAX_UNITS, bit, each_bit};
use crate::game::battle::rules::{Holder, Modifier, Modifiers, PassiveSet, Passives, passive_bit};
use crate::game::battle::state::Frame;
use crate::source::Result;

/// Some modifiers, their holder, and the unit that they read as `target`.
type Held<'a> = (&'a Passives<Modifier>, usize, usize);

impl<'a> View<'a> {
    #[inline(always)]
    pub fn attack_damage(self, base: i64, card: Card, attacker: usize, target: usize) -> Result<i64> {
        self.modified(
            base,
            card,
            [(&self.battle.damage_dealt, attacker, target), (&self.battle.damage_taken, target, attacker)],
        )
    }

    #[inline(always)]
    pub fn block_gain(self, base: i64, card: Card, unit: usize) -> Result<i64> {
        if self.state.awake[self.battle.block_gained.list] == 0 {
            return Ok(base.max(0));
        }
        self.modified(base, card, [(&self.battle.block_gained, unit, self.state.first_foe(unit))])
    }

    /// Every `add`, then every `times`, one floor, and at least 0.
    #[inline(always)]
    fn modified<const N: usize>(self, base: i64, card: Card, sets: [Held<'a>; N]) -> Result<i64> {
        // Linear modifiers on small numbers need no formula, no wide arithmetic and no check.
        let (mut sum, mut top, mut bottom, mut largest) = (base, 1_i64, 1_i64, base.unsigned_abs());
        for (modifiers, holder, _) in sets {
            for modifier in self.awake(modifiers) {
                let stacks = self.number(holder, modifier.status);
                if stacks == 0 {
                    continue;
                }
                let Some(linear) = modifier.linear else { return self.modified_in_full(base, card, sets) };
                sum = sum.wrapping_add(linear.per_stack * stacks);
                (top, bottom) = (top.wrapping_mul(linear.numerator), bottom.wrapping_mul(linear.denominator));
                largest |= sum.unsigned_abs() | stacks.unsigned_abs() | (top | bottom) as u64;
            }
        }
        match (sum.max(0) as u32).wrapping_mul(top as u32).checked_div(bottom as u32) {
            Some(modified) if largest < 1 << 16 => Ok(modified.into()),
            _ => self.modified_in_full(base, card, sets),
        }
    }

    #[inline(never)]
    fn modified_in_full<const N: usize>(self, base: i64, card: Card, sets: [Held<'a>; N]) -> Result<i64> {
        let (mut sum, mut top, mut bottom) = (base, 1_i128, 1_i128);
        for (modifiers, holder, other) in sets {
            for modifier in self.awake(modifiers) {
                let stacks = self.number(holder, modifier.status);
                if stacks == 0 {
                    continue;
                }
                let frame = &Frame { stacks, card, ..Frame::of(holder, other, self.state.units[holder].seat.into()) };
                if !allows(&modifier.condition, self, frame)? {
                    continue;
                }
                if let Some(add) = &modifier.add {
                    sum += self.amount(add, frame)?;
                }
                if let Some(times) = &modifier.times {
                    let (a, b) = self.ratio(times, frame)?;
                    let product = top.checked_mul(a.into()).zip(bottom.checked_mul(b.into()));
                    (top, bottom) = product.ok_or_else(|| too_large(&self.battle.numbers[modifier.status].place))?;
                }
            }
        }
        if top != bottom {
            let scaled = top.checked_mul(sum.into()).ok_or_else(|| too_large(&self.battle.place))?.max(0);
            sum = match (u64::try_from(scaled), u64::try_from(bottom)) {
                (Ok(scaled), Ok(bottom)) => i64::try_from(scaled / bottom).unwrap_or(i64::MAX),
                _ => i64::try_from(scaled / bottom).unwrap_or(i64::MAX),
            };
        }
        bounded(sum.max(0), &self.battle.place)
    }

    /// Visits each unit and each card that has a modifier, with the frame made its own.
    #[inline(always)]
    pub fn each_holder(
        self,
        holder: &Holder,
        frame: &mut Frame,
        mut visit: impl FnMut(&mut Frame) -> Result<()>,
    ) -> Result<()> {
        let mut units = holder.number.map_or(0, |number| self.state.numbers.holders(number) & self.state.now.living);
        let mut cards_passed = 0;
        loop {
            let (unit, stacks, card) = if let (Some(number), 1..) = (holder.number, units) {
                let unit = units.trailing_zeros() as usize;
                units &= units - 1;
                (unit, self.number(unit, number), self.state.units[unit].card)
            } else if let Some((kind, zones @ 1..)) = holder.card
                && self.has_cards_in(zones)
                && let Some((seat, card)) = self.nth_copy(kind, zones, cards_passed)
            {
                cards_passed += 1;
                (seat, 1, card)
            } else {
                return Ok(());
            };
            (frame.seat, frame.me, frame.cause) = (self.state.units[unit].seat, unit as u8, unit as u8);
            (frame.target, frame.stacks, frame.card, frame.this) =
                (self.state.first_foe(unit) as u8, stacks, card, card);
            visit(frame)?;
        }
    }

    #[inline(always)]
    fn has_cards_in(self, zones: u32) -> bool {
        each_bit(zones)
            .any(|zone| (0..self.battle.seats.len()).any(|seat| self.state.piles.len(self.battle.pile(zone, seat)) > 0))
    }

    /// With its seat.
    #[inline(never)]
    fn nth_copy(self, kind: u16, zones: u32, mut nth: usize) -> Option<(usize, Card)> {
        for zone in each_bit(zones) {
            for seat in self.seats_with_own(zone) {
                for &card in self.zone(zone, seat).iter().filter(|card| card.kind == kind) {
                    let Some(later) = nth.checked_sub(1) else { return Some((seat, card)) };
                    nth = later;
                }
            }
        }
        None
    }

    /// Every seat, or for a shared zone the one whose turn it is.
    #[inline]
    pub fn seats_with_own(self, zone: usize) -> std::ops::Range<usize> {
        let active = self.state.now.active;
        if self.battle.zones[zone].is_shared { active..active + 1 } else { 0..self.battle.seats.len() }
    }

    /// Those that have a holder on the table, and perhaps a few more.
    #[inline(always)]
    pub fn held<T>(self, modifiers: &Modifiers<T>) -> PassiveSet {
        let numbers = modifiers.of_units.indexed(self.state.awake[modifiers.of_units.list]);
        let is_held =
            |index: &usize| self.state.numbers.holders(modifiers.numbers[*index]) & self.state.now.living != 0;
        let mut held = numbers.map(|(index, _)| index).filter(is_held).fold(0, |held, index| held | passive_bit(index));
        if self.state.awake[modifiers.in_piles.list] != 0 {
            for pile in &modifiers.piles {
                held = self
                    .state
                    .piles
                    .get(*pile)
                    .iter()
                    .fold(held, |held, card| held | modifiers.by_kind[usize::from(card.kind)]);
            }
        }
        held
    }

    /// Adds up what some auras give to one number, by unit. Gives a bit for each unit that has a sum.
    #[inline(always)]
    pub fn sum_auras(self, auras: PassiveSet, boost: usize, sums: &mut [i64; MAX_UNITS]) -> Result<u32> {
        let (mut reached, frame) = (0, &mut Frame::of(0, 0, 0));
        let mut add = |unit: usize, amount: i64| -> Result<()> {
            let so_far = if reached & bit(unit) == 0 { 0 } else { sums[unit] };
            (sums[unit], reached) = (bounded(so_far + amount, &self.battle.place)?, reached | bit(unit));
            Ok(())
        };
        for aura in self.battle.auras.of_units.among(auras).filter(|aura| aura.boost == boost) {
            if let (Some(factor), Some(number)) = (aura.per_stack, aura.holder.number) {
                for unit in each_bit(self.state.numbers.holders(number) & self.state.now.living) {
                    add(unit, factor * self.number(unit, number))?;
                }
                continue;
            }
            self.each_holder(&aura.holder, frame, |frame| {
                let units = aura.of.as_ref().map_or(Ok(bit(frame.me())), |of| self.select_units(of, frame))?;
                for unit in each_bit(units) {
                    (frame.card, frame.target) = (self.state.units[unit].card, unit as u8);
                    if allows(&aura.condition, self, frame)? {
                        add(unit, self.amount(&aura.add, frame)?)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(reached)
    }
}

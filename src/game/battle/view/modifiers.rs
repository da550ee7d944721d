//! What attacks, block and cards come to, once all that changes them is counted.

use std::hint::select_unpredictable;

use super::{View, bounded, too_large};
use super::{all_hold, allows};
use crate::game::battle::pieces::{CARD_MODIFIERS, Card, ENERGY, each_bit};
use crate::game::battle::rules::{CardModifier, Holder, Modifier};
use crate::game::battle::spec::Side;
use crate::game::battle::state::{Flags, Frame};
use crate::source::Result;

/// Some modifiers, their holder, and the unit that they read as `target`.
type Held<'a> = (&'a [Modifier], usize, usize);

/// What modifiers make of one card.
#[derive(Default)]
pub struct Terms {
    playable: Option<bool>,
    cost: Option<i64>,
    extra_cost: i64,
    pub extra_x: i64,
    pub exhausts: bool,
    pub is_retained: bool,
    pub is_ethereal: bool,
}

impl View<'_> {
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
        if self.battle.block_gained.is_empty() {
            return Ok(base.max(0));
        }
        self.modified(base, card, [(&self.battle.block_gained, unit, self.state.first_foe(unit))])
    }

    /// Every `add`, then every `times`, one floor, and at least 0.
    #[inline(always)]
    fn modified<const N: usize>(self, base: i64, card: Card, sets: [Held; N]) -> Result<i64> {
        // Linear modifiers on small numbers need no formula, no wide arithmetic and no check.
        let (mut sum, mut top, mut bottom, mut largest) = (base, 1_i64, 1_i64, base.unsigned_abs());
        for (modifiers, holder, _) in sets {
            for modifier in modifiers {
                let stacks = self.number(holder, modifier.status);
                let Some(linear) = modifier.linear else {
                    largest |= u64::from(stacks != 0) << 16;
                    continue;
                };
                sum = sum.wrapping_add(linear.per_stack * stacks);
                top = top.wrapping_mul(select_unpredictable(stacks == 0, 1, linear.numerator));
                bottom = bottom.wrapping_mul(select_unpredictable(stacks == 0, 1, linear.denominator));
                largest |= sum.unsigned_abs() | stacks.unsigned_abs() | (top | bottom) as u64;
            }
        }
        match (sum.max(0) as u32).wrapping_mul(top as u32).checked_div(bottom as u32) {
            Some(modified) if largest < 1 << 16 => Ok(modified.into()),
            _ => self.modified_in_full(base, card, &sets),
        }
    }

    #[inline(never)]
    fn modified_in_full(self, base: i64, card: Card, sets: &[Held]) -> Result<i64> {
        let (mut sum, mut top, mut bottom) = (base, 1_i128, 1_i128);
        for &(modifiers, holder, other) in sets {
            for modifier in modifiers {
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

    /// Visits a frame for each unit and each card that has a modifier.
    #[inline(always)]
    pub fn each_holder(self, holder: &Holder, mut visit: impl FnMut(Frame) -> Result<()>) -> Result<()> {
        if let Some(number) = holder.number {
            for unit in each_bit(self.state.holders[number] & self.state.now.living) {
                let (stacks, card) = (self.number(unit, number), self.state.units[unit].card);
                visit(Frame { stacks, card, this: card, ..self.frame_of(unit) })?;
            }
        }
        let Some((kind, zones)) = holder.card else { return Ok(()) };
        for zone in each_bit(zones) {
            for seat in self.seats_with_own(zone) {
                for &card in self.zone(zone, seat).iter().filter(|card| card.kind == kind) {
                    visit(Frame { stacks: 1, card, this: card, ..self.frame_of(seat) })?;
                }
            }
        }
        Ok(())
    }

    /// Every seat, or for a shared zone the one whose turn it is.
    #[inline]
    pub fn seats_with_own(self, zone: usize) -> std::ops::Range<usize> {
        let active = self.state.now.active;
        if self.battle.zones[zone].is_shared { active..active + 1 } else { 0..self.battle.seats.len() }
    }

    /// For the frame's card, which is its seat's.
    #[inline]
    pub fn terms(self, frame: &Frame) -> Result<Terms> {
        if self.state.listens_for(CARD_MODIFIERS) && self.battle.face(frame.card).is_modifiable {
            self.modified_terms(frame)
        } else {
            Ok(Terms::default())
        }
    }

    /// Visits each modifier that applies to the frame's card, with the frame of its formulas.
    #[inline(always)]
    fn each_modifier(self, about: &Frame, mut visit: impl FnMut(&CardModifier, &Frame) -> Result<()>) -> Result<()> {
        for modifier in
            self.battle.card_modifiers.iter().filter(|modifier| modifier.kinds[usize::from(about.card.kind)])
        {
            self.each_holder(&modifier.holder, |holder| {
                let frame = &Frame { card: about.card, slot: about.slot, ..holder };
                let is_ally = self.state.team_of(holder.me()) == self.state.team_of(about.seat());
                let is_theirs = match modifier.side {
                    Side::Own => holder.seat == about.seat,
                    Side::Allies => is_ally,
                    Side::Foes | Side::Target => !is_ally,
                    Side::Left | Side::Right => self.neighbour(holder.seat(), modifier.side) == about.seat(),
                    Side::Any => true,
                };
                if is_theirs && all_hold(&modifier.conditions, self, frame)? { visit(modifier, frame) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    fn modified_terms(self, about: &Frame) -> Result<Terms> {
        let mut terms = Terms::default();
        self.each_modifier(about, |modifier, frame| {
            let value = |amount: &Option<_>| amount.as_ref().map(|amount| self.amount(amount, frame)).transpose();
            terms.cost = value(&modifier.cost)?.or(terms.cost);
            terms.extra_cost += value(&modifier.add_cost)?.unwrap_or(0);
            terms.extra_x += value(&modifier.add_x)?.unwrap_or(0);
            terms.playable = terms.playable.into_iter().chain(modifier.playable).min();
            terms.exhausts |= modifier.exhaust;
            terms.is_retained |= modifier.retain;
            terms.is_ethereal |= modifier.ethereal;
            Ok(())
        })?;
        Ok(terms)
    }

    /// A field of the frame's card. No modifier takes it below 0.
    pub fn modified_field(self, field: usize, about: &Frame) -> Result<i64> {
        let printed = self.battle.face(about.card).fields[field];
        let mut value = printed;
        self.each_modifier(about, |modifier, frame| {
            for (_, amount) in modifier.add_fields.iter().filter(|(added_to, _)| *added_to == field) {
                value = bounded(value.saturating_add(self.amount(amount, frame)?), &self.battle.place)?;
            }
            Ok(())
        })?;
        Ok(value.max(printed.min(0)))
    }

    /// Whether every card whose cost never varies costs what it says.
    #[inline(always)]
    pub fn has_printed_prices(self) -> bool {
        self.battle.card_numbers.cost.is_none() && !self.state.listens_for(CARD_MODIFIERS)
    }

    /// What a card costs, if that takes no formula. No one can pay for an unplayable one.
    #[inline(always)]
    pub fn simple_price(self, card: Card) -> Option<i64> {
        let face = self.battle.face(card);
        let price = face.price.filter(|_| !(face.has_modifiable_price && self.state.listens_for(CARD_MODIFIERS)))?;
        Some(self.repriced(card).unwrap_or(price))
    }

    #[inline(always)]
    fn repriced(self, card: Card) -> Option<i64> {
        let at = self.battle.card_numbers.cost?;
        [at + 1, at].into_iter().map(|at| self.card_number(card, at) - 1).find(|cost| *cost >= 0)
    }

    /// What the frame's card costs now, or `None` if it cannot be played at any price.
    #[inline]
    pub fn cost(self, frame: &Frame) -> Result<Option<i64>> {
        if let Some(price) = self.simple_price(frame.card) {
            return Ok(Some(price).filter(|price| *price < i64::MAX));
        }
        let (face, frame) = (self.battle.face(frame.card), &self.unaimed(frame));
        let terms = self.terms(frame)?;
        let is_allowed = terms.playable.unwrap_or(!face.unplayable) && allows(&face.condition, self, frame)?;
        is_allowed.then(|| self.cost_under(&terms, frame)).transpose()
    }

    pub fn cost_if_allowed(self, frame: &Frame) -> Result<i64> {
        let frame = &self.unaimed(frame);
        self.cost_under(&self.terms(frame)?, frame)
    }

    /// The price may not depend on the aim, or a card could be legal at one enemy alone.
    fn unaimed(self, frame: &Frame) -> Frame {
        let seat = frame.seat();
        Frame { me: frame.seat, flags: Flags::NONE, ..frame.at(self.state.first_foe(seat)) }
    }

    fn cost_under(self, terms: &Terms, frame: &Frame) -> Result<i64> {
        let Some(printed) = &self.battle.face(frame.card).cost else {
            let currency = self.battle.abilities.get(usize::from(frame.ability)).map_or(ENERGY, |used| used.currency);
            return Ok(self.number(frame.seat(), currency).max(0));
        };
        let cost = terms.cost.or(self.repriced(frame.card)).map_or_else(|| self.amount(printed, frame), Ok)?;
        Ok((cost + terms.extra_cost).max(0))
    }
}

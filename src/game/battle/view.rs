//! Questions about a fight that change nothing: gauges, costs, modifiers, previews and legal choices.

use super::code::allows;
use super::names::{ENEMIES, Gauge, PILES, Stat, Who};
use super::rules::{Amount, Cost, Effect, MAX_AMOUNT, Modifier, Program, Ratio, Transfer};
use super::spec::Target;
use super::state::{NO_MOVE, Side, each_unit};
use super::{Battle, Card, Choice, Frame, State};
use crate::source::{Error, Place, Result};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub battle: &'a Battle,
    pub state: &'a State,
}

#[cold]
pub fn too_large(place: &Place) -> Error {
    let hint = "cap what grows without bound, as in `min(stacks, 999)`";
    Error::at(place, format!("overflow: a number in the fight is past the limit of {MAX_AMOUNT}"), hint)
}

#[inline(always)]
pub fn bounded(number: i64, place: &Place) -> Result<i64> {
    if number.unsigned_abs() <= MAX_AMOUNT as u64 { Ok(number) } else { Err(too_large(place)) }
}

impl<'a> View<'a> {
    /// The player whose cards a frame is about: the only one, or in a duel the one who acts.
    #[inline(always)]
    pub fn seat(self, frame: &Frame) -> usize {
        if frame.me < self.battle.heroes.len() { frame.me } else { 0 }
    }

    #[inline(always)]
    pub fn side(self, seat: usize) -> &'a Side {
        if seat == self.state.active { &self.state.side } else { &self.state.waiting }
    }

    /// A frame for the player whose turn it is, aimed at the default target.
    #[inline(always)]
    pub fn frame(self) -> Frame {
        Frame::of(self.state.active, self.state.first_foe(self.state.active))
    }

    #[inline(always)]
    pub(super) fn unit(self, who: Who, frame: &Frame) -> usize {
        match who {
            Who::Player => self.seat(frame),
            Who::Me => frame.me,
            Who::Target | Who::EachEnemy => frame.target,
            Who::FirstEnemy => self.state.first_foe(self.seat(frame)),
        }
    }

    #[inline(always)]
    pub(super) fn number(self, unit: usize, index: usize) -> i64 {
        self.state.numbers[unit * self.battle.stride + index]
    }

    #[inline(always)]
    pub(super) fn gauge(self, gauge: Gauge, frame: &Frame) -> Result<i64> {
        Ok(match gauge {
            Gauge::Turn => self.state.turn,
            Gauge::Strength => frame.strength,
            Gauge::Size(0) => self.side(self.seat(frame)).hand.len() as i64,
            Gauge::Unit(Who::Player, Stat::Block) => self.state.units[self.seat(frame)].block,
            Gauge::Incoming if self.state.living == 0b11 => self.shown_damage(1 - self.seat(frame))?,
            _ => return self.rarer_gauge(gauge, frame),
        })
    }

    fn rarer_gauge(self, gauge: Gauge, frame: &Frame) -> Result<i64> {
        let (state, seat) = (self.state, self.seat(frame));
        let side = self.side(seat);
        Ok(match gauge {
            Gauge::Turn => state.turn,
            Gauge::Turns => state.turns,
            Gauge::Fight => state.fight as i64 + 1,
            Gauge::GoesFirst => (seat == 0).into(),
            Gauge::Energy => side.energy,
            Gauge::Incoming => {
                let mut total: i64 = 0;
                for enemy in each_unit(state.living_foes(seat)) {
                    total = total.saturating_add(self.shown_damage(enemy)?);
                }
                total
            }
            Gauge::Played => side.played,
            Gauge::PlayedThisTurn => side.played - side.played_before_turn,
            Gauge::Dealt => state.hp_lost[1 - seat],
            Gauge::HpLost => state.hp_lost[seat],
            Gauge::Ended(outcome) => (state.outcome == Some(outcome.seen_by(seat))).into(),
            Gauge::Strength => frame.strength,
            Gauge::Slot => frame.slot.into(),
            Gauge::Counter(counter) => self.side(frame.owner.into()).counter(frame.card, counter),
            Gauge::EventAmount => frame.amount,
            Gauge::EventHpLost => frame.hp_lost,
            Gauge::EventOwn => (usize::from(frame.owner) == frame.me).into(),
            Gauge::PlayCost => self.cost(frame)?.unwrap_or(0),
            Gauge::PlayDamage | Gauge::PlayBlock => {
                let frame = Frame { strength: self.cost(frame)?.unwrap_or(0), ..*frame };
                let (damage, block) = self.preview(&self.battle.cards[usize::from(frame.card.kind)].program, &frame)?;
                if gauge == Gauge::PlayDamage { damage } else { block }
            }
            Gauge::Size(ENEMIES) => state.living_foes(seat).count_ones().into(),
            Gauge::Size(pile) => side.pile(PILES[pile]).len() as i64,
            Gauge::Unit(who, stat) => {
                let index = self.unit(who, frame);
                // While a fight is set up, a formula may ask for an enemy that is not there yet.
                let Some(unit) = state.units.get(index) else { return Ok(0) };
                match stat {
                    Stat::Hp => unit.hp,
                    Stat::MaxHp => unit.max_hp,
                    Stat::Block => unit.block,
                    Stat::Slot => index.saturating_sub(self.battle.heroes.len()) as i64,
                    Stat::Incoming => self.shown_damage(index)?,
                    Stat::Number(at) => self.number(index, at),
                }
            }
        })
    }

    /// An amount as a player would reckon it, which for a roll is its middle.
    #[inline(always)]
    pub(super) fn amount(self, amount: &Amount, frame: &Frame) -> Result<i64> {
        match amount {
            Amount::Fixed(number) => Ok(*number),
            Amount::Computed(code) => bounded(code.whole(self, frame)?, code.checked.formula.place()),
            Amount::Roll(roll) => self.ends(roll, frame).map(|(low, high)| (low + high).div_euclid(2)),
        }
    }

    pub(super) fn ends(self, (low, high, place): &(Amount, Amount, Place), frame: &Frame) -> Result<(i64, i64)> {
        let (low, high) = (self.amount(low, frame)?, self.amount(high, frame)?);
        if low > high {
            return Err(Error::at(
                place,
                format!("this roll runs from {low} down to {high}"),
                "`from` must be at most `to`",
            ));
        }
        Ok((low, high))
    }

    #[inline]
    pub(super) fn ratio(self, ratio: &Ratio, frame: &Frame) -> Result<(i64, i64)> {
        match ratio {
            Ratio::Fixed(top, bottom) => Ok((*top, *bottom)),
            Ratio::Computed(code) => {
                let number = code.number(self, frame)?.to_fraction().unwrap_or_default();
                number.parts().ok_or_else(|| too_large(code.checked.formula.place()))
            }
        }
    }

    /// What the frame's card costs now, or `None` if no energy would pay for it.
    #[inline]
    pub fn cost(self, frame: &Frame) -> Result<Option<i64>> {
        match &self.battle.cards[usize::from(frame.card.kind)].cost {
            Cost::Fixed(cost) => Ok(Some(*cost)),
            Cost::Unplayable => Ok(None),
            Cost::Varying(cost) => {
                // The price may not depend on the aim, or a card could be legal at one enemy alone.
                let frame = &Frame { target: self.state.first_foe(frame.me), ..*frame };
                if !allows(&cost.condition, self, frame)? {
                    return Ok(None);
                }
                Ok(Some(
                    cost.amount
                        .as_ref()
                        .map_or(Ok(self.state.side.energy), |amount| self.amount(amount, frame))?
                        .max(0),
                ))
            }
        }
    }

    #[inline]
    pub fn can_play(self, frame: &Frame) -> Result<bool> {
        Ok(self.cost(frame)?.is_some_and(|cost| cost <= self.state.side.energy))
    }

    #[inline(always)]
    pub(super) fn attack_damage(self, base: i64, attacker: usize, target: usize) -> Result<i64> {
        let Battle { damage_dealt, damage_taken, .. } = self.battle;
        if damage_dealt.is_empty() && damage_taken.is_empty() {
            return Ok(base.max(0));
        }
        self.modified(base, [(damage_dealt, attacker, target), (damage_taken, target, attacker)])
    }

    #[inline(always)]
    pub(super) fn block_gain(self, base: i64, unit: usize) -> Result<i64> {
        if self.battle.block_gained.is_empty() {
            return Ok(base.max(0));
        }
        self.modified(base, [(&self.battle.block_gained, unit, self.state.first_foe(unit))])
    }

    /// Every `add`, then every `times`, one floor, and at least 0.
    #[inline(always)]
    fn modified<const N: usize>(self, base: i64, sets: [(&[Modifier], usize, usize); N]) -> Result<i64> {
        // Plain modifiers on small numbers need no formula, no wide arithmetic and no check.
        let (mut sum, mut top, mut bottom, mut largest) = (base, 1_i64, 1_i64, base.unsigned_abs());
        for (modifiers, holder, _) in sets {
            for modifier in modifiers {
                let stacks = self.number(holder, modifier.status);
                match modifier.plain {
                    Some([per_stack, by_top, by_bottom]) => {
                        let scaled = |number: i64, by: i64| {
                            number.wrapping_mul(std::hint::select_unpredictable(stacks == 0, 1, by))
                        };
                        (sum, top, bottom) =
                            (sum.wrapping_add(per_stack * stacks), scaled(top, by_top), scaled(bottom, by_bottom));
                        largest |= sum.unsigned_abs() | stacks.unsigned_abs() | (top | bottom) as u64;
                    }
                    None => largest |= u64::from(stacks != 0) << 16,
                }
            }
        }
        match (sum.max(0) as u32).wrapping_mul(top as u32).checked_div(bottom as u32) {
            Some(modified) if largest < 1 << 16 => Ok(modified.into()),
            _ => self.modified_in_full(base, sets),
        }
    }

    #[inline(never)]
    fn modified_in_full<const N: usize>(self, base: i64, sets: [(&[Modifier], usize, usize); N]) -> Result<i64> {
        let (mut sum, mut top, mut bottom) = (base, 1_i128, 1_i128);
        for (modifiers, holder, other) in sets {
            for modifier in modifiers {
                let stacks = self.number(holder, modifier.status);
                if stacks == 0 {
                    continue;
                }
                let frame = &Frame { strength: stacks, ..Frame::of(holder, other) };
                if !allows(&modifier.condition, self, frame)? {
                    continue;
                }
                if let Some(add) = &modifier.add {
                    sum += self.amount(add, frame)?;
                }
                if let Some(times) = &modifier.times {
                    let (a, b) = self.ratio(times, frame)?;
                    let product = top.checked_mul(a.into()).zip(bottom.checked_mul(b.into()));
                    (top, bottom) = product.ok_or_else(|| too_large(&self.battle.statuses[modifier.status].place))?;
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

    #[inline]
    pub(super) fn shown_damage(self, enemy: usize) -> Result<i64> {
        let unit = &self.state.units[enemy];
        if unit.intent == NO_MOVE {
            return Ok(0);
        }
        let program = &self.battle.kinds[usize::from(unit.kind)].moves[usize::from(unit.intent)].program;
        match program.plain {
            Some(plain) => plain.damage.map_or(Ok(0), |damage| self.attack_damage(damage, enemy, 0)),
            None => Ok(self.preview(program, &Frame::of(enemy, 0))?.0),
        }
    }

    /// The units that a step could reach. A random target is one of these.
    #[inline]
    pub(super) fn candidates(self, target: Target, frame: &Frame) -> u32 {
        let (living, foes) = (self.state.living, self.state.living_foes(frame.me));
        match target {
            Target::Chosen => living & 1 << frame.target,
            Target::Oneself => 1 << frame.me,
            Target::All | Target::Random => foes,
            Target::Allies | Target::RandomAlly => living & !foes,
        }
    }

    /// The damage to foes and the block for oneself that a program shows, as things stand now.
    fn preview(self, program: &Program, frame: &Frame) -> Result<(i64, i64)> {
        if let Some(plain) = program.plain {
            let reaches = self.state.living_foes(frame.me) >> frame.target & 1 == 1;
            let damage = plain.damage.filter(|_| reaches).map(|base| self.attack_damage(base, frame.me, frame.target));
            let block = plain.block.map(|base| self.block_gain(base, frame.me));
            return Ok((damage.unwrap_or(Ok(0))?, block.unwrap_or(Ok(0))?));
        }
        let (mut damage, mut block, mut next) = (0_i64, 0_i64, 0);
        while let Some(step) = program.steps.get(next) {
            if step.chance.is_some() || !allows(&step.condition, self, frame)? {
                next = step.end;
                continue;
            }
            next += 1;
            let repeats = step.repeat.as_ref().map_or(Ok(1), |repeat| self.amount(repeat, frame))?.max(0);
            let targets = self.candidates(step.target, frame);
            let reached = if step.target == Target::Random { 1 } else { usize::MAX };
            for (effect, aimed) in &step.effects {
                if let (Effect::Block(amount), true) = (effect, !aimed || targets >> frame.me & 1 == 1) {
                    block = block.saturating_add(
                        self.block_gain(self.amount(amount, frame)?, frame.me)?.saturating_mul(repeats),
                    );
                }
                for target in each_unit(targets & self.state.living_foes(frame.me)).take(reached) {
                    let frame = &Frame { target, ..*frame };
                    let once = match effect {
                        Effect::Attack { damage, hits } => {
                            let each = self.attack_damage(self.amount(damage, frame)?, frame.me, target)?;
                            each.saturating_mul(self.amount(hits, frame)?.max(0))
                        }
                        Effect::Damage(amount) => self.amount(amount, frame)?.max(0),
                        _ => break,
                    };
                    damage = damage.saturating_add(once.saturating_mul(repeats));
                }
            }
        }
        Ok((damage, block))
    }

    /// Visits the slot and the card of each one that a transfer may move.
    pub(super) fn movable(self, transfer: &Transfer, mut visit: impl FnMut(usize, Card)) -> Result<()> {
        for (slot, &card) in self.state.side.pile(transfer.from).iter().enumerate() {
            if allows(&transfer.condition, self, &self.frame().with_card(card, slot))? {
                visit(slot, card);
            }
        }
        Ok(())
    }

    /// Visits the cards that the policy is asked to pick from, if it is asked.
    pub fn asked(self, visit: impl FnMut(usize, Card)) -> Result<()> {
        self.state.side.asks.first().map_or(Ok(()), |ask| self.movable(&self.battle.transfers[ask.transfer], visit))
    }

    /// The pile that the policy is asked to pick from.
    pub fn asked_pile(self) -> &'a [Card] {
        let side = &self.state.side;
        side.asks.first().map_or(&side.hand, |ask| side.pile(self.battle.transfers[ask.transfer].from))
    }

    /// The foes that a card may be played at, from left to right.
    #[inline]
    pub fn targets(self, card: Card) -> impl Iterator<Item = usize> {
        let aimed = self.battle.cards[usize::from(card.kind)].aimed;
        each_unit(self.state.living_foes(self.state.active)).take(if aimed { usize::MAX } else { 1 })
    }

    /// Visits every legal choice. Ending the turn comes last.
    pub fn choices(self, mut visit: impl FnMut(Choice)) -> Result<()> {
        if !self.state.side.asks.is_empty() {
            return self.asked(|slot, _| visit(Choice::Card { slot, target: 0 }));
        }
        for (slot, &card) in self.state.side.hand.iter().enumerate() {
            if self.can_play(&self.frame().with_card(card, slot))? {
                self.targets(card).for_each(|target| visit(Choice::Card { slot, target }));
            }
        }
        visit(Choice::EndTurn);
        Ok(())
    }
}

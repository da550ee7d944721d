//! What each effect does to a unit or a card.

use super::changes::Stages;
use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{Card, EXHAUST, NO_MOVE, NO_ZONE, Pc, Quantity, bit};
use crate::game::battle::rules::{Effect, Op, Role};
use crate::game::battle::state::{ChangeKind, Flags, Frame, Work};
use crate::game::battle::view::bounded;

impl<'a> Play<'a> {
    #[inline(always)]
    fn effect(&self, op: Pc) -> &'a Effect {
        let Op::Affect(effect, _) = &self.battle.ops[op as usize] else { unreachable!("it is an effect's op") };
        effect
    }

    #[inline(never)]
    pub(super) fn affect_each(&mut self, op: Pc, mut units: u32, frame: &Frame) -> Flow {
        while let Some(unit) = self.state.take_leftmost(&mut units) {
            if unit == frame.me() || self.state.is_alive(unit) {
                let flow = self.affect(op, self.effect(op), unit, &frame.at(unit));
                self.or_later(flow, || (Work::Affect(op, units), *frame))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn affect(&mut self, op: Pc, effect: &Effect, unit: usize, frame: &Frame) -> Flow {
        match effect {
            Effect::Attack { damage, hits } => {
                // What is not rolled is reckoned once, so that one hit does not change the next.
                let (base, hits) = (self.roll(damage, frame)?, self.roll(hits, frame)?);
                if hits <= 0 || !self.state.is_alive(unit) || !self.can_act(frame) {
                    return Ok(());
                }
                let flow = self.hit(base, frame);
                self.or_later(flow, || (Work::Repeat { op, left: hits - 1, base }, *frame))?;
                if hits > 1 { self.repeat_effect(op, hits - 1, base, frame) } else { Ok(()) }
            }
            Effect::Block(amount) => {
                let base = self.roll(amount, frame)?;
                let is_plain = frame.flags.has(Flags::IN_TRIGGER);
                self.give_block(
                    unit,
                    if is_plain { base.max(0) } else { self.view().block_gain(base, frame.this, unit)? },
                    frame,
                )
            }
            Effect::Gain(Quantity::Number(number), amount) => {
                let change = self.roll(amount, frame)?;
                self.spare(unit, *number, change, frame);
                self.give(unit, *number, change, frame)
            }
            Effect::Draw(count) => {
                let count = self.roll(count, frame)?;
                self.draw(count, frame)
            }
            _ => self.affect_rarely(op, effect, unit, frame),
        }
    }

    /// What a card gives for "your next card" does not end with that card.
    #[inline(always)]
    fn spare(&mut self, unit: usize, number: usize, change: i64, frame: &Frame) {
        let Some(at) = self.battle.numbers[number].spared else { return };
        let is_from_card = frame.flags.has(Flags::PLAYED) && !frame.flags.has(Flags::IN_TRIGGER);
        if is_from_card && self.state.now.owned[frame.seat()] & bit(unit) != 0 {
            self.write_number(unit, at, self.view().number(unit, at) + change.max(0));
        }
    }

    #[inline(never)]
    fn hit(&mut self, base: i64, frame: &Frame) -> Flow {
        let (damage, how) = match frame.flags.has(Flags::IN_TRIGGER) {
            true => (base.max(0), Flags::NONE),
            false => (self.view().attack_damage(base, frame.this, frame.me(), frame.target())?, Flags::ATTACK),
        };
        self.harm(frame.target(), damage, how, frame)
    }

    /// The later hits of an attack, or each card that is created or played again.
    pub(super) fn repeat_effect(&mut self, op: Pc, mut left: i64, mut base: i64, frame: &Frame) -> Flow {
        while left > 0 {
            left -= 1;
            let flow = match self.effect(op) {
                Effect::Attack { .. } if !self.state.is_alive(frame.target()) || !self.can_act(frame) => break,
                Effect::Attack { damage, .. } => {
                    self.spend_step()?;
                    base = if damage.is_random() { self.roll(damage, frame)? } else { base };
                    self.hit(base, frame)
                }
                Effect::Create { zone, spot, kind, .. } => {
                    let card = self.mint(*kind, frame.seat())?;
                    self.do_to_card(ChangeKind::Create(*spot), *zone, &Frame { card, ..*frame })
                }
                Effect::Spawn { kind, hp, stand, .. } => {
                    self.spend_step()?;
                    let hp = hp.as_ref().map(|hp| self.roll(hp, frame)).transpose()?;
                    self.spawn(*kind, hp, *stand, frame)
                }
                _ => self.play_again(frame),
            };
            self.or_later(flow, || (Work::Repeat { op, left, base }, *frame))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn affect_rarely(&mut self, op: Pc, effect: &Effect, unit: usize, frame: &Frame) -> Flow {
        match effect {
            Effect::Damage(amount) | Effect::LoseHp(amount) => {
                let damage = self.roll(amount, frame)?.max(0);
                self.harm(
                    unit,
                    damage,
                    if let Effect::LoseHp(_) = effect { Flags::DIRECT } else { Flags::NONE },
                    frame,
                )?;
            }
            Effect::Heal(amount) => {
                let amount = self.roll(amount, frame)?;
                self.heal_in_stages(Stages::of(ChangeKind::Heal), &mut frame.doing(unit, amount))?;
            }
            Effect::Gain(quantity, amount) => {
                let change = self.roll(amount, frame)?;
                self.adjust(unit, *quantity, change, frame)?;
            }
            Effect::Set(quantity, amount) => {
                let value = self.roll(amount, frame)?;
                self.set(unit, *quantity, value, frame)?;
            }
            Effect::RemoveAll => {
                let rules = self.battle.names.rules_text();
                self.each_held_number(|this, number| {
                    let is_status = this.battle.numbers.get(number).is_some_and(|kind| kind.role != Role::Resource);
                    if is_status && Some(number) != rules {
                        this.set_number(unit, number, 0, frame);
                    }
                });
            }
            Effect::Create { count, .. } | Effect::Spawn { count, .. } | Effect::Replay(count) => {
                let count = self.roll(count, frame)?;
                self.repeat_effect(op, count, 0, frame)?;
            }
            Effect::Call(body) => self.run(*body, &mut { *frame })?,
            Effect::Intent(by_kind) => {
                let enemy = &mut self.state.units[unit];
                let intent = by_kind.get(usize::from(enemy.kind)).copied().flatten().filter(|_| !enemy.card.is_card());
                if intent.unwrap_or(NO_MOVE) != NO_MOVE && intent != Some(enemy.intent) {
                    enemy.intent = intent.unwrap_or(NO_MOVE);
                    self.state.now.unpicked &= !bit(unit);
                    self.see(Happening::Shows(unit));
                }
            }
            Effect::Rethink => self.rethink(unit)?,
            Effect::Flee => self.flee(unit, frame)?,
            _ if frame.card.id == Card::NONE.id => {}
            Effect::Count(counter, amount) => {
                let total = self.view().card_number(frame.card, *counter) + self.roll(amount, frame)?;
                self.set_card_number(frame.card, *counter, bounded(total, &self.battle.place)?);
            }
            Effect::Reprice { amount, is_change, this_turn } => {
                let amount = self.roll(amount, frame)?;
                self.reprice(frame, amount, *is_change, *this_turn)?;
            }
            Effect::Move(to) => {
                let kind = if to.zone == EXHAUST { ChangeKind::Exhaust } else { ChangeKind::Move(to.spot) };
                self.send(kind, *to, frame)?
            }
            Effect::Place(to) => self.send(ChangeKind::Create(to.spot), *to, frame)?,
            Effect::Look => self.look(frame),
            Effect::Transform(into) => self.transform(*into, frame)?,
            Effect::Play(to) => self.play_picked(&Frame { to: to.map_or(NO_ZONE, |zone| zone as u8), ..*frame })?,
            Effect::Attack { .. } | Effect::Block(_) | Effect::Draw(_) => {}
        }
        Ok(())
    }
}

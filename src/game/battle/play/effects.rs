//! Running the program of a card, a move or a trigger.

use super::super::code::allows;
use super::super::rules::{Effect, Plain, Program, Step};
use super::super::spec::Target;
use super::super::state::{Progress, each_unit};
use super::super::view::bounded;
use super::super::{Frame, Sight, Watcher};
use super::{Flow, Play};
use crate::game::Chance;

impl<C: Chance, W: Watcher, const BARE: bool> Play<'_, C, W, BARE> {
    #[inline(always)]
    pub(super) fn run_plain(&mut self, plain: &Plain, me: usize, target: usize) -> Flow {
        if let (Some(damage), true) = (plain.damage, BARE || self.state.is_alive(target)) {
            self.attack(damage, me, target)?;
        }
        if let (Some(block), true) = (plain.block, BARE || self.state.is_alive(me)) {
            self.add_block(me, if BARE { block.max(0) } else { self.view().block_gain(block, me)? })?;
        }
        if let (Some((status, change, aimed)), false) = (plain.stacks, BARE) {
            let unit = if aimed { target } else { me };
            if self.state.is_alive(me) && self.state.is_alive(unit) {
                self.add_stacks(unit, status, change, me)?;
            }
        }
        Ok(())
    }

    /// Says whether it ran to its end. If it `may_pause`, it stops short when the policy has cards to pick.
    pub(super) fn run(&mut self, program: &Program, at: &mut Progress, may_pause: bool) -> Flow<bool> {
        while let Some(step) = program.steps.get(at.step) {
            if at.repeats == 0 {
                if !self.happens(step, &at.frame)? {
                    at.step = step.end;
                    continue;
                }
                at.repeats = step.repeat.as_ref().map_or(Ok(1), |repeat| self.roll(repeat, &at.frame))?.max(0);
            }
            if at.repeats > 0 {
                at.repeats -= 1;
                if at.repeats > 0 {
                    self.spend_step()?;
                }
                self.run_step(step, at)?;
            }
            at.step += usize::from(at.repeats == 0);
            if may_pause && !self.state.side.asks.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn happens(&mut self, step: &Step, frame: &Frame) -> Flow<bool> {
        if !allows(&step.condition, self.view(), frame)? {
            return Ok(false);
        }
        let Some(chance) = &step.chance else { return Ok(true) };
        let (top, bottom) = self.view().ratio(chance, frame)?;
        Ok(self.chance.weighted(self.source(frame), &[top.clamp(0, bottom) as u64, bottom as u64]) == 0)
    }

    /// A unit that has died does no more, except in its own triggers.
    #[inline(always)]
    fn can_act(&self, frame: &Frame) -> bool {
        frame.in_trigger || self.state.is_alive(frame.me)
    }

    #[inline(always)]
    fn run_step(&mut self, step: &Step, at: &mut Progress) -> Flow {
        let mut targets = self.view().candidates(step.target, &at.frame);
        if matches!(step.target, Target::Random | Target::RandomAlly) && targets.count_ones() > 1 {
            let pick = self.chance.below(self.source(&at.frame), targets.count_ones().into());
            targets = each_unit(targets).nth(pick as usize).map_or(0, |unit| 1 << unit);
        }
        for (effect, aimed) in &step.effects {
            if !self.can_act(&at.frame) {
                break;
            }
            match effect {
                Effect::Cancel => at.cancelled = true,
                Effect::ExhaustThis => at.exhausts = true,
                _ if !aimed => self.affect(effect, at.frame.me, &at.frame)?,
                _ => {
                    for target in each_unit(targets) {
                        if target == at.frame.me || self.state.is_alive(target) {
                            self.affect(effect, target, &Frame { target, ..at.frame })?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn affect(&mut self, effect: &Effect, unit: usize, frame: &Frame) -> Flow {
        match effect {
            Effect::Attack { damage, hits } => {
                // What is not rolled is reckoned once, so that one hit does not change the next.
                let rolled = matches!(damage, super::Amount::Roll(_));
                let mut base = self.roll(damage, frame)?;
                for hit in 0..self.roll(hits, frame)? {
                    if !self.state.is_alive(unit) || !self.can_act(frame) {
                        break;
                    }
                    if hit > 0 {
                        self.spend_step()?;
                        base = if rolled { self.roll(damage, frame)? } else { base };
                    }
                    if frame.in_trigger {
                        self.hurt(unit, base.max(0), true, frame.me)?;
                    } else {
                        self.attack(base, frame.me, unit)?;
                    }
                }
            }
            Effect::Block(amount) => {
                let base = self.roll(amount, frame)?;
                self.add_block(unit, if frame.in_trigger { base.max(0) } else { self.view().block_gain(base, unit)? })?;
            }
            Effect::Status(status, amount) => {
                let change = self.roll(amount, frame)?;
                self.add_stacks(unit, *status, change, frame.me)?;
            }
            _ => self.affect_rarely(effect, unit, frame)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn affect_rarely(&mut self, effect: &Effect, unit: usize, frame: &Frame) -> Flow {
        match effect {
            Effect::Damage(amount) | Effect::LoseHp(amount) => {
                let damage = self.roll(amount, frame)?.max(0);
                self.hurt(unit, damage, matches!(effect, Effect::Damage(_)), frame.me)?;
            }
            Effect::Heal(amount) => {
                let amount = self.roll(amount, frame)?;
                self.heal(unit, amount);
            }
            Effect::Remove(status) => self.set_stacks(unit, *status, 0),
            Effect::Spawn(kind, count) => {
                for _ in 0..self.roll(count, frame)? {
                    self.spend_step()?;
                    self.spawn(*kind, None)?;
                }
            }
            Effect::Count(_, amount)
            | Effect::Create(_, _, amount)
            | Effect::Draw(amount)
            | Effect::Energy(amount)
            | Effect::Transfer(_, amount) => {
                let amount = self.roll(amount, frame)?;
                // In a duel, a trigger may touch the cards of the player who is waiting.
                let waiting = self.view().seat(frame) != self.state.active;
                if waiting {
                    self.swap_seats();
                }
                let flow = self.affect_cards(effect, amount, frame);
                if waiting {
                    self.swap_seats();
                }
                flow?;
            }
            Effect::Cancel | Effect::ExhaustThis | Effect::Attack { .. } | Effect::Block(_) | Effect::Status(..) => {}
        }
        Ok(())
    }

    fn affect_cards(&mut self, effect: &Effect, amount: i64, frame: &Frame) -> Flow {
        let side = &mut self.state.side;
        match *effect {
            Effect::Count(counter, _) => {
                let total = bounded(side.counter(frame.card, counter) + amount, &self.battle.place)?;
                side.counters.retain(|entry| (entry.0, entry.1) != (frame.card, counter));
                side.counters.push((frame.card, counter, total));
            }
            Effect::Create(pile, kind, _) => (0..amount).try_for_each(|_| self.create(kind, pile))?,
            Effect::Transfer(transfer, _) => self.begin_transfer(transfer, amount)?,
            Effect::Energy(_) => {
                side.energy = bounded((side.energy + amount).max(0), &self.battle.place)?;
                self.see(Sight::Energy(amount));
            }
            _ => self.draw(amount),
        }
        Ok(())
    }
}

//! What happens to a unit: appearing, harm, block, statuses, and the triggers that these fire.

use super::super::rules::{MAX_TRIGGER_DEPTH, MAX_UNITS};
use super::super::spec::Event;
use super::super::state::{NO_MOVE, Progress, Unit, each_unit};
use super::super::view::bounded;
use super::super::{Frame, Outcome, Sight, Watcher};
use super::{Flow, Play};
use crate::game::{Chance, Source};

impl<C: Chance, W: Watcher, const BARE: bool> Play<'_, C, W, BARE> {
    /// `carried` is the same unit at the end of the last fight.
    #[inline]
    pub(super) fn spawn(&mut self, mut kind: usize, carried: Option<Unit>) -> Flow {
        let battle = self.battle;
        while let options @ [_, ..] = &battle.kinds[kind].one_of[..] {
            kind = options[self.chance.below(Source::Enemies, options.len() as u64) as usize];
        }
        let blank = Unit { hp: 0, max_hp: 0, block: 0, history: 0, kind: kind as u16, intent: NO_MOVE };
        let mut unit = self.state.units.len();
        if unit < MAX_UNITS {
            self.state.units.push(blank);
            self.state.numbers.resize((unit + 1) * battle.stride, 0);
        } else {
            // A full table reuses the place of a dead enemy, if there is one.
            let Some(free) = each_unit(!self.state.living & !1).next() else { return Ok(()) };
            unit = free;
            self.state.units[unit] = blank;
            self.state.numbers[unit * battle.stride..][..battle.stride].fill(0);
        }
        let (kind, frame) = (&battle.kinds[kind], &Frame::of(unit, 0));
        for (at, amount) in &kind.numbers {
            self.state.numbers[unit * battle.stride + at] = self.roll(amount, frame)?;
        }
        let (hp, max_hp) = match carried {
            Some(carried) => (carried.hp, carried.max_hp),
            None => {
                let hp = self.roll(&kind.hp, frame)?.max(1);
                (hp, kind.max_hp.as_ref().map_or(Ok(hp), |max_hp| self.roll(max_hp, frame))?.max(hp))
            }
        };
        (self.state.units[unit].hp, self.state.units[unit].max_hp) = (hp, max_hp);
        self.state.units[unit].block = self.roll(&kind.block, frame)?.max(0);
        self.state.living |= 1 << unit;
        self.see(Sight::Appeared(unit));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn attack(&mut self, base: i64, attacker: usize, target: usize) -> Flow {
        let damage = if BARE { base.max(0) } else { self.view().attack_damage(base, attacker, target)? };
        let hp_lost = self.hurt(target, damage, true, attacker)?;
        self.fire(Event::Attacked, self.state.living & 1 << target, || Frame {
            amount: damage,
            hp_lost,
            ..Frame::of(attacker, attacker)
        })
    }

    /// Gives the HP that the unit lost.
    #[inline(always)]
    pub(super) fn hurt(&mut self, unit: usize, damage: i64, blockable: bool, by: usize) -> Flow<i64> {
        let victim = &mut self.state.units[unit];
        let blocked = if blockable { damage.min(victim.block) } else { 0 };
        let lost = (damage - blocked).min(victim.hp);
        victim.block -= blocked;
        victim.hp -= lost;
        let dying = victim.hp == 0;
        let total = &mut self.state.hp_lost[usize::from(unit != 0)];
        *total = total.saturating_add(lost);
        self.see(Sight::Hurt { unit, blocked, lost });
        let frame = || Frame { amount: damage, hp_lost: lost, ..Frame::of(by, by) };
        if dying {
            self.die(unit, &frame())?;
        } else if (self.is_hooked(Event::HpLost) || self.is_hooked(Event::HpThreshold)) && lost > 0 {
            let hp = self.state.units[unit].hp;
            self.fire(Event::HpLost, 1 << unit, frame)?;
            self.cross_thresholds(unit, hp, &frame())?;
        }
        Ok(lost)
    }

    fn cross_thresholds(&mut self, unit: usize, hp: i64, frame: &Frame) -> Flow {
        let hooks = &self.battle.hooks[Event::HpThreshold as usize];
        for (index, (status, _)) in hooks.triggers.iter().enumerate() {
            let (strength, threshold) = (self.view().number(unit, *status), &self.battle.statuses[*status].threshold);
            let (Some(threshold), true) = (threshold, strength != 0 && self.state.is_alive(unit)) else { continue };
            let line = self.view().amount(threshold, &Frame { strength, ..Frame::of(unit, frame.me) })?;
            if hp <= line && hp + frame.hp_lost > line {
                self.trigger(Event::HpThreshold, index, unit, frame)?;
                if hooks.decays.contains(status) {
                    self.decay(unit, *status);
                }
            }
        }
        Ok(())
    }

    fn die(&mut self, unit: usize, frame: &Frame) -> Flow {
        if !self.state.is_alive(unit) {
            return Ok(());
        }
        self.state.living &= !(1 << unit);
        // A death trigger may heal its holder, or bring in other enemies.
        self.fire(Event::Death, 1 << unit, || *frame)?;
        if self.state.units[unit].hp > 0 {
            self.state.living |= 1 << unit;
            return Ok(());
        }
        self.see(Sight::Died(unit));
        match unit {
            0 => Err(self.finish(Outcome::Lost)),
            _ if self.state.living_foes(0) == 0 => Err(self.finish(Outcome::Won)),
            _ => Ok(()),
        }
    }

    pub(super) fn heal(&mut self, unit: usize, amount: i64) {
        let patient = &mut self.state.units[unit];
        let amount = amount.min(patient.max_hp - patient.hp).max(0);
        patient.hp += amount;
        self.see(Sight::Healed { unit, amount });
    }

    #[inline(always)]
    pub(super) fn add_block(&mut self, unit: usize, amount: i64) -> Flow {
        let block = &mut self.state.units[unit].block;
        *block = bounded(*block + amount, &self.battle.place)?;
        self.see(Sight::Blocked { unit, amount });
        Ok(())
    }

    pub(super) fn add_stacks(&mut self, unit: usize, status: usize, change: i64, giver: usize) -> Flow {
        let kind = &self.battle.statuses[status];
        if kind.debuff && change > 0 && self.is_hooked(Event::DebuffIncoming) {
            let frame = Frame { amount: change, status: status as u16, ..Frame::of(giver, giver) };
            if self.run_hooks(Event::DebuffIncoming, 1 << unit, &frame)? {
                return Ok(());
            }
        }
        let before = self.view().number(unit, status);
        // A debuff can be used up, but never owed.
        let after = bounded(before + change, &kind.place)?.max(if kind.debuff { 0 } else { i64::MIN });
        if let (Some(at), 0) = (kind.grace, before) {
            self.state.numbers[unit * self.battle.stride + at] =
                (unit == 0 && giver >= self.battle.heroes.len()).into();
        }
        self.set_stacks(unit, status, after);
        Ok(())
    }

    #[inline]
    pub(super) fn set_stacks(&mut self, unit: usize, status: usize, stacks: i64) {
        let change = stacks - std::mem::replace(&mut self.state.numbers[unit * self.battle.stride + status], stacks);
        if change != 0 {
            self.see(Sight::Stacks { unit, status, change });
        }
    }

    #[inline]
    fn decay(&mut self, unit: usize, status: usize) {
        let stacks = self.view().number(unit, status);
        let grace =
            self.battle.statuses[status].grace.map(|at| &mut self.state.numbers[unit * self.battle.stride + at]);
        if grace.is_none_or(|grace| std::mem::take(grace) == 0) {
            self.set_stacks(unit, status, stacks - stacks.signum());
        }
    }

    /// Fires an event for some units. The frame's `me` is whoever caused it.
    #[inline(always)]
    pub(super) fn fire(&mut self, event: Event, holders: u32, cause: impl FnOnce() -> Frame) -> Flow {
        if !self.is_hooked(event) {
            return Ok(());
        }
        if self.battle.hooks[event as usize].triggers.is_empty() {
            self.run_decays(event, holders);
        } else {
            self.run_hooks(event, holders, &cause())?;
        }
        Ok(())
    }

    /// Runs every trigger and then every decay, and says whether a trigger cancelled the event.
    fn run_hooks(&mut self, event: Event, holders: u32, cause: &Frame) -> Flow<bool> {
        let hooks = &self.battle.hooks[event as usize];
        let mut cancelled = false;
        for unit in each_unit(holders) {
            for (index, (status, _)) in hooks.triggers.iter().enumerate() {
                let awake = event == Event::Death || self.state.is_alive(unit);
                if awake && !cancelled && self.view().number(unit, *status) != 0 {
                    cancelled = self.trigger(event, index, unit, cause)?;
                }
            }
        }
        self.run_decays(event, holders);
        Ok(cancelled)
    }

    #[inline]
    fn run_decays(&mut self, event: Event, holders: u32) {
        for unit in each_unit(holders) {
            self.battle.hooks[event as usize].decays.iter().for_each(|&status| self.decay(unit, status));
        }
    }

    fn trigger(&mut self, event: Event, index: usize, holder: usize, cause: &Frame) -> Flow<bool> {
        let (status, program) = &self.battle.hooks[event as usize].triggers[index];
        self.spend_step()?;
        if self.trigger_depth == MAX_TRIGGER_DEPTH {
            return Err(self.finish(Outcome::Endless));
        }
        let caused_by_foe = self.state.living_foes(holder) >> cause.me & 1 == 1;
        let mut progress = Progress::new(Frame {
            me: holder,
            target: if caused_by_foe { cause.me } else { self.state.first_foe(holder) },
            status: if event == Event::DebuffIncoming { cause.status } else { *status as u16 },
            strength: self.view().number(holder, *status),
            in_trigger: true,
            ..*cause
        });
        if let Some(first) = program.steps.first().filter(|first| first.end == program.steps.len())
            && !super::super::code::allows(&first.condition, self.view(), &progress.frame)?
        {
            return Ok(false);
        }
        self.see(Sight::Triggered { unit: holder, status: *status });
        self.trigger_depth += 1;
        let flow = self.run(program, &mut progress, false);
        self.trigger_depth -= 1;
        flow.map(|_| progress.cancelled)
    }
}

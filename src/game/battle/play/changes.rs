//! Each change to the table goes in beats: the triggers before it, the change itself, and the triggers after.
//! While nothing listens, only the change is made.

use super::{Flow, Play};
use super::{Happening, Watcher};
use crate::game::Chance;
use crate::game::battle::pieces::{BLOCK_EVENTS, GAIN_EVENTS, HARM_EVENTS};
use crate::game::battle::pieces::{Hook, Quantity, Tally, bit};
use crate::game::battle::spec::{Deaths, Event};
use crate::game::battle::state::{Deed, DeedKind, Flags, Frame, NO_LOCALS, Work};

#[derive(Clone, Copy)]
enum Beat {
    /// `Heed` comes next.
    Before(Hook),
    Heed,
    On(Event),
    Absorb,
    Change,
    /// After harm: a unit at 0 HP dies.
    Succumb,
    /// After a death's triggers.
    Bury,
    /// Before a draw.
    Reshuffle,
}

use Beat::{Absorb, Bury, Change, Heed, On, Reshuffle, Succumb};

const fn before(event: Event) -> Beat {
    Beat::Before(Hook::before(event))
}

#[rustfmt::skip]
const fn beats(kind: DeedKind) -> &'static [Beat] {
    use Event::*;
    match kind {
        DeedKind::Harm => const { &[
            before(Attacked), Heed, before(Damaged), Heed, Absorb, before(HpLost), Heed, Change,
            On(Damaged), Succumb, On(HpLost), On(HpThreshold), On(Attacked),
        ] },
        DeedKind::Heal => const { &[before(Healed), Heed, Change, On(Healed)] },
        DeedKind::Block => const { &[before(BlockGained), Heed, Change, On(BlockGained)] },
        DeedKind::Gain => const { &[Beat::Before(Hook::on(DebuffIncoming)), Heed, before(Gained), Heed, Change, On(Gained)] },
        DeedKind::Death => const { &[before(Death), Heed, Change, On(Death), Bury] },
        DeedKind::Draw => const { &[before(CardDrawn), Heed, Reshuffle, Change, On(CardDrawn)] },
        DeedKind::Move(_) => const { &[before(CardMoved), Heed, Change, On(CardMoved), On(Appeared)] },
        DeedKind::Exhaust => const { &[before(CardExhausted), Heed, Change, On(CardExhausted)] },
        DeedKind::Create(_) => const { &[before(CardCreated), Heed, Change, On(CardCreated), On(Appeared)] },
    }
}

impl<C: Chance + ?Sized, W: Watcher + ?Sized> Play<'_, C, W> {
    /// `how` says whether it is an attack, or passes block.
    #[inline(always)]
    pub(super) fn harm(&mut self, unit: usize, damage: i64, how: Flags, by: &Frame) -> Flow {
        if self.state.listens_for(HARM_EVENTS) && self.is_harm_heeded(unit) {
            return self.begin(DeedKind::Harm, Frame { flags: how, ..by.doing(unit, damage) });
        }
        let blocked = if how.has(Flags::DIRECT) { 0 } else { self.absorb(unit, damage) };
        let hp_lost = self.lose_hp(unit, damage - blocked, blocked, by);
        if self.state.units[unit].hp > 0 {
            return Ok(());
        }
        self.succumb(&Frame { hp_lost, flags: how, ..by.doing(unit, damage) })
    }

    #[inline]
    fn is_harm_heeded(&self, unit: usize) -> bool {
        let heeds = |&(number, is_wide): &(usize, bool)| {
            self.state.holders[number] & if is_wide { u32::MAX } else { bit(unit) } != 0
        };
        self.battle.always_listening & HARM_EVENTS != 0 || self.battle.harm_listeners.iter().any(heeds)
    }

    #[inline(always)]
    pub(super) fn give_block(&mut self, unit: usize, amount: i64, by: &Frame) -> Flow {
        if self.state.listens_for(BLOCK_EVENTS) {
            return self.begin(DeedKind::Block, by.doing(unit, amount));
        }
        self.add_block(unit, amount, by.source)
    }

    #[inline(always)]
    pub(super) fn give(&mut self, unit: usize, number: usize, change: i64, by: &Frame) -> Flow {
        // A status may listen for its own coming.
        if self.state.listens_for(GAIN_EVENTS) || self.battle.numbers[number].hooks & GAIN_EVENTS != 0 {
            return self.begin(DeedKind::Gain, Frame { number: number as u16, ..by.doing(unit, change) });
        }
        self.add_to_number(unit, number, change, by)
    }

    /// In its frame `me` causes it and `target` is whom it is about.
    #[inline(never)]
    pub(super) fn begin(&mut self, kind: DeedKind, frame: Frame) -> Flow {
        self.carry_out(Deed { kind, beat: 0, blocked: 0 }, frame)
    }

    pub(super) fn carry_out(&mut self, mut deed: Deed, mut frame: Frame) -> Flow {
        let beats = beats(deed.kind);
        while let Some(&beat) = beats.get(usize::from(deed.beat)) {
            deed.beat += 1;
            let flow = match beat {
                Beat::Before(hook) if self.state.listens_for(hook.bit()) && self.is_due(hook, &frame) => {
                    let reply = self.open_reply(frame.amount);
                    self.fire_about(hook, &Frame { reply, ..frame })
                }
                Beat::Before(_) => {
                    deed.beat += 1;
                    continue;
                }
                Heed => {
                    match (self.close_reply(), deed.kind, beats.get(usize::from(deed.beat))) {
                        (Some(amount), DeedKind::Gain, _) => frame.amount = amount,
                        (Some(amount), ..) => frame.amount = amount.max(0),
                        // With no HP lost, the blow has still landed.
                        (None, DeedKind::Harm, Some(Change)) => frame.amount = 0,
                        (None, DeedKind::Death, _) => {
                            return self.set(frame.target(), Quantity::Hp, 1, &frame);
                        }
                        (None, DeedKind::Create(_), _) => return self.discard_unborn(&frame),
                        (None, ..) => return Ok(()),
                    }
                    continue;
                }
                On(event) if self.state.listens_for(Hook::on(event).bit()) && self.is_due(Hook::on(event), &frame) => {
                    self.fire_about(Hook::on(event), &frame)
                }
                On(_) => continue,
                Absorb if frame.flags.has(Flags::DIRECT) => continue,
                Absorb => {
                    deed.blocked = self.absorb(frame.target(), frame.amount);
                    frame.amount -= deed.blocked;
                    continue;
                }
                Change => match self.change(&deed, &mut frame) {
                    Ok(true) => continue,
                    ended => return ended.map(drop),
                },
                Succumb if self.state.units[frame.target()].hp > 0 => continue,
                Succumb => {
                    // Losing HP is an event only for one who survives it.
                    deed.beat += 2;
                    self.succumb(&frame)
                }
                Bury => self.bury(&frame),
                Reshuffle => self.refill_for_draw(&frame),
            };
            self.or_later(flow, || (Work::Deed(deed), frame))?;
        }
        Ok(())
    }

    fn is_due(&self, hook: Hook, frame: &Frame) -> bool {
        match Event::ALL[hook.event()] {
            Event::Attacked => frame.flags.has(Flags::ATTACK) && self.state.is_alive(frame.target()),
            Event::HpLost | Event::HpThreshold if !hook.is_before() => frame.hp_lost > 0,
            Event::Damaged | Event::HpLost | Event::Healed | Event::BlockGained => frame.amount > 0,
            Event::DebuffIncoming => frame.amount > 0 && self.battle.numbers[usize::from(frame.number)].debuff,
            Event::Gained => frame.amount != 0,
            Event::Appeared => frame.card.is_unit() && frame.flags.has(Flags::ARRIVED),
            _ => true,
        }
    }

    fn fire_about(&mut self, hook: Hook, frame: &Frame) -> Flow {
        match Event::ALL[hook.event()] {
            Event::Appeared => self.fire(hook, bit(frame.card.unit.into()), &frame.at(frame.card.unit.into())),
            event if event.has_card() => self.fire(hook, self.audience_of_card(hook, frame.seat()), frame),
            _ => self.fire(hook, bit(frame.target()), frame),
        }
    }

    /// Says whether the deed goes on.
    fn change(&mut self, deed: &Deed, frame: &mut Frame) -> Flow<bool> {
        let unit = frame.target();
        match deed.kind {
            DeedKind::Harm => {
                frame.hp_lost = self.lose_hp(unit, frame.amount, deed.blocked, frame);
                (frame.amount, frame.stacks) = (frame.amount + deed.blocked, self.state.units[unit].hp);
            }
            DeedKind::Heal => frame.amount = self.heal(unit, frame.amount, frame),
            DeedKind::Block => self.add_block(unit, frame.amount, frame.source)?,
            DeedKind::Gain => self.add_to_number(unit, frame.number.into(), frame.amount, frame)?,
            DeedKind::Death => return Ok(self.fall(unit)),
            DeedKind::Draw => return self.draw_one(frame),
            DeedKind::Move(_) | DeedKind::Exhaust | DeedKind::Create(_) => return self.relocate(deed.kind, frame),
        }
        Ok(true)
    }

    #[inline(always)]
    fn absorb(&mut self, unit: usize, damage: i64) -> i64 {
        let block = &mut self.state.units[unit].block;
        let blocked = damage.min(*block);
        *block -= blocked;
        blocked
    }

    /// Gives the HP that the unit lost.
    #[inline(always)]
    fn lose_hp(&mut self, unit: usize, amount: i64, blocked: i64, by: &Frame) -> i64 {
        let victim = &mut self.state.units[unit];
        let lost = amount.min(victim.hp);
        victim.hp -= lost;
        victim.attacker = by.me;
        let (total, is_dead) = (&mut self.state.hp_lost[usize::from(victim.team)], victim.hp == 0);
        *total = total.saturating_add(lost);
        if by.locals != NO_LOCALS && unit != by.me() {
            self.tally(by, Tally::HpLost, lost);
            self.tally(by, Tally::Kills, (lost > 0 && is_dead).into());
        }
        self.see(Happening::Hurt { unit, damage: amount + blocked, blocked, lost, source: by.source });
        lost
    }

    /// The frame's target is at 0 HP.
    pub(super) fn succumb(&mut self, frame: &Frame) -> Flow {
        if self.battle.settings.deaths == Deaths::AfterAction || self.rehearsal.is_some() {
            self.state.now.doomed |= bit(frame.target()) & self.state.now.living;
            return Ok(());
        }
        self.die(frame)
    }

    pub(super) fn die(&mut self, frame: &Frame) -> Flow {
        match (self.state.is_alive(frame.target()), self.state.listens_for(Hook::around(&[Event::Death]))) {
            (false, _) => Ok(()),
            (true, true) => self.begin(DeedKind::Death, *frame),
            (true, false) => {
                self.fall(frame.target());
                self.bury(frame)
            }
        }
    }
}

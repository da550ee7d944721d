//! Each change to the table goes in stages: the triggers before it, the change itself, and the triggers after.
//! While nothing listens, only the change is made.

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{BLOCK_EVENTS, DEATH_EVENTS, GAIN_EVENTS, HARM_EVENTS, Hook, Quantity, Tally, bit};
use crate::game::battle::spec::{Deaths, Event};
use crate::game::battle::state::{ChangeKind, Flags, Frame, NO_LOCALS, Underway, Work};

/// Counts the stages of a change as its code comes to them, so that one that a question has interrupted skips those that are done.
pub struct Stages {
    underway: Underway,
    reached: u8,
}

impl Stages {
    #[inline(always)]
    pub fn of(kind: ChangeKind) -> Stages {
        Stages { underway: Underway { kind, stages_done: 0, blocked: 0 }, reached: 0 }
    }

    /// Comes to the next stage, and says whether it is still to do.
    #[inline(always)]
    fn next(&mut self) -> bool {
        self.reached += 1;
        self.reached > self.underway.stages_done
    }

    fn rest(&self) -> Work {
        Work::Change(Underway { stages_done: self.reached.max(self.underway.stages_done), ..self.underway })
    }
}

/// In the frame of a change, `me` causes it and `target` is whom it is about.
impl Play<'_> {
    /// `how` says whether it is an attack, or passes block.
    #[inline(always)]
    pub(super) fn harm(&mut self, unit: usize, damage: i64, how: Flags, by: &Frame) -> Flow {
        if self.state.heeds(HARM_EVENTS, unit) {
            return self.start_harm(unit, damage, how, by);
        }
        let blocked = if how.has(Flags::DIRECT) { 0 } else { self.absorb(unit, damage) };
        let hp_lost = self.lose_hp(unit, damage - blocked, blocked, by);
        if self.state.units[unit].hp > 0 {
            return Ok(());
        }
        self.succumb(&Frame { hp_lost, flags: how, ..by.doing(unit, damage) })
    }

    #[inline(never)]
    fn start_harm(&mut self, unit: usize, damage: i64, how: Flags, by: &Frame) -> Flow {
        self.harm_in_stages(Stages::of(ChangeKind::Harm), &mut Frame { flags: how, ..by.doing(unit, damage) })
    }

    #[inline(always)]
    pub(super) fn give_block(&mut self, unit: usize, amount: i64, by: &Frame) -> Flow {
        if self.state.heeds(BLOCK_EVENTS, unit) {
            return self.block_in_stages(Stages::of(ChangeKind::Block), &mut by.doing(unit, amount));
        }
        self.add_block(unit, amount, by.source)
    }

    #[inline(always)]
    pub(super) fn give(&mut self, unit: usize, number: usize, change: i64, by: &Frame) -> Flow {
        // A status may listen for its own coming.
        if self.state.heeds(GAIN_EVENTS, unit) || self.battle.numbers[number].hears_gains {
            let frame = &mut Frame { number: number as u16, ..by.doing(unit, change) };
            return self.gain_in_stages(Stages::of(ChangeKind::Gain), frame);
        }
        self.add_to_number(unit, number, change, by)
    }

    pub(super) fn resume_change(&mut self, underway: Underway, frame: &mut Frame) -> Flow {
        let stages = Stages { underway, reached: 0 };
        match underway.kind {
            ChangeKind::Harm => self.harm_in_stages(stages, frame),
            ChangeKind::Heal => self.heal_in_stages(stages, frame),
            ChangeKind::Block => self.block_in_stages(stages, frame),
            ChangeKind::Gain => self.gain_in_stages(stages, frame),
            ChangeKind::Death => self.die_in_stages(stages, frame),
            ChangeKind::Draw => self.draw_in_stages(stages, frame),
            ChangeKind::Move(_) | ChangeKind::Exhaust | ChangeKind::Create(_) => self.move_in_stages(stages, 0, frame),
        }
    }

    #[inline(always)]
    fn harm_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        let (stages, unit) = (&mut stages, frame.target());
        if !self.before(Event::Attacked, stages, frame)? || !self.before(Event::Damaged, stages, frame)? {
            return Ok(());
        }
        if stages.next() && !frame.flags.has(Flags::DIRECT) {
            stages.underway.blocked = self.absorb(unit, frame.amount);
            frame.amount -= stages.underway.blocked;
        }
        // With no HP lost, the blow has still landed.
        if !self.before(Event::HpLost, stages, frame)? {
            frame.amount = 0;
        }
        if stages.next() {
            frame.hp_lost = self.lose_hp(unit, frame.amount, stages.underway.blocked, frame);
            frame.hp_left = self.state.units[unit].hp;
            frame.amount += stages.underway.blocked;
        }
        self.after(Event::Damaged, stages, frame)?;
        if stages.next() && self.state.units[unit].hp == 0 {
            // The next two are events only for one who survives.
            stages.underway.stages_done = stages.reached + 2;
            let flow = self.succumb(frame);
            self.or_later(flow, || (stages.rest(), *frame))?;
        }
        self.after(Event::HpLost, stages, frame)?;
        self.after(Event::HpThreshold, stages, frame)?;
        self.after(Event::Attacked, stages, frame)
    }

    pub(super) fn heal_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        if !self.before(Event::Healed, &mut stages, frame)? {
            return Ok(());
        }
        if stages.next() {
            frame.amount = self.heal(frame.target(), frame.amount, frame);
        }
        self.after(Event::Healed, &mut stages, frame)
    }

    #[inline(never)]
    fn block_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        if !self.before(Event::BlockGained, &mut stages, frame)? {
            return Ok(());
        }
        if stages.next() {
            self.add_block(frame.target(), frame.amount, frame.source)?;
        }
        self.after(Event::BlockGained, &mut stages, frame)
    }

    #[inline(never)]
    fn gain_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        let stages = &mut stages;
        if !self.announce(Hook::on(Event::DebuffIncoming), stages, frame)?
            || !self.before(Event::Gained, stages, frame)?
        {
            return Ok(());
        }
        if stages.next() {
            self.add_to_number(frame.target(), frame.number.into(), frame.amount, frame)?;
        }
        self.after(Event::Acquired, stages, frame)?;
        self.after(Event::Gained, stages, frame)
    }

    fn die_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        if !self.before(Event::Death, &mut stages, frame)? {
            return self.set(frame.target(), Quantity::Hp, 1, frame);
        }
        if stages.next() && !self.fall(frame.target()) {
            return Ok(());
        }
        self.after(Event::Death, &mut stages, frame)?;
        self.bury(frame)
    }

    #[inline(always)]
    pub(super) fn draw_in_stages(&mut self, mut stages: Stages, frame: &mut Frame) -> Flow {
        if !self.before(Event::CardDrawn, &mut stages, frame)? {
            return Ok(());
        }
        if stages.next() {
            let flow = self.refill_for_draw(frame);
            self.or_later(flow, || (stages.rest(), *frame))?;
        }
        if stages.next() && !self.draw_one(frame)? {
            return Ok(());
        }
        self.after(Event::CardDrawn, &mut stages, frame)
    }

    /// `slot` is where to look for the card first.
    #[inline(always)]
    pub(super) fn move_in_stages(&mut self, mut stages: Stages, slot: u16, frame: &mut Frame) -> Flow {
        let kind = stages.underway.kind;
        let event = match kind {
            ChangeKind::Exhaust => Event::CardExhausted,
            ChangeKind::Create(_) => Event::CardCreated,
            _ => Event::CardMoved,
        };
        if !self.before(event, &mut stages, frame)? {
            return if event == Event::CardCreated { self.discard_unborn(frame) } else { Ok(()) };
        }
        if stages.next() && !self.relocate(kind, slot, frame)? {
            return Ok(());
        }
        self.after(event, &mut stages, frame)?;
        self.after(Event::Appeared, &mut stages, frame)
    }

    #[inline(always)]
    fn before(&mut self, event: Event, stages: &mut Stages, frame: &mut Frame) -> Flow<bool> {
        self.announce(Hook::before(event), stages, frame)
    }

    /// Two stages: the triggers have their say, and it is heeded. Says whether the change goes on.
    #[inline(always)]
    fn announce(&mut self, hook: Hook, stages: &mut Stages, frame: &mut Frame) -> Flow<bool> {
        if stages.next() {
            if !self.is_heard(hook, frame) || !self.is_due(hook, frame) {
                return Ok(stages.next());
            }
            frame.reply = self.open_reply(frame.amount);
            let flow = self.fire_about(hook, frame);
            frame.reply = NO_LOCALS;
            self.or_later(flow, || (stages.rest(), *frame))?;
        }
        if stages.next() {
            let Some(amount) = self.close_reply() else { return Ok(false) };
            frame.amount = if stages.underway.kind == ChangeKind::Gain { amount } else { amount.max(0) };
        }
        Ok(true)
    }

    #[inline(always)]
    fn after(&mut self, event: Event, stages: &mut Stages, frame: &Frame) -> Flow {
        let hook = Hook::on(event);
        if !(stages.next() && self.is_heard(hook, frame) && self.is_due(hook, frame)) {
            return Ok(());
        }
        let flow = self.fire_about(hook, frame);
        self.or_later(flow, || (stages.rest(), *frame))
    }

    #[inline(always)]
    fn is_heard(&self, hook: Hook, frame: &Frame) -> bool {
        let event = Event::ALL[hook.event()];
        match event == Event::Appeared || event.has_card() {
            true => self.state.listens_for(hook.bit()),
            false => self.state.heeds(hook.bit(), frame.target()),
        }
    }

    #[inline(always)]
    fn is_due(&self, hook: Hook, frame: &Frame) -> bool {
        match Event::ALL[hook.event()] {
            Event::Attacked => frame.flags.has(Flags::ATTACK) && self.state.is_alive(frame.target()),
            Event::HpLost | Event::HpThreshold if !hook.is_before() => frame.hp_lost > 0,
            Event::Damaged | Event::HpLost | Event::Healed | Event::BlockGained => frame.amount > 0,
            Event::DebuffIncoming => frame.amount > 0 && self.battle.numbers[usize::from(frame.number)].debuff,
            Event::Gained => frame.amount != 0,
            Event::Acquired => self.view().number(frame.target(), frame.number.into()) == frame.amount.max(1),
            Event::Appeared => frame.card.is_unit() && frame.flags.has(Flags::ARRIVED),
            _ => true,
        }
    }

    #[inline(always)]
    fn fire_about(&mut self, hook: Hook, frame: &Frame) -> Flow {
        match Event::ALL[hook.event()] {
            Event::Appeared => self.dispatch(hook, bit(frame.card.unit.into()), &frame.at(frame.card.unit.into())),
            event if event.has_card() => self.dispatch(hook, self.audience_of_card(hook, frame.seat()), frame),
            _ => self.dispatch(hook, bit(frame.target()), frame),
        }
    }

    #[inline(always)]
    pub(super) fn absorb(&mut self, unit: usize, damage: i64) -> i64 {
        let block = &mut self.state.units[unit].block;
        let blocked = damage.min(*block);
        *block -= blocked;
        blocked
    }

    /// Gives the HP that the unit lost.
    #[inline(always)]
    pub(super) fn lose_hp(&mut self, unit: usize, amount: i64, blocked: i64, by: &Frame) -> i64 {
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
        match (self.state.is_alive(frame.target()), self.state.heeds(DEATH_EVENTS, frame.target())) {
            (false, _) => Ok(()),
            (true, true) => self.die_in_stages(Stages::of(ChangeKind::Death), &mut { *frame }),
            (true, false) => {
                self.fall(frame.target());
                self.bury(frame)
            }
        }
    }
}

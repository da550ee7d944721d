//! Running ops.

use super::{Flow, Happening, Play};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::Card;
use crate::game::battle::pieces::{Hook, MAX_DEPTH, NOBODY, Pc, Tally, bit, each_bit};
use crate::game::battle::rules::{Crowd, Op, Program, Reach, Subject, Targets};
use crate::game::battle::state::{Ending, Flags, Frame, NO_LOCALS, Work};

impl Play<'_> {
    #[inline(always)]
    pub(super) fn call(&mut self, program: &Program, frame: &mut Frame) -> Flow {
        frame.locals = self.make_locals(program.locals);
        self.run(program.start, frame)
    }

    #[inline(always)]
    pub(super) fn make_locals(&mut self, count: u16) -> u32 {
        if count == 0 {
            return NO_LOCALS;
        }
        let start = self.state.locals.len();
        self.state.locals.resize(start + usize::from(count), 0);
        start as u32
    }

    /// For a trigger or a card that another sets off.
    #[inline(always)]
    pub(super) fn call_nested(&mut self, program: &Program, frame: &mut Frame) -> Flow {
        self.spend_step()?;
        if self.depth == MAX_DEPTH {
            return Err(self.finish(Ending::Endless));
        }
        self.depth += 1;
        let flow = self.call(program, frame);
        self.depth -= 1;
        flow
    }

    #[inline(always)]
    fn local(&mut self, frame: &Frame, index: u16) -> &mut i64 {
        &mut self.state.locals[frame.locals as usize + usize::from(index)]
    }

    /// Adds to the results of the program that a frame belongs to, if it keeps any.
    #[inline(always)]
    pub(super) fn tally(&mut self, frame: &Frame, tally: Tally, amount: i64) {
        if frame.locals != NO_LOCALS {
            let total = self.local(frame, tally as u16);
            *total = total.saturating_add(amount);
        }
    }

    /// A unit that has died does no more, except in its own triggers.
    #[inline(always)]
    pub(super) fn can_act(&self, frame: &Frame) -> bool {
        self.state.is_alive(frame.me()) || frame.flags.has(Flags::IN_TRIGGER)
    }

    pub(super) fn run(&mut self, mut next: Pc, frame: &mut Frame) -> Flow {
        let ops = &self.battle.ops[..];
        // An op that has changed nothing on the table goes on with `continue`, and so leaves this as it was.
        let mut is_settled = false;
        loop {
            let pc = next;
            next += 1;
            let flow = match &ops[pc as usize] {
                Op::Return => return Ok(()),
                Op::Leave => {
                    self.state.locals.truncate(frame.locals as usize);
                    return Ok(());
                }
                Op::Jump(to) => {
                    next = *to;
                    continue;
                }
                Op::JumpUnless(condition, to) => {
                    next = if self.holds(condition, frame)? { next } else { *to };
                    continue;
                }
                Op::Triggered => {
                    self.see(Happening::Triggered { unit: frame.me(), source: frame.source, card: frame.this });
                    continue;
                }
                Op::Affect(..) if !self.can_act(frame) => continue,
                Op::Affect(_, Reach::Aimed) => self.affect_each(pc, frame.targets, frame),
                Op::Affect(effect, reach) => {
                    let unit = frame.unit(reach.who(), Card::NONE);
                    if *reach == Reach::Chosen && unit != frame.me() && !self.state.reaches(frame.me(), unit) {
                        continue;
                    }
                    self.affect(pc, effect, unit, frame)
                }
                Op::AwaitAsks if self.state.asks.is_empty() => continue,
                Op::Fire(hook, subject) if !self.is_heard_from(*hook, *subject, frame) => continue,
                Op::Announce(hook, subject) if !self.is_heard_from(*hook, *subject, frame) => {
                    next += 1;
                    continue;
                }
                Op::CountDown(index, to) => {
                    let left = self.local(frame, *index);
                    (next, *left) = (if *left > 0 { next } else { *to }, (*left).max(1) - 1);
                    if *left > 0 {
                        self.spend_step()?;
                    }
                    continue;
                }
                Op::JumpIfLeft(index, to) => {
                    next = if *self.local(frame, *index) > 0 { *to } else { next };
                    continue;
                }
                Op::JumpIfCancelled(to) => {
                    next = if self.is_cancelled(frame) { *to } else { next };
                    continue;
                }
                Op::Fire(hook, subject) => self.fire_from(*hook, *subject, NO_LOCALS, frame),
                Op::MarkExhausted => {
                    frame.flags = frame.flags.with(Flags::EXHAUSTS);
                    continue;
                }
                Op::PutAway if self.is_due_to_exhaust(frame)? => self.exhaust_resolving(frame),
                Op::PutAway | Op::Stow => {
                    self.stow(frame);
                    self.state.locals.truncate(frame.locals as usize);
                    return Ok(());
                }
                Op::Settle if is_settled => continue,
                Op::Settle => match self.settle() {
                    Ok(is_stable) => {
                        is_settled = is_stable;
                        continue;
                    }
                    Err(stop) => Err(stop),
                },

                Op::NewRound => self.new_round(),
                Op::NextRound(_) if self.state.now.turn >= self.battle.settings.turn_limit => {
                    Err(self.finish(Ending::Timeout))
                }
                Op::NextRound(to) => {
                    next = *to;
                    continue;
                }
                Op::Intents => self.pick_intents(),
                Op::Turns(actors, to) => {
                    next = *to;
                    self.line_up(*actors)
                }
                Op::NextTurn(for_seat, for_enemy) => {
                    let unit = self.next_turn(frame);
                    next =
                        unit.map_or(next, |unit| if unit < self.battle.seats.len() { *for_seat } else { *for_enemy });
                    continue;
                }
                Op::BeginTurn => self.begin_turn(frame.me()),
                Op::Refill => self.refill(frame.me()),
                Op::DrawHand => self.draw_hand(frame.seat()),
                Op::Decide(_) if !self.state.is_alive(frame.seat()) => continue,
                Op::Decide(offered) => return self.ask(Work::Decide(*offered, next), frame),
                Op::ClearHand => self.clear_hand(frame),
                Op::Act => self.act(frame.me()),
                Op::Face => {
                    frame.target = self.state.first_foe(frame.me()) as u8;
                    continue;
                }
                Op::Pick(picker) if self.can_act(frame) => self.start_picking(pc, picker, frame),
                op => {
                    let mut after = next;
                    let flow = self.run_rarer(op, pc, &mut after, frame);
                    next = after;
                    flow
                }
            };
            is_settled = false;
            self.or_later(flow, || (Work::Run(next), *frame))?;
        }
    }

    #[inline(never)]
    fn run_rarer(&mut self, op: &Op, pc: Pc, next: &mut Pc, frame: &mut Frame) -> Flow {
        let mut jump_if = |holds: bool, to: &Pc| *next = if holds { *to } else { *next };
        match op {
            Op::Gamble(chance, to) => {
                let (top, bottom) = self.view().ratio(chance, frame)?;
                jump_if(
                    self.chance.weighted(self.stream(frame), &[top.clamp(0, bottom) as u64, bottom as u64]) == 1,
                    to,
                );
            }
            Op::Let(index, amount) => *self.local(frame, *index) = self.roll(amount, frame)?,
            Op::JumpIfNone(index, to) => jump_if(*self.local(frame, *index) == 0, to),
            Op::Sift(condition, missed, to) => {
                self.sift(condition, *missed, frame)?;
                jump_if(frame.targets == 0, to);
            }
            Op::Mark(index) => *self.local(frame, *index) |= i64::from(frame.targets),
            Op::StopSpending => self.state.now.spender = None,
            Op::TurnOver(actors) => self.turn_over(*actors, frame),
            Op::AwaitAsks => self.await_asks(frame)?,
            Op::Announce(hook, subject) => {
                let reply = self.open_reply(frame.amount);
                self.fire_from(*hook, *subject, reply, frame)?;
            }
            Op::SpendStep => self.spend_step()?,
            Op::Heed(to) => jump_if(self.close_reply().is_none(), to),
            Op::Aim(targets) => frame.targets = self.aim(targets, frame)?,
            Op::Decay(number) => self.decay(frame.me(), *number),
            Op::Enter(zone) => self.enter(*zone, frame)?,
            Op::Mint => frame.card = self.mint_copy(frame)?,
            Op::Follow => *frame = self.view().find(frame.candidate()).map_or(*frame, |found| frame.about(found)),
            Op::EndTurn => self.end_turn(),
            Op::NewAct(act) => self.state.now.run.act = *act,
            Op::LayMap(plan) => self.lay_map(plan, frame)?,
            Op::NewFloor => self.new_floor(frame)?,
            Op::Fight(lineup) => self.call_fight(*lineup, frame)?,

            _ if !self.can_act(frame) => {}
            Op::Offer(offer) => self.start_offer(pc, offer, frame)?,
            Op::Reveal(zone, side, count) => self.reveal(*zone, *side, count, frame)?,
            Op::Choose(branches) => {
                let mut legal = (0, 0);
                for (slot, branch) in branches.iter().enumerate() {
                    if self.view().is_open(branch, frame)? {
                        legal = (legal.0 + 1, slot);
                    }
                }
                match legal {
                    (0, _) => {}
                    (1, only) => self.take_branch(pc, only, frame)?,
                    _ => self.ask(Work::Choose(pc), frame)?,
                }
            }
            Op::Later(_) => {
                // By then its card is over.
                let flags = frame.flags.without(Flags::PLAYED);
                self.state.later.push((pc, Frame { locals: NO_LOCALS, reply: NO_LOCALS, flags, ..*frame }))
            }
            Op::End(verdict) => self.end(*verdict, frame)?,
            Op::SkipTurn(resting) if frame.me != frame.subject => self.write_number(frame.me(), *resting, 1),
            Op::Cancel | Op::SkipTurn(_) => self.state.locals[frame.reply as usize + 1] = 1,
            Op::SetAmount(amount) => {
                frame.amount = self.roll(amount, frame)?;
                self.state.locals[frame.reply as usize] = frame.amount;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn take_branch(&mut self, op: Pc, slot: usize, frame: &Frame) -> Flow {
        let branch = &self.battle.branches(op)[slot];
        self.see(Happening::Chose { seat: frame.seat(), option: branch.option });
        self.run(branch.body, &mut { *frame })
    }

    #[inline(always)]
    fn is_heard_from(&self, hook: Hook, subject: Subject, frame: &Frame) -> bool {
        let is_alone = || match subject {
            Subject::Oneself => true,
            Subject::Actor => {
                frame.me() >= self.battle.seats.len() || self.state.now.owned[frame.me()] == bit(frame.me())
            }
            _ => false,
        };
        self.state.listens_for(hook.bit()) && (self.state.heeds(hook.bit(), frame.me()) || !is_alone())
    }

    fn fire_from(&mut self, hook: Hook, subject: Subject, reply: u32, frame: &Frame) -> Flow {
        let (now, me) = (&self.state.now, frame.me());
        let (subjects, about) = match subject {
            Subject::Everyone => (now.living, NOBODY),
            Subject::Actor if me < self.battle.seats.len() => (now.owned[me], me),
            Subject::Arrival if frame.flags.has(Flags::REPEATED) => return Ok(()),
            Subject::Actor | Subject::Oneself | Subject::Arrival => (bit(me), me),
            Subject::Target => (bit(frame.target()), frame.target()),
            Subject::Card if !frame.flags.has(Flags::PLAYED) => return Ok(()),
            Subject::Card => {
                let occasion = &mut frame.at(frame.seat());
                (occasion.cause, occasion.aim, occasion.reply) = (frame.seat, frame.target, reply);
                return self.dispatch(hook, self.audience_of_card(hook, frame.seat()), occasion);
            }
        };
        let occasion = &mut Frame { reply, ..frame.doing(about, 0) };
        match subject {
            Subject::Everyone => occasion.cause = 0,
            Subject::Arrival => (occasion.cause, occasion.card) = (frame.seat, frame.card),
            _ => {}
        }
        self.dispatch(hook, subjects & now.living, occasion)
    }

    fn aim(&mut self, targets: &Targets, frame: &Frame) -> Flow<u32> {
        let (state, me) = (&*self.state, frame.me());
        let among = match &targets.among {
            Crowd::Chosen => bit(frame.target()),
            Crowd::Marked(index) => state.locals[frame.locals as usize + usize::from(*index)] as u32,
            Crowd::Oneself => bit(me),
            Crowd::Foes => state.targetable_foes(me),
            Crowd::Allies => state.allies(me) & state.now.living,
            Crowd::Selected(selector) => self.view().select_units(selector, frame)?,
        };
        let Some(count) = &targets.random else { return Ok(among) };
        let (mut left, mut picked) = (self.still_standing(among), 0);
        for _ in 0..self.roll(count, frame)?.min(left.count_ones().into()) {
            let unit = self.random_unit(left, frame);
            (left, picked) = (left & !bit(unit), picked | bit(unit));
        }
        Ok(picked)
    }

    fn sift(&mut self, condition: &Code, missed: Option<u16>, frame: &mut Frame) -> Flow {
        let mut untested = frame.targets;
        while let Some(unit) = self.state.take_leftmost(&mut untested) {
            if !self.holds(condition, &frame.at(unit))? {
                frame.targets &= !bit(unit);
                missed.into_iter().for_each(|missed| *self.local(frame, missed) |= i64::from(bit(unit)));
            }
        }
        Ok(())
    }

    /// A random pick spares those at 0 HP, unless a rehearsal has left no others.
    pub(super) fn still_standing(&self, units: u32) -> u32 {
        let standing = units & !self.state.now.doomed;
        if standing == 0 && self.rehearsal.is_some() { units } else { standing }
    }

    pub(super) fn random_unit(&mut self, among: u32, frame: &Frame) -> usize {
        let count = among.count_ones().into();
        let nth = if count > 1 { self.chance.below(self.stream(frame), count) } else { 0 };
        each_bit(among).nth(nth as usize).unwrap_or(NOBODY)
    }
}

//! Picking things one by one: by the policy, at random, or all of them.

use super::{Flow, Play};
use crate::game::Source;
use crate::game::battle::pieces::{NO_ZONE, Pc, Tally, bit};
use crate::game::battle::rules::{Among, Op, Picker};
use crate::game::battle::spec::{Audience, Pick, Side};
use crate::game::battle::state::{Ask, Candidate, Flags, Frame, NO_LOCALS, Picking, Work};
use crate::game::battle::view::{View, all_hold};
use crate::source::Result;

impl<'a> Play<'a> {
    fn picker(&self, op: Pc) -> &'a Picker {
        let Op::Pick(picker) = &self.battle.ops[op as usize] else { unreachable!("it is a picker's op") };
        picker
    }

    #[inline(never)]
    pub(super) fn start_picking(&mut self, op: Pc, picker: &Picker, frame: &Frame) -> Flow {
        let (due, start) = (self.roll(&picker.count, frame)?, self.state.candidates.len());
        if !picker.manner.is_transfer {
            if let ([Among::Zone(zone)], Side::Own, None) =
                (&picker.selector.sources[..], picker.selector.side, &picker.selector.top)
                && self.view().zone(*zone, frame.seat()).is_empty()
            {
                return Ok(());
            }
            self.gather(picker, start, frame)?;
            return match self.state.candidates[start..] {
                [] => Ok(()),
                [only] if picker.pick == Pick::All && due > 0 && !picker.manner.takes_stacks_again => {
                    self.state.candidates.truncate(start);
                    if is_in_place(self.view(), only) { self.handle(picker, only, frame) } else { Ok(()) }
                }
                _ => self.pick(Picking { op, start: start as u32, due }, None, frame),
            };
        }
        let mut ask = Ask { op, due, seat: frame.seat, source: frame.source, locals: frame.locals };
        if matches!(picker.pick, Pick::Chosen | Pick::Any) {
            ask.locals = if picker.manner.is_awaited { ask.locals } else { NO_LOCALS };
            self.state.asks.push(ask);
            return Ok(());
        }
        let frame = &self.frame_for_ask(&ask);
        self.gather(picker, start, frame)?;
        let due = due.min((self.state.candidates.len() - start) as i64);
        self.pick(Picking { op, start: start as u32, due }, None, frame)
    }

    /// It is the player who discards, whoever makes them. They do so even while they are dying.
    fn frame_for_ask(&self, ask: &Ask) -> Frame {
        Frame {
            source: ask.source,
            locals: ask.locals,
            flags: Flags::IN_TRIGGER,
            ..self.view().frame_of(ask.seat.into())
        }
    }

    pub(super) fn await_asks(&mut self, waiter: &Frame) -> Flow {
        while let Some(first) = self.state.asks.iter().position(|ask| ask.seat == waiter.seat) {
            let ask = self.state.asks.remove(first);
            let picking = Picking { op: ask.op, start: self.state.candidates.len() as u32, due: ask.due };
            let flow = self.pick(picking, None, &self.frame_for_ask(&ask));
            self.or_later(flow, || (Work::AwaitAsks, *waiter))?;
        }
        Ok(())
    }

    /// Lists the candidates afresh.
    fn gather(&mut self, picker: &Picker, start: usize, frame: &Frame) -> Result<()> {
        let mut candidates = std::mem::take(&mut self.state.candidates);
        candidates.truncate(start);
        let found = self.view().select(&picker.selector, frame, &mut candidates);
        let is_unseen =
            |among: &Among| matches!(among, Among::Zone(zone) if self.battle.zones[*zone].seen_by == Audience::Nobody);
        if picker.selector.top.is_none() && picker.selector.sources.iter().any(is_unseen) {
            // Whoever searches a pile does not learn its order.
            candidates[start..].sort_unstable_by_key(|candidate| (candidate.pile, candidate.card));
            candidates[start..].iter_mut().for_each(|candidate| candidate.slot = 0);
        }
        if picker.pick == Pick::All && !picker.manner.is_transfer && !picker.manner.is_backwards {
            // They are then taken from the end.
            candidates[start..].reverse();
        }
        self.state.candidates = candidates;
        found
    }

    /// Drops the candidates that an earlier pick has moved, or made unfit.
    fn prune(&mut self, picker: &Picker, start: usize, frame: &Frame) -> Result<()> {
        for index in (start..self.state.candidates.len()).rev() {
            let (view, candidate) = (self.view(), self.state.candidates[index]);
            let is_spared = picker.pick == Pick::Random && self.state.now.doomed & bit(candidate.card.unit.into()) != 0;
            if is_spared
                || !is_in_place(view, candidate)
                || !all_hold(&picker.selector.conditions, view, &frame.about(candidate))?
            {
                self.state.candidates.remove(index);
            }
        }
        Ok(())
    }

    /// `answer` is the policy's, if it has just been asked.
    pub(super) fn pick(&mut self, mut picking: Picking, mut answer: Option<usize>, frame: &Frame) -> Flow {
        let (picker, start) = (self.picker(picking.op), picking.start as usize);
        let frame = &mut { *frame };
        while picking.due > 0 {
            if answer.is_none() && picker.manner.is_transfer {
                frame.target = self.state.first_foe(frame.me()) as u8;
                self.gather(picker, start, frame)?;
            } else if answer.is_none() && picker.pick != Pick::All {
                self.prune(picker, start, frame)?;
            }
            let count = self.state.candidates.len() - start;
            let stream = if picker.manner.is_transfer { Source::Effects } else { self.stream(frame) };
            let index = match (answer.take(), picker.pick) {
                _ if count == 0 => break,
                (Some(index), _) => index,
                (_, Pick::All) if picker.manner.is_transfer => 0,
                (_, Pick::All) => count - 1,
                (_, Pick::Random) if count == 1 => 0,
                (_, Pick::Random) => self.chance.below(stream, count as u64) as usize,
                (_, Pick::Chosen | Pick::Any) => return self.ask(Work::Ask(picking), frame),
            };
            let candidate = self.state.candidates.remove(start + index);
            if !is_in_place(self.view(), candidate) {
                continue;
            }
            if picker.manner.takes_stacks_again && self.view().is_stack(candidate.pile) {
                self.state.candidates.insert(start + index, candidate);
            }
            picking.due -= 1;
            let flow = self.handle(picker, candidate, frame);
            self.or_later(flow, || (Work::Pick(picking), *frame))?;
        }
        self.state.candidates.truncate(start);
        Ok(())
    }

    #[inline(always)]
    fn handle(&mut self, picker: &Picker, candidate: Candidate, frame: &Frame) -> Flow {
        self.spend_step()?;
        self.tally(frame, Tally::Picked, 1);
        self.run(picker.body, &mut self.frame_for_body(picker, candidate, frame))
    }

    #[inline]
    fn frame_for_body(&self, picker: &Picker, candidate: Candidate, frame: &Frame) -> Frame {
        let (mut about, card) = (frame.about(candidate), candidate.card);
        if picker.acts {
            let me = if card.is_unit() { card.unit.into() } else { self.battle.whereabouts(candidate.pile.into()).0 };
            (about.me, about.seat, about.target, about.this) = (me as u8, self.state.units[me].seat, frame.me, card);
        }
        about
    }
}

#[inline(always)]
fn is_in_place(view: View, candidate: Candidate) -> bool {
    let Candidate { card, pile, .. } = candidate;
    match (card.is_unit(), pile) {
        (true, _) => {
            view.state.is_alive(card.unit.into()) && view.state.units[usize::from(card.unit)].card.id == card.id
        }
        (false, NO_ZONE) => true,
        (false, _) => view.find_in_pile(candidate).is_some() && (!view.is_stack(pile) || view.left_in_stack(card) > 0),
    }
}

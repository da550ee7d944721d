//! The order of a fight: rounds, turns and the enemies' intents.

use super::super::code::allows;
use super::super::compile::running_totals;
use super::super::rules::{MAX_STEPS_PER_ROUND, Next, Order, Weights};
use super::super::shuffle::first_shuffle;
use super::super::spec::Event;
use super::super::state::{NO_MOVE, Progress, each_unit};
use super::super::{Card, Frame, Outcome, Sight, Watcher};
use super::{Flow, Play};
use crate::game::{Chance, Source};
use crate::source::{Error, Result};

impl<C: Chance, W: Watcher, const BARE: bool> Play<'_, C, W, BARE> {
    #[inline]
    pub(super) fn set_up(&mut self, piles: &[Vec<Card>; 2]) -> Flow {
        let (battle, state) = (self.battle, &mut *self.state);
        let carried = (state.fight > 0).then(|| state.units[0]);
        (state.outcome, state.paused, state.active, state.living, state.turn) = (None, None, 0, 0, 0);
        state.steps_left = MAX_STEPS_PER_ROUND;
        state.units.clear();
        state.numbers.clear();
        for (seat, hero) in battle.heroes.iter().enumerate() {
            let side = if seat == 0 { &mut self.state.side } else { &mut self.state.waiting };
            for pile in [&mut side.hand, &mut side.discard, &mut side.exhaust, &mut side.gone] {
                pile.clear();
            }
            side.draw.clone_from(&piles[seat]);
            side.counters.clear();
            side.asks.clear();
            (side.created, side.energy, side.played_before_turn) = (0, 0, side.played);
            side.shuffles = first_shuffle(self.state.fight, seat);
            self.spawn(hero.kind, carried)?;
        }
        for &kind in &battle.fights[self.state.fight] {
            self.spawn(kind, None)?;
        }
        Ok(())
    }

    pub(super) fn next_fight(&mut self) -> Flow {
        self.state.fight += 1;
        // The piles of the last fight lend their memory to the new deal.
        let mut piles = [std::mem::take(&mut self.state.waiting.draw), Vec::new()];
        self.battle.deal(self.chance.seed(), self.state.fight, &mut piles);
        let flow = self.set_up(&piles);
        piles[0].clear();
        self.state.waiting.draw = std::mem::take(&mut piles[0]);
        flow.and_then(|()| self.open_fight())
    }

    #[inline]
    pub(super) fn open_fight(&mut self) -> Flow {
        self.fire_for_all(Event::FightStart)?;
        self.start_round()
    }

    #[inline(always)]
    fn fire_for_all(&mut self, event: Event) -> Flow {
        self.fire(event, self.state.living, Frame::default)
    }

    #[inline(always)]
    fn start_round(&mut self) -> Flow {
        self.state.turn += 1;
        self.state.turns += 1;
        self.state.steps_left = MAX_STEPS_PER_ROUND;
        for enemy in self.enemies() {
            self.pick_intent(enemy)?;
        }
        self.fire_for_all(Event::RoundStart)?;
        self.start_turn()
    }

    #[inline(always)]
    fn enemies(&self) -> impl Iterator<Item = usize> + use<C, W, BARE> {
        each_unit(if BARE { 0b10 } else { self.state.living & !0 << self.battle.heroes.len() })
    }

    pub(super) fn show_intents(&mut self) -> Flow {
        for enemy in self.enemies() {
            if self.state.units[enemy].intent == NO_MOVE {
                self.pick_intent(enemy)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn reset_block(&mut self, unit: usize) {
        if BARE || !self.battle.block_keepers.iter().any(|&status| self.view().number(unit, status) != 0) {
            self.state.units[unit].block = 0;
        }
    }

    #[inline(always)]
    fn start_turn(&mut self) -> Flow {
        let (battle, frame) = (self.battle, if BARE { Frame::of(0, 1) } else { self.view().frame() });
        let first = self.state.turn == 1;
        if !first {
            self.reset_block(frame.me);
        }
        self.state.side.played_before_turn = self.state.side.played;
        // What a trigger gave at the start of the fight is there to spend on the first turn.
        let kept = if first { self.state.side.energy } else { 0 };
        self.state.side.energy = kept + self.roll(&battle.energy, &frame)?.max(0);
        self.see(Sight::Turn);
        let mut due = self.roll(&battle.draw, &frame)?;
        if first && battle.has_innate {
            due -= self.draw_innate();
        }
        self.draw(due);
        self.fire(Event::TurnStart, 1 << frame.me, || frame)
    }

    pub(super) fn end_turn(&mut self) -> Flow {
        let me = self.active();
        self.fire(Event::TurnEnd, 1 << me, || Frame::of(me, me))?;
        self.clear_hand()?;
        if self.is_duel() {
            self.swap_seats();
            if me == 0 {
                return self.start_turn();
            }
        }
        self.enemies().for_each(|enemy| self.reset_block(enemy));
        for enemy in self.enemies() {
            self.enemy_turn(enemy)?;
        }
        self.fire_for_all(Event::RoundEnd)?;
        if self.state.turn >= self.battle.turn_limit {
            return Err(self.finish(Outcome::Timeout));
        }
        self.start_round()
    }

    pub(super) fn swap_seats(&mut self) {
        std::mem::swap(&mut self.state.side, &mut self.state.waiting);
        self.state.active = 1 - self.state.active;
    }

    #[inline(always)]
    fn enemy_turn(&mut self, enemy: usize) -> Flow {
        let frame = || Frame::of(enemy, 0);
        self.fire(Event::TurnStart, self.state.living & 1 << enemy, frame)?;
        let unit = self.state.units[enemy];
        if self.state.is_alive(enemy) && unit.intent != NO_MOVE {
            self.state.units[enemy].history = unit.history << 8 | u64::from(unit.intent + 1);
            self.see(Sight::Acts(enemy));
            let program = &self.battle.kinds[usize::from(unit.kind)].moves[usize::from(unit.intent)].program;
            match &program.plain {
                Some(plain) => self.run_plain(plain, enemy, 0)?,
                None => _ = self.run(program, &mut Progress::new(frame()), false)?,
            }
        }
        self.fire(Event::TurnEnd, self.state.living & 1 << enemy, frame)
    }

    #[inline(always)]
    fn pick_intent(&mut self, enemy: usize) -> Flow {
        let kind = &self.battle.kinds[usize::from(self.state.units[enemy].kind)];
        self.state.units[enemy].intent = match kind.next.is_empty() {
            true if kind.moves.is_empty() => NO_MOVE,
            true => 0,
            false => self.follow_rules(enemy)?,
        };
        self.see(Sight::Shows(enemy));
        Ok(())
    }

    fn follow_rules(&mut self, enemy: usize) -> Result<u8> {
        let (unit, frame) = (self.state.units[enemy], Frame::of(enemy, 0));
        let kind = &self.battle.kinds[usize::from(unit.kind)];
        let turn = 1_u64.unbounded_shl(self.state.turn as u32);
        for Next { condition, closed_turns, mask, after, moves, order } in &kind.next {
            if (unit.history & mask != *after) | (closed_turns & turn != 0) || !allows(condition, self.view(), &frame)?
            {
                continue;
            }
            return Ok(moves[match order {
                Order::Single => 0,
                Order::Weighted(Weights::Fixed(totals)) => self.chance.weighted(Source::Enemies, totals),
                Order::Weighted(Weights::Computed(weights, place)) => {
                    let weights =
                        weights.iter().map(|weight| self.view().ratio(weight, &frame)).collect::<Result<Vec<_>>>()?;
                    self.chance.weighted(Source::Enemies, &running_totals(&weights, place)?)
                }
                Order::Cycle(at) => {
                    let step = &mut self.state.numbers[enemy * self.battle.stride + at];
                    std::mem::replace(step, (*step + 1) % moves.len() as i64) as usize
                }
            }]);
        }
        let cause = format!("no `next` rule of `{}` holds on turn {}", kind.id, self.state.turn);
        Err(Error::at(&kind.place, cause, "end its rules with one that has no `if` or `after`"))
    }
}

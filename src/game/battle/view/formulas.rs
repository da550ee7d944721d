//! Evaluating a formula on the table as it stands.

use super::View;
use crate::expr::{Binary, Value};
use crate::game::battle::formula::{Binding, Code, Expr, FIRST_ZONE, Stat, Table, Test, Variable, Who, as_whole};
use crate::game::battle::pieces::{Card, each_bit};
use crate::game::battle::state::Frame;
use crate::game::payoff_as_fraction;
use crate::source::Result;

#[inline(always)]
fn entry<T>(entries: &[T], index: usize) -> Option<&T> {
    entries.get(index).or(entries.last())
}

/// `item` is what a reduction has come to. Each gives `None` where only `Code::value` can tell.
impl View<'_> {
    /// The commonest leaves take no call.
    #[inline(always)]
    fn evaluate(self, expr: &Expr, frame: &Frame, item: Card) -> Option<i64> {
        match expr {
            Expr::Constant(value) => Some(*value),
            Expr::Number(who, at) => Some(self.number(frame.unit(*who, item), *at)),
            _ => self.evaluate_apart(expr, frame, item),
        }
    }

    #[inline(never)]
    fn evaluate_apart(self, expr: &Expr, frame: &Frame, item: Card) -> Option<i64> {
        match expr {
            Expr::Stacks => Some(frame.stacks),
            Expr::Boosted(who, at, bonus) => Some(self.boosted(frame.unit(*who, item), *at, *bonus)),
            Expr::Hp(who) => Some(self.state.units.get(frame.unit(*who, item)).map_or(0, |unit| unit.hp)),
            Expr::Local(index) => Some(self.local(frame, *index)),
            Expr::ZoneSize(zone) => Some(self.state.piles.len(self.battle.pile(*zone, frame.seat())) as i64),
            Expr::OfCard(entries) => *entry(entries, frame.card.kind.into())?,
            Expr::OfItem(entries) => *entry(entries, item.kind.into())?,
            Expr::LeftOfItem => Some(self.left_in_stack(item)),
            Expr::Read(Variable::Turn) => Some(self.state.now.turn),
            Expr::Read(Variable::Floor) => Some(self.state.now.run.floor.into()),
            Expr::Read(Variable::IsOwnTurn) => Some((self.state.now.active == frame.seat()).into()),
            Expr::Read(variable) => self.read(variable, frame, item),
            Expr::Binary(operator, args) => self.apply(*operator, args, frame, item),
            Expr::Reduce { join, if_empty, dim, of } => self.reduce(*join, *dim, of, frame)?.or(*if_empty),
            _ => self.evaluate_branching(expr, frame, item),
        }
    }

    #[inline(never)]
    fn read(self, variable: &Variable, frame: &Frame, item: Card) -> Option<i64> {
        self.variable(*variable, frame, item).ok()
    }

    #[inline(never)]
    fn apply(self, operator: Binary, [left, right]: &[Expr; 2], frame: &Frame, item: Card) -> Option<i64> {
        operator.apply_whole(self.evaluate(left, frame, item)?, self.evaluate(right, frame, item)?)
    }

    #[inline(never)]
    fn evaluate_branching(self, expr: &Expr, frame: &Frame, item: Card) -> Option<i64> {
        match expr {
            Expr::Lookup(index, entries) => *entry(entries, self.read(index, frame, item)? as usize)?,
            Expr::All(tests) => self.all_pass(tests, frame, item).map(i64::from),
            Expr::Either(args) => match self.evaluate(&args[0], frame, item)? {
                0 => self.evaluate(&args[1], frame, item),
                holds => Some(holds),
            },
            Expr::If(args) => {
                let branch = if self.evaluate(&args[0], frame, item)? != 0 { &args[1] } else { &args[2] };
                self.evaluate(branch, frame, item)
            }
            _ => None,
        }
    }

    /// Those of some units for which a condition is not 0, with each in the place of `who`.
    fn sift(self, condition: &Expr, who: Who, units: u32, frame: &mut Frame) -> Option<u32> {
        match condition {
            Expr::All(tests) => tests.iter().try_fold(units, |left, test| {
                if left == 0 { Some(0) } else { self.sift_by(test, &test.of, who, left, frame) }
            }),
            Expr::Either(args) => {
                let first = self.sift(&args[0], who, units, frame)?;
                Some(first | if first == units { 0 } else { self.sift(&args[1], who, units & !first, frame)? })
            }
            _ => self.sift_by(&Test::NOT_ZERO, condition, who, units, frame),
        }
    }

    /// A unit that has none of a number needs no look.
    #[inline(always)]
    fn sift_by(self, test: &Test, of: &Expr, who: Who, units: u32, frame: &mut Frame) -> Option<u32> {
        let (state, mut passing) = (self.state, 0);
        let as_flag = |flagged: u32| {
            Some(units & (if test.passes(1) { flagged } else { 0 } | if test.passes(0) { !flagged } else { 0 }))
        };
        match *of {
            Expr::Number(whose, at) if whose == who => {
                let holders = state.numbers.holders(at) & units;
                each_bit(holders).for_each(|unit| passing |= u32::from(test.passes(self.number(unit, at))) << unit);
                Some(passing | if test.passes(0) { units & !holders } else { 0 })
            }
            Expr::Read(Variable::Unit(whose, Stat::IsCard)) if whose == who => as_flag(!state.now.leaders),
            Expr::Read(Variable::Unit(Who::Target, Stat::IsAlly)) if who == Who::Target => {
                as_flag(state.allies(frame.me()))
            }
            Expr::All(_) | Expr::Either(_) => as_flag(self.sift(of, who, units, frame)?),
            _ => {
                for unit in each_bit(units) {
                    self.put_in_frame(unit, who, frame);
                    passing |= u32::from(test.passes(self.evaluate(of, frame, Card::NONE)?)) << unit;
                }
                Some(passing)
            }
        }
    }

    /// Makes a unit the frame's `me` or its `target`, and its card the frame's.
    #[inline(always)]
    pub fn put_in_frame(self, unit: usize, who: Who, frame: &mut Frame) {
        let body = &self.state.units[unit];
        (frame.card, frame.pile) = (body.card, body.pile);
        if who == Who::Me {
            (frame.me, frame.cause, frame.slot, frame.this) = (unit as u8, unit as u8, unit as u16, body.card);
        } else {
            let slot = if self.battle.traits.reads_slots { self.candidate_of(unit).slot } else { 0 };
            (frame.target, frame.slot) = (unit as u8, slot);
        }
    }

    #[inline(always)]
    fn all_pass(self, tests: &[Test], frame: &Frame, item: Card) -> Option<bool> {
        for test in tests {
            if !test.passes(self.evaluate(&test.of, frame, item)?) {
                return Some(false);
            }
        }
        Some(true)
    }

    /// The inner value is `None` for a dimension that holds nothing.
    #[inline(never)]
    fn reduce(self, join: Binary, dim: usize, of: &Expr, frame: &Frame) -> Option<Option<i64>> {
        if let (Some(zone), Binary::Add) = (dim.checked_sub(FIRST_ZONE), join) {
            let cards = self.zone(zone, frame.seat());
            return if cards.is_empty() { Some(None) } else { self.sum_over(cards, of, frame).map(Some) };
        }
        let mut values = self.items(dim, frame).map(|item| self.evaluate(of, frame, item));
        let Some(first) = values.next() else { return Some(None) };
        values.try_fold(first?, |so_far, value| join.apply_whole(so_far, value?)).map(Some)
    }

    #[inline(always)]
    fn sum_over(self, cards: &[Card], of: &Expr, frame: &Frame) -> Option<i64> {
        #[inline(always)]
        fn sum(cards: &[Card], value: impl Fn(Card) -> Option<i64>) -> Option<i64> {
            let mut sum = 0_i64;
            for card in cards {
                sum = sum.checked_add(value(*card)?)?;
            }
            Some(sum)
        }
        match of {
            Expr::OfItem(entries) => sum(cards, |card| *entry(entries, card.kind.into())?),
            Expr::All(tests) if let [test @ Test { of: Expr::LeftOfItem, .. }] = &tests[..] => {
                let (numbers, layout) = (&self.state.card_numbers[..], &self.battle.card_numbers);
                let (at, stride) = (layout.left?, layout.stride);
                let (numbers, within) = (numbers.get(at..)?, Test { of: Expr::Unknown, is_negated: false, ..*test });
                let count = cards.iter().filter(|card| within.passes(numbers[usize::from(card.id) * stride])).count();
                Some(if test.is_negated { cards.len() - count } else { count } as i64)
            }
            _ => sum(cards, |card| self.evaluate(of, frame, card)),
        }
    }
}

impl Table for (View<'_>, &Frame) {
    fn read(&self, binding: &Binding, item: Option<(usize, usize)>) -> Result<Value> {
        let (view, frame) = *self;
        let Some(item) = item.map_or(Some(Card::NONE), |(dim, position)| view.item(dim, frame, position)) else {
            return Ok(Value::Missing);
        };
        Ok(match binding {
            Binding::Constant(value) => value.clone(),
            Binding::Whole(variable) => view.variable(*variable, frame, item)?.into(),
            Binding::Boolean(variable) => (view.variable(*variable, frame, item)? != 0).into(),
            Binding::Lookup(index, values, _) => {
                entry(values, view.variable(*index, frame, item)? as usize).cloned().unwrap_or_default()
            }
            Binding::Payoff => payoff_as_fraction(view.payoff(view.player_in(frame))).into(),
        })
    }

    fn extent(&self, dim: usize) -> (usize, usize) {
        (self.0.positions(dim, self.1), self.0.size(dim, self.1))
    }
}

impl Code {
    /// A whole number, or a boolean as 0 or 1. A missing value is 0.
    #[inline(never)]
    pub fn whole(&self, view: View, frame: &Frame) -> Result<i64> {
        view.evaluate(&self.expr, frame, Card::NONE).map_or_else(|| self.whole_slowly(view, frame), Ok)
    }

    #[cold]
    fn whole_slowly(&self, view: View, frame: &Frame) -> Result<i64> {
        Ok(as_whole(&self.value(view, frame)?).unwrap_or(0))
    }

    #[inline]
    pub fn holds(&self, view: View, frame: &Frame) -> Result<bool> {
        let passes = if let Expr::All(tests) = &self.expr { view.all_pass(tests, frame, Card::NONE) } else { None };
        passes.map_or_else(|| Ok(self.whole_slowly(view, frame)? != 0), Ok)
    }

    /// Those of some units for which it holds, with each in the place of `who`.
    #[inline]
    pub fn holds_for(&self, view: View, who: Who, units: u32, frame: &mut Frame) -> Result<u32> {
        if let Some(passing) = view.sift(&self.expr, who, units, frame) {
            return Ok(passing);
        }
        each_bit(units).try_fold(0, |passing, unit| {
            view.put_in_frame(unit, who, frame);
            Ok(passing | u32::from(self.holds(view, frame)?) << unit)
        })
    }

    /// Its value, with a boolean as 0 or 1.
    pub fn number(&self, view: View, frame: &Frame) -> Result<Value> {
        if let Some(value) = view.evaluate(&self.expr, frame, Card::NONE) {
            return Ok(value.into());
        }
        self.value(view, frame).map(|value| as_whole(&value).map_or(value, Value::from))
    }

    pub fn value(&self, view: View, frame: &Frame) -> Result<Value> {
        self.value_on((view, frame))
    }
}

/// Whether an optional condition lets something happen.
#[inline(always)]
pub fn allows(condition: &Option<Code>, view: View, frame: &Frame) -> Result<bool> {
    match condition {
        None => Ok(true),
        Some(condition) => condition.holds(view, frame),
    }
}

#[inline(always)]
pub fn all_hold(conditions: &[Code], view: View, frame: &Frame) -> Result<bool> {
    for condition in conditions {
        if !condition.holds(view, frame)? {
            return Ok(false);
        }
    }
    Ok(true)
}

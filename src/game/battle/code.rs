//! A formula compiled for fights. Most run on plain integers; the rest use the general evaluator.

use std::sync::Arc;

use wide::i16x16 as Lanes;

use super::lanes::{Gauges, MAX_GAUGE};
use super::names::{Context, ENEMIES, FightScope, Gauge, Names, PILES, Var, Who};
use super::state::NO_MOVE;
use super::{Battle, Card, Frame, View};
use crate::expr::{Binary, Checked, Env, Formula, Op, Type, Typed, Unary, Value, evaluate};
use crate::source::{Error, Problem, Result};

#[derive(Clone, Debug)]
pub struct Code {
    fast: Fast,
    pub checked: Checked,
    vars: Arc<[Var]>,
    kinds: usize,
}

/// Integers, with booleans as 0 and 1. Where it gives up, the general evaluator finds the value or the error.
#[derive(Clone, Debug)]
enum Fast {
    Constant(i64),
    ByKind(Box<[i64]>),
    Gauge(Gauge),
    Binary(Binary, Box<(Fast, Fast)>),
    If(Box<(Fast, Fast, Fast)>),
    GiveUp,
}

impl Fast {
    #[inline(always)]
    fn run(&self, view: View, frame: &Frame) -> Option<i64> {
        match self {
            Fast::Constant(value) => Some(*value),
            Fast::Gauge(gauge) => view.gauge(*gauge, frame).ok(),
            _ => self.run_branch(view, frame),
        }
    }

    /// Its value on a turn, if that is all that it depends on.
    fn on_turn(&self, turn: i64) -> Option<i64> {
        match self {
            Fast::Constant(value) => Some(*value),
            Fast::Gauge(Gauge::Turn) => Some(turn),
            Fast::Binary(operator, args) => operator.apply_whole(args.0.on_turn(turn)?, args.1.on_turn(turn)?),
            Fast::If(args) => if args.0.on_turn(turn)? != 0 { &args.1 } else { &args.2 }.on_turn(turn),
            _ => None,
        }
    }

    /// Its value in every lane, and a bound on that value's size. There is none if it needs more than lanes have, or more than 16 bits.
    fn in_lanes(&self, gauges: &Gauges) -> Option<(Lanes, i64)> {
        if let Some(value) = self.on_turn(gauges.turn) {
            return Some((Lanes::splat(value.try_into().ok()?), value.abs()));
        }
        let (value, bound) = match self {
            Fast::Gauge(gauge) => (gauges.read(*gauge)?, MAX_GAUGE),
            Fast::If(args) => {
                let [(holds, _), (then, then_bound), (otherwise, bound)] =
                    [args.0.in_lanes(gauges)?, args.1.in_lanes(gauges)?, args.2.in_lanes(gauges)?];
                (then ^ (then ^ otherwise) & holds.simd_eq(Lanes::ZERO), bound.max(then_bound))
            }
            Fast::Binary(operator, args) => {
                let [(a, a_bound), (b, b_bound)] = [args.0.in_lanes(gauges)?, args.1.in_lanes(gauges)?];
                let truth = |mask: Lanes| (mask & Lanes::ONE, 1);
                match operator {
                    Binary::Add => (a + b, a_bound + b_bound),
                    Binary::Subtract => (a - b, a_bound + b_bound),
                    Binary::Multiply => (a * b, a_bound * b_bound),
                    Binary::Min => (a.min(b), a_bound.max(b_bound)),
                    Binary::Max => (a.max(b), a_bound.max(b_bound)),
                    Binary::Equal => truth(a.simd_eq(b)),
                    Binary::NotEqual => truth(!a.simd_eq(b)),
                    Binary::Less => truth(b.simd_gt(a)),
                    Binary::AtMost => truth(!a.simd_gt(b)),
                    Binary::Greater => truth(a.simd_gt(b)),
                    Binary::AtLeast => truth(!b.simd_gt(a)),
                    _ => return None,
                }
            }
            _ => return None,
        };
        (bound <= i16::MAX.into()).then_some((value, bound))
    }

    fn run_branch(&self, view: View, frame: &Frame) -> Option<i64> {
        match self {
            Fast::Binary(operator, args) => operator.apply_whole(args.0.run(view, frame)?, args.1.run(view, frame)?),
            Fast::ByKind(values) => values.get(usize::from(frame.card.kind)).copied(),
            Fast::If(args) => if args.0.run(view, frame)? != 0 { &args.1 } else { &args.2 }.run(view, frame),
            _ => None,
        }
    }
}

fn as_whole(value: &Value) -> Option<i64> {
    if let Value::Boolean(flag) = value { Some((*flag).into()) } else { value.to_i64() }
}

impl Names {
    pub(super) fn compile(&self, formula: &Formula, context: Context) -> Result<Code> {
        let mut scope = FightScope { names: self, context, vars: Vec::new() };
        let checked = formula.check(&mut scope)?;
        if let Some(dim) = checked.root.dims.first() {
            let name = crate::expr::Scope::dimension_name(&scope, dim);
            let hint = format!("reduce it, as in `sum(... over {name})` or `any(... over {name})`");
            return Err(Error::at(
                formula.place(),
                format!("this has a value for each of `{name}`, where one is needed"),
                hint,
            ));
        }
        let code = Code { fast: Fast::GiveUp, checked, vars: scope.vars.into(), kinds: self.cards.len() }.lowered();
        // A formula that can only fail should fail now, not in the middle of a run.
        if !code.reads(|var| !matches!(var, Var::Constant(_))) {
            code.evaluate(&code.checked.root, None, &Frame::default())?;
        }
        Ok(code)
    }
}

impl Battle {
    pub fn compile_formula(&self, formula: &Formula, context: Context) -> Result<Code> {
        self.names.compile(formula, context)
    }
}

impl Code {
    pub fn condition(self) -> Result<Code> {
        self.checked.clone().condition().map(|_| self)
    }

    pub fn error(&self, cause: String, hint: &str) -> Error {
        Error::at(self.checked.formula.place(), cause, hint)
    }

    fn lowered(self) -> Code {
        Code { fast: self.lower(&self.checked.root), ..self }
    }

    fn part_reads(&self, part: &Typed, test: &impl Fn(&Var) -> bool) -> bool {
        part.any(&|part| match part.op {
            Op::Name(symbol) => test(&self.vars[symbol]),
            Op::Size(dim) => test(&Var::Gauge(Gauge::Size(dim))),
            Op::Pick(_) | Op::Reduce { .. } => test(&Var::Gauge(Gauge::Size(ENEMIES))),
            _ => false,
        })
    }

    pub fn reads(&self, test: impl Fn(&Var) -> bool) -> bool {
        self.part_reads(&self.checked.root, &test)
    }

    pub fn reads_target(&self) -> bool {
        self.reads(|var| {
            matches!(
                var,
                Var::Gauge(Gauge::Unit(Who::Target, _)) | Var::UnitId(Who::Target) | Var::UnitMove(Who::Target)
            )
        })
    }

    /// Its value, if that is the same throughout every fight.
    pub fn constant(&self) -> Option<Value> {
        self.part_constant(&self.checked.root)
    }

    fn part_constant(&self, part: &Typed) -> Option<Value> {
        let fixed = !self.part_reads(part, &|var| !matches!(var, Var::Constant(_)));
        fixed.then(|| self.evaluate(part, None, &Frame::default()).ok())?
    }

    /// Its value for each kind of card, if it depends on nothing else.
    pub fn by_kind(&self) -> Option<Vec<Value>> {
        self.part_by_kind(&self.checked.root)
    }

    fn part_by_kind(&self, part: &Typed) -> Option<Vec<Value>> {
        if self.part_reads(part, &|var| !matches!(var, Var::Constant(_) | Var::Printed { pile: None, .. })) {
            return None;
        }
        let frame = |kind: usize| Frame::default().with_card(Card { kind: kind as u16, copy: 0 }, 0);
        (0..self.kinds).map(|kind| self.evaluate(part, None, &frame(kind)).ok()).collect()
    }

    /// Whether a condition holds on a turn, if nothing else matters to it.
    pub fn holds_on_turn(&self, turn: i64) -> Option<bool> {
        self.fast.on_turn(turn).map(|value| value != 0)
    }

    pub(super) fn in_lanes(&self, gauges: &Gauges) -> Option<Lanes> {
        self.fast.in_lanes(gauges).map(|(value, _)| value)
    }

    /// If it is a status's `stacks` times a number, that number.
    pub(super) fn per_stack(&self) -> Option<i64> {
        match &self.fast {
            Fast::Gauge(Gauge::Strength) => Some(1),
            Fast::Binary(operator, args) => match (operator, &**args) {
                (
                    Binary::Multiply,
                    (Fast::Constant(factor), Fast::Gauge(Gauge::Strength))
                    | (Fast::Gauge(Gauge::Strength), Fast::Constant(factor)),
                ) => Some(*factor),
                (Binary::Subtract, (Fast::Constant(0), Fast::Gauge(Gauge::Strength))) => Some(-1),
                _ => None,
            },
            _ => None,
        }
    }

    /// 1 for `card.slot`, and -1 for its negation.
    pub fn slot_direction(&self) -> Option<i64> {
        let is_slot =
            |part: &Typed| matches!(part.op, Op::Name(symbol) if matches!(self.vars[symbol], Var::Gauge(Gauge::Slot)));
        let root = &*self.checked.root;
        let negated = matches!(root.op, Op::Unary(Unary::Negate)) && is_slot(&root.args[0]);
        if negated { Some(-1) } else { is_slot(root).then_some(1) }
    }

    /// The conditions that `and` joins, in order.
    pub fn conjuncts(&self) -> Vec<Code> {
        let Op::And = self.checked.root.op else { return vec![self.clone()] };
        let part = |root: &Typed| Code {
            checked: Checked { root: Arc::new(root.clone()), ..self.checked.clone() },
            ..self.clone()
        };
        self.checked.root.args.iter().flat_map(|arg| part(arg).lowered().conjuncts()).collect()
    }

    fn lower(&self, part: &Typed) -> Fast {
        if let Some(value) = self.part_constant(part) {
            return as_whole(&value).map_or(Fast::GiveUp, Fast::Constant);
        }
        if let Some(values) = self.part_by_kind(part) {
            return values.iter().map(as_whole).collect::<Option<_>>().map_or(Fast::GiveUp, Fast::ByKind);
        }
        let arg = |index: usize| self.lower(&part.args[index]);
        let binary = |operator, a, b| Fast::Binary(operator, Box::new((a, b)));
        let branch = |condition, then, otherwise| Fast::If(Box::new((condition, then, otherwise)));
        match (&part.op, part.args.len()) {
            _ if !matches!(part.ty, Type::Integer | Type::Boolean) => Fast::GiveUp,
            (Op::Name(symbol), _) => match self.vars[*symbol] {
                Var::Gauge(gauge) => Fast::Gauge(gauge),
                _ => Fast::GiveUp,
            },
            (Op::Size(dim), _) => Fast::Gauge(Gauge::Size(*dim)),
            (Op::Unary(Unary::Not), _) => binary(Binary::Equal, arg(0), Fast::Constant(0)),
            (Op::Unary(Unary::Negate), _) => binary(Binary::Subtract, Fast::Constant(0), arg(0)),
            (Op::Binary(operator), _) => binary(*operator, arg(0), arg(1)),
            (Op::And, 2) => branch(arg(0), arg(1), Fast::Constant(0)),
            (Op::Or, 2) => branch(arg(0), Fast::Constant(1), arg(1)),
            (Op::If, _) => branch(arg(0), arg(1), arg(2)),
            _ => Fast::GiveUp,
        }
    }

    /// A whole number, or a boolean as 0 or 1. A missing value is 0.
    #[inline(always)]
    pub fn whole(&self, view: View, frame: &Frame) -> Result<i64> {
        match self.fast.run(view, frame) {
            Some(value) => Ok(value),
            None => self.whole_slowly(view, frame),
        }
    }

    #[inline(never)]
    fn whole_slowly(&self, view: View, frame: &Frame) -> Result<i64> {
        Ok(as_whole(&self.evaluate(&self.checked.root, Some(view), frame)?).unwrap_or(0))
    }

    #[inline(always)]
    pub fn holds(&self, view: View, frame: &Frame) -> Result<bool> {
        Ok(self.whole(view, frame)? != 0)
    }

    /// Its value, with a boolean as 0 or 1.
    #[inline]
    pub fn number(&self, view: View, frame: &Frame) -> Result<Value> {
        if let Some(value) = self.fast.run(view, frame) {
            return Ok(value.into());
        }
        self.value(view, frame).map(|value| as_whole(&value).map_or(value, Value::from))
    }

    pub fn value(&self, view: View, frame: &Frame) -> Result<Value> {
        self.evaluate(&self.checked.root, Some(view), frame)
    }

    fn evaluate(&self, part: &Typed, view: Option<View>, frame: &Frame) -> Result<Value> {
        let mut env = FightEnv { code: self, view, frame, positions: [0; ENEMIES + 1], inner_error: None };
        evaluate(part, &mut env)
            .map_err(|fault| env.inner_error.take().unwrap_or_else(|| self.checked.formula.error(fault)))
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

struct FightEnv<'a> {
    code: &'a Code,
    /// There is none while constants are folded.
    view: Option<View<'a>>,
    frame: &'a Frame,
    positions: [usize; ENEMIES + 1],
    /// A preview runs other formulas, whose errors have their own places.
    inner_error: Option<Error>,
}

impl FightEnv<'_> {
    fn read(&self, var: &Var) -> Result<Value> {
        let view = match (var, self.view) {
            (Var::Constant(value), _) => return Ok(value.clone()),
            (Var::Printed { pile: None, values, .. }, _) => {
                return Ok(values[usize::from(self.frame.card.kind)].clone());
            }
            (_, None) => return Ok(Value::Missing),
            (_, Some(view)) => view,
        };
        let (battle, state, mut frame) = (view.battle, view.state, *self.frame);
        let mut aim = |who: Who| {
            if who != Who::EachEnemy {
                return Some(who);
            }
            frame.target = state.foes(view.seat(&frame)).start + self.positions[ENEMIES];
            state.is_alive(frame.target).then_some(Who::Target)
        };
        Ok(match *var {
            Var::Printed { pile: Some(pile), ref values, .. } => {
                values[usize::from(view.side(view.seat(&frame)).pile(PILES[pile])[self.positions[pile]].kind)].clone()
            }
            Var::Gauge(Gauge::Unit(who, stat)) => {
                aim(who).map(|who| view.gauge(Gauge::Unit(who, stat), &frame)).transpose()?.into()
            }
            Var::Gauge(gauge) if gauge.is_boolean() => (view.gauge(gauge, &frame)? != 0).into(),
            Var::Gauge(gauge) => view.gauge(gauge, &frame)?.into(),
            Var::UnitId(who) | Var::UnitMove(who) => {
                let Some(unit) = aim(who).and_then(|who| state.units.get(view.unit(who, &frame))) else {
                    return Ok(Value::Missing);
                };
                let kind = &battle.kinds[usize::from(unit.kind)];
                match var {
                    Var::UnitId(_) => Value::Text(kind.id.clone()),
                    _ if unit.intent == NO_MOVE => "".into(),
                    _ => Value::Text(kind.moves[usize::from(unit.intent)].id.clone()),
                }
            }
            Var::EventStatus => Value::Text(battle.statuses[usize::from(frame.status)].id.clone()),
            _ => state
                .side
                .asks
                .first()
                .map_or(Value::Missing, |ask| Value::Text(battle.transfers[ask.transfer].name.clone())),
        })
    }
}

impl Env for FightEnv<'_> {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        self.read(&self.code.vars[symbol]).map_err(|error| {
            self.inner_error = Some(error);
            Problem::new("", "")
        })
    }

    fn len(&self, dim: usize) -> usize {
        match self.view {
            Some(view) if dim == ENEMIES => view.state.foes(view.seat(self.frame)).len(),
            _ => self.size(dim),
        }
    }

    fn size(&self, dim: usize) -> usize {
        self.view.and_then(|view| view.gauge(Gauge::Size(dim), self.frame).ok()).unwrap_or(0) as usize
    }

    fn position(&mut self, dim: usize) -> &mut usize {
        &mut self.positions[dim]
    }

    fn label(&self, _: usize, index: usize) -> Value {
        index.into()
    }

    fn find(&self, dim: usize, label: &Value) -> Result<Option<usize>, Problem> {
        Ok(label.to_i64().and_then(|slot| usize::try_from(slot).ok()).filter(|slot| *slot < self.len(dim)))
    }
}

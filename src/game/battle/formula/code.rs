//! A formula compiled for a game. Most run on plain integers; the rest use the general evaluator.

use std::sync::Arc;

use wide::i16x16 as Lanes;

use super::super::Battle;
use super::super::lanes::Gauges;
use super::super::rules::MAX_ZONES;
use super::super::state::{Card, Frame};
use super::super::view::View;
use super::compiled::Compiled;
use super::dice::Dice;
use super::fast::Fast;
use super::gauge::Var;
use super::scope::{FightScope, Meaning};
use super::{CardStat, Context, FIRST_ZONE, Gauge, Local, Names, Which};
use crate::expr::{Binary, Checked, Env, Formula, Op, Type, Typed, Unary, Value, evaluate};
use crate::game::payoff_as_fraction;
use crate::source::{Error, Problem, Result};

const BOUND_KIND: Gauge = Gauge::Card(Which::Bound, CardStat::Kind);

#[derive(Clone, Debug)]
pub struct Code {
    fast: Fast,
    compiled: Compiled,
    pub checked: Checked,
    meanings: Arc<[Meaning]>,
    /// They are rolled into `State::rolled` before it is evaluated.
    pub(in super::super) dice: Arc<[Dice]>,
    kinds: usize,
}

fn as_whole(value: &Value) -> Option<i64> {
    if let Value::Boolean(flag) = value { Some((*flag).into()) } else { value.to_i64() }
}

impl Names {
    pub(in super::super) fn compile(&self, formula: &Formula, context: Context, locals: &[Local]) -> Result<Code> {
        let mut scope = FightScope::new(self, context, locals);
        let checked = formula.check(&mut scope)?;
        if let Some(dim) = checked.root.dims.first() {
            let name = crate::expr::Scope::dimension_name(&scope, dim);
            let cause = format!("this has a value for each of `{name}`, where one is needed");
            let hint = format!("reduce it, as in `sum(... over {name})` or `any(... over {name})`");
            return Err(Error::at(formula.place(), cause, hint));
        }
        let (meanings, dice) = (scope.meanings.into(), scope.dice.into());
        let code = Code {
            fast: Fast::GiveUp,
            compiled: Compiled::of(&Fast::GiveUp),
            checked,
            meanings,
            dice,
            kinds: self.cards.len(),
        }
        .lowered();
        // A formula that can only fail should fail now, not in the middle of a run.
        if !code.reads(|_| true) {
            code.evaluate(&code.checked.root, Reading::Ahead(0))?;
        }
        Ok(code)
    }
}

impl Battle {
    pub fn compile_formula(&self, formula: &Formula, context: Context) -> Result<Code> {
        let mut code = self.names.compile(formula, context, &[])?;
        if self.traits.shuns_shortcuts {
            code.forgo_shortcut();
        }
        Ok(code)
    }
}

impl Code {
    pub fn condition(self) -> Result<Code> {
        self.checked.clone().condition().map(|_| self)
    }

    pub fn error(&self, cause: String, hint: &str) -> Error {
        Error::at(self.checked.formula.place(), cause, hint)
    }

    pub(in super::super) fn forgo_shortcut(&mut self) {
        (self.fast, self.compiled) = (Fast::GiveUp, Compiled::of(&Fast::GiveUp));
    }

    fn lowered(self) -> Code {
        let fast = self.lower(&self.checked.root);
        Code { compiled: Compiled::of(&fast), fast, ..self }
    }

    fn part_reads(&self, part: &Typed, test: &impl Fn(Gauge) -> bool) -> bool {
        part.any(&|part| match part.op {
            Op::Name(symbol) => self.meanings[symbol].0.gauge().is_some_and(test),
            Op::Size(dim) | Op::Pick(dim) => test(Gauge::Size(dim)),
            Op::Reduce { over, .. } => over.iter().any(|dim| test(Gauge::Size(dim))),
            _ => false,
        })
    }

    pub fn reads(&self, test: impl Fn(Gauge) -> bool) -> bool {
        self.part_reads(&self.checked.root, &test)
    }

    pub fn reads_target(&self) -> bool {
        self.reads(Gauge::is_about_target)
    }

    /// Its value, if that is the same throughout every fight.
    pub fn constant(&self) -> Option<Value> {
        self.part_constant(&self.checked.root)
    }

    fn part_constant(&self, part: &Typed) -> Option<Value> {
        (!self.part_reads(part, &|_| true)).then(|| self.evaluate(part, Reading::Ahead(0)).ok())?
    }

    /// Its value for each kind of card, if it depends on nothing else.
    pub fn by_kind(&self) -> Option<Vec<Value>> {
        let value = |kind| self.evaluate(&self.checked.root, Reading::Ahead(kind)).ok();
        (!self.reads(|gauge| gauge != BOUND_KIND)).then(|| (0..self.kinds).map(value).collect())?
    }

    /// What `by_kind` leaves out: its value where there is no card.
    pub fn without_a_card(&self) -> Value {
        self.evaluate(&self.checked.root, Reading::Ahead(self.kinds)).unwrap_or(Value::Missing)
    }

    /// A part as a table, if all that it reads is looked up by one gauge.
    fn tabulate(&self, part: &Typed) -> Option<Fast> {
        let mut lookup = None;
        part.walk(&mut |part| {
            if let Op::Name(symbol) = part.op
                && let (Var::Lookup(gauge, values, _), _) = &self.meanings[symbol]
            {
                lookup = Some((*gauge, values.len()));
            }
        });
        let (key, len) = lookup.filter(|(key, _)| !self.part_reads(part, &|gauge| gauge != *key))?;
        let entry = |index| as_whole(&self.evaluate(part, Reading::Ahead(index)).ok()?);
        Some(Fast::Lookup(key, (0..len).map(entry).collect()))
    }

    /// Whether a condition holds on a turn, if nothing else matters to it.
    pub fn holds_on_turn(&self, turn: i64) -> Option<bool> {
        self.fast.on_turn(turn).map(|value| value != 0)
    }

    pub(in super::super) fn in_lanes(&self, gauges: &Gauges) -> Option<Lanes> {
        self.fast.in_lanes(gauges).map(|(value, _)| value)
    }

    pub(in super::super) fn per_stack(&self) -> Option<i64> {
        self.fast.per_stack()
    }

    /// 1 for `card.slot`, and -1 for its negation.
    pub fn slot_direction(&self) -> Option<i64> {
        let slot = Some(Gauge::Card(Which::Bound, CardStat::Slot));
        let is_slot = |part: &Typed| matches!(part.op, Op::Name(symbol) if self.meanings[symbol].0.gauge() == slot);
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
        if let Some(table) = self.tabulate(part) {
            return table;
        }
        let arg = |index: usize| self.lower(&part.args[index]);
        let binary = |operator, a, b| Fast::Binary(operator, Box::new((a, b)));
        let branch = |condition, then, otherwise| Fast::If(Box::new((condition, then, otherwise)));
        match (&part.op, part.args.len()) {
            _ if !matches!(part.ty, Type::Integer | Type::Boolean) => Fast::GiveUp,
            (Op::Name(symbol), _) => match self.meanings[*symbol].0 {
                Var::Whole(gauge) | Var::Boolean(gauge) => Fast::Gauge(gauge),
                _ => Fast::GiveUp,
            },
            (Op::Size(dim), _) => Fast::Gauge(Gauge::Size(*dim)),
            (Op::Unary(Unary::Not), _) => binary(Binary::Equal, arg(0), Fast::Constant(0)),
            (Op::Unary(Unary::Negate), _) => binary(Binary::Subtract, Fast::Constant(0), arg(0)),
            (Op::Binary(operator), _) => binary(*operator, arg(0), arg(1)),
            (Op::And, 2) => branch(arg(0), arg(1), Fast::Constant(0)),
            (Op::Or, 2) => branch(arg(0), Fast::Constant(1), arg(1)),
            (Op::If, _) => branch(arg(0), arg(1), arg(2)),
            (Op::Reduce { reduction, over, .. }, _) if over.len() == 1 && part.dims.is_empty() => {
                // The general evaluator visits the dead too, and a branch that does not read them counts them.
                let counts_the_dead = part.args[0].any(&|inner| {
                    matches!(inner.op, Op::And | Op::Or | Op::If)
                        && !inner.dims.is_empty()
                        && inner.args[0].dims.is_empty()
                });
                match over.first().filter(|dim| *dim >= FIRST_ZONE || !counts_the_dead) {
                    Some(dim) => Fast::Reduce(*reduction, dim, Box::new(arg(0))),
                    None => Fast::GiveUp,
                }
            }
            _ => Fast::GiveUp,
        }
    }

    /// A whole number, or a boolean as 0 or 1. A missing value is 0.
    #[inline(always)]
    pub fn whole(&self, view: View, frame: &Frame) -> Result<i64> {
        match self.compiled.run(view, frame, Card::NONE) {
            Some(value) => Ok(value),
            None => self.whole_slowly(view, frame),
        }
    }

    #[inline(never)]
    fn whole_slowly(&self, view: View, frame: &Frame) -> Result<i64> {
        Ok(as_whole(&self.value(view, frame)?).unwrap_or(0))
    }

    #[inline(always)]
    pub fn holds(&self, view: View, frame: &Frame) -> Result<bool> {
        Ok(self.whole(view, frame)? != 0)
    }

    /// Its value, with a boolean as 0 or 1.
    #[inline]
    pub fn number(&self, view: View, frame: &Frame) -> Result<Value> {
        if let Some(value) = self.compiled.run(view, frame, Card::NONE) {
            return Ok(value.into());
        }
        self.value(view, frame).map(|value| as_whole(&value).map_or(value, Value::from))
    }

    pub fn value(&self, view: View, frame: &Frame) -> Result<Value> {
        self.evaluate(&self.checked.root, Reading::InPlay(view, frame))
    }

    fn evaluate(&self, part: &Typed, reading: Reading) -> Result<Value> {
        let mut env = FightEnv { code: self, reading, positions: [0; FIRST_ZONE + MAX_ZONES], inner_error: None };
        let value = evaluate(part, &mut env).map_err(|fault| self.checked.formula.error(fault));
        env.inner_error.map_or(value, Err)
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

#[derive(Clone, Copy)]
enum Reading<'a> {
    /// While compiling, with every lookup at this index.
    Ahead(usize),
    InPlay(View<'a>, &'a Frame),
}

struct FightEnv<'a> {
    code: &'a Code,
    reading: Reading<'a>,
    positions: [usize; FIRST_ZONE + MAX_ZONES],
    /// A preview runs other formulas, whose errors have their own places.
    inner_error: Option<Error>,
}

impl FightEnv<'_> {
    fn read(&self, (var, dim): &Meaning) -> Result<Value> {
        let entry = |values: &[Value], index: usize| values[index.min(values.len() - 1)].clone();
        let (view, frame) = match (var, self.reading) {
            (Var::Constant(value), _) => return Ok(value.clone()),
            (Var::Lookup(_, values, _), Reading::Ahead(index)) => return Ok(entry(values, index)),
            (_, Reading::Ahead(_)) => return Ok(Value::Missing),
            (_, Reading::InPlay(view, frame)) => (view, frame),
        };
        let Some(item) = dim.map_or(Some(Card::NONE), |dim| view.item(dim, frame, self.positions[dim])) else {
            return Ok(Value::Missing);
        };
        Ok(match var {
            Var::Whole(gauge) => view.gauge(*gauge, frame, item)?.into(),
            Var::Boolean(gauge) => (view.gauge(*gauge, frame, item)? != 0).into(),
            Var::Lookup(gauge, values, _) => entry(values, view.gauge(*gauge, frame, item)? as usize),
            Var::Constant(_) | Var::Payoff => payoff_as_fraction(view.payoff(view.player_in(frame))).into(),
        })
    }
}

impl Env for FightEnv<'_> {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        Ok(self.read(&self.code.meanings[symbol]).unwrap_or_else(|error| {
            self.inner_error.get_or_insert(error);
            Value::Missing
        }))
    }

    fn len(&self, dim: usize) -> usize {
        if let Reading::InPlay(view, frame) = self.reading { view.positions(dim, frame) } else { 0 }
    }

    fn size(&self, dim: usize) -> usize {
        if let Reading::InPlay(view, frame) = self.reading { view.size(dim, frame) } else { 0 }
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

#[inline(always)]
pub fn all_hold(conditions: &[Code], view: View, frame: &Frame) -> Result<bool> {
    for condition in conditions {
        if !condition.holds(view, frame)? {
            return Ok(false);
        }
    }
    Ok(true)
}

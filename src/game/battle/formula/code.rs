//! A formula compiled for a game.

use std::sync::Arc;

use super::dice::Dice;
use super::empties::fill_empties;
use super::expr::Expr;
use super::names::Names;
use super::scope::{Context, FightScope, Local, Meaning};
use super::variable::{Binding, CardStat, Copied, FIRST_ZONE, Variable, Which};
use crate::expr::{Binary, Checked, Env, Formula, Op, Reduction, Type, Typed, Unary, Value, evaluate};
use crate::game::battle::pieces::MAX_ZONES;
use crate::source::{Error, Problem, Result};

const BOUND_KIND: Variable = Variable::Card(Which::Bound, CardStat::Kind);

#[derive(Clone, Debug)]
pub struct Code {
    pub expr: Expr,
    pub checked: Checked,
    meanings: Arc<[Meaning]>,
    /// They are rolled into `State::rolled` before it is evaluated.
    pub dice: Arc<[Dice]>,
    kinds: usize,
}

pub fn as_whole(value: &Value) -> Option<i64> {
    if let Value::Boolean(flag) = value { Some((*flag).into()) } else { value.to_i64() }
}

impl Names {
    /// The ids of the numbers, zones, cards and fields that a formula reads, and the words that it looks for.
    pub fn read_by(&self, code: &Code) -> Vec<String> {
        let (formula, mut words) = (&code.checked.formula, Vec::new());
        for name in formula.names().into_iter().filter(|name| !name.starts_with("params.") && name != "stacks") {
            words.extend(formula.words_compared_with(&name));
            words.extend(name.rsplit('.').next().map(String::from));
        }
        for (zone, id) in self.zone_ids().enumerate() {
            words.extend(code.reads(|variable| variable == Variable::Size(FIRST_ZONE + zone)).then(|| id.into()));
        }
        for (binding, _) in code.meanings.iter() {
            match binding.variable() {
                Some(Variable::Copies(Copied::Kind(kind), _)) => words.push(self.cards.keys()[kind.into()].to_string()),
                Some(Variable::Copies(Copied::Tag(tag), _)) => words.push(self.tags[usize::from(tag)].clone()),
                _ => {}
            }
        }
        words
    }

    pub fn compile(&self, formula: &Formula, context: Context, locals: &[Local]) -> Result<Code> {
        let mut scope = FightScope::new(self, context, locals);
        let mut checked = formula.check(&mut scope)?;
        // A metric leaves out a game in which it has no value.
        if !context.has(Context::PAYOFF) {
            fill_empties(Arc::make_mut(&mut checked.root), false);
        }
        if let Some(dim) = checked.root.dims.first() {
            let name = crate::expr::Scope::dimension_name(&scope, dim);
            let cause = format!("this has a value for each of `{name}`, where one is needed");
            let hint = format!("reduce it, as in `sum(... over {name})` or `any(... over {name})`");
            return Err(Error::at(formula.place(), cause, hint));
        }
        let (meanings, dice) = (scope.meanings.into(), scope.dice.into());
        let code = Code { expr: Expr::Unknown, checked, meanings, dice, kinds: self.cards.len() }.lowered();
        // A formula that can only fail should fail now, not in the middle of a run.
        if !code.reads(|_| true) {
            code.evaluate(&code.checked.root, Ahead(0))?;
        }
        Ok(code)
    }
}

impl Code {
    pub fn condition(self) -> Result<Code> {
        self.checked.clone().condition().map(|_| self)
    }

    pub fn is_condition(&self) -> bool {
        self.checked.root.ty == Type::Boolean
    }

    pub fn error(&self, cause: String, hint: &str) -> Error {
        Error::at(self.checked.formula.place(), cause, hint)
    }

    pub fn forgo_shortcut(&mut self) {
        self.expr = Expr::Unknown;
    }

    fn lowered(self) -> Code {
        let expr = self.lower(&self.checked.root);
        let is_test = self.is_condition() && !matches!(expr, Expr::Unknown);
        Code { expr: if is_test { Expr::all([expr]) } else { expr }, ..self }
    }

    fn part_reads(&self, part: &Typed, test: &impl Fn(Variable) -> bool) -> bool {
        part.any(&|part| match part.op {
            Op::Name(symbol) => self.meanings[symbol].0.variable().is_some_and(test),
            Op::Size(dim) | Op::Pick(dim) => test(Variable::Size(dim)),
            Op::Reduce { over, .. } => over.iter().any(|dim| test(Variable::Size(dim))),
            _ => false,
        })
    }

    pub fn reads(&self, test: impl Fn(Variable) -> bool) -> bool {
        self.part_reads(&self.checked.root, &test)
    }

    pub fn reads_target(&self) -> bool {
        self.reads(Variable::is_about_target)
    }

    /// Its value, if that is the same throughout every fight.
    pub fn constant(&self) -> Option<Value> {
        self.part_constant(&self.checked.root)
    }

    fn part_constant(&self, part: &Typed) -> Option<Value> {
        (!self.part_reads(part, &|_| true)).then(|| self.evaluate(part, Ahead(0)).ok())?
    }

    /// Its value for each kind of card, if it depends on nothing else.
    pub fn by_kind(&self) -> Option<Vec<Value>> {
        let value = |kind| self.evaluate(&self.checked.root, Ahead(kind)).ok();
        (!self.reads(|variable| variable != BOUND_KIND)).then(|| (0..self.kinds).map(value).collect())?
    }

    /// What `by_kind` leaves out: its value where there is no card.
    pub fn without_a_card(&self) -> Value {
        self.evaluate(&self.checked.root, Ahead(self.kinds)).unwrap_or(Value::Missing)
    }

    /// A part as a table, if all that it reads is looked up by one variable.
    fn tabulate(&self, part: &Typed) -> Option<Expr> {
        let mut lookup = None;
        part.walk(&mut |part| {
            if let Op::Name(symbol) = part.op
                && let (Binding::Lookup(variable, values, _), _) = &self.meanings[symbol]
            {
                lookup = Some((*variable, values.len()));
            }
        });
        let (key, len) = lookup.filter(|(key, _)| !self.part_reads(part, &|variable| variable != *key))?;
        let entry = |index| as_whole(&self.evaluate(part, Ahead(index)).ok()?);
        Some(Expr::lookup(key, (0..len).map(entry).collect()))
    }

    /// Whether a condition holds on a turn, if nothing else matters to it.
    pub fn holds_on_turn(&self, turn: i64) -> Option<bool> {
        self.expr.on_turn(turn).map(|value| value != 0)
    }

    /// 1 for `card.slot`, and -1 for its negation.
    pub fn slot_direction(&self) -> Option<i64> {
        let slot = Some(Variable::Card(Which::Bound, CardStat::Slot));
        let is_slot = |part: &Typed| matches!(part.op, Op::Name(symbol) if self.meanings[symbol].0.variable() == slot);
        let root = &*self.checked.root;
        let negated = matches!(root.op, Op::Unary(Unary::Negate)) && is_slot(&root.args[0]);
        if negated { Some(-1) } else { is_slot(root).then_some(1) }
    }

    /// The conditions that `and` joins, in order.
    pub fn conjuncts(&self) -> Vec<Code> {
        let Op::And = self.checked.root.op else { return vec![self.clone()] };
        let part = |root: &Typed| {
            let checked = Checked { root: Arc::new(root.clone()), ..self.checked.clone() };
            let part = Code {
                expr: Expr::Unknown,
                checked,
                meanings: self.meanings.clone(),
                dice: self.dice.clone(),
                ..*self
            };
            if matches!(root.op, Op::And) { part.conjuncts() } else { vec![part.lowered()] }
        };
        self.checked.root.args.iter().flat_map(part).collect()
    }

    fn lower(&self, part: &Typed) -> Expr {
        if let Some(value) = self.part_constant(part) {
            return as_whole(&value).map_or(Expr::Unknown, Expr::Constant);
        }
        if let Some(table) = self.tabulate(part) {
            return table;
        }
        let arg = |index: usize| self.lower(&part.args[index]);
        match (&part.op, part.args.len()) {
            _ if !matches!(part.ty, Type::Integer | Type::Boolean) => Expr::Unknown,
            (Op::Name(symbol), _) => match self.meanings[*symbol].0 {
                Binding::Whole(variable) | Binding::Boolean(variable) => Expr::read(variable),
                _ => Expr::Unknown,
            },
            (Op::Size(dim), _) => Expr::read(Variable::Size(*dim)),
            (Op::Unary(Unary::Not), _) => Expr::binary(Binary::Equal, arg(0), Expr::Constant(0)),
            (Op::Unary(Unary::Negate), _) => Expr::binary(Binary::Subtract, Expr::Constant(0), arg(0)),
            (Op::Binary(operator), _) => Expr::binary(*operator, arg(0), arg(1)),
            (Op::And, 2) => Expr::all([arg(0), arg(1)]),
            (Op::Or, 2) => Expr::Either([arg(0), arg(1)].into()),
            (Op::If, _) => Expr::If([arg(0), arg(1), arg(2)].into()),
            (Op::Default, _) => match (arg(0), arg(1)) {
                (Expr::Reduce { join, if_empty, dim, of }, Expr::Constant(fallback)) => {
                    Expr::Reduce { join, if_empty: if_empty.or(Some(fallback)), dim, of }
                }
                _ => Expr::Unknown,
            },
            (Op::Reduce { reduction, over, .. }, _) if over.len() == 1 && part.dims.is_empty() => {
                let dim = over.first().filter(|dim| *dim >= FIRST_ZONE || !counts_the_dead(&part.args[0]));
                let Some((dim, (join, if_empty))) = dim.zip(joining(*reduction)) else { return Expr::Unknown };
                Expr::Reduce { join, if_empty, dim, of: arg(0).into() }
            }
            _ => Expr::Unknown,
        }
    }

    /// Its exact value, of any type.
    pub fn value_on(&self, table: impl Table) -> Result<Value> {
        self.evaluate(&self.checked.root, table)
    }

    fn evaluate(&self, part: &Typed, table: impl Table) -> Result<Value> {
        let (table, positions) = (&table as &dyn Table, [0; FIRST_ZONE + MAX_ZONES]);
        let mut env = TableEnv { meanings: &self.meanings, table, positions, inner_error: None };
        let value = evaluate(part, &mut env).map_err(|fault| self.checked.formula.error(fault));
        env.inner_error.map_or(value, Err)
    }
}

/// How a reduction joins two values, and what it gives for none.
fn joining(reduction: Reduction) -> Option<(Binary, Option<i64>)> {
    match reduction {
        Reduction::Count => Some((Binary::Add, Some(0))),
        Reduction::Any => Some((Binary::Max, Some(0))),
        Reduction::Sum => Some((Binary::Add, None)),
        Reduction::Max => Some((Binary::Max, None)),
        Reduction::Min | Reduction::All => Some((Binary::Min, None)),
        _ => None,
    }
}

/// `crate::expr` visits the dead too, and a branch that does not read them counts them.
fn counts_the_dead(reduced: &Typed) -> bool {
    reduced.any(&|inner| {
        matches!(inner.op, Op::And | Op::Or | Op::If) && !inner.dims.is_empty() && inner.args[0].dims.is_empty()
    })
}

/// Where a formula's names get their values.
pub trait Table {
    /// `item` is a dimension and a position on it, for a name that varies along one.
    fn read(&self, binding: &Binding, item: Option<(usize, usize)>) -> Result<Value>;
    /// How many positions a dimension has, and how many of them hold something.
    fn extent(&self, dim: usize) -> (usize, usize);
}

/// The table while compiling: it is empty, and every lookup is at this index.
struct Ahead(usize);

impl Table for Ahead {
    fn read(&self, binding: &Binding, _: Option<(usize, usize)>) -> Result<Value> {
        let Binding::Lookup(_, values, _) = binding else { return Ok(Value::Missing) };
        Ok(values[self.0.min(values.len() - 1)].clone())
    }

    fn extent(&self, _: usize) -> (usize, usize) {
        (0, 0)
    }
}

struct TableEnv<'a> {
    meanings: &'a [Meaning],
    table: &'a dyn Table,
    positions: [usize; FIRST_ZONE + MAX_ZONES],
    /// A preview runs other formulas, whose errors have their own places.
    inner_error: Option<Error>,
}

impl Env for TableEnv<'_> {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        let value = match &self.meanings[symbol] {
            (Binding::Constant(value), _) => Ok(value.clone()),
            (binding, dim) => self.table.read(binding, dim.map(|dim| (dim, self.positions[dim]))),
        };
        Ok(value.unwrap_or_else(|error| {
            self.inner_error.get_or_insert(error);
            Value::Missing
        }))
    }

    fn len(&self, dim: usize) -> usize {
        self.table.extent(dim).0
    }

    fn size(&self, dim: usize) -> usize {
        self.table.extent(dim).1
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

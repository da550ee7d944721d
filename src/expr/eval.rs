//! The value of a formula in one cell.

use super::{Dims, Fault, Op, Reduction, Typed, Value};
use crate::source::Problem;

/// The values behind a scope's names, with a position on each dimension.
pub trait Env {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem>;

    /// How many positions a dimension has.
    fn len(&self, dim: usize) -> usize;

    /// What `size` gives, which may leave out positions that hold nothing.
    fn size(&self, dim: usize) -> usize {
        self.len(dim)
    }

    fn position(&mut self, dim: usize) -> &mut usize;

    fn label(&self, dim: usize, index: usize) -> Value;

    /// `None` is a label that exists but is not part of this run.
    fn find(&self, dim: usize, label: &Value) -> Result<Option<usize>, Problem>;

    /// Computes a reduction, or recalls it, so that `x - max(x over d)` takes linear time.
    fn recall(
        &mut self,
        _memo: usize,
        compute: impl FnOnce(&mut Self) -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        compute(self)
    }
}

/// Visits every combination of positions on `dims`. An error leaves the positions at the cell that caused it.
pub fn for_each_cell<E: Env, X>(
    dims: Dims,
    env: &mut E,
    visit: &mut impl FnMut(&mut E) -> Result<(), X>,
) -> Result<(), X> {
    let Some(dim) = dims.first() else { return visit(env) };
    let before = *env.position(dim);
    for index in 0..env.len(dim) {
        *env.position(dim) = index;
        for_each_cell(dims - Dims::one(dim), env, visit)?;
    }
    *env.position(dim) = before;
    Ok(())
}

pub fn evaluate(expr: &Typed, env: &mut impl Env) -> Result<Value, Fault> {
    let here = |problem| Fault::new(problem, &expr.span);
    let args = &expr.args[..];
    match &expr.op {
        Op::Literal(value) => Ok(value.clone()),
        Op::Name(symbol) => env.get(*symbol).map_err(here),
        Op::Size(dim) => Ok(env.size(*dim).into()),
        Op::Unary(operator) => operator.apply(&evaluate(&args[0], env)?, expr.ty).map_err(here),
        Op::Binary(operator) => {
            operator.apply(&evaluate(&args[0], env)?, &evaluate(&args[1], env)?, expr.ty).map_err(here)
        }
        Op::And | Op::Or => {
            let undecided = matches!(expr.op, Op::And);
            for arg in args {
                match evaluate(arg, env)? {
                    Value::Boolean(flag) if flag == undecided => {}
                    decided => return Ok(decided),
                }
            }
            Ok(undecided.into())
        }
        Op::If => match evaluate(&args[0], env)? {
            Value::Boolean(holds) => evaluate(&args[if holds { 1 } else { 2 }], env),
            _ => Ok(Value::Missing),
        },
        Op::In => {
            let value = evaluate(&args[0], env)?;
            if value.is_missing() {
                return Ok(value);
            }
            for option in &args[1..] {
                if evaluate(option, env)? == value {
                    return Ok(true.into());
                }
            }
            Ok(false.into())
        }
        Op::Where if evaluate(&args[1], env)?.is_true() => evaluate(&args[0], env),
        Op::Where => Ok(Value::Missing),
        Op::Missing => Ok(evaluate(&args[0], env)?.is_missing().into()),
        Op::Default => match evaluate(&args[0], env)? {
            Value::Missing => evaluate(&args[1], env),
            value => Ok(value),
        },
        Op::Reduce { reduction, over, memo } => env.recall(*memo, |env| reduce(expr, *reduction, *over, env)),
        Op::Pick(dim) => {
            let label = evaluate(&args[1], env)?;
            let found = if label.is_missing() { None } else { env.find(*dim, &label).map_err(here)? };
            let Some(index) = found else { return Ok(Value::Missing) };
            let before = std::mem::replace(env.position(*dim), index);
            let value = evaluate(&args[0], env)?;
            *env.position(*dim) = before;
            Ok(value)
        }
    }
}

fn reduce(expr: &Typed, reduction: Reduction, over: Dims, env: &mut impl Env) -> Result<Value, Fault> {
    let here = |problem| Fault::new(problem, &expr.span);
    let (mut fold, mut index) = (reduction.start(expr.ty), 0);
    for_each_cell(over, env, &mut |env| {
        index += 1;
        fold.add(index - 1, evaluate(&expr.args[0], env)?).map_err(here)
    })?;
    let (Reduction::ArgMin | Reduction::ArgMax, Some(mut best)) = (reduction, fold.best) else {
        return fold.finish().map_err(here);
    };
    if let (Some(dim), 1) = (over.first(), over.len()) {
        return Ok(env.label(dim, best));
    }
    let mut labels = Vec::new();
    for dim in over.to_vec().into_iter().rev() {
        labels.insert(0, env.label(dim, best % env.len(dim)).to_string());
        best /= env.len(dim);
    }
    Ok(labels.join(", ").as_str().into())
}

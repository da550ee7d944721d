//! Interval arithmetic: what a formula could come to, when some of its arrays are only estimates.

use std::collections::HashMap;
use std::convert::Infallible;

use super::compute::Cell;
use super::{Array, ORIGIN, Position, Shape, Store};
use crate::expr::{Binary, Dims, Env, Op, Reduction, Type, Typed, Unary, Value, evaluate, for_each_cell};

/// An unsure boolean is `Between(0, 1)`.
#[derive(Clone, Debug, PartialEq)]
pub enum Range {
    Known(Value),
    Between(f64, f64),
}

use Range::{Between, Known};

const ANYTHING: Range = Between(f64::NEG_INFINITY, f64::INFINITY);
const UNSURE: Range = Between(0.0, 1.0);
const MISSING: Range = Known(Value::Missing);

impl Range {
    fn ends(&self) -> (f64, f64) {
        match self {
            Known(Value::Boolean(flag)) => (f64::from(*flag), f64::from(*flag)),
            Known(value) => value.to_f64().map_or((f64::NEG_INFINITY, f64::INFINITY), |point| (point, point)),
            Between(low, high) => (*low, *high),
        }
    }

    fn spanning(points: &[f64]) -> Range {
        if points.iter().any(|point| point.is_nan()) {
            return ANYTHING;
        }
        Between(
            points.iter().copied().fold(f64::INFINITY, f64::min),
            points.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        )
    }

    fn either(self, other: Range) -> Range {
        let ((a, b), (c, d)) = (self.ends(), other.ends());
        if self == other { self } else { Range::spanning(&[a, b, c, d]) }
    }

    fn verdict(surely: bool, surely_not: bool) -> Range {
        if surely || surely_not { Known(surely.into()) } else { UNSURE }
    }

    fn unary(self, operator: Unary, expr: &Typed) -> Range {
        let (low, high) = self.ends();
        let rising = |function: fn(f64) -> f64| Range::spanning(&[function(low), function(high)]);
        match (&self, operator) {
            (Known(value), _) => operator.apply(value, expr.ty).map_or(ANYTHING, Known),
            (_, Unary::Not) => UNSURE,
            (_, Unary::Plus) => self,
            (_, Unary::Negate) => Between(-high, -low),
            (_, Unary::Abs) => Between(low.max(-high).max(0.0), high.max(-low)),
            (_, Unary::Floor) => rising(f64::floor),
            (_, Unary::Ceil) => rising(f64::ceil),
            (_, Unary::Round) => rising(f64::round),
            (_, Unary::Sqrt) => rising(f64::sqrt),
            (_, Unary::Ln) => rising(f64::ln),
            (_, Unary::Exp) => rising(f64::exp),
        }
    }

    fn binary(&self, operator: Binary, other: &Range, expr: &Typed) -> Range {
        let ((a, b), (c, d)) = (self.ends(), other.ends());
        match (self, other, operator) {
            (Known(x), Known(y), _) => operator.apply(x, y, expr.ty).map_or(ANYTHING, Known),
            (Known(Value::Missing), ..) | (_, Known(Value::Missing), _) => MISSING,
            (.., Binary::Add) => Range::spanning(&[a + c, b + d]),
            (.., Binary::Subtract) => Range::spanning(&[a - d, b - c]),
            (.., Binary::Multiply) => Range::spanning(&[a * c, a * d, b * c, b * d]),
            (.., Binary::Divide | Binary::FloorDivide | Binary::Modulo) if c <= 0.0 && d >= 0.0 => ANYTHING,
            (.., Binary::Divide) => Range::spanning(&[a / c, a / d, b / c, b / d]),
            (.., Binary::FloorDivide) => Range::spanning(&[a / c, a / d, b / c, b / d].map(f64::floor)),
            (.., Binary::Modulo) => Range::spanning(&[0.0, c, d]),
            (.., Binary::Power) if a >= 0.0 => Range::spanning(&[a.powf(c), a.powf(d), b.powf(c), b.powf(d)]),
            (.., Binary::Power) if c == d && c >= 0.0 => Range::spanning(&[a.powf(c), b.min(0.0).powf(c), b.powf(c)]),
            (.., Binary::Power | Binary::Choose | Binary::Join) => ANYTHING,
            (.., Binary::Min) => Between(a.min(c), b.min(d)),
            (.., Binary::Max) => Between(a.max(c), b.max(d)),
            (.., Binary::Less) => Range::verdict(b < c, a >= d),
            (.., Binary::AtMost) => Range::verdict(b <= c, a > d),
            (.., Binary::Greater) => Range::verdict(a > d, b <= c),
            (.., Binary::AtLeast) => Range::verdict(a >= d, b < c),
            (.., Binary::Equal) => Range::verdict(a == d && b == c, b < c || a > d),
            (.., Binary::NotEqual) => Range::verdict(b < c || a > d, a == d && b == c),
        }
    }

    /// `or` when `deciding` is true, and `and` when it is false.
    fn logic(parts: impl Iterator<Item = Range>, deciding: bool) -> Range {
        let mut result = Known((!deciding).into());
        for part in parts {
            match part {
                Between(..) => result = UNSURE,
                Known(Value::Boolean(flag)) if flag != deciding => {}
                Known(Value::Missing) if result == UNSURE => return UNSURE,
                decided => return decided,
            }
        }
        result
    }

    /// The least and the greatest that a formula can come to, whatever its names stand for.
    pub fn possible(expr: &Typed) -> [f64; 2] {
        fn of(expr: &Typed) -> Range {
            let arg = |index: usize| of(&expr.args[index]);
            match &expr.op {
                _ if expr.ty == Type::Boolean => UNSURE,
                Op::Literal(value) => Known(value.clone()),
                Op::Unary(operator) => arg(0).unary(*operator, expr),
                Op::Binary(operator) => arg(0).binary(*operator, &arg(1), expr),
                Op::If => arg(1).either(arg(2)),
                Op::Default => arg(0).either(arg(1)),
                Op::Where => arg(0),
                _ => ANYTHING,
            }
        }
        of(expr).ends().into()
    }
}

/// The ranges of the arrays that are unsure. Every other array is exact.
pub struct Bounds<'a> {
    store: &'a Store,
    unsure: HashMap<usize, Vec<Range>>,
}

impl<'a> Bounds<'a> {
    pub fn new(store: &'a Store) -> Self {
        Bounds { store, unsure: HashMap::new() }
    }

    /// Marks an array as an estimate, with its interval narrowed by the factor `scale`.
    pub fn estimate(&mut self, symbol: usize, low: &Array, high: &Array, scale: f64) {
        let cells = self.store.arrays[symbol].values().iter().zip(low.values().iter().zip(high.values()));
        let ranges = cells.map(|(value, (low, high))| match (value.to_f64(), low.to_f64(), high.to_f64()) {
            (Some(mid), Some(low), Some(high)) if low < high => {
                Between(mid + (low - mid) * scale, mid + (high - mid) * scale)
            }
            (Some(_), None, _) | (Some(_), _, None) => ANYTHING,
            _ => Known(value.clone()),
        });
        self.unsure.insert(symbol, ranges.collect());
    }

    /// Marks an end of an estimate's interval as unknown where the estimate has none, so that no check on it passes unseen.
    pub fn interval_end(&mut self, end: usize, estimate: usize) {
        let cells = || self.store.arrays[end].values().iter().zip(self.store.arrays[estimate].values());
        let is_unknown = |(end, value): (&Value, &Value)| end.is_missing() && !value.is_missing();
        if cells().any(is_unknown) {
            let ranges = cells().map(|cell| if is_unknown(cell) { ANYTHING } else { Known(cell.0.clone()) });
            self.unsure.insert(end, ranges.collect());
        }
    }

    /// Carries the doubt in a formula's inputs over to the array that it made. There is a formula for each cell of `over`.
    pub fn derive(&mut self, symbol: usize, over: &Shape, formulas: &[&Typed]) {
        if formulas.iter().any(|formula| self.is_unsure(formula)) {
            let each: Vec<_> =
                formulas.iter().map(|formula| (self.store.space.only(formula.dims), self.ranges(formula))).collect();
            let cells = self.store.arrays[symbol].shape.positions(&ORIGIN).map(|position| {
                let (shape, ranges) = &each[over.index(&position)];
                ranges[shape.index(&position)].clone()
            });
            self.unsure.insert(symbol, cells.collect());
        }
    }

    /// The ends of a cell's interval, if it has one.
    pub fn interval(&self, symbol: usize, position: &Position) -> Option<[f64; 2]> {
        match self.unsure.get(&symbol)?[self.store.arrays[symbol].shape.index(position)] {
            Between(low, high) if (high - low).is_finite() => Some([low, high]),
            _ => None,
        }
    }

    pub fn is_unsure(&self, expr: &Typed) -> bool {
        expr.any(&|part| matches!(part.op, Op::Name(symbol) if self.unsure.contains_key(&symbol)))
    }

    pub fn ranges(&self, formula: &Typed) -> Vec<Range> {
        self.store.with_cells(formula, |start| {
            let mut memo = HashMap::new();
            self.collect(formula.dims, &mut start(), |cell| self.range(formula, cell, &mut memo))
        })
    }

    fn collect(&self, dims: Dims, cell: &mut Cell, mut each: impl FnMut(&mut Cell) -> Range) -> Vec<Range> {
        let mut ranges = Vec::new();
        let Ok(()) = for_each_cell(dims, cell, &mut |cell| {
            ranges.push(each(cell));
            Ok::<(), Infallible>(())
        });
        ranges
    }

    fn range(&self, expr: &Typed, cell: &mut Cell, memo: &mut HashMap<(usize, usize), Range>) -> Range {
        if !self.is_unsure(expr) {
            return evaluate(expr, cell).map_or(ANYTHING, Known);
        }
        let mut arg = |index: usize| self.range(&expr.args[index], cell, memo);
        match expr.op {
            Op::Name(symbol) => self.unsure[&symbol][self.store.arrays[symbol].shape.index(&cell.position)].clone(),
            Op::Unary(operator) => arg(0).unary(operator, expr),
            Op::Binary(operator) => arg(0).binary(operator, &arg(1), expr),
            Op::And | Op::Or => Range::logic((0..expr.args.len()).map(arg), matches!(expr.op, Op::Or)),
            Op::In => {
                let value = arg(0);
                Range::logic((1..expr.args.len()).map(|index| value.binary(Binary::Equal, &arg(index), expr)), true)
            }
            Op::If => match arg(0) {
                Known(Value::Boolean(holds)) => arg(if holds { 1 } else { 2 }),
                Known(_) => MISSING,
                Between(..) => arg(1).either(arg(2)),
            },
            Op::Where => match arg(1) {
                Known(holds) if holds.is_true() => arg(0),
                Known(_) => MISSING,
                Between(..) => match arg(0) {
                    never @ Known(Value::Missing | Value::Boolean(false)) => never,
                    _ => ANYTHING,
                },
            },
            Op::Missing => match arg(0) {
                Known(value) => Known(value.is_missing().into()),
                range => Range::verdict(false, range != ANYTHING),
            },
            Op::Default => Some(arg(0)).filter(|range| *range != MISSING).unwrap_or_else(|| arg(1)),
            Op::Pick(dim) => {
                let Known(label) = arg(1) else { return ANYTHING };
                let Ok(Some(index)) = cell.find(dim, &label) else { return MISSING };
                let before = std::mem::replace(&mut cell.position[dim], index);
                let range = self.range(&expr.args[0], cell, memo);
                cell.position[dim] = before;
                range
            }
            Op::Reduce { reduction, over, memo: number } => {
                let key = (number, self.store.space.only(expr.dims).index(&cell.position));
                if !memo.contains_key(&key) {
                    let mut parts = self.collect(over, cell, |cell| self.range(&expr.args[0], cell, memo));
                    parts.retain(|part| *part != MISSING);
                    memo.insert(key, reduce(reduction, parts, expr, cell));
                }
                memo[&key].clone()
            }
            Op::Literal(_) | Op::Size(_) => ANYTHING,
        }
    }
}

fn reduce(reduction: Reduction, parts: Vec<Range>, expr: &Typed, cell: &mut Cell) -> Range {
    let fold = |operator| parts.iter().cloned().reduce(|a, b| a.binary(operator, &b, expr)).unwrap_or(MISSING);
    let mut as_estimated = || evaluate(expr, cell).map_or(ANYTHING, Known);
    if parts.iter().all(|part| matches!(part, Known(_))) {
        return as_estimated();
    }
    match reduction {
        Reduction::Sum => fold(Binary::Add),
        Reduction::Product => fold(Binary::Multiply),
        Reduction::Mean => fold(Binary::Add).binary(Binary::Divide, &Known(parts.len().into()), expr),
        Reduction::Min => fold(Binary::Min),
        Reduction::Max => fold(Binary::Max),
        Reduction::Count => {
            let sure = parts.iter().filter(|part| **part == Known(true.into())).count();
            Between(sure as f64, (sure + parts.iter().filter(|part| matches!(part, Between(..))).count()) as f64)
        }
        Reduction::Any | Reduction::All => Range::logic(parts.into_iter(), reduction == Reduction::Any),
        Reduction::ArgMin | Reduction::ArgMax => {
            // The winner is sure only if no other cell can reach the best.
            let (low, high) = fold(if reduction == Reduction::ArgMin { Binary::Min } else { Binary::Max }).ends();
            let rivals = parts.iter().map(Range::ends).filter(|ends| ends.1 >= low && ends.0 <= high).count();
            if rivals == 1 { as_estimated() } else { ANYTHING }
        }
    }
}

//! How near a condition is to flipping.

use super::compute::Cell;
use super::{Shape, Store};
use crate::expr::{Binary, Op, Reduction, Typed, Unary, Value, evaluate, for_each_cell};

/// How firmly a condition holds in one cell.
#[derive(Clone, Copy, Debug)]
pub struct Margin {
    /// Above 0 where it holds and below 0 where it does not, relative to the size of what is compared.
    pub excess: f64,
    /// The value and the limit in the comparison that decides it.
    pub sides: Option<[f64; 2]>,
}

impl Margin {
    pub fn negated(self) -> Margin {
        Margin { excess: -self.excess, ..self }
    }

    pub fn firmest(margins: impl IntoIterator<Item = Margin>) -> Option<Margin> {
        margins.into_iter().reduce(|best, next| if next.excess > best.excess { next } else { best })
    }
}

/// The formula behind a symbol, if it has one.
pub type Definitions<'a> = &'a dyn Fn(usize) -> Option<&'a Typed>;

const MAX_DEPTH: usize = 64;

impl Store {
    /// By cell of the condition. A missing cell has none.
    pub fn margins(&self, condition: &Typed, definitions: Definitions) -> (Shape, Vec<Option<Margin>>) {
        let shape = self.space.only(condition.dims);
        let margins = self.with_cells(condition, |start| {
            let mut cell = start();
            let at = |index| {
                shape.seek(index, &mut cell.position);
                margin(condition, &mut cell, definitions, 0)
            };
            (0..shape.cells()).map(at).collect()
        });
        (shape, margins)
    }
}

fn margin(expr: &Typed, cell: &mut Cell, definitions: Definitions, depth: usize) -> Option<Margin> {
    let Value::Boolean(holds) = evaluate(expr, cell).ok()? else { return None };
    let inner = |part: &Typed, cell: &mut Cell| margin(part, cell, definitions, depth + 1);
    let weakest = |margins: Vec<Margin>| Margin::firmest(margins.into_iter().map(Margin::negated)).map(Margin::negated);
    let found = match expr.op {
        _ if depth == MAX_DEPTH => None,
        Op::Binary(operator) => comparison(operator, &expr.args, cell),
        Op::Unary(Unary::Not) => inner(&expr.args[0], cell).map(Margin::negated),
        Op::Where => inner(&expr.args[0], cell),
        Op::Or => Margin::firmest(expr.args.iter().filter_map(|arg| inner(arg, cell))),
        Op::And => weakest(expr.args.iter().filter_map(|arg| inner(arg, cell)).collect()),
        Op::Name(symbol) => definitions(symbol).and_then(|formula| inner(formula, &mut cell.without_memos())),
        Op::Reduce { reduction, over, .. } => {
            let mut all = Vec::new();
            _ = for_each_cell(over, cell, &mut |cell| {
                all.extend(inner(&expr.args[0], cell));
                Ok::<_, ()>(())
            });
            if reduction == Reduction::All { weakest(all) } else { Margin::firmest(all) }
        }
        _ => None,
    };
    // The verdict itself is exact, whatever rounding does to its margin.
    let size = found.map_or(1.0, |found| found.excess.abs().max(1e-9));
    Some(Margin { excess: if holds { size } else { -size }, sides: found.and_then(|found| found.sides) })
}

fn comparison(operator: Binary, args: &[Typed], cell: &mut Cell) -> Option<Margin> {
    let reads_nothing = |part: &Typed| !part.any(&|part| matches!(part.op, Op::Name(_)));
    let mut sides = [evaluate(&args[0], cell).ok()?.to_f64()?, evaluate(&args[1], cell).ok()?.to_f64()?];
    if reads_nothing(&args[0]) {
        sides.reverse();
    }
    let [value, limit] = sides;
    let scale = if args.iter().any(reads_nothing) { limit.abs() } else { (value.abs() + limit.abs()) / 2.0 };
    let excess = (value - limit) / if scale > 0.0 { scale } else { 1.0 };
    operator.is_comparison().then_some(Margin { excess, sides: Some(sides) })
}

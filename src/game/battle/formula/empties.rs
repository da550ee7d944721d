//! What a rule makes of an empty pile, which must not take the rest of its formula with it: `6 + sum(hand.cost over hand)` is at least 6.

use crate::expr::{Binary, Op, Reduction, Type, Typed, Value};

/// What a reduction gives for nothing. A least, a most or a mean has a value only where it is added up, so `min(...) < 5` stays false.
fn of_nothing(reduction: Reduction, is_a_term: bool) -> Option<Value> {
    match reduction {
        Reduction::Sum => Some(0_i64.into()),
        Reduction::Product => Some(1_i64.into()),
        Reduction::All => Some(true.into()),
        Reduction::Min | Reduction::Max | Reduction::Mean if is_a_term => Some(0_i64.into()),
        _ => None,
    }
}

/// Gives a `default` to each reduction that has none.
pub fn fill_empties(part: &mut Typed, is_a_term: bool) {
    let is_arithmetic = matches!(part.op, Op::Binary(_) | Op::Unary(_)) && part.ty != Type::Boolean;
    let has_terms = is_arithmetic || is_a_term && matches!(part.op, Op::If);
    let left_alone = match part.op {
        Op::Default | Op::Missing => Some(0),
        // A divisor of 0 would be an error.
        Op::Binary(Binary::Divide | Binary::FloorDivide | Binary::Modulo) => Some(1),
        _ => None,
    };
    let args = part.args.iter_mut().enumerate().filter(|(nth, _)| Some(*nth) != left_alone);
    args.for_each(|(_, arg)| fill_empties(arg, has_terms));
    if let Op::Reduce { reduction, .. } = part.op
        && let Some(value) = of_nothing(reduction, is_a_term)
    {
        let leaf = |op| Typed { op, args: Vec::new(), ty: part.ty, dims: part.dims, span: part.span.clone() };
        let (default, fallback) = (leaf(Op::Default), leaf(Op::Literal(value)));
        let reduced = std::mem::replace(part, default);
        part.args = vec![reduced, fallback];
    }
}

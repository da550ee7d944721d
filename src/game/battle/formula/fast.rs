//! A formula on plain integers, with booleans as 0 and 1. Where it gives up, the general evaluator finds the value or the error.

use wide::i16x16 as Lanes;

use super::super::lanes::{Gauges, MAX_GAUGE};
use super::Gauge;
use crate::expr::{Binary, Reduction};

#[derive(Clone, Debug)]
pub enum Fast {
    Constant(i64),
    Gauge(Gauge),
    /// The entry at a gauge's index, or the last.
    Lookup(Gauge, Box<[Option<i64>]>),
    Binary(Binary, Box<(Fast, Fast)>),
    If(Box<(Fast, Fast, Fast)>),
    Reduce(Reduction, usize, Box<Fast>),
    GiveUp,
}

impl Fast {
    /// Its value on a turn, if that is all that it depends on.
    pub fn on_turn(&self, turn: i64) -> Option<i64> {
        match self {
            Fast::Constant(value) => Some(*value),
            Fast::Gauge(Gauge::Turn) => Some(turn),
            Fast::Binary(operator, args) => operator.apply_whole(args.0.on_turn(turn)?, args.1.on_turn(turn)?),
            Fast::If(args) => if args.0.on_turn(turn)? != 0 { &args.1 } else { &args.2 }.on_turn(turn),
            _ => None,
        }
    }

    /// If it is a status's `stacks` times a number, that number.
    pub fn per_stack(&self) -> Option<i64> {
        match self {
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

    /// Its value in every lane, and a bound on that value's size. There is none if it needs more than lanes have, or more than 16 bits.
    pub fn in_lanes(&self, gauges: &Gauges) -> Option<(Lanes, i64)> {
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
}

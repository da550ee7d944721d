//! A formula on plain integers, with booleans as 0 and 1. What it cannot say is left to `crate::expr`.

use super::variable::{CardStat, FIRST_ZONE, Stat, Variable, Which, Who};
use crate::expr::Binary;

/// By index. An index past the end gives the last, and a gap is a value that is no integer.
pub type Entries = Box<[Option<i64>]>;

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Expr {
    Constant(i64),
    Read(Variable),
    Lookup(Variable, Entries),
    // The commonest of `Read` and `Lookup`, which take no second look at the variable.
    Stacks,
    Number(Who, usize),
    Boosted(Who, u16, u16),
    Hp(Who),
    Local(u16),
    ZoneSize(usize),
    OfCard(Entries),
    OfItem(Entries),
    LeftOfItem,

    Binary(Binary, Box<[Expr; 2]>),
    /// 1 if every test passes. It stops at the first that does not.
    All(Box<[Test]>),
    /// The first if it is not 0, and otherwise the second. Both are conditions.
    Either(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    /// Joins the values over a dimension, and gives `if_empty` where it has none.
    Reduce {
        join: Binary,
        if_empty: Option<i64>,
        dim: usize,
        of: Box<Expr>,
    },
    Unknown,
}

/// Whether a value is from `least` to `most`, or with `is_negated` outside them.
#[derive(Clone, Debug)]
pub struct Test {
    pub of: Expr,
    pub least: i64,
    pub most: i64,
    pub is_negated: bool,
}

impl Test {
    pub const NOT_ZERO: Test = Test { of: Expr::Unknown, least: 0, most: 0, is_negated: true };

    #[inline(always)]
    pub fn passes(&self, value: i64) -> bool {
        (value.wrapping_sub(self.least) as u64 <= self.most.wrapping_sub(self.least) as u64) != self.is_negated
    }
}

impl Expr {
    pub fn read(variable: Variable) -> Expr {
        match variable {
            Variable::Stacks => Expr::Stacks,
            Variable::Unit(who, Stat::Number(at)) if who != Who::FirstEnemy => Expr::Number(who, at),
            Variable::Unit(who, Stat::Hp) if who != Who::FirstEnemy => Expr::Hp(who),
            Variable::Unit(who, Stat::Boosted(at, bonus)) if who != Who::FirstEnemy => Expr::Boosted(who, at, bonus),
            Variable::Local(index) => Expr::Local(index),
            Variable::Size(dim @ FIRST_ZONE..) => Expr::ZoneSize(dim - FIRST_ZONE),
            Variable::Card(Which::Item, CardStat::Left) => Expr::LeftOfItem,
            _ => Expr::Read(variable),
        }
    }

    pub fn lookup(index: Variable, entries: Entries) -> Expr {
        match index {
            Variable::Card(Which::Bound, CardStat::Kind) => Expr::OfCard(entries),
            Variable::Card(Which::Item, CardStat::Kind) => Expr::OfItem(entries),
            _ => Expr::Lookup(index, entries),
        }
    }

    pub fn binary(operator: Binary, left: Expr, right: Expr) -> Expr {
        let (least, most, is_negated) = match (operator, &right) {
            (Binary::Equal, &Expr::Constant(bound)) => (bound, bound, false),
            (Binary::NotEqual, &Expr::Constant(bound)) => (bound, bound, true),
            (Binary::AtMost, &Expr::Constant(bound)) => (i64::MIN, bound, false),
            (Binary::Greater, &Expr::Constant(bound)) => (i64::MIN, bound, true),
            (Binary::AtLeast, &Expr::Constant(bound)) => (bound, i64::MAX, false),
            (Binary::Less, &Expr::Constant(bound)) => (bound, i64::MAX, true),
            _ => return Expr::Binary(operator, [left, right].into()),
        };
        Expr::All([Test { of: left, least, most, is_negated }].into())
    }

    /// Whether none of some conditions is 0.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        let tests = |condition| match condition {
            Expr::All(tests) => tests.into_vec(),
            of => vec![Test { of, ..Test::NOT_ZERO }],
        };
        Expr::All(conditions.into_iter().flat_map(tests).collect())
    }

    /// Its value on a turn, if that is all that it depends on.
    pub fn on_turn(&self, turn: i64) -> Option<i64> {
        match self {
            Expr::Constant(value) => Some(*value),
            Expr::Read(Variable::Turn) => Some(turn),
            Expr::Binary(operator, args) => operator.apply_whole(args[0].on_turn(turn)?, args[1].on_turn(turn)?),
            Expr::All(tests) => {
                let mut verdicts = tests.iter().map(|test| test.of.on_turn(turn).map(|value| test.passes(value)));
                verdicts.find(|verdict| *verdict != Some(true)).unwrap_or(Some(true)).map(i64::from)
            }
            Expr::Either(args) => {
                args[0].on_turn(turn).and_then(|first| if first != 0 { Some(1) } else { args[1].on_turn(turn) })
            }
            Expr::If(args) => args[if args[0].on_turn(turn)? != 0 { 1 } else { 2 }].on_turn(turn),
            _ => None,
        }
    }

    /// A bit for each zone that has to be empty for a condition to hold.
    pub fn needs_empty(&self) -> u32 {
        fn summed_zones(sum: &Expr) -> Option<u32> {
            match sum {
                Expr::ZoneSize(zone) => Some(1 << zone),
                Expr::Binary(Binary::Add, args) => Some(summed_zones(&args[0])? | summed_zones(&args[1])?),
                _ => None,
            }
        }
        let Expr::All(tests) = self else { return 0 };
        let wants_none =
            |test: &&Test| if test.is_negated { test.least <= 1 && test.most == i64::MAX } else { test.most <= 0 };
        tests.iter().filter(wants_none).filter_map(|test| summed_zones(&test.of)).fold(0, |all, zones| all | zones)
    }

    /// If it is a status's `stacks` times a number, that number.
    pub fn per_stack(&self) -> Option<i64> {
        let Expr::Binary(operator, args) = self else { return matches!(self, Expr::Stacks).then_some(1) };
        match (operator, &**args) {
            (Binary::Multiply, [Expr::Constant(factor), Expr::Stacks] | [Expr::Stacks, Expr::Constant(factor)]) => {
                Some(*factor)
            }
            (Binary::Subtract, [Expr::Constant(0), Expr::Stacks]) => Some(-1),
            _ => None,
        }
    }
}

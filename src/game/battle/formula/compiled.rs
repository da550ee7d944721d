//! A `Fast` formula as closures. Each of the commonest gauges gets one of its own, so that reading it looks nothing up.

use std::sync::Arc;

use super::super::state::{Card, Frame};
use super::super::view::View;
use super::fast::Fast;
use super::{CardStat, FIRST_ZONE, Gauge, Stat, Which, Who};
use crate::expr::{Binary, Reduction};

/// The card is the item that a reduction has come to. It gives `None` where only the general evaluator knows.
trait Read: Fn(View, &Frame, Card) -> Option<i64> + Send + Sync + 'static {}

impl<F: Fn(View, &Frame, Card) -> Option<i64> + Send + Sync + 'static> Read for F {}

#[derive(Clone)]
pub struct Compiled(Arc<dyn Read>);

impl std::fmt::Debug for Compiled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Compiled")
    }
}

/// What is made of a reader, whatever its type.
trait Builder {
    fn build(self, read: impl Read) -> Compiled;
}

struct Itself;

impl Builder for Itself {
    fn build(self, read: impl Read) -> Compiled {
        Compiled(Arc::new(read))
    }
}

/// Whether the value is from `least` to `most`, or with `is_negated` outside them.
struct Within<B> {
    least: i64,
    most: i64,
    is_negated: bool,
    then: B,
}

impl<B: Builder> Builder for Within<B> {
    fn build(self, read: impl Read) -> Compiled {
        let Within { least, most, is_negated, then } = self;
        then.build(move |view: View, frame: &Frame, item| {
            Some(((least..=most).contains(&read(view, frame, item)?) != is_negated).into())
        })
    }
}

struct Over {
    dim: usize,
    operator: Binary,
    nothing: Option<i64>,
}

impl Builder for Over {
    fn build(self, read: impl Read) -> Compiled {
        let Over { dim, operator, nothing } = self;
        Itself.build(move |view: View, frame: &Frame, _| {
            if let (Some(zone), Binary::Add) = (dim.checked_sub(FIRST_ZONE), operator) {
                let cards = view.zone(zone, frame.seat());
                let sum = cards.iter().try_fold(0_i64, |sum, card| sum.checked_add(read(view, frame, *card)?));
                return if cards.is_empty() { nothing } else { sum };
            }
            let mut values = view.items(dim, frame).map(|item| read(view, frame, item));
            let Some(first) = values.next() else { return nothing };
            values.try_fold(first?, |so_far, value| operator.apply_whole(so_far, value?))
        })
    }
}

/// Builds on a reader that is specialised if the part is a common gauge.
fn term(part: &Fast, builder: impl Builder) -> Compiled {
    macro_rules! gauge {
        ($gauge:expr) => {
            builder.build(move |view: View, frame: &Frame, item| view.gauge($gauge, frame, item).ok())
        };
    }
    let entry = |values: &[Option<i64>], card: Card| values[usize::from(card.kind).min(values.len() - 1)];
    match part.clone() {
        Fast::Gauge(Gauge::Turn) => gauge!(Gauge::Turn),
        Fast::Gauge(Gauge::Strength) => gauge!(Gauge::Strength),
        Fast::Gauge(Gauge::Size(dim)) => gauge!(Gauge::Size(dim)),
        Fast::Gauge(Gauge::Unit(Who::Me, Stat::Number(at))) => gauge!(Gauge::Unit(Who::Me, Stat::Number(at))),
        Fast::Gauge(Gauge::Unit(Who::Target, Stat::Number(at))) => gauge!(Gauge::Unit(Who::Target, Stat::Number(at))),
        Fast::Gauge(Gauge::Unit(who, stat)) => gauge!(Gauge::Unit(who, stat)),
        Fast::Gauge(Gauge::Card(Which::Item, CardStat::Left)) => {
            builder.build(|view: View, _: &Frame, item| Some(view.left_in_stack(item)))
        }
        Fast::Lookup(Gauge::Card(Which::Bound, CardStat::Kind), values) => {
            builder.build(move |_: View, frame: &Frame, _| entry(&values, frame.card))
        }
        Fast::Lookup(Gauge::Card(Which::Item, CardStat::Kind), values) => {
            builder.build(move |_: View, _: &Frame, item| entry(&values, item))
        }
        _ => {
            let general = general(part);
            builder.build(move |view: View, frame: &Frame, item| general.run(view, frame, item))
        }
    }
}

/// Like `term`, and a comparison with a constant is part of the same closure.
fn test_or_term<B: Builder>(part: &Fast, then: B) -> Compiled {
    let Fast::Binary(operator, args) = part else { return term(part, then) };
    let (left, &Fast::Constant(bound)) = (&args.0, &args.1) else { return term(part, then) };
    let (least, most, is_negated) = match operator {
        Binary::Equal => (bound, bound, false),
        Binary::NotEqual => (bound, bound, true),
        Binary::AtMost => (i64::MIN, bound, false),
        Binary::Greater => (i64::MIN, bound, true),
        Binary::AtLeast => (bound, i64::MAX, false),
        Binary::Less => (bound, i64::MAX, true),
        _ => return term(part, then),
    };
    term(left, Within { least, most, is_negated, then })
}

/// The parts of a chain of `and`, from the first.
fn conjuncts<'a>(part: &'a Fast, all: &mut Vec<&'a Fast>) {
    match part {
        Fast::If(args) if matches!(args.2, Fast::Constant(0)) => {
            conjuncts(&args.0, all);
            all.push(&args.1);
        }
        _ => all.push(part),
    }
}

fn general(part: &Fast) -> Compiled {
    match part.clone() {
        Fast::Constant(value) => Itself.build(move |_: View, _: &Frame, _| Some(value)),
        Fast::GiveUp => Itself.build(|_: View, _: &Frame, _| None),
        Fast::Gauge(gauge) => Itself.build(move |view: View, frame: &Frame, item| view.gauge(gauge, frame, item).ok()),
        Fast::Lookup(gauge, values) => Itself.build(move |view: View, frame: &Frame, item| {
            values[(view.gauge(gauge, frame, item).ok()? as usize).min(values.len() - 1)]
        }),
        Fast::Binary(operator, args) => {
            let (left, right) = (Compiled::of(&args.0), Compiled::of(&args.1));
            Itself.build(move |view: View, frame: &Frame, item| {
                operator.apply_whole(left.run(view, frame, item)?, right.run(view, frame, item)?)
            })
        }
        Fast::If(args) if matches!(args.2, Fast::Constant(0)) => {
            let mut conditions = Vec::new();
            conjuncts(&args.0, &mut conditions);
            let (conditions, last): (Vec<_>, _) =
                (conditions.into_iter().map(Compiled::of).collect(), Compiled::of(&args.1));
            Itself.build(move |view: View, frame: &Frame, item| {
                for condition in &conditions {
                    if condition.run(view, frame, item)? == 0 {
                        return Some(0);
                    }
                }
                last.run(view, frame, item)
            })
        }
        Fast::If(args) => {
            let [condition, then, otherwise] = [&args.0, &args.1, &args.2].map(Compiled::of);
            Itself.build(move |view: View, frame: &Frame, item| {
                if condition.run(view, frame, item)? != 0 { &then } else { &otherwise }.run(view, frame, item)
            })
        }
        Fast::Reduce(reduction, dim, of) => {
            let (operator, nothing) = match reduction {
                Reduction::Count => (Binary::Add, Some(0)),
                Reduction::Any => (Binary::Max, Some(0)),
                Reduction::Sum => (Binary::Add, None),
                Reduction::Max => (Binary::Max, None),
                Reduction::Min | Reduction::All => (Binary::Min, None),
                _ => return general(&Fast::GiveUp),
            };
            test_or_term(&of, Over { dim, operator, nothing })
        }
    }
}

impl Compiled {
    pub fn of(formula: &Fast) -> Compiled {
        match formula {
            Fast::Binary(operator, args) if !(operator.is_comparison() && matches!(args.1, Fast::Constant(_))) => {
                general(formula)
            }
            Fast::Constant(_) | Fast::If(_) | Fast::Reduce(..) | Fast::GiveUp => general(formula),
            _ => test_or_term(formula, Itself),
        }
    }

    #[inline(always)]
    pub fn run(&self, view: View, frame: &Frame, item: Card) -> Option<i64> {
        self.0(view, frame, item)
    }
}

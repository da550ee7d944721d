//! Amounts, ratios and conditions, with whatever is constant worked out now.

use std::ops::RangeInclusive;

use num_integer::Integer;

use super::super::Code;
use super::super::names::{Context, Names};
use super::super::rules::{Amount, MAX_AMOUNT, Ratio};
use super::super::spec::AmountSpec;
use super::Compiler;
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Fraction, Place, Result};

const ROUND_IT: &str = "divide with `//`, or wrap it in `floor(...)`";

fn within(value: &Value, range: &RangeInclusive<i64>, formula: &Formula) -> Result<i64> {
    match value.to_fraction() {
        Some(number) if number == number.floor() => {
            number.to_i64().filter(|whole| range.contains(whole)).ok_or_else(|| {
                let hint = format!("the limit is {} to {}", range.start(), range.end());
                Error::at(formula.place(), format!("{value} is out of range here"), hint)
            })
        }
        _ => Err(Error::at(formula.place(), format!("expected a whole number, but this is {value}"), ROUND_IT)),
    }
}

/// Turns weights into the running totals of whole numbers.
pub fn running_totals(weights: &[(i64, i64)], place: &Place) -> Result<Vec<u64>> {
    let totals = || {
        let common =
            weights.iter().try_fold(1_i64, |common, (_, bottom)| (common / common.gcd(bottom)).checked_mul(*bottom))?;
        let mut total = 0_u64;
        let running = weights.iter().map(|(top, bottom)| {
            total = total.checked_add(u64::try_from(top.checked_mul(common / bottom)?).ok()?)?;
            Some(total)
        });
        running.collect::<Option<Vec<u64>>>().filter(|totals| totals.last() > Some(&0))
    };
    totals().ok_or_else(|| {
        Error::at(
            place,
            "these odds cannot be drawn from",
            "use weights of 0 or more, not all 0, with at most 18 digits",
        )
    })
}

impl Names {
    fn number(&self, formula: &Formula, context: Context) -> Result<Code> {
        let code = self.compile(formula, context)?;
        code.checked.clone().number().map(|_| code)
    }

    /// A whole number that is settled before the fight.
    pub(super) fn fixed(&self, formula: &Formula, range: RangeInclusive<i64>) -> Result<i64> {
        match self.whole(formula, Context::SETUP, range)? {
            Amount::Fixed(number) => Ok(number),
            _ => Err(Error::at(
                formula.place(),
                "this number must be settled before the fight",
                "read only `params` here",
            )),
        }
    }

    fn whole(&self, formula: &Formula, context: Context, range: RangeInclusive<i64>) -> Result<Amount> {
        if let Some(number) = formula.0.number() {
            return within(&number.into(), &range, formula).map(Amount::Fixed);
        }
        let code = self.number(formula, context)?;
        match code.constant() {
            Some(value) => within(&value, &range, formula).map(Amount::Fixed),
            None => code
                .checked
                .clone()
                .expect("a whole number", |ty| ty == Type::Integer, ROUND_IT)
                .map(|_| Amount::Computed(code.into())),
        }
    }

    fn ratio(&self, formula: &Formula, context: Context, most: Option<i64>) -> Result<Ratio> {
        let code = self.number(formula, context)?;
        let Some(value) = code.constant() else { return Ok(Ratio::Computed(code.into())) };
        let in_range = |number: &Fraction| *number >= Fraction::ZERO && most.is_none_or(|most| *number <= most.into());
        let (top, bottom) =
            value.to_fraction().filter(in_range).and_then(|number| number.parts()).ok_or_else(|| {
                let hint = if most.is_some() {
                    "use a number from 0 to 1"
                } else {
                    "use a number of 0 or more, with at most 18 digits"
                };
                code.error(format!("{value} is out of range here"), hint)
            })?;
        Ok(Ratio::Fixed(top, bottom))
    }
}

impl Compiler<'_> {
    pub(super) fn whole(&mut self, formula: &Formula, context: Context) -> Amount {
        self.whole_at_least(formula, context, -MAX_AMOUNT)
    }

    pub(super) fn whole_at_least(&mut self, formula: &Formula, context: Context, least: i64) -> Amount {
        self.errors.keep(self.names.whole(formula, context, least..=MAX_AMOUNT)).unwrap_or(Amount::Fixed(0))
    }

    pub(super) fn amount(&mut self, amount: &AmountSpec, context: Context) -> Amount {
        self.amount_at_least(amount, context, -MAX_AMOUNT)
    }

    pub(super) fn amount_at_least(&mut self, amount: &AmountSpec, context: Context, least: i64) -> Amount {
        let roll = match amount {
            AmountSpec::Formula(formula) => return self.whole_at_least(formula, context, least),
            AmountSpec::Roll(roll) => roll,
        };
        let ends = [&roll.from, &roll.to].map(|end| self.names.whole(end, context, least..=MAX_AMOUNT));
        match ends.map(|end| self.errors.keep(end)) {
            [Some(Amount::Fixed(low)), Some(Amount::Fixed(high))] if low >= high => {
                if low > high {
                    let cause = format!("this roll runs from {low} down to {high}");
                    self.errors.add(Error::at(roll.from.place(), cause, "`from` must be at most `to`"));
                }
                Amount::Fixed(low)
            }
            [Some(low), Some(high)] => Amount::Roll(Box::new((low, high, roll.from.place().clone()))),
            _ => Amount::Fixed(0),
        }
    }

    /// An exact number of 0 or more, and at most `most`.
    pub(super) fn ratio(&mut self, formula: &Formula, context: Context, most: Option<i64>) -> Ratio {
        self.errors.keep(self.names.ratio(formula, context, most)).unwrap_or(Ratio::Fixed(1, 1))
    }

    pub(super) fn condition(&mut self, formula: &Option<Formula>, context: Context) -> Option<Code> {
        self.errors.keep(self.names.compile(formula.as_ref()?, context).and_then(Code::condition))
    }
}

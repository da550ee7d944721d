//! Amounts, ratios and conditions, with whatever is constant worked out now.

use std::ops::RangeInclusive;

use super::Compiler;
use crate::expr::{Formula, Type, Value};
use crate::game::battle::formula::{CardStat, Code, Context, FIRST_ZONE, Names, Stat, Variable, Which, Who};
use crate::game::battle::pieces::{GONE, MAX_AMOUNT, TALLIES};
use crate::game::battle::rules::{Amount, Ratio};
use crate::game::battle::spec::AmountSpec;
use crate::source::{Error, Fraction, Result};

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

impl Names {
    /// A whole number that is settled before the fight.
    pub(super) fn fixed(&self, formula: &Formula, range: RangeInclusive<i64>) -> Result<i64> {
        if let Some(number) = formula.0.number() {
            return within(&number.into(), &range, formula);
        }
        let code = self.compile(formula, Context::SETUP, &[])?;
        code.checked.clone().number()?;
        within(&code.constant().unwrap_or_default(), &range, formula)
    }
}

impl Compiler<'_> {
    /// Every formula of the spec comes through here, and what it reads is noted.
    pub(super) fn code(&mut self, formula: &Formula, context: Context) -> Result<Code> {
        let mut code = self.names.compile(formula, context, &self.body.locals)?;
        let read = self.names.read_by(&code);
        self.profile().reads.extend(read);
        let is_tally = |variable| {
            use Variable::{Dealt, HpLost, OwnTurns, Played, PlayedThisTurn, Size, Turns};
            matches!(variable, Played | PlayedThisTurn | Dealt | HpLost | Turns | OwnTurns)
                || variable == Size(FIRST_ZONE + GONE)
        };
        self.traits.tallies_matter |= code.reads(is_tally);
        self.traits.reads_turn |= code.reads(|variable| variable == Variable::Turn);
        self.traits.reads_others_numbers |= code.reads(|variable| match variable {
            Variable::Unit(who, Stat::Number(_) | Stat::Boosted(..)) => !matches!(who, Who::Me | Who::Player),
            _ => false,
        });
        let reads_slot = code.reads(|variable| variable == Variable::Card(Which::Bound, CardStat::Slot));
        // A unit's slot counts too, since stored strategies then name their plays by slot.
        self.traits.order_matters |=
            reads_slot || code.reads(|variable| matches!(variable, Variable::Unit(_, Stat::Slot)));
        self.traits.copies_differ |= reads_slot;
        self.traits.reads_slots |= reads_slot;
        self.body.sees_cards |=
            code.reads(|variable| matches!(variable, Variable::Card(Which::Item, _) | Variable::Copies(..)));
        self.body.aims |= !self.body.has_rebound_target && code.reads_target();
        if self.body.aims_elsewhere && !self.body.has_rebound_target && code.reads_target() {
            let advice = "`target` here is the foe that the card was played at, and not the action's own targets; \
                read those in `each`, or in an amount that goes to them";
            self.warn(formula.place(), advice);
        }
        if code.reads(|variable| matches!(variable, Variable::Local(index) if usize::from(index) < TALLIES.len())) {
            self.body.local_count = self.body.local_count.max(TALLIES.len() as u16);
        }
        if let Some(status) =
            self.body.changed_own_status.filter(|_| code.reads(|variable| variable == Variable::Stacks))
        {
            let id = self.names.number_ids().nth(status).unwrap_or_default();
            let advice =
                format!("`stacks` is still what it was when the trigger began; `self.status.{id}` is the number now");
            self.warn(formula.place(), &advice);
        }
        if self.traits.shuns_shortcuts {
            code.forgo_shortcut();
        }
        Ok(code)
    }

    fn number(&mut self, formula: &Formula, context: Context) -> Result<Code> {
        let code = self.code(formula, context)?;
        code.checked.clone().number().map(|_| code)
    }

    fn try_whole(&mut self, formula: &Formula, context: Context, least: i64) -> Result<Amount> {
        if let Some(number) = formula.0.number() {
            return within(&number.into(), &(least..=MAX_AMOUNT), formula).map(Amount::Fixed);
        }
        let code = self.number(formula, context)?;
        if let Some(value) = code.constant() {
            return within(&value, &(least..=MAX_AMOUNT), formula).map(Amount::Fixed);
        }
        code.checked.clone().expect("a whole number", |ty| ty == Type::Integer, ROUND_IT)?;
        Ok(Amount::Computed(code.into()))
    }

    fn try_ratio(&mut self, formula: &Formula, context: Context, most: Option<i64>) -> Result<Ratio> {
        let code = self.number(formula, context)?;
        let Some(value) = code.constant() else { return Ok(Ratio::Computed(code.into())) };
        let in_range = |number: &Fraction| *number >= Fraction::ZERO && most.is_none_or(|most| *number <= most.into());
        let hint = if most.is_some() {
            "use a number from 0 to 1"
        } else {
            "use a number of 0 or more, with at most 18 digits"
        };
        let parts = value.to_fraction().filter(in_range).and_then(|number| number.parts());
        let (top, bottom) = parts.ok_or_else(|| code.error(format!("{value} is out of range here"), hint))?;
        Ok(Ratio::Fixed(top, bottom))
    }

    pub(super) fn fixed(&mut self, formula: &Option<Formula>, range: RangeInclusive<i64>) -> Option<i64> {
        self.errors.keep(self.names.fixed(formula.as_ref()?, range))
    }

    pub(super) fn whole(&mut self, formula: &Formula, context: Context) -> Amount {
        self.whole_at_least(formula, context, -MAX_AMOUNT)
    }

    pub(super) fn whole_at_least(&mut self, formula: &Formula, context: Context, least: i64) -> Amount {
        let whole = self.try_whole(formula, context, least);
        self.errors.keep(whole).unwrap_or(Amount::Fixed(0))
    }

    /// One that is rolled, and so may have dice.
    pub(super) fn amount(&mut self, amount: &AmountSpec, context: Context) -> Amount {
        self.amount_at_least(amount, context, -MAX_AMOUNT)
    }

    pub(super) fn amount_or(&mut self, amount: &Option<AmountSpec>, context: Context, default: i64) -> Amount {
        amount.as_ref().map_or(Amount::Fixed(default), |amount| self.amount(amount, context))
    }

    pub(super) fn amount_at_least(&mut self, amount: &AmountSpec, context: Context, least: i64) -> Amount {
        let roll = match amount {
            AmountSpec::Formula(formula) => return self.whole_at_least(formula, context.and(Context::DICE), least),
            AmountSpec::Roll(roll) => roll,
        };
        let ends = [&roll.from, &roll.to].map(|end| self.try_whole(end, context, least));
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
        let ratio = self.try_ratio(formula, context, most);
        self.errors.keep(ratio).unwrap_or(Ratio::Fixed(1, 1))
    }

    pub(super) fn condition(&mut self, formula: &Option<Formula>, context: Context) -> Option<Code> {
        let code = self.code(formula.as_ref()?, context).and_then(Code::condition);
        self.errors.keep(code)
    }

    /// A whole number or a condition, by which things are ranked.
    pub(super) fn rank(&mut self, formula: &Formula, context: Context) -> Option<Code> {
        let is_whole = |ty| ty == Type::Integer || ty == Type::Boolean;
        let code = self.code(formula, context);
        self.errors
            .keep(code.and_then(|code| code.checked.clone().expect("a whole number", is_whole, ROUND_IT).map(|_| code)))
    }

    pub(super) fn any_number(&mut self, formula: &Formula, context: Context) -> Option<Code> {
        let code = self.number(formula, context);
        self.errors.keep(code)
    }
}

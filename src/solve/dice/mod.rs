//! The exact odds of a roll of dice.

mod odds;
mod parse;
mod pool;

use std::ops::RangeInclusive;

use crate::expr::Binary;
use crate::source::Problem;
pub use odds::Odds;
pub use parse::parse;
use pool::Pool;

/// From the least result of a roll to its greatest.
pub const MAX_RESULTS: usize = 100_000;

/// A number in a roll.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Fixed(i64),
    /// The value of a formula, by its place among the roll's.
    Input(usize),
}

#[derive(Debug)]
pub enum Roll {
    Number(Term),
    Pool(Box<Pool>),
    /// A comparison gives 1 or 0.
    Binary(Binary, Box<[Roll; 2]>),
}

/// What a roll needs besides its own words.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub inputs: &'a [i64],
    /// How often one die may explode.
    pub explosions: u32,
}

impl Setting<'_> {
    fn value(self, term: Term) -> i64 {
        match term {
            Term::Fixed(number) => number,
            Term::Input(index) => self.inputs[index],
        }
    }
}

fn within_limit(least: i128, greatest: i128) -> Result<RangeInclusive<i64>, Problem> {
    let ends =
        i64::try_from(least).ok().zip(i64::try_from(greatest).ok()).filter(|_| greatest - least < MAX_RESULTS as i128);
    let cause = || format!("this roll is past the limit of {MAX_RESULTS} results, from its least to its greatest");
    ends.map(|(least, greatest)| least..=greatest).ok_or_else(|| Problem::new(cause(), "use fewer or smaller dice"))
}

fn apply(operator: Binary, one: i64, other: i64) -> Result<i64, Problem> {
    let hint = "divide only by a number above 0, and keep results within 64 bits";
    operator.apply_whole(one, other).ok_or_else(|| Problem::new(format!("{one} and {other} give no result here"), hint))
}

/// All that an operator can make of two ranges.
fn combined(operator: Binary, [one, other]: [RangeInclusive<i64>; 2]) -> Result<RangeInclusive<i64>, Problem> {
    if operator.is_comparison() {
        return Ok(0..=1);
    }
    let corners =
        [one.start(), one.end()].map(|one| [other.start(), other.end()].map(|other| apply(operator, *one, *other)));
    let mut corners = corners.into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
    corners.sort_unstable();
    within_limit(corners[0].into(), corners[3].into())
}

impl Roll {
    pub fn range(&self, setting: Setting) -> Result<RangeInclusive<i64>, Problem> {
        match self {
            Roll::Number(term) => Ok(setting.value(*term)..=setting.value(*term)),
            Roll::Pool(pool) => pool.range(setting),
            Roll::Binary(operator, sides) => combined(*operator, [sides[0].range(setting)?, sides[1].range(setting)?]),
        }
    }

    pub fn odds(&self, setting: Setting) -> Result<Odds, Problem> {
        match self {
            Roll::Number(term) => Ok(Odds::certain(setting.value(*term))),
            Roll::Pool(pool) => pool.odds(setting),
            Roll::Binary(operator, sides) => sides[0].odds(setting)?.with(*operator, &sides[1].odds(setting)?),
        }
    }
}

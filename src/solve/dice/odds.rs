//! How many ways there are to each result.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::{apply, combined, within_limit};
use crate::expr::Binary;
use crate::source::{Fraction, Problem, work};

/// A step is about one operation on a machine word.
const MAX_STEPS: f64 = 4e9;
const MAX_WORDS: f64 = 2e7;

#[derive(Clone, Default)]
pub struct Odds {
    pub least: i64,
    /// For each result from the least.
    pub ways: Vec<BigInt>,
    /// Every prime that may divide the sum of the ways. With them, a chance comes to lowest terms with no gcd.
    pub primes: BTreeSet<u32>,
}

/// Refuses so many products of long numbers, into so many results.
pub fn afford(products: f64, bits: [f64; 2], results: f64) -> Result<(), Problem> {
    let [one, other] = bits.map(|bits| 1.0 + bits / 64.0);
    if products * (20.0 + one * other) > MAX_STEPS || results * (one + other) > MAX_WORDS {
        let cause = format!("this roll is past the limit of {MAX_STEPS} steps or {MAX_WORDS} words");
        return Err(Problem::new(cause, "use fewer or smaller dice, keep fewer, or allow fewer `explosions`"));
    }
    Ok(work::check_wanted()?)
}

impl Odds {
    pub fn certain(result: i64) -> Odds {
        Odds { least: result, ways: vec![1.into()], primes: BTreeSet::new() }
    }

    /// With no way to any of these results yet.
    pub fn blank(range: RangeInclusive<i64>) -> Odds {
        Odds { least: *range.start(), ways: vec![BigInt::ZERO; range.count()], primes: BTreeSet::new() }
    }

    pub fn range(&self) -> RangeInclusive<i64> {
        self.least..=self.least + (self.ways.len() as i64 - 1)
    }

    pub fn add(&mut self, result: i64, ways: BigInt) {
        self.ways[(result - self.least) as usize] += ways;
    }

    /// The results that can come up.
    pub fn results(&self) -> impl Iterator<Item = (i64, &BigInt)> {
        self.range().zip(&self.ways).filter(|(_, ways)| !ways.is_zero())
    }

    pub fn total(&self) -> BigInt {
        self.ways.iter().sum()
    }

    pub fn bits(&self) -> f64 {
        self.total().bits() as f64
    }

    pub fn with(&self, operator: Binary, other: &Odds) -> Result<Odds, Problem> {
        let mut both = Odds::blank(combined(operator, [self.range(), other.range()])?);
        let products = self.results().count() as f64 * other.results().count() as f64;
        afford(products, [self.bits(), other.bits()], both.ways.len() as f64)?;
        for (one, ways) in self.results() {
            for (another, other_ways) in other.results() {
                both.add(apply(operator, one, another)?, ways * other_ways);
            }
        }
        Ok(Odds { primes: &self.primes | &other.primes, ..both })
    }

    /// The sum of so many, by J. C. P. Miller's recurrence for the powers of a polynomial.
    pub fn times(&self, count: i64) -> Result<Odds, Problem> {
        let faces = Vec::from_iter(self.results());
        let [(least, first), (greatest, _)] = [faces[0], faces[faces.len() - 1]];
        let range = within_limit(i128::from(least) * i128::from(count), i128::from(greatest) * i128::from(count))?;
        let (results, bits) = (range.clone().count(), self.bits());
        afford(results as f64 * faces.len() as f64, [bits * count as f64, bits], results as f64)?;
        let mut ways = vec![first.pow(count as u32)];
        for nth in 1..results as i64 {
            let steps = faces[1..].iter().map(|(face, own)| (face - least, *own)).take_while(|(step, _)| *step <= nth);
            let sum: BigInt =
                steps.map(|(step, own)| &ways[(nth - step) as usize] * (own * ((count + 1) * step - nth))).sum();
            ways.push(sum / (first * nth));
        }
        Ok(Odds { least: *range.start(), ways, primes: self.primes.clone() })
    }

    /// So many ways out of `total`.
    pub fn chance(&self, ways: &BigInt, total: &BigInt) -> Fraction {
        if ways.is_zero() || ways == total {
            return i64::from(ways == total).into();
        }
        let twos = ways.trailing_zeros().min(total.trailing_zeros()).unwrap_or(0);
        let (mut top, mut bottom) = (ways >> twos, total >> twos);
        for prime in self.primes.iter().filter(|prime| **prime > 2) {
            while (top.magnitude() % prime).is_zero() && (bottom.magnitude() % prime).is_zero() {
                (top, bottom) = (top / prime, bottom / prime);
            }
        }
        Fraction::from_big(BigRational::new_raw(top, bottom))
    }
}

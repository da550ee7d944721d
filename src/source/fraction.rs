use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

/// Repeated squaring would otherwise fill the memory.
pub const MAX_FRACTION_BITS: u64 = 1 << 18;
const MAX_DECIMAL_DIGITS: usize = 1000;

/// An exact number of any size. One that fits 64 bits allocates nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fraction(Repr);

/// Always in lowest terms, and `Small` whenever it fits, so that equal numbers hash alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64, i64),
    Big(Arc<BigRational>),
}

use Repr::{Big, Small};

impl Fraction {
    pub(crate) const ZERO: Fraction = Fraction(Small(0, 1));
    pub(crate) const ONE: Fraction = Fraction(Small(1, 1));

    /// `denominator` is not 0.
    pub(crate) fn ratio(numerator: i128, denominator: i128) -> Fraction {
        let (mut top, mut bottom) = (numerator, denominator);
        if bottom != 1 {
            let common = top.gcd(&bottom) * bottom.signum();
            (top, bottom) = (top / common, bottom / common);
        }
        match (i64::try_from(top), i64::try_from(bottom)) {
            (Ok(top), Ok(bottom)) => Fraction(Small(top, bottom)),
            _ => Fraction(Big(Arc::new(BigRational::new_raw(top.into(), bottom.into())))),
        }
    }

    pub(crate) fn from_big(big: BigRational) -> Fraction {
        match (big.numer().to_i64(), big.denom().to_i64()) {
            (Some(top), Some(bottom)) => Fraction(Small(top, bottom)),
            _ => Fraction(Big(Arc::new(big))),
        }
    }

    pub(crate) fn to_big(&self) -> BigRational {
        match &self.0 {
            Small(top, bottom) => BigRational::new_raw((*top).into(), (*bottom).into()),
            Big(big) => (**big).clone(),
        }
    }

    /// Reads a decimal such as `-1.25e3` exactly.
    pub(crate) fn from_decimal(text: &str) -> Option<Fraction> {
        if let Ok(whole) = text.parse::<i64>() {
            return Some(whole.into());
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let unsigned = whole.strip_prefix(['-', '+']).unwrap_or(whole);
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - decimals.len() as i64;
        let digits_only = unsigned.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit());
        if !digits_only || text.len().max(exponent.unsigned_abs() as usize) > MAX_DECIMAL_DIGITS {
            return None;
        }
        let digits: BigInt = format!("{whole}{decimals}").parse().ok()?;
        let scale = BigInt::from(10).pow(exponent.unsigned_abs() as u32);
        Some(Fraction::from_big(if exponent < 0 { BigRational::new(digits, scale) } else { (digits * scale).into() }))
    }

    pub(crate) fn from_f64(real: f64) -> Option<Fraction> {
        BigRational::from_float(real).map(Fraction::from_big)
    }

    /// The number, if it is whole and fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Small(whole, 1) => Some(whole),
            _ => None,
        }
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Small(top, bottom) if top.unsigned_abs().max(*bottom as u64) < 1 << 53 => *top as f64 / *bottom as f64,
            _ => self.to_big().to_f64().unwrap_or(f64::MAX).clamp(f64::MIN, f64::MAX),
        }
    }

    pub(crate) fn parts(&self) -> Option<(i64, i64)> {
        match self.0 {
            Small(top, bottom) => Some((top, bottom)),
            Big(_) => None,
        }
    }

    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Small(..) => 64,
            Big(big) => big.numer().bits().max(big.denom().bits()),
        }
    }

    pub(crate) fn is_zero(&self) -> bool {
        *self == Fraction::ZERO
    }

    pub(crate) fn floor(&self) -> Fraction {
        match &self.0 {
            Small(top, bottom) => top.div_euclid(*bottom).into(),
            Big(big) => Fraction::from_big(big.floor()),
        }
    }

    /// To the nearest whole number, halves away from zero.
    pub(crate) fn round(&self) -> Fraction {
        let rounded = (&self.abs() + &Fraction::ratio(1, 2)).floor();
        if *self < Fraction::ZERO { -&rounded } else { rounded }
    }

    /// What it lacks of 1, which is in lowest terms as it stands.
    pub(crate) fn complement(&self) -> Fraction {
        let (top, bottom) = self.to_big().into_raw();
        Fraction::from_big(BigRational::new_raw(&bottom - top, bottom))
    }

    pub(crate) fn abs(&self) -> Fraction {
        if *self < Fraction::ZERO { -self } else { self.clone() }
    }

    /// `None` when dividing by zero.
    pub fn checked_div(&self, other: &Fraction) -> Option<Fraction> {
        (!other.is_zero()).then(|| self.combine(other, |a, b, c, d| (a * d, b * c), |x, y| big_product(x, &y.recip())))
    }

    /// With a fixed number of decimals.
    pub(crate) fn to_decimal(&self, digits: usize) -> String {
        let scaled = (self.to_big() * BigInt::from(10).pow(digits as u32)).round().to_integer();
        let text = format!("{:0>width$}", scaled.abs().to_string(), width = digits + 1);
        let (whole, decimals) = text.split_at(text.len() - digits);
        let (sign, point) = (if scaled.is_negative() { "-" } else { "" }, if digits > 0 { "." } else { "" });
        format!("{sign}{whole}{point}{decimals}")
    }

    /// As a designer would write it: a decimal where that is exact, or else `1/3`.
    pub(crate) fn to_plain(&self) -> String {
        let digits = self.parts().and_then(|(_, bottom)| (0..19).find(|&digits| 10_i64.pow(digits) % bottom == 0));
        digits.map_or_else(|| self.to_string(), |digits| self.to_decimal(digits as usize))
    }

    #[inline(never)]
    fn combine(
        &self,
        other: &Fraction,
        small: impl Fn(i128, i128, i128, i128) -> (i128, i128),
        big: impl Fn(&BigRational, &BigRational) -> BigRational,
    ) -> Fraction {
        if let (Small(a, b), Small(c, d)) = (&self.0, &other.0) {
            let (top, bottom) = small((*a).into(), (*b).into(), (*c).into(), (*d).into());
            return Fraction::ratio(top, bottom);
        }
        Fraction::from_big(big(&self.to_big(), &other.to_big()))
    }
}

/// The library's own takes quadratic time even where one number is short, which one division avoids.
pub fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (long, short) = if a.bits() < b.bits() { (b, a) } else { (a, b) };
    if short.is_zero() {
        return long.abs();
    }
    let rest = long % short;
    match rest.magnitude().to_u128().zip(short.magnitude().to_u128()) {
        Some((rest, short)) => rest.gcd(&short).into(),
        None => rest.gcd(short),
    }
}

/// Henrici's method: only what the denominators share can cancel, so adding a short fraction to a long one takes linear time.
fn big_sum(x: &BigRational, y: &BigRational) -> BigRational {
    let shared = gcd(x.denom(), y.denom());
    let (x_rest, y_rest) = (x.denom() / &shared, y.denom() / &shared);
    let top = x.numer() * y_rest + y.numer() * &x_rest;
    let cancelled = gcd(&top, &shared);
    BigRational::new_raw(top / &cancelled, x_rest * (y.denom() / cancelled))
}

fn big_product(x: &BigRational, y: &BigRational) -> BigRational {
    let (down, up) = (gcd(x.numer(), y.denom()), gcd(y.numer(), x.denom()));
    BigRational::new_raw(x.numer() / &down * (y.numer() / &up), x.denom() / up * (y.denom() / down))
}

impl From<i64> for Fraction {
    #[inline]
    fn from(whole: i64) -> Fraction {
        Fraction(Small(whole, 1))
    }
}

impl Default for Fraction {
    fn default() -> Fraction {
        Fraction::ZERO
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $checked:ident, $small:expr, $big:expr) => {
        impl $name for &Fraction {
            type Output = Fraction;
            #[inline]
            fn $method(self, other: &Fraction) -> Fraction {
                match self.to_i64().zip(other.to_i64()).and_then(|(a, b)| a.$checked(b)) {
                    Some(whole) => whole.into(),
                    None => self.combine(other, $small, $big),
                }
            }
        }
    };
}

operator!(Add, add, checked_add, |a, b, c, d| (a * d + c * b, b * d), big_sum);
operator!(Sub, sub, checked_sub, |a, b, c, d| (a * d - c * b, b * d), |x, y| big_sum(x, &-y));
operator!(Mul, mul, checked_mul, |a, b, c, d| (a * c, b * d), big_product);

impl Neg for &Fraction {
    type Output = Fraction;
    fn neg(self) -> Fraction {
        &Fraction::ZERO - self
    }
}

impl std::iter::Sum for Fraction {
    fn sum<I: Iterator<Item = Fraction>>(terms: I) -> Fraction {
        terms.fold(Fraction::ZERO, |sum, term| &sum + &term)
    }
}

impl Ord for Fraction {
    #[inline]
    fn cmp(&self, other: &Fraction) -> Ordering {
        match (&self.0, &other.0) {
            (Small(a, b), Small(c, d)) => (i128::from(*a) * i128::from(*d)).cmp(&(i128::from(*c) * i128::from(*b))),
            _ => self.to_big().cmp(&other.to_big()),
        }
    }
}

impl PartialOrd for Fraction {
    fn partial_cmp(&self, other: &Fraction) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// In lowest terms, with no `/1`.
impl fmt::Display for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Small(whole, 1) => whole.fmt(out),
            _ => self.to_big().fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact() {
        for (text, exact) in
            [("0.1", "1/10"), ("-1.25e1", "-25/2"), (".5", "1/2"), ("+3.", "3"), ("1e20", "100000000000000000000")]
        {
            assert_eq!(Fraction::from_decimal(text).unwrap().to_string(), exact);
        }
        for text in ["", ".", "-", "nan", "1e99999", "1.-5", "1_0", "--1"] {
            assert_eq!(Fraction::from_decimal(text), None, "{text}");
        }
    }

    #[test]
    fn small_arithmetic_agrees_with_big_at_the_edges() {
        let edges = [i64::MIN, i64::MIN + 1, -3, -1, 0, 1, 2, 7, i64::MAX];
        let all: Vec<_> = edges
            .iter()
            .flat_map(|&a| [1, 3, i64::MAX.into(), 6 << 70].map(|b| Fraction::ratio(a.into(), b)))
            .collect();
        for a in &all {
            assert_eq!(a.floor().to_big(), a.to_big().floor());
            assert_eq!(a.round().to_big(), a.to_big().round());
            for b in &all {
                assert_eq!(a + b, Fraction::from_big(a.to_big() + b.to_big()));
                assert_eq!(a - b, Fraction::from_big(a.to_big() - b.to_big()));
                assert_eq!(a * b, Fraction::from_big(a.to_big() * b.to_big()));
                assert_eq!(a.checked_div(b), (!b.is_zero()).then(|| Fraction::from_big(a.to_big() / b.to_big())));
                assert_eq!(a.cmp(b), a.to_big().cmp(&b.to_big()));
            }
        }
    }
}

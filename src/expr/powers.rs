//! Powers and binomial coefficients, which are refused before they grow too long.

use num_bigint::BigInt;
use num_rational::BigRational;

use super::operators::division_by_zero;
use super::{Type, Value};
use crate::source::{Fraction, MAX_FRACTION_BITS, Problem};

fn too_long() -> Problem {
    Problem::new(format!("overflow: the result is past the limit of {MAX_FRACTION_BITS} bits"), "use smaller numbers")
}

/// `ty` is the type of the result.
pub fn power(base: &Value, exponent: &Value, ty: Type) -> Result<Value, Problem> {
    let (Value::Exact(base), Some(exponent), false) = (base, exponent.to_i64(), ty == Type::Real) else {
        return Ok(Value::Real(base.to_f64().unwrap_or(0.0).powf(exponent.to_f64().unwrap_or(0.0))));
    };
    let (top, bottom) = base.to_big().into_raw();
    let bits = (top.bits().max(bottom.bits()) - 1).saturating_mul(exponent.unsigned_abs());
    let times =
        u32::try_from(exponent.unsigned_abs()).ok().filter(|_| bits <= MAX_FRACTION_BITS).ok_or_else(too_long)?;
    let raised = Fraction::from_big(BigRational::new_raw(top.pow(times), bottom.pow(times)));
    Ok(if exponent < 0 { Fraction::ONE.checked_div(&raised).ok_or_else(division_by_zero)? } else { raised }.into())
}

/// The ways to take some of so many things.
pub fn ways_to_choose(all: u64, taken: u64) -> BigInt {
    let Some(left) = all.checked_sub(taken) else { return BigInt::ZERO };
    (0..taken.min(left)).fold(BigInt::from(1), |ways, nth| ways * (all - nth) / (nth + 1))
}

pub fn choose(all: &Value, taken: &Value) -> Result<Value, Problem> {
    let whole = |value: &Value| value.to_fraction()?.to_i64();
    let Some((all @ 0.., taken)) = whole(all).zip(whole(taken)) else {
        return Err(Problem::new(
            format!("`choose({all}, {taken})` has no meaning"),
            "use whole numbers, the first of 0 or more",
        ));
    };
    if taken.min(all.saturating_sub(taken)) > MAX_FRACTION_BITS as i64 / 64 {
        return Err(too_long());
    }
    let ways = u64::try_from(taken).map_or(BigInt::ZERO, |taken| ways_to_choose(all as u64, taken));
    Ok(Fraction::from_big(ways.into()).into())
}

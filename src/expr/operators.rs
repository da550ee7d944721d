//! What each operator does to values.

use std::cmp::Ordering;

use super::powers::{choose, power};
use super::{Type, Value};
use crate::source::{Fraction, MAX_FRACTION_BITS, Problem, work};

/// What one sum may spend on long fractions. A step is about one operation on a machine word.
const MAX_SUM_STEPS: u64 = 4_000_000_000;
const CELLS_BETWEEN_CHECKS: usize = 1 << 16;
const MAX_TEXT_BYTES: usize = 10_000;
const ROUND_IT: &str = "round each term or step, as in `round(1e9 * (a / b)) / 1e9`";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Not,
    Negate,
    Plus,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Ln,
    Exp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Choose,
    /// As text.
    Join,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    Mean,
    Count,
    Any,
    All,
    ArgMin,
    ArgMax,
}

fn fit(value: Value, ty: Type) -> Result<Value, Problem> {
    match &value {
        Value::Exact(number) if ty == Type::Integer && number.to_i64().is_none() => Err(Problem::new(
            "overflow: the result does not fit a 64-bit integer",
            "write one of the numbers as a decimal, such as `2.0`, to work in unbounded fractions",
        )),
        Value::Exact(number) if number.bits() > MAX_FRACTION_BITS => Err(Problem::new(
            format!("overflow: this fraction is past the limit of {MAX_FRACTION_BITS} bits"),
            ROUND_IT,
        )),
        Value::Real(real) if !real.is_finite() => {
            Err(Problem::new("overflow: the result is not a finite real number", "guard it with `if` or `where`"))
        }
        _ => Ok(value),
    }
}

fn join(a: &Value, b: &Value) -> Result<Value, Problem> {
    let text = format!("{a}{b}");
    let too_long = || Problem::new(format!("this text is past the limit of {MAX_TEXT_BYTES} bytes"), "join less");
    (text.len() <= MAX_TEXT_BYTES).then(|| text.as_str().into()).ok_or_else(too_long)
}

pub(super) fn division_by_zero() -> Problem {
    Problem::new("division by zero", "guard it, as in `a / b where b != 0` or `if(b == 0, 0, a / b)`")
}

impl Unary {
    /// `ty` is the type of the result.
    pub fn apply(self, value: &Value, ty: Type) -> Result<Value, Problem> {
        let Some(number) = value.to_fraction() else {
            return Ok(if value.is_missing() { Value::Missing } else { (!value.is_true()).into() });
        };
        let result = match self {
            Unary::Sqrt => Value::Real(number.to_f64().sqrt()),
            Unary::Ln => Value::Real(number.to_f64().ln()),
            Unary::Exp => Value::Real(number.to_f64().exp()),
            Unary::Floor => number.floor().into(),
            Unary::Ceil => (-&(-&number).floor()).into(),
            Unary::Round => number.round().into(),
            Unary::Negate => (-&number).into(),
            Unary::Abs => number.abs().into(),
            Unary::Plus | Unary::Not => value.clone(),
        };
        fit(result, ty)
    }
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        self.holds(Ordering::Equal).is_some()
    }

    #[inline(always)]
    fn holds(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Binary::Equal => order.is_eq(),
            Binary::NotEqual => order.is_ne(),
            Binary::Less => order.is_lt(),
            Binary::AtMost => order.is_le(),
            Binary::Greater => order.is_gt(),
            Binary::AtLeast => order.is_ge(),
            _ => return None,
        })
    }

    /// On 64-bit integers, with a comparison giving 0 or 1. `None` leaves the case to `apply`.
    #[inline(always)]
    pub fn apply_whole(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            Binary::Multiply => a.checked_mul(b),
            Binary::FloorDivide => (b > 0).then(|| a.div_euclid(b)),
            Binary::Modulo => (b > 0).then(|| if b & (b - 1) == 0 { a & (b - 1) } else { a.rem_euclid(b) }),
            Binary::Min => Some(a.min(b)),
            Binary::Max => Some(a.max(b)),
            _ => self.holds(a.cmp(&b)).map(i64::from),
        }
    }

    /// `ty` is the type of the result.
    #[inline]
    pub fn apply(self, a: &Value, b: &Value, ty: Type) -> Result<Value, Problem> {
        match a.to_i64().zip(b.to_i64()).and_then(|(a, b)| self.apply_whole(a, b)) {
            Some(whole) if ty == Type::Boolean => Ok((whole != 0).into()),
            Some(whole) => Ok(whole.into()),
            None => self.apply_general(a, b, ty),
        }
    }

    fn apply_general(self, a: &Value, b: &Value, ty: Type) -> Result<Value, Problem> {
        if a.is_missing() || b.is_missing() {
            return Ok(Value::Missing);
        }
        let result = match (self, a, b) {
            _ if self.is_comparison() => self.holds(a.cmp(b)).into(),
            (Binary::Join, ..) => join(a, b)?,
            (Binary::Power, ..) => power(a, b, ty)?,
            (Binary::Choose, ..) => choose(a, b)?,
            (Binary::Min, ..) => a.min(b).clone(),
            (Binary::Max, ..) => a.max(b).clone(),
            (_, Value::Exact(a), Value::Exact(b)) if ty != Type::Real => {
                self.exact(a, b).ok_or_else(division_by_zero)?.into()
            }
            _ => Value::Real(
                self.real(a.to_f64().unwrap_or(0.0), b.to_f64().unwrap_or(0.0)).ok_or_else(division_by_zero)?,
            ),
        };
        fit(result, ty)
    }

    fn exact(self, a: &Fraction, b: &Fraction) -> Option<Fraction> {
        Some(match self {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a.checked_div(b)?,
            Binary::FloorDivide => a.checked_div(b)?.floor(),
            _ => a - &(b * &a.checked_div(b)?.floor()),
        })
    }

    fn real(self, a: f64, b: f64) -> Option<f64> {
        Some(match self {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            _ if b == 0.0 => return None,
            Binary::Divide => a / b,
            Binary::FloorDivide => (a / b).floor(),
            _ => a - b * (a / b).floor(),
        })
    }
}

/// A reduction under way.
pub struct Fold {
    reduction: Reduction,
    ty: Type,
    value: Value,
    count: usize,
    steps: u64,
    /// Which of the cells gave the best value so far.
    pub best: Option<usize>,
}

impl Reduction {
    /// `ty` is the type of the result.
    pub fn start(self, ty: Type) -> Fold {
        Fold { reduction: self, ty, value: Value::Missing, count: 0, steps: 0, best: None }
    }
}

impl Fold {
    pub fn add(&mut self, index: usize, value: Value) -> Result<(), Problem> {
        if (index + 1).is_multiple_of(CELLS_BETWEEN_CHECKS) {
            work::check_wanted()?;
        }
        if value.is_missing() {
            return Ok(());
        }
        self.count += usize::from(self.reduction != Reduction::Count || value.is_true());
        let better = match self.reduction {
            _ if self.value.is_missing() => true,
            Reduction::Sum | Reduction::Mean => {
                self.spend(&value)?;
                self.value = Binary::Add.apply(&self.value, &value, self.ty)?;
                false
            }
            Reduction::Product => {
                self.spend(&value)?;
                self.value = Binary::Multiply.apply(&self.value, &value, self.ty)?;
                false
            }
            Reduction::Min | Reduction::ArgMin | Reduction::All => value < self.value,
            Reduction::Max | Reduction::ArgMax | Reduction::Any | Reduction::Count => value > self.value,
        };
        if better {
            (self.value, self.best) = (value, Some(index));
        }
        Ok(())
    }

    /// Adding takes a few passes over the longer number, and a gcd that is quadratic in the shorter.
    fn spend(&mut self, term: &Value) -> Result<(), Problem> {
        let (Value::Exact(sum), Value::Exact(term)) = (&self.value, term) else { return Ok(()) };
        let (short, long) = (sum.bits().min(term.bits()), sum.bits().max(term.bits()));
        if long <= 64 {
            return Ok(());
        }
        self.steps += (8 * long + short * short) / 64;
        if self.steps > MAX_SUM_STEPS {
            return Err(Problem::new(format!("this exact sum is past the limit of {MAX_SUM_STEPS} steps"), ROUND_IT));
        }
        Ok(work::report("steps of an exact sum", self.steps, MAX_SUM_STEPS)?)
    }

    pub fn finish(self) -> Result<Value, Problem> {
        match self.reduction {
            Reduction::Count => Ok(self.count.into()),
            Reduction::Any => Ok(self.value.is_true().into()),
            Reduction::Mean => Binary::Divide.apply(&self.value, &self.count.into(), self.ty),
            _ => Ok(self.value),
        }
    }
}

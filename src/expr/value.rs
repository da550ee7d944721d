use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use crate::source::{Data, Fraction, Node};

/// The type of every cell of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    Integer,
    Fraction,
    Real,
    Boolean,
    Text,
}

impl Type {
    pub(crate) fn is_number(self) -> bool {
        self <= Type::Real
    }

    /// The type that holds both, if there is one.
    pub(crate) fn join(self, other: Type) -> Option<Type> {
        (self == other || self.is_number() && other.is_number()).then(|| self.max(other))
    }

    /// The type that holds all these values, if there is one.
    pub(crate) fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Type> {
        let mut types = values.into_iter().filter_map(Value::ty);
        let first = types.next().unwrap_or(Type::Integer);
        types.try_fold(first, Type::join)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Type::Integer => "a whole number",
            Type::Fraction => "a fraction",
            Type::Real => "a real number",
            Type::Boolean => "a boolean",
            Type::Text => "text",
        })
    }
}

/// One cell of an array. Numbers compare by value, whatever their type.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    #[default]
    Missing,
    Boolean(bool),
    /// An integer or a fraction.
    Exact(Fraction),
    Real(f64),
    Text(Arc<str>),
}

impl Value {
    pub fn is_missing(&self) -> bool {
        matches!(self, Value::Missing)
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Value::Boolean(true))
    }

    /// The number, if it is whole.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if let Value::Exact(number) = self { number.to_i64() } else { None }
    }

    /// The nearest double, if this is a number.
    pub fn to_f64(&self) -> Option<f64> {
        match self {
            Value::Exact(number) => Some(number.to_f64()),
            Value::Real(real) => Some(*real),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn to_fraction(&self) -> Option<Fraction> {
        match self {
            Value::Exact(number) => Some(number.clone()),
            Value::Real(real) => Fraction::from_f64(*real),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// The narrowest type that holds it.
    pub(crate) fn ty(&self) -> Option<Type> {
        Some(match self {
            Value::Missing => return None,
            Value::Boolean(_) => Type::Boolean,
            Value::Exact(number) if number.to_i64().is_some() => Type::Integer,
            Value::Exact(_) => Type::Fraction,
            Value::Real(_) => Type::Real,
            Value::Text(_) => Type::Text,
        })
    }

    pub(crate) fn of_node(node: &Node) -> Value {
        match &node.data {
            Data::Bool(flag) => Value::Boolean(*flag),
            Data::Text(text) => Value::Text(text.clone()),
            _ => node.number().into(),
        }
    }

    /// The type that a node is written in: `2.0` is a fraction, though its value is whole.
    pub(crate) fn type_of_node(node: &Node) -> Type {
        match node.data {
            Data::Decimal(_) => Type::Fraction,
            _ => Value::of_node(node).ty().unwrap_or(Type::Text),
        }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Boolean(flag) => (*flag).into(),
            Value::Text(text) => (**text).into(),
            _ => self.to_i64().map_or_else(|| self.to_f64().into(), Into::into),
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Exact(a), Value::Exact(b)) => a.cmp(b),
            (Value::Real(a), Value::Real(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
            (Value::Exact(_), Value::Real(_)) | (Value::Real(_), Value::Exact(_)) => {
                self.to_fraction().cmp(&other.to_fraction())
            }
            (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            _ => self.ty().cmp(&other.ty()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Missing => out.write_str("missing"),
            Value::Boolean(flag) => flag.fmt(out),
            Value::Exact(number) if number.to_i64().is_some() => number.fmt(out),
            Value::Exact(number) => number.to_plain().fmt(out),
            Value::Real(real) => real.fmt(out),
            Value::Text(text) => text.fmt(out),
        }
    }
}

macro_rules! value_from {
    ($($type:ty => $build:expr),*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from(from: $type) -> Value {
                $build(from)
            }
        }
    )*};
}

value_from! {
    bool => Value::Boolean,
    i64 => |whole: i64| Value::Exact(whole.into()),
    usize => |count: usize| Value::Exact(Fraction::ratio(count as i128, 1)),
    f64 => |real: f64| if real.is_finite() { Value::Real(real) } else { Value::Missing },
    Fraction => Value::Exact,
    &str => |text: &str| Value::Text(text.into())
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Missing, Into::into)
    }
}

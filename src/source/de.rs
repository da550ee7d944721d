//! Serde over nodes, so that typed values keep their places and decimals stay exact.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::syntax::grouping_hint;
use super::{Data, Error, Fraction, Node, Place, Problem, Result};

const NODE: &str = "$ashlab::Node";

// Serde's data model has no room for a place, so a node and an error cross it by the side.
thread_local! {
    static HANDED_NODE: RefCell<Option<Node>> = const { RefCell::new(None) };
    static HANDED_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
}

impl Node {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        Reader::new(self).seed(std::marker::PhantomData)
    }

    /// Reads the keys that the struct `T` has, and says which those are. It stands in for
    /// `#[serde(flatten)]`, whose buffering would lose the places.
    pub fn read_part<T: DeserializeOwned>(&self) -> Result<(T, &'static [&'static str])> {
        let fields = Cell::new(&[][..]);
        let part = Reader { node: self, part: Some(&fields) }.seed(std::marker::PhantomData)?;
        Ok((part, fields.get()))
    }
}

/// The body of `Deserialize` for a type that is built from a node.
pub fn deserialize_node<'de, D: Deserializer<'de>, T>(
    from: D,
    build: impl FnOnce(Node) -> Result<T>,
) -> Result<T, D::Error> {
    from.deserialize_newtype_struct(NODE, de::IgnoredAny)?;
    let node = HANDED_NODE.take().ok_or_else(|| de::Error::custom("this value cannot be flattened or untagged"))?;
    build(node).map_err(|error| {
        HANDED_ERROR.set(Some(error));
        de::Error::custom(NODE)
    })
}

/// The error of our deserializer. A wrapper keeps serde's traits out of the public `Error`.
#[derive(Debug)]
struct ReadError(Error);

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for ReadError {}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        let hint = "the reference, or `ashlab schema`, says what each key takes";
        ReadError(HANDED_ERROR.take().unwrap_or_else(|| Error::new(cause.to_string(), hint)))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        ReadError(Problem::unknown("key", field, known).maybe_at(None))
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        ReadError(Problem::unknown("value", variant, known).maybe_at(None))
    }

    fn missing_field(field: &'static str) -> Self {
        ReadError(Error::new(format!("the key `{field}` is missing"), format!("add `{field} = ...`")))
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    part: Option<&'a Cell<&'static [&'static str]>>,
}

impl<'a> Reader<'a> {
    fn new(node: &'a Node) -> Self {
        Reader { node, part: None }
    }

    fn seed<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|error| error.0.or_at(&self.node.place))
    }

    fn placed<T>(self, result: Result<T, ReadError>) -> Result<T, ReadError> {
        result.map_err(|error| ReadError(error.0.or_at(&self.node.place)))
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        visitor: V,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<V::Value, ReadError> {
        let last_key = Cell::new(&self.node.place);
        let entries = self.node.entries().filter(|(key, _)| wanted(key)).map(|(key, node)| {
            last_key.set(node.key_place());
            (key, Reader::new(node))
        });
        // Going past the last entry makes the table itself the place of a missing key.
        let entries = entries.chain(std::iter::from_fn(|| {
            last_key.set(self.node.key_place());
            None
        }));
        let result = visitor.visit_map(MapDeserializer::new(entries));
        result.map_err(|error: ReadError| ReadError(error.0.or_at(last_key.get())))
    }

    fn visit_whole<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        let hint = match &self.node.data {
            Data::Decimal(number) => Some(format!("write {}, in plain digits", number.round())),
            Data::Text(text) => {
                Some(grouping_hint(text).unwrap_or_else(|| "write it in plain digits, without quotes".into()))
            }
            _ => None,
        };
        let Some(hint) = hint else { return self.deserialize_any(visitor) };
        let cause = format!("expected a whole number, found {}", self.node.describe());
        Err(ReadError(Error::at(&self.node.place, cause, hint)))
    }
}

macro_rules! forward_to_visit_whole {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
            self.visit_whole(visitor)
        }
    )*};
}

impl<'de> IntoDeserializer<'de, ReadError> for Reader<'_> {
    type Deserializer = Self;
    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.placed(match &self.node.data {
            Data::Bool(flag) => visitor.visit_bool(*flag),
            Data::Int(whole) => visitor.visit_i64(*whole),
            Data::Decimal(number) => visitor.visit_f64(number.to_f64()),
            Data::Text(text) => visitor.visit_str(text),
            Data::List(list) => SeqDeserializer::new(list.iter().map(Reader::new)).deserialize_any(visitor),
            Data::Table(_) => self.visit_entries(visitor, |_| true),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        if name == NODE {
            HANDED_NODE.set(Some(self.node.clone()));
            return visitor.visit_unit();
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        if self.node.table().is_none() {
            let cause = format!("expected a table, found {}", self.node.describe());
            return Err(ReadError(Error::at(&self.node.place, cause, "write `{ key = value }`")));
        }
        self.part.inspect(|part| part.set(fields));
        self.visit_entries(visitor, |key| self.part.is_none() || fields.contains(&key))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ReadError> {
        match self.node.text() {
            Some(text) => self.placed(visitor.visit_enum(text.into_deserializer())),
            None => self.deserialize_any(visitor),
        }
    }

    forward_to_visit_whole!(deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    forward_to_deserialize_any! {
        bool i8 i16 i128 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

/// A value, and where it and its key were written.
#[derive(Clone, Debug)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
    pub key: Place,
}

impl<T> Placed<T> {
    pub(crate) fn at(value: T, place: &Place) -> Placed<T> {
        Placed { value, place: place.clone(), key: place.clone() }
    }

    /// A value that was read from a node.
    pub(crate) fn of(value: T, node: &Node) -> Placed<T> {
        Placed { value, place: node.place.clone(), key: node.key_place().clone() }
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| Ok(Placed::of(node.read()?, &node)))
    }
}

impl<T: JsonSchema> JsonSchema for Placed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Node, D::Error> {
        deserialize_node(from, Ok)
    }
}

crate::source::from_node!(Fraction, |_| schemars::json_schema!({ "type": "number" }), |node| {
    let cause = || format!("expected a number, found {}", node.describe());
    node.number().ok_or_else(|| Error::at(&node.place, cause(), "write it without quotes, like 3 or 0.25"))
});

//! TOML text into nodes.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::syntax::first_mistake;
use super::{Data, Error, Errors, File, Fraction, Node, Place, Result, Table};

/// The newest format of the TOML files that a designer writes.
pub const TOML_FORMAT: i64 = 2;
/// The format of results, strategies, checkpoints and all else that programs read.
pub const FORMAT: i64 = 1;
const MAX_NESTING: usize = 64;
/// What starts a value that `ashlab new` has left for the user to choose. It ends in `>`.
pub const OPEN_CHOICE: &str = "<choose: ";

/// The `format` key of a file, which `read_document` has checked.
pub struct Format;

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Format, D::Error> {
        i64::deserialize(deserializer).map(|_| Format)
    }
}

impl JsonSchema for Format {
    fn schema_name() -> Cow<'static, str> {
        "Format".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "The version of the file format. Write the newest.", "enum": Vec::from_iter(1..=TOML_FORMAT) })
    }
}

/// Reads one of our files, and refuses a format that this version does not know.
pub fn read_document(path: &Path, named_at: Option<&Place>) -> Result<Node> {
    let root = parse_toml(&File::read(path, named_at)?)?;
    let start = format!("start the file with `format = {TOML_FORMAT}`");
    match root.get("format") {
        None => Err(Error::at(&root.place, "the `format` key is missing", start)),
        Some(format) => match format.data {
            Data::Int(1..=TOML_FORMAT) => refuse_open_choices(&root).map(|()| root),
            Data::Int(newer) if newer > TOML_FORMAT => {
                let cause =
                    format!("this file has format {newer}, newer than the format {TOML_FORMAT} that this ashlab reads");
                Err(Error::at(&format.place, cause, "upgrade ashlab"))
            }
            _ => Err(Error::at(&format.place, "there is no such format", start)),
        },
    }
}

fn refuse_open_choices(node: &Node) -> Result<()> {
    if let Some(choice) = node.text().and_then(|text| text.strip_prefix(OPEN_CHOICE)?.strip_suffix('>')) {
        return Err(Error::at(&node.place, "this choice is still open", format!("replace it with {choice}")));
    }
    let inside = node.children();
    Errors::all(inside.map(refuse_open_choices)).map(drop)
}

pub fn parse_toml(file: &Arc<File>) -> Result<Node> {
    let (table, errors) = DeTable::parse_recoverable(&file.text);
    match first_mistake(file, &errors) {
        Some(mistake) => Err(mistake),
        None => convert(file, &Spanned::new(0..0, DeValue::Table(table.into_inner())), 0),
    }
}

fn convert(file: &Arc<File>, value: &Spanned<DeValue>, depth: usize) -> Result<Node> {
    let place = Place::new(file, value.span());
    let refuse = |cause: &str, hint: &str| Error::at(&place, cause, hint);
    if depth > MAX_NESTING {
        return Err(refuse(&format!("this is nested past the limit of {MAX_NESTING} levels"), "flatten it"));
    }
    let data = match value.get_ref() {
        DeValue::Boolean(flag) => Data::Bool(*flag),
        DeValue::String(text) => Data::Text(text.as_ref().into()),
        DeValue::Integer(whole) => Data::Int(
            i64::from_str_radix(whole.as_str(), whole.radix())
                .map_err(|_| refuse("this number does not fit 64 bits", "use a smaller one"))?,
        ),
        DeValue::Float(decimal) => Data::Decimal(
            Fraction::from_decimal(decimal.as_str())
                .ok_or_else(|| refuse("this is not a finite number", "write a decimal of at most 1,000 digits"))?,
        ),
        DeValue::Datetime(_) => {
            return Err(refuse("no key takes a date or a time", "put it in quotes to make it text"));
        }
        DeValue::Array(items) => {
            Data::List(Errors::all(items.iter().map(|item| convert(file, item, depth + 1)))?.into())
        }
        DeValue::Table(table) => {
            let entries = Errors::all(table.iter().map(|(key, item)| {
                let node = Node { key: Some(Place::new(file, key.span())), ..convert(file, item, depth + 1)? };
                Ok((key.get_ref().as_ref().into(), node))
            }))?;
            Data::Table(Table::from_iter(entries).into())
        }
    };
    Ok(Node { data, place, key: None })
}

/// A value typed on the command line: TOML where it reads as that, and otherwise text.
pub fn parse_value(place: &Place) -> Node {
    let file = File::new(&place.file.path, place.text());
    let parsed = DeValue::parse(&file.text).ok().and_then(|value| convert(&file, &value, 0).ok());
    parsed.unwrap_or_else(|| Node::new_text(place.text(), place))
}

/// Splits a dotted key. A part may be quoted, and needs to be only if it holds a dot.
pub fn parse_key_path(path: &str, place: &Place) -> Result<Vec<String>> {
    let malformed =
        || Error::at(place, format!("`{path}` is not a dotted path"), "write it like `cards.strike.damage`");
    let mut keys = Vec::new();
    let mut rest = path;
    loop {
        rest = rest.trim_start();
        let (key, after) = match rest.chars().next() {
            Some(quote @ ('"' | '\'' | '`')) => rest[1..].split_once(quote).ok_or_else(malformed)?,
            _ => rest.split_at(rest.find('.').unwrap_or(rest.len())),
        };
        if key.trim().is_empty() || keys.len() == MAX_NESTING {
            return Err(malformed());
        }
        keys.push(key.trim().to_owned());
        if after.trim().is_empty() {
            return Ok(keys);
        }
        rest = after.trim_start().strip_prefix('.').ok_or_else(malformed)?;
    }
}

/// As TOML writes a key.
pub fn toml_key(word: &str) -> String {
    let is_bare = !word.is_empty() && word.chars().all(|mark| mark.is_ascii_alphanumeric() || "_-".contains(mark));
    match () {
        _ if is_bare => word.into(),
        // A key cannot be one of the strings of several lines that TOML would choose for these.
        _ if word.contains(['\n', '\'']) => serde_json::Value::from(word).to_string(),
        _ => toml::Value::from(word).to_string(),
    }
}

/// As `--set` takes it.
pub fn dotted_path(keys: &[String]) -> String {
    Vec::from_iter(keys.iter().map(|key| toml_key(key))).join(".")
}

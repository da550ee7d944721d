//! JSON and YAML text as a tree.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

use super::{FileType, MAX_CELLS};
use crate::source::{Error, File, Place, Result};

/// JSON in which no object has a key twice. serde_json's own tree keeps the last, and says nothing.
struct Distinct(Json);

struct DistinctVisitor;

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Distinct, D::Error> {
        from.deserialize_any(DistinctVisitor).map(Distinct)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Json, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for DistinctVisitor {
    type Value = Json;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Distinct(json)| json)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let mut members = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format!("duplicate name `{key}`")));
            }
            members.insert(key, entries.next_value::<Distinct>()?.0);
        }
        Ok(members.into())
    }
}

fn yaml_1_2() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        // As in a sheet, `007` is a code where it names a row, and 7 among numbers.
        leading_zero_numbers_as_strings: true,
        // Every card may well merge one anchor. What the aliases expand to has a limit of its own.
        budget: serde_saphyr::budget! {
            enforce_alias_anchor_ratio: false,
            max_aliases: MAX_CELLS,
            max_merge_keys: MAX_CELLS,
            max_documents: MAX_CELLS,
            max_nodes: 2 * MAX_CELLS,
            max_events: 4 * MAX_CELLS,
        },
    }
}

/// Several documents in one file are a list.
pub(super) fn parse(file: &Arc<File>, file_type: FileType) -> Result<Json> {
    let refuse = |line: usize, column: usize, cause: String| {
        let start: usize = file.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let at = start + column.saturating_sub(1);
        let hint = if cause.contains("duplicate") { "rename one" } else { "mend the file's syntax" };
        let cause = format!("this cannot be read: {}", cause.lines().next().unwrap_or_default());
        Error::at(&Place::new(file, at..at + 1), cause, hint)
    };
    let documents: Vec<Json> = if file_type == FileType::Yaml {
        serde_saphyr::from_multiple_with_options(&file.text, yaml_1_2()).map_err(|error| {
            let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
            refuse(line, column, error.without_snippet().to_string())
        })?
    } else {
        let each = serde_json::Deserializer::from_str(&file.text).into_iter().map(|it| it.map(|Distinct(json)| json));
        each.collect::<Result<_, _>>().map_err(|error| refuse(error.line(), error.column(), error.to_string()))?
    };
    Ok(match <[Json; 1]>::try_from(documents) {
        Ok([only]) if file_type != FileType::Records || only.is_array() => only,
        Ok(only) => Vec::from(only).into(),
        Err(several) => several.into(),
    })
}

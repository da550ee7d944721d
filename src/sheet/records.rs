//! JSON and YAML as a table: a row for each record, and a column for each key, however deep.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::workbook::{Filled, lay_out};
use super::{Cell, FileType, MAX_CELLS, Saved, SheetSource, fold, too_large};
use crate::source::{Error, File, Place, Problem, Result};

/// The keys of an effect that is written as `{ "kind": "damage", "value": 6 }`.
const KINDS: [&str; 6] = ["kind", "type", "effect", "action", "name", "id"];
const AMOUNTS: [&str; 5] = ["value", "amount", "power", "count", "n"];

type Row = IndexMap<String, Json>;

fn parse(file: &Arc<File>, file_type: FileType) -> Result<Json> {
    let refuse = |line: usize, column: usize, cause: String| {
        let start: usize = file.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let at = start + column.saturating_sub(1);
        let cause = format!("this cannot be read: {}", cause.lines().next().unwrap_or_default());
        Error::at(&Place::new(file, at..at + 1), cause, "mend the file's syntax")
    };
    let json_error = |error: serde_json::Error| refuse(error.line(), error.column(), error.to_string());
    match file_type {
        FileType::Yaml => serde_saphyr::from_str(&file.text).map_err(|error| {
            let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
            refuse(line, column, error.without_snippet().to_string())
        }),
        FileType::JsonLines => serde_json::Deserializer::from_str(&file.text)
            .into_iter::<Json>()
            .map(|row| row.map_err(json_error))
            .collect(),
        _ => serde_json::from_str(&file.text).map_err(json_error),
    }
}

fn is_nested(json: &Json) -> bool {
    json.is_object() || json.is_array()
}

/// A list of rows, or rows by their ids.
fn holds_rows(json: &Json) -> bool {
    match json {
        Json::Array(rows) => !rows.is_empty() && rows.iter().all(is_nested),
        Json::Object(rows) => !rows.is_empty() && rows.values().all(Json::is_object),
        _ => false,
    }
}

/// The whole document, or the part of it that holds the rows.
fn find_rows<'a>(root: &'a Json, source: &SheetSource, place: &Place, notes: &mut Vec<String>) -> Result<&'a Json> {
    let members = Vec::from_iter(root.as_object().into_iter().flatten());
    if let Some(wanted) = &source.sheet {
        let found = root.get(&wanted.value).or(root.pointer(&format!("/{}", wanted.replace('.', "/"))));
        let unknown = || Problem::unknown("key", wanted, members.iter().map(|(key, _)| key)).at(&wanted.place);
        return found.filter(|rows| holds_rows(rows)).ok_or_else(unknown);
    }
    let parts = Vec::from_iter(members.iter().filter(|(_, part)| holds_rows(part)));
    match parts[..] {
        _ if holds_rows(root) && (members.is_empty() || parts.len() < members.len()) => Ok(root),
        [(key, rows), ref others @ ..] => {
            let note = format!("The rows under `{key}` were read; `sheet = \"...\"` picks another key.");
            notes.extend((!others.is_empty()).then_some(note));
            Ok(rows)
        }
        _ => Err(Error::at(place, "this file holds no table", "it needs a list of records, or records by their ids")),
    }
}

/// The name and the amount of an effect, and the two keys that hold them.
fn as_effect(item: &Json) -> Option<(&str, &Json, [&String; 2])> {
    let under = |keys: &[&str]| item.as_object()?.iter().find(|(key, _)| keys.contains(&&*fold(key)));
    let ((kind_key, kind), (amount_key, amount)) = (under(&KINDS)?, under(&AMOUNTS)?);
    Some((kind.as_str()?, amount, [kind_key, amount_key]))
}

fn flatten(head: String, json: &Json, row: &mut Row) {
    let below = |key: &str| if head.is_empty() { key.to_owned() } else { format!("{head}.{key}") };
    match json {
        Json::Object(members) => members.iter().for_each(|(key, member)| flatten(below(key), member, row)),
        Json::Array(items) if items.iter().any(is_nested) => {
            for (nth, item) in items.iter().enumerate() {
                match as_effect(item).filter(|(kind, ..)| !row.contains_key(*kind)) {
                    Some((kind, amount, used)) => {
                        flatten(kind.into(), amount, row);
                        let others = item.as_object().into_iter().flatten().filter(|(key, _)| !used.contains(key));
                        others.for_each(|(key, other)| flatten(format!("{kind} {key}"), other, row));
                    }
                    None => flatten(below(&(nth + 1).to_string()), item, row),
                }
            }
        }
        Json::Array(items) => _ = row.insert(head, Vec::from_iter(items.iter().map(text_of)).join(";").into()),
        _ => _ = row.insert(head, json.clone()),
    }
}

fn text_of(json: &Json) -> String {
    match json {
        Json::Null => String::new(),
        Json::String(text) => super::names::tidy(text),
        _ => json.to_string(),
    }
}

pub(super) fn read(file: &Arc<File>, file_type: FileType, source: &SheetSource, place: &Place) -> Result<Saved> {
    let (root, mut notes) = (parse(file, file_type)?, Vec::new());
    let rows = find_rows(&root, source, place, &mut notes)?;
    let listed = rows.as_array().into_iter().flatten().map(|record| (None, record));
    let keyed = rows.as_object().into_iter().flatten().map(|(id, record)| (Some(id), record));
    let (mut heads, mut cells) = (indexmap::IndexSet::new(), Filled::new());
    let mut put = |row: usize, column: usize, json: &Json| {
        let cell = Cell { text: text_of(json), is_stored_number: json.is_number(), ..Cell::default() };
        cells.extend((!cell.is_blank()).then_some(((row, column), cell)));
        if cells.len() > MAX_CELLS { Err(too_large(place)) } else { Ok(()) }
    };
    for ((id, record), row) in listed.chain(keyed).zip(1..) {
        if let Json::Array(items) = record {
            items.iter().enumerate().try_for_each(|(column, item)| put(row, column, item))?;
            continue;
        }
        let mut flat = Row::from_iter(id.map(|id| ("id".to_owned(), id.as_str().into())));
        flatten(String::new(), record, &mut flat);
        flat.into_iter().try_for_each(|(head, value)| put(row, heads.insert_full(head).0, &value))?;
    }
    heads.into_iter().enumerate().try_for_each(|(column, head)| put(0, column, &head.into()))?;
    Ok(Saved { is_laid_out: false, ..lay_out(&file.path, cells, notes, place)? })
}

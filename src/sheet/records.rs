//! Finding the records in JSON, YAML or a folder of such files.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use super::delimited::Lines;
use super::flatten::{Columns, Row, is_nested};
use super::{FileType, MAX_LOG_BYTES, SheetSource, documents, fold, godot};
use crate::source::{Error, Place, Problem, Result, path_between, read_bytes};

/// A list of rows, or rows by their ids.
fn holds_rows(json: &Json) -> bool {
    match json {
        Json::Array(rows) => !rows.is_empty() && rows.iter().all(is_nested),
        Json::Object(rows) => !rows.is_empty() && rows.values().all(Json::is_object),
        _ => false,
    }
}

/// Whether each member is a record, and not a table or something beside one. Records have keys in common.
fn is_keyed_by_ids(members: &Map<String, Json>) -> bool {
    let mut keys = std::collections::HashSet::new();
    let has_key_twice = members.values().filter_map(Json::as_object).flat_map(Map::keys).any(|key| !keys.insert(key));
    let is_table = |member: &Json| holds_rows(member) && member.as_object().is_some_and(|rows| rows.len() > 1);
    let has_tables = members.values().any(is_table) || members.values().all(holds_rows);
    members.values().all(Json::is_object) && (has_key_twice || !has_tables)
}

/// The keys of a document that hold tables, from the likeliest. It has none if it is one table itself.
fn parts<'a>(root: &'a Json, purpose: &str) -> Vec<&'a String> {
    let Some(members) = root.as_object() else { return Vec::new() };
    let mut parts = Vec::from_iter(members.keys().filter(|key| holds_rows(&members[*key])));
    parts.sort_by_key(|key| fold(key) != fold(purpose));
    let is_named = parts.first().is_some_and(|key| fold(key) == fold(purpose));
    if is_named || !is_keyed_by_ids(members) { parts } else { Vec::new() }
}

/// Each with its id, if the records have theirs as keys.
fn records(rows: &Json) -> impl Iterator<Item = (Option<&String>, &Json)> {
    let listed = rows.as_array().into_iter().flatten().map(|record| (None, record));
    listed.chain(rows.as_object().into_iter().flatten().map(|(id, record)| (Some(id), record)))
}

/// Adds the rows that a dotted path leads to. Where it meets records it goes into each, and their values join the rows.
fn gather(json: &Json, path: &str, outer: &Row, columns: &mut Columns) -> Result<()> {
    if path.is_empty() {
        return records(json).filter(|_| holds_rows(json)).try_for_each(|(id, record)| columns.add(id, record, outer));
    }
    let (key, rest) = path.split_once('.').filter(|_| json.get(path).is_none()).unwrap_or((path, ""));
    if let Some(inner) = json.get(key).or_else(|| json.get(key.parse::<usize>().ok()?)) {
        return gather(inner, rest, outer, columns);
    }
    for (_, record) in records(json).filter(|(_, record)| is_nested(record)) {
        let own = record.as_object().into_iter().flatten().filter(|(_, value)| !is_nested(value));
        let mut outer = outer.clone();
        outer.extend(own.map(|(key, value)| (key.clone(), value.clone())));
        gather(record, path, &outer, columns)?;
    }
    Ok(())
}

fn document(path: &Path, file_type: FileType, source: &SheetSource, place: &Place) -> Result<(Json, usize)> {
    let bytes = read_bytes(path, Some(place))?;
    let file = source.decode(path, &bytes, place)?;
    Ok((
        if file_type == FileType::Godot { godot::parse(&file) } else { documents::parse(&file, file_type) }?,
        bytes.len(),
    ))
}

/// `known` gives the keys that `sheet` could have named.
fn refuse_empty(source: &SheetSource, place: &Place, known: impl FnOnce() -> Vec<String>) -> Error {
    match &source.sheet {
        Some(wanted) => Problem::unknown("key", wanted, known()).at(&wanted.place),
        None => Error::at(place, "this holds no table", "it needs a list of records, or records by their ids"),
    }
}

pub(super) fn read_file(
    path: &Path,
    file_type: FileType,
    source: &SheetSource,
    place: &Place,
    purpose: &str,
) -> Result<Lines> {
    let (root, _) = document(path, file_type, source, place)?;
    let parts = parts(&root, purpose);
    let read = |part: &str| {
        let mut columns = Columns::new(place);
        let joined = Vec::from_iter(part.split('+').map(str::trim));
        let is_joined = root.get(part).is_none() && joined.iter().all(|part| parts.iter().any(|key| key == part));
        for part in if is_joined { joined } else { vec![part] } {
            gather(&root, part, &Row::new(), &mut columns)?;
        }
        Result::<_>::Ok(columns)
    };
    let usual = parts.first().map_or("", |key| key.as_str());
    let columns = read(source.sheet.as_ref().map_or(usual, |wanted| wanted.as_str()))?;
    if columns.is_empty() {
        let lists = || read(usual).map(|columns| columns.lists()).unwrap_or_default();
        return Err(refuse_empty(source, place, || parts.iter().map(|key| (*key).clone()).chain(lists()).collect()));
    }
    let mut lines = columns.into_lines(path)?;
    lines.contents.parts = parts.into_iter().filter(|_| source.sheet.is_none()).cloned().collect();
    Ok(lines)
}

/// The files that hold records. The folder may be a project's own, with its schemas and its output.
pub fn record_files(files: &[PathBuf]) -> Vec<&PathBuf> {
    let is_output =
        |file: &&PathBuf| file.ends_with("results.json") && files.contains(&file.with_file_name("report.html"));
    let outputs = Vec::from_iter(files.iter().filter(is_output).filter_map(|file| file.parent()));
    let is_ours = |file: &Path| {
        file.to_string_lossy().ends_with(".schema.json") || outputs.iter().any(|output| file.starts_with(output))
    };
    let holds_records = |file: &Path| {
        matches!(FileType::of(file), FileType::Json | FileType::Records | FileType::Yaml | FileType::Godot)
    };
    files.iter().filter(|file| holds_records(file) && !is_ours(file)).collect()
}

/// Each file is a record or a list of them, and its name is in the column `file`.
pub(super) fn read_folder(folder: &Path, files: &[PathBuf], source: &SheetSource, place: &Place) -> Result<Lines> {
    let files = record_files(files);
    if files.is_empty() {
        let cause = format!("the folder `{}` holds no records", folder.display());
        return Err(Error::at(place, cause, "name a file, or a folder of `.json`, `.run`, `.yaml` or `.tres` files"));
    }
    let read = |part: &str| {
        let (mut columns, mut bytes) = (Columns::new(place), 0);
        for file in &files {
            let (root, size) = document(file, FileType::of(file), source, place)?;
            bytes += size as u64;
            if bytes > MAX_LOG_BYTES {
                let cause = format!("this folder is past the limit of {} MiB", MAX_LOG_BYTES >> 20);
                return Err(Error::at(place, cause, "split it"));
            }
            let records = if root.is_array() { root } else { Json::Array(vec![root]) };
            gather(&records, part, &Row::from([("file".into(), path_between(folder, file).into())]), &mut columns)?;
        }
        Ok(columns)
    };
    let columns = read(source.sheet.as_ref().map_or("", |wanted| wanted.as_str()))?;
    if columns.is_empty() {
        return Err(refuse_empty(source, place, || read("").map(|columns| columns.lists()).unwrap_or_default()));
    }
    let mut lines = columns.into_lines(folder)?;
    lines.contents.lacks_defaults = files.iter().any(|file| FileType::of(file) == FileType::Godot);
    Ok(lines)
}

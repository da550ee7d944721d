//! Records as a table: a row for each, and a column for each key, however deep.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::delimited::{Dialect, Lines};
use super::lists::{BARS, COMMAS};
use super::{Contents, MAX_LOG_CELLS, fold, too_large};
use crate::source::{File, Place, Result};

/// The keys of an effect that is written as `{ "kind": "damage", "value": 6 }`.
const KINDS: [&str; 6] = ["kind", "type", "effect", "action", "name", "id"];
const AMOUNTS: [&str; 5] = ["value", "amount", "power", "count", "n"];
/// A list of records gets columns such as `players.2.deck` up to this length. A longer one is only a log of its own.
const MOST_NUMBERED: usize = 16;

pub type Row = IndexMap<String, Json>;

pub fn is_nested(json: &Json) -> bool {
    json.is_object() || json.is_array()
}

/// The name and the amount of an effect, and the two keys that hold them.
fn as_effect(item: &Json) -> Option<(&str, &Json, [&String; 2])> {
    let under = |keys: &[&str]| item.as_object()?.iter().find(|(key, _)| keys.contains(&&*fold(key)));
    let ((kind_key, kind), (amount_key, amount)) = (under(&KINDS)?, under(&AMOUNTS)?);
    Some((kind.as_str()?, amount, [kind_key, amount_key]))
}

fn text_of(json: &Json) -> String {
    match json {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        _ => json.to_string(),
    }
}

/// With semicolons between, unless a name holds a mark that could part a list.
fn list_cell(items: &[Json]) -> String {
    let names = Vec::from_iter(items.iter().map(text_of));
    let is_plain = |name: &String| !name.contains(BARS) && !name.contains(COMMAS);
    if names.iter().all(is_plain) { names.join(";") } else { Json::from(names).to_string() }
}

/// As `Dialect::TYPED` reads it: a number is bare, and all else is quoted.
fn field(json: &Json) -> String {
    match text_of(json) {
        text if json.is_number() || text.is_empty() => text,
        text => format!("\"{}\"", text.replace('"', "\"\"")),
    }
}

/// A table as it fills.
pub struct Columns<'a> {
    place: &'a Place,
    /// By their folded names.
    heads: IndexMap<String, String>,
    /// Each cell with its column.
    rows: Vec<Vec<(usize, String)>>,
    cells: usize,
    /// The keys that hold lists of records.
    lists: IndexSet<String>,
    long_lists: IndexSet<String>,
}

impl<'a> Columns<'a> {
    pub fn new(place: &'a Place) -> Self {
        let (lists, long_lists) = Default::default();
        Columns { place, heads: IndexMap::new(), rows: Vec::new(), cells: 0, lists, long_lists }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// But for those inside another.
    pub fn lists(&self) -> Vec<String> {
        let is_inner = |list: &String| self.lists.iter().any(|outer| list.starts_with(&format!("{outer}.")));
        self.lists.iter().filter(|list| !is_inner(list)).cloned().collect()
    }

    fn flatten(&mut self, head: String, json: &Json, row: &mut Row) {
        let below = |key: &str| if head.is_empty() { key.to_owned() } else { format!("{head}.{key}") };
        match json {
            Json::Object(members) => {
                for (key, member) in members {
                    // A spreadsheet's column with no head is saved under a blank key.
                    match key.trim() {
                        "" if text_of(member).is_empty() => {}
                        "" => self.flatten(below("no head"), member, row),
                        _ => self.flatten(below(key), member, row),
                    }
                }
            }
            Json::Array(items) if items.iter().any(is_nested) => {
                self.lists.extend(items.iter().any(Json::is_object).then(|| head.clone()));
                // What an upgrade does is no column of the card itself.
                let is_own = !fold(&head).contains("upgrade");
                for (nth, item) in items.iter().enumerate() {
                    match as_effect(item).filter(|(kind, ..)| is_own && !row.contains_key(*kind)) {
                        Some((kind, amount, used)) => {
                            self.flatten(kind.into(), amount, row);
                            let others = item.as_object().into_iter().flatten().filter(|(key, _)| !used.contains(key));
                            others.for_each(|(key, other)| self.flatten(format!("{kind} {key}"), other, row));
                        }
                        None if items.len() > MOST_NUMBERED => _ = self.long_lists.insert(below("")),
                        None => self.flatten(below(&(nth + 1).to_string()), item, row),
                    }
                }
            }
            Json::Array(items) => _ = row.insert(head, list_cell(items).into()),
            _ => _ = row.insert(head, json.clone()),
        }
    }

    /// A record that is a list is a row with no heads. `outer` has the values of the records that it stands in.
    pub fn add(&mut self, id: Option<&String>, record: &Json, outer: &Row) -> Result<()> {
        let cells: Vec<_> = match record {
            Json::Array(items) => items.iter().map(field).enumerate().collect(),
            _ => {
                let mut row = outer.clone();
                row.extend(id.map(|id| ("id".to_owned(), id.as_str().into())));
                self.flatten(String::new(), record, &mut row);
                let mut taken = std::collections::HashSet::new();
                let cell = |(head, value): (String, Json)| {
                    // Two keys of one record that differ only in case stay apart, and are refused as duplicates.
                    let name = Some(fold(&head)).filter(|name| taken.insert(name.clone()));
                    let entry = self.heads.entry(name.unwrap_or_else(|| format!("\0{head}")));
                    let column = entry.index();
                    entry.or_insert(head);
                    (column, field(&value))
                };
                row.into_iter().map(cell).collect()
            }
        };
        self.cells += cells.len();
        self.rows.push(cells);
        if self.cells > MAX_LOG_CELLS { Err(too_large(self.place, MAX_LOG_CELLS)) } else { Ok(()) }
    }

    /// As text with a line for each row, which errors then point into.
    pub fn into_lines(self, path: &Path) -> Result<Lines> {
        let widest = self.rows.iter().map(Vec::len).max().unwrap_or(0).max(self.heads.len());
        let is_kept = |column: &usize| {
            let head = self.heads.get_index(*column).map_or("", |(_, head)| head);
            !self.long_lists.iter().any(|list| head.starts_with(list))
        };
        let kept = Vec::from_iter((0..widest).filter(is_kept));
        if kept.len() * self.rows.len() > MAX_LOG_CELLS {
            return Err(too_large(self.place, MAX_LOG_CELLS));
        }
        let heads = Vec::from_iter(self.heads.values().map(|head| field(&head.as_str().into())).enumerate());
        let mut text = String::new();
        for row in [&heads].into_iter().chain(&self.rows).filter(|row| !row.is_empty()) {
            let mut line = vec![""; kept.len()];
            for (column, cell) in row {
                if let Ok(at) = kept.binary_search(column) {
                    line[at] = cell;
                }
            }
            text.extend([&line.join(","), "\n"]);
        }
        let contents = Contents { can_join: true, parts: Vec::new(), lists: self.lists(), lacks_defaults: false };
        Ok(Lines { file: File::new(path, text), dialect: Dialect::TYPED, contents })
    }
}

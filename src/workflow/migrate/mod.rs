//! `ashlab migrate`: a file of an older format, written again in today's.

mod rewrite;

use std::path::Path;

use indexmap::IndexSet;

use crate::experiment::{FileKind, Lab};
use crate::game::battle::migrate::{Remark, declare_words, migrate};
use crate::game::battle::spec::order::timed_effects;
use crate::game::battle::spec::tree::each_action;
use crate::game::battle::spec::{WORDED, is_current, with_sheets};
use crate::simulate::Family;
use crate::source::{Data, Error, Node, Result, SavedText, TOML_FORMAT, parse_toml, read_document};

pub struct Migrated {
    pub bytes: Vec<u8>,
    /// Each rule that did not do what it read as, with its place in the old file.
    pub remarks: Vec<String>,
}

/// There is nothing to do for a file of today's format.
pub fn migrate_file(lab: &Lab, path: &Path) -> Result<Option<Migrated>> {
    let old = read_document(path, None)?;
    if is_current(&old) {
        return Ok(None);
    }
    let is_battle = FileKind::of(path) == FileKind::Spec && Family::of(&old) == Family::Battle;
    let (text, mut remarks) = if is_battle { battle(lab, &old)? } else { (with_new_number(&old), Vec::new()) };
    let bytes = SavedText::of(&old.place.file).map(|saved| saved.bytes_for(&text)).ok_or_else(|| stuck(&old))?;
    remarks.sort_by_key(|remark| (remark.place.file.path.clone(), remark.place.span.start));
    let remarks = IndexSet::<_>::from_iter(remarks.iter().map(|it| format!("{}: {}", it.place.in_short(), it.text)));
    Ok(Some(Migrated { bytes, remarks: remarks.into_iter().collect() }))
}

fn stuck(old: &Node) -> Error {
    let cause =
        format!("`{}` cannot be written again without a change in what it means", old.place.file.path.display());
    Error::new(cause, "leave it as it is: it still opens")
}

fn with_new_number(old: &Node) -> String {
    let mut new = old.clone();
    new.get_mut("format").into_iter().for_each(|format| format.data = Data::Int(TOML_FORMAT));
    rewrite::rewritten(old, &new)
}

fn battle(lab: &Lab, old: &Node) -> Result<(String, Vec<Remark>)> {
    Family::check(&lab.whole_spec(old.clone())?.0, None)?;
    let (with_rows, _) = with_sheets(old.clone())?;
    let (mut meant, mut remarks) = migrate(&with_rows);
    declare_words(&mut meant, &mut remarks);
    let text = rewrite::rewritten(old, &without_words(without_rows(old, &with_rows, &meant), &with_rows)?);

    // Nothing is written unless it reads back as what was meant.
    let reread = parse_toml(&old.place.file.with_text(&text)).map_err(|_| stuck(old))?;
    lab.whole_spec(reread.clone()).map_err(|_| stuck(old))?;
    let (reread, _) = with_sheets(reread)?;
    if reread == meant && orders(&reread) == orders(&meant) { Ok((text, remarks)) } else { Err(stuck(old)) }
}

/// A sheet's `text` was remarks, and would now be its cards' rules.
fn without_words(mut new: Node, with_rows: &Node) -> Result<Node> {
    let has = |spec: &Node, key: &str| {
        spec.get("cards").into_iter().flat_map(Node::children).any(|card| card.get(key).is_some())
    };
    let (reread, _) = with_sheets(new.clone())?;
    let heads = Vec::from_iter(WORDED.into_iter().filter(|key| has(&reread, key) && !has(with_rows, key)));
    if let Some(sheet) = new.at_mut(["sheets", "cards"]).filter(|_| !heads.is_empty()) {
        let ignored = sheet.get("ignore").into_iter().flat_map(Node::children).filter_map(Node::text).chain(heads);
        sheet.insert("ignore", Node::from_json(&ignored.collect(), &sheet.place));
    }
    Ok(new)
}

/// The effects of every action, as a sorted list, since the order of the actions themselves does not count.
fn orders(spec: &Node) -> Vec<Vec<&str>> {
    let mut orders = Vec::new();
    each_action(spec, |action, _, is_outermost| {
        orders.push(timed_effects(spec, action, is_outermost).into_iter().map(|(_, key, _)| key).collect());
    });
    orders.sort();
    orders
}

/// Takes out of a migrated spec all that its sheets go on giving.
fn without_rows(written: &Node, with_rows: &Node, meant: &Node) -> Node {
    let mut new = meant.clone();
    let Some(sheets) = written.get("sheets") else { return new };
    for key in ["sheets", "player"] {
        written.get(key).into_iter().for_each(|value| new.insert(key, value.clone()));
    }
    for section in sheets.keys() {
        match changes(written.get(section), with_rows.get(section), meant.get(section), 3) {
            Some(entries) => new.insert(section, entries),
            None => _ = new.remove(section),
        }
    }
    new
}

/// What has to be written for `before` to become `after`, down to so many levels.
fn changes(written: Option<&Node>, before: Option<&Node>, after: Option<&Node>, levels: usize) -> Option<Node> {
    let mut after = after.filter(|_| written.is_some() || before != after)?.clone();
    if let Some(table) = after.table_mut().filter(|_| levels > 0) {
        table.retain(|key, value| {
            // Within an entry, only a collection is merged with its row's.
            let is_merged = levels == 3 || crate::game::battle::spec::COLLECTIONS.contains(&&**key);
            let (written, before) = (written.and_then(|it| it.get(key)), before.and_then(|it| it.get(key)));
            let kept = changes(written, before, Some(value), if is_merged { levels - 1 } else { 0 });
            kept.map(|kept| *value = kept).is_some()
        });
    }
    Some(after)
}

//! Writes a changed tree into the text that it was read from, and leaves every other byte alone.
//!
//! toml_edit would regroup dotted keys, such as a `cards.a` and a `cards.b` with a status between them.

use std::ops::Range;

use toml_parser::lexer::TokenKind;

use crate::expr::Value;
use crate::game::battle::spec::order::{WHOLE_ACTION_KEYS, effect_keys, straggler, timed_effects};
use crate::source::{Data, Node, toml_key};

type Edits = Vec<(Range<usize>, String)>;

pub fn rewritten(old: &Node, new: &Node) -> String {
    let (text, mut edits) = (&old.place.file.text, Edits::new());
    Lines { text }.table(old, new, "", &mut edits);
    let mut changed = spliced(text, 0..text.len(), edits);
    // A comment inside a value that has been written anew is kept at the end.
    let mut kept = comments(&changed);
    let is_lost = |comment: &String| kept.iter().position(|it| it == comment).map(|at| kept.swap_remove(at)).is_none();
    for comment in comments(text).into_iter().filter(is_lost) {
        changed = format!("{}\n{comment}\n", changed.trim_end());
    }
    changed
}

fn comments(text: &str) -> Vec<String> {
    let tokens = toml_parser::Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    tokens.map(|token| text[token.span().start()..token.span().end()].into()).collect()
}

fn spliced(text: &str, whole: Range<usize>, mut edits: Edits) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut changed, mut done) = (String::new(), whole.start);
    for (span, new) in edits {
        changed += &text[done..span.start.max(done)];
        changed += &new;
        done = span.end.max(done);
    }
    changed + &text[done..whole.end]
}

/// Whether it is written after a `=`, and is not a table that dotted keys or headers make.
fn is_written_out(node: &Node) -> bool {
    let between = |key: &crate::source::Place| node.place.file.text.get(key.span.end..node.place.span.start);
    match &node.key {
        Some(key) => between(key).is_some_and(|between| between.trim() == "="),
        None => !node.place.text().starts_with("[["),
    }
}

fn is_scattered(action: &Node) -> bool {
    straggler(&timed_effects(action, action, false)).is_some()
}

fn is_unchanged(old: &Node, new: &Node) -> bool {
    old == new
        && old.keys().eq(new.keys())
        && !is_scattered(old)
        && old.children().zip(new.children()).all(|(old, new)| is_unchanged(old, new))
}

/// The edits inside a value that keeps its shape. There are none if it does not.
fn edits_within(old: &Node, new: &Node, edits: &mut Edits) -> Option<()> {
    let pairs: Vec<_> = match (old.list().zip(new.list()), old.table().zip(new.table())) {
        (Some((old, new)), _) if old.len() == new.len() => old.iter().zip(new).collect(),
        (_, Some((was, is))) if was.keys().eq(is.keys()) && !is_scattered(old) => {
            was.values().zip(is.values()).collect()
        }
        _ => return None,
    };
    for (old, new) in pairs.into_iter().filter(|(old, new)| !is_unchanged(old, new)) {
        match is_written_out(old) {
            true => edits.push((old.place.span.clone(), value_text(Some(old), new))),
            false => edits_within(old, new, edits)?,
        }
    }
    Some(())
}

fn value_text(old: Option<&Node>, new: &Node) -> String {
    let mut edits = Edits::new();
    let written = old.filter(|old| is_written_out(old));
    if let Some(old) = written.filter(|old| is_unchanged(old, new) || edits_within(old, new, &mut edits).is_some()) {
        return spliced(&old.place.file.text, old.place.span.clone(), edits);
    }
    match &new.data {
        Data::Table(table) if table.is_empty() => "{}".into(),
        Data::Table(_) => {
            let entries = new.entries().flat_map(|(key, value)| statements(key, old.and_then(|it| it.get(key)), value));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        Data::List(items) => {
            let was = |item: &Node| old?.list()?.iter().find(|old| old.place == item.place);
            format!("[{}]", Vec::from_iter(items.iter().map(|item| value_text(was(item), item))).join(", "))
        }
        Data::Text(text) if text.contains('\n') => serde_json::Value::from(&**text).to_string(),
        Data::Text(text) => toml::Value::from(&**text).to_string(),
        Data::Decimal(number) if number.to_i64().is_some() => format!("{}.0", number.to_plain()),
        Data::Decimal(number) => number.to_plain(),
        _ => Value::of_node(new).to_string(),
    }
}

/// An entry as one `key = value`, or as several with dotted keys if it was written so.
fn statements(key: &str, old: Option<&Node>, new: &Node) -> Vec<String> {
    let (key, size) = (toml_key(key), new.keys().count());
    if size == 0 || old.filter(|old| old.table().is_some()).map_or(size > 1, is_written_out) {
        return vec![format!("{key} = {}", value_text(old, new))];
    }
    let inner = new.entries().flat_map(|(inner, value)| statements(inner, old.and_then(|it| it.get(inner)), value));
    inner.map(|statement| format!("{key}.{statement}")).collect()
}

/// The tables whose entries are lines of the file.
struct Lines<'a> {
    text: &'a str,
}

impl Lines<'_> {
    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |rest| at + rest)
    }

    fn is_in_header(&self, node: &Node) -> bool {
        self.text[self.line_start(node.key_place().span.start)..].trim_start().starts_with('[')
    }

    /// The lines of the values under a node, without their last newline. Headers are followed only if `is_deep`.
    fn lines(&self, node: &Node, is_deep: bool, found: &mut Vec<Range<usize>>) {
        let is_header = self.is_in_header(node);
        let start = self.line_start(node.key_place().span.start);
        if !is_header && is_written_out(node) {
            found.push(start..self.line_end(node.place.span.end));
        } else if is_deep || !is_header {
            found.extend(is_header.then(|| start..self.line_end(start)));
            node.children().for_each(|inner| self.lines(inner, is_deep, found));
        }
    }

    fn table(&self, old: &Node, new: &Node, path: &str, edits: &mut Edits) {
        let mut own_lines = Vec::new();
        old.entries().for_each(|(_, entry)| self.lines(entry, false, &mut own_lines));
        let first = old.entries().map(|(_, entry)| entry).find(|entry| !self.is_in_header(entry));
        let prefix =
            first.map(|first| first.key_place().span.start).map_or("", |at| &self.text[self.line_start(at)..at]);
        // A table with no line of its own gets its lines under its header, and a header if it has none.
        let (end, opening) = match own_lines.iter().map(|line| line.end).max() {
            Some(end) => (end, String::new()),
            None if old.place.text().starts_with('[') => (self.line_end(old.place.span.start), String::new()),
            None => (self.text.trim_end().len(), format!("\n\n[{path}]")),
        };
        let is_ordered = |key: &&str| {
            effect_keys(new).iter().any(|it| **it == **key)
                || ["then", "emit"].contains(key)
                || WHOLE_ACTION_KEYS.contains(key)
        };
        let is_action = !effect_keys(new).is_empty();
        let keeps_order = old.keys().filter(is_ordered).eq(new.keys().filter(is_ordered)) && !is_scattered(old);
        if is_action && !keeps_order {
            let at = own_lines.iter().map(|line| line.start).min();
            return self.reordered(old, new, prefix, at.ok_or((end, opening)), edits);
        }
        let mut added = String::new();
        for (key, value) in new.entries() {
            let path = [path, &toml_key(key)].join(".").trim_start_matches('.').to_owned();
            match old.get(key) {
                Some(was) if is_unchanged(was, value) => {}
                Some(was) if is_written_out(was) => edits.push((was.place.span.clone(), value_text(Some(was), value))),
                Some(was) if self.keeps_shape(was, value, &path, edits) => {}
                was => {
                    was.into_iter().for_each(|was| self.erase(was, edits));
                    added.extend(statements(key, None, value).iter().map(|line| format!("\n{prefix}{line}")));
                }
            }
        }
        old.entries().filter(|(key, _)| new.get(key).is_none()).for_each(|(_, gone)| self.erase(gone, edits));
        edits.extend((!added.is_empty()).then(|| (end..end, opening + &added)));
    }

    /// Edits a table, or each of a list of tables under `[[headers]]`, where it stands.
    fn keeps_shape(&self, old: &Node, new: &Node, path: &str, edits: &mut Edits) -> bool {
        let pairs: Vec<_> = match old.list().zip(new.list()) {
            Some((old, new)) if old.len() == new.len() => old.iter().zip(new).collect(),
            _ if old.table().is_some() && new.table().is_some() => vec![(old, new)],
            _ => return false,
        };
        pairs.into_iter().for_each(|(old, new)| self.table(old, new, path, edits));
        true
    }

    fn erase(&self, node: &Node, edits: &mut Edits) {
        let mut lines = Vec::new();
        self.lines(node, true, &mut lines);
        self.erase_lines(lines, edits);
    }

    fn erase_lines(&self, lines: Vec<Range<usize>>, edits: &mut Edits) {
        edits.extend(lines.into_iter().map(|line| (line.start..self.text.len().min(line.end + 1), String::new())));
    }

    /// The start of the comments that stand just above a line.
    fn comments_above(&self, mut start: usize) -> usize {
        while start > 0 && self.text[self.line_start(start - 1)..].trim_start_matches([' ', '\t']).starts_with('#') {
            start = self.line_start(start - 1);
        }
        start
    }

    /// Writes all of a table's entries in their new order, each with its comments: from its first line, or else after
    /// some text at a place.
    fn reordered(&self, old: &Node, new: &Node, prefix: &str, at: Result<usize, (usize, String)>, edits: &mut Edits) {
        let mut block = Vec::new();
        for (key, value) in new.entries() {
            let (was, mut lines) = (old.get(key), Vec::new());
            was.into_iter().for_each(|was| self.lines(was, true, &mut lines));
            lines.sort_by_key(|line| line.start);
            lines.dedup();
            // What stands above a table's first dotted key is about the whole table.
            let is_about_all = |line: &Range<usize>| at == Ok(line.start) && !prefix.trim().is_empty();
            for line in lines.iter_mut().filter(|line| !is_about_all(line)) {
                line.start = self.comments_above(line.start);
            }
            let texts = Vec::from_iter(lines.iter().map(|line| &self.text[line.clone()]));
            let has_header = texts.iter().flat_map(|text| text.lines()).any(|line| line.trim_start().starts_with('['));
            if was.is_some_and(|was| is_unchanged(was, value) && (is_written_out(was) || !has_header)) {
                block.extend(texts.into_iter().map(String::from));
            } else {
                block.extend(texts.into_iter().flat_map(comments));
                block.extend(statements(key, was, value).iter().map(|line| format!("{prefix}{line}")));
            }
            self.erase_lines(lines, edits);
        }
        old.entries().filter(|(key, _)| new.get(key).is_none()).for_each(|(_, gone)| self.erase(gone, edits));
        edits.push(match at {
            Ok(start) => (start..start, block.join("\n") + "\n"),
            Err((end, opening)) => (end..end, format!("{opening}\n{}", block.join("\n"))),
        });
    }
}

//! The right side of a phrase: keys in which `{slot}` stands for what the slot has read. `like` takes in the keys of a slot.

use std::sync::Arc;

use crate::expr::Value;
use crate::source::{Data, Node, Table};

/// A text's pieces in turn: what is written, and then the name of a slot, if one follows.
pub fn pieces(text: &str) -> Vec<(&str, Option<&str>)> {
    let (mut all, mut rest) = (Vec::new(), text);
    while let Some((before, (slot, after))) =
        rest.split_once('{').and_then(|(before, it)| Some((before, it.split_once('}')?)))
    {
        all.push((before, Some(slot)));
        rest = after;
    }
    all.push((rest, None));
    all
}

/// The slot that a value is, with nothing round it.
pub fn whole_slot(node: &Node) -> Option<&str> {
    node.text()?.strip_prefix('{')?.strip_suffix('}').filter(|name| !name.contains(['{', '}']))
}

/// Puts braces round each of some names where a formula reads it, so that `"2 * n"` is `"2 * {n}"`.
pub fn with_braces(node: &mut Node, names: &[&str]) {
    match &mut node.data {
        Data::Table(table) => Arc::make_mut(table).values_mut().for_each(|value| with_braces(value, names)),
        Data::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| with_braces(item, names)),
        Data::Text(text) => {
            let is_inner = |mark: char| mark.is_alphanumeric() || "_.'{}".contains(mark);
            let word = |word: &str| match word.trim_end_matches(|mark| !is_inner(mark)) {
                name if names.contains(&name) => word.replacen(name, &format!("{{{name}}}"), 1),
                _ => word.into(),
            };
            *text = String::from_iter(text.split_inclusive(|mark| !is_inner(mark)).map(word)).into();
        }
        _ => {}
    }
}

/// Whether a formula has an operator outside all its brackets.
fn is_compound(formula: &str) -> bool {
    let mut depth = 0_i32;
    formula.chars().any(|mark| {
        depth += i32::from(mark == '(') - i32::from(mark == ')');
        depth == 0 && " +-*/".contains(mark)
    })
}

pub fn fill_text(text: &str, slot: &impl Fn(&str) -> Option<Node>) -> Option<String> {
    let (all, mut filled) = (pieces(text), String::new());
    for (nth, (before, name)) in all.iter().enumerate() {
        filled += before;
        let Some(name) = name else { break };
        let value = slot(name).filter(|value| value.table().is_none() && value.list().is_none())?;
        let value = value.number().map_or_else(|| Value::of_node(&value).to_string(), |number| number.to_plain());
        let after = all[nth + 1].0.trim_start();
        let is_tight = before.trim_end().ends_with(['*', '/', '-']) || after.starts_with(['*', '/']);
        let is_joined = value.contains(" or ") && (before.ends_with("and ") || after.starts_with("and"));
        filled += &if is_tight && is_compound(&value) || is_joined { format!("({value})") } else { value };
    }
    Some(filled)
}

/// There is none if a slot is missing, or if two things say the same key.
pub fn fill(template: &Node, slot: &impl Fn(&str) -> Option<Node>) -> Option<Node> {
    let data = match &template.data {
        _ if let Some(name) = whole_slot(template) => return slot(name),
        Data::Text(text) if text.contains('{') => {
            let text = fill_text(text, slot)?;
            text.parse().map_or_else(|_| Data::Text(text.into()), Data::Int)
        }
        Data::List(items) => {
            let mut all = Vec::new();
            for item in items.iter() {
                let filled = fill(item, slot)?;
                all.extend(if whole_slot(item).is_some() { filled.as_many().to_vec() } else { vec![filled] });
            }
            Data::List(all.into())
        }
        Data::Table(_) => {
            let mut table = Table::new();
            for (key, value) in template.entries() {
                let filled = fill(value, slot)?;
                let entries = match (key, filled.as_many()) {
                    ("like", [only]) if only.table().is_some() => {
                        only.entries().map(|(key, it)| (key.into(), it.clone())).collect()
                    }
                    ("like", _) => return None,
                    _ => vec![(fill_text(key, slot)?.into(), filled)],
                };
                entries.into_iter().try_for_each(|(key, value)| table.insert(key, value).is_none().then_some(()))?;
            }
            Data::Table(table.into())
        }
        other => other.clone(),
    };
    Some(Node::new(data, &template.place))
}

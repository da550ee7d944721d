//! The order of an action's effects: where it is not all written in one place, and where it could be misread.

use std::sync::Arc;

use super::EffectSpec;
use super::tree::{Owner, each_action};
use crate::source::{Data, Error, Errors, Node, Result};

/// Keys that hold for all of an action's effects, and would seem to hold for some if they stood among them.
pub const WHOLE_ACTION_KEYS: [&str; 6] = ["let", "if", "chance", "repeat", "while", "else"];
/// Effects with several entries, which may each be written with a dotted key.
const LISTED_EFFECTS: [&str; 7] = ["apply", "gain", "set", "count", "create", "spawn", "use"];

pub fn usual_rank(key: &str) -> Option<usize> {
    EffectSpec::KEYS.iter().position(|known| *known == key)
}

pub fn effect_keys(action: &Node) -> Vec<Arc<str>> {
    action.keys().filter(|key| usual_rank(key).is_some()).map(Arc::from).collect()
}

/// Puts some of a table's keys in an order, in the places that those keys take up.
pub fn reorder(table: &mut Node, keys: &[Arc<str>]) {
    let is_listed = |key: &str| keys.iter().any(|listed| **listed == *key);
    if table.keys().filter(|key| is_listed(key)).eq(keys.iter().map(|key| &**key)) {
        return;
    }
    let (mut next, old) = (keys.iter(), table.clone());
    let order = old.keys().filter_map(|key| if is_listed(key) { next.next().map(|key| &**key) } else { Some(key) });
    table.data = Data::Table(Arc::new(order.filter_map(|key| Some((key.into(), old.get(key)?.clone()))).collect()));
}

/// Orders the effects of a card that is `like` another. Those that both have take the parent's places, in the heir's
/// order. A new one goes before the next of those, or else last.
pub fn order_as_heir(merged: &mut Node, parent: &[Arc<str>], heir: &Node) {
    let own = effect_keys(heir);
    let (mut unplaced, mut order) = (own.iter(), Vec::new());
    for key in parent {
        if !own.contains(key) {
            order.push(key.clone());
            continue;
        }
        for next in unplaced.by_ref() {
            order.push(next.clone());
            if parent.contains(next) {
                break;
            }
        }
    }
    order.extend(unplaced.cloned());
    reorder(merged, &order);
}

/// Gives each effect but those `written` its usual place among them, as for a sheet's column or a knob's new key.
pub fn order_as_usual(action: &mut Node, written: &[Arc<str>]) {
    let mut order = written.to_vec();
    for key in effect_keys(action).into_iter().filter(|key| !written.contains(key)) {
        let place = order.iter().position(|other| usual_rank(other) > usual_rank(&key));
        order.insert(place.unwrap_or(order.len()), key);
    }
    reorder(action, &order);
}

/// The effects that happen at a point of an action. A card's own `exhaust` is a flag, and a field hides a key.
pub fn timed_effects<'a>(spec: &Node, action: &'a Node, is_card: bool) -> Vec<(usize, &'a str, &'a Node)> {
    let is_flag = |key: &str, value: &Node| key == "exhaust" && matches!(value.data, Data::Bool(_));
    let is_timed = |key, value| !(is_card && (is_flag(key, value) || spec.at(["card_fields", key]).is_some()));
    let entries = action.entries().enumerate().map(|(index, (key, value))| (index, key, value));
    entries.filter(|(_, key, value)| usual_rank(key).is_some() && is_timed(key, value)).collect()
}

/// The first of a listed effect's entries that is written after the next effect.
pub fn straggler<'a>(effects: &[(usize, &str, &'a Node)]) -> Option<&'a Node> {
    let start = |node: &Node| node.key_place().span.start;
    effects.iter().zip(effects.iter().skip(1)).find_map(|((_, key, value), (.., next))| {
        let entries = value.entries().filter(|_| LISTED_EFFECTS.contains(key)).map(|(_, entry)| entry);
        let mut entries = entries.flat_map(|entry| entry.entries().map(|(_, inner)| inner).chain([entry]));
        entries.find(|entry| start(entry) > start(next))
    })
}

/// Refuses each key of a file that would not run where it is written.
pub fn refuse_misplaced_keys(spec: &Node) -> Result<()> {
    let mut errors = Errors::default();
    each_action(spec, |action, owner, is_outermost| {
        let is_card = owner == Owner::Card && is_outermost;
        let effects = timed_effects(spec, action, is_card);
        let (Some(&(first, earliest, _)), Some(&(last, latest, _))) = (effects.first(), effects.last()) else { return };
        for (index, (key, value)) in action.entries().enumerate() {
            let (cause, hint) = match key {
                _ if is_card && spec.at(["card_fields", key]).is_some() => continue,
                "emit" if index > first => {
                    (format!("`emit` would run before `{earliest}`"), "write it first, or as `then.emit`".into())
                }
                "then" if index < last => (format!("`then` would run after `{latest}`"), "write it last".into()),
                _ if WHOLE_ACTION_KEYS.contains(&key) && (first..last).contains(&index) => (
                    format!("`{key}` stands between two effects, but would hold for both"),
                    format!("for all of them, write it {}; for some, put it with those in `then`", end_for(key)),
                ),
                _ => continue,
            };
            errors.add(Error::at(value.key_place(), cause, hint as String));
        }
        if let Some(entry) = straggler(&effects) {
            let cause = "this would run early, with the first entry of the same key";
            errors.add(Error::at(entry.key_place(), cause, "write the two together, or put this one in `then`"));
        }
    });
    errors.check()
}

fn end_for(key: &str) -> &'static str {
    if key == "else" { "last" } else { "first" }
}

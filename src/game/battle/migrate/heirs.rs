//! An entry that is `like` another is migrated whole, and then says only what its migrated parent does not.

use super::super::spec::order::{effect_keys, order_as_usual, timed_effects, usual_rank};
use super::super::spec::{COLLECTIONS, inherit, resolve_like};
use super::Migration;
use crate::source::Node;

impl Migration<'_> {
    pub(super) fn with_heirs(&mut self, section: &str, table: &mut Node) {
        let written = table.clone();
        for (id, entry) in table.table_mut().into_iter().flatten() {
            if let Ok(whole) = resolve_like(&written, section, id, &written.place) {
                *entry = whole;
                self.entry(section, id, entry);
            }
        }
        let wholes = table.clone();
        for (id, entry) in table.table_mut().into_iter().flatten() {
            let Some(own) = written.get(id) else { continue };
            let parent = own.get("like").and_then(Node::text).and_then(|parent| wholes.get(parent));
            if let Some(parent) = parent.filter(|_| resolve_like(&written, section, id, &written.place).is_ok()) {
                *entry = self.as_heir(own, parent, entry);
            }
        }
    }

    fn as_heir(&self, own: &Node, parent: &Node, whole: &Node) -> Node {
        let mut heir = own.clone();
        for (key, value) in whole.entries() {
            match parent.get(key).filter(|inherited| inherited.table().is_some() && COLLECTIONS.contains(&key)) {
                Some(inherited) if value.table().is_some() => {
                    let mut entries = Node { data: value.data.clone(), ..own.get(key).unwrap_or(value).clone() };
                    let is_needed = |id: &str, entry: &Node| {
                        own.at([key, id]).is_some() || inherited.get(id).is_none_or(|it| !is_same(it, entry))
                    };
                    entries.table_mut().into_iter().for_each(|table| table.retain(|id, entry| is_needed(id, entry)));
                    if own.get(key).is_some() || entries.keys().next().is_some() {
                        heir.insert(key, entries);
                    }
                }
                _ if own.get(key).is_some() || parent.get(key).is_none_or(|it| !is_same(it, value)) => {
                    heir.insert(key, value.clone())
                }
                _ => {}
            }
        }
        // A new effect would run last, unless the one that it has to precede is written again.
        for key in effect_keys(&heir).iter().filter(|key| parent.get(key).is_none()) {
            let later = timed_effects(self.old, parent, true).into_iter().map(|(_, next, _)| next);
            if let Some(next) = later.into_iter().find(|next| usual_rank(next) > usual_rank(key))
                && let (None, Some(value)) = (heir.get(next), whole.get(next))
            {
                heir.insert(next, value.clone());
            }
        }
        order_as_usual(&mut heir, &[]);
        self.gather_effects(&mut heir, true);
        let mut resolved = parent.clone();
        inherit(&mut resolved, &heir);
        let order = |card| Vec::from_iter(timed_effects(self.old, card, true).into_iter().map(|(_, key, _)| key));
        if resolved == *whole && order(&resolved) == order(whole) {
            return heir;
        }
        let mut whole = whole.clone();
        whole.remove("like");
        whole
    }
}

/// Equal, with the keys of every table in the same order.
fn is_same(one: &Node, other: &Node) -> bool {
    one == other
        && one.keys().eq(other.keys())
        && one.children().zip(other.children()).all(|(one, other)| is_same(one, other))
}

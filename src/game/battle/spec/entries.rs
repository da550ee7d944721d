use std::borrow::Cow;
use std::marker::PhantomData;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use super::order::{effect_keys, order_as_heir, reorder};
use super::shorthand::with_own_numbers;
use crate::source::{Error, Node, Place, Problem, Result, deserialize_node};

/// The tables that `like` merges entry by entry.
pub const COLLECTIONS: [&str; 15] = [
    "moves", "next", "rolls", "statuses", "apply", "gain", "create", "count", "on", "before", "set", "let", "use",
    "lists", "n",
];
/// A card that `upgraded` makes has `like.upgrade_of`.
pub const UPGRADE_OF: &str = "upgrade_of";
const MAX_LIKE_CHAIN: usize = 32;

/// A table of `T` by id. Entries are read one by one, so a battle pays only for what it uses.
pub struct Entries<T>(pub Option<Node>, PhantomData<T>);

impl<T> Entries<T> {
    pub fn of(table: &Node) -> Entries<T> {
        Entries(Some(table.clone()), PhantomData)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.0.iter().flat_map(Node::entries)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(id, _)| id)
    }

    pub fn raw(&self, id: &str) -> Option<&Node> {
        self.0.as_ref()?.get(id)
    }

    /// Where an entry stands in the order written. `place` is where it was asked for.
    pub fn index(&self, what: &str, id: &str, place: &Place) -> Result<usize> {
        let found = self.0.as_ref().and_then(|table| table.table()?.get_index_of(id));
        found.ok_or_else(|| Problem::unknown(what, id, self.ids()).at(place))
    }

    /// An entry with its `like` resolved, and its own numbers written in.
    pub fn node(&self, what: &str, id: &str, place: &Place) -> Result<Node> {
        match &self.0 {
            Some(table) => resolve_like(table, what, id, place).map(with_own_numbers),
            None => Err(Problem::unknown(what, id, self.ids()).at(place)),
        }
    }
}

pub fn resolve_like(table: &Node, what: &str, id: &str, place: &Place) -> Result<Node> {
    let find =
        |id: &str, place: &Place| table.get(id).ok_or_else(|| Problem::unknown(what, id, table.keys()).at(place));
    let (mut ids, mut heirs, mut entry) = (vec![id], Vec::new(), find(id, place)?);
    while let Some((like, parent)) =
        entry.get("like").and_then(|like| Some((like, like.get(UPGRADE_OF).unwrap_or(like).text()?)))
    {
        let is_cycle = ids.contains(&parent);
        ids.push(parent);
        if is_cycle || ids.len() > MAX_LIKE_CHAIN {
            let cause =
                format!("`like` goes round in a cycle, or past the limit of {MAX_LIKE_CHAIN}: {}", ids.join(" -> "));
            return Err(Error::at(&like.place, cause, "write one of them out in full"));
        }
        heirs.push(entry);
        entry = find(parent, &like.place)?;
    }
    let mut resolved = entry.clone();
    for heir in heirs.into_iter().rev() {
        inherit(&mut resolved, heir);
    }
    Ok(resolved)
}

/// Turns a parent into what its heir comes to.
pub fn inherit(parent: &mut Node, heir: &Node) {
    let order = effect_keys(parent);
    parent.remove("name");
    if heir.at(["like", UPGRADE_OF]).is_some() {
        return upgrade(parent, heir);
    }
    parent.overlay(heir, &COLLECTIONS);
    order_as_heir(parent, &order, heir);
}

/// An upgrade says only what differs, at any depth. A new effect runs before the next that it names, or else last.
fn upgrade(table: &mut Node, changes: &Node) {
    let (mut order, changed) = (effect_keys(table), effect_keys(changes));
    for (index, key) in changed.iter().enumerate().filter(|(_, key)| table.get(key).is_none()) {
        let next = changed[index..].iter().find_map(|next| order.iter().position(|known| known == next));
        order.insert(next.unwrap_or(order.len()), key.clone());
    }
    for (key, new) in changes.entries() {
        match table.get_mut(key) {
            Some(old) if old.table().is_some() && new.table().is_some() => upgrade(old, new),
            _ => table.insert(key, new.clone()),
        }
    }
    reorder(table, &order);
    (table.place, table.key) = (changes.place.clone(), changes.key.clone());
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Entries(None, PhantomData)
    }
}

impl<'de, T> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| Ok(Entries(Some(node), PhantomData)))
    }
}

impl<T: JsonSchema> JsonSchema for Entries<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}Entries", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<IndexMap<String, T>>()
    }
}

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{Fraction, Place};

pub type Table = IndexMap<Arc<str>, Node>;

/// A TOML value that knows where it was written. Copies share their tables, so a knob's edit is cheap.
#[derive(Clone, Debug)]
pub struct Node {
    pub data: Data,
    pub place: Place,
    /// Where its key was written, if it has one.
    pub key: Option<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Bool(bool),
    Int(i64),
    Decimal(Fraction),
    Text(Arc<str>),
    List(Arc<Vec<Node>>),
    Table(Arc<Table>),
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.data == other.data
    }
}

impl Node {
    pub fn new(data: Data, place: &Place) -> Node {
        Node { data, place: place.clone(), key: None }
    }

    pub fn new_table(table: Table, place: &Place) -> Node {
        Node::new(Data::Table(Arc::new(table)), place)
    }

    pub fn new_text(text: &str, place: &Place) -> Node {
        Node::new(Data::Text(text.into()), place)
    }

    pub fn new_number(number: Fraction, place: &Place) -> Node {
        Node::new(number.to_i64().map_or(Data::Decimal(number), Data::Int), place)
    }

    pub fn key_place(&self) -> &Place {
        self.key.as_ref().unwrap_or(&self.place)
    }

    pub fn text(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    pub fn number(&self) -> Option<Fraction> {
        match &self.data {
            Data::Int(whole) => Some((*whole).into()),
            Data::Decimal(number) => Some(number.clone()),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Node]> {
        if let Data::List(list) = &self.data { Some(list) } else { None }
    }

    /// A list's items. Any other value stands for a list of one.
    pub(crate) fn as_many(&self) -> &[Node] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    /// A table's values, or a list's items.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Node> {
        self.entries().map(|(_, value)| value).chain(self.list().unwrap_or_default())
    }

    /// Itself and all that is under it, in the order written.
    pub(crate) fn with_descendants(&self) -> Box<dyn Iterator<Item = &Node> + '_> {
        Box::new(std::iter::once(self).chain(self.children().flat_map(Node::with_descendants)))
    }

    pub fn table(&self) -> Option<&Table> {
        if let Data::Table(table) = &self.data { Some(table) } else { None }
    }

    pub fn table_mut(&mut self) -> Option<&mut Table> {
        if let Data::Table(table) = &mut self.data { Some(Arc::make_mut(table)) } else { None }
    }

    /// A table's entries, and nothing for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.table().into_iter().flatten().map(|(key, node)| (&**key, node))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries().map(|(key, _)| key)
    }

    /// A table's entry, or a list's item by its index.
    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.data {
            Data::Table(table) => table.get(key),
            Data::List(list) => list.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        match &mut self.data {
            Data::Table(table) => Arc::make_mut(table).get_mut(key),
            Data::List(list) => Arc::make_mut(list).get_mut(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn at<S: AsRef<str>>(&self, path: impl IntoIterator<Item = S>) -> Option<&Node> {
        path.into_iter().try_fold(self, |node, key| node.get(key.as_ref()))
    }

    pub fn at_mut<S: AsRef<str>>(&mut self, path: impl IntoIterator<Item = S>) -> Option<&mut Node> {
        path.into_iter().try_fold(self, |node, key| node.get_mut(key.as_ref()))
    }

    /// Sets a table's entry.
    pub fn insert(&mut self, key: &str, node: Node) {
        if let Some(table) = self.table_mut() {
            table.insert(key.into(), node);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.get(key)?;
        self.table_mut()?.shift_remove(key)
    }

    /// Lays `child` over this table. An entry replaces its namesake whole, except that the tables
    /// named in `collections` are merged entry by entry.
    pub fn overlay(&mut self, child: &Node, collections: &[&str]) {
        for (key, new) in child.entries() {
            match self.get_mut(key) {
                Some(old) if collections.contains(&key) && old.table().is_some() && new.table().is_some() => {
                    old.overlay(new, &[]);
                }
                _ => self.insert(key, new.clone()),
            }
        }
        (self.place, self.key) = (child.place.clone(), child.key.clone());
    }

    /// Into the table under a key, which is made if need be.
    pub fn insert_under(&mut self, section: &str, key: &str, value: Node) {
        let mut table = self.get(section).cloned().unwrap_or_else(|| Node::new_table(Table::new(), &self.place));
        table.insert(key, value);
        self.insert(section, table);
    }

    /// What kind of value this is, for messages.
    pub fn describe(&self) -> &'static str {
        match self.data {
            Data::Bool(_) => "true or false",
            Data::Int(_) => "a whole number",
            Data::Decimal(_) => "a decimal",
            Data::Text(_) => "text",
            Data::List(_) => "a list",
            Data::Table(_) => "a table",
        }
    }

    /// For a table that the product writes itself, as a user could have.
    pub fn from_json(json: &Json, place: &Place) -> Node {
        let data = match json {
            Json::Bool(flag) => Data::Bool(*flag),
            Json::String(text) => Data::Text(text.as_str().into()),
            Json::Array(items) => Data::List(Arc::new(items.iter().map(|item| Node::from_json(item, place)).collect())),
            Json::Object(entries) => Data::Table(Arc::new(
                entries.iter().map(|(key, item)| (key.as_str().into(), Node::from_json(item, place))).collect(),
            )),
            _ => Data::Int(json.as_i64().unwrap_or(0)),
        };
        Node::new(data, place)
    }

    pub fn to_json(&self) -> Json {
        match &self.data {
            Data::Bool(flag) => (*flag).into(),
            Data::Int(whole) => (*whole).into(),
            Data::Decimal(number) => number.to_f64().into(),
            Data::Text(text) => (**text).into(),
            Data::List(list) => list.iter().map(Node::to_json).collect(),
            Data::Table(_) => self.entries().map(|(key, node)| (key, node.to_json())).collect(),
        }
    }
}

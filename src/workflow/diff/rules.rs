//! What differs between two versions of a file, by path.

use serde::Serialize;

use crate::expr::Value;
use crate::source::{Data, Node};

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    /// As TOML. There is none where the key is absent.
    pub old: Option<String>,
    pub new: Option<String>,
}

fn key(key: &str) -> String {
    if key.contains(['.', ' ']) { format!("'{key}'") } else { key.into() }
}

fn written(node: &Node) -> String {
    match &node.data {
        Data::Text(text) => serde_json::Value::from(&**text).to_string(),
        Data::List(items) => format!("[{}]", items.iter().map(written).collect::<Vec<_>>().join(", ")),
        Data::Table(_) => {
            let entries: Vec<_> =
                node.entries().map(|(name, item)| format!("{} = {}", key(name), written(item))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        _ => Value::of_node(node).to_string(),
    }
}

pub fn compare(path: &str, old: Option<&Node>, new: Option<&Node>, changes: &mut Vec<Change>) {
    let below = |name: &str| if path.is_empty() { key(name) } else { format!("{path}.{}", key(name)) };
    match old.zip(new) {
        Some((old, new)) if old.table().is_some() && new.table().is_some() => {
            for name in new.keys().chain(old.keys().filter(|name| new.get(name).is_none())) {
                compare(&below(name), old.get(name), new.get(name), changes);
            }
            // The order of statuses and of an enemy's `next` rules is part of the rules.
            let shared = |from: &Node, other: &Node| {
                from.keys().filter(|name| other.get(name).is_some()).map(key).collect::<Vec<_>>().join(", ")
            };
            if (path == "statuses" || path.ends_with(".next")) && shared(old, new) != shared(new, old) {
                changes.push(Change {
                    path: format!("{path} (order)"),
                    old: Some(shared(old, new)),
                    new: Some(shared(new, old)),
                });
            }
        }
        Some((old, new)) if old.list().is_some() && old.list().map(<[Node]>::len) == new.list().map(<[Node]>::len) => {
            for (index, (old, new)) in
                old.list().into_iter().flatten().zip(new.list().into_iter().flatten()).enumerate()
            {
                compare(&below(&index.to_string()), Some(old), Some(new), changes);
            }
        }
        _ if old.map(written) != new.map(written) => {
            changes.push(Change { path: path.into(), old: old.map(written), new: new.map(written) })
        }
        _ => {}
    }
}

//! The numbers of a spec, and where two specs differ.

use serde_json::Number;

use crate::expr::Value;
use crate::source::{Node, dotted_path};

const MOST_CHANGES: usize = 5;

/// Each value that holds no others, with its path.
fn leaves<'a>(node: &'a Node, path: &mut Vec<String>, found: &mut Vec<(Vec<String>, &'a Node)>) {
    if node.table().is_none() && node.list().is_none() {
        return found.push((path.clone(), node));
    }
    let listed = node.list().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, child) in node.entries().map(|(key, child)| (key.to_owned(), child)).chain(listed) {
        path.push(key);
        leaves(child, path, found);
        path.pop();
    }
}

fn all_leaves(node: &Node) -> Vec<(Vec<String>, &Node)> {
    let mut found = Vec::new();
    leaves(node, &mut Vec::new(), &mut found);
    found
}

pub fn numbers_in(spec: &Node) -> impl Iterator<Item = (String, Number)> {
    let own = all_leaves(spec).into_iter().filter(|(path, _)| *path != ["format"]);
    own.filter_map(|(path, leaf)| Some((dotted_path(&path), leaf.to_json().as_number()?.clone())))
}

/// The first few, each with its path, and in words.
pub fn changes(old: &Node, new: &Node) -> Vec<(Vec<String>, String)> {
    let [old, new] = [old, new].map(|spec| indexmap::IndexMap::<_, _>::from_iter(all_leaves(spec)));
    let paths = new.keys().chain(old.keys().filter(|path| !new.contains_key(*path)));
    // A text's rule is in its keys.
    let changed = paths.filter(|path| old.get(*path) != new.get(*path) && path.last().is_none_or(|key| key != "text"));
    let shown = |leaf: Option<&&Node>| leaf.map_or("–".into(), |leaf| Value::of_node(leaf).to_string());
    let words =
        |path: &Vec<String>| format!("{}: {} → {}", dotted_path(path), shown(old.get(path)), shown(new.get(path)));
    changed.take(MOST_CHANGES).map(|path| (path.clone(), words(path))).collect()
}

//! Where the actions are in a spec that is still a tree, and may have any mistake.

use super::Verb;
use crate::source::Node;

/// The keys of an action that pick things with a selector, and so may have a `do`.
pub fn picking_keys() -> impl Iterator<Item = &'static str> {
    Verb::KEYS.into_iter().chain(["retrieve", "discard", "exhaust"])
}

/// What an action belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Card,
    Move,
    Trigger,
    /// An entry of a pool, whose `if` says whether it can be drawn.
    Pool,
    Other,
}

pub type Path = Vec<String>;

fn below(path: &[String], key: &str) -> Path {
    path.iter().cloned().chain([key.into()]).collect()
}

/// Each table that a pattern leads to. `*` is any key, and a list stands for each of its items.
fn tables(node: &Node, pattern: &[&str], path: Path, found: &mut Vec<Path>) {
    match (node.list(), pattern) {
        (Some(items), _) => {
            for (index, item) in items.iter().enumerate() {
                tables(item, pattern, below(&path, &index.to_string()), found);
            }
        }
        (_, []) => found.extend(node.table().map(|_| path)),
        (_, ["*", rest @ ..]) => node.entries().for_each(|(key, inner)| tables(inner, rest, below(&path, key), found)),
        (_, [key, rest @ ..]) => node.get(key).into_iter().for_each(|it| tables(it, rest, below(&path, key), found)),
    }
}

pub fn tables_at(node: &Node, pattern: &[&str]) -> Vec<Path> {
    let mut found = Vec::new();
    tables(node, pattern, Vec::new(), &mut found);
    found
}

/// The outermost actions of one entry of a section, such as a card.
pub fn actions_of_entry(section: &str, entry: &Node) -> Vec<(Path, Owner)> {
    const TRIGGERS: [(&[&str], Owner); 2] = [(&["before", "*"], Owner::Trigger), (&["on", "*"], Owner::Trigger)];
    let patterns: &[(&[&str], Owner)] = match section {
        "cards" => &[
            (&[], Owner::Card),
            TRIGGERS[0],
            TRIGGERS[1],
            (&["lasting", "before", "*"], Owner::Trigger),
            (&["lasting", "on", "*"], Owner::Trigger),
        ],
        "statuses" | "rules" => &TRIGGERS,
        "enemies" => &[(&["moves", "*"], Owner::Move)],
        "abilities" => &[(&["do"], Owner::Other)],
        "keywords" | "phases" => &[(&[], Owner::Other)],
        "acts" => &[(&["start"], Owner::Other), (&["floors"], Owner::Other)],
        "pools" => &[(&["*"], Owner::Pool)],
        _ => &[],
    };
    let found = |&(pattern, owner)| tables_at(entry, pattern).into_iter().map(move |path| (path, owner));
    patterns.iter().flat_map(found).collect()
}

/// The actions just inside one. The first key of each path says how it stands there.
pub fn inner_actions(action: &Node) -> Vec<Path> {
    let mut found = Vec::new();
    for key in action.keys() {
        match key {
            "then" | "else" | "later" | "each_foe" => tables(action, &[key], Vec::new(), &mut found),
            "choose" => tables(action, &[key, "*"], Vec::new(), &mut found),
            _ if picking_keys().any(|known| known == key) => tables(action, &[key, "do"], Vec::new(), &mut found),
            _ => {}
        }
    }
    found
}

/// Visits every action of a spec. With its owner comes whether it is outermost.
pub fn each_action<'a>(spec: &'a Node, mut visit: impl FnMut(&'a Node, Owner, bool)) {
    for (section, table) in spec.entries() {
        let entries = if section == "rules" { vec![table] } else { table.entries().map(|(_, entry)| entry).collect() };
        for entry in entries {
            for (path, owner) in actions_of_entry(section, entry) {
                let mut open = Vec::from_iter(entry.at(path).map(|action| (action, true)));
                while let Some((action, is_outermost)) = open.pop() {
                    visit(action, owner, is_outermost);
                    open.extend(inner_actions(action).into_iter().filter_map(|path| Some((action.at(path)?, false))));
                }
            }
        }
    }
}

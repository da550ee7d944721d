//! From the tree of a format 1 spec to that of a format 2 spec which plays the same, seed for seed.
//!
//! It runs after sheets and knobs have had their say, so that their paths are those of the file as it is written.

mod actions;
mod heirs;
mod rules;

use super::spec::tree::actions_of_entry;
use super::spec::{with_powers, with_upgrades, words};
use crate::game::battle::spec::is_current;
use crate::source::{Data, Node, Place, Result, TOML_FORMAT};

/// A rule that did not do what it read as, and what now says so.
pub struct Remark {
    pub place: Place,
    pub text: String,
}

struct Migration<'a> {
    old: &'a Node,
    /// The statuses that something may take below 0, with the place if it surely tries to.
    lowered: rules::Lowered<'a>,
    given: std::collections::HashSet<&'a str>,
    remarks: Vec<Remark>,
}

/// A spec as the compiler reads it: in today's format, with each upgrade a card and each power a status.
pub(super) fn spelt_out(spec: &Node) -> Result<Node> {
    with_powers(with_upgrades(migrate(spec).0)?)
}

/// A mistake in the spec is left in it, to be reported when it is read.
pub fn migrate(old: &Node) -> (Node, Vec<Remark>) {
    if is_current(old) {
        return (old.clone(), Vec::new());
    }
    let mut migration = Migration { old, lowered: rules::lowered(old), given: rules::given(old), remarks: Vec::new() };
    let mut new = old.clone();
    for (section, table) in new.table_mut().into_iter().flatten() {
        match &**section {
            "format" => table.data = Data::Int(TOML_FORMAT),
            "cards" | "statuses" | "enemies" => migration.with_heirs(section, table),
            "rules" => migration.entry(section, "", table),
            "abilities" | "keywords" | "phases" | "acts" | "pools" => {
                table.table_mut().into_iter().flatten().for_each(|(id, entry)| migration.entry(section, id, entry))
            }
            _ => {}
        }
    }
    migration.rules(&mut new);
    (new, migration.remarks)
}

/// Declares the words that formulas look for in vain, which a file of today's format has to.
pub fn declare_words(spec: &mut Node, remarks: &mut Vec<Remark>) {
    let mut declared = indexmap::IndexSet::new();
    for words::Stranger { word, place, .. } in words::strangers(spec) {
        remarks.push(Remark { place, text: format!("no card has the word `{word}`, which is now listed in `words`") });
        declared.insert(word);
    }
    if !declared.is_empty() {
        spec.insert("words", Node::from_json(&declared.into_iter().collect(), &spec.place));
    }
}

/// Sets a key, in the place of the table that gets it.
fn set(table: &mut Node, key: &str, value: serde_json::Value) {
    table.insert(key, Node::from_json(&value, table.key_place()));
}

impl Migration<'_> {
    fn remark(&mut self, place: &Place, text: impl Into<String>) {
        self.remarks.push(Remark { place: place.clone(), text: text.into() });
    }

    fn entry(&mut self, section: &str, id: &str, entry: &mut Node) {
        for (path, owner) in actions_of_entry(section, entry) {
            if let Some(action) = entry.at_mut(path) {
                self.outermost_action(action, owner);
            }
        }
        if section == "statuses" {
            self.status(id, entry);
        }
    }
}

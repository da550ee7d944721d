//! Upgrades, and entries that are `like` another, where they change what a text says.

use super::entry::is_rule_key;
use crate::game::battle::spec::{inherit, resolve_like};
use crate::source::{Node, Result};

fn has_keys(entry: &Node) -> bool {
    entry.entries().any(|(key, value)| is_rule_key(key, value))
}

fn only(entry: &Node, is_kept: impl Fn(&str, &Node) -> bool) -> Node {
    let mut part = entry.clone();
    part.table_mut().into_iter().for_each(|keys| keys.retain(|key, value| is_kept(key, value)));
    part
}

/// Whether its upgrades have to be read as cards of their own.
pub fn is_reworded_by_an_upgrade(card: &Node) -> bool {
    let is_worded = card.get("text").is_some() && !has_keys(card);
    let mut upgrades = std::iter::successors(card.get("upgraded"), |upgrade| upgrade.get("upgraded"));
    upgrades.any(|it| it.get("keywords").is_some() || is_worded && (it.get("text").or(it.get("n"))).is_some())
}

pub struct Heir {
    /// The entry whose words are read.
    pub worded: Node,
    /// The rule keys of each heir since the text was written, which change what it comes to.
    later: Vec<Node>,
}

impl Heir {
    pub fn plain(entry: &Node) -> Heir {
        Heir { worded: entry.clone(), later: Vec::new() }
    }

    /// Its own text replaces its parent's rule, and its own numbers or keywords have its parent's words read again.
    pub fn of(section: &Node, id: &str, entry: &Node) -> Result<Heir> {
        let has = |key: &str| entry.get(key).is_some();
        if !has("like") || !(has("text") || has("n") || has("keywords")) {
            return Ok(Heir::plain(entry));
        }
        // This refuses a circle of heirs.
        let whole = resolve_like(section, "entry", id, entry.key_place())?;
        let mut heir = match Heir::from_its_text(section, id)? {
            Some(heir) => heir,
            None if has("keywords") && !has("text") => Heir::plain(&whole),
            None => return Ok(Heir::plain(entry)),
        };
        heir.worded.remove("like");
        Ok(heir)
    }

    /// There is none unless the rule goes back to a text.
    fn from_its_text(section: &Node, id: &str) -> Result<Option<Heir>> {
        let Some(entry) = section.get(id) else { return Ok(None) };
        if entry.get("text").is_some() {
            let whole = resolve_like(section, "entry", id, entry.key_place())?;
            return Ok((!has_keys(entry)).then(|| Heir::plain(&only(&whole, |key, value| !is_rule_key(key, value)))));
        }
        let parent = entry.get("like").and_then(|like| like.text().or_else(|| like.children().next()?.text()));
        let heir = parent.map(|parent| Heir::from_its_text(section, parent)).transpose()?.flatten();
        Ok(heir.map(|mut heir| {
            inherit(&mut heir.worded, &only(entry, |key, value| !is_rule_key(key, value)));
            heir.later
                .extend(has_keys(entry).then(|| only(entry, |key, value| key == "like" || is_rule_key(key, value))));
            heir
        }))
    }

    pub fn with_later_keys(&self, mut read: Node) -> Node {
        for keys in &self.later {
            let name = read.remove("name");
            inherit(&mut read, keys);
            read.remove("like");
            name.into_iter().for_each(|name| read.insert("name", name));
        }
        read
    }
}

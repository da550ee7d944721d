//! The cards, statuses and moves of a spec in words.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;

use super::entry::is_rule_key;
use super::grammar::Grammar;
use super::pack::is_flag;
use super::unpack::{Home, steps_of_entry};
use super::writer::sentence;
use crate::game::battle::Entry;
use crate::game::battle::migrate::migrate;
use crate::game::battle::spec::Entries;
use crate::source::{Node, Result};

pub struct Wording {
    grammar: Grammar,
    spec: Node,
    is_chinese: bool,
    faces: RefCell<HashMap<Vec<String>, Option<Face>>>,
}

/// What a card, a status or a move shows on the table.
#[derive(Clone, Serialize)]
pub struct Face {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// The numbers in a card's own fields, such as its price.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<(String, i64)>,
}

impl Wording {
    pub fn of(spec: &Node, is_chinese: bool) -> Result<Wording> {
        let spec = migrate(spec).0;
        Ok(Wording { grammar: Grammar::of(&spec)?, spec, is_chinese, faces: RefCell::default() })
    }

    fn entry(&self, section: &str, id: &str) -> Option<Node> {
        Entries::<()>::of(self.spec.get(section)?).node(section, id, &self.spec.place).ok()
    }

    fn words(&self, id: &str, entry: &Node, home: Home) -> String {
        let is_rule = |key: &str, value: &Node| {
            (is_rule_key(key, value) || is_flag(key, value) || key == "target")
                && !(self.grammar.is_own_field(key) && home != Home::Status)
        };
        let mut rule = entry.clone();
        rule.table_mut().into_iter().for_each(|keys| keys.retain(|key, value| is_rule(key, value)));
        let constant = |name: &str| self.grammar.constant(name, id, entry, home).filter(|_| !name.starts_with("own_"));
        let sentence = |step: &Node| sentence(&self.grammar, &constant, self.is_chinese, step);
        Vec::from_iter(steps_of_entry(&rule, home, is_flag).iter().map(sentence)).join(if self.is_chinese {
            ""
        } else {
            " "
        })
    }

    fn home(&self, section: &str, entry: &Node) -> Home {
        if section == "cards" { self.grammar.home_of(entry) } else { Home::Status }
    }

    /// Of a card or a status.
    pub fn rule(&self, section: &str, id: &str) -> Option<String> {
        let entry = self.entry(section, id)?;
        Some(self.words(id, &entry, self.home(section, &entry))).filter(|rule| !rule.is_empty())
    }

    /// What the designer has written on it.
    pub fn label(&self, section: &str, id: &str) -> Option<&str> {
        self.spec.at([section, id, "text"])?.text().filter(|text| !text.is_empty())
    }

    /// `source` is a section and an id, and then the id of any move. A power has the face of its card.
    pub fn face(&self, source: &[String]) -> Option<Face> {
        let written = || {
            let (entry, id, home) = match source {
                [_, enemy, id] => (self.entry("enemies", enemy)?.at(["moves", id])?.clone(), id, Home::Move),
                [section, id]
                    if section == "statuses"
                        && let Some(entry) = self.entry(section, id) =>
                {
                    (entry, id, Home::Status)
                }
                [section, id] if section == "cards" || section == "statuses" => {
                    self.entry("cards", id).map(|entry| (entry.clone(), id, self.home("cards", &entry)))?
                }
                _ => return None,
            };
            // The words come from the rule, so they are right after a knob has changed it, and where the text is only a label.
            let rule = self.words(id, &entry, home);
            let label = entry.get("text").and_then(Node::text).filter(|_| rule.contains(['[', '`']) || rule.is_empty());
            let fields = self.spec.get("card_fields").filter(|_| source[0] == "cards").into_iter().flat_map(Node::keys);
            let field = |key: &str| Some((key.replace('_', " "), entry.get(key)?.number()?.to_i64()?));
            let shown = |key: &str| entry.get(key).map(|value| crate::expr::Value::of_node(value).to_string());
            let text = label.map_or(rule, String::from);
            Some(Face {
                text,
                cost: shown("cost").filter(|it| it.len() < 4),
                kind: shown("type"),
                fields: fields.filter_map(field).collect(),
            })
        };
        self.faces.borrow_mut().entry(source.into()).or_insert_with(written).clone()
    }

    /// Its name and its rule, and under them the designer's text where that is another.
    fn line(&self, name: &str, id: &str, entry: &Node, home: Home) -> String {
        let (rule, pick) =
            (self.words(id, entry, home), |english, chinese| if self.is_chinese { chinese } else { english });
        let cost =
            entry.get("cost").map(|cost| format!(" ({})", crate::expr::Value::of_node(cost))).unwrap_or_default();
        let label = entry
            .get("text")
            .and_then(Node::text)
            .filter(|text| !text.is_empty() && text.to_lowercase() != rule.to_lowercase());
        let label = label
            .map(|text| format!("\n    {}{}", pick("written: ", "原文："), text.replace('\n', " ")))
            .unwrap_or_default();
        format!(
            "{name}{cost}: {}{label}",
            if rule.is_empty() { pick("No effect of its own.", "本身没有效果。") } else { &rule }
        )
    }

    /// Of one card or status, or of each move of an enemy.
    fn lines_of(&self, section: &str, id: &str) -> Vec<String> {
        let Some(entry) = self.entry(section, id) else { return Vec::new() };
        let name = entry.get("name").and_then(Node::text).unwrap_or(id);
        match section {
            "cards" | "statuses" => vec![self.line(name, id, &entry, self.home(section, &entry))],
            _ => {
                let moves = entry.get("moves").into_iter().flat_map(Node::entries);
                moves.map(|(id, action)| self.line(&format!("{name}, {id}"), id, action, Home::Move)).collect()
            }
        }
    }

    /// `section` is `cards`, `statuses` or `enemies`.
    pub fn lines(&self, section: &str) -> Vec<String> {
        self.spec.get(section).into_iter().flat_map(Node::keys).flat_map(|id| self.lines_of(section, id)).collect()
    }

    /// The rules of the cards that are played in a part of a replay.
    pub fn legend(&self, entries: &[&Entry]) -> Vec<String> {
        let played = entries.iter().filter(|entry| matches!(entry.event, "play" | "free_play"));
        let ids = IndexSet::<&str>::from_iter(played.filter_map(|entry| entry.id.as_deref()));
        ids.into_iter().flat_map(|id| self.lines_of("cards", id)).collect()
    }
}

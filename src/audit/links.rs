//! What a card writes and what it reads, as words. It only suggests which cards to try together: play decides.

use std::collections::BTreeSet;

use super::catalogue::whole;
use crate::source::{Data, Node};

type Set = BTreeSet<String>;

#[derive(Default)]
pub struct Links {
    /// Its effects, and the numbers and statuses that it changes.
    pub does: Set,
    /// Its id, type, tags and other words, and those of the cards that it makes.
    pub is: Set,
    pub reads: Set,
    has_formula: bool,
}

const EFFECTS: [&str; 16] = [
    "damage", "block", "heal", "draw", "energy", "exhaust", "discard", "lose_hp", "retrieve", "move", "copy", "play",
    "generate", "replay", "create", "upgrade",
];
/// Keys whose text is no formula.
const PLAIN_WORDS: [&str; 11] =
    ["name", "like", "from", "to", "at", "pick", "side", "target", "recipient", "while_in", "decay"];
/// A card that costs this much is hungry for energy.
const DEAR: i64 = 3;

/// The word for the effect that a key, an event or a name in a formula is about.
fn effect_of(word: &str) -> &str {
    match word {
        "plain_damage" => "damage",
        "ethereal" | "card_exhausted" | "exhaust_pile" => "exhaust",
        "card_drawn" | "shuffled" | "hand" => "draw",
        "card_moved" | "discard_pile" => "discard",
        "card_created" => "create",
        "hp_lost" => "lose_hp",
        "healed" => "heal",
        "block_gained" => "block",
        "x" | "X" => "energy",
        other => other,
    }
}

pub fn words_in(formula: &str) -> impl Iterator<Item = &str> {
    formula.split(|mark: char| !mark.is_alphanumeric() && mark != '_').filter(|word| !word.is_empty())
}

struct Walk<'a> {
    spec: &'a Node,
    followed: BTreeSet<(&'static str, &'a str)>,
    links: Links,
}

impl<'a> Walk<'a> {
    fn follow(&mut self, section: &'static str, id: &'a str) {
        if let Some(entry) = self.spec.at([section, id]).filter(|_| self.followed.insert((section, id))) {
            self.node(entry);
        }
    }

    fn labels(&mut self, card: &Node) {
        let own = card.entries().filter(|(key, _)| *key == "type" || self.spec.at(["card_fields", key]).is_some());
        let tags = card.get("tags").and_then(Node::list).unwrap_or_default();
        self.links.is.extend(own.map(|(_, value)| value).chain(tags).filter_map(Node::text).map(String::from));
    }

    fn node(&mut self, node: &'a Node) {
        match &node.data {
            Data::Text(formula) => {
                self.links.has_formula = true;
                self.links.reads.extend(words_in(formula).map(|word| effect_of(word).into()));
            }
            Data::List(items) => items.iter().for_each(|item| self.node(item)),
            _ => node.entries().for_each(|(key, value)| self.entry(key, value)),
        }
    }

    fn entry(&mut self, key: &'a str, value: &'a Node) {
        let Links { does, reads, .. } = &mut self.links;
        match key {
            _ if value.data == Data::Bool(false) || PLAIN_WORDS.contains(&key) && value.table().is_none() => return,
            "type" | "tags" => return,
            _ if self.spec.at(["card_fields", key]).is_some() && value.table().is_none() => return,
            "on" | "before" => reads.extend(value.keys().map(|event| effect_of(event).into())),
            "apply" | "gain" | "set" | "statuses" | "add" => {
                does.extend(value.keys().map(String::from));
                value.keys().for_each(|id| self.follow("statuses", id));
            }
            "use" => value.keys().for_each(|id| self.follow("keywords", id)),
            "emit" => return does.extend(value.text().map(String::from)),
            "hits" | "repeat" => _ = reads.insert("hits".into()),
            "damage_dealt" => _ = does.insert("hits".into()),
            "block_gained" => _ = reads.insert("block".into()),
            "keep_block" => [does, reads].into_iter().for_each(|set| _ = set.insert("block".into())),
            "modify" if value.get("cost").or(value.get("add_cost")).is_some() => _ = does.insert("energy".into()),
            _ if EFFECTS.contains(&effect_of(key)) => _ = does.insert(effect_of(key).into()),
            _ => {}
        }
        if key == "create" {
            let made = value.entries().flat_map(|(_, cards)| cards.keys()).filter_map(|id| self.spec.at(["cards", id]));
            made.for_each(|card| self.labels(card));
        }
        match key {
            // Their keys are names, and no effects.
            "on" | "before" | "apply" | "gain" | "set" | "use" => {
                value.entries().for_each(|(_, inner)| self.node(inner))
            }
            _ => self.node(value),
        }
    }
}

impl Links {
    pub fn of(spec: &Node, id: &str, entry: &Node) -> Links {
        let mut walk = Walk { spec, followed: BTreeSet::new(), links: Links::default() };
        walk.labels(entry);
        walk.node(entry);
        walk.links.is.insert(id.into());
        walk.links.reads.extend((whole(entry.get("cost")) >= Some(DEAR)).then(|| "energy".into()));
        walk.links
    }

    /// What a game's score reads.
    pub fn of_score(spec: &Node) -> Links {
        let mut walk = Walk { spec, followed: BTreeSet::new(), links: Links::default() };
        if let Some(score) = spec.at(["rules", "score"]) {
            walk.node(score);
        }
        walk.links
    }

    pub fn writes(&self) -> impl Iterator<Item = &String> {
        self.does.union(&self.is)
    }

    pub fn feeds(&self, other: &Links) -> bool {
        self.writes().any(|word| other.reads.contains(word))
    }

    /// Whether all that it does is to add a fixed number to a score.
    pub fn is_plain_points(&self, score: &Links) -> bool {
        self.feeds(score) && !self.has_formula && self.does.is_subset(&score.reads)
    }

    /// Whether it can bring a card to hand, as some card of every loop has to.
    pub fn brings_cards(&self) -> bool {
        ["draw", "retrieve", "move", "copy", "play", "generate", "create"].iter().any(|word| self.does.contains(*word))
    }
}

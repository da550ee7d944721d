//! The cards whose text was not wholly read, and the shortest way to read them.

use indexmap::{IndexMap, IndexSet};

use super::usual;
use crate::source::{Node, toml_key};

const NAMED_CARDS: usize = 4;

/// A table of a spec, what to write there, and the gaps that this fills.
type Section = (&'static str, &'static str, fn(&Gap) -> bool);

const SECTIONS: [Section; 3] = [
    (
        "statuses",
        "Say what these do. A rule that is filled in is only the usual one. For your own word for energy or block, write `WORD = true` under [phrases.energy] or [phrases.block] instead.",
        |gap| matches!(gap, Gap::Status(_)),
    ),
    (
        "phrases",
        "Say what these mean, or write `{}` for one that is no rule. An `if` or an `each` is a formula, and a `trigger` that is a condition can be an `if`.",
        |gap| matches!(gap, Gap::Phrase(..)),
    ),
    ("cards", "Write these in keys, or in other words.", |gap| matches!(gap, Gap::Other(_))),
];

/// What keeps a card from being read.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Gap {
    /// The kind and the shape of a phrase that would read a sentence, or the part of it that is not read.
    Phrase(&'static str, String),
    /// The spec has none of this name.
    Status(String),
    /// Its sentences are read, and it has no rule all the same, for this reason.
    Other(String),
}

#[derive(Clone, Debug, Default)]
pub struct Unread {
    /// By id: each card's name, its text, and all that it lacks.
    pub cards: IndexMap<String, (String, String, Vec<Gap>)>,
    /// The cards that have a text as their rule, read or not.
    pub with_text: usize,
}

impl Gap {
    /// A line for the spec. One that is yet to be filled in is no TOML, so it cannot pass for a rule that does nothing.
    pub fn line(&self) -> String {
        match self {
            Gap::Phrase(kind, shape) => match (*kind, toml::Value::from(shape.as_str())) {
                ("effect", shape) => format!("{shape} = {{ ... }}"),
                ("trigger", shape) => format!("trigger.{shape} = {{ event = ... }}"),
                (kind, shape) => format!("{kind}.{shape} = ..."),
            },
            Gap::Status(id) => {
                format!("{} = {{ {} }}", toml_key(id), usual::rule_of(id).unwrap_or("...").replace('@', &toml_key(id)))
            }
            Gap::Other(reason) => reason.clone(),
        }
    }
}

impl Unread {
    pub(super) fn add(&mut self, id: &str, card: &Node, gaps: Vec<Gap>) {
        let [name, text] = ["name", "text"].map(|key| card.get(key).and_then(Node::text));
        self.cards.insert(id.into(), (name.unwrap_or(id).into(), text.unwrap_or_default().into(), gaps));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.cards.values().map(|(name, ..)| name.as_str())
    }

    /// The statuses that the spec lacks.
    pub fn statuses(&self) -> impl Iterator<Item = &str> {
        self.gaps().into_iter().filter_map(|(gap, _)| if let Gap::Status(id) = gap { Some(&**id) } else { None })
    }

    /// Each gap with the names of its cards. Those come first that would free most, where a card with two gaps counts half for each.
    fn gaps(&self) -> Vec<(&Gap, Vec<&str>)> {
        let known = IndexSet::<&Gap>::from_iter(self.cards.values().flat_map(|(.., gaps)| gaps));
        // With a stub each, Burn and Burning would be two statuses.
        let shortest_form = |gap: &Gap| match gap {
            Gap::Status(id) => usual::forms_of(id)
                .filter(|form| form.len() < id.len())
                .find_map(|form| known.get(&Gap::Status(form)).copied()),
            _ => None,
        };
        let mut all = IndexMap::<&Gap, (f64, Vec<&str>)>::new();
        for (name, _, gaps) in self.cards.values() {
            for gap in gaps {
                let (freed, names) = all.entry(shortest_form(gap).unwrap_or(gap)).or_default();
                *freed += 1.0 / gaps.len() as f64;
                names.push(name);
            }
        }
        all.sort_by(|_, one, _, other| other.0.total_cmp(&one.0));
        all.into_iter().map(|(gap, (_, names))| (gap, names)).collect()
    }

    /// The lines of one section, each with its cards as a comment.
    fn lines(&self, is_wanted: impl Fn(&Gap) -> bool) -> Vec<String> {
        let line = |(gap, names): (&Gap, Vec<&str>)| {
            let more = names.len().checked_sub(NAMED_CARDS + 1).map(|more| format!(" and {} more", more + 1));
            let names = names[..names.len().min(NAMED_CARDS)].join(", ");
            format!("{}   # {names}{}", gap.line(), more.unwrap_or_default()).replace(char::is_control, " ")
        };
        self.gaps().into_iter().filter(|(gap, _)| is_wanted(gap)).map(line).collect()
    }

    /// For the end of a new spec: its `[statuses]` and `[phrases]`, as comments to fill in.
    pub fn stubs(&self) -> String {
        let stub = |(table, advice, is_wanted): &Section| {
            let lines = String::from_iter(self.lines(is_wanted).iter().map(|line| format!("# {line}\n")));
            (!lines.is_empty() && *table != "cards").then(|| format!("\n# {advice}\n[{table}]\n{lines}"))
        };
        SECTIONS.iter().filter_map(stub).collect()
    }

    /// What to do about them, a line at a time, with at most so many for each section. There is nothing if all were read.
    pub fn advice(&self, most: usize) -> Vec<String> {
        let waiting =
            self.cards.values().filter(|(.., gaps)| gaps.iter().all(|gap| matches!(gap, Gap::Status(_)))).count();
        let (unread, all) = (self.cards.len(), self.with_text);
        let head = format!(
            "{unread} of {all} cards are not wholly read, and stay out of the game. {waiting} of them lack only a status."
        );
        let section = |(table, advice, is_wanted): &Section| {
            let lines = self.lines(is_wanted);
            let more =
                (lines.len() > most).then(|| format!("and {} more, which `ashlab validate` lists", lines.len() - most));
            let head = (!lines.is_empty()).then(|| format!("[{table}]: {advice}"));
            head.into_iter().chain(lines.into_iter().take(most).chain(more).map(|line| format!("  {line}")))
        };
        (unread > 0).then_some(head).into_iter().chain(SECTIONS.iter().flat_map(section)).collect()
    }
}

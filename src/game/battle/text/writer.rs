//! A rule in words, by the first phrase whose keys are the rule's. What no phrase says is told by its keys.

use std::collections::HashMap;

use super::grammar::{Grammar, Phrase, STEP_KINDS};
use super::pattern::Part;
use super::template::{fill_text, pieces, whole_slot};
use super::unpack::list;
use crate::expr::Value;
use crate::source::{Data, Node};

/// Phrases that are tried for one step, after which it is told by its keys.
const PATIENCE: u32 = 200_000;

/// How far the words may stray from plain language.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Licence {
    /// An amount before a noun is a number, and no clause.
    Fluent,
    Plain,
    /// A formula that has no words stands in backticks, which can be read back.
    Formulas,
    Keys,
}

/// A slot's name, what it stands for, and that in words.
type Bound<'a> = Vec<(&'a str, Node, String)>;

struct Writer<'a> {
    grammar: &'a Grammar,
    constant: &'a dyn Fn(&str) -> Option<Node>,
    is_chinese: bool,
    licence: Licence,
    /// What is being said already, which a phrase of one slot would ask for again.
    open: Vec<(&'a str, Node)>,
    /// The outermost of those that has been asked for again. What is said inside it holds only there.
    circled: usize,
    /// By kind and value. Many phrases try the same part of a rule.
    known: HashMap<(&'a str, String), Option<String>>,
    tries: u32,
}

/// The slots that a form writes out, each with its kind.
type Slots<'a> = [(&'a str, &'a str)];

fn plain_text(node: &Node) -> Option<String> {
    match &node.data {
        Data::Text(text) => Some(Vec::from_iter(text.split_whitespace()).join(" ")),
        _ => node.number().map(|number| number.to_plain()),
    }
}

fn is_balanced(text: &str) -> bool {
    text.chars()
        .try_fold(0_usize, |depth, mark| (depth + usize::from(mark == '(')).checked_sub(usize::from(mark == ')')))
        == Some(0)
}

fn is_a_lone_slot(node: &Node) -> bool {
    let mut children = node.children();
    match (children.next(), children.next()) {
        (Some(only), None) => is_a_lone_slot(only),
        _ => whole_slot(node).is_some(),
    }
}

fn by_keys(node: &Node) -> String {
    let entry = |(key, value): (&str, &Node)| match value.children().next() {
        _ if value.data == Data::Bool(true) => key.replace('_', " "),
        Some(_) => format!("{} ({})", key.replace('_', " "), by_keys(value)),
        None => format!("{} {}", key.replace('_', " "), by_keys(value)),
    };
    match &node.data {
        Data::Table(_) => Vec::from_iter(node.entries().map(entry)).join(", "),
        Data::List(items) => Vec::from_iter(items.iter().map(by_keys)).join("; "),
        _ => plain_text(node).unwrap_or_else(|| Value::of_node(node).to_string()),
    }
}

fn with_first(text: &str, change: impl Fn(char) -> String) -> String {
    text.chars().next().map_or_else(String::new, |first| change(first) + &text[first.len_utf8()..])
}

impl<'a> Writer<'a> {
    fn say(&mut self, kind: &'a str, value: &Node) -> Option<String> {
        let is_steps = STEP_KINDS.contains(&kind);
        let value =
            &if is_steps && value.list().is_none() { list(vec![value.clone()], &value.place) } else { value.clone() };
        if let Some(names) = self.grammar.names.get(kind) {
            return names.shown.get(value.text()?).cloned();
        }
        if let Some(number) = value.number().filter(|_| kind == "n") {
            return (number.to_f64() >= 0.0).then(|| number.to_plain());
        }
        if let Some(depth) = self.open.iter().position(|open| open.0 == kind && open.1 == *value) {
            self.circled = self.circled.min(depth);
            return None;
        }
        let key = (kind, value.to_json().to_string());
        if let Some(said) = self.known.get(&key) {
            return said.clone();
        }
        let outer = std::mem::replace(&mut self.circled, usize::MAX);
        let said = self.say_afresh(kind, value);
        if self.circled >= self.open.len() {
            self.known.insert(key, said.clone());
        }
        self.circled = self.circled.min(outer);
        said
    }

    fn say_afresh(&mut self, kind: &'a str, value: &Node) -> Option<String> {
        self.open.push((kind, value.clone()));
        // One card's own word for plain damage is not to speak for every other card.
        let (phrases, is_synonym) =
            (self.grammar.phrases(kind), |it: &Phrase| !it.is_built_in && is_a_lone_slot(&it.template));
        let mut phrases = phrases.iter().filter(|it| !is_synonym(it)).chain(phrases.iter().filter(|it| is_synonym(it)));
        let said = phrases.find_map(|phrase| self.say_by(phrase, value));
        self.open.pop();
        let is_roll = |text: &&str| text.contains('d') && text.chars().all(|mark| mark.is_ascii_digit() || mark == 'd');
        said.or_else(|| match (kind, value.list()) {
            ("n", _) if let Some(roll) = value.text().filter(is_roll) => Some(roll.into()),
            ("n" | "if", _) if self.licence >= Licence::Formulas => Some(format!("`{}`", plain_text(value)?)),
            ("effect", Some([step])) if self.licence == Licence::Keys && step.get("do").is_none() => {
                Some(format!("[{}]", by_keys(step)))
            }
            _ => None,
        })
    }

    fn say_by(&mut self, phrase: &'a Phrase, value: &Node) -> Option<String> {
        self.tries += 1;
        (self.tries < PATIENCE && phrase.applies(self.constant)).then_some(())?;
        let form = phrase.pattern.spoken(self.is_chinese)?;
        let mut own_words = form.iter().flat_map(|part| if let Part::Text(_, words) = part { &words[..] } else { &[] });
        own_words.all(|word| phrase.can_have(word, self.constant)).then_some(())?;
        let slots = Vec::from_iter(
            form.iter()
                .filter_map(|part| if let Part::Slot(name, kind) = part { Some((&**name, &**kind)) } else { None }),
        );
        let mut bound = Vec::new();
        self.fits(&phrase.template, value, &slots, &mut bound).then_some(())?;
        let mut words = String::new();
        for (nth, part) in form.iter().enumerate() {
            match part {
                Part::Text(text, _) => words += text,
                Part::Slot(name, kind) => {
                    let said = bound.iter().find(|slot| slot.0 == name).map(|slot| slot.2.clone());
                    let said = said.or_else(|| self.say(kind, &Node::new(Data::Bool(true), &value.place)))?;
                    let is_before_a_noun = form.get(nth + 1).is_some_and(|next| match next {
                        Part::Text(text, _) => {
                            !text.starts_with(['的', ',', '，', '加', '减'])
                                && !["plus", "minus", "is", "if", "divided"]
                                    .contains(&text.split_whitespace().next().unwrap_or_default())
                        }
                        _ => true,
                    });
                    let is_wordy = said.contains(char::is_alphabetic)
                        && said.chars().count() > 1
                        && !said.starts_with(['d'])
                        && !said.contains(char::is_numeric)
                        || said.contains('(');
                    if self.licence == Licence::Fluent && kind == "n" && is_before_a_noun && is_wordy {
                        return None;
                    }
                    let is_clause = STEP_KINDS.contains(&&**kind) || kind == "trigger";
                    words += &if is_clause { with_first(&said, |first| first.to_lowercase().collect()) } else { said };
                }
                // The words round it settle it.
                Part::Plural => words.push('~'),
                Part::Choice(_) => {}
            }
        }
        Some(words)
    }

    fn bind(&mut self, name: &str, value: &Node, slots: &Slots<'a>, bound: &mut Bound<'a>) -> bool {
        let Some(&(name, kind)) = slots.iter().find(|slot| slot.0 == name) else {
            return (self.constant)(name).as_ref() == Some(value);
        };
        if let Some((_, known, _)) = bound.iter().find(|slot| slot.0 == name) {
            return known == value;
        }
        self.say(kind, value).map(|said| bound.push((name, value.clone(), said))).is_some()
    }

    fn fits(&mut self, template: &Node, value: &Node, slots: &Slots<'a>, bound: &mut Bound<'a>) -> bool {
        match (&template.data, &value.data) {
            _ if let Some(name) = whole_slot(template) => self.bind(name, value, slots, bound),
            (Data::Text(text), _) => {
                plain_text(value).is_some_and(|own| self.text_fits(text, &own, value, slots, bound))
            }
            (Data::List(patterns), Data::List(items)) => self.list_fits(patterns, items, value, slots, bound),
            (Data::Table(_), Data::Table(_)) => {
                let is_named = |key: &str| key == "like" || key.contains('{') || value.get(key).is_some();
                let has_as_many = template.get("like").is_some() || template.keys().count() == value.keys().count();
                if !has_as_many || !template.keys().all(is_named) {
                    return false;
                }
                let mut rest = value.clone();
                template.entries().filter(|(key, _)| *key != "like").all(|(key, pattern)| {
                    let own =
                        if key.contains('{') { rest.keys().next() } else { Some(key) }.unwrap_or_default().to_owned();
                    rest.remove(&own).is_some_and(|it| {
                        self.text_fits(key, &own, value, slots, bound) && self.fits(pattern, &it, slots, bound)
                    })
                }) && template.get("like").is_none_or(|like| self.fits(like, &rest, slots, bound))
            }
            _ => template == value,
        }
    }

    /// A slot takes one step or more.
    fn list_fits(
        &mut self,
        patterns: &[Node],
        items: &[Node],
        whole: &Node,
        slots: &Slots<'a>,
        bound: &mut Bound<'a>,
    ) -> bool {
        let Some((first, later)) = patterns.split_first() else { return items.is_empty() };
        let (known, is_slot) = (bound.len(), whole_slot(first).is_some());
        let lengths = if !is_slot {
            1..=1
        } else if later.is_empty() {
            items.len()..=items.len()
        } else {
            1..=items.len().saturating_sub(1)
        };
        lengths.filter(|length| *length <= items.len()).any(|length| {
            bound.truncate(known);
            let taken = if is_slot { list(items[..length].to_vec(), &whole.place) } else { items[0].clone() };
            self.fits(first, &taken, slots, bound) && self.list_fits(later, &items[length..], whole, slots, bound)
        })
    }

    /// Filling the slots in again has to give the same formula, or one of them has taken half of a sum.
    fn text_fits(&mut self, template: &str, own: &str, whole: &Node, slots: &Slots<'a>, bound: &mut Bound<'a>) -> bool {
        self.pieces_fit(&pieces(template), own, whole, slots, bound) && {
            let slot = |name: &str| {
                bound.iter().find(|slot| slot.0 == name).map(|slot| slot.1.clone()).or_else(|| (self.constant)(name))
            };
            fill_text(template, &slot).as_deref() == Some(own)
        }
    }

    fn pieces_fit(
        &mut self,
        pieces: &[(&str, Option<&str>)],
        own: &str,
        whole: &Node,
        slots: &Slots<'a>,
        bound: &mut Bound<'a>,
    ) -> bool {
        let (Some(rest), known) = (own.strip_prefix(pieces[0].0), bound.len()) else { return false };
        let Some(name) = pieces[0].1 else { return rest.is_empty() };
        let mut ends =
            (1..=rest.len()).rev().filter(|end| rest.get(*end..).is_some_and(|after| after.starts_with(pieces[1].0)));
        ends.any(|end| {
            bound.truncate(known);
            let (part, after) = rest.split_at(end);
            let inner = part.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|inner| is_balanced(inner));
            let part = inner.unwrap_or(part);
            let value = Node::new(part.parse().map_or_else(|_| Data::Text(part.into()), Data::Int), &whole.place);
            let fits = is_balanced(part)
                && self.pieces_fit(&pieces[1..], after, whole, slots, bound)
                && self.bind(name, &value, slots, bound);
            // Words need the brackets as much as the formula does.
            let is_sum = |said: &String| {
                inner.is_some()
                    && slots.contains(&(name, "n"))
                    && !said.starts_with(['`', '('])
                    && said.contains(|mark: char| !mark.is_ascii_digit())
            };
            let slot = bound.iter_mut().find(|slot| fits && slot.0 == name && is_sum(&slot.2));
            slot.into_iter().for_each(|slot| slot.2 = format!("({})", slot.2));
            fits
        })
    }
}

/// Settles each `~` and each "a", and ends the sentence.
fn polished(words: &str, is_chinese: bool) -> String {
    if is_chinese {
        return words.replace('~', "") + "。";
    }
    let (words, mut text, mut is_one) = (Vec::from_iter(words.split_whitespace()), String::new(), false);
    for (nth, &word) in words.iter().enumerate() {
        is_one = matches!(word, "a" | "1")
            || is_one && !matches!(word, "all" | "any" | "your") && word.parse::<u64>().is_err();
        let is_before_a_vowel =
            words.get(nth + 1).is_some_and(|next| next.to_lowercase().starts_with(['a', 'e', 'i', 'o', 'u']));
        let is_attached = text.is_empty()
            || text.ends_with(['+', '(', '/', '-'])
            || word.starts_with([',', ':', ')', '%', '/'])
            || ["'s", "'t", "'"].contains(&word)
            || word == "-" && (text.ends_with("non") || text.ends_with(char::is_numeric));
        text += if is_attached { "" } else { " " };
        text += &if word == "a" && is_before_a_vowel {
            "an".into()
        } else {
            word.replace("s~", "s").replace('~', if is_one { "" } else { "s" })
        };
    }
    with_first(&text, |first| first.to_uppercase().collect()) + "."
}

pub fn sentence(grammar: &Grammar, constant: &dyn Fn(&str) -> Option<Node>, is_chinese: bool, step: &Node) -> String {
    let say = |licence| {
        let (open, known) = Default::default();
        Writer { grammar, constant, is_chinese, licence, open, circled: usize::MAX, known, tries: 0 }
            .say("sentence", step)
    };
    let said = [Licence::Fluent, Licence::Plain, Licence::Formulas, Licence::Keys].into_iter().find_map(say);
    polished(&said.unwrap_or_else(|| format!("[{}]", by_keys(step))), is_chinese)
}

//! The keys that the text of one card, status or move stands for.

use std::ops::Range;

use indexmap::IndexSet;

use super::doubts::{doubt_about, may_go_on_with_a_trigger};
use super::grammar::Grammar;
use super::pack::pack_entry;
use super::parts::parts_of;
use super::reader::{Reader, Reading, STRANGER};
use super::tokens::{Sentence, Token, sentences, shape_of, words_of};
use super::unpack::{GUARDS, Home, LOOPS, PASSIVES, RECEIVED, is_aimless, list, steps_of, table, words_in};
use super::unread::Gap;
use crate::game::battle::spec::order::usual_rank;
use crate::game::battle::spec::{COLLECTIONS, TARGET_WORDS};
use crate::source::{Data, Error, Errors, Node, Result};

/// A column of one of these that the text belies keeps its card from being read.
pub const CHECKED_NUMBERS: [&str; 5] = ["hits", "damage", "block", "heal", "draw"];

/// Whether a key of an entry says what it does, so that its text is only a label.
pub fn is_rule_key(key: &str, value: &Node) -> bool {
    let is_effect = usual_rank(key).is_some() && !matches!(value.data, Data::Bool(_) if key == "exhaust");
    is_effect
        || PASSIVES.contains(&key)
        || ["then", "else", "hits", "recipient", "arrive"].contains(&key)
        || GUARDS.contains(&key)
        || LOOPS.contains(&key)
}

/// The two numbers of `2 (1)`.
pub fn with_upgrade(text: &str) -> Option<[i64; 2]> {
    let (base, upgraded) = text.strip_suffix(')')?.split_once('(')?;
    Some([base.trim().parse().ok()?, upgraded.trim().parse().ok()?])
}

/// Its name under `n`, as a card's own are compared with it.
fn number_in_gap(name: &str) -> String {
    words_of(&if name.starts_with(char::is_numeric) { format!("v{name}") } else { name.into() }).concat()
}

/// A sheet may list all that a card deals, as 12 for "Deal 4 damage 3 times".
fn total_of(key: &str, rule: &Node) -> i64 {
    let whole = |action: &Node, key: &str| action.get(key)?.number()?.to_i64();
    let times = |action: &Node| whole(action, "hits").filter(|_| key == "damage").or(whole(action, "repeat"));
    let amounts = rule.with_descendants().filter_map(|it| whole(it, key)?.checked_mul(times(it).unwrap_or(1)));
    amounts.fold(0, i64::saturating_add)
}

/// One card, status or move.
pub struct Entry<'a> {
    pub grammar: &'a Grammar,
    pub id: &'a str,
    pub node: &'a Node,
    pub home: Home,
}

impl Entry<'_> {
    fn own(&self, key: &str) -> Option<&Node> {
        self.node.get(key).filter(|_| !self.is_a_field(key))
    }

    fn is_a_card(&self) -> bool {
        matches!(self.home, Home::Spell | Home::Permanent)
    }

    fn is_a_field(&self, key: &str) -> bool {
        self.is_a_card() && self.grammar.is_own_field(key)
    }

    fn has_keys(&self) -> bool {
        self.node.entries().any(|(key, value)| !self.is_a_field(key) && is_rule_key(key, value))
    }

    /// The texts that are its rule, each with its sentences.
    pub fn texts(&self) -> Result<Vec<(&Node, Vec<Sentence>)>> {
        let numbers = || self.node.get("n").into_iter().flat_map(Node::entries).chain(self.node.entries());
        let fill = |name: &str| {
            let wanted = number_in_gap(name);
            let mut named = numbers().filter(|(key, _)| words_of(key).concat() == wanted).map(|(_, number)| number);
            named.find(|number| number.number().is_some()).cloned()
        };
        let mut texts = Vec::from_iter(self.own("text").filter(|_| !self.has_keys()));
        let keywords = self.own("keywords").into_iter().flat_map(Node::with_descendants);
        texts.extend(keywords.filter(|keyword| keyword.text().is_some()));
        Errors::all(texts.into_iter().map(|text| Ok((text, sentences(text, fill)?))))
    }

    fn constant(&self, name: &str) -> Option<Node> {
        self.grammar.constant(name, self.id, self.node, self.home)
    }

    fn reading(&self, text: &Node, tokens: &[Token]) -> Option<Reading> {
        Reader::new(self.grammar, tokens, &text.place, &|name| self.constant(name)).reading()
    }

    /// Of "Deal 9 damage Take 2 damage". A trait is no sentence here, as it may end "Destroy an enemy Dragon".
    fn run_on_reading(&self, text: &Node, sentence: &Sentence) -> Option<Reading> {
        let (seams, tokens) = (sentence.seams(text.text()?), &sentence.tokens);
        let (mut whole, mut start) = (Reading::default(), 0);
        for end in seams.iter().copied().chain(seams.first().map(|_| tokens.len())) {
            let part = self.reading(text, &tokens[start..end]);
            if let Some(part) = part.filter(|it| it.steps.iter().all(|step| step.get("statuses").is_none())) {
                whole.extend(part);
                start = end;
            }
        }
        (start == tokens.len()).then_some(whole)
    }

    /// What a sentence that is not read lacks: as little of it as will do.
    fn gap_in(&self, text: &Node, sentence: &Sentence) -> Gap {
        let written = text.text().unwrap_or_default();
        if let Some(name) = sentence.open_gap(written) {
            return Gap::Other(format!("It has no number `n.{}` for the gap {{{name}}}.", number_in_gap(name)));
        }
        let (tokens, constant) = (&sentence.tokens[..], |name: &str| self.constant(name));
        let mut reader = Reader::new(self.grammar, tokens, &text.place, &constant);
        let parts = if reader.is_covered() { Vec::new() } else { parts_of(tokens) };
        let lacks_only = |(kind, part): &(&'static str, Range<usize>)| reader.lacks_only(kind, part.clone());
        let (kind, part) = parts.into_iter().find(lacks_only).unwrap_or(("effect", 0..tokens.len()));
        Gap::Phrase(kind, shape_of(&tokens[part], written))
    }

    /// Each sentence with its reading. One such as "Otherwise, draw a card" is read together with its neighbour.
    fn readings<'t>(&self, sentences: &'t [(&Node, Sentence)]) -> Vec<(&'t Node, &'t Sentence, Option<Reading>)> {
        let whole = |text, it: &Sentence| self.reading(text, &it.tokens).or_else(|| self.run_on_reading(text, it));
        let mut alone = sentences.iter().map(|(text, sentence)| (*text, sentence, whole(text, sentence))).peekable();
        let next = || {
            let (text, sentence, reading) = alone.next()?;
            let neighbour = alone.peek().filter(|(.., other)| reading.is_none() || other.is_none());
            let together = neighbour.and_then(|(_, other, _)| self.reading(text, &sentence.followed_by(other).tokens));
            alone.next_if(|_| together.is_some());
            Some((text, sentence, together.or(reading)))
        };
        std::iter::from_fn(next).collect()
    }

    /// The entry with its rule written in, or all that it lacks.
    pub fn read(&self, texts: &[(&Node, Vec<Sentence>)], is_upgraded: bool) -> Result<Node, Vec<Gap>> {
        let (mut whole, mut gaps) = (Reading::default(), IndexSet::new());
        let sentences = texts.iter().flat_map(|(text, all)| all.iter().map(|it| (*text, it.version(is_upgraded))));
        let sentences = Vec::from_iter(sentences);
        let readings = self.readings(&sentences);
        let runs_on = readings.windows(2).any(|pair| match pair {
            [(text, _, Some(first)), (same, _, Some(next))] => text == same && may_go_on_with_a_trigger(first, next),
            _ => false,
        });
        for (text, sentence, reading) in readings {
            // One that makes no sense alone, as "Deal 4 more damage" does not, may after the sentence before it.
            let fits = |more: &Vec<Node>| {
                [more.clone(), [&whole.steps[..], more].concat()]
                    .into_iter()
                    .any(|all| pack_entry(all, self.home, &text.place).is_some())
            };
            match reading.filter(|reading| !gaps.is_empty() || fits(&reading.steps)) {
                Some(reading) => whole.extend(reading),
                None => _ = gaps.insert(self.gap_in(text, sentence)),
            }
        }
        let Reading { mut steps, elements, .. } = whole;
        self.hold_if_unplayable(&mut steps);
        let strangers = steps.iter().flat_map(words_in).flat_map(|text| text.split(STRANGER).skip(1));
        let names = strangers.filter_map(|rest| rest.split(|mark: char| !mark.is_alphanumeric() && mark != '_').next());
        gaps.extend(names.map(|name| Gap::Status(name.into())));
        if !gaps.is_empty() {
            return Err(Vec::from_iter(gaps));
        }
        let is_blank = texts.iter().all(|(_, all)| all.is_empty()) && !self.has_keys();
        if is_blank && self.home == Home::Spell && self.node.get("unplayable").is_none() {
            return Err(vec![Gap::Other("Its text is blank. If it does nothing, write \"No effect\".".into())]);
        }
        let loose = "The sentence after its trigger could be part of it. Join the two with \"and\", or swap them.";
        if let Some(doubt) = runs_on.then_some(loose).or_else(|| doubt_about(&steps, self)) {
            return Err(vec![Gap::Other(doubt.into())]);
        }
        let apart = || "Each sentence is read, but together they could mean two things, or need two powers.".to_owned();
        let rule = pack_entry(steps, self.home, &self.node.place)
            .ok_or_else(apart)
            .and_then(|rule| self.with_rule(rule, is_upgraded));
        rule.map(|entry| self.with_tags(entry, elements)).map_err(|reason| vec![Gap::Other(reason)])
    }

    /// A card that is never played leaves no power behind, so its triggers work from the hand.
    fn hold_if_unplayable(&self, steps: &mut [Node]) {
        let is_stuck = |node: &Node| node.get("unplayable").is_some_and(|flag| flag.data == Data::Bool(true));
        if self.home == Home::Spell && (is_stuck(self.node) || steps.iter().any(is_stuck)) {
            let triggers = steps.iter_mut().filter(|step| step.get("when").is_some() && step.get("held").is_none());
            triggers.for_each(|step| step.insert("held", Node::new(Data::Bool(true), &self.node.place)));
        }
    }

    /// A rule can then ask whether a card's damage is fire.
    fn with_tags(&self, mut entry: Node, elements: Vec<Node>) -> Node {
        for element in elements.into_iter().filter(|_| self.is_a_card() && !self.is_a_field("tags")) {
            let mut tags = entry.get("tags").map_or_else(Vec::new, |tags| tags.as_many().to_vec());
            tags.extend(Some(element).filter(|element| !tags.contains(element)));
            entry.insert("tags", list(tags, &self.node.place));
        }
        entry
    }

    /// Its cost and its upgrade's, if they are written as `2 (1)`.
    pub fn costs(&self) -> Option<[Node; 2]> {
        let cost = self.node.get("cost")?;
        Some(with_upgrade(cost.text()?)?.map(|number| Node { data: Data::Int(number), ..cost.clone() }))
    }

    fn with_rule(&self, rule: Node, is_upgraded: bool) -> Result<Node, String> {
        let mut entry = self.node.clone();
        self.costs().into_iter().for_each(|costs| entry.insert("cost", costs[usize::from(is_upgraded)].clone()));
        if self.own("keywords").is_some() {
            entry.remove("keywords");
        }
        if let Some(key) = rule.keys().find(|key| self.is_a_field(key)) {
            return Err(format!("Its rule needs the key `{key}`, which is a field of your own."));
        }
        if self.has_keys() {
            let clash = rule
                .entries()
                .find(|(key, value)| entry.get(key).is_some_and(|own| own != *value && !COLLECTIONS.contains(key)));
            clash.map_or(Ok(()), |(key, _)| Err(format!("A keyword and a key both say `{key}`.")))?;
        } else {
            self.check_numbers(&rule)?;
            self.settle_target(&mut entry, &rule)?;
            // Its numbers are now in the rule, where a knob reaches them.
            if !words_in(&rule).any(|text| text.contains("n.")) {
                entry.remove("n");
            }
        }
        let rule = match entry.get("exhaust").zip(rule.get("exhaust")) {
            Some((own, other)) if own.data == Data::Bool(true) && own != other => table([("then", rule)], &entry.place),
            _ => rule,
        };
        let (place, key) = (entry.place.clone(), entry.key.clone());
        entry.overlay(&rule, &COLLECTIONS);
        Ok(Node { place, key, ..entry })
    }

    fn check_numbers(&self, rule: &Node) -> Result<(), String> {
        let is_belied = |key: &&str| {
            let Some(&Data::Int(listed @ 1..)) = self.node.at(["n", key]).map(|it| &it.data) else { return false };
            let mut amounts = rule.with_descendants().filter_map(|node| node.get(key));
            match *key {
                "hits" => listed > 1 && !words_in(rule).any(|word| ["hits", "repeat"].contains(&word)),
                _ if total_of(key, rule) == listed => false,
                _ => !amounts.any(|amount| amount.text().is_some() || amount.data == Data::Int(listed)),
            }
        };
        let belied = CHECKED_NUMBERS.into_iter().find(is_belied);
        belied.map_or(Ok(()), |key| Err(format!("Its text does not agree with its number for `{key}`.")))
    }

    /// A `target` beside the text is for what the text does not aim.
    fn settle_target(&self, entry: &mut Node, rule: &Node) -> Result<(), String> {
        let Some(target) = self.own("target") else { return Ok(()) };
        let (steps, word) = (steps_of(rule), target.text().unwrap_or_default());
        let is_own = ["selector", "own_zone"]
            .iter()
            .any(|kind| self.grammar.names.get(kind).is_some_and(|it| it.shown.contains_key(word)));
        let is_known = is_own || TARGET_WORDS.contains(&word) || target.table().is_some();
        // A sheet's target says whether a card is aimed. "Heal 5" on an ally is another matter.
        let is_spare = ["self", "chosen", "all", "random"].contains(&word)
            || steps.iter().any(|step| step.get("target").is_some());
        let has_recipient = steps.iter().any(|step| step.keys().any(|key| key == "gain" || RECEIVED.contains(&key)));
        match steps.iter().any(is_aimless) {
            true if word == "self" => Err("Its target is `self`, and its text is for an enemy.".into()),
            true if !is_known => {
                Err(format!("Its target `{word}` is unknown: say what it means under the sheet's `words.target`."))
            }
            true if word != "chosen" => Ok(()),
            false if has_recipient && !is_spare => {
                Err(format!("Its target is `{word}`, and its text does not say what that is for."))
            }
            _ => {
                entry.remove("target");
                Ok(())
            }
        }
    }

    /// A game cannot be played without one of its statuses or moves.
    pub fn read_or_refuse(&self) -> Result<Node> {
        let texts = self.texts()?;
        let Some((text, _)) = texts.first() else { return Ok(self.node.clone()) };
        self.read(&texts, false).map_err(|gaps| {
            let hint = match &gaps[0] {
                Gap::Phrase(..) => format!("write it in keys, or add this under [phrases]: {}", gaps[0].line()),
                Gap::Status(_) => format!("add this under [statuses]: {}", gaps[0].line()),
                Gap::Other(reason) => format!("write it in keys. {reason}"),
            };
            Error::at(&text.place, "this text is not wholly read", hint)
        })
    }
}

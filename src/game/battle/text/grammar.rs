//! The phrases of one spec: its own, the built-in ones, and the names of its cards, statuses and zones.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::pattern::Pattern;
use super::template::{fill, pieces, whole_slot, with_braces};
use super::tokens::words_of;
use super::unpack::{Home, PASSIVES, RECEIVED, list, steps_of, words_in};
use super::usual;
use crate::expr::{Formula, Value};
use crate::source::{Data, Error, Errors, File, Node, Problem, Result, parse_toml};

const BUILT_IN: &str = include_str!("../../../../templates/phrases.toml");

/// The kinds of phrase that give steps. The phrases of `[phrases]` itself are effects.
pub const STEP_KINDS: [&str; 8] = ["effect", "clause", "sentence", "do", "gains", "aura", "guard", "traits"];
const OTHER_KINDS: [&str; 36] = [
    "n",
    "times",
    "each",
    "if",
    "who",
    "whose",
    "trigger",
    "moment",
    "cards",
    "some",
    "sort",
    "own",
    "turns",
    "zone",
    "pile",
    "block",
    "hp",
    "energy",
    "harm",
    "element",
    "least",
    "most",
    "foe",
    "rival",
    "might",
    "rest",
    "now",
    "creature",
    "creatures",
    "stat",
    "limit",
    "arena",
    "arrival",
    "when",
    "much",
    "status",
];
/// The kinds that the spec's own names fill.
const NAME_KINDS: [&str; 12] = [
    "number", "card", "type", "species", "tag", "field", "counter", "own_zone", "selector", "keyword", "event", "enemy",
];
/// Any status; one that loses a stack each turn; one that is only there or not; one that costs a turn; a debuff; and any other.
pub const STATUS_KINDS: [&str; 6] = ["status", "fading", "trait", "stun", "debuff", "boon"];
/// What a phrase may name with no slot. One that names what the game lacks is not used.
const CONSTANTS: [&str; 20] = [
    "rivals",
    "no_rivals",
    "no_board",
    "debuffs",
    "board",
    "market",
    "supply",
    "trash",
    "price",
    "power",
    "this",
    "you",
    "victim",
    "body",
    "permanent",
    "x",
    "stacks",
    "own_damage",
    "own_block",
    "own_heal",
];

pub struct Phrase {
    pub pattern: Pattern,
    pub template: Node,
    /// A constant without which it is not used.
    pub needs: Option<String>,
    /// Formulas about what it has read, of which one has to hold.
    pub check: Option<Node>,
    pub is_built_in: bool,
    /// Whether its "you" is whoever holds the rule.
    is_about_its_holder: bool,
}

impl Phrase {
    pub fn applies(&self, constant: &dyn Fn(&str) -> Option<Node>) -> bool {
        self.needs.as_ref().is_none_or(|name| constant(name).is_some())
    }

    /// On a creature or an enemy's move "you" is a player, so a phrase about the holder itself cannot have that word.
    pub fn can_have(&self, word: &str, constant: &dyn Fn(&str) -> Option<Node>) -> bool {
        let is_its_holder = || constant("you").is_some() && constant("victim").is_none();
        !self.is_about_its_holder || !["you", "your", "yourself", "你"].contains(&word) || is_its_holder()
    }
}

type Phrases = HashMap<&'static str, Vec<Arc<Phrase>>>;

#[derive(Default)]
pub struct Names {
    /// By the words of a name or an id, with a space between each two.
    pub ids: HashMap<String, String>,
    /// By id, what people see.
    pub shown: HashMap<String, String>,
}

pub struct Grammar {
    phrases: Phrases,
    pub names: HashMap<&'static str, Names>,
    constants: HashMap<&'static str, Node>,
    /// Each says which cards a zone keeps.
    takes: Vec<Formula>,
    fields: Option<Node>,
    statuses: Option<Node>,
    cards: Option<Node>,
}

fn kind_named(name: &str) -> Option<&'static str> {
    STEP_KINDS.iter().chain(&OTHER_KINDS).find(|kind| **kind == name).copied()
}

fn slots_in(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let texts = node.text().into_iter().chain(node.keys());
    texts.flat_map(pieces).filter_map(move |(_, slot)| Some((slot?, node)))
}

fn is_about_its_holder(template: &Node) -> bool {
    let changes_its_holder = |step: &Node| {
        let is_received = |key: &str| RECEIVED.contains(&key) && step.get("recipient").is_none();
        step.keys().any(|key| key == "gain" || is_received(key) || PASSIVES[3..].contains(&key))
    };
    words_in(template).any(|word| ["self", "{you}"].contains(&word) || word.contains("self."))
        || template.as_many().iter().any(changes_its_holder)
}

fn phrase(kind: &str, written: &str, value: &Node, is_built_in: bool) -> Result<Phrase> {
    let is_kind = |name: &str| kind_named(name).is_some() || NAME_KINDS.contains(&name) || STATUS_KINDS.contains(&name);
    let pattern = Pattern::parse(written, is_kind).map_err(|problem| problem.at(value.key_place()))?;
    let mut template = value.clone();
    with_braces(&mut template, &Vec::from_iter(pattern.slots().filter(|slot| slot.1 == "n").map(|slot| slot.0)));
    for (name, node) in template.with_descendants().flat_map(slots_in) {
        if !CONSTANTS.contains(&name) && pattern.slots().all(|slot| slot.0 != name) {
            return Err(Problem::unknown("slot", name, pattern.slots().map(|slot| slot.0)).at(&node.place));
        }
    }
    let needs = template.remove("needs").and_then(|constant| whole_slot(&constant).map(String::from));
    let check = is_built_in.then(|| template.remove("check")).flatten();
    if STEP_KINDS.contains(&kind) {
        let is_action = |node: &Node| node.table().is_some() || whole_slot(node).is_some();
        if let Some(stranger) = template.as_many().iter().find(|node| !is_action(node)) {
            let hint = "write the keys of an action, as in `{ draw = \"n\" }`, or `{}` for a sentence that is no rule";
            return Err(Error::at(&stranger.place, format!("expected a table, found {}", stranger.describe()), hint));
        }
        template = list(steps_of(&template), &value.place);
    }
    let is_about_its_holder = is_built_in && is_about_its_holder(&template);
    Ok(Phrase { pattern, template, needs, check, is_built_in, is_about_its_holder })
}

fn read_phrases(table: Option<&Node>, is_built_in: bool) -> Result<Phrases> {
    let written = table.into_iter().flat_map(Node::entries).flat_map(|(key, value)| match kind_named(key) {
        Some(kind) => Vec::from_iter(value.entries().map(|(key, value)| (kind, key, value))),
        None => vec![("effect", key, value)],
    });
    let mut phrases = Phrases::new();
    for (kind, phrase) in
        Errors::all(written.map(|(kind, key, value)| Ok((kind, phrase(kind, key, value, is_built_in)?))))?
    {
        phrases.entry(kind).or_default().push(phrase.into());
    }
    Ok(phrases)
}

/// The phrases, and the statuses that some of them give.
fn built_in() -> Result<&'static (Phrases, Option<Node>)> {
    static ALL: LazyLock<Result<(Phrases, Option<Node>)>> = LazyLock::new(|| {
        let file = parse_toml(&File::new("phrases.toml", BUILT_IN))?;
        Ok((read_phrases(file.get("phrases"), true)?, file.get("statuses").cloned()))
    });
    ALL.as_ref().map_err(Error::clone)
}

/// Whether a status loses a stack each turn.
fn fades(id: &str, status: &Node) -> bool {
    status.get("decay").is_some() || status.at(["before", "turn_start", "gain", id]).is_some()
}

/// Whether a status is only there or not, so that a card can have it as a keyword.
fn is_a_trait(id: &str, status: &Node) -> bool {
    !fades(id, status) && !status.to_json().to_string().contains("stacks")
}

fn is_a_debuff(status: &Node) -> bool {
    status.get("debuff").is_some_and(|flag| flag.data == Data::Bool(true))
}

impl Grammar {
    pub fn of(spec: &Node) -> Result<Grammar> {
        let mut phrases = read_phrases(spec.get("phrases"), false)?;
        // No built-in phrase may take apart a sentence that is one of the spec's own effects.
        let own_effects = phrases.get("effect").cloned().unwrap_or_default();
        phrases.entry("sentence").or_default().extend(own_effects);
        built_in()?.0.iter().for_each(|(kind, all)| phrases.entry(kind).or_default().extend(all.iter().cloned()));
        let entries = |section: &str| spec.get(section).into_iter().flat_map(Node::entries);
        let takes = entries("zones").filter_map(|(_, zone)| Some(Formula(zone.get("takes")?.clone()))).collect();
        let (names, constants) = Default::default();
        let [fields, statuses, cards] = ["card_fields", "statuses", "cards"].map(|section| spec.get(section).cloned());
        let mut grammar = Grammar { phrases, names, constants, takes, fields, statuses, cards };
        grammar.add_names(spec);
        let first = |section: &str, test: &dyn Fn(&str, &Node) -> bool| {
            entries(section).find(|(id, it)| test(id, it)).map(|(id, _)| id)
        };
        let is_on_sale = |id: &str, zone: &Node| {
            zone.get("shared").is_some()
                && entries("abilities").any(|(_, it)| it.get("from").and_then(Node::text) == Some(id))
        };
        let constants = [
            // An enemy that is no player has no cards.
            ("rivals", spec.get("decks").or(spec.at(["rules", "seats"])).map(|_| "players")),
            ("board", first("zones", &|_, zone| zone.get("hp").is_some())),
            ("market", first("zones", &is_on_sale)),
            ("supply", first("zones", &|id, zone| is_on_sale(id, zone) && zone.get("stacked").is_some())),
            ("trash", first("zones", &|id, _| id == "trash").or(Some("gone"))),
            ("price", first("card_fields", &|id, _| id == "price")),
            ("power", first("numbers", &|id, _| ["attack", "power"].contains(&id))),
        ];
        grammar
            .constants
            .extend(constants.into_iter().filter_map(|(name, id)| Some((name, Node::new_text(id?, &spec.place)))));
        let debuffs = entries("statuses").filter(|(_, status)| is_a_debuff(status));
        let debuffs = Vec::from_iter(debuffs.map(|(id, _)| Node::new_text(id, &spec.place)));
        grammar.constants.extend((!debuffs.is_empty()).then(|| ("debuffs", list(debuffs, &spec.place))));
        Ok(grammar)
    }

    fn add_name(&mut self, kind: &'static str, id: &str, entry: Option<&Node>) {
        let (names, name) = (self.names.entry(kind).or_default(), entry.and_then(|entry| entry.get("name")?.text()));
        names.ids.insert(words_of(id).join(" "), id.into());
        names.ids.entry(words_of(name.unwrap_or(id)).join(" ")).or_insert_with(|| id.into());
        names.shown.insert(id.into(), name.map_or_else(|| id.replace('_', " "), String::from));
    }

    fn add_names(&mut self, spec: &Node) {
        let entries = |section: &str| spec.get(section).into_iter().flat_map(Node::entries);
        let sections = [
            ("statuses", "status"),
            ("numbers", "status"),
            ("numbers", "number"),
            ("numbers", "boon"),
            ("cards", "card"),
            ("zones", "own_zone"),
            ("selectors", "selector"),
            ("keywords", "keyword"),
            ("enemies", "enemy"),
        ];
        for (section, kind) in sections {
            entries(section).for_each(|(id, entry)| self.add_name(kind, id, Some(entry)));
        }
        self.add_name("number", "max_hp", None);
        entries("card_fields").for_each(|(id, _)| self.add_name("field", id, None));
        for (id, status) in entries("statuses") {
            let side = if is_a_debuff(status) { "debuff" } else { "boon" };
            let (fades, stuns) = (fades(id, status), status.at(["before", "turn_start", "cancel"]).is_some());
            let kinds = [("fading", fades), ("trait", is_a_trait(id, status)), ("stun", fades && stuns), (side, true)];
            kinds.into_iter().filter(|kind| kind.1).for_each(|(kind, _)| self.add_name(kind, id, Some(status)));
        }
        let texts = |node: Option<&Node>| {
            Vec::from_iter(node.into_iter().flat_map(Node::as_many).filter_map(Node::text).map(String::from))
        };
        // A formula could not quote these.
        let is_plain = |word: &&String| !word.contains(['\'', '\\']);
        for (_, card) in entries("cards") {
            texts(card.get("type")).iter().filter(is_plain).for_each(|word| self.add_name("type", word, None));
            texts(card.get("tags")).iter().for_each(|word| self.add_name("tag", word, None));
            let counters = card.with_descendants().filter_map(|action| action.get("count")).flat_map(Node::keys);
            counters.for_each(|word| self.add_name("counter", word, None));
        }
        texts(spec.get("words")).iter().filter(is_plain).for_each(|word| self.add_name("type", word, None));
        if let Some(Names { ids: types, .. }) = self.names.get_mut("type") {
            for (english, chinese) in usual::TYPES {
                let id = types.get(english).cloned();
                id.into_iter().for_each(|id| _ = types.entry(words_of(chinese).join(" ")).or_insert(id));
            }
        }
        self.species().into_iter().for_each(|word| self.add_name("species", &word, None));
        texts(spec.get("events")).iter().for_each(|word| self.add_name("event", word, None));
    }

    /// The type that every creature has and no other card, which is then the game's word for one.
    fn species(&self) -> Option<String> {
        let cards = || self.cards.iter().flat_map(Node::children);
        let is_a_creature = |card: &Node| self.home_of(card) == Home::Permanent;
        let word = cards().find(|card| is_a_creature(card))?.get("type")?;
        cards()
            .all(|card| is_a_creature(card) == (card.get("type") == Some(word)))
            .then(|| word.text())?
            .map(Into::into)
    }

    pub fn phrases(&self, kind: &str) -> &[Arc<Phrase>] {
        self.phrases.get(kind).map_or(&[], |phrases| phrases)
    }

    /// Adds each built-in status that a spec's rules give, unless it has one of that id.
    pub fn supply_statuses(&self, spec: &mut Node) -> Result<()> {
        for (id, status) in built_in()?.1.iter().flat_map(Node::entries) {
            let is_needed = spec.at(["statuses", id]).is_none() && words_in(spec).any(|word| word == id);
            let status = is_needed.then(|| fill(status, &|name| self.constants.get(name).cloned())).flatten();
            status.into_iter().for_each(|status| spec.insert_under("statuses", id, status));
        }
        Ok(())
    }

    /// Whether a status has no rule, and is only counted.
    pub fn is_a_tally(&self, id: &str) -> bool {
        self.statuses.as_ref().and_then(|all| all.get(id)).is_some_and(|status| status.keys().all(|key| key == "name"))
    }

    /// Whether the game has what a constant names.
    pub fn has(&self, constant: &str) -> bool {
        self.constants.contains_key(constant)
    }

    pub fn is_own_field(&self, key: &str) -> bool {
        self.fields.as_ref().is_some_and(|fields| fields.get(key).is_some())
    }

    /// Whether a formula holds of what is printed on a card.
    fn holds(&self, formula: &Formula, card: Option<&Node>) -> bool {
        let printed = |name: &str| match (name.strip_prefix("card.")?, card?) {
            (tag, card) if let Some(tag) = tag.strip_prefix("tag.") => {
                Some(card.get("tags").into_iter().flat_map(Node::as_many).any(|own| own.text() == Some(tag)).into())
            }
            (field, card) => Some(
                card.get(field).or(self.fields.as_ref().and_then(|it| it.get(field))).map_or("".into(), Value::of_node),
            ),
        };
        let value = || {
            let row: Vec<(String, Value)> =
                formula.names().into_iter().map(|it| Some((it.clone(), printed(&it)?))).collect::<Option<_>>()?;
            let types =
                row.iter().map(|(name, value)| Some((name.clone(), value.ty()?))).collect::<Option<Vec<_>>>()?;
            formula.check_row(&types).and_then(|checked| checked.on_row(|nth| row[nth].1.clone())).ok()
        };
        value() == Some(true.into())
    }

    /// A phrase's `check`, with its slots filled in and the card that it names.
    pub fn passes(&self, check: &Node, card: Option<Node>) -> bool {
        let card = card.and_then(|id| self.cards.as_ref()?.get(id.text()?));
        check.as_many().iter().any(|formula| self.holds(&Formula(formula.clone()), card))
    }

    pub fn home_of(&self, card: &Node) -> Home {
        if self.takes.iter().any(|formula| self.holds(formula, Some(card))) { Home::Permanent } else { Home::Spell }
    }

    /// What a name with no slot stands for, on an entry with this id.
    pub fn constant(&self, name: &str, id: &str, entry: &Node, home: Home) -> Option<Node> {
        let word = |word: &str, holds: bool| holds.then(|| Node::new_text(word, &entry.place));
        match name {
            "this" => word(id, matches!(home, Home::Spell | Home::Permanent)),
            // On a creature, "you" is its owner, and not the one who hears its triggers.
            "you" => word("self", home != Home::Permanent),
            "victim" => word("chosen", home == Home::Move),
            // Nothing hurts or heals a spell, so "when this dies" is not about its player.
            "body" => word("self", home != Home::Spell),
            "permanent" => word("self", home == Home::Permanent),
            "x" => word("x", entry.get("cost").and_then(Node::text).is_some_and(|cost| cost.eq_ignore_ascii_case("x"))),
            "stacks" => word("stacks", home == Home::Status),
            _ if let Some(key) = name.strip_prefix("own_") => {
                entry.at(["n", key]).filter(|it| it.data != Data::Int(0)).cloned()
            }
            _ if let Some(lacked) = name.strip_prefix("no_") => word(name, !self.has(lacked)),
            _ => self.constants.get(name).cloned(),
        }
    }
}

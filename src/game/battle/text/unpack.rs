//! A rule's keys as *steps*: a list in which each does one thing, and names its own target.
//!
//! A guard holds its steps under `do`, as in `{ if = "...", do = [...] }`. A trigger is `{ when = { event = "..." }, do = [...] }`.
//! What lasts has `until` if it ends, and `held` if it works from the hand. A pick's own `do` is `for_each`.

use crate::game::battle::spec::tree::picking_keys;
use crate::source::{Data, Node, Place};

/// They hold for an action and its `then`.
pub const GUARDS: [&str; 4] = ["let", "if", "chance", "emit"];
/// They hold for its effects alone.
pub const LOOPS: [&str; 2] = ["repeat", "while"];
/// Each entry of these is a step.
pub const LISTED: [&str; 7] = ["apply", "gain", "set", "count", "use", "spawn", "statuses"];
pub const AIMED: [&str; 4] = ["damage", "plain_damage", "apply", "use"];
/// They go to the target only with `recipient`.
pub const RECEIVED: [&str; 8] = ["lose_hp", "heal", "block", "set", "remove", "intent", "rethink", "flee"];
/// They can bring a card or a unit that was not there.
pub const NEWCOMERS: [&str; 5] = ["create", "spawn", "move", "generate", "copy"];
pub const PASSIVES: [&str; 7] =
    ["on", "before", "modify", "damage_dealt", "damage_taken", "block_gained", "keep_block"];
const SCOPES: [&str; 4] = ["whose", "by", "while_in", "heard"];
/// How a step says when it ends, and how a power does.
pub const ENDS: [(&str, &str); 4] =
    [("until", "ends"), ("until_if", "ends_if"), ("lasts", "lasts"), ("waits", "waits")];
/// As `held`: the trigger is about the card itself.
pub const THIS: &str = "this";
/// The target of an earlier step.
pub const SAME: &str = "same";

/// What a rule belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// A card that is played and put away.
    Spell,
    /// One that stays on the table.
    Permanent,
    Status,
    Move,
}

pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, place: &Place) -> Node {
    Node::new_table(entries.into_iter().map(|(key, value)| (key.into(), value)).collect(), place)
}

pub fn list(items: Vec<Node>, place: &Place) -> Node {
    Node::new(Data::List(items.into()), place)
}

fn only(node: &Node, keys: &[&str]) -> Node {
    table(node.entries().filter(|(key, _)| keys.contains(key)).map(|(key, value)| (key, value.clone())), &node.place)
}

/// Some steps, and all that is under them.
pub fn parts(steps: &[Node]) -> impl Iterator<Item = &Node> {
    steps.iter().flat_map(Node::with_descendants)
}

/// Each text and each key, at any depth.
pub fn words_in(rule: &Node) -> impl Iterator<Item = &str> {
    rule.with_descendants().flat_map(|node| node.text().into_iter().chain(node.keys()))
}

pub fn reads_target(node: &Node) -> bool {
    node.text().is_some_and(|text| text.contains("target."))
}

/// Whether a step or an action needs a target, and names none.
pub fn is_aimless(step: &Node) -> bool {
    let needs_one = |(key, value): (&str, &Node)| match key {
        "do" | "else" | "then" => value.as_many().iter().any(is_aimless),
        "choose" => value.children().flat_map(Node::as_many).any(is_aimless),
        "each_foe" | "for_each" | "modify" => false,
        _ if picking_keys().any(|known| known == key) => value.get("from").unwrap_or(value).text() == Some("target"),
        _ => AIMED.contains(&key) || key == "recipient" || reads_target(value) || value.children().any(reads_target),
    };
    step.get("target").is_none() && step.get("when").is_none() && step.entries().any(needs_one)
}

/// On a card, such a trigger hears only of that very card.
pub fn is_about_a_card(step: &Node) -> bool {
    let event = step.at(["when", "event"]).and_then(Node::text);
    event.is_some_and(|event| event.starts_with("card_")) && step.at(["when", "whose"]).is_none()
}

/// Whether two steps that both name a target mean the same units.
pub fn is_crowd(target: &Node) -> bool {
    matches!(target.text(), Some("all" | "allies" | "self")) || target.get("pick").and_then(Node::text) == Some("all")
}

/// Whether a target is one that the player picks from the table.
pub fn is_picked(target: &Node) -> bool {
    target.get("from").is_some() && target.get("pick").is_none()
}

/// Whether a trigger's target can be a unit of its holder's own side.
pub fn is_about_a_friend(when: &Node) -> bool {
    matches!(when.get("whose").and_then(Node::text), Some("allies" | "other_allies" | "anyone"))
}

/// Whether a trigger's event happens to a unit, and is no card's or moment's.
pub fn is_about_a_unit(when: &Node) -> bool {
    let event = when.get("event").and_then(Node::text).unwrap_or_default();
    !["card_", "turn_", "round_", "fight_"].iter().any(|start| event.starts_with(start))
}

fn effect_steps(action: &Node, key: &str, value: &Node) -> Vec<Node> {
    let (place, nested) = (&value.place, |inner: &Node| list(steps_of(inner), &inner.place));
    let step = |value: Node| {
        let mut step = table([(key, value)], place);
        let company = [
            ("hits", key == "damage"),
            ("arrive", key == "create" || key == "spawn"),
            ("recipient", RECEIVED.contains(&key)),
        ];
        step.overlay(&only(action, &Vec::from_iter(company.iter().filter(|it| it.1).map(|it| it.0))), &[]);
        step
    };
    let each_entry = |node: &Node| Vec::from_iter(node.entries().map(|(name, it)| table([(name, it.clone())], place)));
    match key {
        "do" => steps_of(value),
        "each_foe" | "later" => vec![step(nested(value))],
        "create" => value
            .entries()
            .flat_map(|(zone, cards)| each_entry(cards).into_iter().map(move |card| step(table([(zone, card)], place))))
            .collect(),
        "choose" if value.get("count").is_none() => vec![step(list(value.children().map(nested).collect(), place))],
        _ if LISTED.contains(&key) && value.table().is_some() => each_entry(value).into_iter().map(step).collect(),
        _ if picking_keys().any(|known| known == key) && value.get("do").is_some() => {
            let mut selector = value.clone();
            let body = selector.remove("do").map(|body| nested(&body));
            vec![table([(key, selector)].into_iter().chain(body.map(|body| ("for_each", body))), place)]
        }
        _ => vec![step(value.clone())],
    }
}

/// `keys` of an action, round some steps. With none of them it is those steps.
fn wrapped(action: &Node, keys: &[&str], steps: Vec<Node>) -> Vec<Node> {
    let mut wrapper = only(action, keys);
    if wrapper.keys().next().is_none() {
        return steps;
    }
    wrapper.insert("do", list(steps, &action.place));
    vec![wrapper]
}

/// The first step that needs a target gets it, and the others keep to that one.
fn aim(steps: &mut [Node], target: &Node, has_aimed: &mut bool) {
    for step in steps.iter_mut().filter(|step| is_aimless(step)) {
        let is_again = std::mem::replace(has_aimed, true) && !is_crowd(target);
        step.insert("target", if is_again { Node::new_text(SAME, &target.place) } else { target.clone() });
    }
}

/// A text where an action should be is a slot, and stays as it is.
pub fn steps_of(action: &Node) -> Vec<Node> {
    if action.table().is_none() {
        return action.list().map_or_else(|| vec![action.clone()], |items| items.iter().flat_map(steps_of).collect());
    }
    if ["when", "like", "for_each", "until"].iter().any(|key| action.get(key).is_some()) {
        let mut step = action.clone();
        for key in ["do", "for_each"] {
            action.get(key).into_iter().for_each(|body| step.insert(key, list(steps_of(body), &body.place)));
        }
        return vec![step];
    }
    let is_effect = |key: &&str| {
        ![&GUARDS[..], &LOOPS, &["target", "recipient", "hits", "arrive", "then", "else"]].concat().contains(key)
    };
    let effects = action.entries().filter(|(key, _)| is_effect(key));
    let mut effects = Vec::from_iter(effects.flat_map(|(key, value)| effect_steps(action, key, value)));
    let mut later = action.get("then").map(steps_of).unwrap_or_default();
    // A guard that asks of each target, or that has an `else`, needs the target itself.
    let is_sifted = action.get("if").is_some_and(reads_target) || action.get("else").is_some();
    if let Some(target) = action.get("target").filter(|_| !is_sifted) {
        let has_aimed = &mut false;
        [&mut effects, &mut later].into_iter().for_each(|steps| aim(steps, target, has_aimed));
    }
    let mut steps = wrapped(action, &GUARDS, [wrapped(action, &LOOPS, effects), later].concat());
    if let Some(wrapper) = steps.first_mut() {
        action.get("else").into_iter().for_each(|other| wrapper.insert("else", list(steps_of(other), &other.place)));
        wrapper.overlay(&only(action, if is_sifted { &["target"] } else { &[] }), &[]);
        wrapper.overlay(&only(action, if action.get("emit").is_some() { &["recipient"] } else { &[] }), &[]);
    }
    steps
}

fn trigger_step(key: &str, event: &str, trigger: &Node) -> Node {
    let (place, mut action) = (&trigger.place, trigger.clone());
    let mut when = table([("event", Node::new_text(event, place))], place);
    let is_filter = trigger.get("else").is_none() && !trigger.get("if").is_some_and(reads_target);
    for scope in SCOPES.into_iter().chain(is_filter.then_some("if")) {
        action.remove(scope).into_iter().for_each(|value| when.insert(scope, value));
    }
    if key == "before" {
        when.insert(key, Node::new(Data::Bool(true), place));
    }
    let mut steps = steps_of(&action);
    if is_about_a_friend(&when) && is_about_a_unit(&when) {
        let aimless = steps.iter_mut().filter(|step| is_aimless(step) && step.get("do").is_none());
        aimless.for_each(|step| step.insert("target", Node::new_text(SAME, place)));
    }
    table([("when", when), ("do", list(steps, place))], place)
}

/// A modifier reaches all that its `of` selects, as a target does only when it says so.
fn reaching_all(mut modifier: Node) -> Node {
    if let Some(of) = modifier.get_mut("of").filter(|of| is_picked(of)) {
        of.insert("pick", Node::new_text("all", &of.place));
    }
    modifier
}

fn passive_steps(key: &str, value: &Node) -> Vec<Node> {
    let step = |value: Node| table([(key, reaching_all(value.clone()))], &value.place);
    let each_addition = |modifier: &Node| match modifier.get("add").filter(|add| add.keys().count() > 1) {
        None => vec![step(modifier.clone())],
        Some(add) => Vec::from_iter(add.keys().map(|name| {
            let mut one = modifier.clone();
            one.insert("add", only(add, &[name]));
            step(one)
        })),
    };
    match key {
        "on" | "before" => value.entries().map(|(event, trigger)| trigger_step(key, event, trigger)).collect(),
        "modify" => value.as_many().iter().flat_map(each_addition).collect(),
        _ => vec![step(value.clone())],
    }
}

/// `rule` has only the keys of an entry that say what it does. `is_flag` holds for those that are true of it as a whole.
pub fn steps_of_entry(rule: &Node, home: Home, is_flag: impl Fn(&str, &Node) -> bool) -> Vec<Node> {
    let (mut action, mut passives, mut flags) = (rule.clone(), Vec::new(), Vec::new());
    for (key, value) in rule.entries() {
        match key {
            "lasting"
                if home == Home::Spell
                    && value.keys().all(|key| PASSIVES.contains(&key) || ENDS.iter().any(|(_, own)| *own == key)) =>
            {
                let ends = ENDS.map(|(step, own)| Some((step, value.get(own)?.clone())));
                for mut step in value
                    .entries()
                    .filter(|(key, _)| PASSIVES.contains(key))
                    .flat_map(|(key, it)| passive_steps(key, it))
                {
                    ends.iter().flatten().for_each(|(key, end)| step.insert(key, end.clone()));
                    passives.push(step);
                }
            }
            _ if PASSIVES.contains(&key) => {
                for mut step in passive_steps(key, value) {
                    if home != Home::Status && is_about_a_card(&step) {
                        step.insert("held", Node::new_text(THIS, &value.place));
                    } else if home == Home::Spell && step.at(["when", "while_in"]).is_none() {
                        step.insert("held", Node::new(Data::Bool(true), &value.place));
                    }
                    passives.push(step);
                }
            }
            _ if value.data == Data::Bool(false) => {}
            _ if is_flag(key, value) => flags.extend(effect_steps(rule, key, value)),
            _ => continue,
        }
        action.remove(key);
    }
    let (traits, flags) =
        flags.into_iter().partition(|flag: &Node| flag.get("statuses").is_some() || flag.get("playable_if").is_some());
    [traits, steps_of(&action), passives, flags].concat()
}

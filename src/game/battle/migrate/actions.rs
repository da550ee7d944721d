//! An action of format 1 ran its keys in one fixed order, and its `target` reached neither `if` nor `then`.

use std::sync::Arc;

use serde_json::json;

use super::super::spec::order::{WHOLE_ACTION_KEYS, reorder, straggler, timed_effects, usual_rank};
use super::super::spec::tree::{Owner, inner_actions};
use super::super::spec::{SOURCES, TARGET_WORDS, reads_target};
use super::{Migration, set};
use crate::expr::Formula;
use crate::source::{Data, Node};

const MAX_LINEAGE: usize = 32;

/// Where an action stands.
#[derive(Clone, Copy)]
struct Standing {
    is_card: bool,
    /// Its `if` says whether it is on offer.
    is_option: bool,
    /// A pick in it waited for the player's next decision.
    puts_off_picks: bool,
}

impl Migration<'_> {
    pub(super) fn outermost_action(&mut self, action: &mut Node, owner: Owner) {
        let puts_off_picks = matches!(owner, Owner::Move | Owner::Trigger);
        self.action(
            action,
            Standing { is_card: owner == Owner::Card, is_option: owner == Owner::Pool, puts_off_picks },
        );
    }

    /// A key of an action, unless it is a field of the designer's own.
    fn key<'n>(&self, action: &'n Node, key: &str, is_card: bool) -> Option<&'n Node> {
        action.get(key).filter(|_| !is_card || self.old.at(["card_fields", key]).is_none())
    }

    fn action(&mut self, action: &mut Node, standing: Standing) {
        let is_card = standing.is_card;
        self.sort_effects(action, is_card);
        if self.aims_elsewhere(action, is_card) {
            self.keep_to_the_chosen(action, standing);
        }
        for path in inner_actions(action) {
            let puts_off_picks = standing.puts_off_picks && ["then", "else"].contains(&path[0].as_str());
            if let Some(inner) = action.at_mut(&path) {
                self.action(inner, Standing { is_card: false, is_option: path[0] == "choose", puts_off_picks });
            }
        }
        self.put_off_picks(action, standing);
        if let Some(handling) = action.get_mut("move") {
            self.move_as_before(handling);
        }
        if is_card {
            self.exhaust_only_if_done(action);
        }
        self.gather_effects(action, is_card);
    }

    fn sort_effects(&mut self, action: &mut Node, is_card: bool) {
        let effects = timed_effects(self.old, action, is_card);
        let mut keys = Vec::from_iter(effects.iter().map(|(_, key, _)| Arc::<str>::from(*key)));
        let early =
            effects.iter().zip(effects.iter().skip(1)).find(|(one, next)| usual_rank(one.1) > usual_rank(next.1));
        if let Some(((_, first, _), (_, second, value))) = early {
            self.remark(value.key_place(), format!("`{second}` ran before `{first}`, and is now written so"));
        } else if let Some(entry) = straggler(&effects) {
            self.remark(entry.key_place(), "this ran with the first entry of the same key, and is now written there");
        }
        keys.sort_by_key(|key| usual_rank(key));
        reorder(action, &keys);
    }

    /// Moves each key that holds for the whole action out from among its effects.
    pub(super) fn gather_effects(&self, action: &mut Node, is_card: bool) {
        let effects = timed_effects(self.old, action, is_card);
        let (Some(&(first, ..)), Some(&(last, ..))) = (effects.first(), effects.last()) else { return };
        let rank = |(index, key): (usize, &str)| match key {
            _ if self.key(action, key, is_card).is_none() => (index, 1),
            "emit" if index > first => (first, 0),
            "then" if index < last => (last, 2),
            "else" if (first..last).contains(&index) => (last, 3),
            _ if WHOLE_ACTION_KEYS.contains(&key) && (first..last).contains(&index) => (first, 0),
            _ => (index, 1),
        };
        let mut keys = Vec::from_iter(action.keys().enumerate());
        keys.sort_by_key(|key| rank(*key));
        let keys = Vec::from_iter(keys.into_iter().map(|(_, key)| Arc::from(key)));
        reorder(action, &keys);
    }

    /// A selector, and each named one that it starts from. A word stands for its `from`.
    fn lineage<'n>(&'n self, selector: &'n Node) -> Vec<&'n Node> {
        let parent = |selector: &&'n Node| self.old.at(["selectors", sources(selector).first()?]);
        std::iter::successors(Some(selector), parent).take(MAX_LINEAGE).collect()
    }

    /// Whether it has a `target` other than the one that its card is played at.
    fn aims_elsewhere(&self, action: &Node, is_card: bool) -> bool {
        let Some(target) = action.get("target") else { return false };
        let is_named = |word| self.old.at(["selectors", word]).is_some();
        if let Some(word) = target.text().filter(|word| TARGET_WORDS.contains(word) && !is_named(word)) {
            return word != "chosen";
        }
        let lineage = self.lineage(target);
        let pick = inherited(&lineage, "pick").and_then(Node::text);
        let is_chosen = pick.map_or(!self.is_single(&lineage), |pick| pick == "chosen");
        !(is_card && is_chosen && inherited(&lineage, "count").is_none())
    }

    /// Whether there is nothing to choose from.
    fn is_single(&self, lineage: &[&Node]) -> bool {
        let from = lineage.last().map(|root| sources(root)).unwrap_or_default();
        let is_fixed = |word: &&str| SOURCES[2..].contains(word) && self.old.at(["zones", word]).is_none();
        !from.is_empty() && from.iter().all(is_fixed)
    }

    fn keep_to_the_chosen(&mut self, action: &mut Node, standing: Standing) {
        if let Some(condition) = action.get("if").filter(|it| !standing.is_option && tests_target(it)).cloned() {
            self.remark(condition.key_place(), "this was asked once, and not of each target; `let` now says so");
            let once = format!("if({}, 1, 0)", condition.text().unwrap_or_default());
            bind(action, "if_held", Node { data: Data::Text(once.into()), ..condition.clone() });
            action.insert("if", Node { data: Data::Text("if_held == 1".into()), ..condition });
        }
        for path in inner_actions(action).into_iter().filter(|path| is_following(path)) {
            if let Some(inner) = action.at_mut(&path).filter(|inner| inherits_target(inner)) {
                let text = format!("`{}` went to the chosen foe, and not to the action's targets", path[0]);
                self.remark(inner.key_place(), text + "; `target = \"chosen\"` now says so");
                set(inner, "target", "chosen".into());
            }
        }
    }

    fn put_off_picks(&mut self, action: &mut Node, standing: Standing) {
        let last = timed_effects(self.old, action, standing.is_card).last().map(|(_, key, _)| key.to_string());
        for key in ["retrieve", "discard", "exhaust"] {
            let Some(cards) = action.get_mut(key).filter(|cards| !matches!(cards.data, Data::Bool(_))) else {
                continue;
            };
            let asks = cards.get("pick").and_then(Node::text).is_none_or(|pick| ["chosen", "any"].contains(&pick));
            if asks && (standing.puts_off_picks || last.as_deref() != Some(key)) {
                self.remark(cards.key_place(), "this pick was put off, as `wait = true` now says");
                if cards.table().is_none() {
                    cards.data = Data::Table(Arc::new([("count".into(), cards.clone())].into()));
                }
                set(cards, "wait", true.into());
            }
        }
    }

    fn move_as_before(&mut self, handling: &mut Node) {
        let lineage = self.lineage(handling);
        let zone = |id: &str, key: &str| self.old.at(["zones", id, key]);
        let (top, count) = (inherited(&lineage, "top"), inherited(&lineage, "count"));
        let pick = inherited(&lineage, "pick").and_then(Node::text).or(top.map(|_| "all"));
        let from = Vec::from_iter(lineage.iter().flat_map(|selector| sources(selector)));
        let has_stacks = from.iter().any(|id| zone(id, "stacked").is_some_and(|flag| flag.data == Data::Bool(true)));
        let is_one = |amount: &Node| amount.data == Data::Int(1);
        let takes_several = count.map_or(pick == Some("any"), |count| !is_one(count));

        let to = handling.get("to").and_then(Node::text).unwrap_or_default();
        let is_hidden = zone(to, "seen_by").and_then(Node::text).map_or(to == "draw", |seen| seen == "nobody");
        let is_at_front = handling.get("at").and_then(Node::text) == Some(if is_hidden { "top" } else { "bottom" });
        let is_alone = top.is_some_and(is_one) || self.is_single(&lineage) && sources(handling) != ["adjacent"];
        let takes_all = pick.map_or(self.is_single(&lineage), |pick| pick == "all") && count.is_none();

        let side = inherited(&lineage, "side").and_then(Node::text);
        let may_be_anothers =
            side.is_some_and(|side| side != "own") || from.iter().any(|id| ["units", "target"].contains(id));
        let has_owner = to != "gone" && zone(to, "shared").is_none_or(|flag| flag.data != Data::Bool(true));

        if may_be_anothers && has_owner {
            self.remark(handling.key_place(), "another's card went to the mover's own zone, as `to_side` now says");
            set(handling, "to_side", "own".into());
        }
        if is_at_front && takes_all && !is_alone {
            self.remark(handling.key_place(), "these cards landed in the opposite order, as `reversed` now says");
            set(handling, "reversed", true.into());
        }
        if has_stacks && takes_several {
            self.remark(handling.key_place(), "this took only one card from each stack, as `different` now says");
            set(handling, "different", true.into());
        }
    }

    /// `exhaust = true` was an effect, which `if`, `chance`, `emit` and a loop could skip.
    fn exhaust_only_if_done(&mut self, card: &mut Node) {
        let Some(flag) = card.get("exhaust").filter(|flag| flag.data == Data::Bool(true)).cloned() else { return };
        let mut step = Node::new_table([("exhaust".into(), flag.clone())].into(), &flag.place);
        let repeat = card.get("repeat").filter(|count| !matches!(count.data, Data::Int(1..))).cloned();
        if let Some(count) = repeat {
            bind(card, "repeats", count.clone());
            card.insert("repeat", Node { data: Data::Text("repeats".into()), ..count });
            set(&mut step, "if", "repeats > 0".into());
        } else if let Some(condition) = self.key(card, "while", true).cloned() {
            let once = format!("if({}, 1, 0)", Formula(condition.clone()).text());
            bind(card, "repeats", Node { data: Data::Text(once.into()), ..condition });
            set(&mut step, "if", "repeats > 0".into());
        } else if ["if", "chance", "emit"].iter().all(|key| self.key(card, key, true).is_none()) {
            return;
        }
        self.remark(flag.key_place(), "the card was exhausted only if its effects ran; `then` now says so");
        card.insert("exhaust", Node { data: Data::Bool(false), ..flag });
        let then = match card.get("then") {
            Some(then) => {
                let steps = [&[step], then.as_many()].concat();
                Node { data: Data::List(steps.into()), ..then.clone() }
            }
            None => step,
        };
        card.insert("then", then);
    }
}

fn sources(selector: &Node) -> Vec<&str> {
    let from = selector.get("from").unwrap_or(selector);
    from.as_many().iter().filter_map(Node::text).collect()
}

fn inherited<'n>(lineage: &[&'n Node], key: &str) -> Option<&'n Node> {
    lineage.iter().find_map(|selector| selector.get(key))
}

fn tests_target(condition: &Node) -> bool {
    condition.text().is_some() && reads_target(&Formula(condition.clone()))
}

fn is_following(path: &[String]) -> bool {
    ["then", "else", "choose"].contains(&path[0].as_str())
}

/// As `ActionSpec::inherits_target`.
fn inherits_target(action: &Node) -> bool {
    let mut following = inner_actions(action).into_iter().filter(|path| is_following(path));
    action.get("target").is_none()
        && (["damage", "plain_damage", "apply", "use"].iter().any(|key| action.get(key).is_some())
            || action.get("recipient").and_then(Node::text) == Some("target")
            || action.get("if").is_some_and(tests_target)
            || following.any(|path| action.at(path).is_some_and(inherits_target)))
}

fn bind(action: &mut Node, name: &str, amount: Node) {
    if action.get("let").is_none() {
        set(action, "let", json!({}));
        let keys = Vec::from_iter(action.keys().filter(|key| ["if", "repeat", "while"].contains(key)).map(Arc::from));
        reorder(action, &[vec!["let".into()], keys].concat());
    }
    if let Some(names) = action.get_mut("let") {
        names.insert(name, amount);
    }
}

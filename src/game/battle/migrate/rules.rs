//! What format 1 did differently for a whole game: stacks below 0, the last death, the refill and `setup`.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::super::spec::tree::{Owner, each_action, tables_at};
use super::super::spec::{EffectSpec, order::usual_rank};
use super::{Migration, set};
use crate::expr::Formula;
use crate::source::{Data, Node, Place};

const MAX_PHASE_DEPTH: usize = 17;
const MAX_STEPS: usize = 100_000;

pub type Lowered<'a> = HashMap<&'a str, Option<&'a Place>>;

/// Whether an amount is never below 0, as far as its text shows.
fn is_unsigned(amount: &Node) -> bool {
    let is_count = |name: &String| {
        let is_dice = name
            .trim_start_matches(char::is_numeric)
            .strip_prefix('d')
            .is_some_and(|it| it.starts_with(char::is_numeric));
        is_dice
            || ["x", "turn"].contains(&name.as_str())
            || [".hp", ".block", ".hp_lost"].iter().any(|it| name.ends_with(it))
    };
    match &amount.data {
        Data::Int(whole) => *whole >= 0,
        Data::Text(text) => !text.contains('-') && Formula(amount.clone()).names().iter().all(is_count),
        _ => amount.get("from").is_some_and(is_unsigned),
    }
}

pub fn lowered(spec: &Node) -> Lowered<'_> {
    let mut lowered = Lowered::new();
    each_action(spec, |action, _, _| {
        let changes = ["apply", "gain", "set", "when_drawn"].into_iter().filter_map(|key| action.get(key));
        for (id, amount) in changes.flat_map(Node::entries).filter(|(_, amount)| !is_unsigned(amount)) {
            let place = lowered.entry(id).or_default();
            *place = place.or(amount.number().map(|_| amount.key_place()));
        }
    });
    lowered
}

/// The statuses that a card may give, by itself or with a keyword.
pub fn given(spec: &Node) -> HashSet<&str> {
    let mut given = HashSet::new();
    each_action(spec, |action, owner, _| {
        let gifts = ["apply", "gain"].into_iter().filter_map(|key| action.get(key)).flat_map(Node::keys);
        given.extend(gifts.filter(|_| matches!(owner, Owner::Card | Owner::Other)));
    });
    given
}

impl Migration<'_> {
    pub(super) fn status(&mut self, id: &str, status: &mut Node) {
        let is_debuff = status.get("debuff").is_some_and(|flag| flag.data == Data::Bool(true));
        if let Some(&surely) = self.lowered.get(id).filter(|_| !is_debuff) {
            if let Some(place) = surely {
                self.remark(place, format!("`{id}` could go below 0, as its `signed = true` now says"));
            }
            set(status, "signed", true.into());
        }
        let mut lifetimes = ["ends", "decay"].into_iter().filter_map(|key| status.get(key));
        let heeded = lifetimes.find(|it| it.text() == Some("card_resolved")).or(status.at(["on", "card_resolved"]));
        if let Some(event) = heeded.filter(|_| self.given.contains(id)).cloned() {
            self.remark(event.key_place(), "the card that gave this counted too, as `counts_own_card` now says");
            set(status, "counts_own_card", true.into());
        }
    }

    pub(super) fn rules(&mut self, new: &mut Node) {
        let is_at_once = self.old.at(["rules", "deaths"]).is_none_or(|deaths| deaths.text() == Some("at_once"));
        if let Some(place) = self.cut_short().filter(|_| is_at_once) {
            self.remark(&place, "the last death cut a card short, as `rules.deaths = \"sudden\"` now says");
            set_rule(new, "deaths", "sudden".into());
        }
        if let Some(place) = self.wiped() {
            self.remark(&place, "a turn's start wiped what came before it, as `rules.refill_wipes` now says");
            set_rule(new, "refill_wipes", true.into());
        }
        self.set_up_one_seat(new);
    }

    /// Something that could come after the last death, in the same card.
    fn cut_short(&self) -> Option<Place> {
        let (old, mut found) = (self.old, None);
        each_action(old, |action, owner, is_outermost| {
            let effects = Vec::from_iter(action.keys().filter(|key| usual_rank(key).is_some()));
            let is_harmless = |key: &&str| ["block", "heal", "draw", "energy", "create", "exhaust"].contains(key);
            let is_one_blow = effects.len() == 1 && ["damage", "plain_damage"].contains(&effects[0]);
            let is_simple = is_outermost
                && ["then", "else", "repeat", "while", "target", "like"].iter().all(|key| action.get(key).is_none());
            let is_safe = owner == Owner::Move
                || owner == Owner::Card && is_simple && (is_one_blow || effects.iter().all(is_harmless));
            found = found.take().or((!is_safe).then(|| action.key_place().clone()));
        });
        let lifetimes =
            ["statuses", "numbers"].into_iter().filter_map(|section| old.get(section)).flat_map(Node::entries);
        let mut waiting = lifetimes.flat_map(|(_, entry)| entry.entries()).filter(|(key, value)| {
            *key == "modify" || value.text().is_some_and(|event| ["card_resolved", "card_exhausted"].contains(&event))
        });
        let others = || old.get("abilities").or(old.at(["rules", "modify"]));
        found.or_else(|| waiting.next().map(|(_, value)| value).or_else(others).map(|it| it.key_place().clone()))
    }

    /// Something that could give block, energy or a number that a turn sets, outside the turn of whoever gets it.
    fn wiped(&self) -> Option<Place> {
        let (old, mut found) = (self.old, None);
        let is_refilled =
            |id: &str| ["energy", "block"].contains(&id) || old.at(["numbers", id, "each_turn"]).is_some();
        each_action(old, |action, owner, is_outermost| {
            let changes = |key| action.get(key).into_iter().flat_map(Node::keys).any(is_refilled);
            let is_own =
                is_outermost && matches!(owner, Owner::Card | Owner::Move) && action.get("recipient").is_none();
            let gives = |key: &str| match key {
                "apply" => changes("apply"),
                "energy" => owner != Owner::Card || !is_outermost,
                "block" => !is_own,
                "gain" => changes("gain") && (!is_own || owner == Owner::Move),
                "play" | "replay" => owner != Owner::Card,
                _ => false,
            };
            let gift = action.entries().find(|(key, _)| EffectSpec::KEYS.contains(key) && gives(key));
            found = found.take().or(gift.map(|(_, value)| value.key_place().clone()));
        });
        // With phases of its own, a turn may have no refill between two decisions, or its refill after them.
        found.or_else(|| old.at(["phases", "turn"]).or(old.at(["phases", "round"])).map(|it| it.key_place().clone()))
    }

    /// An action of `setup` was the first seat's alone.
    fn set_up_one_seat(&mut self, new: &mut Node) {
        let Some(phases) = new.get("phases").cloned() else { return };
        let Some(setup) = phases.get("setup").filter(|setup| setup.list().is_some()) else { return };
        let mut steps = Vec::new();
        spell_out(&phases, setup, 0, &mut steps);
        let mut setup = Node { data: Data::List(steps.into()), ..setup.clone() };
        let first_hero = self.old.at(["player", "party", "0"]).and_then(Node::text);
        let is_first = first_hero.map_or("goes_first".into(), |id| format!("self.id == {}", json!(id)));
        let actions = tables_at(&setup, &[]);
        for path in &actions {
            let Some(step) = setup.at_mut(path) else { continue };
            self.remark(&step.place, format!("this was for the first seat alone, as `if = {is_first:?}` now says"));
            let action = std::mem::replace(step, Node::from_json(&json!({ "if": is_first }), &step.place));
            step.insert("then", action);
        }
        if let Some(phases) = new.get_mut("phases").filter(|_| !actions.is_empty()) {
            phases.insert("setup", setup);
            drop_unnamed(phases, self.old);
        }
    }
}

fn set_rule(spec: &mut Node, key: &str, value: serde_json::Value) {
    if spec.get("rules").is_none() {
        set(spec, "rules", json!({}));
    }
    spec.get_mut("rules").into_iter().for_each(|rules| set(rules, key, value.clone()));
}

/// The steps of a phase, with those of each phase that it names. A circle is left to be reported.
fn spell_out(phases: &Node, phase: &Node, depth: usize, steps: &mut Vec<Node>) {
    for step in phase.list().unwrap_or_default() {
        match step.text().and_then(|id| phases.get(id)).filter(|_| depth < MAX_PHASE_DEPTH && steps.len() < MAX_STEPS) {
            Some(named) => spell_out(phases, named, depth + 1, steps),
            None => steps.push(step.clone()),
        }
    }
}

/// Removes the phases that only `setup` led to.
fn drop_unnamed(phases: &mut Node, old: &Node) {
    let is_named = |phases: &Node, id: &str| {
        phases.entries().flat_map(|(_, steps)| steps.list().unwrap_or_default()).any(|step| step.text() == Some(id))
    };
    let was_named = |id: &str| old.get("phases").is_some_and(|before| is_named(before, id));
    let is_dropped =
        |phases: &Node, id: &str| !["setup", "round", "turn"].contains(&id) && was_named(id) && !is_named(phases, id);
    while let Some(id) = {
        let found = phases.keys().find(|id| is_dropped(phases, id));
        found.map(String::from)
    } {
        phases.remove(&id);
    }
}

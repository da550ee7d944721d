//! Texts that are read, and might reach another unit than the one that their writer meant.

use super::unpack::{
    Home, NEWCOMERS, SAME, is_about_a_friend, is_about_a_unit, is_aimless, is_crowd, is_picked, parts, reads_target,
    words_in,
};
use super::usual::is_a_boon;
use crate::source::Node;

fn targets(steps: &[Node]) -> impl Iterator<Item = &Node> {
    parts(steps).filter_map(|step| step.get("target"))
}

/// The parts before the first that names a target.
fn unaimed(steps: &[Node]) -> impl Iterator<Item = &Node> {
    parts(steps).take_while(|part| part.get("target").is_none())
}

fn is_chosen(target: &Node) -> bool {
    target.text() == Some("chosen")
}

/// A card's usual target is an enemy, and whoever wrote "Heal the target" may have meant a friend.
fn heals_the_target(step: &Node) -> bool {
    step.get("heal").is_some() && step.get("target").is_some_and(is_chosen)
}

/// As in "Deal 3 damage to a creature and 1 to adjacent creatures". Only the card's own neighbours can be picked.
fn may_mean_a_targets_neighbours(steps: &[Node], home: Home) -> bool {
    let targets = Vec::from_iter(targets(steps));
    let is_adjacent = |target: &&Node| target.text() == Some("adjacent");
    let is_single = |target: &&Node| !is_adjacent(target) && !is_crowd(target) && target.text() != Some(SAME);
    targets.iter().any(is_adjacent) && (home == Home::Spell || targets.iter().any(is_single))
}

/// As in "Summon a Wolf. Give it +1/+1", where the target would be an enemy.
fn has_a_loose_pronoun(steps: &[Node], home: Home, mut has_subject: bool) -> bool {
    steps.iter().any(|step| {
        let says_it = step.get("target").and_then(Node::text) == Some(SAME);
        let is_loose = says_it && !has_subject;
        let has_inner_subject = match step.get("when") {
            Some(when) if when.get("whose").or(when.get("by")).is_some() => is_about_a_unit(when),
            // Its target is the attacker.
            Some(when) => home != Home::Permanent && when.get("event").and_then(Node::text) == Some("attacked"),
            None => has_subject || step.get("if").is_some_and(reads_target) || step.get("for_each").is_some(),
        };
        let options = step.get("choose").into_iter().flat_map(Node::children);
        let mut bodies = step.children().chain(options).filter_map(Node::list);
        if step.get("when").is_none() {
            let aims = is_aimless(step) || targets(std::slice::from_ref(step)).next().is_some();
            has_subject = aims || has_subject && !step.keys().any(|key| NEWCOMERS.contains(&key));
        }
        is_loose || bodies.any(|body| has_a_loose_pronoun(body, home, has_inner_subject))
    })
}

/// Whether a trigger does something to the target that it is given, and picks no other.
fn takes_any_target(body: &[Node]) -> bool {
    let reaches =
        |part: &Node| ["damage", "plain_damage", "apply", "recipient"].iter().any(|key| part.get(key).is_some());
    unaimed(body).any(reaches) || targets(body).any(is_chosen)
}

/// As in a poison's "Deals 3 damage each turn", where the target would be a foe of its holder.
fn may_mean_its_holder(step: &Node) -> bool {
    matches!(
        step.at(["when", "event"]).and_then(Node::text),
        Some("turn_start" | "turn_end" | "round_start" | "round_end")
    ) && step.get("do").and_then(Node::list).is_some_and(takes_any_target)
}

/// As in "Whenever a friendly creature dies, deal 1 damage". A trigger's target is the one that it is about.
fn harms_whom_it_hears_of(step: &Node, home: Home) -> bool {
    let Some((when, body)) = step.get("when").zip(step.get("do").and_then(Node::list)) else { return false };
    let [event, whose] = ["event", "whose"].map(|key| when.get(key).and_then(Node::text));
    let is_about_its_holder = home != Home::Permanent && whose == Some("allies") && !is_about_a_unit(when);
    (is_about_a_friend(when) && !is_about_its_holder || event == Some("death") && whose.is_some())
        && takes_any_target(body)
}

/// As in "Deal 2 damage to a creature. Deal 1 damage to the enemy". A card is played at one unit.
fn needs_two_aims(steps: &[Node]) -> bool {
    targets(steps).skip_while(|target| !is_picked(target)).any(is_chosen)
}

/// As in "Apply 2 Strength".
fn helps_an_enemy(steps: &[Node]) -> bool {
    let mut given = unaimed(steps).filter_map(|step| step.get("apply")).flat_map(Node::entries);
    given.any(|(id, amount)| is_a_boon(id) && amount.number().is_some_and(|it| it.to_f64() > 0.0))
}

/// As in "Destroy all enemies", of whom one is the other player.
fn may_destroy_a_player(steps: &[Node]) -> bool {
    let kills = |step: &Node| step.get("recipient").is_some() && step.at(["set", "hp"]).is_some();
    let names_creatures = steps.iter().flat_map(words_in).any(|word| word == "from" || word.contains("is_card"));
    let has_players = |target: &Node| match target.get("from").unwrap_or(target).text() {
        Some(SAME) => !names_creatures,
        word => matches!(word, Some("all" | "random" | "chosen" | "units")),
    };
    unaimed(steps).any(kills) || parts(steps).any(|step| kills(step) && step.get("target").is_some_and(has_players))
}

pub fn doubt_about_targets(steps: &[Node], home: Home, has_rivals: bool) -> Option<&'static str> {
    let doubts = [
        (parts(steps).any(heals_the_target), "It could heal an enemy, or a friend."),
        (may_mean_a_targets_neighbours(steps, home), "It could mean the neighbours of its target."),
        (has_a_loose_pronoun(steps, home, false), "Its \"it\" or \"them\" is no target that it has named."),
        (steps.iter().any(|step| harms_whom_it_hears_of(step, home)), "Its trigger does not say which enemy it means."),
        (home == Home::Status && steps.iter().any(may_mean_its_holder), "It could mean its holder, or a foe."),
        (needs_two_aims(steps), "It could mean the unit that it has picked, or a second one."),
        (helps_an_enemy(steps), "It could give that status to an enemy, or to its player."),
        (has_rivals && may_destroy_a_player(steps), "It could destroy a player, or only creatures."),
    ];
    doubts.into_iter().find_map(|(holds, doubt)| holds.then_some(doubt))
}

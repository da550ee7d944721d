//! Sentences that are each read, and leave their card's meaning open all the same.

use super::unpack::{Home, SAME, THIS, is_crowd, words_in};
use crate::game::battle::spec::tree::picking_keys;
use crate::source::Node;

fn has_no_recipient(step: &Node) -> bool {
    step.get("recipient").is_none() && ["heal", "block", "lose_hp"].iter().any(|key| step.get(key).is_some())
}

fn picks(step: &Node) -> bool {
    words_in(step).any(|word| picking_keys().chain(["use"]).any(|key| key == word))
}

/// Whether it speaks of "that many" cards with no pick, or of "the damage dealt" with none.
fn has_a_loose_end(steps: &[Node]) -> bool {
    let words = Vec::from_iter(steps.iter().flat_map(words_in));
    let reads = |result: &str| words.iter().any(|word| word.contains(result));
    let harms = ["damage", "plain_damage", "lose_hp", "set", "use"].iter().any(|key| words.contains(key));
    reads("result.picked") && !steps.iter().any(picks) || (reads("result.hp_lost") || reads("result.kills")) && !harms
}

/// "If you do" is played as whether the latest pick took anything. That pick has to be the step before, even where a player declines it.
fn asks_about_another_pick(steps: &[Node]) -> bool {
    (1..steps.len()).any(|nth| {
        let (last, earlier) = (&steps[nth - 1], &steps[..nth - 1]);
        let may_be_skipped = last.get("choose").or(last.get("if")).is_some();
        steps[nth].get("if").and_then(Node::text) == Some("result.picked > 0")
            && (!picks(last) || last.get("when").is_some() || may_be_skipped && earlier.iter().any(picks))
    })
}

/// As in "Gain 2 Strength. At the end of your turn, lose 2 Strength".
fn may_be_for_one_turn(steps: &[Node]) -> bool {
    let is_gained = |status: &str| steps.iter().any(|step| step.at(["gain", status]).is_some());
    let is_at_each_end = |step: &&Node| {
        step.at(["when", "event"]).and_then(Node::text) == Some("turn_end") && step.get("until").is_none()
    };
    let later = steps.iter().filter(is_at_each_end).flat_map(Node::with_descendants);
    later.filter_map(|step| step.get("gain")).flat_map(Node::keys).any(is_gained)
}

/// A card's usual target is an enemy, and whoever wrote "Heal the target" may have meant a friend.
fn heals_the_target(step: &Node) -> bool {
    step.get("heal").is_some() && step.get("target").and_then(Node::text) == Some("chosen")
}

/// As in "Deal 8 damage. Deal 12 if the target is Weak".
fn may_replace_an_amount(steps: &[Node]) -> bool {
    let amount = |step: &Node, key: &str| step.get(key).and_then(Node::number).filter(|_| step.get("target").is_none());
    steps.windows(2).filter(|pair| pair[1].get("if").is_some()).any(|pair| {
        let guarded = pair[1].get("do").and_then(Node::list).and_then(<[_]>::first);
        let is_larger =
            |key| amount(&pair[0], key).is_some_and(|own| guarded.and_then(|it| amount(it, key)) > Some(own));
        ["damage", "block"].into_iter().any(is_larger)
    })
}

/// As in "Draw a card. If it is an Attack", where `card` would be the one that is played.
fn speaks_of_another_card(steps: &[Node]) -> bool {
    steps.iter().any(|step| step.get("if").and_then(Node::text).is_some_and(|test| test.contains("card.type")))
}

/// As in "Deal 3 damage to a creature and 1 to adjacent creatures". Only the card's own neighbours can be picked.
fn may_mean_a_targets_neighbours(steps: &[Node], home: Home) -> bool {
    let targets = Vec::from_iter(steps.iter().flat_map(Node::with_descendants).filter_map(|step| step.get("target")));
    let is_adjacent = |target: &&Node| target.text() == Some("adjacent");
    let is_picked = |target: &&Node| !is_adjacent(target) && !is_crowd(target) && target.text() != Some(SAME);
    targets.iter().any(is_adjacent) && (home == Home::Spell || targets.iter().any(is_picked))
}

/// As in "Whenever you play a card, reduce this card's cost by 1". In such a trigger the keys would change the card that was played.
fn changes_the_wrong_card(step: &Node) -> bool {
    let is_about_a_card = step.at(["when", "event"]).and_then(Node::text).is_some_and(|it| it.starts_with("card_"));
    let mut effects = step.get("do").into_iter().flat_map(Node::as_many);
    is_about_a_card
        && step.get("held").and_then(Node::text) != Some(THIS)
        && effects.any(|effect| effect.get("reprice").or(effect.get("count")).is_some())
}

/// `is_a_tally` holds for a status that is only counted, such as gold.
pub fn doubt_about(steps: &[Node], home: Home, is_a_tally: impl Fn(&str) -> bool) -> Option<&'static str> {
    let all = || steps.iter().flat_map(Node::with_descendants);
    match home {
        Home::Permanent if all().filter_map(|step| step.get("gain")).flat_map(Node::keys).any(is_a_tally) => {
            Some("What it gains could be its own, or its owner's.")
        }
        Home::Permanent if all().any(has_no_recipient) => Some("It could mean its own HP or block, or its owner's."),
        Home::Spell if may_be_for_one_turn(steps) => Some("It could mean the end of this turn, or of each."),
        _ if all().any(heals_the_target) => Some("It could heal an enemy, or a friend."),
        _ if may_replace_an_amount(steps) => Some("The larger amount could be instead of the first, or on top of it."),
        _ if may_mean_a_targets_neighbours(steps, home) => Some("It could mean the neighbours of its target."),
        _ if steps.iter().any(changes_the_wrong_card) => Some("It could mean this card, or the one that sets it off."),
        _ if speaks_of_another_card(steps) => Some("It asks about a card that it has not picked."),
        _ if asks_about_another_pick(steps) => Some("Its \"if you do\" can follow only its one pick of cards."),
        _ => has_a_loose_end(steps).then_some("It speaks of the result of something that it does not do."),
    }
}

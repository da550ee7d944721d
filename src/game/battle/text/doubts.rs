//! Sentences that are each read, and leave their card's meaning open all the same.

use super::unpack::{Home, words_in};
use crate::game::battle::spec::tree::picking_keys;
use crate::source::Node;

fn has_no_recipient(step: &Node) -> bool {
    step.get("recipient").is_none() && ["heal", "block", "lose_hp"].iter().any(|key| step.get(key).is_some())
}

/// Whether it speaks of "that many" cards with no pick, or of "the damage dealt" with none.
fn has_a_loose_end(steps: &[Node]) -> bool {
    let words = Vec::from_iter(steps.iter().flat_map(words_in));
    let reads = |result: &str| words.iter().any(|word| word.contains(result));
    let harms = ["damage", "plain_damage", "lose_hp", "set", "use"].iter().any(|key| words.contains(key));
    let picks = picking_keys().chain(["use"]).any(|key| words.contains(&key));
    reads("result.picked") && !picks || (reads("result.hp_lost") || reads("result.kills")) && !harms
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

pub fn doubt_about(steps: &[Node], home: Home) -> Option<&'static str> {
    match home {
        Home::Permanent if steps.iter().flat_map(Node::with_descendants).any(has_no_recipient) => {
            Some("It could mean its own HP or block, or its owner's.")
        }
        Home::Spell if may_be_for_one_turn(steps) => Some("It could mean the end of this turn, or of each."),
        _ => has_a_loose_end(steps).then_some("It speaks of the result of something that it does not do."),
    }
}

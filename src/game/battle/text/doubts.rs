//! Sentences that are each read, and leave their card's meaning open all the same.

use super::entry::Entry;
use super::pack::{amends, is_action};
use super::reader::Reading;
use super::targets::doubt_about_targets;
use super::unpack::{Home, THIS, parts, words_in};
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

/// As in "Deal 8 damage. Deal 12 if the target is Weak".
fn may_replace_an_amount(steps: &[Node]) -> bool {
    let amount =
        |step: &Node, path: &[&str]| step.at(path).and_then(Node::number).filter(|_| step.get("target").is_none());
    steps.windows(2).filter(|pair| pair[1].get("if").is_some()).any(|pair| {
        let guarded = pair[1].get("do").and_then(Node::list).and_then(<[_]>::first);
        pair[0].entries().any(|(key, value)| {
            let path = Vec::from_iter([key].into_iter().chain(value.keys().take(1)));
            amount(&pair[0], &path).is_some_and(|own| guarded.and_then(|it| amount(it, &path)) > Some(own))
        })
    })
}

/// As in "Draw a card. If it is an Attack", where `card` would be the one that is played.
fn speaks_of_another_card(steps: &[Node]) -> bool {
    steps.iter().any(|step| step.get("if").and_then(Node::text).is_some_and(|test| test.contains("card.type")))
}

/// As in "Whenever you play a card, reduce this card's cost by 1". In such a trigger the keys would change the card that was played.
fn changes_the_wrong_card(step: &Node) -> bool {
    let is_about_a_card = step.at(["when", "event"]).and_then(Node::text).is_some_and(|it| it.starts_with("card_"));
    let mut effects = step.get("do").into_iter().flat_map(Node::as_many);
    is_about_a_card
        && step.get("held").and_then(Node::text) != Some(THIS)
        && effects.any(|effect| effect.get("reprice").or(effect.get("count")).is_some())
}

/// As in "When this dies, deal 2 damage. Draw a card".
pub fn may_go_on_with_a_trigger(first: &Reading, next: &Reading) -> bool {
    let has_no_end = |step: &Node| step.get("when").is_some() && step.get("until").is_none();
    first.starts_with_a_trigger
        && first.steps.last().is_some_and(has_no_end)
        && !next.starts_with_an_arrival
        && next.steps.first().is_some_and(is_action)
}

/// By an effect, the figures that it takes away from 0, or from their most.
const SETTLED: [(&str, &[&str]); 6] = [
    ("damage", &["target.block", "target.hp"]),
    ("block", &["self.block"]),
    ("heal", &["self.hp"]),
    ("lose_hp", &["self.hp"]),
    ("draw", &["size(hand)"]),
    ("energy", &["energy"]),
];

/// As in "Gain 5 Block. If you have no Block, draw a card", which most games ask before the card does anything.
fn asks_what_it_has_settled(steps: &[Node]) -> bool {
    let settled = |step: &Node| {
        let statuses = |key, whose| step.get(key).into_iter().flat_map(Node::keys).map(move |id| (whose, id));
        let given = statuses("apply", "target").chain(statuses("gain", "self"));
        let figures = SETTLED.iter().filter(|(key, _)| step.get(key).is_some() && step.get("recipient").is_none());
        let figures = figures.flat_map(|(_, figures)| *figures).map(|figure| figure.to_string());
        Vec::from_iter(given.map(|(whose, id)| format!("{whose}.status.{id}")).chain(figures))
    };
    let is_about = |test: &str, figure: &String| {
        let is_at_an_end = |rest: &str| [" > 0", " == 0"].contains(&rest) || rest.ends_with(".max_hp");
        test.strip_prefix(figure).is_some_and(is_at_an_end)
    };
    steps.iter().enumerate().filter(|(_, step)| !amends(step)).any(|(nth, step)| {
        let test = step.get("if").and_then(Node::text);
        test.is_some_and(|test| steps[..nth].iter().flat_map(settled).any(|figure| is_about(test, &figure)))
    })
}

/// In a market, "cost" is more often a card's price.
fn changes_a_cost(step: &Node) -> bool {
    step.get("reprice").or(step.at(["modify", "cost"])).or(step.at(["modify", "add", "cost"])).is_some()
}

/// As in "After you play a creature", on a creature that has just been played.
fn may_hear_itself(step: &Node, entry: &Entry) -> bool {
    let word = |key| step.at(["when", key]).and_then(Node::text);
    let is_of_its_sort = |test| entry.grammar.passes(test, Some(Node::new_text(entry.id, &step.place)));
    (word("event"), word("whose")) == (Some("card_resolved"), Some("allies"))
        && step.at(["when", "while_in"]).is_none()
        && step.at(["when", "if"]).is_none_or(is_of_its_sort)
}

pub fn doubt_about(steps: &[Node], entry: &Entry) -> Option<&'static str> {
    let Entry { grammar, home, .. } = *entry;
    let is_a_tally = |id: &str| grammar.is_a_tally(id);
    match home {
        Home::Permanent if parts(steps).filter_map(|step| step.get("gain")).flat_map(Node::keys).any(is_a_tally) => {
            Some("What it gains could be its own, or its owner's.")
        }
        Home::Permanent if parts(steps).any(has_no_recipient) => {
            Some("It could mean its own HP or block, or its owner's.")
        }
        Home::Permanent if steps.iter().any(|step| may_hear_itself(step, entry)) => {
            Some("Its own play could set it off, or not.")
        }
        Home::Spell if may_be_for_one_turn(steps) => Some("It could mean the end of this turn, or of each."),
        _ if let Some(doubt) = doubt_about_targets(steps, home, grammar.has("rivals")) => Some(doubt),
        _ if may_replace_an_amount(steps) => Some("The larger amount could be instead of the first, or on top of it."),
        _ if steps.iter().any(changes_the_wrong_card) => Some("It could mean this card, or the one that sets it off."),
        _ if asks_what_it_has_settled(steps) => Some("Its condition could be asked before it acts, or after."),
        _ if grammar.has("market") && parts(steps).any(changes_a_cost) => {
            Some("It could mean a card's cost, or its price.")
        }
        _ if speaks_of_another_card(steps) => Some("It asks about a card that it has not picked."),
        _ if asks_about_another_pick(steps) => Some("Its \"if you do\" can follow only its one pick of cards."),
        _ => has_a_loose_end(steps).then_some("It speaks of the result of something that it does not do."),
    }
}

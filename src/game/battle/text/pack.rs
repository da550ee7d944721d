//! Steps as the keys that a designer would have written. There are none where that would change what the steps mean.

use super::template::fill_text;
use super::unpack::{
    AIMED, ENDS, GUARDS, Home, LISTED, LOOPS, NEWCOMERS, PASSIVES, RECEIVED, SAME, THIS, is_about_a_card, is_aimless,
    is_crowd, is_picked, list, reads_target, table,
};
use crate::game::battle::spec::tree::picking_keys;
use crate::source::{Data, Node, Place};

const FLAGS: [&str; 16] = [
    "unplayable",
    "playable_if",
    "ethereal",
    "retain",
    "innate",
    "vanish",
    "statuses",
    "debuff",
    "decay",
    "ends",
    "ends_if",
    "signed",
    "grace",
    "untargetable",
    "threshold",
    "each_stack",
];
/// Of those, a card's come first.
const OF_CARDS: usize = 7;
const AMENDMENTS: [&str; 3] = ["more", "instead", "doubled"];
/// What an amendment changes if its words do not say, as in "+3 if you are hurt".
const ANY_AMOUNT: &str = "amount";
const OPTIONS: [&str; 4] = ["first", "second", "third", "fourth"];

/// Whether a key is true of a card or a status as a whole.
pub fn is_flag(key: &str, value: &Node) -> bool {
    FLAGS.contains(&key) || key == "exhaust" && matches!(value.data, Data::Bool(_))
}

fn has_any(action: &Node, keys: &[&str]) -> bool {
    action.keys().any(|key| keys.contains(&key))
}

fn is_passive(step: &Node) -> bool {
    step.get("when").is_some() || has_any(step, &PASSIVES)
}

/// Whether a step is done when its card is played.
pub fn is_action(step: &Node) -> bool {
    !is_passive(step) && step.entries().all(|(key, value)| !is_flag(key, value) && key != "lasting")
}

fn may_be_a_friend(target: &Node) -> bool {
    match ["side", "from"].map(|key| target.get(key).and_then(Node::text)) {
        [Some(side), _] => side != "foes",
        [None, Some(from)] => !["units", "players"].contains(&from),
        [None, None] => target.text() == Some("random_ally"),
    }
}

fn is_guarded(action: &Node) -> bool {
    has_any(action, &GUARDS) || has_any(action, &LOOPS)
}

fn add_then(action: &mut Node, more: Node) {
    let mut all = action.remove("then").map_or_else(Vec::new, |then| then.as_many().to_vec());
    all.push(more);
    action.insert("then", if all.len() == 1 { all.remove(0) } else { list(all, &action.place) });
}

/// "Deal 4 more", "deal 9 instead" and "deal double" change the amount of the step before. It gives none for any other step.
fn amendment(step: &Node) -> Option<(&str, &Node, &'static str)> {
    let (formula, inner) = match (step.get("if").or(step.get("repeat")), step.get("do").and_then(Node::list)) {
        (None, _) => (["{old} + {new}", "{new}", "{never}"], step),
        (Some(_), Some([inner])) if step.keys().count() > 2 || inner.get("do").is_some() => return None,
        (Some(_), Some([inner])) if step.get("if").is_some() => {
            (["{old} + if({guard}, {new}, 0)", "if({guard}, {new}, {old})", "{old} * if({guard}, {new}, 1)"], inner)
        }
        (Some(_), Some([inner])) => (["{old} + {new} * {guard}", "{never}", "{never}"], inner),
        _ => return None,
    };
    let (change, formula) =
        AMENDMENTS.iter().zip(formula).find_map(|(key, formula)| Some((inner.get(key)?, formula)))?;
    change.entries().next().map(|(key, amount)| (key, amount, formula))
}

pub fn amends(step: &Node) -> bool {
    amendment(step).is_some()
}

fn only_amount(step: &mut Node) -> Option<&mut Node> {
    let key = ["damage", "block", "heal", "draw", "apply", "gain"].into_iter().find(|key| step.get(key).is_some())?;
    let value = step.get_mut(key)?;
    if LISTED.contains(&key) { value.table_mut()?.values_mut().next() } else { Some(value) }
}

fn amended(steps: &[Node]) -> Option<Vec<Node>> {
    let mut all = Vec::<Node>::new();
    for step in steps {
        let Some((key, new, formula)) = amendment(step) else {
            all.push(step.clone());
            continue;
        };
        // What the card has done is not known before it does it.
        let guard =
            step.get("if").or(step.get("repeat")).filter(|it| it.text().is_none_or(|text| !text.contains("result.")));
        let old =
            if key == ANY_AMOUNT { guard.and(only_amount(all.last_mut()?)) } else { all.last_mut()?.get_mut(key) }?;
        let slots = [("old", Some(&*old)), ("new", Some(new)), ("guard", guard)];
        let text = fill_text(formula, &|name| slots.iter().find(|slot| slot.0 == name)?.1.cloned())?;
        old.data = Data::Text(text.into());
    }
    Some(all)
}

/// `guards` are for the whole of `inner`.
fn guarded(mut guards: Node, inner: Node) -> Option<Node> {
    let would_sift = guards.get("if").is_some_and(reads_target) && inner.get("target").is_some();
    let clashes = has_any(&inner, &GUARDS) || would_sift || inner.keys().any(|key| guards.get(key).is_some());
    match has_any(&guards, &LOOPS) {
        true if clashes || is_guarded(&inner) || inner.get("then").is_some() => return None,
        false if clashes => guards.insert("then", inner),
        _ => guards.overlay(&inner, &[]),
    }
    Some(guards)
}

fn action_of(step: &Node) -> Option<Node> {
    let steps = |node: &Node| pack(node.list()?, &node.place);
    let is_misplaced = |(key, value)| is_flag(key, value) || AMENDMENTS.contains(&key) || key == "lasting";
    if is_passive(step) || step.entries().any(is_misplaced) {
        return None;
    }
    let mut action = step.clone();
    let [body, otherwise, for_each] = ["do", "else", "for_each"].map(|key| action.remove(key));
    for key in ["each_foe", "later"] {
        if let Some(inner) = step.get(key) {
            action.insert(key, steps(inner)?);
        }
    }
    if let Some(options) = step.get("choose").and_then(Node::list).filter(|options| options.len() <= OPTIONS.len()) {
        let options = options.iter().map(steps).collect::<Option<Vec<_>>>()?;
        action.insert("choose", table(OPTIONS.into_iter().zip(options), &step.place));
    }
    if let Some(body) = for_each {
        let pick = action.get_mut(picking_keys().find(|key| step.get(key).is_some())?)?;
        (pick.table().is_some() && pick.get("do").is_none()).then_some(())?;
        pick.insert("do", steps(&body)?);
    }
    if let Some(body) = body {
        action = guarded(action, steps(&body)?)?;
    }
    if let Some(otherwise) = otherwise {
        action.insert("else", steps(&otherwise)?);
    }
    Some(action)
}

/// Adds the effect of a step to an action, if it can run there as it would after it.
fn join(action: &mut Node, step: &Node, is_same_target: bool) -> bool {
    let last = action.keys().filter(|key| !["target", "recipient", "hits", "arrive"].contains(key)).last();
    let clashes = |(key, value): (&str, &Node)| match action.get(key) {
        Some(own) if LISTED.contains(&key) => last != Some(key) || value.keys().any(|name| own.get(name).is_some()),
        Some(own) if key == "recipient" || key == "target" => own != value || !is_same_target,
        own => own.is_some(),
    };
    let would_receive = |one: &Node, other: &Node| {
        one.get("recipient").is_some() && other.get("recipient").is_none() && has_any(other, &RECEIVED)
    };
    // An action's targets are found before any of its effects.
    let would_miss = has_any(action, &NEWCOMERS) && step.get("target").is_some();
    let would_aim = step.get("target").is_some()
        && action.get("target").is_none()
        && (is_aimless(action) || has_any(action, &AIMED));
    let is_apart = [&*action, step].into_iter().any(|it| is_guarded(it) || it.get("then").is_some());
    let can_join = !is_apart
        && !would_aim
        && !would_miss
        && !would_receive(action, step)
        && !would_receive(step, action)
        && !step.entries().any(clashes);
    if can_join {
        action.overlay(step, &LISTED);
    }
    can_join
}

pub fn pack(steps: &[Node], place: &Place) -> Option<Node> {
    // The first is the action itself, and the others are its `then`.
    let mut actions = vec![table([], place)];
    for step in amended(steps)? {
        let mut step = action_of(&step)?;
        let aimed = actions.iter().rposition(|action| action.get("target").is_some());
        let earlier = aimed.and_then(|at| actions[at].get("target")).cloned();
        let word = step.get("target").and_then(Node::text);
        let (says_same, says_chosen) = (word == Some(SAME), word == Some("chosen"));
        if says_same || says_chosen && earlier.is_none() {
            step.remove("target");
        }
        // "Take 2 damage. Deal 9 damage" is not all at oneself.
        if earlier.as_ref().and_then(Node::text) == Some("self") && !says_same && is_aimless(&step) {
            step.insert("target", Node::new_text("chosen", place));
        }
        let keeps_to_it = earlier.is_some() && is_aimless(&step);
        let is_same_target = step.get("target").is_none_or(|own| is_crowd(own) && Some(own) == earlier.as_ref());
        let last = actions.len() - 1;
        // After "all enemies", a bare "Apply 1 Weak" may mean one of them or all. After "an ally", it may mean them or an enemy.
        let is_unclear = !says_same && earlier.as_ref().is_some_and(|it| is_crowd(it) || may_be_a_friend(it));
        if keeps_to_it && (is_unclear || aimed != Some(0) && aimed != Some(last)) {
            return None;
        }
        match join(&mut actions[last], &step, is_same_target) {
            true => {}
            false if keeps_to_it && aimed != Some(0) => add_then(&mut actions[last], step),
            false => actions.push(step),
        }
    }
    let mut action = actions.remove(0);
    if action.keys().next().is_none() && actions.len() == 1 {
        return actions.pop();
    }
    actions.into_iter().for_each(|later| add_then(&mut action, later));
    Some(action)
}

fn add_passive(holder: &mut Node, mut step: Node) -> Option<()> {
    if let Some(mut scope) = step.remove("when") {
        let (event, side) = (scope.remove("event")?, if scope.remove("before").is_some() { "before" } else { "on" });
        let trigger = guarded(scope, pack(step.get("do")?.list()?, &step.place)?)?;
        step = table([(side, table([(event.text()?, trigger)], &step.place))], &step.place);
    }
    for (key, value) in step.entries() {
        let merged = match holder.get(key) {
            None => value.clone(),
            Some(own) if key == "modify" => list([own.as_many(), value.as_many()].concat(), &own.place),
            Some(own) if own == value && is_flag(key, value) => continue,
            Some(own)
                if ["on", "before", "statuses"].contains(&key) && value.keys().all(|name| own.get(name).is_none()) =>
            {
                table(own.entries().chain(value.entries()).map(|(name, it)| (name, it.clone())), &own.place)
            }
            Some(_) => return None,
        };
        holder.insert(key, merged);
    }
    Some(())
}

/// What a card does by being there stands on the card. What it leaves behind is its `lasting`.
pub fn pack_entry(steps: Vec<Node>, home: Home, place: &Place) -> Option<Node> {
    let (mut own, mut lasting, mut actions) = (table([], place), table([], place), Vec::new());
    let (mut end, mut lasts_first) = (None, false);
    for mut step in steps {
        let flag =
            step.entries().find(|(key, value)| is_flag(key, value)).map(|(key, _)| FLAGS[OF_CARDS..].contains(&key));
        let (held, until) = (step.remove("held"), ENDS.map(|(key, _)| step.remove(key)));
        let (is_held, is_about_itself) = (held.is_some(), held.is_some_and(|held| held.text() == Some(THIS)));
        let is_lasting =
            until[0].is_some() || home == Home::Spell && !is_held && step.at(["when", "while_in"]).is_none();
        let is_for_statuses = step.keys().any(|key| PASSIVES[3..].contains(&key));
        // This turn has begun, and foes attack after it ends, so these would miss one of their turns.
        let event = step.at(["when", "event"]).and_then(Node::text);
        let is_early = (matches!(event, Some("turn_start" | "attacked"))
            || event == Some("damaged") && step.at(["when", "whose"]).is_none()
            || has_any(&step, &["damage_taken", "keep_block"]))
            && until[0].as_ref().and_then(Node::text) == Some("turn_end");
        match (home, flag) {
            _ if is_early => return None,
            (Home::Spell | Home::Permanent, _) if !is_lasting && is_about_a_card(&step) != is_about_itself => {
                return None;
            }
            (Home::Status, _) if is_held => return None,
            _ if is_action(&step) => actions.push(step),
            (Home::Move, _) | (Home::Status, Some(false)) | (Home::Spell | Home::Permanent, Some(true)) => return None,
            (Home::Spell, _) if step.get("statuses").is_some() => return None,
            (_, None) if is_lasting && !has_any(&step, &["on", "before", "lasting"]) => {
                // One power ends all at once.
                if home == Home::Status || *end.get_or_insert(until.clone()) != until {
                    return None;
                }
                lasts_first |= actions.is_empty();
                add_passive(&mut lasting, step)?;
            }
            _ if is_for_statuses && home != Home::Status => return None,
            _ => add_passive(&mut own, step)?,
        }
    }
    let mut rule = pack(&actions, place).filter(|_| home != Home::Status || actions.is_empty())?;
    // A creature can be played with nobody to aim at.
    if let Some(target) = rule.get_mut("target").filter(|it| home == Home::Permanent && is_picked(it)) {
        target.insert("optional", Node::new(Data::Bool(true), place));
    }
    if let Some(end) = end {
        ENDS.into_iter().zip(end).for_each(|((_, key), end)| end.into_iter().for_each(|end| lasting.insert(key, end)));
        add_passive(&mut own, table([("lasting", lasting)], place))?;
    }
    if let Some(lasting) = own.remove("lasting") {
        let mut head = table([("lasting", lasting)], place);
        if is_guarded(&rule) {
            rule = table([("then", rule)], place);
        }
        let later = rule.remove("then");
        if !lasts_first {
            std::mem::swap(&mut head, &mut rule);
        }
        head.overlay(&rule, &[]);
        later.into_iter().for_each(|later| head.insert("then", later));
        rule = head;
    }
    // A card that exhausts itself and others has the one key for both.
    if own.get("exhaust").is_some() && rule.get("exhaust").is_some() {
        rule = table([("then", rule)], place);
    }
    rule.overlay(&own, &[]);
    Some(rule)
}

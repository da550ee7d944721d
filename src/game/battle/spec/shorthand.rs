//! What a card writes on itself, and the rest of ashlab sees apart: its upgrade, its power and its own numbers.

use std::sync::Arc;

use super::entries::UPGRADE_OF;
use super::resolve_like;
use super::tree::tables_at;
use crate::expr::{Formula, Value};
use crate::source::{Data, Error, Errors, Node, Result, Table};

const LONGEST_POWER: i64 = 12;

fn has_table(card: &Node, key: &str) -> bool {
    card.get(key).is_some_and(|value| value.table().is_some())
}

fn any_card_has(spec: &Node, key: &str) -> bool {
    let mut cards = spec.get("cards").into_iter().flat_map(Node::entries);
    spec.at(["card_fields", key]).is_none() && cards.any(|(_, card)| has_table(card, key))
}

/// Makes each `upgraded` a card of its own, which is `like` the first and has a `+` after its id.
pub fn with_upgrades(spec: Node) -> Result<Node> {
    with_upgrades_of(spec, |_| true)
}

/// The same for some of the cards.
pub fn with_upgrades_of(mut spec: Node, is_wanted: impl Fn(&Node) -> bool) -> Result<Node> {
    let Some(written) = spec.get("cards").filter(|_| any_card_has(&spec, "upgraded")).cloned() else { return Ok(spec) };
    let mut cards = Table::new();
    for (id, card) in written.entries() {
        let (is_split, mut id, mut card) = (is_wanted(card), id.to_owned(), card.clone());
        while let Some(mut upgrade) =
            (is_split && has_table(&card, "upgraded")).then(|| card.remove("upgraded")).flatten()
        {
            if written.get(&format!("{id}+")).is_some() {
                return Err(Error::at(
                    upgrade.key_place(),
                    format!("`{id}+` is a card already"),
                    "keep one of the two",
                ));
            }
            upgrade.insert("like", Node::from_json(&serde_json::json!({ UPGRADE_OF: id }), upgrade.key_place()));
            if let Some(name) = card.get("name").filter(|_| upgrade.get("name").is_none()) {
                upgrade.insert("name", Node::new_text(&format!("{}+", name.text().unwrap_or(&id)), &name.place));
            }
            cards.insert(id.as_str().into(), std::mem::replace(&mut card, upgrade));
            id.push('+');
        }
        cards.insert(id.into(), card);
    }
    spec.insert("cards", Node { data: Data::Table(cards.into()), ..written });
    Ok(spec)
}

/// Makes each `lasting` a status with its card's id, and leaves that id in its place.
pub fn with_powers(mut spec: Node) -> Result<Node> {
    let Some(written) = spec.get("cards").filter(|_| any_card_has(&spec, "lasting")).cloned() else { return Ok(spec) };
    let mut statuses = spec.get("statuses").cloned().unwrap_or_else(|| Node::new_table(Table::new(), &written.place));
    let (mut cards, mut errors) = (written.clone(), Errors::default());
    for (id, own) in written.entries().filter(|(_, card)| card.keys().any(|key| key == "lasting" || key == "like")) {
        // A `like` that leads nowhere is reported when its card is read.
        let Ok(mut card) = resolve_like(&written, "card", id, own.key_place()).map(with_own_numbers) else { continue };
        let Some(power) = card.get("lasting").filter(|power| power.table().is_some()).cloned() else { continue };
        if statuses.get(id).is_some() {
            let cause = format!("this power is the status `{id}`, and there is one already");
            errors.add(Error::at(power.key_place(), cause, "remove or rename that status"));
        }
        if card.get("vanish").is_none() && power.get("ends").is_none() {
            card.insert("vanish", Node::new(Data::Bool(true), &power.place));
        }
        card.remove("like");
        card.insert("lasting", Node { data: Data::Text(id.into()), ..power.clone() });
        let stages = status_of(power, card.get("name")).and_then(|status| stages_of(id, status));
        errors.keep(stages).into_iter().flatten().for_each(|(id, status)| statuses.insert(&id, status));
        cards.insert(id, card);
    }
    spec.insert("cards", cards);
    spec.insert("statuses", statuses);
    errors.check().map(|()| spec)
}

/// A power that `lasts` is a status for each turn of it, which hands its copies on to the next. So each copy keeps its own time.
fn stages_of(id: &str, mut status: Node) -> Result<Vec<(String, Node)>> {
    let Some(lasts) = status.remove("lasts") else { return Ok(vec![(id.into(), status)]) };
    let waits = status.remove("waits").is_some_and(|flag| flag.data == Data::Bool(true));
    let (Data::Int(count @ 1..=LONGEST_POWER), Some(event), None) =
        (&lasts.data, status.get("ends").and_then(Node::text), status.get("ends_if"))
    else {
        let hint = format!("write a number from 1 to {LONGEST_POWER}, with `ends` and no `ends_if`");
        return Err(Error::at(&lasts.place, "this is no time for a power to last", hint));
    };
    let id_at = |left: i64| if left == *count { id.to_owned() } else { format!("{id} ({left} left)") };
    let stage = |left: i64| {
        let (mut stage, place) = (status.clone(), &lasts.place);
        if let Some(name) = status.get("name").and_then(Node::text).filter(|_| left < *count) {
            stage.insert("name", Node::new_text(&format!("{name} ({left} left)"), place));
        }
        if left > 1 {
            if waits {
                ["on", "before"].into_iter().for_each(|triggers| _ = stage.remove(triggers));
            }
            let hand_on = Node::from_json(&serde_json::json!({ "later": { "gain": { id_at(left - 1): 1 } } }), place);
            let actions = Vec::from_iter(stage.at(["on", event]).cloned().into_iter().chain([hand_on]));
            let under = |key: &str, inner: Node| Node::new_table(Table::from_iter([(key.into(), inner)]), place);
            stage.overlay(
                &under("on", under(event, under("then", Node::new(Data::List(actions.into()), place)))),
                &["on"],
            );
        }
        (id_at(left), stage)
    };
    Ok((1..=*count).rev().map(stage).collect())
}

/// A stack is a copy of the power, and each copy does all that it says.
fn status_of(mut power: Node, name: Option<&Node>) -> Result<Node> {
    if Formula::names_under(&power, "stacks").iter().any(|name| name == "stacks") {
        let hint = "write the number, or name it with `n`: each copy of a power works by itself";
        return Err(Error::at(power.key_place(), "a power has no `stacks`", hint));
    }
    if let Some(decay) = power.get("decay") {
        let hint = "write `ends`; for something that counts down, `gain` stacks of a status that has `decay`";
        return Err(Error::at(decay.key_place(), "a power has no stacks to lose", hint));
    }
    let sums = ["damage_dealt", "damage_taken", "block_gained"].into_iter().flat_map(|modifier| {
        [("add", "*"), ("times", "**")].map(|(key, operator)| (vec![modifier.to_owned(), key.to_owned()], operator))
    });
    let additions = tables_at(&power, &["modify", "add"]).into_iter().flat_map(|path| {
        let keys = power.at(&path).into_iter().flat_map(Node::keys);
        Vec::from_iter(keys.map(|key| ([&path[..], &[key.to_owned()]].concat(), "*")))
    });
    for (path, operator) in Vec::from_iter(sums.chain(additions)) {
        if let Some(amount) = power.at_mut(&path).filter(|amount| amount.table().is_none()) {
            let once = amount.number().map_or_else(|| Value::of_node(amount).to_string(), |number| number.to_plain());
            amount.data = Data::Text(format!("({once}) {operator} stacks").into());
        }
    }
    power.insert("each_stack", Node::new(Data::Bool(true), &power.place));
    if let Some(name) = name.filter(|_| power.get("name").is_none()) {
        power.insert("name", name.clone());
    }
    Ok(power)
}

/// Writes in the value of each `n.NAME` that a card's formulas read.
pub fn with_own_numbers(mut card: Node) -> Node {
    if let Some(numbers) = card.get("n").filter(|numbers| numbers.table().is_some()).cloned() {
        fill_in(&mut card, &numbers);
    }
    card
}

fn fill_in(node: &mut Node, numbers: &Node) {
    match &mut node.data {
        Data::Table(table) => {
            let values = Arc::make_mut(table).iter_mut().filter(|(key, _)| !["name", "text"].contains(&&***key));
            values.for_each(|(_, value)| fill_in(value, numbers));
        }
        Data::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| fill_in(item, numbers)),
        Data::Text(text) if text.contains("n.") => {
            let value_of = |name: &str| numbers.get(name.strip_prefix("n.")?)?.number();
            node.data = match value_of(text.trim()) {
                Some(number) => Node::new_number(number, &node.place).data,
                None => {
                    let formula = Formula(node.clone());
                    let filled = formula.with_names_replaced(|name| Some(format!("({})", value_of(name)?.to_plain())));
                    Data::Text(filled.into())
                }
            };
        }
        _ => {}
    }
}

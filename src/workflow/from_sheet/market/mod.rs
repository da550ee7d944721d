//! A spec for a sheet whose cards are bought from a market, in a game that is won by points.

mod columns;

use super::decks::{cards_in, deck, median};
use super::mapping::{Mapping, unit_of};
use super::{Reading, formula_name, key, quoted};
use crate::sheet::Column;
use crate::source::{Node, Result};
pub(super) use columns::recognise;
use columns::{amount_of, rules};

/// For a sheet with no plain money or no plain points: prices and amounts, where a usual card has `USUAL_PRICE`.
const SPARE_MONEY: [[f64; 2]; 3] = [[0.0, 1.0], [3.0, 2.0], [6.0, 3.0]];
const SPARE_POINTS: [[f64; 2]; 3] = [[2.0, 1.0], [5.0, 3.0], [8.0, 6.0]];
const USUAL_PRICE: f64 = 4.0;
const LABELS: [&str; 5] = ["name", "text", "price", "tags", "n"];

/// The cards that only give some of one thing, from the least.
fn plain_cards<'a>(cards: &[(&'a str, &Node)], fields: &[String], path: &[&str]) -> Vec<&'a str> {
    let amount = |card: &Node| {
        let has_no_more = card.with_descendants().filter_map(|it| it.get("gain")).all(|it| it.keys().count() == 1);
        let is_a_rule = |(key, value): &(&str, &Node)| {
            !LABELS.contains(key) && !fields.iter().any(|it| it == key) && value.to_json() != 0
        };
        let is_plain = has_no_more && card.entries().filter(is_a_rule).count() == 1;
        card.at(path)?.number()?.to_i64().filter(|amount| is_plain && *amount > 0)
    };
    let mut found = Vec::from_iter(cards.iter().filter_map(|(id, card)| Some((amount(card)?, *id))));
    found.sort_by_key(|(amount, _)| *amount);
    found.dedup_by_key(|(amount, _)| *amount);
    found.into_iter().map(|(_, id)| id).collect()
}

/// The ids of the sheet's plain money or points or, where it has too few, those of stand-ins, which are written to `lines`.
fn basics(own: Vec<&str>, name: &str, spares: [(f64, String); 3], lines: &mut String) -> Vec<String> {
    if own.len() > 1 {
        return own.into_iter().map(String::from).collect();
    }
    *lines += &format!("# The sheet has too few cards that are only {name}, so these stand in.\n");
    let write = |(size, (price, text)): (&str, (f64, String))| {
        *lines += &format!("{size}_{name} = {{ price = {price}, text = \"{text}\" }}\n");
        format!("{size}_{name}")
    };
    ["small", "middling", "large"].into_iter().zip(spares).map(write).collect()
}

fn is_none_of(ids: &[String]) -> String {
    let quote = |id: &String| if id.contains('\'') { format!("\"{id}\"") } else { format!("'{id}'") };
    format!("not (card.id in [{}])", Vec::from_iter(ids.iter().map(quote)).join(", "))
}

pub(super) fn spec(mut map: Mapping, ids: &Column) -> Result<Reading> {
    let mut card_lines = String::from("\n[cards]\n");
    let (template, tag) = rules(&mut map, &mut card_lines)?;
    let blanks = [("DECK", ""), ("STACKS", ""), ("CARDS", &card_lines)];
    let formulas = [("PLAYABLE", "'true'"), ("PAID", "1"), ("END", "'false'")];
    let (spec, _) = map.tried(&template, &[&blanks[..], &formulas].concat())?;
    let cards = cards_in(&spec, ids);
    let column = map.column_for("price").unwrap_or(ids);
    let unit = unit_of(column);
    let prices = Vec::from_iter(column.cells.iter().map(|price| amount_of(&price.text, unit)));
    let usual = median(&Vec::from_iter(prices.iter().map(|price| price.map(f64::from))));
    let scale = usual.map_or(1.0, |usual| (usual / USUAL_PRICE).round().max(1.0));

    let is_an_action = |card: &Node| card.get("tags").into_iter().flat_map(Node::as_many).any(|it| it.text() == tag);
    let treasures = Vec::from_iter(cards.iter().copied().filter(|(_, card)| !is_an_action(card)));
    let money = SPARE_MONEY.map(|[price, coins]| (scale * price, format!("+{} coins.", scale * coins)));
    let money = basics(plain_cards(&treasures, &map.fields, &["gain", "coins"]), "money", money, &mut card_lines);
    let points = SPARE_POINTS.map(|[price, points]| (scale * price, format!("{points} VP.")));
    let points = basics(
        plain_cards(&cards, &map.fields, &["on", "scoring", "gain", "points"]),
        "points",
        points,
        &mut card_lines,
    );

    // A free card, such as a curse, is there only to be gained.
    let all_rules = String::from_iter(cards.iter().map(|(_, card)| card.to_json().to_string()));
    let is_a_ware = |(id, price): &(&str, Option<u32>)| {
        let is_basic = money.iter().chain(&points).any(|basic| basic == id);
        !is_basic && price.is_some_and(|price| price > 0 || all_rules.contains(&format!("'{id}'")))
    };
    let wares = ids.cells.iter().map(|id| &*id.text).zip(prices).filter(is_a_ware).map(|(id, _)| id);
    let stacks = [deck(money.iter().map(|id| &**id), 40), deck(points.iter().map(|id| &**id), 8), deck(wares, 10)];
    let stacks = stacks.join(", ");
    let takes_an_action = tag.map_or(is_none_of(&money), |tag| formula_name("card.tag", tag));
    let best = formula_name("copies", &points[points.len() - 1]);
    let end = format!("{best}.supply == 0 or count(supply.left == 0 over supply) >= 3 or turn > 40");
    map.finish(
        &template,
        &[
            ("DECK", &format!("{} = 7, {} = 3", key(&money[0]), key(&points[0]))),
            ("STACKS", stacks.trim_end_matches([',', ' '])),
            ("CARDS", &card_lines),
            ("PLAYABLE", &quoted(&is_none_of(&points))),
            ("PAID", &quoted(&format!("if({takes_an_action}, 1, 0)"))),
            ("END", &quoted(&end)),
        ],
    )
}

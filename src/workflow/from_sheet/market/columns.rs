//! Which sheets are a market's, and what their columns and words make of its rules.

use super::super::heads::{self, distinct, filled, find, has_amounts, is_numeric};
use super::super::mapping::{Mapping, unit_of};
use super::super::{key, prose, quoted};
use crate::sheet::{Cell, Column, Table, fold};
use crate::source::{Error, Result};

const TEMPLATE: &str = include_str!("../../../../templates/new/market.spec.toml.in");
const PRICES: &str = "price 价格";
/// The words that follow a number in a text.
const MONEY: &str = "coins gold money credits 金币";
const ACTIONS: &str = "actions 行动";
const BUYS: &str = "buys 购买";
const POINTS: &str = "VP victory points 胜利点 分";
const HARM: &str = "damage 伤害";
const MONEY_HEADS: &str = "coins coin money income 金币";
const POINTS_HEADS: &str = "vp vps victorypoints points 胜利点 分数";
const NO_LIMIT: &str = "99";

/// Whether a text has a number before this word, or its singular.
fn gives(text: &Cell, word: &str) -> bool {
    let (text, word) = (fold(&text.text), fold(word));
    let mut rests = text.split(|mark: char| mark.is_ascii_digit()).skip(1);
    rests.any(|rest| rest.trim_start_matches([' ', '个', '次', '点']).starts_with(word.trim_end_matches('s')))
}

fn cards_that_give(text: &Column, word: &str) -> usize {
    filled(text).filter(|cell| gives(cell, word)).count()
}

/// The one of some words that most cards use.
fn word_for(text: &Column, words: &'static str) -> Option<&'static str> {
    words.rsplit(' ').max_by_key(|word| cards_that_give(text, word)).filter(|word| cards_that_give(text, word) > 0)
}

fn price_heads() -> String {
    format!("{} {PRICES}", heads::COSTS)
}

/// Why it is the sheet of a market.
pub fn recognise(table: &Table) -> Option<String> {
    let price = &table.columns[find(table, &price_heads(), has_amounts)?].head.text;
    let text = &table.columns[prose::rules(table)?];
    let has_points = word_for(text, POINTS).is_some() || find(table, POINTS_HEADS, is_numeric).is_some();
    let word = word_for(text, BUYS).or(word_for(text, MONEY).filter(|_| has_points))?;
    // A roguelike's cards may give gold too.
    let is_of_fights = word_for(text, HARM).is_some_and(|it| cards_that_give(text, it) >= cards_that_give(text, word));
    (!is_of_fights).then(|| format!("it has the column `{price}`, and its cards give {word}"))
}

/// There is none for one that is no plain number, such as `4P`.
pub fn amount_of(price: &str, unit: Option<&str>) -> Option<u32> {
    price.trim_start_matches('$').trim_end_matches(unit.unwrap_or_default()).trim().parse().ok()
}

fn map_prices(map: &mut Mapping, column: &Column) {
    let unit = unit_of(column);
    let dressed = Vec::from_iter(distinct(column).into_iter().filter(|price| price.parse::<u32>().is_err()));
    let odd = Vec::from_iter(dressed.iter().copied().filter(|price| amount_of(price, unit).is_none())).join(", ");
    map.reading
        .notes
        .extend((!odd.is_empty()).then(|| format!("A card with one of these prices is not on sale: {odd}.")));
    let word = |price| quoted(&amount_of(price, unit).map(|amount| amount.to_string()).unwrap_or_default());
    map.add_words("price", dressed.into_iter().map(|price| (price, word(price))).collect());
}

/// Gives the tag of the cards that take an action, if there is one.
fn map_types<'a>(map: &mut Mapping<'a>) -> Option<&'a str> {
    let index = find(map.table, &format!("{} types tags", heads::TYPE_HEADS), |_| true)?;
    map.assign(index, "tags", "`tags`, since a card may have several types");
    let column = &map.table.columns[index];
    let types = distinct(column);
    let parts = |all: &'a str| all.split(['-', '–', '—', '/', ',', ';', '&', '、']).map(str::trim);
    // `Action` and `action` have to be one tag.
    let tags = Vec::from_iter(types.iter().copied().flat_map(parts));
    let first_spelling = |part: &'a str| tags.iter().copied().find(|tag| fold(tag) == fold(part)).unwrap_or(part);
    let listed = |all: &'a str| Vec::from_iter(parts(all).map(first_spelling)).join("; ");
    let is_respelt =
        |all: &&'a str| filled(column).any(|cell| fold(&cell.text) == fold(all) && cell.text != listed(all));
    map.add_words("tags", types.iter().copied().filter(is_respelt).map(|all| (all, quoted(&listed(all)))).collect());
    tags.iter().copied().find(|tag| heads::is_among(tag, "action 行动 行动牌"))
}

/// Keeps a column of amounts as a field, if some card's text does not say its own. It gives the lines by which the others do not count twice.
fn map_amounts(map: &mut Mapping, field: &str, heads: &str, is_said: impl Fn(&Cell) -> bool) -> Option<String> {
    let index = find(map.table, heads, is_numeric).filter(|index| map.uses[*index].is_none())?;
    let amounts = map.numbers(Some(&map.table.columns[index]));
    let rows = map.column_for("id")?.cells.iter().zip(&map.text?.cells).zip(amounts);
    let rows = rows.filter(|(_, amount)| amount.is_some_and(|amount| amount != 0.0)).map(|(row, _)| row);
    let (said, unsaid): (Vec<_>, Vec<_>) = rows.partition(|(_, text)| is_said(text));
    unsaid.first()?;
    map.assign(index, field, &format!("`{field}`"));
    Some(said.iter().map(|(id, _)| format!("{}.{field} = 0   # its text says it\n", key(&id.text))).collect())
}

/// The template with the sheet's own words and columns. It says too which tag takes an action.
pub fn rules<'a>(map: &mut Mapping<'a>, card_lines: &mut String) -> Result<(String, Option<&'a str>)> {
    map.rules_text();
    map.fill("name", heads::NAMES, |_| true);
    let Some((text, prices)) = map.text.zip(map.fill("price", &price_heads(), has_amounts)) else {
        let hint = "name them, as in `--with columns.price=HEAD --with columns.text=HEAD`";
        return Err(Error::new("a market needs a column of prices, and one of rules in words", hint));
    };
    map_prices(map, prices);
    let tag = map_types(map);
    let (mut fields, mut score, mut income) = (String::from("@FIELDS@"), String::from("points"), "");
    let says = |words: &'static str| move |text: &Cell| words.split(' ').any(|word| gives(text, word));
    if let Some(lines) = map_amounts(map, "vp", POINTS_HEADS, says(POINTS)) {
        *card_lines += &lines;
        fields += "\ncard_fields.vp = 0";
        score.extend(["hand", "draw_pile", "discard_pile"].map(|pile| format!(" + sum({pile}.vp over {pile})")));
    }
    if let Some(lines) = map_amounts(map, "worth", MONEY_HEADS, |it| says(MONEY)(it) || it.text.contains('$')) {
        *card_lines += &lines;
        fields += "\ncard_fields.worth = 0";
        income = "\non.card_played.gain.coins = \"card.worth\"";
    }
    map.own_numbers();
    map.keywords();
    map.settle_the_rest("cards", false)?;
    let [coin, action, buy] = [MONEY, ACTIONS, BUYS].map(|words| word_for(text, words));
    // A game in which no card gives more of them has no limit on them.
    let limit = |word: Option<&str>| if word.is_some() { "1" } else { NO_LIMIT };
    let fills = [
        ("@FIELDS@", &*fields),
        ("@HP@", if word_for(text, HARM).is_some() { "\nplayer.hp = 50" } else { "" }),
        ("@SCORE@", &quoted(&score)),
        ("@INCOME@", income),
        ("@COIN@", coin.unwrap_or("coins")),
        ("@ACTION@", action.unwrap_or("actions")),
        ("@BUY@", buy.unwrap_or("buys")),
        ("@POINTS@", "(VP~|Victory [point~]|point~|胜利点|分)"),
        ("@ACTIONS@", limit(action)),
        ("@BUYS@", limit(buy)),
    ];
    Ok((fills.into_iter().fold(TEMPLATE.into(), |template, (gap, fill)| template.replace(gap, fill)), tag))
}

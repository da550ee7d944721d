//! A spec for a sheet whose cards stay on the table and fight.

use super::decks::{deck, median};
use super::heads::{self, HEALTHS, POWERS, distinct, find, has_amounts};
use super::mapping::Mapping;
use super::{Reading, prose};
use crate::sheet::{Cell, Column, Table};
use crate::source::Result;

const TEMPLATE: &str = include_str!("../../../templates/new/creatures.spec.toml.in");
const DUEL_CARDS: usize = 15;
const MOST_COPIES: usize = 4;
/// A player has at least so much HP, and outlasts so many blows of a middling creature.
const USUAL_HP: f64 = 30.0;
const FEWEST_BLOWS: f64 = 5.0;
const TYPES: &str = "minion unit creature monster character follower 生物 随从 单位 怪兽 角色";
/// In a sheet with no creatures, these are a card's damage and block.
const STRENGTHS: &str = "strength str 力量 战力";
const DEFENCES: &str = "def defense defence 防御 防御力";

/// With the heads that only add whose stat it is, such as `Card HP`.
fn as_stats(lists: [&str; 2]) -> String {
    let words = lists.into_iter().flat_map(|words| words.split(' '));
    Vec::from_iter(words.flat_map(|word| ["", "card", "base", "unit"].map(|owner| format!("{owner}{word}")))).join(" ")
}

/// A column of types, and its words for a creature.
fn types(table: &Table) -> Option<(usize, Vec<&str>)> {
    let is_of_types = |column: &Column| {
        let head = heads::squeezed(&column.name);
        ["type", "kind", "category", "类型", "种类"].iter().any(|end| head.ends_with(end)) && !head.contains("target")
    };
    let columns = table.columns.iter().enumerate().filter(|(_, column)| is_of_types(column));
    let is_a_creature = |word: &&str| heads::has_word(word, TYPES) && !word.contains(['\'', '"', '\\']);
    let mut found =
        columns.map(|(at, column)| (at, Vec::from_iter(distinct(column).into_iter().filter(is_a_creature))));
    found.find(|(_, words)| !words.is_empty())
}

fn is_positive(column: &Column, row: usize) -> bool {
    column.cells[row].text.parse::<f64>().is_ok_and(|number| number > 0.0)
}

/// Why it is a sheet of creatures.
pub(super) fn recognise(table: &Table) -> Option<String> {
    let column = |words: &str| find(table, words, has_amounts).map(|index| &table.columns[index]);
    let [power, health, defence] =
        [[POWERS, STRENGTHS], [HEALTHS, HEALTHS], [DEFENCES, DEFENCES]].map(|it| column(&as_stats(it)));
    let (cost, has_text) = (column(heads::COSTS).or(column("energy 能量")), prose::rules(table).is_some());
    let often_has_both = |(one, other): &(&Column, &Column)| {
        let rows = one.cells.len();
        has_text && 3 * (0..rows).filter(|row| is_positive(one, *row) && is_positive(other, *row)).count() >= rows
    };
    match (cost, power.zip(health).or(power.zip(defence).filter(often_has_both))) {
        (Some(cost), Some((power, health))) => {
            Some(format!("it has the columns `{}`, `{}` and `{}`", cost.head.text, power.head.text, health.head.text))
        }
        // Every enemy has health.
        (None, Some((power, health))) if has_text && health.cells.iter().any(Cell::is_void) => {
            Some(format!("some of its cards have `{}` and `{}`", power.head.text, health.head.text))
        }
        _ => types(table)
            .filter(|_| has_text && table.columns.iter().any(heads::is_numeric))
            .map(|(at, words)| format!("`{}` calls some cards `{}`", table.columns[at].head.text, words[0])),
    }
}

/// Which cards are creatures, and their HP. Where a game has one stat, that is both its attack and its HP.
fn board(map: &Mapping, has_health: bool) -> [String; 2] {
    let stat = if has_health { "card.health" } else { "card.power" };
    let typed = types(map.table).filter(|(at, _)| !has_health && map.uses[*at].as_deref() == Some("type"));
    let tests = typed.map(|(_, words)| Vec::from_iter(words.iter().map(|word| format!("card.type == '{word}'"))));
    [tests.map_or(format!("{stat} > 0"), |tests| format!("{stat} > 0 and ({})", tests.join(" or "))), stat.into()]
}

pub(super) fn spec(mut map: Mapping, ids: &Column) -> Result<Reading> {
    map.rules_text();
    map.fill("name", heads::NAMES, |_| true);
    let [cost, power, health] = [
        ("cost", format!("{} energy 能量", heads::COSTS)),
        ("power", as_stats([POWERS, STRENGTHS])),
        ("health", as_stats([HEALTHS, DEFENCES])),
    ]
    .map(|(target, words)| map.fill(target, &words, has_amounts));
    cost.into_iter().for_each(|column| map.costs(column));
    [("power", power), ("health", health)].into_iter().for_each(|(stat, column)| map.stats(stat, column));
    if map.text.is_some() {
        match types(map.table).filter(|(at, _)| map.uses[*at].is_none()) {
            Some((at, _)) => map.assign(at, "type", "`type`"),
            None => map.types(),
        }
        map.own_numbers();
        if cost.is_none() {
            map.ask_what_cards_cost();
        }
    }
    if power.is_none() {
        map.ask_for_numbers("power", "which column has a creature's attack", "delete this line, if none has");
    }
    map.keywords();
    map.settle_the_rest("cards", false)?;
    let [takes, hp] = board(&map, health.is_some());
    let player_hp = USUAL_HP.max(FEWEST_BLOWS * median(&map.numbers(power)).unwrap_or(0.0)).round().to_string();
    let template = &TEMPLATE.replace("@TAKES@", &takes).replace("@HP@", &hp).replace("@PLAYER_HP@", &player_hp);
    let (spec, unread) = map.tried(template, &[("DECK", "")])?;
    let (costs, bodies) =
        (map.numbers(cost), map.numbers(map.column_for(if health.is_some() { "health" } else { "power" })));
    let (mut rows, id) = (Vec::from_iter(0..ids.cells.len()), |row: &usize| &*ids.cells[*row].text);
    rows.sort_by(|one, other| costs[*one].unwrap_or(0.0).total_cmp(&costs[*other].unwrap_or(0.0)));
    let is_read = |id: &&str| spec.at(["cards", id]).is_some();
    let others = rows.extract_if(.., |row| bodies[*row] <= Some(0.0)).filter(|row| is_read(&id(row))).count();
    let notes = &mut map.reading.notes;
    if map.text.is_none() {
        notes.push("Only cost, attack and health are read. Until the spec says what else a card does, it is judged by those alone.".into());
        notes.extend((others > 0).then(|| format!("{others} cards have no health, and so do nothing yet.")));
    }
    notes.extend(health.is_none().then(|| "No column has health, so a creature has as much as it has attack.".into()));
    notes.push("`--as costs` instead prices attack and health from your own costs, with no play.".into());
    let read = Vec::from_iter(rows.iter().map(id).filter(is_read));
    let waiting = Vec::from_iter(rows.iter().map(id).filter(|id| unread.cards.contains_key(*id)));
    map.finish(template, &[("DECK", &sample_deck(&read, &waiting))])
}

/// From creatures in the order of their costs. Where few are read, others join the deck once they are.
fn sample_deck(read: &[&str], waiting: &[&str]) -> String {
    fn spread<'a>(ids: &[&'a str], most: usize) -> impl Iterator<Item = &'a str> {
        let size = ids.len().min(most);
        (0..size).map(move |nth| ids[nth * ids.len() / size])
    }
    let size = read.len().min(DUEL_CARDS);
    let copies = (2 * DUEL_CARDS).div_ceil(size.max(1)).min(if waiting.is_empty() { usize::MAX } else { MOST_COPIES });
    let parts = [deck(spread(read, size), copies), deck(spread(waiting, 2 * (DUEL_CARDS - size)), 2)];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
}

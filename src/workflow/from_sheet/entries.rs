//! A spec for a sheet of cards or of enemies.

use indexmap::{IndexMap, IndexSet};

use super::decks::{cards_in, deck, median, number_of};
use super::heads::{self, CARD_KEYS, find, has_amounts};
use super::mapping::{EFFECTS, Mapping};
use super::{Reading, Subject, TableKind, creatures, key, market, prose, quoted};
use crate::game::battle::text::Unread;
use crate::sheet::{Column, Table, fold};
use crate::source::Result;

/// Other heads for a card's target. Left out, a card for all enemies would be played at one.
const AIMS: &str = "targets targeting targetmode targetscope targetingmode targetingtype targetingselector 目标类型";
const CARDS: &str = include_str!("../../../templates/new/cards.spec.toml.in");
const ENEMIES: &str = include_str!("../../../templates/new/enemies.spec.toml.in");
const STARTING_CARDS: usize = 4;

pub(super) fn recognise(table: &Table) -> Option<(TableKind, String)> {
    let head = |words: &str| find(table, words, has_amounts).map(|index| &table.columns[index].head.text);
    Some(match (head(heads::COSTS).or(head("energy 能量")), head(heads::HEALTHS), head(heads::ATTACKS)) {
        _ if let Some(why) = creatures::recognise(table) => (TableKind::Creatures, why),
        _ if let Some(why) = market::recognise(table) => (TableKind::Market, why),
        (Some(cost), ..) => (TableKind::Cards, format!("it has the column of costs `{cost}`")),
        (None, Some(health), Some(attack)) => {
            (TableKind::Enemies, format!("it has `{health}` and `{attack}`, and no costs"))
        }
        _ => (TableKind::Cards, format!("`{}` reads like rules", table.columns[prose::rules(table)?].head.text)),
    })
}

fn map_cards(map: &mut Mapping, ids: &Column) {
    map.rules_text();
    if map.text.is_none() {
        map.effects();
    }
    let mut columns = IndexMap::new();
    for (target, words) in CARD_KEYS {
        let (words, test): (String, fn(&Column) -> bool) = match *target {
            "type" => continue,
            "name" | "exhaust" => ((*words).into(), |_| true),
            "target" => (format!("{words} {AIMS}"), |column| !heads::is_numeric(column)),
            "cost" => (format!("{words} energy 能量"), has_amounts),
            _ if map.text.is_some() => continue,
            _ => (heads::as_amounts(words), has_amounts),
        };
        columns.extend(map.fill(target, &words, test).map(|column| (*target, column)));
    }
    map.types();
    if let Some(column) = columns.get("target") {
        let damages = map.numbers(columns.get("damage").copied());
        let rows = ids.cells.iter().map(|id| &*id.text).enumerate();
        map.targets(column, &Vec::from_iter(rows.filter(|(row, _)| damages[*row] > Some(0.0))));
    }
    if let Some(column) = columns.get("cost") {
        map.costs(column);
    }
    map.does_something |= columns.keys().any(|target| EFFECTS.contains(target));
    map.own_numbers();
    map.keywords();
}

/// The game's own word for block. It is no status yet, and in most texts it alone follows the card's number for block.
fn word_for_block(map: &Mapping, unread: &Unread) -> Option<String> {
    let (text, blocks) = (map.text?, map.numbers(map.column_for("n.block")));
    let rows = text.cells.iter().zip(blocks).filter_map(|(cell, block)| Some((cell, block.filter(|it| *it > 0.0)?)));
    let rows = Vec::from_iter(rows.map(|(cell, block)| (fold(&cell.text), block.to_string())));
    let names_it = |word: &str, (text, block): &(String, String)| {
        let before = text.split_once(word).and_then(|(before, _)| prose::numbers_in(before).next_back());
        before == Some(block) && prose::numbers_in(text).filter(|number| number == block).count() == 1
    };
    let is_usual =
        |word: &&str| rows.len() > 1 && 3 * rows.iter().filter(|row| names_it(word, row)).count() > 2 * rows.len();
    unread.statuses().find(is_usual).map(String::from)
}

/// A line of `[rules]`, if some cards are powers. One that only gives strength would otherwise be played again and again.
fn rule_for_powers(map: &Mapping) -> String {
    let types = map.column_for("type").map(|column| &column.cells);
    let powers = types.into_iter().flatten().filter(|cell| ["power", "能力", "能力牌"].contains(&&*fold(&cell.text)));
    let tests = IndexSet::<String>::from_iter(powers.map(|cell| format!("card.type == '{}'", cell.text)));
    match Vec::from_iter(tests).join(" or ") {
        test if test.is_empty() => test,
        test => format!(
            "# A power leaves the fight once it is played.\non.card_resolved = {{ if = \"{test}\", move = {{ from = \"it\", to = \"gone\" }} }}\n"
        ),
    }
}

fn cards(mut map: Mapping, ids: &Column) -> Result<Reading> {
    map_cards(&mut map, ids);
    let copies = heads::starting_copies(map.table).filter(|index| map.uses[*index].is_none());
    if let Some(index) = copies {
        map.lines += &format!("\ncopies = {}", quoted(&map.table.columns[index].name));
        map.reading.tell(&map.table.columns[index], "how many copies the player starts with");
        map.uses[index] = Some(String::new());
    }
    if map.text.is_some() && !map.uses.contains(&Some("cost".into())) {
        map.ask_what_cards_cost();
    }
    map.settle_the_rest("cards", true)?;
    if !map.does_something && map.reading.choices.is_empty() {
        map.ask_what_cards_do();
    }

    let mut template = CARDS.replace("@POWERS@", &rule_for_powers(&map));
    // The stand-ins are scaled to the sheet, so that the first audit has fights to judge.
    let blanks = [("DECK", ""), ("ENERGY", "3"), ("HP", "1"), ("FOE", "1"), ("LOW", "1"), ("HIGH", "1")];
    let (mut spec, mut unread) = map.tried(&template, &blanks)?;
    if let Some(word) = word_for_block(&map, &unread) {
        template += &format!("\n[phrases.block]\n{} = true\n", key(&word));
        map.reading.notes.push(format!("`{word}` was taken for block, as the numbers say. `[phrases.block]` says so."));
        (spec, unread) = map.tried(&template, &blanks)?;
    }
    let mut cards = cards_in(&spec, ids);
    let [cost, damage] =
        ["cost", "damage"].map(|key| median(&Vec::from_iter(cards.iter().map(|(_, card)| number_of(card, key)))));
    let (energy, damage) = ((2.0 * cost.unwrap_or(1.0)).max(3.0).round(), damage.unwrap_or(6.0));
    cards.retain(|(_, card)| {
        number_of(card, "cost").is_none_or(|cost| (0.0..=energy).contains(&cost))
            && number_of(card, "damage").is_none_or(|own| own <= 2.5 * damage)
            && card.get("unplayable").is_none_or(|flag| flag.to_json() == false)
    });
    let attacks = Vec::from_iter(
        cards.extract_if(.., |(_, card)| number_of(card, "damage") > Some(0.0)).take(STARTING_CARDS / 2),
    );
    let unread = ids.cells.iter().map(|id| &*id.text).filter(|id| unread.cards.contains_key(*id));
    let starting = attacks.into_iter().chain(cards).map(|(id, _)| id).chain(unread);
    let deck = deck(starting.take(STARTING_CARDS), 2);
    let deck = if copies.is_some() { String::new() } else { format!("deck = {{ {deck} }}\n") };
    let [hp, foe, low, high] = [14.0, 8.0, 1.5, 2.5].map(|times| (times * damage).ceil().to_string());
    map.finish(
        &template,
        &[("DECK", &deck), ("ENERGY", &energy.to_string()), ("HP", &hp), ("FOE", &foe), ("LOW", &low), ("HIGH", &high)],
    )
}

fn enemies(mut map: Mapping) -> Result<Reading> {
    map.fill("name", heads::NAMES, |_| true);
    let hp = map.fill("hp", heads::HEALTHS, has_amounts);
    let attack = map.fill("moves.attack.damage", heads::ATTACKS, has_amounts);
    map.fill("moves.attack.block", CARD_KEYS[3].1, has_amounts);
    map.settle_the_rest("enemies", true)?;
    let [hp, attack] = [hp, attack].map(|column| median(&map.numbers(column)).unwrap_or(10.0));
    let [own, strike, smash, guard] =
        [10.0 * attack, hp / 8.0, hp / 3.5, attack / 2.0].map(|number| number.ceil().to_string());
    map.finish(ENEMIES, &[("HP", &own), ("STRIKE", &strike), ("SMASH", &smash), ("GUARD", &guard)])
}

pub(super) fn spec(subject: &Subject, kind: TableKind) -> Result<Reading> {
    let table = &subject.table()?;
    let reading = Reading::new(match kind {
        TableKind::Cards => "a table of cards",
        TableKind::Creatures => "a table of creatures",
        TableKind::Market => "a table of cards to buy",
        _ => "a table of enemies",
    });
    let mut map = Mapping::new(subject, table, reading);
    let ids = map.ids()?;
    let mut reading = match kind {
        TableKind::Cards => cards(map, ids),
        TableKind::Creatures => creatures::spec(map, ids),
        TableKind::Market => market::spec(map, ids),
        _ => enemies(map),
    }?;
    reading.notes.push(
        "The rules, the player and the opponents are stand-ins. Make them your game's before you trust a verdict."
            .into(),
    );
    Ok(reading)
}

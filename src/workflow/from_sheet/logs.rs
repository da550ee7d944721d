//! Manifests for a row for each game or run.

use indexmap::IndexMap;

use super::heads::{self, distinct, filled, find, has_word, is_numeric, is_results, names_each_row, with_any_of};
use super::{Reading, Subject, TableKind, formula_name, key, listed, picks, prose, quoted};
use crate::sheet::{Answers, Column, Table};
use crate::source::{Error, Result};

const LOG: &str = include_str!("../../../templates/new/log.toml.in");
const CARD_LOG: &str = include_str!("../../../templates/new/card-log.toml.in");
/// Cards may have no names, and a price in several columns.
const PRICES: [&str; 4] = ["cost", "price", "费用", "价格"];
const GROUPS: &str = "encounter enemy boss fight deck character class hero build level player 遭遇 敌人 卡组 角色 玩家";
/// Numbers that only say which game it was.
const LABELS: &str = "id seed run game time timestamp date year version";
/// What stands before a card's name in the head of a column that counts it, and what a game with such a count is.
const CARD_PREFIXES: [(&str, &str); 3] =
    [("openinghand hand inhand drawn", "when drawn"), ("played cast", "when played"), ("deck indeck", "in the deck")];
/// Whole numbers so long are times or seeds.
const STAMP_DIGITS: usize = 10;
const FEWEST_CARDS: usize = 3;
const MOST_GROUPS: usize = 60;
const MOST_MEANS: usize = 8;
/// In a log with more columns, one that merely has few words is not taken for the group.
const NARROW: usize = 12;

/// The prefixes of the columns that count each card, each with its columns, and the words for them.
fn card_columns(table: &Table) -> Option<(IndexMap<&str, Vec<usize>>, &'static str)> {
    let is_counts = |column: &Column| {
        filled(column).all(|cell| cell.text.parse::<u8>().is_ok() || cell.text.ends_with(".0") || cell.flag().is_some())
            && column
                .cells
                .iter()
                .any(|cell| cell.is_void() || ["0", "0.0"].contains(&&*cell.text) || cell.flag() == Some(false))
    };
    CARD_PREFIXES.into_iter().find_map(|(words, meaning)| {
        let mut found = IndexMap::<&str, Vec<usize>>::new();
        for (index, column) in table.columns.iter().enumerate() {
            let starts = column.name.match_indices(['_', ':', '.', ' ']).map(|(at, _)| &column.name[..=at]);
            let prefix =
                starts.into_iter().find(|start| heads::is_among(start, words) && start.len() < column.name.len());
            prefix.into_iter().for_each(|prefix| found.entry(prefix).or_default().push(index));
        }
        found.retain(|_, columns| {
            columns.iter().filter(|index| is_counts(&table.columns[**index])).count() >= FEWEST_CARDS
        });
        (!found.is_empty()).then_some((found, meaning))
    })
}

pub(super) fn recognise_by_card(table: &Table) -> Option<(TableKind, String)> {
    let (won, (columns, _)) = (find(table, heads::RESULTS, is_results)?, card_columns(table)?);
    let (won, prefix) = (&table.columns[won].head.text, columns.keys().next()?);
    Some((TableKind::Log, format!("`{won}` says how each game went, and it has a column `{prefix}…` for each card")))
}

pub(super) fn recognise(table: &Table, is_long: bool) -> Option<(TableKind, String)> {
    let has_ids = table.columns.iter().any(|column| !is_numeric(column) && names_each_row(column))
        || find(table, heads::IDS, names_each_row).is_some();
    let why = match find(table, heads::RESULTS, is_results) {
        Some(index) => format!("`{}` says how each game went", table.columns[index].head.text),
        None if is_long => "it is too long for anything else".into(),
        None if !has_ids
            && !table.columns.iter().all(is_numeric)
            && !names_each_row(&table.columns[0])
            && find(table, heads::COSTS, |_| true).is_none()
            && find(table, heads::NAMES, |_| true).and(prose::rules(table)).is_none()
            && with_any_of(table, &PRICES, is_numeric).is_empty() =>
        {
            "its rows repeat, and no column names them".into()
        }
        None => return None,
    };
    Some((TableKind::Log, why))
}

/// The key that asks what the other words in a column of results mean.
fn open_results(reading: &mut Reading, subject: &Subject, column: &Column) -> String {
    let (answers, options) =
        (Answers::of(&column.cells), "win, loss or draw, or an empty text to leave those games out");
    let is_open = |word: &&str| {
        answers.result(word).is_none() && !filled(column).any(|cell| cell.text == *word && cell.is_unknown())
    };
    let ask =
        |word: &str| format!("{} = {}", key(word), reading.choose(format!("what the result `{word}` is"), options));
    let open = Vec::from_iter(distinct(column).into_iter().filter(is_open).map(ask));
    match open.is_empty() {
        true => subject.keys.clone(),
        false => format!("{}\nwords.{} = {{ {} }}", subject.keys, key(&column.name), open.join(", ")),
    }
}

fn by_card(subject: &Subject, table: &Table) -> Option<Reading> {
    let (won, (columns, meaning)) = (find(table, heads::RESULTS, is_results)?, card_columns(table)?);
    let mut reading = Reading::new("a log with a row for each game");
    reading.tell(&table.columns[won], "a rate");
    let tell = |(prefix, columns): (&&str, &Vec<usize>)| {
        (format!("{prefix}…"), format!("the counts of {} cards", columns.len()))
    };
    reading.columns.extend(columns.iter().map(tell));
    reading
        .notes
        .push("The other columns are left out. Put one in `by` to have the rates for each of its values.".into());
    let fills = [
        ("SOURCE", &*open_results(&mut reading, subject, &table.columns[won])),
        ("CARDS", &listed(columns.keys())),
        ("WON", &quoted(&formula_name("log", &table.columns[won].name))),
        ("NAME", &quoted(&format!("win rate {meaning}"))),
    ];
    Some(reading.with_file("log.toml", CARD_LOG, &fills))
}

fn group(table: &Table) -> Option<usize> {
    let is_group = |column: &Column| {
        (1..=MOST_GROUPS).contains(&distinct(column).len()) && !names_each_row(column) && !column.name.is_empty()
    };
    let varies = |column: &Column| is_group(column) && distinct(column).len() > 1;
    let first = |test: &dyn Fn(&Column) -> bool| {
        table.columns.iter().position(|column| !is_numeric(column) && !is_results(column) && test(column))
    };
    let has_no_gaps = |column: &Column| filled(column).count() == column.cells.len();
    find(table, GROUPS, varies)
        .or_else(|| {
            first(&|column| {
                varies(column)
                    && has_no_gaps(column)
                    && has_word(&column.name, GROUPS)
                    && !has_word(&column.name, LABELS)
            })
        })
        .or_else(|| first(&|column| is_group(column) && table.columns.len() <= NARROW))
}

/// The kind of metric that sums a column up, and the words for it.
fn summary(column: &Column, is_wide: bool) -> Option<(&'static str, &'static str)> {
    let is_label = heads::squeezed(&column.name).ends_with("id")
        || heads::is_among(&column.name, LABELS)
        || filled(column)
            .all(|cell| cell.text.matches(char::is_numeric).count() >= STAMP_DIGITS && !cell.text.contains(['.', ',']));
    let is_list = || filled(column).any(|cell| cell.text.contains(';'));
    let is_dull =
        is_wide && (has_word(&column.name, LABELS) || column.name.contains('.') || distinct(column).len() < 2);
    let answers = Answers::of(&column.cells);
    let is_answer = |cell: &crate::sheet::Cell| answers.result(&cell.text).is_some() || cell.is_unknown();
    match () {
        _ if column.name.is_empty() || filled(column).next().is_none() || is_label || is_dull || is_list() => None,
        _ if is_results(column) && filled(column).all(is_answer) => (!is_wide).then_some(("wilson", "a rate")),
        _ => is_numeric(column).then_some(("mean", "a mean")),
    }
}

fn by_game(subject: &Subject, table: &Table) -> Result<Reading> {
    let mut reading = Reading::new("a log with a row for each game");
    let (group, won) = (group(table), find(table, heads::RESULTS, is_results));
    let others = table.columns.iter().enumerate().filter(|(index, _)| ![group, won].contains(&Some(*index)));
    let others = others.filter_map(|(index, column)| Some((index, summary(column, table.columns.len() > 2 * NARROW)?)));
    let (mut metrics, mut roles) = (String::new(), Vec::from_iter(group.map(|index| (index, "groups the rows"))));
    for (index, (kind, role)) in won.map(|won| (won, ("wilson", "a rate"))).into_iter().chain(others.take(MOST_MEANS)) {
        let name = &table.columns[index].name;
        let id = if name == "log" || name == "rows" { format!("{name}_") } else { name.replace(['.', '`'], " ") };
        metrics += &format!("{} = {{ kind = \"{kind}\", of = {} }}\n", key(&id), quoted(&formula_name("log", name)));
        roles.push((index, role));
    }
    if let Some((won, group)) = won.zip(group).filter(|(_, group)| distinct(&table.columns[*group]).len() > 1) {
        let (of, over) = (quoted(&formula_name("log", &table.columns[won].name)), quoted(&table.columns[group].name));
        metrics += &format!("in_all = {{ kind = \"wilson\", of = {of}, over = {over}, name = \"win rate in all\" }}\n");
    }
    if metrics.is_empty() && group.is_none() {
        let place = subject.sheet.place(&table.columns[0].head);
        return Err(Error::at(&place, "this log has no numbers, and nothing to group by", "check the file"));
    }
    reading.tell_roles(table, &roles);
    let source = won.map_or(subject.keys.clone(), |won| open_results(&mut reading, subject, &table.columns[won]));
    let by = listed(group.map(|index| &table.columns[index].name));
    Ok(reading.with_file("log.toml", LOG, &[("SOURCE", &source), ("BY", &by), ("METRICS", &metrics)]))
}

/// Each list of picks inside its records gets a manifest too.
pub(super) fn manifests(subject: &Subject) -> Result<Reading> {
    let table = subject.log_table()?;
    let mut reading = by_card(subject, &table).map_or_else(|| by_game(subject, &table), Ok)?;
    let mut others = Vec::new();
    for list in &subject.sheet.contents.lists {
        match subject.inner(list).ok().filter(|inner| inner.table().is_ok_and(|it| picks::recognise(&it).is_some())) {
            Some(inner) => {
                reading.files.extend(picks::manifest(&inner, Some(list))?.files);
                reading.columns.push((list.clone(), "a log of picks, with a manifest of its own".into()));
            }
            None => others.push(list.as_str()),
        }
    }
    reading.notes.extend((!others.is_empty()).then(|| {
        format!("Each of these lists is a log of its own, which `--with sheet=NAME` reads: {}.", others.join(", "))
    }));
    Ok(reading)
}

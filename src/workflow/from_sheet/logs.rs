//! Manifests for a row for each match, pick or game.

use super::heads::{self, distinct, filled, find, is_numeric, names_each_row, squeezed, two_sides};
use super::{Reading, Subject, TableKind, formula_name, key, listed, quoted};
use crate::sheet::{Column, Table};
use crate::source::{Error, Result};

const MATCHES: &str = include_str!("../../../templates/new/matches.toml.in");
const PICKS: &str = include_str!("../../../templates/new/picks.toml.in");
const LOG: &str = include_str!("../../../templates/new/log.toml.in");
const WINNERS: &str = "winner winnername winningdeck victor 胜者 胜方 赢家";
const LOSERS: &str = "loser losername losingdeck 败者 负方 输家";
const PICKED: &str = "picked pick chosen choice taken selected 选择 所选";
const OFFERED: [&str; 7] = ["offer", "option", "choices", "notpicked", "pack", "候选", "可选"];
const SCORES: [&str; 6] = ["score", "goals", "points", "pts", "得分", "比分"];
/// Cards may have no names, and a price in several columns.
const PRICES: [&str; 4] = ["cost", "price", "费用", "价格"];
const GROUPS: &str = "encounter enemy boss fight deck character class hero build level player 遭遇 敌人 卡组 角色 玩家";
const SKIPS: &str = "skip skipped pass none 跳过";
/// Only for a few sides, since most pairs of many have never met.
const METAGAME: &str = "# A pair that never met counts as even.
meta = { kind = \"metagame\", of = \"matchup\", games = \"matchup.games\", rows = \"deck\", columns = \"opponent\", fill_gaps = true }\n";
const MOST_GROUPS: usize = 60;
const MOST_MEANS: usize = 8;

/// It says how a game went, in every row that says anything.
fn is_results(column: &Column) -> bool {
    filled(column).next().is_some() && filled(column).all(|cell| cell.as_result().is_some())
}

fn with_any_of(table: &Table, parts: &[&str], test: impl Fn(&Column) -> bool) -> Vec<usize> {
    let has_one = |column: &Column| parts.iter().any(|part| squeezed(&column.name).contains(part)) && test(column);
    (0..table.columns.len()).filter(|index| has_one(&table.columns[*index])).collect()
}

/// The key that says who won, and its columns.
fn verdict(table: &Table) -> Option<(&'static str, Vec<usize>)> {
    let scores = Some(with_any_of(table, &SCORES, is_numeric)).filter(|scores| scores.len() == 2);
    let winner = find(table, WINNERS, |_| true).map(|index| ("winner", vec![index]));
    winner
        .or(find(table, heads::RESULTS, is_results).map(|index| ("won", vec![index])))
        .or(scores.map(|scores| ("scores", scores)))
}

/// A winner and a loser are the two sides, where a log has those.
fn sides(table: &Table) -> Option<[usize; 2]> {
    let [winners, losers] = [WINNERS, LOSERS].map(|words| find(table, words, |_| true));
    winners.zip(losers).map(Into::into).or_else(|| two_sides(table))
}

fn offers(table: &Table) -> Option<(usize, Vec<usize>)> {
    let picked = find(table, PICKED, |column| !is_numeric(column))?;
    Some((picked, with_any_of(table, &OFFERED, |column| !is_numeric(column))))
        .filter(|(_, offered)| !offered.is_empty())
}

pub(super) fn recognise_matches(table: &Table) -> Option<(TableKind, String)> {
    let head = |index: usize| &table.columns[index].head.text;
    if let Some((picked, offered)) = offers(table) {
        return Some((TableKind::Picks, format!("it has `{}` and `{}`", head(picked), head(offered[0]))));
    }
    let ([first, second], (_, columns)) = (sides(table)?, verdict(table)?);
    Some((
        TableKind::Matches,
        format!(
            "`{}` and `{}` name the same sides, and `{}` says who won",
            head(first),
            head(second),
            head(columns[0])
        ),
    ))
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
            && with_any_of(table, &PRICES, is_numeric).is_empty() =>
        {
            "its rows repeat, and no column names them".into()
        }
        None => return None,
    };
    Some((TableKind::Log, why))
}

fn tell_roles(reading: &mut Reading, table: &Table, roles: &[(usize, &str)]) {
    for (index, column) in table.columns.iter().enumerate() {
        reading.tell(column, roles.iter().find(|(own, _)| *own == index).map_or("left out", |(_, role)| role));
    }
}

pub(super) fn matches(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a log of matches"), subject.table()?);
    let name = |index: usize| &table.columns[index].name;
    let (sides, verdict, mut roles) = (sides(&table), verdict(&table), Vec::new());
    roles.extend(sides.iter().flat_map(|sides| sides.iter().copied().zip(["the first side", "the second side"])));
    roles.extend(verdict.iter().flat_map(|(_, columns)| columns.iter().map(|index| (*index, "who won"))));
    let long = sides.map_or_else(
        || reading.choose("which two columns name the sides".into(), "a list of two heads"),
        |sides| listed(sides.map(name)),
    );
    let verdict = match verdict {
        Some((key, columns)) if columns.len() == 1 => format!("{key} = {}", quoted(name(columns[0]))),
        Some((key, columns)) => format!("{key} = {}", listed(columns.into_iter().map(name))),
        None => format!(
            "winner = {}",
            reading.choose("which column says who won".into(), "the head of a column of winners")
        ),
    };
    tell_roles(&mut reading, &table, &roles);
    let has_few_sides =
        sides.is_none_or(|sides| sides.iter().all(|index| distinct(&table.columns[*index]).len() <= MOST_GROUPS));
    let (meta, share) =
        if has_few_sides { (METAGAME, ", { of = \"meta.share\", name = \"share of the field\" }") } else { ("", "") };
    let fills = [("SOURCE", &*subject.keys), ("LONG", &long), ("VERDICT", &verdict), ("META", meta), ("SHARE", share)];
    Ok(reading.with_file("metagame.toml", MATCHES, &fills))
}

pub(super) fn picks(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a log of picks"), subject.table()?);
    let name = |index: &usize| &table.columns[*index].name;
    let keys = match offers(&table) {
        Some((picked, offered)) => {
            let roles = offered.iter().map(|index| (*index, "what was on offer")).chain([(picked, "what was picked")]);
            tell_roles(&mut reading, &table, &Vec::from_iter(roles));
            let skip = distinct(&table.columns[picked]).into_iter().find(|word| heads::is_among(word, SKIPS));
            let skip = skip
                .map_or("# skip = \"nothing\"   # if a blank pick means that nothing was taken".into(), |word| {
                    format!("skip = {}", quoted(word))
                });
            format!("picked = {}\noffered = {}\n{skip}", quoted(name(&picked)), listed(offered.iter().map(name)))
        }
        None => {
            let [picked, offered] = ["picked", "on offer"]
                .map(|what| reading.choose(format!("which column says what was {what}"), "a head"));
            format!("picked = {picked}\noffered = {offered}")
        }
    };
    Ok(reading.with_file("picks.toml", PICKS, &[("SOURCE", &subject.keys), ("KEYS", &keys)]))
}

pub(super) fn log(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a log with a row for each game"), subject.table()?);
    let is_group = |column: &Column| {
        (1..=MOST_GROUPS).contains(&distinct(column).len()) && !names_each_row(column) && !column.name.is_empty()
    };
    let any_words =
        table.columns.iter().position(|column| is_group(column) && !is_numeric(column) && !is_results(column));
    let group = find(&table, GROUPS, |column| is_group(column) && distinct(column).len() > 1).or(any_words);
    let (mut metrics, mut roles) = (String::new(), Vec::from_iter(group.map(|index| (index, "groups the rows"))));
    for (index, column) in
        table.columns.iter().enumerate().filter(|(index, column)| Some(*index) != group && !column.name.is_empty())
    {
        let (name, is_flags) = (
            formula_name("log", &column.name),
            filled(column).all(|cell| cell.flag().is_some() || ["0", "1"].contains(&&*cell.text)),
        );
        let wins = Vec::from_iter(
            filled(column).find(|cell| cell.as_result() == Some(std::cmp::Ordering::Greater)).map(|cell| &cell.text),
        );
        let is_label = squeezed(&column.name).ends_with("id")
            || heads::is_among(&column.name, "seed run game time timestamp date year version");
        let (kind, of, role) = match wins[..] {
            _ if filled(column).next().is_none() || is_label || roles.len() > MOST_MEANS => continue,
            _ if is_flags => ("wilson", name, "a rate"),
            [win] if is_results(column) && !is_numeric(column) => ("wilson", format!("{name} == '{win}'"), "a rate"),
            _ if is_numeric(column) => ("mean", name, "a mean"),
            _ => continue,
        };
        let id = if column.name == "log" || column.name == "rows" {
            format!("{}_", column.name)
        } else {
            column.name.replace(['.', '`'], " ")
        };
        metrics += &format!("{} = {{ kind = \"{kind}\", of = {} }}\n", key(&id), quoted(&of));
        roles.push((index, role));
    }
    if metrics.is_empty() && group.is_none() {
        return Err(Error::at(
            &subject.sheet.place(&table.columns[0].head),
            "this log has no numbers, and nothing to group by",
            "check the file",
        ));
    }
    tell_roles(&mut reading, &table, &roles);
    let by = listed(group.map(|index| &table.columns[index].name));
    Ok(reading.with_file("log.toml", LOG, &[("SOURCE", &subject.keys), ("BY", &by), ("METRICS", &metrics)]))
}

//! Manifests for matchups, for payoffs, and for a table of no special kind.

use std::collections::HashSet;

use super::heads::{self, distinct, filled, find, is_numeric, names_each_row, squeezed, two_sides};
use super::{Reading, Subject, TableKind, formula_name, listed, prose, quoted};
use crate::sheet::{Cell, Column, Grid, GridHints, Table, fold};
use crate::source::{Error, Result};

const METAGAME: &str = include_str!("../../../templates/new/metagame.toml.in");
const NASH: &str = include_str!("../../../templates/new/nash.toml.in");
const TABLE: &str = include_str!("../../../templates/new/table.toml.in");
/// A head with one of these in it is of how well the first side does, unless it also names the other side.
const SCORES: [&str; 7] = ["rate", "win", "pct", "percent", "score", "wr", "胜率"];

fn grid(subject: &Subject) -> Result<Grid> {
    let labels = subject.keys.lines().find_map(|line| line.strip_prefix("labels = ")?.parse().ok());
    subject.sheet.clone().grid(GridHints { dimensions: ["deck", "opponent"], labels, by_position: false })
}

pub(super) fn recognise_pairs(table: &Table) -> Option<(TableKind, String)> {
    let [first, second] = two_sides(table)?.map(|index| &table.columns[index]);
    let pairs =
        HashSet::<_>::from_iter(first.cells.iter().zip(&second.cells).map(|(one, other)| (&one.text, &other.text)));
    let why = format!("`{}` and `{}` name the same decks, and no pair comes twice", first.head.text, second.head.text);
    // A card may name another, such as its upgrade.
    let is_cards =
        names_each_row(first) && find(table, heads::COSTS, heads::has_amounts).or(prose::rules(table)).is_some();
    (!is_cards && pairs.len() == first.cells.len() && table.columns.iter().any(is_numeric))
        .then_some((TableKind::Matchups, why))
}

/// For a sheet whose heads say nothing.
pub(super) fn recognise(subject: &Subject, table: Result<Table>) -> Result<(Option<TableKind>, String)> {
    let is_words = |column: &Column| filled(column).any(|cell| !cell.is_pair()) && !is_numeric(column);
    let has_words = table.as_ref().is_ok_and(|table| table.columns[1..].iter().any(is_words));
    let is_word = |cell: &Cell| !cell.is_void() && !cell.is_amount() && cell.text.chars().count() > 1;
    let may_lack_heads = subject.sheet.number_among_heads().is_some() && subject.sheet.top()[1..].iter().any(is_word);
    let grid = match (grid(subject), &table) {
        (Ok(grid), _) if grid.is_matchup && grid.labels[0][0].value.text().is_some() => {
            return Ok((Some(TableKind::Matchups), "its rows and its columns name the same decks".into()));
        }
        (_, Err(of_table)) if may_lack_heads => return Err(of_table.clone()),
        (_, Ok(_)) if has_words => {
            return Ok((
                Some(TableKind::Table),
                "it has columns of words, and none of costs, results or opponents".into(),
            ));
        }
        (Err(_), Err(of_table)) => return Err(of_table.clone()),
        (grid, _) => grid?,
    };
    let [rows, columns] =
        grid.labels.each_ref().map(|labels| Vec::from_iter(labels.iter().map(|label| fold(&label.value.to_string()))));
    let lone = |side: usize, others: &[String]| {
        grid.labels[side].iter().find(|label| !others.contains(&fold(&label.value.to_string())))
    };
    let shared = rows.iter().filter(|row| columns.contains(row)).count();
    if let Some((row, column)) =
        lone(0, &columns).zip(lone(1, &rows)).filter(|_| rows.len() == columns.len() && 2 * shared > rows.len())
    {
        let cause = format!("this looks like a matchup table, but the row `{}` has no column", row.value);
        let hint = "give the two the same name; or, if it is a game of two different sides, add `--as payoffs`";
        return Err(Error::at(&row.place, cause, hint).also(&column.place, "and this column has no row"));
    }
    let stat = subject.sheet.top().iter().skip(1).find(|head| heads::meaning(&head.text, heads::CARD_KEYS).is_some());
    let is_corner = subject.sheet.top()[0].is_blank()
        || !heads::is_among(&subject.sheet.top()[0].text, &format!("{} {}", heads::IDS, heads::NAMES));
    Ok(match stat {
        Some(head) if !is_corner => (None, format!("`{}` is a card's stat, but no column gives costs", head.text)),
        _ if !is_corner || grid.cells.contains(&None) => {
            (Some(TableKind::Table), "it has a row for each thing, and no column of costs, results or opponents".into())
        }
        _ if subject.sheet.number_among_heads().is_some()
            && !subject.sheet.top()[0].is_number()
            && grid.labels[1][0].value.text().is_none()
            && !grid.is_matchup =>
        {
            (
                None,
                "it has names down its side and no heads, so it may be payoffs, or cards that lack their heads".into(),
            )
        }
        _ => (
            Some(TableKind::Payoffs),
            "it is a full grid of numbers, whose rows and columns are not the same decks".into(),
        ),
    })
}

/// The keys of a `metagame` on a sheet with a row for each pair.
fn score(table: &Table, [first, second]: [usize; 2], reading: &mut Reading) -> String {
    let name = |index: usize| formula_name("matchup", &table.columns[index].name);
    let [wins, losses, games] =
        ["wins won w 胜场", "losses lost l 负场", heads::GAMES].map(|words| find(table, words, is_numeric));
    let others = (0..table.columns.len()).filter(|index| is_numeric(&table.columns[*index]) && Some(*index) != games);
    let mut scores = Vec::from_iter(others);
    if scores.len() > 1 {
        let words = |index: usize| {
            Vec::from_iter(
                fold(&table.columns[index].name).split(|mark: char| !mark.is_alphanumeric()).map(String::from),
            )
        };
        let of_the_other = Vec::from_iter(words(second).into_iter().filter(|word| !words(first).contains(word)));
        scores.retain(|index| {
            SCORES.iter().any(|part| squeezed(&table.columns[*index].name).contains(part))
                && !words(*index).iter().any(|word| of_the_other.contains(word))
        });
    }
    let (of, count, used) = match (wins, losses, games, &scores[..]) {
        (Some(wins), _, Some(games), _) => (None, name(games), vec![(wins, "the wins"), (games, "the games")]),
        (Some(wins), Some(losses), ..) => {
            (None, format!("({} + {})", name(wins), name(losses)), vec![(wins, "the wins"), (losses, "the losses")])
        }
        (_, _, _, [only]) => {
            let used = [(*only, "the first deck's score")].into_iter().chain(games.map(|games| (games, "the games")));
            (Some(quoted(&name(*only))), games.map(name).unwrap_or_default(), used.collect())
        }
        _ => {
            let all =
                Vec::from_iter((0..table.columns.len()).filter(|index| is_numeric(&table.columns[*index])).map(name));
            (
                Some(reading.choose(
                    "which column says how well the first deck does".into(),
                    &format!("one of {}", all.join(", ")),
                )),
                String::new(),
                Vec::new(),
            )
        }
    };
    for (index, column) in table.columns.iter().enumerate() {
        let roles = [(first, "the decks"), (second, "their opponents")].into_iter().chain(used.iter().copied());
        reading.tell(column, roles.into_iter().find(|(own, _)| *own == index).map_or("left out", |(_, role)| role));
    }
    let of = of.unwrap_or_else(|| quoted(&format!("{} / {count} where {count} > 0", name(used[0].0))));
    let rest = if count.is_empty() {
        "# even = 50 # needed if each pair is listed one way only".into()
    } else {
        format!("games = {}", quoted(&count))
    };
    format!("of = {of}\n{rest}")
}

fn gaps_in_a_grid(subject: &Subject) -> usize {
    let Some(grid) = grid(subject).ok().filter(|grid| grid.is_matchup) else { return 0 };
    let decks = grid.labels[0].len();
    let is_blank = |row: usize, column: usize| grid.cells[row * decks + column].is_none();
    (0..decks).map(|row| (0..row).filter(|column| is_blank(row, *column) && is_blank(*column, row)).count()).sum()
}

fn gaps_in_pairs(table: &Table, sides: [usize; 2]) -> usize {
    let [first, second] = sides.map(|side| table.columns[side].cells.iter().map(|cell| fold(&cell.text)));
    let pairs = HashSet::<_>::from_iter(first.zip(second).map(|(a, b)| if a < b { [a, b] } else { [b, a] }));
    let decks = HashSet::<_>::from_iter(pairs.iter().flatten()).len();
    decks * decks.saturating_sub(1) / 2 - pairs.iter().filter(|[one, other]| one != other).count()
}

pub(super) fn matchups(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a table of matchups"), subject.table().ok());
    let paired = table.as_ref().and_then(|table| Some((table, two_sides(table)?)));
    let gaps = match paired.map_or_else(|| gaps_in_a_grid(subject), |(table, sides)| gaps_in_pairs(table, sides)) {
        0 => "# fill_gaps = true # counts a pair that was never played as even".into(),
        gaps => {
            let question = format!("what to do about the pairs that never met, of which there are {gaps}");
            let options = "true, with no quotes, to count them as even; or add them to the sheet, and delete this line";
            format!("fill_gaps = {}", reading.choose(question, options))
        }
    };
    let (long, of) = match paired {
        Some((table, sides)) => (
            format!("\nlong = {}", listed(sides.map(|index| &table.columns[index].name))),
            score(table, sides, &mut reading),
        ),
        None => (String::new(), "of = \"matchup\"".into()),
    };
    Ok(reading.with_file(
        "metagame.toml",
        METAGAME,
        &[("SOURCE", &subject.keys), ("LONG", &long), ("OF", &of), ("GAPS", &gaps)],
    ))
}

pub(super) fn payoffs(subject: &Subject) -> Result<Reading> {
    let reading = Reading::new("the payoffs of a zero-sum game, in which the row player wants more");
    Ok(reading.with_file("nash.toml", NASH, &[("SOURCE", &subject.keys)]))
}

pub(super) fn plain(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a plain table"), subject.table()?);
    let usual = table.ids();
    let ids = [usual]
        .into_iter()
        .chain(0..table.columns.len())
        .find(|index| names_each_row(&table.columns[*index]))
        .unwrap_or(usual);
    let source = if ids == usual {
        subject.keys.clone()
    } else {
        format!("{}\ncolumns.id = {}", subject.keys, quoted(&table.columns[ids].name))
    };
    let mut shown = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let is_shown =
            index != ids && !column.name.is_empty() && fold(&column.name) != "id" && !distinct(column).is_empty();
        shown.extend(is_shown.then(|| formula_name("item", &column.name)));
        reading.tell(
            column,
            if is_shown {
                "shown"
            } else if index == ids {
                "the ids"
            } else {
                "left out"
            },
        );
    }
    let shown = if shown.is_empty() { vec!["item".into()] } else { shown };
    Ok(reading.with_file("table.toml", TABLE, &[("SOURCE", &source), ("COLUMNS", &listed(shown))]))
}

//! The manifest for a row for each match.

use super::heads::{self, distinct, find, is_numeric, is_results, two_sides, with_any_of};
use super::{Reading, Subject, TableKind, listed, quoted};
use crate::sheet::Table;
use crate::source::Result;

const MATCHES: &str = include_str!("../../../templates/new/matches.toml.in");
const WINNERS: &str = "winner winnername winningdeck victor 胜者 胜方 赢家";
const LOSERS: &str = "loser losername losingdeck 败者 负方 输家";
const SCORES: [&str; 6] = ["score", "goals", "points", "pts", "得分", "比分"];
/// Only for a few sides, since most pairs of many have never met.
const METAGAME: &str = "# A pair that never met counts as even.
meta = { kind = \"metagame\", of = \"matchup\", games = \"matchup.games\", rows = \"deck\", columns = \"opponent\", fill_gaps = true }\n";
const MOST_DECKS: usize = 60;

/// The key that says who won, and its columns.
fn verdict(table: &Table) -> Option<(&'static str, Vec<usize>)> {
    let scores =
        with_any_of(table, &SCORES, is_numeric).try_into().ok().map(|pair| heads::in_seat_order(table, pair).into());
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

pub(super) fn recognise(table: &Table) -> Option<(TableKind, String)> {
    let head = |index: usize| &table.columns[index].head.text;
    let ([first, second], (_, columns)) = (sides(table)?, verdict(table)?);
    let why = format!(
        "`{}` and `{}` name the same sides, and `{}` says who won",
        head(first),
        head(second),
        head(columns[0])
    );
    Some((TableKind::Matches, why))
}

pub(super) fn manifest(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a log of matches"), subject.log_table()?);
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
    reading.tell_roles(&table, &roles);
    let has_few_sides =
        sides.is_none_or(|sides| sides.iter().all(|index| distinct(&table.columns[*index]).len() <= MOST_DECKS));
    let (meta, share) =
        if has_few_sides { (METAGAME, ", { of = \"meta.share\", name = \"share of the field\" }") } else { ("", "") };
    let fills = [("SOURCE", &*subject.keys), ("LONG", &long), ("VERDICT", &verdict), ("META", meta), ("SHARE", share)];
    Ok(reading.with_file("metagame.toml", MATCHES, &fills))
}

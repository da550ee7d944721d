//! Finding the matches that both of their sides logged, so that each counts once.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::sheet::glossary::is_among;
use crate::sheet::{Log, LogColumn};
use crate::source::Result;

const MATCH_IDS: &str = "match matchid matchno matchnumber game gameid gameno gamenumber battle battleid duel duelid \
    replay replayid 对局 对局id 对局编号 比赛 比赛id";
/// Each is a match's id only where it repeats, and no other column is.
const ROW_IDS: &str = "id uuid timestamp time datetime 编号";
/// Within these, the numbers of matches may start again.
const OCCASIONS: &str = "event eventid tournament tournamentid season round 轮次 赛事";
/// So many rows with no ids do not all mirror each other by chance.
const TELLING_ROWS: usize = 6;
const HINT: &str = "add `both_sides = true` if both sides logged their matches, or `both_sides = false` if each row is a game of its own";

/// One row of the log.
#[derive(Clone, Copy)]
pub struct Match {
    pub row: usize,
    pub sides: [usize; 2],
    /// For the first side.
    pub result: Ordering,
}

impl Match {
    fn as_logged(self) -> ([usize; 2], Ordering) {
        (self.sides, self.result)
    }

    fn as_the_other_side_logs_it(self) -> ([usize; 2], Ordering) {
        ([self.sides[1], self.sides[0]], self.result.reverse())
    }

    fn has_sides_of(self, other: Match) -> bool {
        [self.sides, [self.sides[1], self.sides[0]]].contains(&other.sides)
    }
}

/// The rows that tell again what an earlier one told: from the other side or, with `as_is`, from either.
fn repeats(matches: &[Match], as_is: bool) -> Vec<usize> {
    let mut waiting = HashMap::<_, usize>::new();
    let repeats = |game: &&Match| {
        let forms = [Some(game.as_the_other_side_logs_it()), as_is.then(|| game.as_logged())];
        let first = forms.into_iter().flatten().find(|form| waiting.get(form).is_some_and(|count| *count > 0));
        match first {
            Some(form) => *waiting.entry(form).or_default() -= 1,
            None => *waiting.entry(game.as_logged()).or_default() += 1,
        }
        first.is_some()
    };
    matches.iter().filter(repeats).map(|game| game.row).collect()
}

fn is_doubled(matches: &[Match], as_is: bool) -> bool {
    2 * repeats(matches, as_is).len() == matches.len()
}

/// The columns that say which match a row is of.
fn id_columns(log: &Log) -> Vec<&LogColumn> {
    let named = |heads: &'static str| log.columns.iter().filter(move |column| is_among(&column.distinct.name, heads));
    let mut ids = Vec::from_iter(named(MATCH_IDS));
    if ids.is_empty() {
        ids.extend(named(ROW_IDS).find(|column| column.distinct.cells.len() < log.rows()));
    }
    if !ids.is_empty() {
        ids.extend(named(OCCASIONS));
    }
    ids
}

/// The rows to leave out. `column` is where an error points.
pub fn second_entries(
    log: &Log,
    column: &LogColumn,
    matches: &[Match],
    stated: Option<bool>,
) -> Result<HashSet<usize>> {
    let refuse = |game: &Match, cause: &str, hint: &str| Err(log.error(column, game.row, cause, hint));
    let ids = id_columns(log);
    match stated {
        Some(false) => return Ok(HashSet::new()),
        Some(true) if ids.is_empty() => return Ok(HashSet::from_iter(repeats(matches, false))),
        None if ids.is_empty() && matches.len() >= TELLING_ROWS && is_doubled(matches, false) => {
            return refuse(&matches[0], "every row has another that is the same game from the other side", HINT);
        }
        None if ids.is_empty() => return Ok(HashSet::new()),
        _ => {}
    }

    let mut by_id = IndexMap::<Vec<u32>, Vec<Match>>::new();
    for game in matches.iter().filter(|game| !ids[0].cell(game.row).is_blank()) {
        by_id.entry(ids.iter().map(|id| id.codes[game.row]).collect()).or_default().push(*game);
    }
    let groups = Vec::from_iter(by_id.into_values().filter(|group| group.len() > 1));
    let is_one_match = |group: &&Vec<Match>| group.iter().all(|game| game.has_sides_of(group[0]));
    let is_two_rows = |group: &&Vec<Match>| group.len() == 2 && is_one_match(group);
    if stated.is_some() {
        if let Some(group) = groups.iter().filter(is_two_rows).find(|group| !is_doubled(group, true)) {
            return refuse(&group[1], "the two rows of this match disagree on who won", "mend one of them");
        }
    } else if let Some(odd) = groups.iter().find(|group| !(is_one_match(group) && is_doubled(group, false))) {
        // The games of a series share an id too, and some of them look doubled by chance.
        let doubled = groups.iter().filter(is_one_match).filter(|group| is_doubled(group, true)).count();
        let is_series = doubled == 0 || 2 * doubled <= groups.len() && !groups.iter().all(|group| is_two_rows(&group));
        if is_series {
            return Ok(HashSet::new());
        }
        return refuse(&odd[1], "this row has the id of an earlier one, and may be the same game", HINT);
    }
    Ok(groups.iter().flat_map(|group| repeats(group, true)).collect())
}

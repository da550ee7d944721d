use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Deserialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::intervals::{Level, estimates, tail};
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::sheet::lists::{BARS, COMMAS};
use crate::sheet::{Cell, Log, fold};
use crate::solve::fit::{Contest, Strengths, is_connected};
use crate::source::{Error, Errors, Fraction, Many, Placed, Problem, Result};

const MAX_RATED: usize = 1500;
const MAX_OFFERED: usize = 100;
/// The standard deviation of the prior that is used where the games alone give no finite ratings.
const WEAK_PRIOR: f64 = 2.0;

/// Ratings from matches (Bradley-Terry), or from picks among offers (Luce). Their mean is 0, and a lead of 1 is odds of e to 1.
/// Outputs: the estimate `value`, and `games`, for each thing rated; and with `first_player`, the estimate `first`, what moving first adds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ratings {
    /// For matches: how often each row beat each column. A tie is half a win.
    wins: Option<Formula>,
    /// The games of each cell. With it, each game is in one cell only. Without it, a row's losses are the other side's `wins`.
    games: Option<Formula>,
    /// For matches: the dimension of the players or decks.
    rows: Option<DimensionName>,
    /// For matches: the dimension of their opponents.
    columns: Option<DimensionName>,
    /// With `games`: the row moved first, and what that is worth is rated too.
    #[serde(default)]
    first_player: bool,
    /// For picks: the log, with a row for each.
    log: Option<Placed<String>>,
    /// Its column that says what was picked.
    picked: Option<Placed<String>>,
    /// Its columns that say what else was on offer. One cell may list several, with `;`, `|` or `,` between, or as Python or JSON writes a list.
    #[serde(default)]
    offered: Many<Placed<String>>,
    /// A name for taking nothing, which is then always on offer. A blank pick is that too, and so is any further name here.
    #[serde(default)]
    skip: Many<String>,
    /// For picks: the name of the new dimension, `choice` by default.
    dimension: Option<DimensionName>,
    /// The standard deviation of a normal prior, which pulls ratings of few games to 0. By default there is none.
    prior: Option<Placed<Fraction>>,
    /// How often an interval holds the truth: 0.95 by default.
    level: Level,
    #[serde(skip)]
    picks: OnceLock<(usize, Vec<Contest>)>,
}

impl Ratings {
    /// The names of all that was offered, and the picks from each offer.
    fn read_picks(&self, log: &Log, picked: &Placed<String>) -> Result<(Vec<String>, Vec<Contest>)> {
        let (picked, offered) =
            Errors::both(log.column(picked), Errors::all(self.offered.iter().map(|name| log.column(name))))?;
        let mut names = IndexMap::<String, String>::new();
        let mut index = |name: &str| {
            let entry = names.entry(fold(name));
            let index = entry.index();
            entry.or_insert_with(|| name.into());
            index
        };
        let skip = self.skip.first().map(|name| index(name));
        let pick = |cell: &Cell| match &cell.names(&[])[..] {
            [] => Ok(skip),
            [name] if self.skip.iter().any(|skip| fold(skip) == fold(name)) => Ok(skip),
            [name] => Ok(Some(index(name))),
            _ => Err(log.sheet.error(cell, "this is several picks", "give each pick a row of its own")),
        };
        let picks = Errors::all(picked.distinct.cells.iter().map(pick))?;
        // A name may have a comma in it, so commas part a list only where nothing else does.
        let mut plain = offered.iter().flat_map(|it| &it.distinct.cells).filter(|cell| !cell.is_bracketed_list());
        let has_commas = offered.len() == 1
            && !plain.clone().any(|cell| cell.text.contains(BARS))
            && plain.any(|cell| cell.text.contains(COMMAS));
        if let Some(cell) = picked.distinct.cells.iter().find(|cell| has_commas && cell.text.contains(COMMAS)) {
            let cause = format!("`{}` has a comma, and commas also part the offers", cell.text);
            return Err(log.sheet.error(cell, cause, "put `;` between the offers, or write them as a JSON list"));
        }
        let marks = if has_commas { &COMMAS[..] } else { &BARS };
        let mut listed = |cell: &Cell| Vec::from_iter(cell.names(marks).iter().map(|name| index(name)));
        let offers = Vec::from_iter(offered.iter().map(|it| Vec::from_iter(it.distinct.cells.iter().map(&mut listed))));
        let mut wins = IndexMap::<Vec<usize>, Vec<f64>>::new();
        let (mut listed_picks, mut unlisted_picks) = (0, Vec::new());
        for (row, pick) in picked.codes.iter().enumerate().filter_map(|(row, code)| Some((row, picks[*code as usize]?)))
        {
            let others =
                offered.iter().zip(&offers).flat_map(|(column, offers)| &offers[column.codes[row] as usize]).copied();
            if others.clone().any(|other| other == pick) {
                listed_picks += 1;
            } else if Some(pick) != skip {
                unlisted_picks.push(row);
            }
            let offer = Vec::from_iter(std::collections::BTreeSet::from_iter(others.chain(skip).chain([pick])));
            if offer.len() > MAX_OFFERED {
                return Err(log.error(
                    picked,
                    row,
                    &format!("this offer is past the limit of {MAX_OFFERED} things"),
                    "check the column",
                ));
            }
            let (at, size) = (offer.partition_point(|other| *other < pick), offer.len());
            wins.entry(offer).or_insert_with(|| vec![0.0; size])[at] += 1.0;
        }
        // Some logs list the whole offer, and some what was left of it. In the first kind, a pick that is missing is a slip.
        if let Some(&row) = unlisted_picks.first().filter(|_| listed_picks > 2 * unlisted_picks.len()) {
            let cause = format!("`{}` was picked, and is not among its row's offers", picked.cell(row).text);
            return Err(log.error(
                picked,
                row,
                &cause,
                "mend the name; or, if it means taking nothing, add it to `skip`",
            ));
        }
        let contest = |(offer, wins): (Vec<usize>, Vec<f64>)| Contest {
            entrants: offer.into_iter().zip(wins).collect(),
            has_first: false,
        };
        Ok((
            names.into_values().collect(),
            wins.into_iter().filter(|(offer, _)| offer.len() > 1).map(contest).collect(),
        ))
    }

    fn read_matches(&self, slice: &Slice, [rows, columns]: [&DimensionName; 2]) -> Result<Vec<Contest>, Problem> {
        let (things, opponents, mut contests) = (slice.labels(rows), slice.labels(columns), Vec::new());
        for (column, opponent) in opponents.iter().enumerate() {
            let unpaired =
                || Problem::new(format!("`{opponent}` is a column and no row"), "give both dimensions the same labels");
            let other = things.iter().position(|thing| thing == opponent).ok_or_else(unpaired)?;
            for own in (0..things.len()).filter(|own| *own != other || self.first_player) {
                let count =
                    |input: usize| slice.input(input).get(own * opponents.len() + column).and_then(Value::to_f64);
                let Some(wins) = count(0) else { continue };
                let losses = count(1).map_or(0.0, |games| games - wins);
                if wins < 0.0 || losses < 0.0 {
                    let cause = format!("`{}` has {wins} wins and {losses} losses against `{opponent}`", things[own]);
                    return Err(Problem::new(cause, "`wins` is a count, from 0 to `games`"));
                }
                contests.extend(
                    (wins + losses > 0.0).then(|| Contest {
                        entrants: vec![(own, wins), (other, losses)],
                        has_first: self.first_player,
                    }),
                );
            }
        }
        Ok(contests)
    }
}

/// Whether the same games stand in both cells of every pair.
fn is_mirrored(contests: &[Contest]) -> bool {
    let cells = IndexMap::<_, _>::from_iter(
        contests.iter().map(|it| ((it.entrants[0].0, it.entrants[1].0), [it.entrants[0].1, it.entrants[1].1])),
    );
    cells.iter().all(|((own, other), [wins, losses])| cells.get(&(*other, *own)) == Some(&[*losses, *wins]))
}

impl Metric for Ratings {
    const KIND: &'static str = "ratings";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if let Some(prior) = self.prior.as_ref().filter(|prior| prior.to_f64() < 1e-3) {
            return Err(Error::at(&prior.place, "a prior has to have some width", "use a number such as 1"));
        }
        let things = match (&self.wins, &self.rows, &self.columns, &self.log, &self.picked) {
            (Some(wins), Some(rows), Some(columns), None, None) if self.games.is_some() || !self.first_player => {
                [wins]
                    .into_iter()
                    .chain(&self.games)
                    .try_for_each(|counts| plan.numbers(counts, &[rows, columns]).map(drop))?;
                rows.clone()
            }
            (None, None, None, Some(id), Some(picked)) if !self.offered.is_empty() && !self.first_player => {
                let not_one =
                    || Error::at(&id.place, format!("`{}` is no log", id.value), "give its `[data]` table `by = []`");
                let (names, contests) = self.read_picks(&plan.namespace().log(id).ok_or_else(not_one)?.log, picked)?;
                _ = self.picks.set((names.len(), contests));
                plan.new_dimension(&self.dimension, "choice", names.iter().map(|name| name.as_str().into()))?
            }
            _ => {
                let hint = "give `wins`, `rows` and `columns`, and `games` with `first_player`; or give `log`, `picked` and `offered`";
                return Err(Error::at(plan.place(), "ratings need either matches or picks", hint));
            }
        };
        plan.at_most(&things, MAX_RATED)?;
        plan.confidence(&self.level, &[])?;
        plan.estimate("value", &[&things])?;
        plan.output("games", Type::Integer, &[&things])?;
        if self.first_player { plan.estimate("first", &[]) } else { Ok(()) }
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let matches = self.rows.as_ref().zip(self.columns.as_ref());
        let matches = matches
            .map(|(rows, columns)| {
                Ok::<_, Problem>((slice.labels(rows).len(), self.read_matches(slice, [rows, columns])?))
            })
            .transpose()?;
        let Some((count, contests)) =
            matches.as_ref().or(self.picks.get()).filter(|(_, contests)| !contests.is_empty())
        else {
            return Ok(slice.missing_outputs());
        };
        let is_doubled = self.games.is_some() && !self.first_player && is_mirrored(contests);
        if is_doubled {
            slice.note("the two cells of every pair mirror each other, so they were taken to be the same games");
        }
        let (mut games, mut rated, share) = (vec![0.0; *count], IndexSet::new(), if is_doubled { 0.5 } else { 1.0 });
        let renumbered = |Contest { entrants, has_first }: &Contest| {
            let played: f64 = entrants.iter().map(|(_, wins)| share * wins).sum();
            entrants.iter().for_each(|(thing, _)| games[*thing] += played);
            Contest {
                entrants: entrants.iter().map(|(thing, wins)| (rated.insert_full(*thing).0, share * wins)).collect(),
                has_first: *has_first,
            }
        };
        let contests = &Vec::from_iter(contests.iter().map(renumbered));
        let mut prior = self.prior.as_ref().map(|prior| prior.to_f64());
        if prior.is_none() && !is_connected(rated.len(), contests) {
            slice.note(format!("some never won or never lost against the rest, so the games alone give no ratings; these rest on `prior = {WEAK_PRIOR}`"));
            prior = Some(WEAK_PRIOR);
        }
        let fitted =
            Strengths { things: rated.len(), contests, pull: prior.map_or(0.0, |prior| prior.powi(-2)) }.fit()?;
        let errors = -Normal::standard().inverse_cdf(tail(&self.level, slice.comparisons()));
        let estimate = |nth: Option<usize>| nth.map(|nth| (fitted[nth].0, errors * fitted[nth].1));
        let mut outputs = Vec::from(estimates((0..*count).map(|thing| estimate(rated.get_index_of(&thing)))));
        outputs.push(games.into_iter().map(|games| (games.round() as i64).into()).collect());
        outputs.extend(
            self.first_player.then(|| estimates([estimate(Some(rated.len()))].into_iter())).into_iter().flatten(),
        );
        Ok(outputs)
    }
}

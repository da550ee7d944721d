//! A log with a row for each match, added up for each pair.

use std::cmp::Ordering;

use super::both_sides::{Match, second_entries};
use super::logs::labels_of;
use super::{Import, index_in};
use crate::experiment::manifest::DataKeys;
use crate::expr::{Type, Value};
use crate::sheet::{Answers, Cell, Log, LogColumn, fold};
use crate::source::{Error, Errors, Fraction, Placed, Result, toml_key};

/// Where a row says who won.
pub(super) enum Verdict<'a> {
    Winner(&'a Placed<String>),
    Won(&'a Placed<String>),
    Scores(&'a [Placed<String>; 2]),
}

impl Verdict<'_> {
    pub(super) fn of(keys: &DataKeys) -> Result<Option<Verdict<'_>>> {
        match (&keys.winner, &keys.won, &keys.scores) {
            (None, None, None) => Ok(None),
            (Some(column), None, None) => Ok(Some(Verdict::Winner(column))),
            (None, Some(column), None) => Ok(Some(Verdict::Won(column))),
            (None, None, Some(columns)) => Ok(Some(Verdict::Scores(columns))),
            (Some(column), ..) | (_, Some(column), _) => Err(Error::at(
                &column.key,
                "only one of `winner`, `won` and `scores` can say who won",
                "remove the others",
            )),
        }
    }
}

/// By row, how the first side did. There is no result for a row that does not say.
type Results = Vec<Option<Ordering>>;

fn by_winner(log: &Log, winners: &LogColumn, sides: [&LogColumn; 2]) -> Result<Results> {
    let folded = |column: &LogColumn| Vec::from_iter(column.distinct.cells.iter().map(|cell| fold(&cell.text)));
    let (words, names, heads) = (folded(winners), sides.map(folded), sides.map(|side| fold(&side.distinct.head.text)));
    // `North` names the side under `North Clan`, if the other head lacks that word.
    let has_word =
        |side: usize, word: &str| heads[side].split(|mark: char| !mark.is_alphanumeric()).any(|it| it == word);
    let result = |row: usize| {
        let (word, own) =
            (&words[winners.codes[row] as usize], [0, 1].map(|side| &names[side][sides[side].codes[row] as usize]));
        let is_seat = |side: usize| {
            *word == heads[side]
                || [["1", "first"], ["2", "second"]][side].contains(&&**word)
                || has_word(side, word) && !has_word(1 - side, word)
        };
        Ok(match own.map(|name| name == word) {
            _ if word.is_empty() || own.iter().any(|name| name.is_empty()) => None,
            // A name does not say which seat won a mirror.
            [true, true] => None,
            [true, false] => Some(Ordering::Greater),
            [false, true] => Some(Ordering::Less),
            _ if is_seat(0) => Some(Ordering::Greater),
            _ if is_seat(1) => Some(Ordering::Less),
            _ if winners.cell(row).is_tie() => Some(Ordering::Equal),
            _ if winners.cell(row).is_unknown() && word != "none" => None,
            _ => {
                let cause = format!(
                    "the winner `{}` is neither `{}` nor `{}`",
                    winners.cell(row).text,
                    sides[0].cell(row).text,
                    sides[1].cell(row).text
                );
                return Err(log.error(
                    winners,
                    row,
                    &cause,
                    "write one of the two, 1, 2 or `tie`; or map it with `words`",
                ));
            }
        })
    };
    (0..log.rows()).map(result).collect()
}

fn by_first_side(log: &Log, column: &LogColumn) -> Result<Results> {
    let answers = Answers::of(&column.distinct.cells);
    let result = |cell: &Cell| match answers.result(&cell.text) {
        None if cell.is_tie() => {
            let hint =
                format!("say which, as in `words.{} = {{ {} = \"win\" }}`", toml_key(&column.distinct.name), cell.text);
            Err(log.sheet.error(cell, format!("`{}` could be true, or a tie", cell.text), hint))
        }
        None if !cell.is_blank() => Err(log.sheet.error(
            cell,
            format!("`{}` is no result", cell.text),
            "write `yes`, `no` or `tie`, or 1, 0 or 0.5; or map it with `words`",
        )),
        result => Ok(result),
    };
    let results = Errors::all(column.distinct.cells.iter().map(result))?;
    Ok(column.codes.iter().map(|code| results[*code as usize]).collect())
}

fn by_scores(log: &Log, columns: [&LogColumn; 2]) -> Result<Results> {
    let values = Errors::all(columns.map(|column| match log.values(column)? {
        values if Type::of_all(&values).is_some_and(Type::is_number) => Ok(values),
        _ => Err(log.sheet.error(&column.distinct.head, "this column holds no scores", "name two columns of numbers")),
    }))?;
    let score = |side: usize, row: usize| {
        Some(&values[side][columns[side].codes[row] as usize]).filter(|score| !score.is_missing())
    };
    Ok((0..log.rows()).map(|row| Some(score(0, row)?.cmp(score(1, row)?))).collect())
}

impl Import<'_, '_> {
    pub(super) fn matches(
        &mut self,
        log: &Log,
        grid: &[Placed<String>; 2],
        heads: &[Placed<String>; 2],
        verdict: Verdict,
        both_sides: Option<bool>,
    ) -> Result<()> {
        let sides: [_; 2] = Errors::both(log.column(&heads[0]), log.column(&heads[1]))?.into();
        let results = match verdict {
            Verdict::Winner(name) => by_winner(log, log.column(name)?, sides)?,
            Verdict::Won(name) => by_first_side(log, log.column(name)?)?,
            Verdict::Scores([first, second]) => {
                by_scores(log, Errors::both(log.column(first), log.column(second))?.into())?
            }
        };
        let (labels, by_code) = labels_of(log, &sides)?;
        let (shape, positions) = self.plane(grid, &[labels.clone(), labels])?;
        let whole = |(row, result): (usize, Option<Ordering>)| {
            let [first, second] = [0, 1].map(|side| by_code[side][sides[side].codes[row] as usize]);
            Some(Match { row, sides: [first?, second?], result: result? })
        };
        let matches = Vec::from_iter(results.into_iter().enumerate().filter_map(whole));
        let repeats = second_entries(log, sides[0], &matches, both_sides)?;
        // Losses, ties and wins: from either seat, and from the first.
        let mut counts = vec![[[0_i64; 3]; 2]; shape.cells()];
        for &Match { sides: [first, second], result, .. } in matches.iter().filter(|game| !repeats.contains(&game.row))
        {
            for (own, other, result, views) in [(first, second, result, 2), (second, first, result.reverse(), 1)] {
                if let Some(pair) = positions[0][own].zip(positions[1][other]) {
                    counts[index_in(&shape, grid, pair.into())][..views]
                        .iter_mut()
                        .for_each(|view| view[(result as i8 + 1) as usize] += 1);
                }
            }
        }
        let (skipped, mut notes) = (log.rows() - matches.len(), log.notes.clone());
        notes.extend(
            (skipped > 0)
                .then(|| format!("{skipped} rows lack a side, or do not say which side won, and were left out.")),
        );
        notes.extend(
            (!repeats.is_empty())
                .then(|| format!("{} matches were logged by both sides, and count once.", repeats.len())),
        );
        self.note(notes);
        let score = |[_, ties, wins]: [i64; 3]| Fraction::ratio((2 * wins + ties).into(), 2);
        let games = |counts: [i64; 3]| Fraction::from(counts.iter().sum::<i64>());
        for (view, prefix) in ["", "first_"].into_iter().enumerate() {
            let each = |part: &dyn Fn([i64; 3]) -> Value| counts.iter().map(|counts| part(counts[view])).collect();
            self.whole_array(&format!("{prefix}games"), &shape, each(&|counts| games(counts).into()))?;
            self.whole_array(&format!("{prefix}wins"), &shape, each(&|counts| counts[2].into()))?;
            self.whole_array(&format!("{prefix}ties"), &shape, each(&|counts| counts[1].into()))?;
            self.whole_array(&format!("{prefix}score"), &shape, each(&|counts| score(counts).into()))?;
        }
        let rates =
            Vec::from_iter(counts.iter().map(|[either, _]| Value::from(score(*either).checked_div(&games(*either)))));
        self.array(self.name, &shape, &Vec::from_iter((0..rates.len()).map(Some)), Type::Fraction, &rates)
    }
}

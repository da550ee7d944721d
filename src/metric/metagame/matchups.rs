//! A matchup table as it was given, with its gaps and its disagreements, and the symmetric game that it makes.

use super::Metagame;
use crate::expr::Value;
use crate::metric::Slice;
use crate::solve::matrix::Matrix;
use crate::source::{Fraction, Problem, Result, suggest};

pub struct Matchups<'a> {
    slice: &'a Slice<'a>,
    /// Where each deck is on the two dimensions.
    pub rows: Vec<usize>,
    columns: Vec<usize>,
    width: usize,
    names: Vec<String>,
    /// What an even matchup scores, if the table shows that.
    pub even: Option<Fraction>,
    /// How far above even each deck is against each.
    pub edges: Matrix,
}

fn half(number: &Fraction) -> Fraction {
    number * &Fraction::ratio(1, 2)
}

/// For each row, the column of the same label.
fn pair_off(metric: &Metagame, slice: &Slice) -> Result<Vec<usize>, Problem> {
    let sides = [&metric.rows, &metric.columns];
    let labels = sides.map(|side| slice.labels(side));
    for (own, other) in [(1, 0), (0, 1)] {
        if let Some(lone) = labels[own].iter().find(|label| !labels[other].contains(label)) {
            let cause = format!("`{}` has `{lone}`, and `{}` has not", sides[own].as_str(), sides[other].as_str());
            let unpaired = labels[other].iter().filter(|label| !labels[own].contains(label)).map(Value::to_string);
            let unpaired: Vec<String> = unpaired.collect();
            let hint = match unpaired.is_empty() {
                true => "a matchup table has a row and a column for each deck".into(),
                false => {
                    suggest(&lone.to_string(), unpaired)
                        + " If a sheet's columns are in the order of its rows, give it `by_position = true`"
                }
            };
            return Err(Problem::new(cause, hint));
        }
    }
    Ok(labels[0].iter().filter_map(|row| labels[1].iter().position(|column| column == row)).collect())
}

impl<'a> Matchups<'a> {
    /// `None` if every cell is missing.
    pub fn read(metric: &Metagame, slice: &'a Slice<'a>) -> Result<Option<Matchups<'a>>, Problem> {
        let (all_columns, cells) = (pair_off(metric, slice)?, slice.input(0));
        let width = all_columns.len();
        let is_given = |row: usize, other: usize| !cells[row * width + all_columns[other]].is_missing();
        let is_in = |&row: &usize| (0..width).any(|other| is_given(row, other) || is_given(other, row));
        let rows: Vec<usize> = (0..width).filter(is_in).collect();
        if rows.is_empty() {
            return Ok(None);
        }
        let mut table = Matchups {
            columns: rows.iter().map(|&row| all_columns[row]).collect(),
            names: rows.iter().map(|&row| slice.shown(&metric.rows, row)).collect(),
            edges: Matrix { cells: vec![Fraction::ZERO; rows.len() * rows.len()], width: rows.len() },
            even: None,
            slice,
            rows,
            width,
        };
        table.even = metric.even.clone().or_else(|| table.likely_even(metric.games.is_some()));
        let is_triangle = table.pairs().all(|(a, b)| table.score(a, b).is_none() || table.score(b, a).is_none());
        let mirrors =
            metric.even.is_some() || metric.fill_gaps || metric.games.is_some() || is_triangle && table.len() > 2;
        for (a, b) in table.pairs() {
            let edge = match (table.score(a, b), table.score(b, a), table.even.as_ref().filter(|_| mirrors)) {
                (Some(ab), Some(ba), _) => half(&(&ab - &ba)),
                (Some(ab), None, Some(even)) => &ab - even,
                (None, Some(ba), Some(even)) => even - &ba,
                (None, None, _) if metric.fill_gaps => Fraction::ZERO,
                (None, None, _) => {
                    return Err(table.gap(a, b, "add it, or count such pairs as even with `fill_gaps = true`"));
                }
                (ab, ..) => {
                    let hint =
                        "add it, or say what an even matchup scores, as in `even = 50`, to take it from its mirror";
                    return Err(if ab.is_none() { table.gap(a, b, hint) } else { table.gap(b, a, hint) });
                }
            };
            let size = table.len();
            (table.edges.cells[b * size + a], table.edges.cells[a * size + b]) = (-&edge, edge);
        }
        table.note_disagreements();
        Ok(Some(table))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn name(&self, deck: usize) -> &str {
        &self.names[deck]
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.len();
        (0..size).flat_map(move |a| (a + 1..size).map(move |b| (a, b)))
    }

    /// A cell of one of the inputs over both dimensions.
    pub fn cell(&self, input: usize, a: usize, b: usize) -> Option<Fraction> {
        self.slice.input(input)[self.rows[a] * self.width + self.columns[b]].to_fraction()
    }

    fn score(&self, a: usize, b: usize) -> Option<Fraction> {
        self.cell(0, a, b)
    }

    pub fn edge(&self, a: usize, b: usize) -> &Fraction {
        &self.edges.cells[a * self.len() + b]
    }

    fn sum(&self, a: usize, b: usize) -> Option<Fraction> {
        Some(&self.score(a, b)? + &self.score(b, a)?)
    }

    fn gap(&self, a: usize, b: usize, hint: &str) -> Problem {
        Problem::new(format!("the matchup of `{}` against `{}` is missing", self.name(a), self.name(b)), hint)
    }

    /// Half of what the median pair adds up to, or else what the diagonal says, or else a half if these are rates of games.
    fn likely_even(&self, has_games: bool) -> Option<Fraction> {
        let mut sums: Vec<Fraction> = self.pairs().filter_map(|(a, b)| self.sum(a, b)).collect();
        sums.sort();
        let scores = || self.pairs().flat_map(|(a, b)| [self.score(a, b), self.score(b, a)]).flatten();
        let mirror =
            self.score(0, 0).filter(|first| (0..self.len()).all(|deck| self.score(deck, deck).as_ref() == Some(first)));
        // Zeros on the diagonal of a table with nothing below 0 only say "not played".
        let mirror = mirror.filter(|mirror| !mirror.is_zero() || scores().any(|score| score < Fraction::ZERO));
        let are_rates = has_games && scores().all(|score| (Fraction::ZERO..=Fraction::ONE).contains(&score));
        sums.get(sums.len() / 2).map(half).or(mirror).or(are_rates.then(|| Fraction::ratio(1, 2)))
    }

    fn disagreement(&self, a: usize, b: usize) -> Option<Fraction> {
        Some(&self.sum(a, b).filter(|_| a != b)? - &(self.even.as_ref()? * &2.into()))
    }

    /// Over the two dimensions.
    pub fn disagreements(&self) -> Vec<Value> {
        let mut cells = vec![Value::Missing; self.width * self.width];
        for (a, b) in self.pairs().flat_map(|(a, b)| [(a, b), (b, a)]) {
            cells[self.rows[a] * self.width + self.columns[b]] = self.disagreement(a, b).into();
        }
        cells
    }

    /// Those of more than a hundredth of the scale, which rounding does not explain. The worst come first.
    fn note_disagreements(&self) {
        let Some(even) = &self.even else { return };
        let scale = self.edges.cells.iter().cloned().fold(even.abs(), Fraction::max);
        let sizes = self.pairs().filter_map(|(a, b)| Some((self.disagreement(a, b)?.abs(), a, b)));
        let mut large: Vec<_> = sizes.filter(|(size, ..)| size * &50.into() > scale).collect();
        large.sort_by(|a, b| b.0.cmp(&a.0));
        let plain = |number: Fraction| Fraction::from_decimal(&number.to_decimal(4)).unwrap_or(number).to_plain();
        for (_, a, b) in large {
            let [ab, ba] = [self.score(a, b), self.score(b, a)].map(|score| plain(score.unwrap_or_default()));
            self.slice.note(format!(
                "the two cells of {} and {} disagree: {ab} and {ba} do not add up to {}",
                self.name(a),
                self.name(b),
                plain(even * &2.into())
            ));
        }
    }

    /// Each deck's mean score against opponents played in these amounts.
    pub fn against_field(&self, field: &[Value]) -> Result<Vec<Value>, Problem> {
        let weights: Vec<Fraction> =
            self.rows.iter().map(|&row| field[row].to_fraction().unwrap_or_default()).collect();
        if let Some(deck) = weights.iter().position(|weight| *weight < Fraction::ZERO) {
            let cause = format!("`{}` is played a negative amount", self.name(deck));
            return Err(Problem::new(cause, "give `field` numbers of 0 or more"));
        }
        let total: Fraction = weights.iter().cloned().sum();
        let score = |a: usize, b: usize| {
            self.score(a, b).filter(|_| a != b).or_else(|| Some(self.even.as_ref()? + self.edge(a, b)))
        };
        let mean = |a: usize| {
            let terms = weights.iter().enumerate().map(|(b, weight)| Some(&score(a, b)? * weight));
            terms.sum::<Option<Fraction>>()?.checked_div(&total)
        };
        Ok((0..self.len()).map(|deck| mean(deck).into()).collect())
    }
}

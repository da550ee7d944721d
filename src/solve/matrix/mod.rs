//! Zero-sum matrix games, exactly. Floating point proposes which strategies are played, exact arithmetic checks that,
//! and exact pivoting takes over where it was wrong.

mod dominance;
mod equilibria;
mod float;
mod lifting;
#[cfg(test)]
mod properties;
mod ranges;
mod tableau;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

pub use dominance::dominated;
pub use equilibria::Equilibria;
pub use float::approximate_column_mix;

use crate::source::{Fraction, Problem};
use tableau::Tableau;

/// Payoffs to the row player, who wants more. It has at least one cell.
pub struct Matrix {
    pub cells: Vec<Fraction>,
    pub width: usize,
}

pub struct Solution {
    pub value: Fraction,
    /// The probability of each row, and of each column.
    pub mixes: [Vec<Fraction>; 2],
    /// How much worse than the value each row, and each column, does against the other side's mix.
    pub shortfalls: [Vec<Fraction>; 2],
}

/// The rows that are tight and the columns that are played, as many of one as of the other.
type Support = [Vec<usize>; 2];

/// A linear program in whole numbers: the most gain from weights on the columns that keeps each row within its bound.
#[derive(Clone)]
struct Program {
    rows: Vec<Vec<BigInt>>,
    bounds: Vec<BigInt>,
    /// By column. In a game they are all 1.
    gains: Vec<BigInt>,
    /// Added to every payoff, to make them all positive.
    shift: Fraction,
}

/// Numbers over a common, positive denominator.
struct Scaled {
    tops: Vec<BigInt>,
    bottom: BigInt,
}

fn ratio(top: BigInt, bottom: &BigInt) -> Fraction {
    Fraction::from_big(BigRational::new(top, bottom.clone()))
}

fn dot<'a>(a: impl IntoIterator<Item = &'a BigInt>, b: &[BigInt]) -> BigInt {
    a.into_iter().zip(b).filter(|(_, b)| !b.is_zero()).map(|(a, b)| a * b).sum()
}

impl Program {
    fn of(matrix: &Matrix) -> Program {
        Program::shifted(matrix, &Fraction::ONE - &matrix.cells.iter().min().map(Fraction::floor).unwrap_or_default())
    }

    fn shifted(matrix: &Matrix, shift: Fraction) -> Program {
        let whole = |row: &[Fraction]| {
            let row: Vec<BigRational> = row.iter().map(|cell| (cell + &shift).to_big()).collect();
            let common = row.iter().fold(BigInt::one(), |common, cell| match (&common % cell.denom()).is_zero() {
                true => common,
                false => common.lcm(cell.denom()),
            });
            (row.iter().map(|cell| cell.numer() * (&common / cell.denom())).collect(), common)
        };
        let (rows, bounds) = matrix.cells.chunks(matrix.width).map(whole).unzip();
        Program { rows, bounds, gains: vec![BigInt::one(); matrix.width], shift }
    }

    /// The weights of the rows and of the columns that make a support tight.
    fn weights(&self, [rows, columns]: &Support) -> Option<[Scaled; 2]> {
        let across = rows.iter().map(|&row| columns.iter().map(|&column| &self.rows[row][column]).collect());
        let down = columns.iter().map(|&column| rows.iter().map(|&row| &self.rows[row][column]).collect());
        let (across, down): (Vec<_>, Vec<_>) = (across.collect(), down.collect());
        let (of_rows, of_columns) = rayon::join(
            || lifting::solve(&down, columns.iter().map(|&column| self.gains[column].clone()).collect()),
            || lifting::solve(&across, rows.iter().map(|&row| self.bounds[row].clone()).collect()),
        );
        let spread = |Scaled { tops: few, bottom }, places: &[usize], length: usize| {
            let mut tops = vec![BigInt::zero(); length];
            places.iter().zip(few).for_each(|(&place, top)| tops[place] = top);
            Scaled { tops, bottom }
        };
        Some([spread(of_rows?, rows, self.rows.len()), spread(of_columns?, columns, self.rows[0].len())])
    }

    /// The slack of each row and of each column, if these weights prove each other the best.
    fn slacks(&self, [x, y]: &[Scaled; 2]) -> Option<[Vec<BigInt>; 2]> {
        let column = |column: usize| self.rows.iter().map(move |row| &row[column]);
        let row_slack: Vec<BigInt> =
            self.rows.iter().zip(&self.bounds).map(|(row, bound)| bound * &y.bottom - dot(row, &y.tops)).collect();
        let column_slack: Vec<BigInt> =
            self.gains.iter().enumerate().map(|(index, gain)| dot(column(index), &x.tops) - gain * &x.bottom).collect();
        let any_negative = [&x.tops, &y.tops, &row_slack, &column_slack].into_iter().flatten().any(Signed::is_negative);
        let meet = dot(&self.bounds, &x.tops) * &y.bottom == dot(&self.gains, &y.tops) * &x.bottom;
        (meet && !any_negative).then_some([row_slack, column_slack])
    }

    /// The most gain, if this support has it.
    fn optimum_on(&self, support: &Support) -> Option<Fraction> {
        let [_, y] = self.weights(support).filter(|weights| self.slacks(weights).is_some())?;
        Some(ratio(dot(&self.gains, &y.tops), &y.bottom))
    }

    /// The game's solution that these weights stand for, if they are one.
    fn verify(&self, weights: [Scaled; 2]) -> Option<Solution> {
        let ([row_slack, column_slack], [x, y]) = (self.slacks(&weights)?, weights);
        let (x_total, y_total) = (dot(&self.bounds, &x.tops), y.tops.iter().sum::<BigInt>());
        if y_total.is_zero() {
            return None;
        }
        Some(Solution {
            value: &ratio(y.bottom, &y_total) - &self.shift,
            mixes: [
                x.tops.iter().zip(&self.bounds).map(|(top, bound)| ratio(top * bound, &x_total)).collect(),
                y.tops.into_iter().map(|top| ratio(top, &y_total)).collect(),
            ],
            shortfalls: [
                row_slack
                    .into_iter()
                    .zip(&self.bounds)
                    .map(|(slack, bound)| ratio(slack, &(bound * &y_total)))
                    .collect(),
                column_slack.into_iter().map(|slack| ratio(slack, &x_total)).collect(),
            ],
        })
    }

    fn solution_on(&self, support: &Support) -> Option<Solution> {
        self.weights(support).and_then(|weights| self.verify(weights))
    }

    fn solve_from(&self, support: &Support) -> Result<Solution, Problem> {
        if let Some(solution) = self.solution_on(support) {
            return Ok(solution);
        }
        Ok(self.verify(Tableau::optimal(self, support)?.weights(self)).expect("an optimal basis solves the game"))
    }
}

impl Matrix {
    fn proposed_support(&self) -> Support {
        // Exact scaling first keeps the differences between huge or nearly equal payoffs.
        let [least, most] =
            [self.cells.iter().min(), self.cells.iter().max()].map(|end| end.cloned().unwrap_or_default());
        let range = &most - &least;
        let scaled = |cell: &Fraction| (cell - &least).checked_div(&range).map_or(0.0, |share| share.to_f64());
        float::support(&self.cells.iter().map(scaled).collect::<Vec<_>>(), self.width)
    }

    /// One equilibrium. There may be others, of the same value.
    pub fn solve(&self) -> Result<Solution, Problem> {
        Program::of(self).solve_from(&self.proposed_support())
    }
}

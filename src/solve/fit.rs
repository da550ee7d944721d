//! Fitting numbers to a table: least squares, and strengths from choices.

use crate::source::{Problem, work};

/// A column that the earlier ones explain but for this share of its size adds nothing of its own.
const LEAST_NEW: f64 = 1e-11;
const MOST_STEPS: usize = 200;
const SETTLED: f64 = 1e-10;

pub type Square = Vec<Vec<f64>>;

pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// A symmetric matrix as its Cholesky factor.
struct Factor(Square);

impl Factor {
    /// The error is the first row that depends on those before it.
    fn of(matrix: &Square) -> Result<Factor, usize> {
        let mut lower: Square = Vec::new();
        for (nth, row) in matrix.iter().enumerate() {
            let mut own = Vec::with_capacity(nth + 1);
            for (column, earlier) in lower.iter().enumerate() {
                own.push((row[column] - dot(&own, earlier)) / earlier[column]);
            }
            let left = row[nth] - dot(&own, &own);
            own.push(if left > LEAST_NEW * row[nth] { left.sqrt() } else { return Err(nth) });
            lower.push(own);
        }
        Ok(Factor(lower))
    }

    fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut found: Vec<f64> = Vec::with_capacity(right.len());
        for (nth, row) in self.0.iter().enumerate() {
            found.push((right[nth] - dot(&found, row)) / row[nth]);
        }
        for (nth, row) in self.0.iter().enumerate().rev() {
            found[nth] /= row[nth];
            (0..nth).for_each(|earlier| found[earlier] -= row[earlier] * found[nth]);
        }
        found
    }

    /// The diagonal of the inverse.
    fn variances(&self) -> Vec<f64> {
        let unit = |nth: usize| Vec::from_iter((0..self.0.len()).map(|at| f64::from(at == nth)));
        (0..self.0.len()).map(|nth| self.solve(&unit(nth))[nth]).collect()
    }
}

pub struct Line {
    pub weights: Vec<f64>,
    /// Of each weight, where a row's own variance is 1.
    pub variances: Vec<f64>,
    /// By row, how far it pulls its own fitted value.
    pub leverages: Vec<f64>,
}

/// The error is a column that is a mix of those before it.
pub fn least_squares(rows: &[Vec<f64>], targets: &[f64]) -> Result<Line, usize> {
    let columns = Vec::from_iter((0..rows[0].len()).map(|nth| Vec::from_iter(rows.iter().map(|row| row[nth]))));
    let against = |other: &[f64]| Vec::from_iter(columns.iter().map(|column| dot(column, other)));
    let factor = Factor::of(&columns.iter().map(|column| against(column)).collect())?;
    let leverages = rows.iter().map(|row| dot(row, &factor.solve(row))).collect();
    Ok(Line { weights: factor.solve(&against(targets)), variances: factor.variances(), leverages })
}

/// Some games or picks with the same things on offer.
pub struct Contest {
    /// Each thing, and how often it won.
    pub entrants: Vec<(usize, f64)>,
    /// Whether the first entrant moved first.
    pub has_first: bool,
}

/// Whether each thing has, through others, both beaten and lost to every other. Only then are the strengths finite.
pub fn is_connected(things: usize, contests: &[Contest]) -> bool {
    [false, true].into_iter().all(|backwards| {
        let mut next = vec![Vec::new(); things];
        for Contest { entrants, .. } in contests {
            for (winner, _) in entrants.iter().filter(|(_, wins)| *wins > 0.0) {
                for (loser, _) in entrants {
                    let (from, to) = if backwards { (*loser, *winner) } else { (*winner, *loser) };
                    next[from].push(to);
                }
            }
        }
        let (mut is_seen, mut open) = (vec![false; things], vec![0]);
        while let Some(thing) = open.pop() {
            is_seen[thing] = true;
            open.append(&mut next[thing]);
        }
        is_seen.into_iter().all(|is_seen| is_seen)
    })
}

/// Luce's model of choice, which for two entrants is Bradley and Terry's.
pub struct Strengths<'a> {
    pub things: usize,
    pub contests: &'a [Contest],
    /// How hard every number is pulled to 0: one over the variance of a normal prior.
    pub pull: f64,
}

impl Strengths<'_> {
    /// The logarithm of the likelihood, its slope, and the information.
    fn at(&self, point: &[f64]) -> (f64, Vec<f64>, Square) {
        let (size, first) = (point.len(), self.things);
        let (mut fit, mut slope) =
            (-self.pull * dot(point, point) / 2.0, Vec::from_iter(point.iter().map(|it| -self.pull * it)));
        let mut information = vec![vec![0.0; size]; size];
        (0..size).for_each(|nth| information[nth][nth] = self.pull);
        for Contest { entrants, has_first } in self.contests {
            let terms = |nth: usize| [entrants[nth].0].into_iter().chain((*has_first && nth == 0).then_some(first));
            let powers =
                Vec::from_iter((0..entrants.len()).map(|nth| terms(nth).map(|term| point[term]).sum::<f64>().exp()));
            let (all, games) = (powers.iter().sum::<f64>(), entrants.iter().map(|(_, wins)| wins).sum::<f64>());
            for (one, (_, wins)) in entrants.iter().enumerate() {
                let chance = powers[one] / all;
                fit += wins * chance.ln();
                for term in terms(one) {
                    slope[term] += wins - games * chance;
                    for (other, power) in powers.iter().enumerate() {
                        terms(other).for_each(|with| {
                            information[term][with] += games * chance * (f64::from(one == other) - power / all)
                        });
                    }
                }
            }
        }
        // Adding the same to every strength changes nothing. This pins their mean at 0.
        information[..first].iter_mut().for_each(|row| row[..first].iter_mut().for_each(|cell| *cell += 1.0));
        (fit, slope, information)
    }

    /// Each thing's strength with its standard error, by Newton's method. After them comes the first player's, if there is one.
    pub fn fit(&self) -> Result<Vec<(f64, f64)>, Problem> {
        let unsettled = || {
            Problem::new(
                "these games cannot tell the ratings apart",
                "add games, or set `first_player = false` or a `prior`",
            )
        };
        let mut point = vec![0.0; self.things + usize::from(self.contests.iter().any(|contest| contest.has_first))];
        let (mut fit, mut slope, mut information) = self.at(&point);
        for _ in 0..MOST_STEPS {
            work::check_wanted()?;
            let factor = Factor::of(&information).map_err(|_| unsettled())?;
            let mut step = factor.solve(&slope);
            if step.iter().all(|part| part.abs() < SETTLED) {
                let of_the_mean = 1.0 / (self.things as f64 * (self.things as f64 + self.pull));
                let error = |(nth, variance): (usize, f64)| {
                    (variance - if nth < self.things { of_the_mean } else { 0.0 }).max(0.0).sqrt()
                };
                return Ok(point.into_iter().zip(factor.variances().into_iter().enumerate().map(error)).collect());
            }
            loop {
                let next = Vec::from_iter(point.iter().zip(&step).map(|(now, step)| now + step));
                let there = self.at(&next);
                if there.0 >= fit - SETTLED * (1.0 + fit.abs()) || step.iter().all(|part| part.abs() < SETTLED) {
                    (point, (fit, slope, information)) = (next, there);
                    break;
                }
                step.iter_mut().for_each(|part| *part = if part.is_finite() { *part / 2.0 } else { 0.0 });
            }
        }
        Err(unsettled())
    }
}

//! The simplex method in floating point. What it finds is only a proposal.

use super::Support;

const TOLERANCE: f64 = 1e-11;

/// Variables are numbered columns first, then the rows' slacks. The last row is the objective, and the last column the bounds.
struct Tableau {
    rows: Vec<Vec<f64>>,
    basic: Vec<usize>,
    free: Vec<usize>,
}

impl Tableau {
    /// `cells` are from 0 to 1.
    fn of_game(cells: &[f64], width: usize) -> Tableau {
        let rows = cells.chunks(width).map(|row| row.iter().map(|cell| cell + 1.0).chain([1.0]).collect());
        Tableau::optimal(rows.collect(), &vec![1.0; width], 1e-10)
    }

    /// Each row ends in its bound. Those grow by up to `nudge`, each by another amount, so that ties cannot send it round in circles.
    fn optimal(mut rows: Vec<Vec<f64>>, gains: &[f64], nudge: f64) -> Tableau {
        let width = gains.len();
        for (index, row) in rows.iter_mut().enumerate() {
            row[width] += nudge * (index as f64 * 0.618_033_988_75).fract();
        }
        rows.push(gains.iter().map(|gain| -gain).chain([0.0]).collect());
        let height = rows.len() - 1;
        let mut tableau = Tableau { rows, basic: (width..width + height).collect(), free: (0..width).collect() };
        for _ in 0..50 * (width + height) {
            let Some((row, column)) = tableau.next_pivot() else { break };
            tableau.pivot(row, column);
        }
        tableau
    }

    /// Along the steepest edge.
    fn next_pivot(&self) -> Option<(usize, usize)> {
        let (objective, rows) = self.rows.split_last()?;
        let mut lengths = vec![1.0; self.free.len()];
        rows.iter().for_each(|row| lengths.iter_mut().zip(row).for_each(|(length, cell)| *length += cell * cell));
        let slope = |column: &usize| objective[*column] * objective[*column] / lengths[*column];
        let improving = (0..self.free.len()).filter(|&column| objective[column] < -TOLERANCE);
        let column = improving.min_by(|a, b| slope(b).total_cmp(&slope(a)))?;
        let room = |row: &usize| rows[*row][self.free.len()].max(0.0) / rows[*row][column];
        let blocking = (0..rows.len()).filter(|&row| rows[row][column] > 100.0 * TOLERANCE);
        Some((blocking.min_by(|a, b| room(a).total_cmp(&room(b)))?, column))
    }

    fn pivot(&mut self, row: usize, column: usize) {
        let mut lead = std::mem::take(&mut self.rows[row]);
        let pivot = std::mem::replace(&mut lead[column], 1.0);
        lead.iter_mut().for_each(|cell| *cell /= pivot);
        for other in self.rows.iter_mut().filter(|other| !other.is_empty()) {
            let factor = std::mem::take(&mut other[column]);
            other.iter_mut().zip(&lead).for_each(|(cell, lead)| *cell -= factor * lead);
        }
        self.rows[row] = lead;
        std::mem::swap(&mut self.basic[row], &mut self.free[column]);
    }

    fn support(self) -> Support {
        let width = self.free.len();
        [
            self.free.into_iter().filter_map(|variable| variable.checked_sub(width)).collect(),
            self.basic.into_iter().filter(|variable| *variable < width).collect(),
        ]
    }
}

/// `cells` are from 0 to 1.
pub fn support(cells: &[f64], width: usize) -> Support {
    Tableau::of_game(cells, width).support()
}

/// For the most gain within some rows, each of which ends in a bound of 0 or more.
pub fn best_support(rows: &[Vec<f64>], gains: &[f64]) -> Support {
    // Most bounds are 0 here, and rounding would swamp a smaller nudge.
    Tableau::optimal(rows.to_vec(), gains, 1e-7).support()
}

/// The column player's part of an equilibrium, to about eight digits. `cells` are from 0 to 1.
pub fn approximate_column_mix(cells: &[f64], width: usize) -> Vec<f64> {
    let (Tableau { rows, basic, .. }, mut weights) = (Tableau::of_game(cells, width), vec![0.0; width]);
    for (row, variable) in rows.iter().zip(basic).filter(|(_, variable)| *variable < width) {
        weights[variable] = row[width].max(0.0);
    }
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

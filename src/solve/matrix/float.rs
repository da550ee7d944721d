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
    fn optimal(cells: &[f64], width: usize) -> Tableau {
        // Slightly different bounds keep ties from sending it round in circles.
        let bound = |index: usize| 1.0 + 1e-10 * (index as f64 * 0.618_033_988_75).fract();
        let row = |(index, row): (usize, &[f64])| row.iter().map(|cell| cell + 1.0).chain([bound(index)]).collect();
        let objective = std::iter::repeat_n(-1.0, width).chain([0.0]).collect();
        let rows: Vec<Vec<f64>> = cells.chunks(width).enumerate().map(row).chain([objective]).collect();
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
}

pub fn support(cells: &[f64], width: usize) -> Support {
    let Tableau { basic, free, .. } = Tableau::optimal(cells, width);
    [
        free.into_iter().filter_map(|variable| variable.checked_sub(width)).collect(),
        basic.into_iter().filter(|variable| *variable < width).collect(),
    ]
}

/// The column player's part of an equilibrium, to about eight digits. `cells` are from 0 to 1.
pub fn approximate_column_mix(cells: &[f64], width: usize) -> Vec<f64> {
    let (Tableau { rows, basic, .. }, mut weights) = (Tableau::optimal(cells, width), vec![0.0; width]);
    for (row, variable) in rows.iter().zip(basic).filter(|(_, variable)| *variable < width) {
        weights[variable] = row[width].max(0.0);
    }
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

//! CMA-ES in its Cholesky form, which needs no eigenvectors. It minimises.

use crate::game::Stream;

pub struct Strategy {
    mean: Vec<f64>,
    step: f64,
    /// By rows. The population is drawn from `mean + step × factor × normal`.
    factor: Vec<Vec<f64>>,
    path: Vec<f64>,
    step_path: Vec<f64>,
    weights: Vec<f64>,
    /// The least spread along each axis, which keeps a whole-numbered one from freezing between two values.
    floors: Vec<f64>,
}

fn cholesky(matrix: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut factor = vec![vec![0.0; matrix.len()]; matrix.len()];
    for row in 0..matrix.len() {
        for column in 0..=row {
            let rest = matrix[row][column] - dot(&factor[row][..column], &factor[column]);
            factor[row][column] = if row == column { rest.max(1e-18).sqrt() } else { rest / factor[column][column] };
        }
    }
    factor
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Strategy {
    pub fn new(mean: Vec<f64>, step: f64, floors: Vec<f64>, population: usize) -> Strategy {
        let (size, parents) = (mean.len(), population / 2);
        let weights: Vec<f64> = (1..=parents).map(|rank| (parents as f64 + 0.5).ln() - (rank as f64).ln()).collect();
        Strategy {
            weights: weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect(),
            factor: (0..size).map(|row| (0..size).map(|column| f64::from(row == column)).collect()).collect(),
            path: vec![0.0; size],
            step_path: vec![0.0; size],
            mean,
            step,
            floors,
        }
    }

    /// Draws a population, has `rate` give each member's cost, and learns from the better half.
    pub fn generation<E>(
        &mut self,
        random: &mut Stream,
        rate: impl FnOnce(&[Vec<f64>]) -> Result<Vec<f64>, E>,
    ) -> Result<(), E> {
        let (size, n) = (self.mean.len(), self.mean.len() as f64);
        let normals: Vec<Vec<f64>> =
            (0..2 * self.weights.len()).map(|_| (0..size).map(|_| random.normal()).collect()).collect();
        let moves: Vec<Vec<f64>> =
            normals.iter().map(|normal| self.factor.iter().map(|row| dot(row, normal)).collect()).collect();
        let member = |by: &Vec<f64>| self.mean.iter().zip(by).map(|(mean, by)| mean + self.step * by).collect();
        let costs = rate(&moves.iter().map(member).collect::<Vec<_>>())?;
        let mut order: Vec<usize> = (0..costs.len()).collect();
        order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let weighted = |of: &dyn Fn(usize) -> f64| {
            order.iter().zip(&self.weights).map(|(&member, weight)| weight * of(member)).sum::<f64>()
        };

        // Hansen's default rates.
        let mass = 1.0 / dot(&self.weights, &self.weights);
        let (step_rate, path_rate) = ((mass + 2.0) / (n + mass + 5.0), (4.0 + mass / n) / (n + 4.0 + 2.0 * mass / n));
        let rank_one = 2.0 / ((n + 1.3).powi(2) + mass);
        let rank_many = (2.0 * (mass - 2.0 + 1.0 / mass) / ((n + 2.0).powi(2) + mass)).min(1.0 - rank_one);
        let fade = |path: &mut f64, rate: f64, by: f64| {
            *path = (1.0 - rate) * *path + (rate * (2.0 - rate) * mass).sqrt() * by
        };
        for axis in 0..size {
            let by = weighted(&|member| moves[member][axis]);
            self.mean[axis] += self.step * by;
            fade(&mut self.path[axis], path_rate, by);
            fade(&mut self.step_path[axis], step_rate, weighted(&|member| normals[member][axis]));
        }
        let expected_length = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));
        let length = dot(&self.step_path, &self.step_path).sqrt();
        self.step = (self.step * (step_rate / (1.0 + step_rate) * (length / expected_length - 1.0)).exp()).min(1.0);
        let covariance = |row: usize, column: usize| {
            let learnt = (1.0 - rank_one - rank_many) * dot(&self.factor[row], &self.factor[column])
                + rank_one * self.path[row] * self.path[column]
                + rank_many * weighted(&|member| moves[member][row] * moves[member][column]);
            if row == column { learnt.max((self.floors[row] / self.step).powi(2)) } else { learnt }
        };
        self.factor = cholesky(
            &(0..size).map(|row| (0..size).map(|column| covariance(row, column)).collect()).collect::<Vec<_>>(),
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_narrow_slanted_valley() {
        let cost = |x: &Vec<f64>| 1000.0 * (x[0] - x[1]).powi(2) + (x[0] + x[1] - 1.0).powi(2) + (x[2] - 0.2).powi(2);
        let (mut strategy, mut random) = (Strategy::new(vec![0.0; 3], 0.3, vec![0.0; 3], 12), Stream::new(1, 0));
        for _ in 0..100 {
            strategy.generation(&mut random, |members| Ok::<_, ()>(members.iter().map(cost).collect())).unwrap();
        }
        assert!(cost(&strategy.mean) < 1e-10, "{:?}", strategy.mean);
    }
}

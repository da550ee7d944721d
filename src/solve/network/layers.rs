//! A batch's way through the layers, and the way back that gives each weight's slope.

use ndarray::{Axis, Zip};

use super::{Matrix, Network};

/// A row for each position of a batch.
pub struct Pass {
    pub logits: Matrix,
    pub values: Matrix,
    /// By layer: what its weights multiplied.
    inputs: Vec<Matrix>,
    /// By layer of the trunk: what came out of it.
    outputs: Vec<Matrix>,
}

fn in_rows_of(columns: usize, numbers: impl IntoIterator<Item = f32>) -> Matrix {
    let numbers = Vec::from_iter(numbers);
    Matrix::from_shape_vec((numbers.len() / columns, columns), numbers).expect("a batch has whole positions")
}

fn rectified(sums: Matrix) -> Matrix {
    sums.mapv_into(|sum| sum.max(0.0))
}

/// Nothing flows back through a unit that was off.
fn where_active(mut slopes: Matrix, outputs: &Matrix) -> Matrix {
    Zip::from(&mut slopes).and(outputs).for_each(|slope, output| *slope = if *output > 0.0 { *slope } else { 0.0 });
    slopes
}

impl Network {
    /// Each cell of a batch with each neighbour: where that starts among the gathered numbers, and where among the cells'.
    fn neighbourhoods(&self, rows: usize, channels: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..rows).flat_map(move |row| {
            let cell = row % self.neighbours.len();
            let around = self.neighbours[cell].into_iter().enumerate();
            around.filter_map(move |(way, other)| Some(((9 * row + way) * channels, (row - cell + other?) * channels)))
        })
    }

    /// Gathering each cell's neighbours makes a convolution one product of matrices, forwards and backwards.
    fn gather(&self, cells: &Matrix) -> Matrix {
        let (Some(numbers), false) = (cells.as_slice(), self.neighbours.is_empty()) else { return cells.clone() };
        let (mut gathered, (rows, channels)) = (vec![0.0; 9 * numbers.len()], cells.dim());
        for (to, from) in self.neighbourhoods(rows, channels) {
            gathered[to..][..channels].copy_from_slice(&numbers[from..][..channels]);
        }
        in_rows_of(9 * channels, gathered)
    }

    fn scatter(&self, gathered: Matrix) -> Matrix {
        let (Some(numbers), false) = (gathered.as_slice(), self.neighbours.is_empty()) else { return gathered };
        let (mut cells, channels) = (vec![0.0; numbers.len() / 9], gathered.ncols() / 9);
        for (from, to) in self.neighbourhoods(gathered.nrows(), channels) {
            cells[to..][..channels].iter_mut().zip(&numbers[from..]).for_each(|(sum, part)| *sum += part);
        }
        in_rows_of(channels, cells)
    }

    pub fn forward(&self, features: Vec<f32>) -> Pass {
        let (layout, mut inputs) = (&self.about.layout, Vec::new());
        let mut next_layer = |input: Matrix| {
            let [weights, biases] = [0, 1].map(|part| &self.weights[2 * inputs.len() + part]);
            let sums = product(input.view(), weights.view()) + biases;
            inputs.push(input);
            sums
        };
        let mut outputs = vec![rectified(next_layer(self.gather(&in_rows_of(layout.planes, features))))];
        for first in (0..self.about.blocks).map(|block| 2 * block) {
            let middle = rectified(next_layer(self.gather(&outputs[first])));
            let last = rectified(next_layer(self.gather(&middle)) + &outputs[first]);
            outputs.extend([middle, last]);
        }
        let trunk = in_rows_of(
            layout.width * layout.height * self.about.channels,
            outputs[2 * self.about.blocks].iter().copied(),
        );
        let (logits, hidden) = (next_layer(trunk.clone()), rectified(next_layer(trunk)));
        Pass { logits, values: next_layer(hidden), inputs, outputs }
    }

    /// From a loss's slopes along the logits and the values, its slopes along `weights`.
    pub fn backward(&self, pass: &Pass, logits: &Matrix, values: &Matrix) -> Vec<Matrix> {
        let mut slopes = vec![Matrix::zeros((0, 0)); self.weights.len()];
        let mut back = |layer: usize, sums: &Matrix| {
            slopes[2 * layer] = product(pass.inputs[layer].t(), sums.view());
            slopes[2 * layer + 1] = sums.sum_axis(Axis(0)).insert_axis(Axis(0));
            product(sums.view(), self.weights[2 * layer].t())
        };
        let heads = 1 + 2 * self.about.blocks;
        let hidden = where_active(back(heads + 2, values), &pass.inputs[heads + 2]);
        let mut trunk = in_rows_of(self.about.channels, back(heads, logits) + back(heads + 1, &hidden));
        for first in (0..self.about.blocks).rev().map(|block| 2 * block) {
            let last = where_active(trunk, &pass.outputs[first + 2]);
            let middle = where_active(self.scatter(back(first + 2, &last)), &pass.outputs[first + 1]);
            trunk = self.scatter(back(first + 1, &middle)) + last;
        }
        back(0, &where_active(trunk, &pass.outputs[0]));
        slopes
    }
}

/// Always row by row in memory, which `dot` does not promise.
fn product(left: ndarray::ArrayView2<f32>, right: ndarray::ArrayView2<f32>) -> Matrix {
    let mut product = Matrix::zeros((left.nrows(), right.ncols()));
    ndarray::linalg::general_mat_mul(1.0, &left, &right, 0.0, &mut product);
    product
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Layout, Stream};

    #[test]
    fn slopes_equal_finite_differences() {
        for (width, height) in [(1, 1), (3, 2)] {
            let (layout, random) =
                (Layout { width, height, planes: 2, actions: 4, meaning: String::new() }, &mut Stream::new(5, 0));
            let network = Network::random(layout, 6, 2, random);
            let features: Vec<f32> = (0..3 * 2 * width * height).map(|_| random.normal() as f32).collect();
            let loss = |network: &Network| {
                let pass = network.forward(features.clone());
                pass.logits.sum() + 2.0 * pass.values.sum()
            };
            let slopes = network.backward(
                &network.forward(features.clone()),
                &Matrix::ones((3, 4)),
                &(2.0 * Matrix::ones((3, 1))),
            );
            for (index, slope) in slopes.iter().enumerate().step_by(2) {
                let direction = slope.mapv(|_| random.normal() as f32);
                let moved_by = |step: f32| {
                    let mut moved = network.clone();
                    moved.weights[index].scaled_add(step, &direction);
                    loss(&moved)
                };
                // A long step may switch a unit off, and a short one drowns in rounding.
                let wanted = [3e-3, 1e-3, 3e-4, 1e-4].map(|step| (moved_by(step) - moved_by(-step)) / (2.0 * step));
                let found = (slope * &direction).sum();
                let is_close = |wanted: &f32| (found - wanted).abs() < 0.03 * (1.0 + wanted.abs());
                assert!(wanted.iter().any(is_close), "layer {index}: {found} for {wanted:?}");
            }
        }
    }
}

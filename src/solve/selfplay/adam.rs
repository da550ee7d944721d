//! AdamW, with its authors' usual settings.

use ndarray::Zip;

use crate::solve::network::Matrix;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const WEIGHT_DECAY: f32 = 0.01;

pub struct Adam {
    pub rate: f32,
    steps: i32,
    /// The running means of each slope, and of its square.
    moments: Vec<[Matrix; 2]>,
}

impl Adam {
    pub fn new(weights: &[Matrix]) -> Adam {
        Adam {
            rate: 0.0,
            steps: 0,
            moments: weights.iter().map(|matrix| [(); 2].map(|()| Matrix::zeros(matrix.dim()))).collect(),
        }
    }

    pub fn step(&mut self, weights: &mut [Matrix], slopes: &[Matrix]) {
        self.steps += 1;
        let ([mean_warmth, square_warmth], rate) =
            ([MEAN_DECAY, SQUARE_DECAY].map(|decay| 1.0 - decay.powi(self.steps)), self.rate);
        for ((weights, slopes), [means, squares]) in weights.iter_mut().zip(slopes).zip(&mut self.moments) {
            Zip::from(weights).and(slopes).and(means).and(squares).for_each(|weight, slope, mean, square| {
                *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * slope;
                *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * slope * slope;
                *weight -=
                    rate * (WEIGHT_DECAY * *weight + *mean / mean_warmth / ((*square / square_warmth).sqrt() + 1e-8));
            });
        }
    }
}

//! A small network over sparse features, and its training. It uses only exactly rounded arithmetic, so it is the same on every machine.

use serde::{Deserialize, Serialize};
use wide::f32x8;

use crate::game::Stream;

const LANES: usize = 8;
const VECTORS: usize = 4;
pub const OUTPUTS: usize = 2;

/// The rows before those of the features: one for each output, and the bias.
const BIAS: usize = OUTPUTS;
const FIRST_FEATURE: usize = BIAS + 1;

type Weights = [[f32; LANES]; VECTORS];
type Row = [f32x8; VECTORS];
const ZERO: Row = [f32x8::ZERO; VECTORS];

/// The first units are linear, so that a plain sum of the features is easy to learn.
const FLOORS: Row = {
    let mut floors = ZERO;
    floors[0] = f32x8::from_array([f32::MIN, f32::MIN, f32::MIN, f32::MIN, 0.0, 0.0, 0.0, 0.0]);
    floors
};

/// The first of two features whose rows are added to those of the outputs. They let one network serve many fights.
pub type Head = Option<u32>;

#[derive(Clone, Deserialize, Serialize)]
#[serde(from = "Vec<Weights>", into = "Vec<Weights>")]
pub struct Network {
    rows: Vec<Row>,
}

impl From<Vec<Weights>> for Network {
    fn from(rows: Vec<Weights>) -> Network {
        Network { rows: rows.into_iter().map(|row| row.map(f32x8::from_array)).collect() }
    }
}

impl From<Network> for Vec<Weights> {
    fn from(network: Network) -> Self {
        network.rows.into_iter().map(|row| row.map(f32x8::to_array)).collect()
    }
}

#[inline(always)]
fn add_times(sum: &mut Row, row: &Row, factor: f32) {
    let factor = f32x8::splat(factor);
    sum.iter_mut().zip(row).for_each(|(sum, weights)| *sum += *weights * factor);
}

pub fn widened(features: &[(u32, f32)]) -> impl Iterator<Item = (usize, f32)> {
    features.iter().map(|&(feature, value)| (feature as usize, value))
}

/// Most of a network's work. It uses the widest vectors that the machine has, and gives the same bits with any.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn weighted_sum<I: Iterator<Item = (usize, f32)>>(start: &Row, rows: &[Row], features: I) -> Row {
    let mut sum = start.map(f32x8::to_array);
    for (feature, value) in features {
        let Some(row) = rows.get(feature) else { continue };
        for (sums, weights) in sum.iter_mut().zip(row) {
            sums.iter_mut().zip(weights.as_array()).for_each(|(sum, weight)| *sum += weight * value);
        }
    }
    sum.map(f32x8::from_array)
}

impl Network {
    /// Features start with no weight, so one that is never met, or seldom, adds no noise.
    pub fn new(features: usize, random: &mut Stream) -> Network {
        let mut rows = vec![ZERO; FIRST_FEATURE + features];
        for (row, size) in rows.iter_mut().zip([0.5, 0.15, 0.05]) {
            *row = std::array::from_fn(|_| std::array::from_fn(|_| size * (2.0 * random.unit() as f32 - 1.0)).into());
        }
        // The first unit is the first output's alone, for `with_tastes`.
        for (output, weight) in [0.5, 0.0].into_iter().enumerate() {
            let mut lanes = rows[output][0].to_array();
            lanes[0] = weight;
            rows[output][0] = f32x8::from_array(lanes);
        }
        Network { rows }
    }

    /// With a liking or a dislike of up to `strength` for each of some features, in the first output.
    pub fn with_tastes(&self, features: impl Iterator<Item = usize>, strength: f32, random: &mut Stream) -> Network {
        let mut network = self.clone();
        let lane = f32x8::from_array([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        let reach = self.rows[0][0].as_array()[0].abs().max(0.1);
        for feature in features {
            let Some(row) = network.rows[FIRST_FEATURE..].get_mut(feature) else { continue };
            let taste = 2.0 * random.unit() as f32 - 1.0;
            row[0] += lane * (strength * taste * taste * taste / reach);
        }
        network
    }

    #[inline(always)]
    fn hidden(&self, features: impl Iterator<Item = (usize, f32)>) -> Row {
        let sum = weighted_sum(&self.rows[BIAS], &self.rows[FIRST_FEATURE..], features);
        std::array::from_fn(|vector| sum[vector].fast_max(FLOORS[vector]))
    }

    #[inline(always)]
    fn output_row(&self, output: usize, head: Head) -> Row {
        let mut row = self.rows[output];
        if let Some(head) = head {
            add_times(&mut row, &self.rows[FIRST_FEATURE + head as usize + output], 1.0);
        }
        row
    }

    #[inline(always)]
    fn outputs(&self, hidden: &Row, head: Head) -> [f32; OUTPUTS] {
        std::array::from_fn(|output| {
            let row = self.output_row(output, head);
            let parts =
                row.iter().zip(hidden).fold(f32x8::ZERO, |sum, (weights, units)| sum + *weights * *units).to_array();
            ((parts[0] + parts[4]) + (parts[1] + parts[5])) + ((parts[2] + parts[6]) + (parts[3] + parts[7]))
        })
    }

    /// A feature that it lacks is passed over.
    #[inline(always)]
    pub fn evaluate(&self, features: impl Iterator<Item = (usize, f32)>, head: Head) -> [f32; OUTPUTS] {
        self.outputs(&self.hidden(features), head)
    }
}

/// Adam, on the rows that have ever had a gradient.
#[derive(Deserialize, Serialize)]
pub struct Trainer {
    pub network: Network,
    /// These have the network's shape.
    gradient: Network,
    mean: Network,
    mean_square: Network,
    is_met: Vec<bool>,
    /// The share of `mean_square` that is still its starting 0.
    unwarmed: f32,
}

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.998;
/// Slopes well under this move a weight less, so that a feature that is seldom met is not thrown about.
const LEAST_SLOPE: f32 = 0.01;

impl Trainer {
    pub fn new(network: Network) -> Trainer {
        let (zeros, rows) = (Network { rows: vec![ZERO; network.rows.len()] }, 0..network.rows.len());
        let is_met = rows.map(|row| row < FIRST_FEATURE).collect();
        Trainer { network, gradient: zeros.clone(), mean: zeros.clone(), mean_square: zeros, is_met, unwarmed: 1.0 }
    }

    /// Adds one example to the batch. `slopes` gives the loss's slope along each output.
    pub fn add(&mut self, features: &[(u32, f32)], head: Head, slopes: impl FnOnce([f32; OUTPUTS]) -> [f32; OUTPUTS]) {
        let hidden = self.network.hidden(widened(features));
        let mut back = ZERO;
        for (output, slope) in slopes(self.network.outputs(&hidden, head)).into_iter().enumerate() {
            add_times(&mut self.gradient.rows[output], &hidden, slope);
            add_times(&mut back, &self.network.output_row(output, head), slope);
            if let Some(row) = head.map(|head| FIRST_FEATURE + head as usize + output) {
                add_times(&mut self.gradient.rows[row], &hidden, slope);
                self.is_met[row] = true;
            }
        }
        let back = std::array::from_fn(|vector| back[vector] & hidden[vector].simd_gt(FLOORS[vector]));
        add_times(&mut self.gradient.rows[BIAS], &back, 1.0);
        for &(feature, value) in features {
            add_times(&mut self.gradient.rows[FIRST_FEATURE + feature as usize], &back, value);
            self.is_met[FIRST_FEATURE + feature as usize] = true;
        }
    }

    /// Ends the batch.
    pub fn step(&mut self, rate: f32, decay: f32) {
        self.unwarmed *= SQUARE_DECAY;
        let keep = f32x8::splat(1.0 - rate * decay);
        let (rate, warmth) = (f32x8::splat(rate), f32x8::splat(1.0 / (1.0 - self.unwarmed)));
        // It also keeps the means clear of the denormal numbers, which are slow.
        let (tiny, least) = (f32x8::splat(1e-12), f32x8::splat(LEAST_SLOPE));
        for row in (0..self.is_met.len()).filter(|row| self.is_met[*row]) {
            for vector in 0..VECTORS {
                let slope = std::mem::take(&mut self.gradient.rows[row][vector]) + tiny;
                let (mean, square) = (&mut self.mean.rows[row][vector], &mut self.mean_square.rows[row][vector]);
                *mean = *mean * MEAN_DECAY + slope * (1.0 - MEAN_DECAY);
                *square = *square * SQUARE_DECAY + slope * slope * (1.0 - SQUARE_DECAY);
                let weight = &mut self.network.rows[row][vector];
                *weight = *weight * keep - rate * *mean / ((*square * warmth).sqrt() + least);
            }
        }
    }
}

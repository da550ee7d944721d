//! A small network over sparse features. It gives the same bits on every machine, with whatever vectors that has.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::game::Stream;

const LANES: usize = 16;
const VECTORS: usize = 4;
const UNITS: usize = LANES * VECTORS;
pub const OUTPUTS: usize = 2;

/// The rows before those of the features: one for each output, and the bias.
pub const BIAS: usize = OUTPUTS;
pub const FIRST_FEATURE: usize = BIAS + 1;

/// The first units are linear, so that a plain sum of the features is easy to learn. The next is always 1.
pub const CONSTANT_UNIT: usize = 3;
const FIRST_BENT_UNIT: usize = CONSTANT_UNIT + 1;
pub const FLOORS: Row = {
    let mut floors = Row::ZERO;
    (floors.0[0][0], floors.0[0][1], floors.0[0][2]) = (f32::MIN, f32::MIN, f32::MIN);
    floors.0[0][CONSTANT_UNIT] = 1.0;
    floors
};

/// The first of two features whose rows are added to those of the outputs. They let one network serve many fights.
pub type Head = Option<u32>;

/// A number for each hidden unit.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[repr(align(64))]
pub struct Row([[f32; LANES]; VECTORS]);

impl Row {
    pub const ZERO: Row = Row([[0.0; LANES]; VECTORS]);

    #[inline(always)]
    pub fn units(&self) -> &[f32] {
        self.0.as_flattened()
    }

    #[inline(always)]
    pub fn units_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }

    #[inline(always)]
    pub fn add_times(&mut self, row: &Row, factor: f32) {
        self.units_mut().iter_mut().zip(row.units()).for_each(|(sum, weight)| *sum += weight * factor);
    }

    pub fn times(mut self, factor: f32) -> Row {
        self.units_mut().iter_mut().for_each(|unit| *unit *= factor);
        self
    }

    /// The hidden units that a sum of rows gives.
    #[inline(always)]
    pub fn bent(mut self) -> Row {
        for (unit, floor) in self.units_mut().iter_mut().zip(FLOORS.units()) {
            *unit = if *unit > *floor { *unit } else { *floor };
        }
        self
    }

    #[inline(always)]
    pub fn dot(&self, other: &Row) -> f32 {
        let mut lanes = [0.0; LANES];
        for (own, others) in self.0.iter().zip(&other.0) {
            for lane in 0..LANES {
                lanes[lane] += own[lane] * others[lane];
            }
        }
        // The compiler would otherwise work on two lanes at a time, as the last sums do.
        let lanes = std::hint::black_box(lanes);
        let halves: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
        let quarters: [f32; 4] = std::array::from_fn(|lane| halves[lane] + halves[lane + 4]);
        (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
    }

    /// Units that bend start as twins, `sign` apart, so that they can cancel out.
    fn of_twins(middle: f32, reach: f32, sign: f32, random: &mut Stream) -> Row {
        let mut row = Row::ZERO;
        for twins in row.units_mut()[FIRST_BENT_UNIT..UNITS].chunks_mut(2) {
            let weight = middle + reach * (2.0 * random.unit() as f32 - 1.0);
            twins.copy_from_slice(&[weight, sign * weight]);
        }
        row
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Network {
    pub(super) rows: Vec<Row>,
}

pub fn widened(features: &[(u32, f32)]) -> impl Iterator<Item = (usize, f32)> {
    features.iter().map(|&(feature, value)| (feature as usize, value))
}

#[inline(always)]
fn add_rows(mut sum: Row, rows: &[Row], features: impl Iterator<Item = (usize, f32)>) -> Row {
    let rows = &rows[FIRST_FEATURE..];
    for (feature, value) in features {
        let Some(row) = rows.get(feature) else { continue };
        sum.add_times(row, value);
    }
    sum
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn hidden_units<I: Iterator<Item = (usize, f32)>>(rows: &[Row], features: I) -> Row {
    add_rows(rows[BIAS], rows, features).bent()
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn evaluate<I: Iterator<Item = (usize, f32)>>(network: &Network, features: I, head: Head) -> [f32; OUTPUTS] {
    network.outputs(&add_rows(network.rows[BIAS], &network.rows, features).bent(), head)
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_of_rows<I: Iterator<Item = (usize, f32)>>(rows: &[Row], features: I) -> Row {
    add_rows(Row::ZERO, rows, features)
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn read_out(rows: &[Row], hidden: &Row, features: &[(u32, f32)]) -> f32 {
    add_rows(Row::ZERO, rows, widened(features)).dot(hidden)
}

impl Network {
    /// Its outputs start at 0. Only the `common` features start with weights, which set the units apart:
    /// one that is seldom met would keep them as noise.
    pub fn new(features: usize, common: &[u32], random: &mut Stream) -> Network {
        let mut rows = vec![Row::ZERO; FIRST_FEATURE + features];
        for (output, reach) in [0.4, 0.12].into_iter().enumerate() {
            rows[output] = Row::of_twins(0.0, reach, -1.0, random);
        }
        // The first unit is the first output's alone, for `with_tastes`.
        rows[0].units_mut()[..3].copy_from_slice(&[0.5, 0.0, 0.3]);
        rows[1].units_mut()[..3].copy_from_slice(&[0.0, 0.15, 0.1]);
        rows[BIAS] = Row::of_twins(0.15, 0.1, 1.0, random);
        for &feature in common {
            rows[FIRST_FEATURE + feature as usize] = Row::of_twins(0.0, 0.03, 1.0, random);
        }
        Network { rows }
    }

    /// With a liking or a dislike of up to `strength` for each of some features, in the first output.
    pub fn with_tastes(&self, features: impl Iterator<Item = usize>, strength: f32, random: &mut Stream) -> Network {
        let mut network = self.clone();
        let reach = self.rows[0].units()[0].abs().max(0.1);
        for feature in features {
            let Some(row) = network.rows[FIRST_FEATURE..].get_mut(feature) else { continue };
            let taste = 2.0 * random.unit() as f32 - 1.0;
            row.units_mut()[0] += strength * taste * taste * taste / reach;
        }
        network
    }

    /// A feature that it lacks is passed over.
    #[inline(always)]
    pub fn hidden(&self, features: impl Iterator<Item = (usize, f32)>) -> Row {
        hidden_units(&self.rows, features)
    }

    /// What some features add to the hidden units, before these are bent.
    #[inline(always)]
    pub fn sum(&self, features: impl Iterator<Item = (usize, f32)>) -> Row {
        sum_of_rows(&self.rows, features)
    }

    #[inline(always)]
    pub fn output_row(&self, output: usize, head: Head) -> Row {
        let mut row = self.rows[output];
        if let Some(head) = head {
            row.add_times(&self.rows[FIRST_FEATURE + head as usize + output], 1.0);
        }
        row
    }

    #[inline(always)]
    pub fn outputs(&self, hidden: &Row, head: Head) -> [f32; OUTPUTS] {
        [self.output_row(0, head).dot(hidden), self.output_row(1, head).dot(hidden)]
    }

    /// A further output, whose weights are the rows of a choice's features.
    pub fn appeal(&self, hidden: &Row, choice: &[(u32, f32)]) -> f32 {
        read_out(&self.rows, hidden, choice)
    }

    #[inline(always)]
    pub fn evaluate(&self, features: impl Iterator<Item = (usize, f32)>, head: Head) -> [f32; OUTPUTS] {
        evaluate(self, features, head)
    }
}

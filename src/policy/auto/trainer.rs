//! Trains a network by Adam. Features and hidden units are nearly all above 0, so a plain step would mostly shift every output at once.
//! Each is therefore taken as its distance from its usual value, and a bias makes up the rest.

use std::mem::take;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::network::{BIAS, CONSTANT_UNIT, FIRST_FEATURE, FLOORS, Head, Network, OUTPUTS, Row, widened};
use super::vocabulary::{Blend, Vocabulary};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.998;
/// Slopes well under this move a weight less, so that a feature that is seldom met is not thrown about.
const LEAST_SLOPE: f32 = 0.01;

/// How much one batch moves the usual values.
const USUAL_RATE: f32 = 0.02;

/// Features of which what was learnt no longer holds, and how many times as fast as the others they learn.
#[derive(Clone, Copy)]
pub struct Outdated<'a> {
    pub features: &'a [u32],
    pub haste: f32,
}

/// What a row of weights is for.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
enum Role {
    /// No example has had it.
    #[default]
    Unmet,
    /// It is added to the hidden units.
    Input,
    /// It weighs them.
    Output,
}

/// How the loss of some examples grows with each weight.
#[derive(Default)]
pub struct Gradient {
    rows: Vec<Row>,
    roles: Vec<Role>,
    /// By row, the sum of its feature's values. The bias's counts the examples.
    values: Vec<f32>,
    hidden: Row,
}

/// One example, and how its loss grows with what the network made of it.
pub struct Errors<'a> {
    pub features: &'a [(u32, f32)],
    pub hidden: &'a Row,
    pub head: Head,
    pub outputs: [f32; OUTPUTS],
    /// Along the appeal that each of some choices' features gives.
    pub appeals: &'a [(u32, f32)],
}

impl Gradient {
    fn fit(&mut self, network: &Network) {
        self.rows.resize(network.rows.len(), Row::ZERO);
        self.roles.resize(network.rows.len(), Role::Unmet);
        self.values.resize(network.rows.len(), 0.0);
    }

    #[inline(always)]
    fn add_to(&mut self, row: usize, role: Role, slopes: &Row, factor: f32) {
        self.rows[row].add_times(slopes, factor);
        self.roles[row] = role;
    }

    #[inline(always)]
    fn add_input(&mut self, row: usize, slopes: &Row, value: f32) {
        self.add_to(row, Role::Input, slopes, value);
        self.values[row] += value;
    }

    pub fn add(&mut self, network: &Network, errors: Errors) {
        self.fit(network);
        propagate(self, network, errors);
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn propagate(gradient: &mut Gradient, network: &Network, errors: Errors) {
    let Errors { features, hidden, head, outputs, appeals } = errors;
    let mut back = Row::ZERO;
    for (output, slope) in outputs.into_iter().enumerate() {
        gradient.add_to(output, Role::Output, hidden, slope);
        back.add_times(&network.output_row(output, head), slope);
        if let Some(head) = head {
            gradient.add_to(FIRST_FEATURE + head as usize + output, Role::Output, hidden, slope);
        }
    }
    for (feature, slope) in widened(appeals) {
        gradient.add_to(FIRST_FEATURE + feature, Role::Output, hidden, slope);
        back.add_times(&network.rows[FIRST_FEATURE + feature], slope);
    }
    for ((slope, unit), floor) in back.units_mut().iter_mut().zip(hidden.units()).zip(FLOORS.units()) {
        *slope = if unit > floor { *slope } else { 0.0 };
    }
    gradient.hidden.add_times(hidden, 1.0);
    // A chain of the two would not be inlined, and `back` could then not stay in registers.
    for (feature, value) in widened(features) {
        gradient.add_input(FIRST_FEATURE + feature, &back, value);
    }
    gradient.add_input(BIAS, &back, 1.0);
}

#[derive(Deserialize, Serialize)]
pub struct Trainer {
    /// Each feature's own weights.
    own: Network,
    /// The same with the blends, which are up to date for the features that have been met.
    blended: Network,
    blends: Vec<Blend>,
    #[serde(skip)]
    gradient: Gradient,
    mean: Vec<Row>,
    mean_square: Vec<Row>,
    roles: Vec<Role>,
    /// Those of each row's feature, and of the hidden units but the constant one.
    usual_values: Vec<f32>,
    usual_hidden: Row,
    /// By row, how many times the usual rate it has.
    hastes: Vec<f32>,
    steps: u32,
    /// The share of `mean_square` that is still its starting 0.
    unwarmed: f32,
}

impl Trainer {
    pub fn new(network: &Network, vocabulary: &Vocabulary, outdated: Outdated) -> Trainer {
        let (zeros, mut hastes) = (vec![Row::ZERO; network.rows.len()], vec![1.0; network.rows.len()]);
        outdated.features.iter().for_each(|feature| hastes[FIRST_FEATURE + *feature as usize] = outdated.haste);
        Trainer {
            own: network.unblended(&vocabulary.blends),
            blended: network.clone(),
            blends: vocabulary.blends.clone(),
            gradient: Gradient::default(),
            mean: zeros.clone(),
            roles: vec![Role::Unmet; zeros.len()],
            usual_values: vec![0.0; zeros.len()],
            usual_hidden: Row::ZERO,
            hastes,
            steps: 0,
            mean_square: zeros,
            unwarmed: 1.0,
        }
    }

    /// It is right for the features that it has been trained on.
    pub fn in_training(&self) -> &Network {
        &self.blended
    }

    pub fn network(&self) -> Network {
        self.own.blended(&self.blends)
    }

    /// Adds one example to the batch. `slopes` gives the loss's slope along each output.
    pub fn add(&mut self, features: &[(u32, f32)], head: Head, slopes: impl FnOnce([f32; OUTPUTS]) -> [f32; OUTPUTS]) {
        let hidden = &self.blended.hidden(widened(features));
        let outputs = slopes(self.blended.outputs(hidden, head));
        self.gradient.add(&self.blended, Errors { features, hidden, head, outputs, appeals: &[] });
    }

    /// Adds another thread's examples to the batch, and leaves it none.
    pub fn take(&mut self, other: &mut Gradient) {
        self.gradient.fit(&self.blended);
        for (row, role) in other.roles.iter_mut().enumerate().filter(|(_, role)| **role != Role::Unmet) {
            self.gradient.add_to(row, take(role), &take(&mut other.rows[row]), 1.0);
            self.gradient.values[row] += take(&mut other.values[row]);
        }
        self.gradient.hidden.add_times(&take(&mut other.hidden), 1.0);
    }

    /// Ends the batch.
    pub fn step(&mut self, rate: f32, decay: f32) {
        self.gradient.fit(&self.blended);
        self.unwarmed *= SQUARE_DECAY;
        self.steps += 1;
        descend(self, rate, decay);
    }

    /// Brings the usual values up to date, and takes them out of the gradient.
    #[inline(always)]
    fn centre(&mut self) {
        let Trainer { gradient, roles, usual_values, usual_hidden, .. } = self;
        let (examples, rate) = (gradient.values[BIAS].max(1.0), USUAL_RATE.max(1.0 / self.steps as f32));
        let (kept, of_the_bias) = (*usual_hidden, gradient.rows[BIAS]);
        usual_hidden.add_times(&kept, -rate);
        usual_hidden.add_times(&take(&mut gradient.hidden), rate / examples);
        usual_hidden.units_mut()[CONSTANT_UNIT] = 0.0;
        for row in 0..roles.len() {
            let (role, value) = (take(&mut gradient.roles[row]), take(&mut gradient.values[row]));
            roles[row] = if role == Role::Unmet { roles[row] } else { role };
            let slopes = &mut gradient.rows[row];
            match roles[row] {
                Role::Input if row != BIAS => {
                    // The little that is added keeps it clear of the denormal numbers, which are slow.
                    usual_values[row] += rate * (value / examples + 1e-12 - usual_values[row]);
                    slopes.add_times(&of_the_bias, -usual_values[row]);
                }
                Role::Output => slopes.add_times(usual_hidden, -slopes.units()[CONSTANT_UNIT]),
                _ => {}
            }
        }
    }

    /// What the features add to the hidden units when each has its usual value.
    #[inline(always)]
    fn usual_sum(&self) -> Row {
        let mut sum = Row::ZERO;
        for (weights, value) in self.blended.rows.iter().zip(&self.usual_values).filter(|(_, value)| value.abs() > 1e-6)
        {
            sum.add_times(weights, *value);
        }
        sum
    }

    #[inline(always)]
    fn move_weights(&mut self, rate: f32, decay: f32) {
        let Trainer { own, blended, gradient, mean, mean_square, roles, usual_hidden, .. } = self;
        let warmth = 1.0 / (1.0 - self.unwarmed);
        for row in (0..roles.len()).filter(|row| roles[*row] != Role::Unmet) {
            let (mut change, slopes) = (Row::ZERO, take(&mut gradient.rows[row]));
            let (rate, decay) = (rate * self.hastes[row], if row == BIAS { 0.0 } else { decay });
            let moments = mean[row].units_mut().iter_mut().zip(mean_square[row].units_mut());
            let weights = own.rows[row].units().iter().zip(slopes.units()).zip(change.units_mut());
            for (((weight, slope), change), (mean, square)) in weights.zip(moments) {
                let slope = slope + 1e-12;
                *mean = *mean * MEAN_DECAY + slope * (1.0 - MEAN_DECAY);
                *square = *square * SQUARE_DECAY + slope * slope * (1.0 - SQUARE_DECAY);
                *change = -rate * (decay * weight + *mean / ((*square * warmth).sqrt() + LEAST_SLOPE));
            }
            if roles[row] == Role::Output {
                change.units_mut()[CONSTANT_UNIT] -= change.dot(usual_hidden);
            }
            own.rows[row].add_times(&change, 1.0);
            blended.rows[row] = own.rows[row];
        }
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn descend(trainer: &mut Trainer, rate: f32, decay: f32) {
    trainer.centre();
    let mut shift = trainer.usual_sum();
    let Trainer { blends, gradient, roles, .. } = trainer;
    for blend in blends.iter() {
        if roles[blend.row()] != Role::Unmet {
            let slopes = gradient.rows[blend.row()];
            gradient.rows[blend.source_row()].add_times(&slopes, blend.weight);
            roles[blend.source_row()] = roles[blend.row()];
        }
    }
    trainer.move_weights(rate, decay);
    let Trainer { own, blended, blends, roles, .. } = trainer;
    for blend in blends.iter().filter(|blend| roles[blend.row()] != Role::Unmet) {
        blended.rows[blend.row()].add_times(&own.rows[blend.source_row()], blend.weight);
    }
    shift.add_times(&trainer.usual_sum(), -1.0);
    trainer.own.rows[BIAS].add_times(&shift, 1.0);
    trainer.blended.rows[BIAS] = trainer.own.rows[BIAS];
}

//! A mean with its error, and how sure a finding is that rests on it.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

/// The chance of any false alarm in a whole review, which its kinds of finding share evenly.
const FALSE_ALARMS: f64 = 0.05;
const FAMILIES: f64 = 8.0;
/// Errors to either side, in a 95% interval.
const USUAL_REACH: f64 = 1.96;
const FEW_EVENTS: usize = 5;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Measure {
    pub mean: f64,
    pub error: f64,
    pub games: u64,
}

impl Measure {
    pub fn of(values: impl IntoIterator<Item = f32>, range: f64) -> Measure {
        Measure::weighed(values.into_iter().map(|value| (value, 1.0)), range)
    }

    /// One unseen game as far out as `range` is allowed for, so that a sample with no spread still has an error.
    /// Where few values are anything but 0, it is two. A game that says nothing has NaN, and is left out.
    pub fn weighed(values: impl IntoIterator<Item = (f32, f32)>, range: f64) -> Measure {
        let telling = values.into_iter().filter(|(value, weight)| !value.is_nan() && *weight > 0.0);
        let values = Vec::from_iter(telling.map(|(value, weight)| (f64::from(value), f64::from(weight))));
        let count = (values.len() as f64).max(1.0);
        let total = values.iter().map(|(_, weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let mean = values.iter().map(|(value, weight)| value * weight).sum::<f64>() / total;
        let squares = values.iter().map(|(value, weight)| (value - mean) * weight * count / total).map(|it| it * it);
        let unseen = if values.iter().filter(|(value, _)| *value != 0.0).count() < FEW_EVENTS { 2.0 } else { 1.0 };
        let spread = squares.sum::<f64>() + unseen * range * range;
        Measure { mean, error: (spread / (count * (count - 1.0).max(1.0))).sqrt(), games: values.len() as u64 }
    }

    /// Game by game.
    pub fn of_gains(with: &[f32], without: &[f32], range: f64) -> Measure {
        Measure::of(with.iter().zip(without).map(|(with, without)| with - without), range)
    }

    /// With a further error, which has nothing to do with its own.
    pub fn widened(self, error: f64) -> Measure {
        Measure { error: (self.error * self.error + error * error).sqrt(), ..self }
    }

    pub fn less(self, amount: f64) -> Measure {
        Measure { mean: self.mean - amount, ..self }
    }

    /// For two that were measured apart.
    pub fn minus(self, other: Measure) -> Measure {
        Measure { games: self.games + other.games, ..self.less(other.mean).widened(other.error) }
    }

    pub fn low(self) -> f64 {
        self.mean - USUAL_REACH * self.error
    }

    pub fn high(self) -> f64 {
        self.mean + USUAL_REACH * self.error
    }

    pub fn leaves_out_0(self) -> bool {
        self.low() > 0.0 || self.high() < 0.0
    }

    /// How many errors it lies above a line.
    pub fn above(self, line: f64) -> f64 {
        (self.mean - line) / self.error.max(f64::MIN_POSITIVE)
    }
}

/// The bar that one family of findings has to clear, given how many tests it makes.
#[derive(Clone, Copy)]
pub struct Bar {
    pub tests: usize,
}

impl Bar {
    /// At most this share of reviews would have a result so many errors past its line by chance.
    pub fn risk(self, errors: f64) -> f64 {
        Normal::standard().sf(errors.clamp(-40.0, 40.0)) * self.tests.max(1) as f64 * FAMILIES
    }

    pub fn is_cleared(self, errors: f64) -> bool {
        self.risk(errors) < FALSE_ALARMS
    }
}

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let at = share * values.len().saturating_sub(1) as f64;
    let [below, above] = [at.floor(), at.ceil()].map(|index| values.get(index as usize).copied().unwrap_or(0.0));
    below + (above - below) * at.fract()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

pub fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    Measure::of(values, 0.0).mean
}

/// A few games that show a gain well, though they are not the very best.
pub fn telling(gains: impl Iterator<Item = f32>) -> Vec<u64> {
    const FEW: usize = 8;
    let mut games: Vec<(f32, u64)> = gains.zip(0..).filter(|(gain, _)| *gain > 0.0).collect();
    games.sort_by(|one, other| one.0.total_cmp(&other.0));
    games.iter().skip(games.len() * 3 / 4).take(FEW).map(|(_, offset)| *offset).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Stream;

    #[test]
    fn a_rare_gain_is_covered_as_often_as_it_says() {
        let mut random = Stream::new(1, 0);
        for chance in [0.002, 0.02, 0.3] {
            let mut sample = || Measure::of((0..200).map(|_| f32::from(random.unit() < chance)), 1.0);
            let covered = (0..1000).map(|_| sample()).filter(|it| (it.low()..it.high()).contains(&chance)).count();
            assert!(covered >= 930, "{chance}: {covered}");
        }
    }
}

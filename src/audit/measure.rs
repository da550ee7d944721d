//! A mean with its error, and how sure a finding is that rests on it.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

/// The chance of any false alarm in a whole review, which its kinds of finding share evenly.
const FALSE_ALARMS: f64 = 0.05;
const FAMILIES: f64 = 8.0;
/// Errors to either side, in a 95% interval.
const USUAL_REACH: f64 = 1.96;
const FEW_EVENTS: u64 = 5;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Measure {
    pub mean: f64,
    pub error: f64,
    pub games: u64,
}

impl Measure {
    /// One unseen game as far out as `range` is allowed for, so that a sample with no spread still has an error.
    /// Where few values are anything but 0, it is two. A game that says nothing has NaN, and is left out.
    pub fn of(values: impl IntoIterator<Item = f32>, range: f64) -> Measure {
        let (mut games, mut events, mut sum, mut squares) = (0.0_f64, 0, 0.0, 0.0);
        for value in values.into_iter().filter(|value| !value.is_nan()).map(f64::from) {
            (games, events) = (games + 1.0, events + u64::from(value != 0.0));
            (sum, squares) = (sum + value, squares + value * value);
        }
        let unseen = if events < FEW_EVENTS { 2.0 } else { 1.0 };
        let (mean, count) = (sum / games.max(1.0), games.max(1.0));
        let spread = (squares - sum * mean).max(0.0) + unseen * range * range;
        Measure { mean, error: (spread / (count * (count - 1.0).max(1.0))).sqrt(), games: games as u64 }
    }

    /// Game by game.
    pub fn of_gains(with: &[f32], without: &[f32], range: f64) -> Measure {
        Measure::of(with.iter().zip(without).map(|(with, without)| with - without), range)
    }

    /// For two that were measured apart.
    pub fn minus(self, other: Measure) -> Measure {
        Measure { mean: self.mean - other.mean, error: self.error.hypot(other.error), games: self.games + other.games }
    }

    pub fn low(self) -> f64 {
        self.mean - USUAL_REACH * self.error
    }

    pub fn high(self) -> f64 {
        self.mean + USUAL_REACH * self.error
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

/// The game that shows a gain well, though not the very best.
pub fn telling(gains: impl Iterator<Item = f32>) -> u64 {
    let mut games: Vec<(f32, u64)> = gains.zip(0..).filter(|(gain, _)| *gain > 0.0).collect();
    games.sort_by(|one, other| one.0.total_cmp(&other.0));
    games.get(games.len() * 3 / 4).map_or(0, |(_, offset)| *offset)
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

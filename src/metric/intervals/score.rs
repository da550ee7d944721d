//! Score intervals. They judge a candidate mean by the variance that it would imply, so a sample with none still gets a width.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

use super::tidy;

/// Up to this many events, Wilson's interval starts too far from none.
const FEW_EVENTS: f64 = 10.0;

fn normal_quantile(tail: f64) -> f64 {
    -Normal::standard().inverse_cdf(tail)
}

/// The last point on the way from `inside` to `outside` that `is_inside` accepts.
fn edge(mut inside: f64, mut outside: f64, is_inside: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..80 {
        let middle = inside.midpoint(outside);
        *(if is_inside(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}

/// The means within `possible` that a sample does not reject, given the variance under each.
fn accepted(mean: f64, count: f64, possible: [f64; 2], tail: f64, variance_at: impl Fn(f64) -> f64) -> [f64; 2] {
    let z = normal_quantile(tail);
    possible.map(|end| edge(mean, end, |other| count * (other - mean).powi(2) <= z * z * variance_at(other)))
}

pub fn wilson(successes: f64, trials: f64, tail: f64) -> [f64; 2] {
    let z = normal_quantile(tail);
    let margin = z * (successes * (trials - successes) / trials + z * z / 4.0).sqrt();
    let end = |side: f64| tidy((successes + z * z / 2.0 + side * margin) / (trials + z * z));
    [if successes == 0.0 { 0.0 } else { end(-1.0) }, if successes == trials { 1.0 } else { end(1.0) }]
}

/// Wilson's, with Clopper and Pearson's exact end beside an outcome that came up only a few times.
pub fn of_rate(successes: f64, trials: f64, tail: f64) -> [f64; 2] {
    let least_rate = |events: f64| {
        let is_likely = |rate: f64| beta_reg(events, trials - events + 1.0, rate) >= tail;
        (1.0..=FEW_EVENTS).contains(&events).then(|| edge(events / trials, 0.0, is_likely))
    };
    let [low, high] = wilson(successes, trials, tail);
    [least_rate(successes).unwrap_or(low), least_rate(trials - successes).map_or(high, |rate| 1.0 - rate)]
}

/// Tango's, for the difference of two rates on the same seeds, of which some were `gained` and some `lost`.
pub fn of_paired_rates(gained: f64, lost: f64, pairs: f64, tail: f64) -> [f64; 2] {
    accepted((gained - lost) / pairs, pairs, [-1.0, 1.0], tail, |difference| {
        let linear = (2.0 * pairs - gained + lost) * difference - gained - lost;
        let root = (linear * linear + 8.0 * pairs * lost * difference * (1.0 - difference)).max(0.0).sqrt();
        let likeliest_loss_rate = (root - linear) / (4.0 * pairs);
        2.0 * likeliest_loss_rate + difference * (1.0 - difference)
    })
}

/// For any number within `possible`: another mean is taken to come from more seeds at that end. On 0s and 1s it is Wilson's.
pub fn of_bounded(mean: f64, variance: f64, count: f64, possible: [f64; 2], tail: f64) -> [f64; 2] {
    accepted(mean, count, possible, tail, |other| {
        let distance = possible[usize::from(other > mean)] - mean;
        let share = (other - mean) / distance;
        (1.0 - share) * (variance + share * distance * distance)
    })
}
